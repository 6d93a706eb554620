# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $way
# Programs that die or misbehave.

test_every_event_before_a_death_is_recorded() {
    while read -r how status ending; do
        exits "$status" zonetick record -f -o t.ztk -- subject die "$how"
        info t.ztk ".complete and .zones == 1000 and .unfinished_zones == 3 and .messages == 1 and .problems == []
            and (.process_list[0] | .signal // .exit_status) == $ending"
        stats t.ztk '[.left_out[].name] | sort == ["one", "three", "two"]'
    done <<-'END'
		kill 137 "SIGKILL"
		segv 139 "SIGSEGV"
		term 143 "SIGTERM"
		abort 134 "SIGABRT"
		_exit 7 7
		exit 7 7
	END
}

test_a_killed_program_leaves_its_own_file_marked_incomplete() {
    start env ZONETICK_OUTPUT=t.ztk subject die kill 60000
    eventually trace_has t.ztk '.messages == 1'
    kill -KILL "$started"
    finishes 137 "$started"
    info t.ztk '(.complete | not) and .zones == 1000 and .unfinished_zones == 3 and kinds == {cut_short: 1}'
}

test_exit_inside_a_zone_leaves_its_own_file_whole() {
    for how in exit quick_exit; do
        exits 7 env ZONETICK_OUTPUT=t.ztk subject die $how
        info t.ztk '.complete and .zones == 1000 and .unfinished_zones == 3'
    done
}

test_a_process_tree_is_one_trace() {
    record -- sh -c 'subject fork_workers; true'
    info t.ztk '.complete and .processes == 5 and .problems == [] and .unfinished_zones == 1'
    stats t.ztk --by parent 'parents == {"null/parent": 1, "parent/work": 10, "null/worker": 3, "worker/work": 1400, "null/work": 7}'
    info t.ztk '[.process_list[] | [.name, .exit_status // .ending]] | sort
        == [["subject", 0], ["subject", 10], ["subject", 11], ["subject", 13], ["subject", "exec"], ["successor", 5]]'
    # On one clock: the last worker ends after its parent, which is after the successor.
    zonetick export t.ztk --format chrome -o t.json 2>/dev/null
    holds t.json '[.traceEvents[] | select(.ph == "X" and .name != "work")] | sort_by(.ts + .dur) | map(.name)
        == ["worker", "worker", "parent", "worker"]'
}

all_five_workers_wrote() {
    zonetick merge -f -o all.ztk t*.ztk && trace_has all.ztk '.zones == 1421'
}

test_descendants_write_files_beside_their_parents() {
    exits 0 env ZONETICK_OUTPUT=t.ztk subject fork_workers
    info t.ztk 'clean and .zones == 11'
    eventually all_five_workers_wrote
    local files=(t.*.ztk)
    same ${#files[@]} 5
    # What a process recorded before exec is kept beside what it recorded after.
    info t.*.2.ztk 'clean and .zones == 7 and .process_list[0].name == "successor"'
}

forks_while_busy() {
    exits 0 recorded subject fork_while_busy
    zonetick merge -o all.ztk t*.ztk 2>/dev/null
    info all.ztk 'clean and .processes == 31'
    stats all.ztk 'row("child").count == 30'
}

test_forking_beside_a_busy_thread_never_deadlocks() {
    skip_if_sanitized
    both_ways forks_while_busy
}

exits_while_busy() {
    exits 0 recorded subject exit_while_busy
    info t.ztk '.complete and .zones >= 100000 and .problems == [] and .lost_events == 0'
}

test_exit_while_other_threads_record() { both_ways exits_while_busy; }

test_a_fork_without_handlers_is_a_process_of_its_own() {
    skip_if_sanitized
    record -- subject raw_fork
    info t.ztk '.complete and .problems == [] and .zones == 5021 and .processes == 2'
    ZONETICK_OUTPUT=own.ztk subject raw_fork
    info own.ztk '.zones == 21'
}

daemon_has_finished() {
    trace_has own.*.ztk '.complete and .zones == 500'
}

test_a_daemon_is_followed() {
    record -- subject daemon
    info t.ztk 'clean and .zones == 501 and .processes == 3'
    ZONETICK_OUTPUT=own.ztk subject daemon
    eventually daemon_has_finished
}

takes_descriptors() {
    exits 0 recorded subject take_all_descriptors
    info t.ztk 'clean and .zones == 100100'
    [[ ! -s own.txt ]] || fail "the client wrote to the program's file"
}

test_a_program_may_close_and_reuse_every_descriptor() {
    skip_if_sanitized thread
    both_ways takes_descriptors
}

test_a_library_that_uses_the_programs_client_is_recorded_to_its_destructor() {
    skip_if_sanitized
    printf '#include <zonetick.h>\n__attribute__((destructor)) static void last(void) { ZTK_FUNCTION(); }\n' >last.c
    printf '#include <zonetick.h>\nint main(void) { ZTK_FUNCTION(); return 0; }\n' >main.c
    cc -DZONETICK_ENABLE "-I$SOURCE/include" -shared -fPIC last.c -o last.so
    cc -DZONETICK_ENABLE "-I$SOURCE/include" main.c -Wl,--no-as-needed ./last.so "$BUILD/libzonetick.a" -o program
    ZONETICK_OUTPUT=t.ztk ./program
    stats t.ztk '.complete and counts == {main: 1, last: 1}'
}

test_a_descendant_that_does_not_record_is_not_waited_for() {
    record -- subject leave_a_stranger
    kill "$(cat out)" || fail 'record outlasted it'
    info t.ztk 'clean and .zones == 5'
}

plugins() {
    exits 0 recorded "$1" 500 "$BUILD/tests/libplugin_a_$2.so" "$BUILD/tests/libplugin_b_$2.so"
    [[ -n $SANITIZER ]] || (($(cat out) < 2560)) || fail "it grew by $(cat out) KiB"
    info t.ztk 'clean and .processes == 1'
    if [[ $1 == host_off ]]; then
        stats t.ztk --by parent 'parents == {"null/call": 1000, "call/plugin a": 500, "call/plugin b": 500}'
    else
        stats t.ztk --by parent 'parents == {"null/host": 1000, "host/call": 1000, "call/plugin a": 500, "call/plugin b": 500}'
        info t.ztk '.threads == 1'
    fi
}

test_plugins_unload_and_keep_their_names() { both_ways plugins host_shared shared; }
test_a_static_client_and_a_shared_one_make_one_trace() { both_ways plugins host_static shared; }
test_two_static_clients_make_one_trace() { both_ways plugins host_static static; }
test_plugins_that_bring_the_only_client_make_one_trace() { both_ways plugins host_off static; }

signal_handlers() {
    for period_us in 1000 50; do
        exits 0 recorded subject signals $period_us
        info t.ztk ".complete and 2 * .zones + .lost_events == 2 * $(cat out) and .problems == []"
    done
}

test_zones_in_signal_handlers_are_recorded_or_counted() {
    skip_if_sanitized thread
    both_ways signal_handlers
}

test_recording_goes_on_after_a_handler_jumps_out_of_an_event() {
    skip_if_sanitized
    record -- subject jump_out_of_events
    stats t.ztk 'row("after").count == 1000'
}

own_allocator() {
    ZONETICK_POOL_SIZE=64K exits 0 recorded own_malloc
    stats t.ztk "counts == {malloc: $(cat out)} and .lost_events == 0"
}

test_zones_inside_the_programs_malloc() {
    skip_if_sanitized
    both_ways own_allocator
}

thread_crowd() {
    local short=10000 idle=1000
    [[ -z $SANITIZER ]] || short=500 idle=100
    exits 0 recorded /usr/bin/time -o peak -f %M subject many_threads $short $idle
    info t.ztk "clean and .threads == $short + $idle + 1 and .zones == $short + 600 * $idle + 1000000"
    [[ -n $SANITIZER ]] || (($(cat peak) < 96 * 1024)) || fail "it took $(cat peak) KiB"
}

test_ten_thousand_short_threads_and_a_thousand_idle_ones() { both_ways thread_crowd; }

test_a_zone_may_outlast_the_low_half_of_the_clock() {
    # 2^32 ticks are 4.3 s of the monotonic clock, and less of any counter of 1 GHz or more.
    start env ZONETICK_CLOCK=monotonic ZONETICK_OUTPUT=own.ztk subject long_zone 4400
    record -- subject long_zone 4400
    finishes 0 "$started"
    for trace in t.ztk own.ztk; do
        zonetick info $trace --json >info.json
        stats $trace "row(\"long\").total_ns | . >= 4.4e9 and . <= $(jq .duration_ns info.json)"
    done
}

odd_endings() {
    ZONETICK_POOL_SIZE=64K exits 0 recorded subject odd_thread_endings
    info t.ztk '.complete and .threads == 3 and .unfinished_zones + .flagged_zones == 1 and .lost_events == 0'
    stats t.ztk 'counts == {work: 300001, destructor: 3}'
}

test_threads_may_exit_in_zones_be_cancelled_and_record_in_destructors() {
    skip_if_sanitized thread # it ignores the atomics of a thread that was cancelled in a blocking call
    both_ways odd_endings
}

main_thread_exits() {
    exits 0 recorded subject main_thread_exits
    info t.ztk 'clean and .zones == 111'
}

test_the_process_ends_with_its_last_thread() {
    skip_if_sanitized
    both_ways main_thread_exits
}

stepping() {
    ZONETICK_CLOCK=monotonic exits 0 recorded stepping_clock
    info t.ztk '.complete and kinds == {clock_stepped_back: 1}'
    stats t.ztk 'row("step") | [.count, .min_ns, .max_ns, .total_ns] == [10, 0, 1000, 9000]'
}

test_a_clock_that_steps_back_is_reported_and_gives_no_negative_duration() { both_ways stepping; }

test_a_program_killed_in_its_first_moment_leaves_a_file_that_opens() {
    exits 137 env ZONETICK_OUTPUT=t.ztk subject die kill
    info t.ztk '(.complete | not) and .process_list[0].name == "subject"'
}

test_loading_a_second_client_does_not_disturb_other_threads() {
    BUSY=yes record -- host_shared 300 "$BUILD/tests/libplugin_a_static.so"
    stats t.ztk "(counts.busy // 0) == $(tail -n 1 out)"
}
