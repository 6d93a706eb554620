# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $port
# The client with MSVC's ABI: built by clang-cl and lld-link, and run under Wine. What takes long to build is kept in
# $kept for the next test, so they run one at a time.

# shellcheck source=tests/cli/platforms.sh
source "$SOURCE/tests/cli/platforms.sh"

kept=$BUILD/msvc
runner=(wine) suffix=.exe
# clang-cl takes a path that begins with /w, /U and the like for an option, so it gets its inputs through this link.
ln -s "$kept" kept
use_msvc_abi "$kept/lib"
for_windows=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=/manifest:no)

# Leaves the programs of tests/msvc/project in b/, and starts Wine.
set_up() {
    build_project "$SOURCE/tests/msvc/project" "$kept/b" "${for_windows[@]}" -DCMAKE_C_COMPILER=clang-cl -DCMAKE_BUILD_TYPE=Debug
    mkdir b
    cp "$kept"/b/*.{exe,dll,plugin} b
    use_wine_in_test "$kept/wine"
}

# compile OPTION... FILE, as a user would. With `/link`, the rest is the linker's.
compile() {
    quietly clang-cl -fuse-ld=lld /W3 /WX -D_CRT_SECURE_NO_WARNINGS "/I$SOURCE/include" "$@"
}

# The copy-in source, as an object for any C library.
compile_copy_in() {
    local object=$kept/$1.obj
    [[ $object -nt $copy_in/zonetick.c ]] || compile /c /O2 /Zl /std:c11 -DZONETICK_ENABLE "${@:2}" "/Tc$copy_in/zonetick.c" "/Fo$object"
}

scenes=/Tc$SOURCE/tests/msvc/scenes.c
archives=kept/b/portable/zonetick

# captured COMMAND... has it listen, and leaves its trace in t.ztk.
captured() {
    pick_port
    start env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 ZONETICK_WHEN_FULL=wait "$@"
    exits 0 zonetick capture "$port" -f -o t.ztk --timeout 60
    finishes 0 "$started"
}

test_clang_cl_builds_a_client_that_does_it_all() {
    set_up
    compile_copy_in copied
    compile /MT -DZONETICK_ENABLE "/Tc$SOURCE/tests/platforms/portable.c" kept/copied.obj /Feb/portable_copied.exe
    does_it_all
}

# Without __clang__, compiler.h and the public headers take the branches that are MSVC's alone.
test_the_branches_for_msvc_run() {
    set_up
    compile_copy_in as_msvc -U__clang__ -fms-compatibility-version=19.35 /arch:AVX2 -mprfchw -mxsave /w
    # Unlike MSVC, clang asks for these in C too.
    echo '_Thread_local char __tls_guard = 1; void __dyn_tls_on_demand_init(void) {}' >guard.c
    compile -U__clang__ /w /O2 -flto -DZONETICK_ENABLE guard.c "$scenes" kept/as_msvc.obj /Feb/scenes.exe
    grep -qw avx2 /proc/cpuinfo || return 0 # clang takes those intrinsics only in a file that is all for AVX2
    ZONETICK_OUTPUT=t.ztk exits 0 wine b/scenes.exe busy
    stats t.ztk '.complete and counts == {work: 1000000, "after main": 1}'
    # A counter that never counts is there only if its constructor has run.
    ZONETICK_OUTPUT=t.ztk exits 0 wine b/scenes.exe long_double
    stats t.ztk --of counters '[.rows[].name] == ["turns"]'
}

test_the_static_library_and_the_import_library_have_different_names() {
    quietly cmake -S "$SOURCE" -B b -G Ninja -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$CLANG" -DCMAKE_RC_COMPILER=llvm-rc \
        -DCMAKE_C_COMPILER_TARGET=x86_64-pc-windows-msvc -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
    exits 0 ninja -C b -t targets all
    same "$(grep -o '^[a-z-]*\.\(lib\|dll\)' out | LC_ALL=C sort | xargs)" \
        'zonetick-static.lib zonetick-tracy-static.lib zonetick-tracy.dll zonetick-tracy.lib zonetick.dll zonetick.lib'
}

test_the_trace_ends_whole_with_either_c_library() {
    set_up
    compile_copy_in copied -flto
    for c_library in /MD /MT; do
        compile /O2 -flto $c_library -DZONETICK_ENABLE "$scenes" kept/copied.obj /Feb/static.exe
        compile /O2 -flto $c_library -DZONETICK_ENABLE -DZONETICK_DLL "$scenes" "$archives/zonetick.lib" /Feb/dll.exe
        for program in b/static.exe b/dll.exe; do
            ZONETICK_OUTPUT=t.ztk exits 0 wine $program busy
            stats t.ztk '.complete and counts == {work: 1000000, "after main": 1}'
            captured wine $program busy
            stats t.ztk '.complete and counts == {work: 1000000, "after main": 1}'
        done
    done
}

test_zones_in_the_destructors_of_a_dll_are_recorded() {
    set_up
    touch stop
    for program in off static shared; do
        for library in static shared; do
            ZONETICK_OUTPUT=t.ztk exits 0 wine b/scenes_$program.exe library b/library_$library.dll
            stats t.ztk '.complete and counts == {library: 1, "at detach": 1}'
        done
    done
}

# The functions of other DLLs that are called, by anyone, while the entry point of one of ours runs. A wait of no
# time only asks whether a thread has ended.
calls_in_dll_main() {
    awk -F : '/:Call PE DLL.*L"(zonetick|library|tracy)/ { inside[$1]++ } /:Ret +PE DLL.*L"(zonetick|library|tracy)/ { inside[$1]-- }
        /:Call TLS callback/ { inside[$1]++ } /:Ret +TLS callback/ { inside[$1]-- }
        inside[$1] > 0 && $2 ~ /^Call [a-zA-Z0-9_]+\./ && $2 !~ /WaitForSingleObject\(.*,0+\)/ { sub(/^Call /, "", $2); sub(/\(.*/, "", $2); print $2 }' "$1" | sort -u
}

