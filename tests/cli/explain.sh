# shellcheck shell=bash
# zonetick explain. The scenes of `timed` have a clock of their own, so every figure is known.

timed_scene() {
    ZONETICK_CLOCK=monotonic record -- timed "$@"
}

# `explains FILE ZONE [OPTION...] EXPRESSION`. The parts must always add up.
explains() {
    report_holds explain "${@:1:$#-1}" "
        def phases(f): [.phases[] | {key: .name, value: f}] | from_entries;
        def culprit: .excess[] | select(.culprit);
        (.calls == 0 or .total_ns == .accounted_ns + .unexplained_ns and .accounted_ns == ([.phases[].total_ns] | add // 0))
        and .slow_calls == .slow_unexplained + ([.phases[].dominated_slow_calls] | add // 0)
        and (.excess == [] or (([.excess[] | select(.depth == 1).excess_ns] | add) - .excess[0].excess_ns | fabs) < 1)
        and (${!#})"
}

test_children_are_phases_and_the_remainder_is_shown() {
    timed_scene requests
    explains t.ztk request '.calls == 400 and .total_ns == 235300000 and .unexplained_ns == 45900000
        and phases([.calls, .total_ns, .max_ns]) == {query: [400, 149400000, 10100000], parse: [400, 40000000, 100000]}
        and .profiler_cost_ns > 0 and .profiler_cost_ns <= .total_ns and .control_ns > 0
        and .running_ns == null and .unexplained_samples == null'
    exits 0 zonetick explain t.ztk request
    has out 'accounted=189 ms of 235 ms (80.5%)'
    has out 'UNEXPLAINED 45.9 ms (19.5%)'
    has out 'profiler cost: about'
    exits 0 zonetick explain t.ztk request --csv
    same "$(cut -d, -f1,3 out | tr '\n' ' ')" 'name,total_ns "query",149400000 "parse",40000000 "(unexplained)",45900000 '
}

test_it_agrees_with_the_meter() {
    ZONETICK_CLOCK=monotonic record -- counting meter
    explains t.ztk serve --slow 10ms '.calls == 13 and .total_ns == 100000000 and .accounted_ns == 60000000
        and .slow_calls == 3 and .slow_unexplained == 2 and phases(.dominated_slow_calls) == {query: 1, parse: 0, render: 0}
        and phases(.below_resolution).render == 13'
}

test_the_excess_is_followed_down_the_tree() {
    timed_scene requests
    explains t.ztk request '.slow_calls == 4 and .slow_unexplained == 1 and .typical_calls == 396
        and (culprit | .name == "read" and .depth == 2 and .excess_ns == 7350000 and .typical_count == 1)
        and (.excess[] | select(.kind == "own_time").excess_ns) == 1475000
        and [.worst[] | [.duration_ns, .phase]] == [range(3) | [10300000, "query"]] + [[6400000, null], [500000, "query"]]
        and .worst[1].begin_ns - .worst[0].begin_ns == 59800000'
    explains t.ztk request --slow 10.3ms '.slow_calls == 3 and (.verdict | contains("\"query\" > \"read\", which ran 50 times"))'
    explains t.ztk request --slow 1s '.slow_calls == 0 and .slow_total_ns == null and .excess == []'
    explains t.ztk request --slow 1ns '.slow_calls == 400 and .typical_calls == 0 and (.verdict | contains("no typical"))'
}

test_slow_calls_are_those_above_the_exact_p99() {
    timed_scene spread
    explains t.ztk 'std::map<a, b>::find' -n 2 '.slow_calls == 10 and .slow_threshold_ns == 991000 and .phases == []
        and [.worst[].duration_ns] == [1000000, 999000] and (.excess[0].typical_ns - 495500 | fabs) < 15000'
}

test_a_wait_for_a_lock_is_followed_to_its_holder() {
    timed_scene lock_wait
    explains t.ztk lookup '(culprit | .kind == "lock_wait" and .name == "table" and .excess_ns == 12500000)
        and [.holders[] | [.holder, .holder_zone, .wait_ns, .holder_mostly_in]]
            == [["compactor", "compact", 12000000, "fsync"], [null, null, 500000, null]]'
    exits 0 zonetick explain t.ztk lookup
    has out 'held longest by thread "compactor" in "compact", meanwhile mostly in "fsync"'
    timed_scene lock_wait chained
    explains t.ztk lookup '.holders[0].holder_waited_for == "log"'
}

test_frames_have_the_zones_of_the_thread_that_marks_them() {
    timed_scene frames
    explains t.ztk frame '.kind == "zone" and .calls == 1'
    explains t.ztk frame --of frames '.calls == 10 and .thread == "game" and .unexplained_ns == 10000000
        and phases([.calls, .total_ns, .max_ns]) == {update: [10, 40000000, 22000000], present: [10, 34500000, 3500000]}
        and (culprit | .name == "physics" and .excess_ns == 20000000)'
    explains t.ztk frame --of frames --thread loader 'phases(.total_ns) == {load: 2000000, frame: 1000}'
}

test_the_fibers_that_a_frames_thread_runs_are_among_its_phases() {
    timed_scene frames_with_fibers
    explains t.ztk frame '.unexplained_ns == 10000000 and phases([.calls, .total_ns]) == {script: [10, 30000000], update: [10, 10000000]}
        and (.verdict | endswith("All of the excess is in \"frame\" > \"script\" > \"spawn\", which never ran in a typical call."))'
    explains t.ztk frame --from "$(($(jq '.worst[0].begin_ns' report.json) + 1))ns" '.calls == 7 and phases(.total_ns).script == 27000000'
    explains t.ztk script 'phases(.calls).spawn == 1 and .unexplained_ns == 10000000'
}

test_long_recursive_and_unfinished_calls() {
    timed_scene odd_calls
    explains t.ztk long '.calls == 2 and phases(.calls) == {tiny: 200000, descend: 2} and .unexplained_ns == 0'
    explains t.ztk descend '.calls == 2 and .total_ns == 60000 and .recursive_zones == 4 and .unexplained_ns == 20000'
    explains t.ztk hangs '.calls == 1 and .unfinished_calls == 1'
    explains t.ztk 'never ends' '.calls == 0 and .total_ns == null and .profiler_cost_ns == null'
    exits 0 zonetick explain t.ztk 'never ends'
    has out 'never ran'
}

test_a_range_has_whole_calls_and_a_trimmed_trace_leaves_out_cut_ones() {
    timed_scene odd_calls
    explains t.ztk long true
    local middle=$(($(jq '[.worst[].begin_ns] | min' report.json) + 900000))
    explains t.ztk long --from "$((middle + 1000000))ns" '.calls == 1 and phases(.calls).tiny == 100000'
    explains t.ztk long --to "${middle}ns" '.calls == 0'
    exits 0 zonetick trim t.ztk --from "${middle}ns" -o part.ztk
    explains part.ztk long '.calls == 1 and .cut_calls == 1 and .unexplained_ns == 0'
}

test_names_stay_text_and_phases_not_shown_still_add_up() {
    timed_scene odd_calls
    local name=$'<b>|*@a&"\033[31m'
    explains t.ztk "$name" '.phases | length == 30'
    exits 0 zonetick explain t.ztk "$name"
    lacks out $'\033'
    grep -qE '^  \(10 others\) +10 +55.0 us' out || fail "$(cat out)"
}

test_a_name_that_is_not_there_gets_near_ones() {
    timed_scene requests
    exits 2 zonetick explain t.ztk Reqeust
    has err 'never ran'
    has err 'did you mean "request"?'
    exits 2 zonetick explain t.ztk request --of frames
    exits 2 zonetick explain t.ztk request --slow 5
}

test_it_agrees_with_stats_on_real_programs() {
    for program in 'game 20' 'server 200' 'subject everything'; do
        # shellcheck disable=SC2086 # a list of words
        record -- $program
        zonetick stats t.ztk --json >stats.json
        jq -r '.rows | group_by(.name)[] | [.[0].name, (map(.count, .total_ns, .self_ns) | [_nwise(3)] | transpose[] | add)] | @tsv' stats.json |
            while IFS=$'\t' read -r name count total self; do
                explains t.ztk "$name" ".calls == $count and .total_ns == $total and .unexplained_ns == $self"
            done
    done
}

test_gpu_zones_are_explained_checked_and_compared_like_any() {
    ZONETICK_CLOCK=monotonic record -- own_device nested
    explains t.ztk frame '.kind == "gpu" and .total_ns == 600000 and .profiler_cost_ns == null
        and phases(.total_ns) == {light: 400000, shadows: 100000, nothing: 0}'
    exits 0 zonetick check t.ztk --zone shadows --budget 'light:max==400us'
    exits 1 zonetick check t.ztk --budget 'light:max<400us'
    report_holds diff t.ztk --vs t.ztk 'row("light") | .kind == "gpu" and .new_ns == 400000'
}

test_a_tiny_share_does_not_read_as_nothing() {
    ZONETICK_CLOCK=monotonic record -- timed stalled 10000000 1000000
    exits 0 zonetick explain t.ztk job
    has out '(<0.01%) for 60 zones'
}
