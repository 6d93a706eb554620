# shellcheck shell=bash
# MSVC's ABI on Linux: clang-cl and lld-link, with Wine's headers and import libraries, and Wine to run the result.

# use_msvc_abi FOLDER sets the variables that the compiler and the linker read, and makes their libraries in the folder.
use_msvc_abi() {
    local headers=/usr/include/wine/wine name start
    start=$(dirname "${BASH_SOURCE[0]}")/start.c
    export PATH=$PATH:/usr/lib/llvm-19/bin INCLUDE="$1;$headers/msvcrt;$headers/windows" LIB=$1 CL='/GS- -D_UCRT'
    [[ ! $1/libcmt.lib -nt $start ]] || return 0
    mkdir -p "$1"
    # Where Wine 8's headers differ from Microsoft's in a way that matters.
    sed 's/^#if defined(_MSC_VER) && !defined(__clang__)/#if 1/' $headers/windows/winnt.h >"$1/winnt.h"
    sed 's/^_ACRTIMP\(.* atexit(.*\)/\1\n_ACRTIMP errno_t __cdecl _wputenv_s(const wchar_t *, const wchar_t *);/' \
        $headers/msvcrt/stdlib.h >"$1/stdlib.h"
    for name in ucrtbase kernel32 ntdll ws2_32 advapi32 user32 gdi32 winspool shell32 ole32 oleaut32 uuid comdlg32; do
        ln -sf "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/lib$name.a" "$1/$name.lib"
    done
    echo '!<arch>' >"$1/oldnames.lib"
    for name in msvcrt:0 msvcrtd:0 libcmt:1; do
        clang-cl /c /Zl "-DSTATIC_RUNTIME=${name#*:}" "/Fo$1/start.obj" -- "$start"
        llvm-lib "/out:$1/${name%:*}.lib" "$1/start.obj"
    done
}

# use_wine FOLDER starts the server of a prefix there. Call stop_wine at the end, since the server would linger.
use_wine() {
    export WINEPREFIX=$1 WINEDLLOVERRIDES='mscoree,mshtml=;winedbg.exe=d' WINEDEBUG=-all LC_ALL=C.UTF-8
    mkdir -p "$1"
    /usr/lib/wine/wineserver -p
    wine cmd /c exit >/dev/null 2>&1
}

stop_wine() {
    /usr/lib/wine/wineserver -k
    /usr/lib/wine/wineserver -w
}

# The same for a test of tests/cli. Its clean_up goes by the last status, which stopping the server would hide.
use_wine_in_test() {
    # shellcheck disable=SC2154 # run.sh sets $test_sandbox
    trap '(($? == 0)) || touch "$test_sandbox/.failed"; stop_wine || true; clean_up' EXIT
    use_wine "$1"
}