# Of Microsoft's "Dynamic-Link Library Best Practices" and its page on WSAStartup.
forbidden='^(ws2_32\.(WSA|socket|bind|listen|accept|send|recv|close)|advapi32|user32|gdi32|ole32|ucrtbase\.(.alloc|free|_w?putenv))'
forbidden+='|^KERNEL32\.(LoadLibrary|FreeLibrary|GetStringType|CreateThread$|ExitThread|CreateProcess|WaitFor|Sleep)'

test_dll_main_does_nothing_that_microsoft_forbids() {
    set_up
    for scene in 'shared.exe one_zone' 'off.exe library b/library_static.dll' 'off.exe library b/library_shared.dll'; do
        rm -f stop
        pick_port
        # shellcheck disable=SC2086 # a list of words
        start env WINEDEBUG=-all,+relay ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 wine b/scenes_$scene 2>listening.log
        eventually listening
        touch stop
        exits 0 zonetick capture "$port" -f -o t.ztk --timeout 60
        finishes 0 "$started"
        info t.ztk 'clean and .zones >= 1'
        calls_in_dll_main listening.log >calls
        has calls KERNEL32.VirtualAlloc
        same "$(grep -E "$forbidden" calls)" ''
        # shellcheck disable=SC2086
        WINEDEBUG=-all,+relay ZONETICK_OUTPUT=t.ztk wine b/scenes_$scene 2>writing.log
        calls_in_dll_main writing.log >calls
        has calls KERNEL32.WriteFile
        same "$(grep -E "$forbidden" calls)" ''
    done
}

test_a_dll_says_that_its_port_is_taken() {
    set_up
    pick_port
    start env ZONETICK_LISTEN="$port" wine b/scenes_static.exe library b/library_static.dll
    eventually listening
    ZONETICK_LISTEN=$port ZONETICK_CONNECT_TIMEOUT=600 exits 0 wine b/scenes_shared.exe one_zone
    has err "zonetick: not recording: cannot listen on $port: the port is in use"
    touch stop
    finishes 0 "$started"
}

