# shellcheck shell=bash disable=SC2154,SC2034,SC2016 # lib.sh sets $started and $port, and recorder.sh reads the first three
# zonetick.exe from its zip, under Wine. tests/elsewhere/prepare-windows has built it.

windows=$BUILD/windows
# Debian's Wine has no preloader, so a heap at a random place now and then takes an address that Wine must have.
command=(setarch -R /usr/lib/wine/wine64 "$windows/package/bin/zonetick.exe")
family=Z:$windows/family.exe
crash_status=5 # what Linux keeps of 0xC0000005
# shellcheck source=tests/elsewhere/recorder.sh
source "$SOURCE/tests/elsewhere/recorder.sh"
# shellcheck source=tests/msvc/toolchain.sh
source "$SOURCE/tests/msvc/toolchain.sh"

# A test that was killed may have left its server.
WINEPREFIX=$windows/wine stop_wine 2>/dev/null || true
use_wine "$windows/wine"
trap 'status=$?; stop_wine || true; (exit $status) || clean_up; clean_up' EXIT

# Makes `zonetick` stand for zonetick.exe, in a copy of the build folder that is made of links.
stand_in() {
    mkdir stand-in
    ln -s "$BUILD"/* stand-in
    ln -sf "$SOURCE/tests/elsewhere/wine-zonetick" stand-in/zonetick
    export LINUX_COMMAND=$BUILD/zonetick WINDOWS_COMMAND=${command[-1]}
}

test_the_portable_suites_pass() {
    local name failed=()
    stand_in
    sed '/^#/d' "$SOURCE/tests/elsewhere/on_windows" >names
    test -s names
    while read -r name; do
        BUILD=$PWD/stand-in "$SOURCE/tests/cli/run.sh" "${name%%.*}" "${name#*.}" </dev/null >log 2>&1 || {
            failed+=("$name")
            cat log >&2
        }
    done <names
    same "${failed[*]}" ''
}

test_stored_traces_give_the_same_json_as_on_linux() {
    local trace
    stand_in
    for trace in "$SOURCE"/tests/formats/*.ztk; do
        cp "$trace" t.ztk
        "$SOURCE/tests/formats/reports" t.ztk >linux.json
        PATH=$PWD/stand-in:$PATH "$SOURCE/tests/formats/reports" t.ztk >windows.json
        diff linux.json windows.json || fail "$trace reads differently"
    done
}

test_the_zip_needs_only_windows() {
    same "$(objdump -p "${command[-1]}" | sed -n 's/.*DLL Name: //p' | tr '[:upper:]' '[:lower:]' | sort | xargs)" \
        'advapi32.dll bcrypt.dll dbghelp.dll kernel32.dll msvcrt.dll ws2_32.dll'
    test -s "$windows/package/share/doc/zonetick/LICENSE.libmicrohttpd"
    exits 0 "${command[@]}" doctor --json
    holds out '.sampling == false and .sampling_refusal == "sampling needs Linux"'
}

test_status_and_arguments_are_passed_on() {
    passes_on_status_and_arguments
    refuses_what_needs_linux --sample --crash-stack --heap --waits --functions
    exits 0 "${command[@]}" record -o shell.ztk -- cmd /c "${family//\//\\}" work 5
    info shell.ztk 'clean and .zones == 6'
    printf '@zonetick.exe record -f -o t.ztk -- %s crash\r\n@echo %%errorlevel%%\r\n@exit 0\r\n' "$family" >crash.bat
    WINEPATH=$windows/package/bin exits 0 wine cmd /c crash.bat
    has out $((0xC0000005 - (1 << 32)))
}

test_a_crash_loses_nothing() {
    loses_nothing
    keeps_a_history
}

test_children_are_followed() {
    follows_children
}

test_a_program_is_checked() {
    checks_a_program
    same "$(find "$WINEPREFIX" -name 'zonetick-check-*')" ''
}

test_any_exception_in_a_child_fails_a_check() {
    local code
    # An invalid parameter to the C library, a failed assertion, and an exception in a window's procedure.
    for code in 0xC0000417 0xC0000420 0xC000041D; do
        exits 1 "${command[@]}" check --zone work -- "$family" starts 1 exit $((code - (1 << 32)))
        has out 'killed by SIGABRT'
    done
    exits 1 "${command[@]}" check --zone work -- "$family" exit $((0x80004005 - (1 << 32)))
    has out 'exited with status 0x80004005'
}

test_a_program_that_cannot_start_says_why() {
    x86_64-w64-mingw32-gcc -DZONETICK_ENABLE -DZONETICK_DLL -I"$windows/package/include" "$SOURCE/tests/elsewhere/family.c" \
        "$windows/package/lib/libzonetick.dll.a" -o alone.exe
    recorded_there $((0x35)) -- alone.exe # what Linux keeps of 0xC0000135
    has err 'cannot run alone.exe: a DLL that it needs'
    exits 3 "${command[@]}" check --zone work -- alone.exe
    has out 'cannot start alone.exe: a DLL that it needs'
    lacks out 'built without'
    echo text >notes.txt
    recorded_there 126 -- notes.txt
    lacks err 'not on PATH'
}

test_wildcards_stand_for_files() {
    local name
    mkdir runs
    for name in base-2 base-1 new-1 new-3 new-2; do
        exits 0 "${command[@]}" record -o "runs/$name.ztk" -- "$family" work 10
    done
    zonetick diff runs/base-*.ztk --vs runs/new-*.ztk --stat count --name '*' --json >linux.json
    exits 0 "${command[@]}" diff 'runs/base-*.ztk' --vs 'runs/new-?.ztk' --stat count --name '*' --json
    diff linux.json out
    exits 0 "${command[@]}" merge 'runs\*.ztk' -o all.ztk
    info all.ztk '.zones == 55'
    exits 3 "${command[@]}" diff 'runs/base-*.ztk' --vs 'absent-*.ztk'
    has err 'absent-*.ztk'
}

# in_console WORD... starts a command in a terminal, whose keys are read from descriptor 3 and whose screen is kept.
in_console() {
    rm -f keys
    mkfifo keys
    exec 3<>keys
    start_interruptible bash -c 'exec script -qefc "exec $0" screen <keys >/dev/null' "$(printf '%q ' "$@")"
}

test_ctrl_c_reaches_the_program() {
    in_console "${command[@]}" record -o t.ztk -- "$family" handles
    await ready
    printf '\003' >&3
    finishes 7 "$started"
    info t.ztk 'clean and .zones == 1001'
}

test_paths_and_text_may_be_in_any_script() {
    local name='трасса 計測😀'
    mkdir "$name"
    cp "$windows/family.exe" "$name/$name.exe"
    exits 0 "${command[@]}" record --label "k=$name" -o "$name\\$name.ztk" -- "$name\\$name.exe" work 1
    info "$name/$name.ztk" ".labels.k == \"$name\" and .process_list[0].name == \"$name.exe\""
    exits 0 "${command[@]}" export "$name\\$name.ztk" --format ctf -o "$name\\ctf\\"
    test -s "$name/ctf/metadata"
    printf '# rules\r\n--zone work\r\n' >"$name.rules"
    exits 0 "${command[@]}" check "$name/$name.ztk" --rules "$name.rules"
    zonetick sql "$name/$name.ztk" "SELECT '$name' AS a, 1 AS b" >linux.txt
    exits 0 "${command[@]}" sql "$name/$name.ztk" "SELECT '$name' AS a, 1 AS b"
    diff linux.txt out
    in_console "${command[@]}" sql "$name/$name.ztk" "SELECT 'трасса'"
    finishes 0 "$started"
    has screen трасса
}

test_a_program_is_captured() {
    pick_port
    start env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 wine "$windows/family.exe" work 5000
    exits 0 "${command[@]}" capture "$port" -o t.ztk --timeout 60
    finishes 0 "$started"
    info t.ztk 'clean and .zones == 5001'
    exits 3 "${command[@]}" capture "$port" -o none.ztk --timeout 0.1
    has err 'no program is listening'
}

# Waits for the viewer's address in that file, and sets $address.
find_viewer() {
    eventually grep -q 'http://.*/.*/' "$1"
    address=$(grep -o 'http://[^ ]*/' "$1" | head -n 1)
}

