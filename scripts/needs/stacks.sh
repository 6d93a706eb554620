# shellcheck shell=bash
build_needs+=(
    'libdw-dev:pkg-config --exists libdw'
    'zlib1g-dev:pkg-config --exists zlib'
)
test_needs+=('util-linux:command -v setpriv')
all_needs+=(
    'linux-perf:command -v perf'
    'libdebuginfod1:/sbin/ldconfig -p | grep libdebuginfod.so.1'
)
