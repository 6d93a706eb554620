# shellcheck shell=bash
# Building against zonetick: the header on every compiler, the libraries, and the packages.

strict=(-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wundef -Wformat=2 -Werror "-I$SOURCE/include")
strict_clang=(-Wextra-semi-stmt -Wreserved-identifier -Wunreachable-code -Wcomma -Wimplicit-fallthrough)
strict_cpp=(-Wold-style-cast -Wzero-as-null-pointer-constant)
every_macro=$SOURCE/tests/consumer/every_macro.c

test_no_macro_draws_a_warning() {
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        for standard in c99 c11 c2x; do
            gcc -std=$standard -O2 $switch "${strict[@]}" -c "$every_macro" -o x.o
            "$CLANG" -std=$standard $switch "${strict[@]}" "${strict_clang[@]}" -c "$every_macro" -o x.o
        done
        for standard in c++11 c++17 c++20; do
            g++ -x c++ -std=$standard -O2 $switch "${strict[@]}" "${strict_cpp[@]}" -c "$every_macro" -o x.o
            "$CLANG" -x c++ -std=$standard $switch "${strict[@]}" "${strict_clang[@]}" "${strict_cpp[@]}" -c "$every_macro" -o x.o
        done
    done
}

test_no_macro_draws_a_finding_from_clang_tidy() {
    local checks='bugprone-*,cert-*,clang-analyzer-*,cppcoreguidelines-*,hicpp-*,misc-*,modernize-*,performance-*,readability-*'
    # These are about the test's own code, which has to be both C and C++, and about macros as such.
    checks+=',-*-trailing-return-type,-*-braces-around-statements,-*-function-cognitive-complexity,-*-vararg,-*-use-anonymous-namespace,-*-redundant-void-arg,-hicpp-signed-bitwise'
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        for language in c c++; do
            "$CLANG_TIDY" --quiet --config="{Checks: '$checks', WarningsAsErrors: '*', HeaderFilterRegex: '.*'}" "$every_macro" \
                -- -x $language $switch "-I$SOURCE/include"
        done
    done
}

test_off_leaves_no_code_data_or_symbol() {
    sed 's/ZTK_.*;/;/' "$every_macro" >bare.c
    for compiler in gcc "$CLANG"; do
        for flags in '-O0' '-O2 -DZONETICK_ENABLE=0' '-O2 -x c++'; do
            # shellcheck disable=SC2086 # a list of words
            $compiler $flags "-I$SOURCE/include" -c "$every_macro" -o with.o
            never_prints 'ztk|ZTK' nm with.o
            never_prints 'a name' strings with.o
            if [[ $flags != -O0 ]]; then
                # shellcheck disable=SC2086 # a list of words
                $compiler $flags "-I$SOURCE/include" -c bare.c -o without.o
                same "$(size with.o | tail -n 1 | cut -f1-3)" "$(size without.o | tail -n 1 | cut -f1-3)"
            fi
        done
    done
    gcc "-I$SOURCE/include" "$every_macro" -o off
    exits 0 ./off
}

test_the_switch_may_be_spelt_in_any_usual_way() {
    for spelling in :0 =0:0 =:1 =1:1 =2:1; do
        local define=-DZONETICK_ENABLE${spelling%:*}
        [[ $spelling != :0 ]] || define=-UZONETICK_ENABLE
        same "$(printf '#include <zonetick.h>\nZTK_ENABLED\n' | gcc -E -P "$define" "-I$SOURCE/include" - | tail -n 1)" "${spelling#*:}"
    done
}

test_the_header_defines_only_its_own_names() {
    printf '#include <stddef.h>\n#include <stdint.h>\n' | gcc -E -dM -DZONETICK_ENABLE - | sort >before
    echo '#include <zonetick.h>' | gcc -E -dM -DZONETICK_ENABLE "-I$SOURCE/include" - | sort >after
    same "$(comm -13 before after | grep -v '^#define ZTK_')" ''
    same "$(nm -g --defined-only "$BUILD/libzonetick.a" | awk 'NF == 3 && $3 !~ /^(ztk_|DW\.|__x86)/')" ''
}

