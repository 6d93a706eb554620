# shellcheck shell=bash disable=SC2154,SC2016 # record_arcade sets $first_ns; jq has variables too
# The exports' contents. tests/cli/readers.sh gives them to the programs that they are for.
# shellcheck source=tests/convert/lib.sh
source "$SOURCE/tests/convert/lib.sh"
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

formats='chrome perfetto speedscope pprof folded'

exported() {
    exits 0 zonetick export t.ztk --format "$@" -o -
}

test_folded_stacks_have_self_times() {
    record_arcade
    exported folded
    same "$(cat out)" $'update 50000\nupdate;physics 250000\nupdate;render 200000\nupdate;render;load 55000'
    exported folded --by thread --from "$((first_ns + 100))ns" --to "$((first_ns + 1300))ns"
    same "$(cat out)" $'main;update 150\nmain;update;physics 1000\nmain;update;render 50'
    # A range in which nothing begins or ends.
    exported folded --from "$((first_ns + 300))ns" --to "$((first_ns + 400))ns"
    same "$(cat out)" 'update;physics 100'
}

test_folded_names_cannot_break_a_line() {
    printf %s '[{"ph":"X","name":"a;b\nc","ts":0,"dur":2},{"ph":"X","name":"job 12","ts":0,"dur":1}]' >t.ztk
    exported folded
    same "$(cat out)" $'a:b\\nc 1000\na:b\\nc;job_12 1000'
}

test_suspended_time_is_in_no_stack() {
    skip_if_sanitized
    record -- subject ucontext
    exported folded
    stats t.ztk "row(\"leg\").self_ns == $(sed -n 's/^journey;leg //p' out) and ([.rows[].self_ns] | add) == $(awk '{ sum += $NF } END { printf "%d", sum }' out)"
}

test_speedscope_has_each_zone_clipped_to_the_range() {
    record_arcade
    exported speedscope --from "$((first_ns + 100))ns" --to "$((first_ns + 1300))ns"
    holds out "(.shared.frames | map(.name)) as \$names | .profiles | length == 1 and (.[0] | .name == \"main\"
        and [.events[] | \"\(.type) \(\$names[.frame]) \(.at - $first_ns)\"]
        == [\"O update 100\", \"O physics 250\", \"C physics 1250\", \"O render 1250\", \"C render 1300\", \"C update 1300\"])"
}

# Each event of a Perfetto trace as a line: its type, track and time.
perfetto_events() {
    protoc --decode_raw <out | awk '/^  11 \{/ { in_event = 1 } /^  \}/ { in_event = 0 }
        in_event && /^    9:/ { type = $2 } in_event && /^    11:/ { track = $2 } /^  8:/ { print type, track, $2 }'
}

test_perfetto_decodes_and_its_slices_nest() {
    record_arcade
    exported perfetto
    # Slices: 302 zones and 100 frames. Instants: 3 messages. Counters: 100 points, 100 allocations and 90 frees, and the renders.
    same "$(perfetto_events | awk '{ n[$1]++ } END { print n[1], n[2], n[3], (n[4] > 290) }')" '402 402 3 1'
    same "$(perfetto_events | awk '$1 == 1 { open[$2, ++depth[$2]] = $3 } $1 == 2 { sum += $3 - open[$2, depth[$2]--] }
        END { print sum }')" $((555000 + 250000 + 255000 + 55000 + 555000))
    protoc --decode_raw <out >decoded
    for expected in '2: "physics"' '5: "main"' '6: "boss.png"' '10: "bodies"' '23: "cache miss: tile.png"'; do
        has decoded "$expected"
    done
    exported perfetto --from "$((first_ns + 300))ns" --to "$((first_ns + 400))ns"
    same "$(perfetto_events | awk -v first="$first_ns" '{ print $1, $3 - first }' | xargs)" '1 0 1 250 2 1250 2 3500 1 0 2 3500'
}

test_chrome_out_and_in_again() {
    local zones='SELECT name, function, file, line, thread, thread_id, pid, begin_ns, end_ns, self_ns, text, args, requests
        FROM zones ORDER BY thread_id, begin_ns, end_ns, name'
    for scene in everything requests 'die kill' 'deep 300'; do
        # shellcheck disable=SC2086 # a scene and its arguments
        zonetick record -f -o t.ztk -- subject $scene 2>err || true
        exported chrome
        mv out t.json
        for query in "${zones/, requests/}" 'SELECT time_ns, name, value FROM plots WHERE value NOT NULL ORDER BY 1' \
            "SELECT name, span_id, begin_ns, end_ns FROM spans WHERE function IS NOT 'frame' ORDER BY 3"; do
            answers t.json "$query" "$(rows t.ztk "$query")"
        done
    done
    record -- subject requests
    exported chrome
    stats out --of requests ".rows == $(zonetick stats t.ztk --of requests --json | jq .rows)"
}

test_values_with_our_own_keys_come_back_from_chrome() {
    echo '[{"ph":"X","cat":"zone","name":"a","ts":1,"dur":1,
        "args":{"source":{"file":"a.c","line":9},"value.source.line":5,"value.source.\"":6,"value.text":7}}]' >t.ztk
    exported chrome
    answers out 'SELECT line, args FROM zones' '9 {"source.line":5,"source.\"":6,"text":7}'
}