page_holds() {
    curl -sf "${address}api/$1" | is_true "$2"
}

# Whether a row of the page's table of zones has that count.
page_counts() {
    # The server looks at the file again when it is asked for the trace.
    curl -sf "${address}api/trace" >/dev/null
    page_holds 'stats?from=0&to=999999999999' "any(.rows | .. | numbers; . == $1)"
}

test_the_viewer_follows_a_recording() {
    start_interruptible "${command[@]}" record --view --no-open --source-root "$SOURCE" -o t.ztk -- "$family" waits 2>log
    find_viewer log
    eventually page_holds news '.live and .ready'
    eventually page_counts 1000
    touch stop
    eventually page_holds news '.live == false'
    eventually grep -q 'press Ctrl-C' log
    curl -sf "${address}main.js" | cmp - "$SOURCE/build-windows/viewer/main.js"
    page_holds 'source?site=1' 'tostring | contains("ZTK_ZONE")'
    curl -sf -X POST "${address}api/setNote?recording=r&from=1&to=2&track=0&depth=0&text=noted" >/dev/null
    has t.ztk.notes.json noted

    # Windows does not let a file that is open be replaced.
    recorded_there 0 -- "$family" work 77
    eventually page_counts 77
    kill -INT "$started"
    finishes 0 "$started"
}

test_the_viewer_follows_a_program_that_listens() {
    pick_port
    start env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 wine "$windows/family.exe" waits
    start_interruptible "${command[@]}" view "$port" --no-open >log 2>&1
    find_viewer log
    eventually page_counts 1000
    touch stop
    eventually grep -q 'press Ctrl-C' log
    kill -INT "$started"
    finishes 0 "$started"
    info live.ztk 'clean and .zones == 1001'
}

build_with_pdb() {
    clang-19 --target=x86_64-w64-mingw32 -fuse-ld=lld -g -gcodeview -Wl,--pdb=stacked.pdb -DZONETICK_ENABLE \
        -I"$windows/package/include" -L"$(dirname "$(x86_64-w64-mingw32-gcc -print-libgcc-file-name)")" "$@" \
        "$SOURCE/tests/elsewhere/stacked.c" "$windows/package/lib/libzonetick.a" -lws2_32 -o stacked.exe
}

test_call_stacks_are_named_from_the_right_pdb_file() {
    build_with_pdb -O1
    recorded_there 0 -- stacked.exe
    exits 0 zonetick stats t.ztk --by stack
    has out 'innermost <- inlined <- outer'
    has out "stacked.c:$(grep -n '^    outer();' "$SOURCE/tests/elsewhere/stacked.c" | cut -d: -f1)"

    ZONETICK_OUTPUT=own.ztk wine stacked.exe
    mkdir kept
    mv stacked.exe stacked.pdb kept
    build_with_pdb -O0
    exits 0 "${command[@]}" stats own.ztk --by stack
    has out 'is not the build that ran'
    lacks out 'innermost <-'
    ZONETICK_DEBUG_PATH="C:\\absent;kept" exits 0 "${command[@]}" stats own.ztk --by stack
    has out 'innermost <- inlined <- outer'
}