test_a_reader_of_the_old_file_diverts_no_trace_in_silence() {
    set_up
    # It shares reading; then writing too, as fopen does; then nothing.
    for sharing in 1 3 0; do
        echo old >t.ztk
        exits 0 wine b/scenes_static.exe reader $sharing
        same "$(<t.ztk)" old
        has err 'is open in another program'
        has err "$(echo t.*.ztk)"
        info t.*.ztk 'clean and .zones == 1'
        rm t.*.ztk
    done
    # One that shares all lets the old file be moved.
    exits 0 wine b/scenes_static.exe reader 7
    info t.ztk 'clean and .zones == 1'
}

# Of each module, the GUID and the age as its file holds them, in hexadecimal. lld's GUIDs end in its name.
identity_of() {
    od -An -v -tx1 -j "$(($(grep -aboF 'LLD PDB.' "$1" | cut -d : -f 1) - 8))" -N 20 "$1" | tr -d ' \n'
}

# The functions of the stack in t.ztk, as LLVM finds them in the PDB files.
stack_names() {
    local module offset
    zonetick messages t.ztk --json | jq -r '.stack_frames[] | "\(.module | split("/")[-1]) \(.offset)"' |
        while read -r module offset; do
            llvm-symbolizer --relative-address "--obj=$kept/b/$module" "$offset" | sed -n 1p
        done | xargs
}

