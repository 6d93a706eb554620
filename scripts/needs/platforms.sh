# shellcheck shell=bash
# Other systems' compilers, what runs their programs, and the tools that packages are made and used with.
all_needs+=(
    'gcc-aarch64-linux-gnu:command -v aarch64-linux-gnu-gcc'
    'libc6-dev-arm64-cross:test -e /usr/aarch64-linux-gnu/include/stdio.h'
    'gcc-i686-linux-gnu:command -v i686-linux-gnu-gcc'
    'libc6-dev-i386-cross:test -e /usr/i686-linux-gnu/include/stdio.h'
    'qemu-user:command -v qemu-aarch64'
    'musl-tools:command -v musl-gcc'
    'gcc-mingw-w64-x86-64-win32:command -v x86_64-w64-mingw32-gcc'
    'wine:command -v wine'
    'wine64:test -x /usr/lib/wine/wine64'
    'meson:command -v meson'
    'git:command -v git'
    'dpkg-dev:command -v dpkg-shlibdeps'
    'file:command -v file'
    'curl:command -v curl'
    'zsh:command -v zsh'
    'fish:command -v fish'
    'groff-base:command -v groff'
)

# Debian has no zig. It comes from conda-forge where there is micromamba; elsewhere its test skips.
provide_zig() {
    PATH=$PATH:$PWD/build-zig/bin
    if ! command -v zig >/dev/null && command -v micromamba >/dev/null; then
        echo 'Installing zig' >&2
        micromamba create --yes --quiet --prefix "$PWD/build-zig" --override-channels -c conda-forge zig=0.15 >/dev/null
    fi
}
