# shellcheck shell=bash
# Building against the headers and packages that stand in for Tracy's.

unset "${!TRACY_@}"
programs=$SOURCE/tests/tracy
warnings=(-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wundef -Werror "-I$SOURCE/include/zonetick-tracy")

test_the_headers_draw_no_warning_and_off_needs_no_library() {
    printf '#include <tracy/Tracy.hpp>\n#include <tracy/TracyC.h>\nvoid f() { ZoneScoped; { ZoneScoped; } TracyCZoneCtx z = {}; (void)z; }\n' >both.cpp
    for compiler in gcc "$CLANG"; do
        "$compiler" -std=c99 -DTRACY_ENABLE "${warnings[@]}" -fsyntax-only "$programs/marks.c"
        "$compiler" -std=c++11 -DTRACY_ENABLE "${warnings[@]}" -Wold-style-cast -fsyntax-only both.cpp
        "$compiler" -std=c99 "${warnings[@]}" -Wno-empty-body "$programs/marks.c" -o off
        exits 0 ./off macros
    done
    "$CLANG" -std=c++20 -DTRACY_ENABLE -DTRACY_CALLSTACK=4 "${warnings[@]}" -fsyntax-only "$programs/marks.cpp"
    g++ -std=c++11 "${warnings[@]}" "$programs/by_name.cpp" -pthread -o off
    g++ -std=c++17 "${warnings[@]}" -Wno-unused "$programs/marks.cpp" -pthread -o off
    exits 0 ./off zones
    same "$(<out)" '0 0'
    never_prints 'ztk_|___tracy' nm off
}

test_a_new_block_is_marked_without_a_warning() {
    cat >blocks.c <<-'END'
		#include <stdlib.h>
		#include <tracy/TracyC.h>
		#define NEW(mark) { void *block = malloc(size); mark; TracyCFree(block); free(block); }
		void mark_blocks(size_t size)
		{
		    NEW(TracyCAlloc(block, size))
		    NEW(TracyCAllocN(block, size, "pool"))
		    NEW(TracyCAlloc(block, 0))
		    NEW(___tracy_emit_memory_alloc(block, size, 0))
		    NEW(___tracy_emit_memory_alloc_named(block, size, "pool"))
		    NEW(TracyCFreeN(block, "pool"))
		#ifdef __cplusplus
		    NEW(TracyAlloc(block, size))
		    NEW(tracy::Profiler::MemAlloc(block, size, false))
		    NEW(tracy::Profiler::MemAllocCallstackNamed(block, size, 4, false, "pool"))
		    NEW(tracy::Profiler::MemFree(block, false))
		#endif
		}
	END
    for level in -O0 -O2; do
        gcc $level -DTRACY_ENABLE "${warnings[@]}" -c blocks.c
        g++ $level -DTRACY_ENABLE "${warnings[@]}" -include tracy/Tracy.hpp -c blocks.c
    done
}

test_files_for_tracy_and_for_zonetick_share_a_trace() {
    printf '#include <tracy/Tracy.hpp>\nvoid ours(); int main() { ZoneScoped; ours(); }\n' >theirs.cpp
    printf '#include <zonetick.h>\nvoid ours() { ZTK_FUNCTION(); }\n' >ours.cpp
    g++ -DTRACY_ENABLE "-I$SOURCE/include/zonetick-tracy" -c theirs.cpp
    g++ -DZONETICK_ENABLE "-I$SOURCE/include" ours.cpp theirs.o "$BUILD"/libzonetick{-tracy,}.a -pthread -o mixed
    record -- ./mixed
    stats t.ztk --by parent 'parents == {"null/main": 1, "main/ours": 1}'
}

test_the_library_has_every_function_that_is_declared() {
    sed '/^ZTK_I_TRACY_API void$/{N;s/\n/ /}' "$SOURCE"/include/zonetick-tracy/detail/*.h | grep -E '^ZTK_I_TRACY_(API|EVENT) ' |
        grep -oE '\b(___tracy|ztk_tracy)_\w+[(;]' | tr -d '(;' | sort -u >declared
    nm -D --defined-only "$BUILD/libzonetick-tracy.so" | awk '{ print $3 }' | sort >exported
    diff declared exported
}

builds_and_records() {
    cmake -S "$programs/project" -B "$1" -DWAY="$1" "${@:2}" >log 2>&1 || fail "$(cat log)"
    cmake --build "$1" --parallel "$(nproc)" >log 2>&1 || fail "$(cat log)"
    record -- "$1/program" macros
    stats t.ztk 'counts == {"named later": 1, green: 3}'
}

test_the_installed_packages_stand_in_for_tracy() {
    cmake --install "$BUILD" --prefix first >/dev/null
    mv first moved
    local libraries
    libraries=$(dirname "$(find "$PWD/moved" -name libzonetick.a)")
    builds_and_records ours -DCMAKE_PREFIX_PATH="$PWD/moved" -DZONETICK_SHARED=ON
    builds_and_records find -DTracy_DIR="$libraries/cmake/zonetick-tracy"
    builds_and_records fetch -DFETCHCONTENT_SOURCE_DIR_TRACY="$libraries/cmake/zonetick-tracy"

    cmake -S "$programs/project" -B fetch -DTRACY_ENABLE=OFF >log
    cmake --build fetch >log
    exits 125 zonetick record -f -o t.ztk -- fetch/program macros

    # Unasked, CMake does not take it for Tracy.
    cmake -S "$programs/project" -B unasked -DCMAKE_PREFIX_PATH="$PWD/moved" >log 2>&1 || true
    grep '^Tracy_DIR' unasked/CMakeCache.txt >found
    lacks found moved

    for linking in '' --static; do
        # shellcheck disable=SC2046 # a list of words
        gcc -DTRACY_ENABLE $linking "$programs/marks.c" -o plain \
            $(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config $linking --cflags --libs zonetick-tracy)
        LD_LIBRARY_PATH=$libraries record -- ./plain macros
        stats t.ztk 'row("green").count == 3'
    done
}

test_meson_finds_it_as_tracy() {
    cmake --install "$BUILD" --prefix installed >/dev/null
    local libraries
    libraries=$(dirname "$(find "$PWD/installed" -name libzonetick.a)")
    cp "$programs/marks.c" .
    cat >meson.build <<-'END'
		project('game', 'c')
		executable('game', 'marks.c', dependencies: [dependency('tracy', version: '>=0.11'), dependency('threads')])
	END
    PKG_CONFIG_PATH=$libraries/pkgconfig quietly meson setup b
    quietly ninja -C b
    LD_LIBRARY_PATH=$libraries record -- b/game macros
    stats t.ztk 'row("green").count == 3'
}

test_as_a_subproject_it_stands_in_for_tracy() {
    builds_and_records source -DZONETICK_SOURCE="$SOURCE" -DZONETICK_AS_TRACY=ON
}

# In a network of its own, where that port is sure to be free.
test_program_and_capture_meet_on_the_port_of_tracy() {
    # shellcheck disable=SC2016 # for the inner shell
    PATH=$PATH:/usr/sbin unshare --user --map-root-user --net sh -ec 'ip link set lo up
        ZONETICK_CONNECT_TIMEOUT=60 tracy_no_exit & zonetick capture -o t.ztk; wait $!'
    stats t.ztk 'counts == {"first zone": 1}'
}
