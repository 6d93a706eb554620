# shellcheck shell=bash disable=SC2154 # lib.sh sets $started, and the suite $command, $family and $crash_status
# What `record` and `check` must do on every system. "${command[@]}" is the zonetick under test, and $family its build of
# family.c. The traces are read by this machine's own zonetick.

recorded_there() {
    exits "$1" "${command[@]}" record -f -o t.ztk "${@:2}"
}

passes_on_status_and_arguments() {
    recorded_there 3 -- "$family" exit 3
    info t.ztk 'clean and .zones == 1001 and [.process_list[] | [.ending, .exit_status]] == [["exited", 3]]'
    exits 0 "${command[@]}" record --label "a=b \"c\" d\\" -- "$family" echo 'two words' '' 'a"b' "c d\\" '*'
    same "$(cat out)" '[two words][][a"b][c d\][*]'
    mv "$(basename "$family" .exe).ztk" family.ztk 2>/dev/null || test -e family.ztk
    info family.ztk "clean and .labels.a == \"b \\\"c\\\" d\\\\\""
    exits 125 "${command[@]}" record -o family.ztk -- "$family" work
    has err 'exists already'
    recorded_there 127 -- ./absent
    has err 'cannot run ./absent'
    same "$(echo ./*.ztk* ./zonetick.*)" './family.ztk ./t.ztk ./zonetick.*'
}

loses_nothing() {
    recorded_there 9 -- "$family" abrupt
    info t.ztk '.complete and .lost_events == 0 and .zones == 1000 and .unfinished_zones == 1'
    recorded_there "$crash_status" -- "$family" crash
    has err 'was killed by SIGSEGV'
    info t.ztk '.complete and .zones == 1000 and .unfinished_zones == 1 and .process_list[0].ending == "killed"'
    recorded_there 0 --pool-size 1M -- "$family" work 3000000
    info t.ztk '.complete and .lost_events == 0 and .zones == 3000001'
}

follows_children() {
    recorded_there 0 -- "$family" starts 3 starts 2 exit 5
    info t.ztk 'clean and .zones == 10010 and ([.process_list[] | select(.ending != "exec").exit_status] | sort) == [0, 0, 0, 0, 5, 5, 5, 5, 5, 5]'
    start "${command[@]}" record -o late.ztk -- "$family" starts 1 waits
    eventually trace_has late.ztk 'any(.process_list[]; .ending == "exited") and .zones == 2001'
    touch stop
    finishes 0 "$started"
    info late.ztk 'clean and .zones == 2002'
    rm stop ready
    # These find the recorder without its variable, and not one that only runs beside it.
    start "${command[@]}" record -o other.ztk -- "$family" waits
    await ready
    recorded_there 0 -- "$family" starts_bare 2 starts_bare 1 exit 5
    info t.ztk 'clean and .zones == 5005'
    touch stop
    finishes 0 "$started"
    info other.ztk 'clean and .zones == 1001'
    rm stop ready
}

# Under job control, since a shell otherwise has what it starts in the background ignore SIGINT.
start_interruptible() {
    set -m
    start "$@"
    set +m
}

keeps_a_history() {
    exits "$crash_status" "${command[@]}" record --keep 1M -o crash.ztk -- "$family" crash
    has err 'was killed by SIGSEGV: saved'
    info crash.1.ztk '.zones == 1000'
    exits 0 "${command[@]}" record --keep 1M -o crash.ztk -- "$family" snapshot
    has err 'asked: saved'
    info crash.2.ztk '.zones >= 1000'
}

checks_a_program() {
    exits 0 "${command[@]}" check --zone work --json -- "$family" echo noise
    holds out '.passed'
    has err '[noise]'
    exits 1 "${command[@]}" check --zone absent -- "$family" work 1
    exits 1 "${command[@]}" check --zone work -- "$family" exit 3
    has out 'exited with status 3'
    exits 1 "${command[@]}" check --zone work --timeout 2 -o limited.ztk -- "$family" starts 1 waits
    has out 'timed out'
    info limited.ztk 'all(.process_list[]; .ending != "running")'
}

refuses_what_needs_linux() {
    local option
    for option in "$@"; do
        recorded_there 125 "$option" -- "$family" echo ran
        has err "$option"
        has err Linux
        lacks out ran
    done
}
