# shellcheck shell=bash
build_needs+=(
    'libdw-dev:pkg-config --exists libdw'
    'libiberty-dev:test -e /usr/include/libiberty/demangle.h'
    'liblzma-dev:pkg-config --exists liblzma'
    'zlib1g-dev:pkg-config --exists zlib'
)
test_needs+=('util-linux:command -v setpriv' 'binutils:command -v dwp' 'llvm-LLVM:llvm_tool llvm-dwp')
all_needs+=(
    'rustc:command -v rustc'
    'golang-go:command -v go'
    'linux-perf:command -v perf'
    'libdebuginfod1:/sbin/ldconfig -p | grep libdebuginfod.so.1'
)
bench_needs+=('linux-perf:command -v perf' 'jq:command -v jq')
