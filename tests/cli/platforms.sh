# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $port
# The client on other systems. Each writes files and is captured, and the tools here read what it wrote.

# shellcheck source=tests/msvc/toolchain.sh
source "$SOURCE/tests/msvc/toolchain.sh"

copy_in=$BUILD/amalgamation
warnings=(-Wall -Wextra -Wshadow -Wconversion -Werror)

# cross_build SYSTEM COMPILER leaves the programs of tests/platforms in b/.
cross_build() {
    build_project "$SOURCE/tests/platforms/project" b -DCMAKE_SYSTEM_NAME="$1" -DCMAKE_C_COMPILER="$2" -DCMAKE_BUILD_TYPE=Release
    "$2" -DZONETICK_ENABLE "${warnings[@]}" -I"$copy_in" "$copy_in/zonetick.c" "$SOURCE/tests/platforms/portable.c" \
        -o "b/portable_copied${suffix:-}" "${libraries[@]}"
}

# play KIND SCENE... runs one build of the program, through $runner.
play() {
    "${runner[@]}" "b/portable_$1${suffix:-}" "${@:2}"
}

has_everything() {
    info "$1" 'clean and .zones == 80004 and .spans == 1 and .frames == 1 and .allocations == 1 and .fibers == 1'
    stats "$1" --by thread '[.rows[] | select(.name == "inner") | [.thread, .count]] == [["café", 20000], ["café", 20000]]
        and any(.rows[]; .name == "one" and .thread == "by the system") and row("after main").count == 1
        and row("sleep").total_ns >= 80e6'
    # The trace's clock runs no faster than this machine's.
    info "$1" ".duration_ns <= $(date +%s%N) - $began and .timer_resolution_ns > 0"
    exits 0 zonetick stats "$1" --by value:big
    has out 9007199254740993
    messages "$1" '[.rows[].text] == ["4 and -1"]'
}

writes_files() {
    began=$(date +%s%N)
    for kind in static shared copied; do
        ZONETICK_OUTPUT=é.ztk ZONETICK_POOL_SIZE=256K exits 0 play $kind everything
        has_everything é.ztk
    done
    ZONETICK_OUTPUT=t.ztk exits 0 play static short_threads
    info t.ztk 'clean and .zones == 200 and .threads == 200'
    exits 0 play shared from_code first.ztk second.ztk
    info first.ztk 'clean and .zones == 1'
    info second.ztk 'clean and .zones == 1'
    ZONETICK_OUTPUT=missing/t.ztk exits 0 play static short_threads
    has err 'zonetick: not recording: cannot write'

    start env ZONETICK_OUTPUT=killed.ztk "${runner[@]}" "b/portable_static${suffix:-}" killed
    eventually trace_has killed.ztk '.unfinished_zones == 1'
    touch stop
    finishes 9 "$started"
    info killed.ztk '.complete == false and .zones == 1'
}

is_captured() {
    for kind in static shared; do
        pick_port
        start env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 ZONETICK_WHEN_FULL=wait \
            "${runner[@]}" "b/portable_$kind${suffix:-}" everything
        exits 0 zonetick capture "$port" -f -o captured.ztk --timeout 60
        finishes 0 "$started"
        has_everything captured.ztk
    done
}

# A program with no client loads two that have; one with its own loads two more.
loads_plugins() {
    ZONETICK_OUTPUT=t.ztk exits 0 play off plugins b/plugin_shared.plugin b/plugin_static.plugin
    stats t.ztk '.complete and counts == {plugin: 4}'
    ZONETICK_OUTPUT=t.ztk exits 0 play static plugins b/plugin_static.plugin b/plugin_shared.plugin
    stats t.ztk '.complete and counts == {one: 1, plugin: 4}'
}

does_it_all() {
    writes_files
    is_captured
    loads_plugins
}

is_recorded() {
    record -- "${runner[@]}" b/portable_static everything
    has_everything t.ztk
}

test_arm64_under_qemu() {
    # A processor without SVE, whose stores qemu 7.2 now and then faults on at a wrong address.
    runner=(qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu) libraries=()
    cross_build Linux aarch64-linux-gnu-gcc
    # Under qemu the kernel speaks of this machine's counter, and not of the emulated one.
    export ZONETICK_CLOCK=counter
    does_it_all
    info t.ztk '.clock == "counter"'
}

test_32_bit_x86() {
    runner=(/usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib) libraries=()
    cross_build Linux i686-linux-gnu-gcc
    does_it_all
    is_recorded
}

test_musl() {
    runner=() libraries=()
    cross_build Linux musl-gcc
    does_it_all
    is_recorded
    pick_port
    PORT=$port quietly "$SOURCE/tests/platforms/on_runner.sh" zonetick 80004 b/portable_shared everything
    record -- b/portable_off plugins b/plugin_shared.plugin b/plugin_static.plugin
    stats t.ztk '.complete and counts == {plugin: 4}'
}

test_windows_under_wine() {
    runner=(wine) libraries=(-lws2_32) suffix=.exe
    cross_build Windows x86_64-w64-mingw32-gcc
    same "$(objdump -p b/libzonetick.dll | sed -n 's/.*DLL Name: //p' | sort | xargs)" 'KERNEL32.dll WS2_32.dll msvcrt.dll'
    use_wine_in_test "$PWD/wine"
    does_it_all
    info t.ztk '.process_list[0].name == "portable_static.exe"'
}

