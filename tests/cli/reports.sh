# shellcheck shell=bash
# The commands that read a trace.

test_stats_groups_filters_and_sorts() {
    record -- subject everything
    stats t.ztk --by parent --name PHYS 'parents == {"update/physics": 10}'
    stats t.ztk --by text --name asset 'counts(.text) == {"asset-0": 3, "asset-1": 3}'
    stats t.ztk --by value:size --name asset 'counts(.value) == {"0": 2, "1": 2, "2": 2}'
    stats t.ztk --by thread 'row("work").thread == "renamed" and row("update").thread == "subject"'
    stats t.ztk --thread 'the loader of all assets' 'counts == {load_asset: 6}'
    zonetick info t.ztk --json >info.json
    stats t.ztk --thread "$(jq '.thread_list[] | select(.name == "renamed").id' info.json)" 'counts == {work: 1}'
    stats t.ztk '[.rows[].total_ns] | . == (sort | reverse)'
    stats t.ztk --sort count --reverse '[.rows[].count] == [1, 1, 5, 5, 6, 10, 10]'
    stats t.ztk --sort name -n 2 '[.rows[].name] == ["even", "exact"] and .rows_not_shown == 5'
    exits 2 zonetick stats t.ztk --thread nobody
    has err '"renamed"'
}

test_any_report_is_sorted_and_cut_and_the_rest_is_summed() {
    record -- subject everything
    stats t.ztk --sort name -n 2 '.rows_remainder.count == 32 and .omissions[-1] == {kind: "rows_not_shown", count: 5,
        duration_ns: null, chosen: true, message: "5 rows not shown"}'
    exits 0 zonetick stats t.ztk --sort name -n 2
    has out 'Together: Count 32, Self '
    record -- subject memory
    stats t.ztk --of memory --sort allocations -n 1 '[.rows[].name] == ["arena"] and ([.usage[].name] | unique) == ["arena"]
        and .rows_remainder == {allocations: 3, frees: 2, allocated_bytes: 1500, live_bytes: 300, at_peak_bytes: 1200, short_lived: 1}'
    exits 2 zonetick stats t.ztk --of memory --sort p99
    has err 'is not one of: name, allocations, frees'
}

test_a_report_accounts_for_what_it_leaves_out() {
    local kinds='[.omissions[].kind]'
    record -- subject phases
    stats t.ztk --exact '.omissions == []'
    stats t.ztk --from 1us --thread subject --name w \
        "$kinds == [\"estimated_percentiles\", \"other_times\", \"other_threads\", \"other_names\"]"
    exits 0 zonetick trim t.ztk --from 1ms -o late.ztk
    stats late.ztk --exact '[.omissions[] | [.kind, .duration_ns, .chosen]] == [["earlier_history", 1000000, false]]'
    stats late.ztk --exact --from 1ms '.omissions == []'
    head -c -1 t.ztk >cut.ztk
    stats cut.ztk --of locks "$kinds | any(. == \"cut_short\")"
    exits 137 zonetick record -f -o t.ztk -- subject die kill
    for command in info stats messages; do
        report_holds "$command" t.ztk "$kinds | contains([\"unfinished_zones\", \"killed_processes\"])"
    done
    exits 0 zonetick sql t.ztk 'SELECT 1'
    has out '1 process died of a signal'
    exits 0 zonetick check t.ztk --zone work --accept killed_processes
    has out '1 process died of a signal'
    cp t.ztk u.ztk
    exits 0 zonetick diff t.ztk --vs u.ztk --accept killed_processes --json
    holds out '.omissions[] | select(.kind == "killed_processes").count == 2'
}

test_a_time_range_holds_the_zones_that_end_in_it() {
    record -- subject phases
    zonetick messages t.ztk --json >messages.json
    local middle
    middle=$(jq '.rows[1].time_ns' messages.json)
    # A coarse clock can give the message the time of a zone's end beside it.
    stats t.ztk --to "${middle}ns" '(row("work").count - 400000 | fabs) < 100 and (counts | has("whole") | not)'
    local before
    before=$(jq '.rows[0].count' report.json)
    stats t.ztk --from "${middle}ns" "counts == {whole: 1, work: (1100000 - $before)}"
    stats t.ztk --from "${middle}ns" --by text 'row("whole").text == "early text"'
    messages t.ztk --from "${middle}ns" --text PHASE '[.rows[].text] == ["phase 1"]'
    stats t.ztk --from 1h '.rows == []'
    has report.err 'after the end of the trace'
}

test_percentiles_are_labelled_and_near_the_exact_ones() {
    record -- subject phases
    stats t.ztk --exact '.percentiles == "exact"'
    local exact
    exact=$(jq -c '.rows[] | select(.name == "work") | [.p50_ns, .p90_ns, .p99_ns]' report.json)
    stats t.ztk ".percentiles == \"within 2%\" and ([(row(\"work\") | [.p50_ns, .p90_ns, .p99_ns]), $exact]
        | transpose | all((.[0] - .[1] | fabs) <= 0.02 * .[1]))"
    exits 0 zonetick stats t.ztk
    has out 'Percentiles are within 2%'
}

