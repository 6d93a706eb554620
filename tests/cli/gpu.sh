# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# GPU zones, through the public calls and a device whose times are known.

virtually() {
    ZONETICK_CLOCK=monotonic exits 0 recorded own_device "$@"
}

links() {
    gpu_links "${@:1:$#-1}" >links.json
    holds links.json "def zone(name): first(.[] | select(.name == name)); ${!#}"
}

nested() {
    virtually nested
    info t.ztk 'clean and .zones == 1 and .gpu_zones == 5 and ([.gpu_queues[] | [.name, .tracks]] == [["renamed", 1]])'
    stats t.ztk --of gpu --by parent \
        'parents == {"null/frame": 1, "frame/shadows": 1, "frame/nothing": 1, "frame/light": 1, "null/after": 1}'
    stats t.ztk --of gpu --thread renamed "row(\"frame\") | .total_ns == 600000 and .self_ns == 100000
        and .function == \"scene_nested\" and .line == $(line_of ../gpu/own_device.c '"frame", 0x336699')"
    stats t.ztk 'counts == {submit: 1}'
    exits 0 zonetick stats t.ztk --name shadows
    has out 'GPU zones are not among these'
    links t.ztk '(zone("frame") | .by == "submit" and .delay == 200000) and (zone("after") | .by == "" and .cpu_track > 0)
        and zone("submit").submitted == [["frame", 200000], ["shadows", 199999], ["nothing", 399998], ["light", 399997]]'
}

test_zones_nest_whatever_order_their_timestamps_come_in() {
    both_ways nested
}

test_links_survive_trim_and_merge() {
    way=record virtually long_run 64 0
    zonetick trim t.ztk --from 50s --to 51s -o part.ztk 2>/dev/null
    links part.ztk 'length >= 99 and (.[2:] | all(.delay == 1e6 and .cpu_track > 0))'
    way=record virtually nested
    cp t.ztk nested.ztk
    way=record virtually misused
    zonetick merge nested.ztk t.ztk -o both.ztk 2>/dev/null
    links both.ztk 'zone("frame") | .by == "submit" and .delay == 200000'
    info both.ztk '.gpu_zones == 6 and (.gpu_notes | length) == 1'
}

test_narrow_counters_wrap() {
    # 22 bits of 10 ns wrap every 42 ms, which is more often than they are calibrated.
    for bits in 22 30 36 64; do
        way=record virtually long_run $bits 0
        info t.ztk 'clean and .gpu_zones == 10000'
        stats t.ztk --of gpu 'row("frame") | .min_ns == 6e6 and .max_ns == 6e6'
        links t.ztk 99000 99500 'length == 50 and all(.delay == 1e6)'
    done
}

test_drift_is_corrected() {
    # Uncorrected, the last zones would be 50 ms out, and each 3 us.
    for millionths in 500 -500; do
        way=record virtually long_run 32 $millionths
        links t.ztk 99000 99500 'length == 50 and all(.delay - 1e6 | fabs < 100) and all(.end - .begin - 6e6 | fabs < 20)'
        links t.ztk 0 500 'all(.delay - 1e6 | fabs < 60000)'
    done
}

test_zones_that_overlap_keep_their_times() {
    local durations='[.rows[] | {(.name): .total_ns}] | add == {first: 300000, across: 500000, within: 200000}'
    way=record virtually overlap 0
    stats t.ztk --of gpu --by parent "($durations) and row(\"within\").parent == \"first\" and row(\"across\").parent == null"
    info t.ztk 'clean and .gpu_queues[0].tracks == 2'
    way=record virtually overlap 1
    stats t.ztk --of gpu "($durations) and all(.rows[]; .self_ns == .total_ns)"
    info t.ztk 'clean and .gpu_queues[0].tracks == 3'
}

test_a_full_query_pool_drops_and_counts() {
    way=record virtually full
    info t.ztk '.gpu_zones == 80 and .lost_events == 40 and .losses == [{cause: "gpu_queries_full", count: 40}]'
    stats t.ztk --of gpu --thread queue '.lost_events == 40'
}

test_readings_that_cannot_be_trusted_are_left_out() {
    way=record virtually troubles
    stats t.ztk --of gpu '[.rows[] | {(.name): .total_ns}] | add == {before: 1e6, "after a reset": 3e6}'
    stats t.ztk --of gpu '[.left_out[] | {(.name): [.unfinished, .flagged]}] | add == {abandoned: [1, 0], "in flight": [1, 0],
        disturbed: [0, 1], backwards: [0, 1], "collected after a wrap": [0, 1]}'
    info t.ztk 'kinds == {gpu_unreliable: 3} and .gpu_queues[0].tracks == 1'
    links t.ztk 'zone("after a reset").begin - zone("before").begin == 5099e6'
}

test_misuse_is_harmless_and_a_device_without_a_timer_is_noted() {
    way=output virtually misused
    info t.ztk 'clean and .gpu_zones == 1 and .gpu_notes == [{queue: "queue", text: "It has no timer."}]'
    exits 0 zonetick info t.ztk
    has out 'It has no timer.'
}

test_a_context_outlives_recordings() {
    exits 0 own_device two_recordings
    for trace in first second; do
        stats $trace.ztk --of gpu 'counts == {whole: 1} and .lost_events == 0 and [.left_out[].name] == ["across"]'
        info $trace.ztk '.problems == [] and .gpu_queues[0].name == "queue"'
    done
}

test_threads_submit_while_another_collects() {
    record -- own_device threads 20000
    info t.ztk '.gpu_zones >= 4096 and 2 * .gpu_zones + .lost_events == 160000 and .unfinished_zones == 0 and .problems == []'
    ZONETICK_POOL_SIZE=64K record --when-full drop -- own_device threads 20000
    # A zone whose timestamps were dropped at the very end is unfinished, and half lost.
    info t.ztk '2 * .gpu_zones + .unfinished_zones + .lost_events == 160000'
}

test_contexts_can_be_made_for_ever() {
    record -- own_device many_contexts
    info t.ztk 'clean and .gpu_zones == 1000 and (.gpu_queues | length) == 1000'
}

test_zones_reach_the_file_while_the_program_runs() {
    start zonetick record -o t.ztk -- own_device steady
    eventually trace_has t.ztk '.gpu_zones > 20'
    touch stop
    finishes 0 "$started"
    info t.ztk 'clean and .gpu_queues[0].tracks == 1'
    stats t.ztk --of gpu --by parent 'row("pass").parent == "frame" and row("pass").count == row("frame").count'
}

test_the_flight_recorder_keeps_them() {
    start zonetick record -o t.ztk --keep 1M -- own_device steady
    eventually compgen -G '*.ztk'
    touch stop
    finishes 0 "$started"
    saved=(*.ztk)
    stats "${saved[0]}" --of gpu 'row("pass").count > 0'
}
