# shellcheck shell=bash
# No package has MSVC's compiler, so these keep what it would refuse out of the client.

# The names that C reserves, and that the standard or Microsoft's documentation gives a meaning.
standard='_(Alignas|Alignof|Atomic|Bool|Generic|Noreturn|Static_assert|WIN32|MSC_VER)|__(VA_ARGS__|FILE__|LINE__|func__|linux__|LP64__)|_+tracy\w*'
microsoft='__(declspec|pragma|forceinline|FUNCTION__|rdtsc|cpuidex|isb|builtin_is_constant_evaluated|builtin_addressof)'
microsoft+='|_(AddressOfReturnAddress|BitScanForward|BitScanReverse|ReadStatusReg|ARM64_BARRIER_SY|MM_HINT_T0)|__m(128|256)i'

# extensions_in ALLOWED FILE... prints the other reserved names, the GNU keywords and the GNU pragmas, with their places.
extensions_in() {
    local file
    for file in "${@:2}"; do
        gcc -x c -fpreprocessed -dD -E -P -w "$file" | sed -E 's/"([^"\\]|\\.)*"//g' |
            grep -oE '\b(_[_A-Z]\w*|asm|typeof)\b|pragma +(GCC|clang)' | grep -vxE "$1" | sort -u | sed "s|^|$file: |" || true
    done
}

# The client's sources and headers for Windows, and those of Tracy's API.
client_files() {
    sed -n 's|^/\* ======== \(src/.*\) ======== \*/$|\1|p;/^#if defined(__linux__)$/q' "$BUILD/amalgamation/zonetick.c"
    sed -n '/^#elif defined(_WIN32)$/,$ s|^/\* ======== \(src/.*\) ======== \*/$|\1|p' "$BUILD/amalgamation/zonetick.c"
    printf '%s\n' src/bindings/tracy*.[ch]
}

test_only_one_header_of_the_client_has_extensions() {
    echo 'int f(int x) { return __builtin_clz(x); } /* __not_this */' >bad.c
    same "$(extensions_in "$standard" bad.c)" 'bad.c: __builtin_clz'
    cd "$SOURCE" || fail 'no source'
    local files
    mapfile -t files < <(client_files | sort -u | grep -vx src/platform/compiler.h)
    [[ " ${files[*]} " == *' src/drain/common.c '*' src/platform/win32.c '* ]] || fail "the list of files is short: ${files[*]}"
    same "$(extensions_in "$standard|__m(128|256)i" "${files[@]}")" ''
}

# as_msvc OPTION... FILE gives the text that MSVC would compile, without the system's headers.
as_msvc() {
    "$CLANG" -E -P -w -undef -nostdinc -fms-extensions -D_WIN32 -D_MSC_VER=1935 "-I$SOURCE/include"{,/zonetick-tracy} -Istubs "$@"
}

test_msvc_meets_no_extension_in_any_header() {
    local name
    grep -rhoP '#include <\K(?!zonetick|tracy)[^>]+' "$SOURCE/include" "$BUILD/amalgamation" \
        "$SOURCE/tests/consumer/every_macro.c" | sort -u | while read -r name; do
        mkdir -p "stubs/$(dirname "$name")"
        touch "stubs/$name"
    done
    for processor in X64 IX86 ARM64; do
        as_msvc -D_M_$processor -DZONETICK_ENABLE "$BUILD/amalgamation/zonetick.c" >client_$processor.i
    done
    printf '#include <%s>\n' zonetick.hpp tracy/{Tracy.hpp,TracyC.h} zonetick/{gpu.h,detail/trace_etw.h} >headers.cpp
    for language in c c++; do
        as_msvc -x $language -D_M_X64 -DZONETICK_{ENABLE,DLL} "$SOURCE/tests/consumer/every_macro.c" >macros_$language.i
        as_msvc -x $language -D_M_X64 -DTRACY_ENABLE "$SOURCE/tests/msvc/tracy.c" >tracy_$language.i
    done
    as_msvc -D_M_X64 -D{ZONETICK,TRACY}_ENABLE headers.cpp >headers.i
    has client_X64.i __rdtsc
    same "$(extensions_in "$standard|$microsoft" ./*.i)" ''
}

# Extensions without a name of their own, such as `?:`, and the parts of C11 that MSVC lacks.
test_the_client_is_plain_c11() {
    quietly "$CLANG" -fsyntax-only -std=c11 -pedantic-errors -Wgnu -Wvla -Werror -DZONETICK_ENABLE "-I$SOURCE"/{src,include} \
        "$BUILD/amalgamation/zonetick.c" -D_GNU_SOURCE "$SOURCE"/src/bindings/tracy_*.c
    cd "$SOURCE" || fail 'no source'
    # shellcheck disable=SC2046 # a list of names
    same "$(grep -nE '\[static |\b(max_align_t|aligned_alloc|ssize_t|_Complex)\b' $(client_files) || true)" ''
}
