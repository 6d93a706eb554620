# shellcheck shell=bash
# MSVC's ABI on Linux, for the tests and for a benchmark.
msvc_needs=(
    'clang-tools-19:command -v clang-cl-19'
    'lld-19:command -v lld-link-19'
    'llvm-19:command -v llvm-lib-19'
    'libwine-dev:test -e /usr/include/wine/wine/windows/windows.h'
    'wine:command -v wine'
    'wine64:test -x /usr/lib/wine/wine64'
)
all_needs+=("${msvc_needs[@]}" 'g++-mingw-w64-x86-64-posix:command -v x86_64-w64-mingw32-g++-posix')