test_what_is_missing_is_still_missing_after_chrome() {
    echo '[{"ph":"X","name":"a","ts":1,"dur":1},{"ph":"X"},{"ph' >t.ztk
    exported chrome
    info out '.complete == false and .lost_events == 1 and .zones == 1'
}

test_gpu_zones_have_their_own_track_and_a_flow() {
    ZONETICK_CLOCK=monotonic record -- own_device nested
    zonetick stats t.ztk --of gpu --json >gpu.json
    exported chrome
    holds out "(.traceEvents[] | select(.args.name == \"renamed\").tid) as \$queue | $(jq '[.rows[].count] | add' gpu.json) as \$zones
        | ([.traceEvents[] | select(.ph == \"X\" and .tid == \$queue)] | length) == \$zones
        and ([.traceEvents[] | select(.cat == \"gpu\")] | group_by(.id) | map(map(.ph)) == [range(\$zones - 1) | [\"s\", \"f\"]])"
    # That one was submitted outside any zone.
    holds out '[.traceEvents[] | select(.name == "after").ph] == ["X"]'
    mv out t.json
    exits 0 zonetick import t.json -o again.ztk
    lacks err flow
    exported chrome --thread renamed
    holds out '[.traceEvents[] | select(.ph == "s" or .ph == "f")] == []'
    exported folded --of gpu
    holds gpu.json "row(\"shadows\").self_ns == $(sed -n 's/^frame;shadows //p' out)"
    exported folded
    lacks out shadows
    answers t.ztk "SELECT count(*), (SELECT count(*) FROM zones WHERE name = 'shadows') FROM gpu_zones" \
        "$(jq '[.rows[].count] | add' gpu.json) 0"
}

test_every_format_takes_awkward_text_and_an_empty_range() {
    record -- subject awkward_text
    for format in speedscope folded; do
        exported $format
        iconv -f UTF-8 -t UTF-8 out >/dev/null || fail "$format is not UTF-8"
        lacks out $'\033'
    done
    exported perfetto
    protoc --decode_raw <out >decoded
    has decoded '"bad\357\277\275\357\277\275"'
    for format in $formats; do
        exported "$format" --from 1h
        exits 3 zonetick export t.ztk --format "$format" -o /dev/full
        has err 'No space left'
    done
}

test_a_formats_options_are_its_own() {
    record -- subject work 1
    exits 2 zonetick export t.ztk --format chrome --of gpu -o x
    has err 'not for --format chrome'
    exits 2 zonetick export t.ztk --format pprof --of things -o x
    has err 'zones, gpu, samples'
    exits 2 zonetick export t.ztk --format folded --by parent -o x
    [[ ! -e x ]] || fail 'an output was left'
    exported folded --of samples
    has err 'the export is empty: this trace was not sampled'
    exported pprof --of gpu
    has err 'no GPU zones'
    exported speedscope
    lacks err empty
}

test_tracepoints_are_instants_and_arguments() {
    record -- fire_native shop
    exported chrome
    holds out '[.traceEvents[] | select(.name == "shop:order_placed").args][0] == {id: 7, customer: "Zoë", price: 19.5, first: true}
        and (.traceEvents[] | select(.name == "checkout").args | [.cart, .lane]) == [-5, 200]'
    exported perfetto
    protoc --decode_raw <out >decoded
    has decoded '23: "shop:order_placed"'
    has decoded '6: "Gift|Express"'
}

test_a_folder_replaces_only_an_earlier_export() {
    record -- subject work 1
    mkdir empty mine
    touch mine/metadata mine/notes.txt file
    exits 0 zonetick export t.ztk --format ctf -o empty/
    exits 3 zonetick export t.ztk --format ctf -o empty
    has err 'add -f'
    exits 0 zonetick export t.ztk --format ctf -o empty -f
    has empty/metadata 'CTF 1.8'
    exits 3 zonetick export t.ztk --format ctf -o mine -f
    has err 'holds notes.txt'
    exits 3 zonetick export t.ztk --format ctf -o file -f
    exits 2 zonetick export t.ztk --format ctf -o -
    same "$(echo ./* mine/*)" './empty ./err ./file ./mine ./out ./t.ztk mine/metadata mine/notes.txt'
}

test_perfetto_gets_no_more_levels_than_it_can_show() {
    { seq 600 | sed 's/.*/{"ph":"B","name":"deep","ts":&}/' && seq 601 1200 | sed 's/.*/{"ph":"E","ts":&}/'; } >t.ztk
    exported perfetto
    has err 'left out 88 zones more than 512 deep'
    same "$(perfetto_events | awk '$1 == 1 { begins++ } $1 == 2 { ends++; last = $3 } END { print begins, ends, last }')" '512 512 1199000'
}

test_an_unfinished_zone_sorts_before_the_children_that_begin_with_it() {
    echo '[{"ph":"B","name":"main","ts":0}, {"ph":"X","name":"first","ts":0,"dur":10}, {"ph":"X","name":"inner","ts":0,"dur":10},
        {"ph":"X","name":"second","ts":10,"dur":10}, {"ph":"X","name":"empty","ts":0,"dur":0}]' >t.ztk
    exported chrome
    holds out '[.traceEvents[] | select(.ts) | "\(.ph) \(.name) \(.ts + 0)"]
        == ["B main 0", "B first 0", "B inner 0", "X empty 0", "E null 10", "E null 10", "X second 10"]'
    local zones='SELECT name, duration_ns, parent FROM zones ORDER BY 1'
    answers out "$zones" "$(rows t.ztk "$zones")"
}

test_counters_samples_and_scheduling_are_in_the_timeline() {
    record_arcade
    exported chrome
    holds out '[.traceEvents[] | select(.name == "counter: renders").args.count] | . == sort and last == 100'
    [[ $SANITIZER != thread ]] || skip sanitizer 'ThreadSanitizer is not sampled'
    need_sampling
    record --sample -- stacked_plain shares 100
    info t.ztk '.samples > 0 and .zones == 0'
    local samples running
    samples=$(jq .samples report.json)
    running=$(zonetick stats t.ztk --of scheduling --json | jq '[.rows[].running_ns] | add')
    exported chrome
    holds out "[.traceEvents[] | select(.cat == \"sample\")] | length == $samples and .[0].tid == .[0].pid
        and any(.name == \"heavy_loop\" and (.args.stack | contains(\" <- \")))"
    holds out '[.traceEvents[] | select(.name == "thread_name").args.name] == ["stacked_plain"]'
    answers out "SELECT sum(duration_ns) FROM spans WHERE name = 'running'" "$running"
    exported perfetto
    same "$(perfetto_events | grep -c '^3 ')" "$samples"
    protoc --decode_raw <out >decoded
    for expected in '23: "heavy_loop"' '23: "running"' '2: "scheduling"' '5: "stacked_plain"'; do
        has decoded "$expected"
    done
}

test_a_temporary_folder_that_fails_is_blamed() {
    seq 1200 | sed "s/.*/{\"ph\":\"X\",\"name\":\"a\",\"ts\":&,\"dur\":1}, {\"ph\":\"t\",\"cat\":\"request\",\"scope\":\"zonetick\",\"ts\":&,\"name\":\"$(printf %016000d 0)\"}/" >t.json
    exits 0 zonetick import t.json -o t.ztk
    TMPDIR=$PWD/missing exits 3 zonetick export t.ztk --format chrome -o again.json
    has err "cannot use a temporary file in $PWD/missing"
    lacks err again.json
}
