# shellcheck shell=bash
# From addresses to names, with binaries of every build.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

own_file() {
    ZONETICK_OUTPUT=t.ztk exits 0 stacked plugins "$@"
}

named='[.frames[] | [.function, .line]] == [["in_a", 2]]'

one_after_another() {
    library a "${flags[@]}"
    library b "${flags[@]}"
    exits 0 recorded stacked plugins ./a.so ./b.so ./a.so
    # Or the test would show nothing.
    same "$(sort -u out | wc -l)" 1
    stats t.ztk --by stack 'counts(.stack | split(" <- ")[2]) == {in_a: 2, in_b: 1}'
}

test_libraries_loaded_at_one_address_keep_their_own_names() {
    local flags=()
    both_ways one_after_another
}

test_so_do_libraries_without_a_build_id() {
    local flags=('-Wl,--build-id=none')
    both_ways one_after_another
}

test_so_do_those_whose_own_zones_take_the_stacks() {
    for name in a b; do
        cat >$name.c <<END
#include <zonetick.h>
static __attribute__((noinline)) void in_$name(int depth) { ZTK_ZONE_STACK("own", depth); }
void run(void (*back)(void)) { for (volatile int depth = 0; depth < 4; depth++) in_$name(depth > 0); }
END
        cc -shared -fPIC -g -O1 -DZONETICK_ENABLE -I"$SOURCE/include" -Wl,--build-id $name.c "$BUILD/libzonetick.so" -o $name.so
    done
    record -- stacked_frameless plugins ./a.so ./b.so ./a.so
    same "$(sort -u out | wc -l)" 1
    stats t.ztk --by stack '[.rows[] | select(.stack) | [.stack, .count]] | sort == [["in_a", 6], ["in_b", 3]]'
}

