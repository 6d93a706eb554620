# shellcheck shell=bash
# Marked zones that --only and --skip leave out, and what reports and gates make of culled ones.

chooses() {
    record "${@:1:$#-1}" -- chosen
    stats t.ztk "([.rows[].name] | sort) == ${!#}"
    info t.ztk clean
}

test_patterns_choose_by_name_file_and_module() {
    chooses --only 'draw*' '["draw sprites"]'
    chooses --only 'draw sprites, frame' '["draw sprites", "frame"]'
    chooses --only 'o??' '["odd"]'
    chooses --skip 'odd,upload' '["draw sprites", "even", "frame"]'
    chooses --only '*,-frame' --skip 'name:*e*,-even' '["even", "odd", "upload"]'
    local all='["draw sprites", "even", "frame", "odd", "upload"]' pattern
    for pattern in chosen.c functions/chosen.c '*/functions/*' 'file:cho*' module:chosen; do
        chooses --only "$pattern" "$all"
    done
    for pattern in 'name:cho*' 'func*' unctions/chosen.c file:frame; do
        chooses --skip "$pattern" "$all"
    done
    exits 125 zonetick record -f -o t.ztk --only nothing -- chosen
    has err 'no zone that the patterns choose'
}

test_a_skipped_zone_takes_its_values_with_it() {
    skip_if_sanitized address # it keeps handles off the stack, where a longjmp does not show
    record --skip 'draw*' -- chosen jump
    stats t.ztk --of values '[.rows[] | [.name, .total]] | sort == [["frame", 100], ["upload", 110]]'
    stats t.ztk --by parent 'parents["frame/upload"] == 11'
    info t.ztk clean
}

test_the_trace_says_what_was_skipped_and_no_gate_passes_on_it() {
    ZONETICK_SKIP=upload,odd ZONETICK_OUTPUT=own.ztk chosen
    record --skip upload,odd -- chosen
    for trace in own.ztk t.ztk; do
        info $trace '[.not_recorded[] | [.name, .cause]] == [["odd", "skipped"], ["upload", "skipped"]]
            and .recorded_with == "--skip='\''upload,odd'\''" and any(.omissions[]; .kind == "skipped_zones" and .count == 2)'
    done
    exits 0 zonetick check t.ztk --zone frame --never absent
    exits 1 zonetick check t.ztk --zone frame --never upload --accept skipped_zones
    has out 'was skipped when recording'
    exits 0 zonetick record -o all.ztk -- chosen
    exits 0 zonetick diff t.ztk --vs own.ztk --stat count --fail-above 10
    exits 3 zonetick diff all.ztk --vs t.ztk --stat count --fail-above 10
    has out 'did not record the same zones'
}

test_culled_rows_are_marked_and_pass_no_gate() {
    record -- chosen cull
    local marked='row("tiny").culled and row("tiny").count < 100000 and row("tiny").culled_from_ns > 0 and (row("frame").culled | not)' by from
    stats t.ztk "$marked"
    from=$(jq '.not_recorded[0].from_ns' report.json)
    for by in thread parent process; do
        stats t.ztk --by $by "$marked"
    done
    stats t.ztk --by file 'all(.rows[]; .culled)'
    stats t.ztk --to "${from}ns" '(row("tiny").culled | not) and .not_recorded == null'
    exits 0 zonetick trim t.ztk --from "$((from + 1))ns" -o late.ztk
    stats late.ztk "[.not_recorded[] | [.name, .cause, .from_ns]] == [[\"tiny\", \"culled\", $from]]"
    same "$(zonetick sql t.ztk 'select name from stats_zones where culled' --csv | tail -n +2 | tr -d '\r"')" tiny

    exits 0 zonetick check t.ztk --zone tiny --budget 'frame:count==1'
    exits 1 zonetick check t.ztk --budget 'tiny:count<100000' --accept culled_zones
    has out 'was culled from'
    exits 1 zonetick check late.ztk --zone frame --never tiny
    exits 0 zonetick export t.ztk --format summary -o t.json
    for run in t.ztk t.json; do
        exits 3 zonetick diff $run --vs $run --stat count --fail-above 10
        has out 'culled from'
        exits 0 zonetick diff $run --vs $run --stat count --fail-above 10 --accept culled_zones
        exits 3 zonetick history $run $run $run $run $run $run $run $run --fail-above 10
        has out '"tiny" was culled'
    done

    record --no-cull -- chosen cull
    stats t.ztk 'row("tiny") | .count == 100000 and (.culled | not)'
}