# clang, posing as MSVC: it defines _MSC_VER and not __GNUC__, and copies the quirks of its preprocessor.
test_the_headers_suit_a_compiler_like_msvc() {
    local like_msvc=("$CLANG" --target=x86_64-pc-windows-msvc -fms-compatibility -ffreestanding -Wall -Wextra -Werror
        -I"$SOURCE/include" -isystem . -c -o x.o)
    echo 'typedef struct _iobuf FILE; extern FILE *stdout; int fflush(FILE *);' >stdio.h
    echo 'int atexit(void (*)(void));' >stdlib.h
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        "${like_msvc[@]}" $switch -x c++ -std=c++14 -U__clang__ "$SOURCE/tests/consumer/every_macro.c" -Wno-unused
        "${like_msvc[@]}" $switch -std=c11 "$SOURCE/tests/consumer/every_macro.c"
    done
    printf '#include <zonetick.h>\nvoid f(void) { ZTK_BEGIN(z, "z"); ZTK_VALUE("k", 1); ZTK_END(z); }\n' >explicit.c
    "${like_msvc[@]}" -U__clang__ -DZONETICK_ENABLE -DZONETICK_DLL -Wno-unused explicit.c
    nm x.o | grep -q __imp_ztk_active || fail 'the flag is not imported from the DLL'
    exits 1 "${like_msvc[@]}" -U__clang__ -DZONETICK_ENABLE "$SOURCE/tests/consumer/main.c"
    has err use_ZTK_BEGIN_and_ZTK_END
}

# As on macOS: no priorities between files, destructors that are handlers of exit, and thread variables that a key of
# the runtime's frees before ours is called.
compile_like_macos() {
    "$CLANG" -c -DZONETICK_ENABLE -femulated-tls -fregister-global-dtors-with-atexit '-Ddestructor(p)=destructor' \
        '-Dconstructor(p)=constructor' "$copy_in/zonetick.c"
}

test_static_objects_and_threads_end_as_on_macos() {
    compile_like_macos
    cat >objects.cpp <<-'END'
		#include <zonetick.h>
		static struct Engine {
		    Engine() { EARLY; }
		    ~Engine() { ZTK_ZONE("destructor"); }
		} engine;
		int main() { ZTK_ZONE("main"); }
	END
    for early in '-DEARLY=ZTK_FRAME()' '-DEARLY= -D__APPLE__'; do
        # shellcheck disable=SC2086 # a list of words
        g++ -DZONETICK_ENABLE $early "-I$copy_in" objects.cpp zonetick.o -o objects
        ZONETICK_OUTPUT=t.ztk ./objects
        stats t.ztk '.complete and counts == {main: 1, destructor: 1}'
    done

    cat >threads.c <<-'END'
		#define _GNU_SOURCE
		#include <pthread.h>
		#include <zonetick.h>
		static void *named_late(void *p) { { ZTK_ZONE("start"); } pthread_setname_np(pthread_self(), "decoder"); return p; }
		static void *quits(void *p) { ZTK_THREAD_NAME("quitter"); ZTK_BEGIN(z, "open"); pthread_exit(p); }
		int main(void)
		{
		    pthread_t thread;
		    pthread_create(&thread, 0, named_late, 0), pthread_join(thread, 0);
		    pthread_create(&thread, 0, quits, 0), pthread_join(thread, 0);
		    ZTK_MESSAGE_LITERAL("joined");
		}
	END
    "$CLANG" -DZONETICK_ENABLE -femulated-tls -fsanitize=leak "-I$copy_in" threads.c zonetick.o -o threads
    ZONETICK_OUTPUT=t.ztk ./threads
    info t.ztk '[.thread_list[].name] | sort == ["decoder", "quitter", "threads"]'
    messages t.ztk '.rows | length == 1'
    local joined_ns
    joined_ns=$(jq '.rows[0].time_ns' report.json)
    exits 0 zonetick sql t.ztk "SELECT * FROM zones WHERE name = 'open'" --json
    holds out ".rows[0] | .start_ns + .duration_ns <= $joined_ns"
}

test_other_systems_compile_and_link_with_zig() {
    command -v zig >/dev/null || skip zig 'it is not installed'
    export ZIG_GLOBAL_CACHE_DIR=$BUILD/zig-cache ZIG_LOCAL_CACHE_DIR=$BUILD/zig-cache
    for each in 'aarch64-macos:Mach-O 64-bit arm64' 'x86_64-macos:Mach-O 64-bit x86_64' 'x86_64-freebsd:FreeBSD' \
        'arm-linux-gnueabihf:ARM, EABI5' 'x86-windows-gnu:PE32 executable'; do
        libraries=(-pthread)
        [[ $each != *windows* ]] || libraries=(-lws2_32)
        quietly zig cc -target "${each%%:*}" -O1 -DZONETICK_ENABLE "${warnings[@]}" -I"$copy_in" "$copy_in/zonetick.c" \
            "$SOURCE/tests/platforms/portable.c" -o program.exe "${libraries[@]}"
        exits 0 file program.exe
        has out "${each#*:}"
    done
}