test_a_rebuilt_or_missing_binary_gives_offsets_and_a_note() {
    for id in sha1 none; do
        library a -Wl,--build-id=$id
        own_file ./a.so
        third_frames t.ztk "$named"
        local offset
        offset=$(jq '.stack_frames[2].offset' report.json)
        same "$(addr2line -f -e a.so "$(printf %x "$offset")" | head -n 1)" in_a
        library other -Wl,--build-id=$id -O0
        mv other.so a.so
        third_frames t.ztk ".frames[0].function == \"a.so+$(printf %#x "$offset")\" and .frames[0].file == null
            and any(.unnamed[]; .reason == \"mismatched\")"
        exits 0 zonetick stats t.ztk --by stack
        has out 'a.so is not the build that ran'
        lacks out in_other
        rm a.so
        mkfifo a.so
        exits 0 zonetick stats t.ztk --by stack
        has out 'a.so was not found'
        rm a.so
    done
}

test_a_program_started_through_the_loader_is_not_taken_for_it() {
    library a
    record -- "$(readelf -l "$BUILD/tests/stacked" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" "$BUILD/tests/stacked" plugins ./a.so
    stats t.ztk --by stack '.rows[0].stack | test("called_back <- in_a <- run <- scene_plugins")'
}

test_a_stripped_function_does_not_take_its_neighbours_name() {
    library a
    strip a.so
    own_file ./a.so
    stats t.ztk --by stack '(.rows[0].stack | test("called_back <- a.so\\+0x[0-9a-f]+ <- run <- "))
        and any(.unnamed[]; .reason == "no_symbol" and (.module | endswith("a.so")))'
    library a -g0
    own_file ./a.so
    third_frames t.ztk '[.frames[] | [.function, .line]] == [["in_a", null]]'
}

test_separate_debug_files_are_found() {
    for id in none sha1; do
        library a -Wl,--build-id=$id -gz
        objcopy --only-keep-debug a.so a.dbg
        objcopy --strip-all --add-gnu-debuglink=a.dbg a.so
        own_file ./a.so
        third_frames t.ztk "$named"
    done
    local build
    build=$(readelf -n a.so | awk '/Build ID/ { print $3 }')
    mkdir -p "store/.build-id/${build:0:2}"
    mv a.dbg "store/.build-id/${build:0:2}/${build:2}.debug"
    library other
    objcopy --only-keep-debug other.so a.dbg
    record -- stacked plugins ./a.so
    third_frames t.ztk '.frames[0].function | startswith("a.so+0x")'
    ZONETICK_DEBUG_PATH=/nowhere:$PWD/store exits 0 zonetick record -o direct.ztk -- stacked plugins ./a.so
    rm a.so
    exits 0 zonetick symbolize t.ztk --debug-dir store -o later.ztk
    rm -r store
    exits 0 zonetick symbolize later.ztk -o again.ztk
    for file in direct.ztk later.ztk again.ztk; do
        third_frames $file "$named"
    done
}

test_each_kind_of_dwarf_is_read() {
    for compiler in cc "$CLANG"; do
        for flag in -gdwarf-4 -gdwarf-5 -gsplit-dwarf; do
            library a $flag
            own_file ./a.so
            third_frames t.ztk "$named and .frames[0].file == \"$(pwd -P)/a.c\""
        done
    done
}

# inlining_library [FLAG...] builds a.so from two units, with in_a inlined into `run`.
inlining_library() {
    library a
    sed -i 's/noinline/always_inline/; s/^static/static inline/' a.c
    echo 'int another_unit(int x) { return x + 1; }' >b.c
    "${compiler:-cc}" -c -fPIC -g -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls "$@" b.c a.c
    cc -shared -Wl,--build-id b.o a.o -o a.so
}

inlined='[.stack_frames[2:4][] | [.function, .line, .inlined]] == [["in_a", 2, true], ["run", 4, false]]'

test_compressed_dwarf_is_read() {
    for method in zlib zlib-gnu zstd; do
        inlining_library
        objcopy --compress-debug-sections=$method a.so
        own_file ./a.so
        stats t.ztk --by stack "$inlined"
    done
}

test_packages_of_split_dwarf_are_read_and_missed() {
    local compiler version packer llvm
    llvm=$(command -v llvm-dwp-19 || command -v llvm-dwp)
    for build in "cc 4 dwp" "cc 5 $llvm" "$CLANG 4 $llvm" "$CLANG 5 $llvm"; do
        read -r compiler version packer <<<"$build"
        inlining_library -gdwarf-"$version" -gsplit-dwarf
        mkdir -p store
        "$packer" b.dwo a.dwo -o store/a.so.dwp
        rm ./*.dwo
        record -- stacked plugins ./a.so
        stats t.ztk --by stack '.stack_frames[2].function == "run" and any(.unnamed[]; .reason == "no_split_dwarf")'
        exits 0 zonetick symbolize t.ztk --debug-dir store -f -o named.ztk
        stats named.ztk --by stack "$inlined"
        mv store/a.so.dwp .
        own_file ./a.so
        stats t.ztk --by stack "$inlined"
        truncate -s 300 a.so.dwp
        exits 0 zonetick stats t.ztk --by stack
        has out '.dwo or .dwp file was not found'
        rm a.so.dwp
    done
}

test_symbols_packed_inside_a_stripped_file_are_read() {
    library a
    objcopy --only-keep-debug a.so mini
    objcopy -S -K in_a mini
    xz mini
    strip a.so
    objcopy --add-section .gnu_debugdata=mini.xz a.so whole.so
    own_file ./whole.so
    third_frames t.ztk '.frames[0].function == "in_a"'
    truncate -s -40 mini.xz
    objcopy --add-section .gnu_debugdata=mini.xz a.so
    own_file ./a.so
    third_frames t.ztk '.frames[0].function | startswith("a.so+0x")'
}

test_discarded_code_lends_neither_its_name_nor_its_lines() {
    {
        echo 'volatile int v; __attribute__((visibility("hidden"))) void discarded(void) {'
        seq -f 'v += %g;' 2000
        echo '}'
    } >discarded.h
    library a -include discarded.h -ffunction-sections -Wl,--gc-sections
    own_file ./a.so
    stats t.ztk --by stack '[.stack_frames[2:4][] | [.function, .line]] == [["in_a", null], ["run", null]]'
}

test_cpp_names_are_demangled() {
    cat >a.cpp <<'END'
namespace shop {
template <class T> struct cart {
    __attribute__((always_inline)) void add(void (*back)()) { back(); }
};
namespace {
__attribute__((noinline)) void pay(void (*back)()) { cart<int>().add(back); }
}
}
extern "C" void run(void (*back)()) { shop::pay(back); }
END
    c++ -shared -fPIC -g -O1 -fno-omit-frame-pointer -fno-exceptions a.cpp -o a.so
    record -- stacked plugins ./a.so
    stats t.ztk --by stack '[.stack_frames[2:5][] | [.function, .line, .inlined]] == [
        ["shop::cart<int>::add(void (*)())", 3, true], ["shop::(anonymous namespace)::pay(void (*)())", 6, false], ["run", 9, false]]'
}

test_private_cpp_functions_are_told_apart_and_keep_one_name() {
    cat >a.cpp <<'END'
#define INLINE inline __attribute__((always_inline))
typedef void (*callback)();
namespace {
struct cart { INLINE void go(callback back) { back(); } };
struct till { void go(callback back); };
INLINE void till::go(callback back) { back(); }
}
namespace shop { static INLINE void both(callback back) { back(); } }
void (*volatile apart)(callback) = shop::both;
extern "C" void run(callback back) {
    auto first = [=]() __attribute__((always_inline)) { back(); };
    auto second = [=]() __attribute__((always_inline)) { back(); };
    first(), second(), cart().go(back), till().go(back), shop::both(back), apart(back);
}
END
    for compiler in c++ "$CLANG -xc++"; do
        $compiler -shared -fPIC -g -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-exceptions a.cpp -o a.so
        record -- stacked plugins ./a.so
        stats t.ztk --by stack '[.stack_frames[] | select(.depth == 2).function] | unique | length == 5
            and (.[0] | startswith("(anonymous namespace)::cart::go")) and (.[1] | startswith("(anonymous namespace)::till::go"))
            and all(.[2:4][]; test("^run::.*::operator")) and .[4] == "shop::both(void (*)())"'
    done
}

test_the_manuals_example_works() {
    local page=$SOURCE/docs/stacks.md
    # shellcheck disable=SC2016 # the backticks are Markdown's
    sed -n '/^```c$/,/^```$/{/^```/d;p}' "$page" >program.c
    c++ -x c++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only -DZONETICK_ENABLE -I"$SOURCE/include" program.c
    cc -std=c99 -Wall -Wextra -Wpedantic -Werror -I"$SOURCE/include" program.c -o off
    cc -g -fno-omit-frame-pointer -DZONETICK_ENABLE -I"$SOURCE/include" program.c "$BUILD/libzonetick.a" -pthread -o program
    grep '^zonetick ' "$page" >commands.sh
    exits 0 sh -e commands.sh
    stats named.ztk --of memory '.live[0].stack | startswith("load <- main")'
}
