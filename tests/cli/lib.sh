# shellcheck shell=bash disable=SC2154 # run.sh sets $test_sandbox
# What the command-line tests share. `run.sh SUITE TEST` runs one function, in a folder of its own.

# The file is for run.sh: inside $(...) or a pipeline, `exit` alone would not end the test.
fail() {
    echo "FAILED: $*" >&2
    touch "$test_sandbox/.failed"
    exit 1
}

# skip CAUSE DETAIL. Under `scripts/test --all`, the test fails instead unless tests/allowed_skips lists the cause.
skip() {
    echo "skipped ($1): $2"
    echo "$1" >"$test_sandbox/.skipped"
    exit 77
}

# For tests that a sanitizer's own malloc, signals, threads or memory would spoil.
skip_if_sanitized() {
    if [[ ${SANITIZER:-} == *${1:-}* && -n ${SANITIZER:-} ]]; then
        skip sanitizer "$SANITIZER"
    fi
}

# Runs a command, and expects its exit status. Its output is left in the files `out` and `err`.
exits() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [[ $status == "$wanted" ]] || fail "\`$*\` exited $status, not $wanted: $(cat err)"
}

has() {
    [[ -n $2 ]] || fail "every file has the empty text"
    grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\": $(head -c 2000 "$1")"
}

lacks() {
    local status=0
    grep -qF -- "$2" "$1" || status=$?
    ((status != 0)) || fail "$1 has \"$2\": $(head -c 2000 "$1")"
    ((status == 1)) || fail "$1 cannot be read"
}

# never_prints PATTERN COMMAND... expects the command to succeed, and no line of its output to match.
never_prints() {
    local output
    output=$("${@:2}") || fail "\`${*:2}\` failed"
    ! grep -E -- "$1" <<<"$output" || fail "\`${*:2}\` printed $1"
}

same() {
    [[ $1 == "$2" ]] || fail "got \"$1\", not \"$2\""
}

# Whether a jq expression is true of the JSON on standard input. There must be some, the expression must give a result,
# and every result must be true. `all` is an error on no rows: where none is right too, write `any(...) | not`.
is_true() {
    local helpers='
        def all(rows; test): [rows | test] | if . == [] then error("all(...) of no rows") else any(not) | not end;
        def all(test): all(.[]; test);
        def all: all(.);
        def row(name): [.rows[] | select(.name == name)] | if length == 1 then .[0] else error("no one row \(name)") end;
        def counts(key): [.rows[] | {key: (key | tostring), value: .count}] | from_entries;
        def counts: counts(.name);
        def parents: counts("\(.parent)/\(.name)");
        def kinds: [.problems[] | {key: .kind, value: .count}] | group_by(.key)
            | map({key: .[0].key, value: (map(.value) | add)}) | from_entries;
        def clean: .complete and .lost_events == 0 and .unfinished_zones == 0 and .problems == [];'
    [[ $(jq -n "$helpers [inputs | [$1"$'\n'"] | . != [] and all] | . != [] and all") == true ]]
}

# Expects a jq expression to be true of a JSON file.
holds() {
    is_true "$2" <"$1" || fail "not true: $2"$'\n'"$(head -c 4000 "$1")"
}

# `info FILE EXPRESSION` and `stats FILE [OPTION...] EXPRESSION` expect it to be true of that report.
report_holds() {
    zonetick "${@:1:$#-1}" --json >report.json 2>report.err || fail "zonetick $*: $(cat report.err)"
    holds report.json "${!#}"
}
info() { report_holds info "$@"; }
stats() { report_holds stats "$@"; }
messages() { report_holds messages "$@"; }

record() {
    exits 0 zonetick record -f -o t.ztk "$@"
}

# Calls a function twice: with `recorded PROGRAM...` making t.ztk by `zonetick record`, and then by ZONETICK_OUTPUT.
both_ways() {
    for way in record output; do
        mkdir "$way"
        cd "$way" || fail "no folder"
        "$@"
        cd .. || fail "no folder"
    done
}

recorded() {
    if [[ $way == record ]]; then
        zonetick record -f -o t.ztk -- "$@"
    else
        ZONETICK_OUTPUT=t.ztk "$@"
    fi
}

# Waits for a command to succeed. The limit is only there to end a test that has failed.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "never happened: $*"
        sleep 0.02
    done
}

await() {
    eventually test -e "$1"
}

trace_has() {
    zonetick info "$1" --json | is_true "$2"
}

# Starts a command in the background, with its id in $started. Whatever is left of it is ended with the test.
start() {
    "$@" &
    started=$!
    background+=("$started")
}

finishes() {
    local status=0
    wait "$2" || status=$?
    [[ $status == "$1" ]] || fail "a background command exited $status, not $1"
}

gone() {
    [[ ! -e /proc/$1 ]] || grep -q '^State:.*Z' "/proc/$1/status"
}

# Whether a process, or a thread given as PID/task/TID, waits in a system call.
asleep() {
    grep -q '^State:.*sleeping' "/proc/$1/status"
}

# Sets $port to one that is free, below those that the system hands out by itself.
pick_port() {
    port=$((10000 + $$ % 20000))
    while grep -qi ":$(printf %04X $port) " /proc/net/tcp /proc/net/tcp6 2>/dev/null; do
        port=$((port + 1))
    done
}

listening() {
    grep -qiE ":$(printf %04X "$port") [0:]+ 0A" /proc/net/tcp /proc/net/tcp6
}

# The number of the line in a test program that holds some text.
line_of() {
    grep -nF -- "$2" "$SOURCE/tests/programs/$1" | head -n 1 | cut -d: -f1
}

# The events that the scene `counted` has emitted.
emitted() {
    od -An -v -td8 counts | awk '{ sum += $1 + $2 } END { printf "%d\n", sum }'
}

emitted_over() {
    (($(emitted) > $1))
}

# The most memory that a running process has used, in KiB.
peak_kib() {
    awk '/^VmHWM/ { print $2 }' "/proc/$1/status"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >quietly.log 2>&1 || fail "\`$*\`: $(tail -n 60 quietly.log)"
}

# build_project SOURCE FOLDER [CMAKE OPTION...]
build_project() {
    quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
    quietly cmake --build "$2" --parallel "$(nproc)"
}

# Of a build of tests/consumer's main.c and library.c.
records_one_zone() {
    record -- "$1"
    stats t.ztk 'counts == {inner: 1, main: 1}'
}

# play FILE SCRIPT [OPTION...] records the scene `script` of tests/numbers/scenes_timed.c.
play() {
    local words
    read -rd '' -a words <<<"$2" || true
    ZONETICK_CLOCK=monotonic exits "${play_status:-0}" zonetick record -f -o "$1" "${@:3}" -- timed script "${words[@]}"
}

# repeat COUNT WORDS
repeat() {
    local i
    for ((i = 0; i < $1; i++)); do
        printf '%s ' "$2"
    done
}
