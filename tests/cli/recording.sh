# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $way
# `zonetick record` and ZONETICK_OUTPUT, also when the recorder or the disk fails.

test_record_passes_on_the_status_and_says_what_to_type_next() {
    exits 42 zonetick record -o 'my trace.ztk' -- subject work 1234 42
    grep -qE "recorded 1,234 zones to my trace.ztk \([0-9.]+ K?i?B\), 0 events lost; next: zonetick stats 'my trace.ztk'$" err ||
        fail "$(cat err)"
    same "$(wc -l <err)" 1
    exits 0 zonetick record subject work 1
    exits 0 zonetick record subject work 2
    info subject.ztk '.zones == 1'
    info subject.2.ztk '.zones == 2'
}

test_record_shows_progress_on_a_terminal() {
    TERM=xterm script -qec 'zonetick record -o t.ztk -- subject long_zone 900' screen </dev/null >/dev/null
    grep -qE 'recording: [0-9.]+ s, [0-9,]+ zones' screen || fail "$(cat screen)"
}

test_a_program_that_records_nothing_is_explained() {
    exits 125 zonetick record -o t.ztk -- subject_off work 10
    has err 'built without zonetick; compile it with -DZONETICK_ENABLE'
    exits 125 zonetick record -o t.ztk -- subject nothing
    has err 'reached no zone'
    exits 9 zonetick record -o t.ztk -- subject_off work 10 9
    exits 127 zonetick record -o t.ztk -- ./missing
    touch plain
    exits 126 zonetick record -o t.ztk -- ./plain
    exits 125 zonetick record -o no/folder.ztk -- touch ran
    has err 'No such file or directory'
    [[ ! -e t.ztk && ! -e ran ]] || fail 'it left a file'
}

test_a_good_trace_is_replaced_only_with_f_and_only_by_a_trace() {
    record -- subject work 3
    exits 125 zonetick record -o t.ztk -- subject work 4
    has err 'add -f'
    exits 127 zonetick record -f -o t.ztk -- ./missing
    exits 125 zonetick record -f -o t.ztk -- true
    info t.ztk '.zones == 3'
    record -- subject work 5
    info t.ztk '.zones == 5'
    ZONETICK_OUTPUT=t.ztk subject work 6
    info t.ztk 'clean and .zones == 6'
}

test_a_signal_to_stop_leaves_a_whole_file() {
    for signal in INT TERM; do
        rm -f running
        start env --default-signal=INT zonetick record -f -o t.ztk -- subject until_told
        await running
        kill -"$signal" "$started"
        finishes $((128 + $(kill -l "$signal"))) "$started"
        info t.ztk ".complete and .zones > 0 and .unfinished_zones >= 1 and .process_list[0].signal == \"SIG$signal\""
    done
}

test_ctrl_c_at_a_terminal_leaves_a_whole_file() {
    {
        await running
        printf '\003'
        eventually trace_has t.ztk .complete
    } | exits 130 script -qec 'exec env --default-signal=INT zonetick record -o t.ztk -- subject until_told' /dev/null
    info t.ztk '.complete and .zones > 0'
}

tiny_pool() {
    ZONETICK_POOL_SIZE=8K exits 0 recorded subject work 300000
    info t.ztk 'clean and .zones == 300000'
}

test_nothing_is_dropped_by_default_even_with_a_tiny_pool() { both_ways tiny_pool; }

# The emitting thread of the scene `counted` sleeps for nothing else.
waits_for_room() {
    local program task
    program=$(<pid)
    for task in "/proc/$program/task"/*; do
        [[ ${task##*/} == "$program" ]] || asleep "${task#/proc/}" || return 1
    done
}

test_waiting_for_a_stopped_recorder_shows_as_a_stall() {
    start zonetick record -o t.ztk --pool-size 64K -- subject counted 1
    touch go
    await running
    kill -STOP "$started"
    eventually waits_for_room
    kill -CONT "$started"
    touch stop
    finishes 0 "$started"
    info t.ztk "clean and 2 * .zones + .messages == $(emitted) and .stalls > 0 and .stall_ns > 0"
}

test_waiting_is_bounded_and_what_follows_is_counted() {
    start zonetick record -o t.ztk --pool-size 64K -- subject counted 2
    touch go
    await running
    kill -STOP "$started"
    eventually grep -q '^State:.*stopped' "/proc/$started/status"
    # More events than the pool has bytes.
    eventually emitted_over $(($(emitted) + 65536))
    touch stop
    await stopped
    kill -CONT "$started"
    finishes 0 "$started"
    info t.ztk ".lost_events > 0 and 2 * .zones + .messages + .lost_events == $(emitted) and .problems == []"
    holds report.json '.stall_ns >= 5e9'
    # The gap has its true width, so a range inside it knows of the loss.
    stats t.ztk --from 4.9s --to 5s '.lost_events > 0'
}

dropping() {
    touch go
    ZONETICK_POOL_SIZE=8K ZONETICK_WHEN_FULL=drop start recorded subject counted 4
    eventually trace_has t.ztk '.lost_events > 0 and .zones > 5000'
    touch stop
    finishes 0 "$started"
    info t.ztk ".complete and 2 * .zones + .messages + .lost_events == $(emitted) and .problems == [] and .stalls == 0"
    # Each name belongs to one depth, so a wrong nesting after a gap would show as a wrong parent.
    stats t.ztk --by parent 'parents | keys | all(IN("null/d0", "d0/d1", "d1/d2", "d2/d3") or test("^\\(unknown\\)/d[123]$"))'
}

