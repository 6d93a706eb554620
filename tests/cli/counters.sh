# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Reachability counters.

all_counts='counts == {taken: 1011, declined: 1, impossible: 0, in_a_namespace: 1}'
exact='all(.rows[]; .may_be_short | not)'

test_read_and_reset_need_no_recording() {
    exits 0 counting counters
}

totals_by_thread() {
    exits 0 recorded counting counters
    info t.ztk 'clean'
    stats t.ztk --of counters "$all_counts and $exact and row(\"taken\").threads == 3 and row(\"impossible\").reached == false"
    stats t.ztk --of counters --by thread --name TAKEN "counts(.thread) == {main: 11, exits: 500, stays: 500} and $exact"
    stats t.ztk --of counters --thread exits 'row("taken").count == 500 and row("declined").count == 0'
}

test_a_trace_has_every_threads_total_whatever_was_reset() {
    both_ways totals_by_thread
}

test_counts_stand_beside_the_timings() {
    record -- counting counters
    stats t.ztk 'row("work").count == 1 and (.counters[] | select(.name == "taken").count) == 1011'
    exits 0 zonetick stats t.ztk
    grep -qE '^taken +1,011 +3 +shared_counters.h:[0-9]+$' out || fail "$(cat out)"
    grep -qE '^impossible +never reached' out || fail "$(cat out)"
    exits 0 zonetick stats t.ztk --of counters --csv
    has out '"impossible",0,false,false'
}

test_a_program_that_reaches_none_lists_them_all() {
    record -- counting nothing_reached
    stats t.ztk --of counters "counts == {taken: 0, declined: 0, impossible: 0, in_a_namespace: 0} and $exact"
}

test_a_killed_programs_totals_are_whole_under_record() {
    exits 137 zonetick record -o t.ztk -- counting counters ticked
    stats t.ztk --of counters "$all_counts and $exact"
}

counted() {
    zonetick stats t.ztk --of counters --json | is_true ".rows[] | select(.name == \"taken\").count == $1"
}

test_a_killed_programs_own_file_says_that_totals_may_be_short() {
    ZONETICK_OUTPUT=t.ztk start counting counters die
    eventually counted 1011
    touch die
    finishes 137 "$started"
    stats t.ztk --of counters 'all(.rows[]; .may_be_short) and row("impossible").reached == null'
    exits 0 zonetick stats t.ztk
    has out 'at least 1,011'
    has out 'may be short'
    lacks out 'never reached'
    exits 0 zonetick trim t.ztk -o mended.ztk
    stats mended.ztk --of counters 'all(.rows[]; .may_be_short)'
}

many_threads() {
    exits 0 recorded counting short_threads 600
    stats t.ztk --of counters "row(\"taken\") | .count == 300000 and .threads == 600 and (.may_be_short | not)"
}

test_threads_that_take_over_a_writer_start_from_nothing() {
    both_ways many_threads
}

test_a_child_counts_for_itself() {
    record -- counting counters_across_fork
    stats t.ztk --of counters --by thread --name taken "([.rows[].count] | sort) == [25, 100] and $exact"
}

test_a_recording_has_the_ticks_of_its_own_time() {
    exits 0 counting two_recordings a.ztk b.ztk
    stats a.ztk --of counters "row(\"taken\").count == 7 and row(\"impossible\").count == 0 and $exact"
    stats b.ztk --of counters "row(\"taken\").count == 8 and row(\"impossible\").count == 0 and $exact"
    exits 0 zonetick merge a.ztk b.ztk -o both.ztk
    stats both.ztk --of counters "row(\"taken\").count == 15 and $exact"
}

test_a_part_of_a_trace_has_its_own_counts_and_says_that_they_may_be_short() {
    start zonetick record -o t.ztk -- counting counters_in_steps
    eventually counted 100
    touch second
    eventually trace_has t.ztk '.messages == 1'
    touch third
    finishes 0 "$started"
    info t.ztk 'clean'
    messages t.ztk '.rows | length == 1'
    local middle
    middle=$(jq '.rows[0].time_ns' report.json)ns
    stats t.ztk --of counters --from "$middle" 'row("taken") | .count == 30 and .may_be_short'
    exits 0 zonetick trim t.ztk --to "$middle" -o first.ztk
    stats first.ztk --of counters '(row("taken") | .count == 100 and .may_be_short) and row("declined").count == 0'
    exits 0 zonetick trim t.ztk -o all.ztk
    stats all.ztk --of counters "row(\"taken\").count == 130 and $exact"
}

test_a_flight_recorder_keeps_counters() {
    touch second third
    exits 0 zonetick record -o t.ztk --keep 1M -- counting counters_in_steps 1
    stats t.1.ztk --of counters "row(\"taken\").count == 130 and row(\"impossible\").count == 0 and $exact"
    exits 0 zonetick record -o long.ztk --keep 64K -- counting counters_in_steps 1000000
    stats long.1.ztk --of counters '(.rows | length == 4) and all(.rows[]; .may_be_short)'
}

test_a_plugins_ticks_outlive_it() {
    record -- counting counters_in_a_plugin "$BUILD/tests/libcounting_plugin.so"
    stats t.ztk --of counters "row(\"taken\").count == 150 and row(\"in_a_namespace\").count == 50 and $exact"
}

test_a_trace_without_counters_says_nothing_of_the_program() {
    record -- subject work 1
    exits 0 zonetick stats t.ztk --of counters --name absent
    has out 'The trace has no such counter'
}

test_off_they_read_as_minus_one_and_a_wrong_name_does_not_compile() {
    echo '#include <zonetick.h>
        ZTK_COUNTER(a); ZTK_METER(m, p);
        int main(void) { double x; ZTK_COUNT(COUNTER); ZTK_METER_PHASE(m, PHASE);
            return ZTK_COUNTER_READ(a) != -1 || ZTK_METER_GET(m, ZTK_FIGURE_CALLS, &x); }' |
        sed 's/COUNT(COUNTER)/COUNT(@1)/; s/PHASE);/@2);/' >pattern
    sed 's/@1/a/; s/@2/p/' pattern >right.c
    sed 's/@1/b/; s/@2/p/' pattern >counter.c
    sed 's/@1/a/; s/@2/q/' pattern >phase.c
    gcc "-I$SOURCE/include" right.c -o off
    exits 0 ./off
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        exits 1 gcc $switch "-I$SOURCE/include" -c counter.c
        exits 1 gcc $switch "-I$SOURCE/include" -c phase.c
    done
}

test_the_example_quotes_no_time_for_an_arm_that_was_not_reached() {
    exits 0 arms
    grep -qE '^aligned +taken +1984 +0 +0 +[0-9]+ ns' out || fail "$(cat out)"
    grep -qE '^short +declined +0 +63488 +0 +[0-9]+ ns' out || fail "$(cat out)"
    grep -qE '^misaligned +impossible +0 +0 +1984 +[0-9]+ ns' out || fail "$(cat out)"
    grep -qE '^packets +taken +0 +0 +1984 +no time: its branch was never reached' out || fail "$(cat out)"
    gcc "-I$SOURCE/include" "$SOURCE"/examples/arms/*.c -o off
    exits 0 ./off
    same "$(grep -c 'no time' out)" 4
}

test_a_recording_starts_on_the_monotonic_clock_with_counters_declared() {
    ZONETICK_CLOCK=monotonic exits 0 counting two_recordings a.ztk b.ztk
    stats b.ztk --of counters 'row("taken").count == 8'
}
