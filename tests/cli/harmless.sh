# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started and $way; quoted scripts are for an inner shell
# A recorded program behaves as it does unrecorded: under signals, in sandboxes, and with its memory locked.

# Starts a confined program, and returns once its recorder has its first zone.
start_confined() {
    start zonetick record -o t.ztk --pool-size 64K -- sh -c 'echo $$ >pid; exec "$@"' sh subject confined "$1" 300000 2>err
    eventually trace_has t.ztk '.zones == 1'
}

naps() {
    awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$(<pid)/status"
}

# A program that waits for room asks after each nap whether its recorder lives. On a slow machine it gives up first.
has_napped_or_finished() {
    [[ -e 'done' ]] || (($(naps) > $1))
}

outwaits_a_stopped_recorder() {
    start_confined "$1"
    kill -STOP "$started"
    touch go
    await working
    eventually has_napped_or_finished $(($(naps) + 50))
    kill -CONT "$started"
    finishes 0 "$started"
    info t.ztk '.complete and .zones + .lost_events / 2 == 300001'
}

test_a_program_that_may_not_use_sockets_waits_for_a_slow_recorder() {
    outwaits_a_stopped_recorder sockets
}

test_a_program_in_a_new_network_namespace_waits_for_a_slow_recorder() {
    skip_if_sanitized thread
    unshare --user --net true || skip namespaces 'a user may not make them here'
    outwaits_a_stopped_recorder network
}

test_a_program_that_may_not_use_sockets_outlives_its_recorder() {
    start_confined sockets
    kill -KILL "$started"
    touch go
    await 'done'
    has err 'the recorder has gone'
}

test_events_need_only_everyday_system_calls() {
    skip_if_sanitized
    record -- subject only_everyday_calls
    info t.ztk 'clean and .zones == 400000'
    ZONETICK_OUTPUT=one.ztk subject only_everyday_calls
    info one.ztk 'clean and .zones == 400000'
    start env ZONETICK_OUTPUT=own.ztk subject only_everyday_calls stop
    eventually trace_has own.ztk '.messages > 150'
    touch stop
    finishes 0 "$started"
    info own.ztk 'clean and .zones == 400000'
}

locked_in_memory() {
    local ordinary=()
    ((EUID != 0)) || ordinary=(setpriv --bounding-set -ipc_lock)
    exits 0 recorded "${ordinary[@]}" locked
    info t.ztk 'clean and .zones == 1000001'
}

test_mlockall_fits_under_the_usual_limit() {
    skip_if_sanitized
    ulimit -l 8192 || skip root 'the limit on locked memory is below 8 MiB'
    both_ways locked_in_memory
}

under_thread_sanitizer() {
    TSAN_OPTIONS=atexit_sleep_ms=0 ZONETICK_POOL_SIZE=256K exits 0 recorded setarch -R ../sanitized
    lacks err ThreadSanitizer
    zonetick merge -o all.ztk t*.ztk 2>/dev/null
    info all.ztk 'clean and .zones == 100000 and .processes == 2'
}

test_thread_sanitizer_finds_nothing_and_lets_the_program_fork() {
    skip_if_sanitized
    gcc -O1 -g -fsanitize=thread -DZONETICK_ENABLE "-I$SOURCE/include" "$SOURCE/tests/programs/sanitized.c" \
        "-L$BUILD" "-Wl,-rpath,$BUILD" -lzonetick -o sanitized
    both_ways under_thread_sanitizer
}

# Starts the scene `server` under a wrapper, with its id in $program.
start_server() {
    start env --default-signal "$@" subject server >got
    await running
    program=$(<pid)
}

server_got() {
    [[ $(xargs <got) == "$*" ]]
}

test_every_signal_reaches_the_program_which_stays_recorded() {
    skip_if_sanitized thread # it keeps some signals to itself
    start_server zonetick record -o t.ztk --
    local sent=()
    for signal in HUP USR1 USR2 INT QUIT TERM TERM ALRM WINCH PIPE ABRT TSTP CONT RTMIN+3; do
        kill -"$signal" "$started"
        sent+=("$(kill -l "$signal")")
        eventually server_got "${sent[@]}"
    done
    touch stop
    finishes 0 "$started"
    info t.ztk 'clean and .process_list[0].exit_status == 0'
    stats t.ztk "counts == {signal: ${#sent[@]}, save: 1}"
}