test_call_stacks_cross_modules_and_identify_them() {
    set_up
    for kind in static shared; do
        ZONETICK_OUTPUT=t.ztk exits 0 wine b/scenes_$kind.exe stacks b/library_$kind.dll
        same "$(stack_names)" 'inner library_call outer'
        messages t.ztk "([.unnamed[] | [.module, .build_id]] | sort | reverse) == [[\"Z:$PWD/b/scenes_$kind.exe\", \"$(identity_of b/scenes_$kind.exe)\"],
            [\"Z:$PWD/b/library_$kind.dll\", \"$(identity_of b/library_$kind.dll)\"]]"
    done
}

has_tracys_events() {
    stats t.ztk '.complete and counts == {macro: 1, placed: 1}'
    info t.ztk '.allocations == 2'
}

test_a_program_for_tracy_links_either_library() {
    set_up
    for kind in static shared; do
        ZONETICK_OUTPUT=t.ztk exits 0 wine b/tracy_$kind.exe
        has_tracys_events
        same "$(stack_names)" 'with_stack main'
    done
}

test_tracys_options_reach_the_library_from_c_and_cpp() {
    set_up
    for build in "/Tc $archives/zonetick-tracy-static.lib $archives/zonetick-static.lib" \
        "/Tc -DZONETICK_DLL $archives/zonetick-tracy.lib $archives/zonetick.lib" \
        "/Tp -DZONETICK_DLL $archives/zonetick-tracy.lib $archives/zonetick.lib"; do
        read -r language options <<<"$build"
        pick_port
        # A file without the options comes first, whose entry the linker must not take for the other's.
        echo '#include <tracy/TracyC.h>' >plain.c
        compile /c /MDd -DTRACY_ENABLE "/I$SOURCE/include/zonetick-tracy" plain.c
        # shellcheck disable=SC2086 # a list of words
        compile plain.obj /O2 /MDd -flto -U__clang__ -DTRACY_{ENABLE,NO_EXIT,PORT="$port"} "/I$SOURCE/include/zonetick-tracy" \
            "$language$SOURCE/tests/msvc/tracy.c" $options /Feb/tracy.exe
        start wine b/tracy.exe
        exits 0 zonetick capture "$port" -f -o t.ztk --timeout 60
        finishes 0 "$started"
        has_tracys_events
    done
}

# There __LINE__ is a variable plus an offset, unless it is pasted to something. Here a name stands for it.
test_lines_are_constants_under_edit_and_continue() {
    cp -r "$SOURCE/include" .
    cp "$SOURCE/tests/msvc/"{tracy,scenes}.c .
    grep -rl __LINE__ include | xargs sed -i 's/__LINE__/line_/g'
    printf 'extern unsigned line_;\n#define line_U 7U\n' >line.h
    quietly clang-cl /Zs /FIline.h -U__clang__ -D{TRACY,ZONETICK}_ENABLE /Iinclude /Iinclude/zonetick-tracy tracy.c scenes.c
}

# What the release's manual told MSVC's users to do.
test_a_program_links_the_dll_of_an_installation_by_mingw() {
    set_up
    build_project "$SOURCE" "$kept/mingw" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc -DZONETICK_TOOLS=OFF
    quietly cmake --install "$kept/mingw" --prefix installed
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(game C)' 'find_package(zonetick REQUIRED)' \
        "add_executable(game $SOURCE/tests/msvc/scenes.c)" 'target_link_libraries(game zonetick::enabled)' >CMakeLists.txt
    build_project . game "${for_windows[@]}" -DCMAKE_C_COMPILER=clang-cl "-DCMAKE_PREFIX_PATH=$PWD/installed"
    cp installed/bin/libzonetick.dll game
    for program in game/game.exe b/scenes_shared.exe b/scenes_static.exe; do
        ZONETICK_OUTPUT=t.ztk exits 0 wine $program long_double
        messages t.ztk '.complete and [.rows[].text] == ["1.5 L %L 2"]'
    done
    cp installed/bin/libzonetick-tracy.dll game
    x86_64-w64-mingw32-g++-posix -static -DZONETICK_{ENABLE,DLL} -DTRACY_ENABLE -Iinstalled/include{,/zonetick-tracy} \
        "$SOURCE/tests/msvc/both_apis.cpp" installed/lib/libzonetick{-tracy,}.dll.a -o game/both_apis.exe
    ZONETICK_OUTPUT=t.ztk exits 0 wine game/both_apis.exe
    stats t.ztk '.complete and counts == {theirs: 1, ours: 1}'
    ZONETICK_OUTPUT=t.ztk exits 0 wine game/game.exe busy
    stats t.ztk '.complete and counts == {work: 1000000, "after main": 1}'
    ZONETICK_OUTPUT=t.ztk exits 0 wine game/game.exe stacks b/library_static.dll
    messages t.ztk '[.stack_frames[].module | split("/")[-1]] == ["game.exe", "library_static.dll", "game.exe"]'
}

test_files_that_disagree_about_the_switch_do_not_link() {
    printf '#include <zonetick.h>\ninline void f() { ZTK_ZONE("f"); }\n' >shared.h
    echo '#include "shared.h"' | tee on.cpp >off.cpp
    compile /c -DZONETICK_ENABLE on.cpp
    compile /c off.cpp
    exits 1 lld-link /dll on.obj off.obj
    has err "mismatch detected for 'ZONETICK_ENABLE in"
}

test_the_etw_provider_registers_under_link_time_optimisation() {
    set_up
    echo 'tick(int n)' >app.tracepoints
    exits 0 zonetick gen app.tracepoints --backend etw
    printf '#define ZTK_TRACE_DEFINE\n#include "app_tracepoints.h"\nint main(void) { ZTK_TRACE(tick, 1); return 0; }\n' >etw.c
    compile /O2 -flto -DZONETICK_ENABLE "/FI$SOURCE/tests/tracepoints/etw_listener.h" etw.c /link /opt:ref
    same "$(LISTEN_AT_LEVEL=5 wine etw.exe | tr -d '\r')" 'app:tick 0 n=1'
    same "$(LISTEN_AT_LEVEL=5 LISTEN_TO_KEYWORDS=3 wine etw.exe | tr -d '\r')" 'app:tick 0 n=1'
    same "$(LISTEN_AT_LEVEL=5 LISTEN_TO_KEYWORDS=2 wine etw.exe)" ''
}