test_text_reports_have_units_and_state_what_is_missing() {
    exits 7 zonetick record -o t.ztk -- subject die exit
    exits 0 zonetick stats t.ztk
    grep -qE '^work +1,000( +[0-9.]+ (ns|us|ms|s)){9} +[0-9.]+% +subject.c:[0-9]+$' out ||
        fail "$(cat out)"
    has out '0 lost events, 3 unfinished zones'
    exits 0 zonetick messages t.ztk
    has out '0 lost events, 3 unfinished zones'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    has err '0 lost events, 3 unfinished zones'
}

test_a_csv_is_a_header_and_rows_only() {
    record -- subject everything
    exits 0 zonetick stats t.ztk --csv --sort name
    same "$(head -n 1 out)" name,function,file,line,count,total_ns,self_ns,mean_ns,stddev_ns,min_ns,p50_ns,p90_ns,p99_ns,max_ns,suspended_ns,stalled_ns,outermost_ns,qualified_name,culled,culled_from_ns,inlined_into
    same "$(cut -d, -f1,5 out | tr '\n' ' ')" \
        'name,count "even",5 "exact",1 "load_asset",6 "odd",5 "physics",10 "update",10 "work",1 '
    has err '0 lost events'
    exits 0 zonetick info t.ztk --csv
    has out '"zones",38'
}

test_users_text_stays_text() {
    record -- subject awkward_text
    for command in info stats 'stats --by text' 'stats --by thread' messages; do
        for format in '' --csv --json; do
            # shellcheck disable=SC2086 # both are lists of words
            exits 0 zonetick $command t.ztk $format
            iconv -f UTF-8 -t UTF-8 out >/dev/null || fail "$command $format is not UTF-8"
            ! LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' out || fail "$command $format has control characters"
        done
    done
    exits 0 zonetick messages t.ztk --csv
    has out "\"'=1+1\""
    has out "\"'@thread"
    has out '"a,""b""'
    exits 0 zonetick messages t.ztk
    has out '\x1b[31mred\x07'
    has out 'bad\xff\xc0'
    messages t.ztk '[.rows[].text] == ["=1+1", "a,\"b\"\nc", "\u001b[31mred\u0007", "café 日", "bad\ufffd\ufffd", "\u009b1m",
        "a\u0000b"]'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    iconv -f UTF-8 -t UTF-8 t.json >/dev/null
    holds t.json '[.traceEvents[] | select(.ph == "X") | .name == .args.text] == [range(6) | true]'
}

test_chrome_export_has_every_event() {
    record -- subject everything
    exits 0 zonetick export t.ztk --format chrome -o t.json
    holds t.json '[.traceEvents[].ph] | group_by(.) | map({key: .[0], value: length}) | from_entries
        == {M: 4, X: 38, b: 10, e: 10, C: 11, i: 9}'
    zonetick stats t.ztk --json >stats.json
    holds t.json "[.traceEvents[] | select(.ph == \"X\") | .dur * 1000 | round] | add
        == $(jq '[.rows[].total_ns] | add' stats.json)"
    holds t.json '[.traceEvents[] | select(.name == "load_asset").args | [.text, .size]][0:2] == [["asset-0", 0], ["asset-1", 1]]'
    has t.json '"unsigned":18446744073709551615'
    exits 0 zonetick export t.ztk --format chrome -o - --thread renamed
    holds out '[.traceEvents[] | select(.ph == "X").name] == ["work"]'
    exits 3 zonetick export t.ztk --format chrome -o t.json
    has err 'exists already; add -f'
    exits 0 zonetick export t.ztk --format chrome -o t.json -f
}

test_unusable_files_are_named_with_their_cause() {
    touch empty.ztk
    mkdir folder.ztk
    echo '{"rows": []}' >json.ztk
    seq 100 >text.ztk
    printf '\211ZTK' >short.ztk
    while read -r file cause; do
        for command in info stats messages 'export --format chrome -o x' 'trim -o x' 'merge -o x'; do
            # shellcheck disable=SC2086 # a list of words
            exits 3 zonetick $command "$file"
            has err "$file"
            has err "$cause"
        done
    done <<-END
		missing.ztk No such file
		empty.ztk is empty
		folder.ztk is a folder
		json.ztk looks like JSON
		text.ztk is not a zonetick trace
		short.ztk is cut short
		$BUILD/zonetick it is a program
	END
    [[ ! -e x ]] || fail 'an output was left'
}