test_a_signal_to_the_whole_group_comes_once() {
    # Real-time signals queue, so a second one would not be merged with the first.
    local first second
    first=$(kill -l RTMIN+1) second=$(kill -l RTMIN+2)
    start_server setsid zonetick record -o t.ztk --
    kill -"$first" -- "-$started"
    kill -"$second" "$started"
    eventually server_got "$first" "$second"
}

test_a_signal_to_the_group_reaches_a_program_that_has_left_it() {
    start_server setsid zonetick record -o t.ztk -- setsid
    kill -HUP -- "-$started"
    eventually server_got 1
}

test_sigusr1_is_the_recorders_with_keep() {
    start_server zonetick record -o t.ztk --keep 1M --
    kill -USR1 "$started"
    await t.1.ztk
    kill -USR2 "$started"
    eventually server_got "$(kill -l USR2)"
}

test_a_signal_to_the_programs_parent_goes_to_the_recorders() {
    trap 'touch ready' USR2
    start zonetick record -o t.ztk -- sh -c 'kill -USR2 $PPID; exec subject server'
    await ready
    touch stop
    finishes 0 "$started"
}

test_as_pid_1_it_lets_the_program_shut_down_slowly() {
    unshare --user --map-root-user --pid --fork true || skip namespaces 'a user may not make them here'
    skip_if_sanitized address # the leak check needs a /proc of its own namespace
    start_server unshare --user --map-root-user --pid --fork zonetick record -o t.ztk --
    kill -TERM "$(xargs <"/proc/$started/task/$started/children")"
    eventually server_got 15
    sleep 3.5 # Not a wait: this is the slow shutdown.
    touch stop
    finishes 0 "$started"
    stats t.ztk 'counts == {signal: 1, save: 1}'
}

# The shell dies of SIGTERM, and its child lives on.
start_server_under_a_shell() {
    start_server setsid zonetick record -o t.ztk -- sh -c '"$@"; true' sh
}

test_a_descendant_that_had_the_signal_is_recorded_to_its_end() {
    start_server_under_a_shell
    kill -TERM -- "-$started"
    eventually trace_has t.ztk '.zones == 1'
    eventually grep -q "^PPid:.$started$" "/proc/$program/status"
    for zones in 2 3 4; do
        kill -HUP "$program"
        eventually trace_has t.ztk ".zones == $zones"
    done
    touch stop
    finishes 143 "$started"
    stats t.ztk 'counts == {signal: 4, save: 1}'
}

test_a_descendant_that_had_no_signal_is_not_waited_for() {
    start_server_under_a_shell
    kill -HUP "$program"
    eventually server_got 1
    kill -TERM "$started"
    finishes 143 "$started"
    info t.ztk '.complete and .process_list[0].ending == "running"'
    kill -KILL "$program"
}

is_stopped() {
    grep -q '^State:.*stopped' "/proc/$1/status"
}

is_not_stopped() {
    ! is_stopped "$1"
}

# For a moment after it is continued, the recorder still takes SIGTSTP itself.
holds_back_pauses() {
    (($(awk '/^SigBlk/ { print "0x" $2 }' "/proc/$1/status") >> ($(kill -l TSTP) - 1) & 1))
}

test_job_control_stops_and_continues_both() {
    set -m # a process group that is not orphaned
    start env --default-signal zonetick record -o t.ztk -- subject server default
    set +m
    await running
    for target in "-$started" "$started"; do
        kill -TSTP -- "$target"
        eventually is_stopped "$started"
        is_stopped "$(<pid)" || fail 'only the recorder has stopped'
        kill -CONT -- "$target"
        eventually is_not_stopped "$(<pid)"
        eventually holds_back_pauses "$started"
    done
    touch stop
    eventually gone "$started"
    stats t.ztk 'counts == {save: 1}'
}

test_ctrl_c_ends_a_shells_loop() {
    {
        await running
        printf '\003'
        eventually trace_has t.ztk .complete
    } | exits 130 script -qec 'exec env --default-signal=INT bash -c "zonetick record -o t.ztk -- subject until_told; true"' /dev/null
}

test_record_dies_of_the_signal_that_killed_the_program() {
    exits 143 /usr/bin/time -o how zonetick record -o t.ztk -- sh -c 'subject work 1; kill -TERM $$'
    has how 'terminated by signal 15'
    info t.ztk '.complete and .zones == 1'
}

test_a_reader_sees_the_program_close_its_output() {
    zonetick record -o t.ztk -- sh -c 'exec >&-; subject work 1 >/dev/null; until [ -e seen ]; do sleep 0.01; done' |
        { timeout 60 cat || touch timed_out; touch seen; }
    [[ ! -e timed_out ]] || fail 'the recorder held the pipe open'
}
