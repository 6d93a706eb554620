# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Programs written for Tracy's API.

unset "${!TRACY_@}"

# Writes the colour of each zone, by its name, to colors.json.
colors() {
    read_trace t.ztk events 1 |
        jq '.rows | group_by(.name) | map({key: .[0].name, value: map(.color) | unique}) | from_entries' >colors.json
}

zones_of_cpp() {
    recorded tracy_cpp zones >said 2>/dev/null
    same "$(<said)" '0 1'
    info t.ztk 'clean'
    has report.json 'build 7'
    has report.json 'Program: Marks'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/plain_function": 3, "plain_function/red": 3,
        "outer/job 0": 2, "outer/job 1": 2, "outer/by hand": 1}'
    holds report.json 'row("by hand") | .function == "f()" and .file == "made.cpp" and .line == 12'
    holds report.json "row(\"red\").line == $(line_of ../tracy/marks.cpp '"red"')"
    stats t.ztk --name red --by text 'counts(.text) == {"words\n2 more": 3}'
    stats t.ztk --name red --by value:value 'counts(.value) == {"18446744073709551615": 3}'
    stats t.ztk --name outer --by thread '.rows[0].thread == "a thread with a long name"'
    colors
    holds colors.json ".red == [$((0xFF0000))] and .[\"by hand\"] == [$((0x123456))] and .outer == [-1]"
}

test_zones_keep_their_places_text_values_and_colours() {
    both_ways zones_of_cpp
}

restyled() {
    recorded tracy_cpp restyled 2>/dev/null
    info t.ztk 'clean'
    stats t.ztk --by parent 'parents == {"null/file 0": 3, "null/file 1": 3, "file 0/recoloured": 3,
        "file 1/recoloured": 3, "null/then colour": 1, "then colour/child": 1}'
    stats t.ztk 'row("recoloured").count == 6'
    colors
    holds colors.json '.["file 0"] == [255 * 256] and .["then colour"] == [255] and .recoloured == [range(16; 22)]'
}

test_an_open_zone_takes_another_name_and_colour() {
    both_ways restyled
}

test_a_zone_can_be_renamed_after_its_begin_was_written() {
    start zonetick record -o t.ztk -- tracy_cpp renamed_late
    eventually trace_has t.ztk '.unfinished_zones == 1'
    touch go
    finishes 0 "$started"
    zonetick trim t.ztk -o trimmed.ztk
    for trace in t.ztk trimmed.ztk; do
        info $trace 'clean'
        stats $trace 'counts == {late: 1}'
    done
    colors
    holds colors.json ".late == [$((0xABCDEF))]"
}

test_frames_plots_messages_memory_and_sections() {
    record -- tracy_cpp events
    info t.ztk 'clean'
    stats t.ztk --of frames 'counts == {frame: 2, physics: 2, audio: 3}'
    stats t.ztk --of plots 'row("load").mean == 0.5 and
        (row("heap") | [.count, .max, .unit, .stepped, .color] == [3, 3072, "bytes", true, "#112233"])'
    messages t.ztk '[.rows[] | [.text, .severity, .color]]
        == [["sized", "info", null], ["coloured", "info", "#0000FF"], ["careful", "warning", null]]'
    stats t.ztk --of memory '(row("default") | [.allocations, .frees, .live_bytes, .peak_bytes] == [2, 1, 20, 120])
        and (row("arena") | .allocations == 1 and .live_bytes == 0)'
    stats t.ztk --of spans 'counts == {"level 1": 1, music: 1}'
}

test_locks_are_counted_under_their_names() {
    local acquisitions='[.rows[] | {key: .name, value: .acquisitions}] | from_entries'
    record -- tracy_cpp locks
    same "$(<out)" 0
    info t.ztk 'clean'
    stats t.ztk --of locks "($acquisitions"') == {"std::mutex plain": 1, table: 3, untried: 1, "queue 7": 1}
        and all(.rows[]; .contended == 0)'
    record -- tracy_c locks
    stats t.ztk --of locks "($acquisitions) == {locks: 2, shared: 1}"
}

test_a_wait_for_a_lock_is_contention() {
    start zonetick record -o t.ztk -- tracy_cpp contended
    eventually trace_has t.ztk '.threads == 2'
    touch go
    finishes 0 "$started"
    stats t.ztk --of locks 'row("wanted") | .acquisitions == 2 and .contended == 1 and .wait_ns > 0'
}

test_the_macros_of_c() {
    record -- tracy_c macros
    info t.ztk 'clean and .frames == 2'
    stats t.ztk --by parent 'parents == {"null/named later": 1, "named later/green": 3}'
    stats t.ztk --name green --by text 'counts(.text) == {words: 3} and .rows[0].function == "macros"'
    stats t.ztk --name green --by value:value 'counts(.value) == {"42": 3}'
    stats t.ztk --name green --by thread '.rows[0].thread == "c thread"'
    stats t.ztk --of plots 'row("count").max == 2'
    messages t.ztk '[.rows[].text] == ["from C"]'
}

test_a_zone_follows_its_fiber_to_another_thread() {
    record -- tracy_c fibers
    info t.ztk 'clean'
    stats t.ztk --by thread 'counts("\(.thread)/\(.name)") == {"fiber a/moved": 1, "fiber b/moved": 1}'
}