test_wrong_usage_exits_2_and_says_what_is_wrong() {
    record -- subject work 1
    while IFS='|' read -r words cause; do
        # shellcheck disable=SC2086 # a list of words
        exits 2 zonetick $words
        has err "$cause"
    done <<-'END'
		|Commands:
		frobnicate|no command "frobnicate"
		stats|needs a trace
		stats t.ztk u.ztk|does not expect "u.ztk"
		stats t.ztk --wat|no option --wat
		stats t.ztk --from|needs a value
		stats t.ztk --from 5|not a time with a unit
		stats t.ztk --from 2s --to 1s|earlier than
		stats t.ztk --of things|zones, frames, plots
		stats t.ztk --of locks --by text|cannot be grouped by text
		stats t.ztk --by value:|value:KEY
		stats t.ztk --json --csv|not both
		export t.ztk -o x|needs --format
		record|needs a program
		record --when-full never true|wait, drop
		record --save-if a>1ms true|needs --keep
		record --keep 1M --save-if a true|ZONE>DURATION
		capture 99999 -o x|from 1 to 65535
		merge t.ztk -o x --offset u.ztk=1s|applies to none
	END
}

test_every_command_has_help_with_an_example_and_is_in_the_manual() {
    exits 0 zonetick --help
    local commands
    commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' out)
    (($(wc -w <<<"$commands") >= 8)) || fail "only these commands: $commands"
    for command in $commands; do
        exits 0 zonetick "$command" --help
        grep -A1 '^Example:' out | grep -q "zonetick $command " || fail "$command has no example"
        local pages
        mapfile -t pages < <(grep -lx "## $command" "$SOURCE"/docs/*.md)
        ((${#pages[@]} > 0)) || fail "no page of the manual has the heading \"## $command\""
        # Its section may leave the options to the pages that it links to, and those in common are described once.
        mapfile -t -O "${#pages[@]}" pages < <(sed -n "/^## $command\$/,/^## /p" "${pages[@]}" |
            grep -oE '\([a-z_-]+\.md' | sed "s|^(|$SOURCE/docs/|")
        cat "${pages[@]}" "$SOURCE/docs/commands.md" >manual
        sed -n '/^Options:/,/^$/s/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p' out | while read -r option; do
            has manual "$option"
        done
    done
}

test_a_report_that_cannot_be_written_fails() {
    record -- subject work 1
    exits 3 sh -c 'zonetick stats t.ztk >/dev/full'
    has err 'No space left'
}

# Never replace these files: add to them. Each was written by the version that it is named after.
test_stored_traces_still_give_the_same_reports() {
    local count=0
    for trace in "$SOURCE"/tests/formats/*.ztk; do
        "$SOURCE/tests/formats/reports" "$trace" >now.json
        # Later versions may add fields, but not change those that are there. Only a trace with fibers has running times.
        jq -es --slurpfile now now.json '.[0] | . as $old | [paths(type != "object")] | . != [] and all(. as $p | ($old | getpath($p)) as $a
            | ($now[0] | getpath($p)) as $b | $p[-1] == "hint" or $p[-1] == "message" or ($p[-1] == "running_ns" and $b == null and $old[0].fibers == 0 and $p[0] <= 3)
            or if ($a | type) == "array" then ($a | length) == ($b | length) else $a == $b end)' \
            "${trace%.ztk}.json" >/dev/null || fail "$trace reads differently: $(diff now.json "${trace%.ztk}.json")"
        count=$((count + 1))
    done
    ((count >= 2)) || fail 'no stored traces'
}

test_the_example_packs_a_folder() {
    mkdir -p files/inner
    seq 200000 >files/inner/numbers
    echo short >files/short
    touch files/empty
    record -- pack files packed
    has out '3 files'
    zstd -dcq packed/inner/numbers.zst | cmp - files/inner/numbers
    info t.ztk 'clean and .threads >= 2'
    stats t.ztk 'row("pack_file").count == 3 and row("compress").count >= 3'
}

test_what_never_ran_or_was_not_measured_is_not_0() {
    ZONETICK_CLOCK=monotonic record -- timed lock_wait
    stats t.ztk --of locks '(row("log") | .waits == 0 and .max_wait_ns == null and .holds == 1)
        and (row("table") | .waits == 1 and .max_wait_ns == 12500000) and [.blocking[].waits] == [1, 1]'
    report_holds explain t.ztk lookup true
    local waiting=$(($(jq '.worst[0].begin_ns' report.json) + 1000))ns
    stats t.ztk --of locks --thread timed --to "$waiting" 'row("table") | .wait_ns == 1000 and .hold_ns == null'
    exits 0 zonetick stats t.ztk --of locks --thread timed --to "$waiting"
    has out 'never ran'
    exits 0 zonetick stats t.ztk --name absent
    has out 'never ran'

    echo '[{"name": "a", "ph": "X", "ts": 1, "dur": 2, "pid": 1, "tid": 1}]' >t.json
    stats t.json 'row("a") | [.function, .file, .line] == [null, null, null]'
    report_holds explain t.json a '.total_ns == 2000 and [.profiler_cost_ns, .control_ns, .timer_resolution_ns] == [null, null, null]'
    exits 0 zonetick explain t.json a
    has out 'control: n/a'
    has out 'profiler cost: n/a'
}
