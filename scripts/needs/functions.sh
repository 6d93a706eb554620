# shellcheck shell=bash
# The peer of `record --functions`.
bench_needs+=('uftrace:command -v uftrace')
