# shellcheck shell=bash
# trim and merge.

same_zones() {
    same "$(zonetick stats "$1" --csv "${@:3}" 2>/dev/null)" "$(zonetick stats "$2" --csv "${@:3}" 2>/dev/null)"
}

test_trim_cuts_a_range_into_a_whole_trace() {
    record -- subject phases
    zonetick messages t.ztk --json >messages.json
    local from to
    from=$(jq '(.rows[0].time_ns + .rows[1].time_ns) / 2 | floor' messages.json)
    to=$(jq '(.rows[1].time_ns + .rows[2].time_ns) / 2 | floor' messages.json)
    exits 0 zonetick trim t.ztk --from "${from}ns" --to "${to}ns" -o cut.ztk
    info cut.ztk ".complete and .problems == [] and .duration_ns == $to - $from and .messages == 1 and .plot_points == 1"
    same "$(zonetick stats cut.ztk --csv 2>/dev/null)" "$(zonetick stats t.ztk --csv --from "${from}ns" --to "${to}ns" 2>/dev/null)"
    stats cut.ztk --by parent '(parents | keys) == ["whole/work"] and any(.left_out[]; .name == "whole" and .unfinished == 1)'
}

test_trim_compacts_and_indexes_a_programs_own_file() {
    ZONETICK_OUTPUT=own.ztk subject phases
    exits 0 zonetick trim own.ztk -o small.ztk
    info own.ztk '.indexed | not'
    info small.ztk "clean and .indexed and .file_bytes < $(stat -c %s own.ztk) * 0.75"
    same_zones own.ztk small.ztk
    exits 0 zonetick trim own.ztk -o own.ztk -f
    cmp own.ztk small.ztk
}

test_a_trace_that_was_cut_short_is_mended_and_says_so() {
    record -- subject phases
    head -c $(($(stat -c %s t.ztk) * 2 / 3)) t.ztk >cut.ztk
    for command in trim merge; do
        exits 0 zonetick $command cut.ztk -f -o mended.ztk
        has err 'cut.ztk is incomplete'
        info mended.ztk '.complete and .zones > 0 and .unfinished_zones >= 1 and (.note | test("cut short"))'
        same_zones cut.ztk mended.ztk
    done
}

test_merge_joins_runs_on_wall_time_and_keeps_every_kind() {
    ZONETICK_OUTPUT=a.ztk subject everything
    exits 0 zonetick record -o b.ztk -- subject everything
    exits 0 zonetick record -o c.ztk -- subject end_twice
    exits 0 zonetick merge b.ztk a.ztk c.ztk -o all.ztk
    info all.ztk '.complete and .processes == 3 and .threads == 7 and .zones == 86 and .frames == 24 and .messages == 16
        and .plot_points == 24 and kinds == {ended_twice: 1} and .problems[0].name == "ended twice"'
    stats all.ztk --by text --name asset 'counts(.text) == {"asset-0": 6, "asset-1": 6}'
    stats all.ztk --of frames 'counts == {frame: 20, tick: 4}'
    zonetick messages a.ztk --json >a.json
    messages all.ztk "[.rows[0:8][] | [.time_ns, .pid]] == $(jq -c '[.rows[] | [.time_ns, .pid]]' a.json)"
}

test_merge_moves_a_trace_by_an_offset() {
    record -- subject everything
    cp t.ztk u.ztk
    for offset in 10s u.ztk=10s t.ztk=-10s; do
        exits 0 zonetick merge t.ztk u.ztk --offset $offset -f -o both.ztk
        messages both.ztk '.rows[8].time_ns - .rows[0].time_ns == 1e10'
    done
}

test_a_failed_write_never_replaces_a_good_file() {
    record -- subject phases
    echo precious >good
    for command in trim merge 'export --format chrome'; do
        exits 3 bash -c "ulimit -f 20; exec zonetick $command t.ztk -f -o good"
        has err 'File too large'
        same "$(cat good)" precious
    done
    same "$(echo good*)" good
}

test_damage_is_not_lost_in_a_rewrite_and_costs_no_names() {
    record -- subject phases
    # The first block holds the names.
    printf 'XX' | dd of=t.ztk bs=1 seek=90 conv=notrunc 2>/dev/null
    stats t.ztk '(.complete | not) and row("work").count == 1100000'
    for command in trim merge; do
        exits 0 zonetick $command t.ztk -f -o again.ztk
        info again.ztk '(.complete | not) and kinds == {damaged_block: 1}'
    done
}