test_the_functions_of_c_in_their_old_and_new_forms() {
    record -- tracy_c functions
    info t.ztk 'clean'
    stats t.ztk 'counts == {"call 0": 2, "call 1": 2, main: 1, first: 1, second: 1}
        and (row("call 1") | [.function, .file, .line] == ["run", "script.js", 7])'
    stats t.ztk --of memory 'row("default").live_bytes == 1 and row("pool").live_bytes == 8'
    messages t.ztk '[.rows[] | [.text, .severity]] == [["bad", "error"]]'
}

test_gpu_zones_whose_queries_the_program_numbers() {
    record -- tracy_c gpu
    info t.ztk 'clean'
    stats t.ztk --of gpu --by thread '[.rows[] | [.thread, .name, .total_ns, .self_ns]]
        == [["copy", "outer", 10000, 10000], ["draw", "outer", 2000, 1400], ["draw", "inner", 600, 600]]'
}

test_any_thread_may_end_a_gpu_zone() {
    record -- tracy_c gpu_threads
    info t.ztk 'clean'
    stats t.ztk --of gpu '[.rows[] | [.name, .count, .min_ns, .max_ns]]
        == [["outer", 200, 40, 40], ["theirs", 200, 20, 20], ["inner", 200, 5, 5]]'
}

test_address_0_is_a_block() {
    record -- tracy_c offsets
    info t.ztk 'clean'
    stats t.ztk --of memory '[.rows[] | [.name, .allocations, .frees, .peak_bytes, .live_bytes]] == [["atlas", 3, 1, 5120, 3072]]'
}

test_types_and_functions_that_are_used_by_name() {
    record -- tracy_by_name
    same "$(xargs <out)" 'first second 99'
    info t.ztk 'clean'
    stats t.ztk --of frames 'counts == {audio: 1}'
    stats t.ztk --of spans 'counts == {"level 1": 1}'
    stats t.ztk --of locks '[.rows[].name] == ["pair_lock<int COMMA int> with_comma"]'
}

test_call_stacks_start_in_the_program() {
    local starts='[.stack_frames[0, 1].function | sub(".*::"; "") | sub("[(].*"; "")] == ["stacks", "main"]'
    for program in tracy_cpp tracy_c; do
        record -- $program stacks
        stats t.ztk --by stack "$starts"
        stats t.ztk --of memory --by stack "$starts"
        messages t.ztk "$starts"
    done
}

test_a_binding_with_its_own_declarations() {
    record -- tracy_binding
    stats t.ztk 'counts == {bound: 1}'
    stats t.ztk --of memory '[.rows[] | [.name, .allocations, .live_bytes]] == [["old pool", 2, 5]]'
}

test_names_past_the_limit_are_reported() {
    record -- tracy_c many_names
    info t.ztk '.plot_points == 5000 and kinds.too_many_sites == 1'
}

test_unasked_the_program_is_idle() {
    skip_if_sanitized
    strace -f -e trace=socket,clone,clone3 -o calls tracy_c macros
    lacks calls socket
    lacks calls clone
}

test_a_manual_lifetime_bounds_what_is_recorded() {
    record -- tracy_manual
    same "$(<out)" 0101
    stats t.ztk 'counts == {"first life": 1, "second life": 1}'
    messages t.ztk '.rows == []'

    # The program ends by _exit, so it is the shutdowns that leave these whole.
    ZONETICK_OUTPUT=own.ztk tracy_manual >/dev/null
    stats own.ztk '.complete and counts == {"first life": 1}'
    stats own.*.ztk '.complete and counts == {"second life": 1}'

    exits 0 tracy_manual
    same "$(<err)" ''
}

test_no_exit_does_not_hold_a_program_that_is_recorded_otherwise() {
    record -- tracy_no_exit
    stats t.ztk 'counts == {"first zone": 1}'
    ZONETICK_OUTPUT=own.ztk tracy_no_exit
    stats own.ztk 'counts == {"first zone": 1}'
}

test_stats_has_the_columns_of_tracy() {
    record -- tracy_cpp zones
    zonetick stats t.ztk --json >all.json
    zonetick info t.ztk --json >info.json
    exits 0 zonetick stats t.ztk --csv --columns tracy
    same "$(head -n 1 out | tr -d '\r')" name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns
    same "$(wc -l <out)" 7
    holds all.json "$(tr -d '\r' <out | grep ^red, | cut -d, -f3- | sed 's/.*/[&]/') as \$csv | row(\"red\")
        | def near(a; b): (a - b | fabs) <= 0.001 * b + 0.001;
        \$csv[0:2] == [.line, .total_ns] and \$csv[3:7] == [3, (.total_ns / 3 | floor), .min_ns, .max_ns]
        and near(\$csv[2]; 100 * .total_ns / $(jq .duration_ns info.json))
        and near(\$csv[7]; .total_ns as \$all | [.min_ns, .max_ns, \$all - .min_ns - .max_ns]
            | map(. - \$all / 3 | . * .) | add / 2 | sqrt)"
    exits 2 zonetick stats t.ztk --csv --columns perf
    exits 2 zonetick stats t.ztk --csv --columns tracy --of plots
}