test_dropped_events_are_counted_and_nesting_survives_them() { both_ways dropping; }

test_a_kill_at_any_moment_leaves_the_books_balanced() {
    RANDOM=20261225
    for round in {1..12}; do
        rm -f running pid
        touch go
        start zonetick record -f -o t.ztk --pool-size 16K --when-full "$( ((round % 2)) && echo wait || echo drop)" \
            -- subject counted 4 2>err
        await running
        eventually emitted_over $((RANDOM * 2))
        kill -KILL "$(cat pid)"
        finishes 137 "$started"
        # Each thread may have counted one event that it did not finish writing.
        info t.ztk ".complete and .problems == []
            and ($(emitted) - (2 * .zones + .unfinished_zones + .messages + .lost_events) | . >= 0 and . <= 4)"
    done
}

test_the_program_outlives_a_killed_recorder() {
    start zonetick record -o t.ztk -- subject until_told 5000000 >count 2>err
    eventually trace_has t.ztk '.zones > 0'
    kill -KILL "$started"
    touch stop
    eventually test -s count
    has err 'the recorder has gone'
    info t.ztk '(.complete | not) and .zones > 0 and .unfinished_zones >= 1'
    stats t.ztk '(.complete | not) and row("work").count > 0'
    has report.err 'warning: t.ztk is incomplete'
}

test_a_full_disk_is_named_and_the_program_runs_on() {
    exits 125 zonetick record -o /dev/full -- subject work 3000000
    has err 'No space left on device'
    exits 3 env ZONETICK_OUTPUT=/dev/full subject work 3000000 3
    has err 'No space left on device'
}

size_limit() {
    ulimit -S -f 300
    exits "$([[ $way == record ]] && echo 125 || echo 0)" recorded sh -c 'subject work 6000000 && touch done'
    ulimit -S -f unlimited
    has err 'File too large'
    [[ -e 'done' ]] || fail 'the program did not finish'
    info t.ztk '(.complete | not) and .zones > 0'
}

test_a_trace_that_hits_the_size_limit_still_opens() { both_ways size_limit; }

test_an_overwritten_pool_cannot_harm_the_recorder() {
    for seed in 1 2 3; do
        rm -f drained t.ztk
        start zonetick record -o t.ztk -- subject scribble "$seed"
        eventually trace_has t.ztk '.zones >= 10000'
        touch drained
        finishes 0 "$started"
        info t.ztk '.complete and .zones >= 10000 and (kinds | has("pool_overwritten"))'
    done
}

test_200_short_programs_at_once_leave_200_whole_files() {
    local count=200
    [[ -z $SANITIZER ]] || count=20
    seq $count | xargs -P $count -I{} env ZONETICK_OUTPUT=own.%p.ztk subject work 100
    seq $count | xargs -P $count -I{} zonetick record -o {}.ztk -- subject work 100 2>/dev/null
    for trace in *.ztk; do zonetick info "$trace" --json; done | jq -s . >all.json
    holds all.json "length == 2 * $count and all(clean and .zones == 100)"
}

test_two_programs_given_one_output_keep_both_traces() {
    start env ZONETICK_OUTPUT=t.ztk subject until_told >count
    await running
    ZONETICK_OUTPUT=t.ztk subject work 7
    touch stop
    finishes 0 "$started"
    info t.ztk "clean and .zones == $(cat count) + 1"
    info t.[0-9]*.ztk 'clean and .zones == 7'
}

test_a_limit_on_address_space_shrinks_the_pool() {
    skip_if_sanitized
    (
        ulimit -v 100000
        ZONETICK_OUTPUT=t.ztk subject work 1000000
    )
    info t.ztk 'clean and .zones == 1000000'
}

test_a_range_inside_a_gap_reports_the_loss() {
    start zonetick record -o t.ztk --pool-size 64K --when-full drop -- subject until_told 100000 >count
    eventually trace_has t.ztk '.zones > 0'
    kill -STOP "$started"
    touch stop
    eventually test -s count
    sleep 0.2 # Not a wait: the gap must be longer than the 100 ms below.
    kill -CONT "$started"
    finishes 0 "$started"
    # The last gap is open until the recorder comes back, long after the last zone.
    local from
    from=$(zonetick export t.ztk --format chrome -o - 2>/dev/null | jq '[.traceEvents[] | select(.ph == "X") | .ts + .dur] | max + 100000 | floor')
    stats t.ztk --from "${from}us" --to "$((from + 1))us" '.rows == [] and .lost_events > 0'
    exits 0 zonetick trim t.ztk --from "${from}us" --to "$((from + 1))us" -o cut.ztk
    info cut.ztk '.lost_events > 0'
}

test_a_failed_recording_keeps_the_trace_that_it_replaced() {
    record -- subject work 3
    record -- subject work 4
    same "$(echo t.*)" t.ztk
    exits 125 bash -c 'ulimit -f 300; exec zonetick record -f -o t.ztk -- subject work 6000000'
    has err 'kept as t.ztk.old'
    info t.ztk.old 'clean and .zones == 4'
}
