# shellcheck shell=bash
# What scripts/build-windows needs, and the tests of the command on other systems.
windows_needs=(
    'gcc-mingw-w64-x86-64-win32:command -v x86_64-w64-mingw32-gcc'
    'libz-mingw-w64-dev:test -e /usr/x86_64-w64-mingw32/lib/libz.a'
    'dpkg-dev:command -v dpkg-source'
    'tcl:command -v tclsh'
)

all_needs+=(
    "${windows_needs[@]}"
    'lld-19:command -v ld.lld-19'
    'xz-utils:command -v xz'
    'bzip2:command -v bzip2'
)
