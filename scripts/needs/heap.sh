# shellcheck shell=bash
# Allocators to stand in front of, real programs to run, and the profiler to compare with.
test_needs+=(
    'libjemalloc2:/sbin/ldconfig -p | grep libjemalloc.so.2'
    'libtcmalloc-minimal4:/sbin/ldconfig -p | grep libtcmalloc_minimal.so.4'
)
all_needs+=(
    'heaptrack:command -v heaptrack'
    'zstd:command -v zstd'
    'redis-tools:command -v redis-check-rdb'
    'python3:command -v python3'
)
