# shellcheck shell=bash
# trim and merge, and the files that commands write.
# shellcheck source=tests/convert/lib.sh
source "$SOURCE/tests/convert/lib.sh"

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
    info all.ztk '.complete and .processes == 3 and .threads == 7 and .zones == 86 and .frames == 20 and .messages == 16
        and .plot_points == 24 and kinds == {ended_twice: 1} and .problems[0].name == "ended twice"'
    stats all.ztk --by text --name asset 'counts(.text) == {"asset-0": 6, "asset-1": 6}'
    stats all.ztk --of frames 'counts == {frame: 18, tick: 2}'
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

all_zones='SELECT name, thread, begin_ns, end_ns, self_ns, parent, text, args, state FROM zones ORDER BY 2, 3, 4, 1'

test_parts_of_one_recording_count_once() {
    record_arcade
    zonetick trim t.ztk --to "$((first_ns + 200100))ns" -o a.ztk
    zonetick trim t.ztk --from "$((first_ns + 100300))ns" --to "$((first_ns + 400300))ns" -o b.ztk
    zonetick trim t.ztk --from "$((first_ns + 150000))ns" --to "$((first_ns + 160000))ns" -o inside.ztk
    zonetick trim t.ztk --from "$((first_ns + 400300))ns" -o c.ztk
    for parts in 'c.ztk inside.ztk a.ztk b.ztk' 'b.ztk t.ztk t.ztk'; do
        # shellcheck disable=SC2086 # a list of words
        exits 0 zonetick merge $parts -f -o all.ztk
        for query in "$all_zones" 'SELECT time_ns, value FROM plots' 'SELECT begin_ns, end_ns FROM frames' \
            'SELECT address, state, begin_ns FROM allocations ORDER BY 3' 'SELECT name, kind FROM threads ORDER BY 1'; do
            answers all.ztk "$query" "$(rows t.ztk "$query")"
        done
        info all.ztk 'clean and .processes == 1 and .note == null'
    done
    exits 3 zonetick merge all.ztk b.ztk -o again.ztk
    has err 'all.ztk and b.ztk overlap'
}

test_a_zone_that_spans_a_gap_between_parts_is_one_zone() {
    echo '[{"ph":"X","name":"all","ts":0,"dur":100}, {"ph":"X","name":"cut","ts":5,"dur":10},
        {"ph":"X","name":"unseen","ts":30,"dur":5}, {"ph":"X","name":"late","ts":45,"dur":10}]' >t.json
    zonetick trim t.json --to 10us -o a.ztk
    zonetick trim t.json --from 50us -o b.ztk
    exits 0 zonetick merge a.ztk b.ztk -o all.ztk
    answers all.ztk 'SELECT name, duration_ns, self_ns, state FROM zones ORDER BY 1' \
        'all 100000 75000 finished|cut null null lost|late 10000 10000 finished'
    info all.ztk '.processes == 1 and .threads == 1 and (.note | contains("gaps"))'
}

test_snapshots_of_one_run_count_once() {
    record --keep 64M --save-if 'frame_work>20ms' -- subject hitch 2000 1000 30
    local snapshots=(t.*.ztk)
    exits 0 zonetick merge "${snapshots[@]}" "${snapshots[0]}" -o all.ztk
    same_zones all.ztk "${snapshots[-1]}"
    info all.ztk '.processes == 1 and .zones > 0'
}

# flows PID EVENT...: each is a zone's name and time, and the phase, id and category of its flow event.
flows() {
    printf '%s\n' "${@:2}" | jq -Rc --argjson pid "$1" 'split(" ") as [$name, $ts, $ph, $id, $cat] | {$pid, $ts}
        | . + {ph: "X", $name, dur: 10}, . + {$ph, $id, $cat, name: "go", bp: "e"}'
}

test_flows_of_several_files_are_joined_only_if_they_add_up() {
    flows 1 'a1 0 s 5 q' 'a2 100 f 5 q' 'send 200 s 6 q' 'ask 300 s 7 q' 'reply 500 f 7 q' 'lone 600 s 8 q' >a.json
    flows 2 'b1 5000 s 5 q' 'b2 5100 f 5 q' 'receive 250 f 6 q' 'serve 400 t 7 q' 'other 700 f 8 r' >b.json
    zonetick import b.json -o b.ztk
    exits 0 zonetick merge a.json b.ztk -o both.ztk
    answers both.ztk "SELECT value, group_concat(name) FROM (SELECT name, value FROM zones, json_each(requests) ORDER BY begin_ns) GROUP BY 1" \
        'flow 5 (file 1) a1,a2|flow 5 (file 2) b1,b2|flow 6 send,receive|flow 7 ask,serve,reply|flow 8 (file 1) lone|flow 8 (file 2) other'
}

test_a_file_from_the_monotonic_clock_joins_a_recording() {
    record -- subject everything
    python3 -c 'import time; print(time.monotonic_ns())' >now
    echo "[{\"ph\":\"X\",\"name\":\"py\",\"pid\":1,\"ts\":$(cat now)e-3,\"dur\":10}]" >py.json
    exits 0 zonetick merge py.json t.ztk -o both.ztk
    info both.ztk '.duration_ns < 60e9 and .processes == 2'
    answers both.ztk "SELECT name FROM zones ORDER BY begin_ns DESC LIMIT 1" py

    echo '[{"ph":"X","name":"own","ts":7,"dur":10}]' >own.json
    exits 3 zonetick merge t.ztk own.json -f -o both.ztk
    has err '--offset own.json=0'
    exits 0 zonetick merge t.ztk own.json --offset own.json=5us -f -o both.ztk
    answers both.ztk "SELECT begin_ns FROM zones WHERE name = 'own'" 5000
}

