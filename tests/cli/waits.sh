# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# record --waits and stats --of waits. The scenes are in tests/waits/calls.c.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

waits() { stats t.ztk --of waits "$@"; }

# is_ended_by_the_waker KIND CALL NAME: a pattern for what the wait is said to be on.
is_ended_by_the_waker() {
    record --waits -- waiting_plain wait "$1"
    waits --by stack --name "$2" "any(.ended_by[]; .waiter == \"main\" and .ended_by == \"waker\" and .count == 1
            and .total_ns >= 20e6 and (.waited_on // \"\" | test(\"$3\")))
        and any(.rows[]; .total_ns >= 20e6 and (.stack | contains(\"wait_once\")))"
}

test_each_wait_for_a_thread_has_its_stack_and_its_waker() {
    is_ended_by_the_waker mutex pthread_mutex_lock ^0x
    is_ended_by_the_waker rwlock pthread_rwlock_rdlock ^0x
    is_ended_by_the_waker condition pthread_cond_wait ^0x
    is_ended_by_the_waker semaphore sem_wait ^0x
    is_ended_by_the_waker barrier pthread_barrier_wait ^0x
    is_ended_by_the_waker futex futex ^0x
    is_ended_by_the_waker join pthread_join '^$'
}

test_each_wait_for_a_descriptor_has_its_name_too() {
    local kind
    for kind in pipe end fclose stdio; do
        is_ended_by_the_waker $kind read ^pipe:
    done
    is_ended_by_the_waker full write ^pipe:
    is_ended_by_the_waker tcp read '^tcp:127.0.0.1:[0-9]+$'
    is_ended_by_the_waker udp read ^udp:
    is_ended_by_the_waker sendto read ^udp:
    is_ended_by_the_waker unix read '^unix:socket$'
    is_ended_by_the_waker pair read ^socket:
    is_ended_by_the_waker eventfd read eventfd
    is_ended_by_the_waker poll poll ^pipe:
    is_ended_by_the_waker select select ^pipe:
    is_ended_by_the_waker epoll epoll_wait ^pipe:
}

stores_the_c_librarys_names() {
    zonetick stats "$1" --of waits --by stack >out || true
    grep -q __libc_start out && ! grep -q 'Names were looked up' out
}

test_the_systems_libraries_are_named_in_a_short_run_and_during_a_long_one() {
    record --waits -- waiting_plain alone
    stores_the_c_librarys_names t.ztk
    start zonetick record -o long.ztk --waits -- sh -c 'until [ -e over ]; do sleep 0.1; done'
    eventually stores_the_c_librarys_names long.ztk
    touch over
    finishes 0 "$started"
}

test_calls_that_do_not_block_are_no_waits() {
    record --waits -- waiting_plain no_wait
    waits 'any(.rows[]; .name != "(other calls)") | not'
}

test_a_wait_that_nobody_ends_says_what_did() {
    record --waits -- waiting_marked alone
    waits '[.ended_by[] | select(.name != "(other calls)" and .name != "write") | [.name, .ended_by, .waiter_zone]] | sort ==
        [["fsync", "(the system)", "alone"], ["nanosleep", "(its time ran out)", "alone"], ["poll", "(its time ran out)", "alone"]]'
    waits --by text --name fsync '.rows[0].text | endswith("/flushed")'
}

test_time_blocked_in_other_calls_is_shown() {
    need_sampling
    record --waits -- waiting_marked alone
    waits --zone alone 'row("(other calls)").max_ns >= 150e6 and row("nanosleep").total_ns >= 20e6'
    local blocked
    blocked=$(jq '[.rows[].total_ns] | add' report.json)
    stats t.ztk "row(\"alone\").total_ns >= $blocked"
}

test_without_scheduling_that_time_is_not_taken_for_none() {
    ZONETICK_OUTPUT=t.ztk ZONETICK_PRELOAD=waits LD_PRELOAD=$BUILD/libzonetick-preload.so exits 0 waiting_plain alone
    waits 'row("(other calls)").total_ns == null and row("nanosleep").count == 1 and row("poll").count == 1'
    exits 0 zonetick stats t.ztk --of waits
    has out 'the time blocked in other calls is not known'
}

test_a_call_that_turns_out_to_have_waited_begins_when_it_did() {
    record --waits -- waiting_plain late
    waits --by thread --name recv '.rows[0] | .count == 20 and .total_ns >= 400e6'
    info t.ztk clean
}

test_a_deadlock_is_in_the_trace_of_a_killed_program() {
    exits 137 zonetick record -o t.ztk --waits -- waiting_plain deadlock
    waits 'row("pthread_mutex_lock").never_ended == 2
        and ([.never_ended[] | select(.stack // "" | contains("lock_both")) | [.waiter, .holder]] | sort
            == [["backwards", "forwards"], ["forwards", "backwards"]])'
}

test_cancellation_points_stay() {
    local kind
    for kind in ready condition pipe; do
        record --waits -- waiting_plain cancel $kind
        info t.ztk clean
    done
}

test_a_signal_may_interrupt_a_wait_or_leave_it() {
    record --waits -- waiting_marked signals
    stats t.ztk --by parent 'parents | .["outer/handler"] == 2 and .["outer/after"] == 1 and .["outer/(waiting in read)"] == 1'
    info t.ztk '.problems == [] and .unfinished_zones == 0'
}

test_a_bad_time_is_still_refused() {
    exits 0 waiting_plain bad_times
    record --waits -- waiting_plain bad_times
}

test_old_symbol_versions_are_left_alone() {
    record --waits -- waiting_plain old_version
}

test_children_end_their_parents_waits() {
    record --waits -- waiting_plain children
    waits '[.ended_by[] | select(.waiter == "main" and .total_ns > 40e6 and (.name == "read" or .name == "system"))
        | [.name, .ended_by]] | sort == [["read", "child"], ["system", "child"]]'
    record --waits -- waiting_plain handed_down
    waits 'any(.ended_by[]; .waiter == "main" and .name == "read" and .ended_by == "child")'
}

test_the_clients_own_waiting_is_not_the_programs() {
    start zonetick record -o t.ztk --waits --pool-size 1M -- waiting_marked stalls
    await started
    kill -STOP "$started"
    touch go
    await running
    eventually asleep "$(pgrep -P "$started" waiting_marked)"
    kill -CONT "$started"
    finishes 0 "$started"
    stats t.ztk 'row("stalling").stalled_ns > 0'
    waits --zone stalling 'any(.rows[]; .name != "(other calls)") | not'
}

test_explain_sql_and_exports_have_the_waits() {
    record --waits -- waiting_marked wait mutex
    report_holds explain t.ztk waiting '(.ended_by[0] | .name == "pthread_mutex_lock" and .ended_by == "waker" and .ended_in_zone == "waking")
        and .phases[0].name == "(waiting in pthread_mutex_lock)"'
    exits 0 zonetick sql t.ztk --csv "SELECT count, zone, ended_by, ended_in_zone, stack LIKE '%;wait_once', waited_on LIKE '0x%'
        FROM stats_waits JOIN waits ON name = call AND duration_ns = total_ns WHERE call = 'pthread_mutex_lock'"
    has out '1,"waiting","waker","waking",1,1'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    holds t.json 'any(.traceEvents[]; .name == "(waiting in pthread_mutex_lock)" and .dur >= 20000)
        and any(.traceEvents[]; .name == "woken by waker" and .args.zone == "waking")'
    exits 0 zonetick export t.ztk --format perfetto -o t.perfetto
    protoc --decode_raw <t.perfetto >decoded
    has decoded '"woken by waker"'
    exits 2 zonetick stats t.ztk --of waits --zone nowhere
    has err 'no zone named "nowhere"'
}
