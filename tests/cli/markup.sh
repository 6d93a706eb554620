# shellcheck shell=bash
# What the macros put into a trace.

every_kind() {
    exits 0 recorded subject everything
    info t.ztk 'clean and .processes == 1 and .threads == 3 and .zones == 38 and .frames == 10 and .messages == 8
        and .plot_points == 12 and .duration_ns >= 2e7 and .timer_resolution_ns > 0 and .zone_cost_ns > 0'
    info t.ztk '[.thread_list[].name] | sort == ["renamed", "subject", "the loader of all assets"]'
    stats t.ztk 'counts == {update: 10, physics: 10, odd: 5, even: 5, load_asset: 6, work: 1, exact: 1}'
    stats t.ztk "row(\"physics\") | .min_ns >= 2e6 and .function == \"draw_frame\"
        and (.file | endswith(\"scenes_markup.c\")) and .line == $(line_of scenes_markup.c '"physics"')"
    stats t.ztk '(row("update") | .total_ns - .self_ns) == ([row("physics"), row("odd"), row("even") | .total_ns] | add)'
    stats t.ztk --of frames 'counts == {frame: 9, tick: 1} and row("frame").min_ns >= 2e6'
    stats t.ztk --of plots --exact '(row("level") | [.count, .min, .max, .mean, .p50, .p90] == [10, 10, 100, 55, 50, 90])
        and (row("odd") | [.count, .not_finite, .mean] == [2, 1, 2.5])'
    messages t.ztk '[.rows[].text] == ["starting"] + [range(6) | "loaded \(.)"] + ["done"]
        and [.rows[0, 1, 7].zone] == [null, "load_asset", "exact"]'
}

test_every_kind_of_event_is_recorded() { both_ways every_kind; }

test_the_monotonic_clock_gives_the_same_and_info_says_so() {
    ZONETICK_CLOCK=monotonic both_ways every_kind
    info record/t.ztk '.clock == "monotonic"'
    exits 0 zonetick info output/t.ztk
    has out 'no trusted cycle counter'
}

test_the_shared_client_gives_the_same() {
    record -- subject_shared everything
    info t.ztk 'clean and .zones == 38'
}

test_integer_values_stay_exact() {
    record -- subject everything
    stats t.ztk --by value:signed 'row("exact").value == "-9223372036854775807"'
    stats t.ztk --by value:unsigned 'row("exact").value == "18446744073709551615"'
    stats t.ztk --by value:real 'row("exact").value == "0.1"'
    stats t.ztk --by text 'row("exact").text == null'
}

constructors_and_exceptions() {
    exits 0 recorded constructors
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/constructor": 2, "null/destructor": 2, "null/main": 1, "null/lambda": 1,
        "main/thrown through": 1, "main/caught": 1}'
    stats t.ztk --by value:big 'row("main").value == "9223372036854775809"'
}

test_cpp_constructors_destructors_and_exceptions() { both_ways constructors_and_exceptions; }

test_an_idle_client_leaves_no_footprint() {
    skip_if_sanitized
    exits 0 subject_off footprint
    mv out off
    exits 0 strace -f -o calls subject footprint
    same "$(cat out)" "$(cat off)"
    same "$(cut -d' ' -f1,3 out)" '1 0'
    ! grep -E 'clone|socket|memfd|sleep|futex|O_CREAT|sigaction|/sys/' calls || fail 'an idle client made those calls'
}

test_a_recorded_program_gains_no_thread_or_descriptor() {
    skip_if_sanitized
    exits 0 subject footprint
    local idle
    idle=$(cut -d' ' -f1,2 out)
    record -- subject footprint
    same "$(cat out)" "$idle 1"
}

test_the_clients_thread_is_named() {
    start env ZONETICK_OUTPUT=t.ztk subject until_told >/dev/null
    await running
    # shellcheck disable=SC2154 # `start` sets it
    eventually sh -c "cat /proc/$started/task/*/comm | grep -qx zonetick-file"
}

test_recordings_start_and_stop_from_code() {
    exits 0 subject start_and_stop
    has err 'no/such/folder.ztk: No such file or directory'
    info first.ztk '.complete and .zones == 20 and .unfinished_zones == 1 and .problems == []
        and .thread_list[0].name == "named early"'
    info second.ztk 'clean and .zones == 54000 and .thread_list[0].name == "named early"'
}

test_frames_may_end_on_any_thread() {
    record -- subject frames_from_two_threads
    stats t.ztk --of frames 'counts == {frame: 9999}'
    zonetick info t.ztk --json >info.json
    stats t.ztk --of frames "row(\"frame\").total_ns <= $(jq .duration_ns info.json)"
}

test_zones_past_the_depth_limit_are_counted() {
    record -- subject deep 17000
    info t.ztk '.zones == 16385 and .losses == [{cause: "too_deep", count: 1232}] and .problems == []'
    stats t.ztk --by parent 'parents == {"null/level": 1, "level/level": 16383, "null/work": 1}'
}

test_bad_settings_are_named_and_the_program_runs_on() {
    exits 5 env ZONETICK_OUTPUT=t.ztk ZONETICK_WHEN_FULL=maybe subject work 1 5
    has err 'ZONETICK_WHEN_FULL "maybe" is neither wait nor drop'
    exits 0 env ZONETICK_OUTPUT=t.ztk ZONETICK_POOL_SIZE=lots subject work 1
    has err 'ZONETICK_POOL_SIZE "lots" is not a size'
    exits 0 env ZONETICK_OUTPUT=t.ztk ZONETICK_LISTEN=1234 subject work 1
    has err 'not both'
    [[ ! -e t.ztk ]] || fail 'it recorded all the same'
}