test_the_shared_client_needs_only_libc_and_keeps_its_symbols() {
    same "$(readelf -d "$BUILD/libzonetick.so" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^(libc\.|libpthread\.|ld-)')" ''
    nm -D --defined-only "$BUILD/libzonetick.so" | awk '$2 != "A" { print $3 }' | sort >exported
    same "$(grep -v '^ztk_[a-z0-9_]*@@ZONETICK_' exported)" ''
    sort "$SOURCE"/tests/consumer/exported/*.txt >promised
    [[ -z $(comm -23 promised exported) ]] || fail "these were promised, and are gone: $(comm -23 promised exported)"
    [[ -z $(comm -13 promised exported) ]] || fail "add these to tests/consumer/exported/: $(comm -13 promised exported)"
}

test_each_shared_library_exports_by_list_all_that_it_declares() {
    local library target folder
    while read -r library target folder; do
        find "$BUILD/CMakeFiles/$target.dir" -name '*.o' -exec readelf -sW {} + |
            awk '$5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }' | sort -u >declared
        has declared ztk_
        same "$(sed -n 's/^ *\([A-Za-z0-9_]*\);$/\1/p' "$SOURCE/src/$folder/exports.map" | sort)" "$(cat declared)"
        same "$(nm -D --defined-only "$BUILD/$library.so" | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | sort)" "$(cat declared)"
    done <<-'END'
		libzonetick zonetick_shared client
		libzonetick-ctf zonetick_ctf_shared ctf
		libzonetick-serve zonetick_serve serve
		libzonetick-trace zonetick_trace api
		libzonetick-tracy zonetick_tracy_shared bindings
	END
}

test_the_installed_package_serves_cmake_and_pkg_config() {
    cmake --install "$BUILD" --prefix first >/dev/null
    mv first moved
    PATH=$PWD/moved/bin:$PATH
    build_project "$SOURCE/tests/consumer" off -DCMAKE_PREFIX_PATH="$PWD/moved"
    exits 125 zonetick record -o t.ztk -- off/switched
    never_prints ztk_ nm off/switched
    record -- off/always
    for shared in OFF ON; do
        build_project "$SOURCE/tests/consumer" $shared -DCMAKE_PREFIX_PATH="$PWD/moved" -DZONETICK_ENABLE=ON -DZONETICK_SHARED=$shared
        records_one_zone $shared/switched
    done
    readelf -d ON/switched | grep -q libzonetick.so.0

    local libraries
    libraries=$(dirname "$(find "$PWD/moved" -name libzonetick.a)")
    for linking in '' --static; do
        # shellcheck disable=SC2046 # a list of words
        gcc -DZONETICK_ENABLE $linking "$SOURCE"/tests/consumer/{main,library}.c -o plain \
            $(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config $linking --cflags --libs zonetick)
        LD_LIBRARY_PATH=$libraries records_one_zone ./plain
    done
}

test_as_a_subproject_it_needs_only_a_c_compiler() {
    build_project "$SOURCE/tests/consumer" sub -DZONETICK_SOURCE="$SOURCE" -DZONETICK_ENABLE=ON -DCMAKE_CXX_COMPILER=/missing \
        -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
    records_one_zone sub/switched
    same "$(find sub -type f -name zonetick)" ''
}

test_the_check_of_includes_can_fail() {
    mkdir -p src/client src/cli
    echo '#include "client/a.h"' >src/cli/fine.c
    exits 0 "$SOURCE/scripts/check-includes" src
    echo '#include "base/vec.h"' >src/client/wrong.c
    exits 1 "$SOURCE/scripts/check-includes" src
    has out 'client/wrong.c:1: client may not include base'
}

# Prints a line "USER DEFINER" for each use that one of the client's files makes of another.
uses_between_files() {
    (cd "$BUILD/CMakeFiles/zonetick_static.dir/src" && awk '!/^#/ { print $1 }' "$SOURCE/src/client/folders.txt" |
        grep -E '^(client|drain)' | while read -r folder; do
        awk -v folder="$folder" '{ print folder "/" $1 ".o" }' "$SOURCE/src/$folder/sources.txt"
    done | xargs nm -APg) |
        awk '$3 == "U" { uses[$1 " " $2] } $3 != "U" { definer[$2] = $1 }
             END { for (use in uses) { split(use, part); if (part[2] in definer) print part[1], definer[part[2]] } }'
}

# With one exception: the first event starts the recording, which times some zones.
test_the_clients_files_depend_on_each_other_in_no_circle() {
    uses_between_files >uses
    exits 1 tsort uses
    grep -vE '^client/events/enter.c.o: client/session/(session|invitation).c.o:$' uses >others
    exits 0 tsort others
}

test_the_lock_headers_draw_no_warning() {
    cat >locks.cpp <<-'END'
		#include <zonetick/condition_variable.hpp>
		#include <zonetick/pthread.h>
		static ZTK_LOCKABLE(std::mutex, wrapped);
		static ZTK_CONDITION_VARIABLE(ready);
		int use(pthread_mutex_t *plain);
		int use(pthread_mutex_t *plain)
		{
		    ZTK_LOCKABLE_RENAME(wrapped, "named", 5);
		    std::unique_lock<ZTK_LOCKABLE_TYPE(std::mutex)> guard(wrapped);
		    ready.wait_for(guard, std::chrono::seconds(1), [] { return true; });
		    ZTK_LOCK_MARK(wrapped);
		    return ZTK_MUTEX_LOCK(plain) + ZTK_MUTEX_UNLOCK(plain);
		}
	END
    printf '#include <zonetick/pthread.h>\nint use(pthread_mutex_t *m) { return ZTK_MUTEX_LOCK(m) + ZTK_MUTEX_LOCK_DYNAMIC(m, "m", 1); }\n' >locks.c
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        g++ -std=c++11 $switch "${strict[@]}" "${strict_cpp[@]}" -c locks.cpp
        "$CLANG" -std=c++17 $switch "${strict[@]}" "${strict_clang[@]}" "${strict_cpp[@]}" -c locks.cpp
        gcc -std=c99 $switch "${strict[@]}" -c locks.c
        "$CLANG" -std=c99 $switch "${strict[@]}" "${strict_clang[@]}" -c locks.c
    done
}