test_threads_of_one_id_are_joined_and_their_zones_nest() {
    record_arcade
    exits 0 zonetick export t.ztk --format chrome -o t.json
    local ids
    ids=$(jq -c '[.traceEvents[] | select(.name == "update")][0] | {pid, tid}' t.json)
    # Each is a name, and a begin and a duration in nanoseconds. The first update lasts 3,500, and its physics is from 250 to 1,250.
    script() {
        printf '%s\n' "$@" | jq -Rc --argjson ids "$ids" --argjson first "$first_ns" 'split(" ") as [$name, $at, $ns]
            | $ids + {ph: "X", $name, ts: "\($first + ($at | tonumber))e-3", dur: "\($ns)e-3", args: {by: "script"}}' |
            jq -s --arg zero "$(jq -r .otherData.zonetick_start_ns t.json)" '{baseTimeNanoseconds: $zero, traceEvents: .}' >script.json
        exits 0 zonetick merge script.json t.ztk -f -o both.ztk
        info both.ztk "clean and .processes == 1 and .threads == $(zonetick info t.ztk --json | jq .threads)"
    }
    script 'tick 0 3500' 'call 100 1150' 'hook 300 100'
    answers both.ztk "SELECT name, parent, self_ns, args FROM zones WHERE end_ns <= $first_ns + 3500 AND name NOT IN ('render', 'load') ORDER BY depth" \
        'tick null 0 {"by":"script"}|update tick 350 null|call update 150 {"by":"script"}|physics call 900 {"bodies":10}|hook physics 100 {"by":"script"}'
    stats both.ztk '.self_times_overlap | not'
    script 'across 300 1000' 'within 310 10' 'before 100 160'
    answers both.ztk "SELECT z.name, duration_ns, parent, kind, text FROM zones z JOIN threads t ON t.id = track_id WHERE text LIKE 'by%' ORDER BY 1" \
        'across 1000 null lane by: script|before 160 null lane by: script|within 10 physics thread by: script'
}

test_a_range_holds_no_name_from_outside_it() {
    echo '[{"ph":"X","name":"GET /reset?token=SECRET","ts":0,"dur":1,"args":{"SECRET key":1}}, {"ph":"X","name":"login","ts":5,"dur":1},
        {"ph":"M","name":"about","pid":2,"args":{"user":"SECRET"}}, {"ph":"C","name":"SECRET","pid":2,"ts":9,"args":{"n":1}}]' >t.json
    exits 0 zonetick trim t.json --from 2us --to 8us -o part.ztk
    answers part.ztk 'SELECT name FROM sites' login
    exits 0 zonetick info part.ztk
    lacks out SECRET
}

test_a_new_file_is_no_more_open_than_what_it_replaces_or_is_made_from() {
    umask 022
    record -- subject work 1
    echo '[{"ph":"X","name":"a","ts":0,"dur":1}]' >t.json
    cp t.ztk open.ztk
    chmod 600 t.ztk t.json
    zonetick trim t.ztk -o trimmed
    zonetick merge open.ztk t.ztk -o merged
    zonetick import - -o imported <t.json
    zonetick export t.ztk --format chrome -o exported
    zonetick check t.ztk --zone work --junit junit
    zonetick export t.ztk --format ctf -o folder
    zonetick trim t.ztk -f -o t.ztk
    record -- subject work 1
    same "$(stat -c %a trimmed merged imported exported junit t.ztk folder | xargs)" '600 600 600 600 600 600 700'
    zonetick trim open.ztk -o usual
    chmod 640 merged
    zonetick trim open.ztk -f -o merged
    zonetick export open.ztk --format ctf -f -o folder
    chmod 664 open.ztk trimmed
    zonetick trim open.ztk -f -o trimmed
    same "$(stat -c %a usual merged folder trimmed | xargs)" '644 640 700 664'
}

# The longer sleep puts the late text in a block of its own.
test_trim_leaves_out_a_text_that_may_be_from_after_its_range() {
    local sleep_ms
    for sleep_ms in 2 200; do
        record -- subject late_text $sleep_ms
        messages t.ztk '.rows | length == 1'
        exits 0 zonetick trim t.ztk --to "$(jq '.rows[0].time_ns + 1000000' report.json)ns" -f -o cut.ztk
        info cut.ztk '.complete and .unfinished_zones == 1 and .problems == []'
        quietly zonetick export cut.ztk --format chrome -f -o cut.json
        has cut.json public
        lacks cut.json secret
        lacks cut.json card
    done
}

test_a_recording_and_its_own_export_are_not_merged() {
    record -- subject work 8
    quietly zonetick export t.ztk --format chrome -o t.json
    exits 3 zonetick merge t.ztk t.json -o both.ztk
    has err 't.json is an export of t.ztk'
}
