# shellcheck shell=bash disable=SC2016 # SQL and jq have dollar signs too
# Chrome's trace JSON, as its producers write it.
# shellcheck source=tests/convert/lib.sh
source "$SOURCE/tests/convert/lib.sh"

# Imports standard input as t.ztk, and expects just these repairs and skips.
imports() {
    cat >t.json
    exits 0 zonetick import t.json -f -o t.ztk --json
    holds out "counts(.kind) == ${1:-{\}}"
}

two_zones='{"ph":"X","name":"é😀","pid":1,"tid":2,"ts":10,"dur":5},
{"ph":"X","name":"b","pid":1,"tid":2,"ts":11,"dur":1.5}'

test_public_traces_have_the_right_zones() {
    local folder=$SOURCE/../shared/traces count=0
    [[ -d $folder ]] || skip public_traces "there are none in $folder"
    while read -r file zones total; do
        exits 0 zonetick import "$folder/$file" -f -o t.ztk
        info t.ztk ".complete and .zones == $zones and .lost_events == 0 and .problems == []"
        stats t.ztk "([.rows[].total_ns] | add // 0) == $total"
        exits 0 zonetick export t.ztk --format chrome -f -o again.json
        stats again.json "([.rows[].count] | add // 0) == $zones and ([.rows[].total_ns] | add // 0) == $total"
        count=$((count + 1))
    done < <(sed -n 's/^| `\([^`]*\)` | \([0-9]*\) | \([0-9]*\) |.*/\1 \2 \3/p' "$folder/README.md")
    ((count >= 7)) || fail "only $count traces"
    answers "$folder/clang19-time-trace.json" "SELECT count(*), sum(text LIKE 'detail: %') FROM spans" '107 107'
    answers "$folder/node-trace.log" 'SELECT count(*), count(duration_ns) FROM spans' '37 1'
    answers "$folder/bazel-queuing.json.gz" "SELECT count(*), (SELECT count(*) FROM plots) FROM zones z
        JOIN threads t ON t.id = z.track_id WHERE t.kind = 'lane'" '950 3369'
    answers "$folder/pytorch-alexnet.json.gz" 'SELECT max(length(name)) FROM zones' 5123
}

test_every_wrapping_gives_the_same_zones() {
    echo "[$two_zones]" >bare
    echo "{\"before\":{\"traceEvents\":1,\"ph\":2},\"about\":\"ph\",\"traceEvents\":[$two_zones],\"after\":[1]}" >object
    echo "[$two_zones," >unclosed
    echo "[$two_zones,]" >spare_comma
    echo "[$two_zones,{}]" >empty_last
    sed 's/,$//; s/^{/{"args":{"traceEvents":[]},"cat":"traceEvents",/' <<<"$two_zones" >lines
    echo "[${two_zones/\},/\}][}]" >two_arrays
    { printf '\357\273\277' && sed 's/$/\r/' object; } >marked
    { printf '\377\376' && iconv -f UTF-8 -t UTF-16LE object; } >little
    { printf '\376\377' && iconv -f UTF-8 -t UTF-16BE object; } >big
    { cat unclosed && head -c 100 /dev/zero; } >zeros
    gzip <marked >packed
    { head -c 70 object | gzip && tail -c +71 object | gzip; } >members
    zstd <little >a.zst
    xz <marked >a.xz
    { printf '\377\376\0\0' && iconv -f UTF-8 -t UTF-32LE object; } >wide
    mkdir -p folder __MACOSX && cp object folder && echo more >__MACOSX/._object
    zip -qr zipped.zip folder __MACOSX
    tar -czf tarred folder
    for file in a.zst a.xz wide zipped.zip tarred bare object unclosed spare_comma empty_last lines two_arrays marked little big zeros packed members; do
        answers $file 'SELECT name, begin_ns, duration_ns, parent FROM zones ORDER BY 2' 'é😀 0 5000 null|b 1000 1500 é😀'
        holds rows.json '.complete and .lost_events == 0'
        lacks rows.err skipped
    done
    zonetick import - -o piped.ztk <packed 2>err
    info piped.ztk '.zones == 2'
    imports <<<'{"traceEvents": []}'
    info t.ztk 'clean and .zones == 0'
}

test_a_file_that_is_cut_short_is_incomplete() {
    imports '{cut_short: 1}' <<<"[$two_zones,{\"ph\":\"X\",\"na"
    holds out '.complete == false and .zones == 2'
    imports '{cut_short: 1}' <<<"{\"traceEvents\":[$two_zones"
    info t.ztk '.complete == false and .zones == 2 and (.note | contains("cut_short"))'
    seq 20000 | sed 's/.*/{"ph":"X","name":"&","ts":&,"dur":1},/; 1s/^/[/' | gzip >whole.gz
    head -c 50000 whole.gz | imports '{cut_short: 1}'
    holds out ".zones == $(head -c 50000 whole.gz | { gzip -d 2>/dev/null || true; } | grep -c '}')"
}

test_times_are_exact() {
    imports <<-'END'
		[{"ph":"X","name":"a","ts":1695835542481129.001,"dur":"0.003"},
		 {"ph":"X","name":"b","ts":"1695835542481129.0024","dur":1.5e-3},
		 {"ph":"X","name":"c","ts":1.695835542481130007e15,"dur":9007199254740.993}]
	END
    answers t.ztk "SELECT begin_ns, '' || duration_ns FROM zones ORDER BY name" '0 3|1 2|1006 9007199254740993'
    info t.ztk '.started == "2023-09-27T17:25:42Z"'
    imports <<<'[{"ph":"X","name":"a","ts":-5.5,"dur":1},{"ph":"X","name":"b","ts":2,"dur":0}]'
    answers t.ztk 'SELECT begin_ns, duration_ns FROM zones ORDER BY name' '0 1000|7500 0'
    info t.ztk '.started == null and .clock == "unknown" and .timer_resolution_ns == null'
    # Nanoseconds since 1970, where microseconds belong.
    imports <<<'[{"ph":"B","name":"a","ts":1695835542481129001},{"ph":"E","ts":1695835542481129004}]'
    answers t.ztk 'SELECT duration_ns FROM zones' 3000
}

test_zones_that_meet_between_nanoseconds_do_not_cross() {
    imports <<-'END'
		[{"ph":"X","name":"outer","ts":1.0004,"dur":1.0004}, {"ph":"X","name":"inner","ts":1.5006,"dur":0.5002},
		 {"ph":"X","name":"first","ts":3.0006,"dur":1.0006}, {"ph":"X","name":"next","ts":4.0012,"dur":1}]
	END
    answers t.ztk 'SELECT name, begin_ns, end_ns, parent FROM zones ORDER BY 2' \
        'outer 0 1001 null|inner 501 1001 outer|first 2001 3001 null|next 3001 4001 null'
}

test_whole_ids_with_a_point_and_metadata_with_no_events() {
    imports <<-'END'
		[{"ph":"M","name":"num_cpus","pid":0,"args":{"number":8}}, {"ph":"M","name":"thread_name","pid":7,"tid":8,"args":{"name":"main"}},
		 {"ph":"X","name":"a","pid":7.0,"tid":8.00,"ts":0,"dur":1}, {"ph":"X","name":"b","pid":7,"tid":"8.01","ts":0,"dur":1}]
	END
    answers t.ztk 'SELECT pid, name, thread_id FROM threads' '7 main 8|7 thread 8.01 0'
    info t.ztk '[.app_info[].text] == ["num_cpus.number: 8"]'
}

test_details_that_are_omitted_are_counted() {
    imports '{thread_time: 2, color: 1, stack: 2, instant_scope: 2}' <<-'END'
		[{"ph":"X","name":"a","ts":0,"dur":9,"tts":1,"tdur":2,"cname":"good","sf":1,"args":{"cname":1}},
		 {"ph":"i","name":"b","ts":1,"tts":1,"s":"g","stack":["0x1"]}, {"ph":"i","name":"c","ts":2,"s":"p"},
		 {"ph":"i","name":"d","ts":3,"s":"t","args":{"tts":1}}]
	END
    holds out '[.repaired, .skipped, .omitted, .lost_events] == [0, 0, 7, 0]'
    has err 'omitted 1: colours'
    info t.ztk '.zones == 1 and .messages == 3 and (.note | contains("omitted thread_time: 2"))'
}

test_ids_names_and_metadata() {
    imports <<-'END'
		{"otherData":{"build":"abc"},"traceEvents":[
		{"ph":"X","name":"a","pid":"7","tid":8,"ts":0,"dur":1}, {"ph":"X","name":"b","pid":7,"tid":"8","ts":1,"dur":1},
		{"ph":"X","name":"c","pid":7,"tid":-1,"ts":0,"dur":1}, {"ph":"X","name":"d","pid":"GPU","tid":"stream","ts":0,"dur":1},
		{"ph":"X","name":"e","ts":0,"dur":1},
		{"ph":"M","name":"process_name","pid":7,"args":{"name":"app"}},
		{"ph":"M","name":"process_labels","pid":7,"args":{"labels":"CPU"}},
		{"ph":"M","name":"thread_name","pid":7,"tid":8,"args":{"name":"main"}},
		{"ph":"M","name":"thread_sort_index","pid":7,"tid":8,"args":{"sort_index":"1"}},
		{"ph":"M","name":"num_cpus","pid":7,"args":{"number":4}}]}
	END
    answers t.ztk 'SELECT process, pid, name, thread_id FROM threads' \
        'app (CPU) 7 thread -1 0|app (CPU) 7 main 8|GPU 0 stream 0|process 0 0 thread 0 0'
    stats t.ztk --thread main 'counts == {a: 1, b: 1}'
    info t.ztk '[.app_info[].text] == ["num_cpus.number: 4", "otherData.build: abc"]'
}

test_arguments_are_kept() {
    imports '{instant_scope: 1}' <<-'END'
		[{"ph":"B","name":"a","cat":"io","ts":0,"args":{"n":-3,"big":18446744073709551615,"r":0.5,"s":"x\ny",
		   "data":{"url":"u","deep":{"on":true}},"list":[1,{"k":"\""},[]],"none":null}},
		 {"ph":"E","ts":5,"args":{"n":4}}, {"ph":"i","name":"tick","ts":2,"s":"g","args":{"n":1,"s":"x"}}]
	END
    answers t.ztk 'SELECT function, args FROM zones' \
        'io {"n":4,"big":18446744073709551615,"r":0.5,"s":"x\u000ay","data.url":"u","data.deep.on":"true","list":"[1,{\"k\":\"\\\"\"},[]]","none":"null"}'
    stats t.ztk --by value:data.url '.rows[0].value == "u"'
    messages t.ztk '[.rows[] | [.text, .zone, .time_ns]] == [["tick (n: 1, s: x)", "a", 2000]]'
    exits 0 zonetick export t.ztk --format chrome -o again.json
    holds again.json '.traceEvents[] | select(.ph == "X") | [.cat, .args.s, .args.n] == ["io", "x\ny", 4]'
}

test_counters_become_plots() {
    imports '{counter_without_number: 1}' <<-'END'
		[{"ph":"C","name":"cpu","pid":1,"ts":1,"args":{"load":"1.5"}},
		 {"ph":"C","name":"heap","pid":1,"ts":1,"args":{"used":1,"free":2,"note":"high"}},
		 {"ph":"C","name":"queue","pid":1,"id":"0x2","ts":1,"args":{"n":3}},
		 {"ph":"C","name":"files","pid":1,"ts":1,"args":{"n":4}}, {"ph":"C","name":"files","pid":2,"ts":1,"args":{"n":5}}]
	END
    answers t.ztk 'SELECT name, value FROM plots ORDER BY 2' \
        'heap: used 1|cpu 1.5|heap: free 2|queue[0x2] 3|files (process 1) 4|files (process 2) 5'
}

test_async_events_become_spans() {
    imports '{async_without_end: 1, async_without_begin: 1}' <<-'END'
		[{"ph":"b","cat":"c","name":"nested","id":0,"ts":2,"args":{"file":"inner"}}, {"ph":"e","cat":"c","name":"nested","id":0,"ts":3},
		 {"ph":"b","cat":"c","name":"nested","id":0,"ts":1,"args":{"file":"outer"}}, {"ph":"e","cat":"c","name":"nested","id":0,"ts":9},
		 {"ph":"S","cat":"c","name":"across","id":"0x10","pid":1,"ts":1}, {"ph":"T","cat":"c","name":"step","id":"0x10","ts":2},
		 {"ph":"F","cat":"c","name":"across","id":"0x10","pid":2,"tid":5,"ts":5,"args":{"code":200}},
		 {"ph":"b","cat":"c","name":"local","id2":{"local":"x"},"pid":1,"ts":1},
		 {"ph":"e","cat":"c","name":"local","id2":{"local":"x"},"pid":2,"ts":2},
		 {"ph":"b","cat":"c","name":"no name","id":4,"ts":1}, {"ph":"e","cat":"c","id":4,"ts":7}]
	END
    answers t.ztk 'SELECT name, duration_ns, text FROM spans ORDER BY 1, 2' \
        'across 4000 code: 200|local null null|nested 1000 file: inner|nested 8000 file: outer|no name 6000 null'
    answers t.ztk "SELECT span_id FROM spans WHERE name = 'across'" 16
    stats t.ztk --of spans --by text --name nested 'counts(.text) == {"file: inner": 1, "file: outer": 1}'
    info t.ztk '.problems == [] and .messages == 1'
    exits 0 zonetick merge t.ztk -o merged.ztk
    answers merged.ztk 'SELECT count(text) FROM spans' 3
}

test_async_events_of_one_moment_pair_in_any_order() {
    imports <<-'END'
		[{"ph":"b","name":"again","id":1,"ts":2}, {"ph":"e","name":"again","id":1,"ts":4},
		 {"ph":"b","name":"again","id":1,"ts":1}, {"ph":"e","name":"again","id":1,"ts":2},
		 {"ph":"e","name":"empty","id":2,"ts":5}, {"ph":"b","name":"empty","id":2,"ts":5},
		 {"ph":"b","name":"source","id":0,"ts":6,"args":{"file":"inner"}}, {"ph":"e","name":"source","id":0,"ts":7},
		 {"ph":"b","name":"source","id":0,"ts":6,"args":{"file":"outer"}}, {"ph":"e","name":"source","id":0,"ts":9}]
	END
    answers t.ztk 'SELECT name, duration_ns, text FROM spans ORDER BY 1, 2' \
        'again 1000 null|again 2000 null|empty 0 null|source 1000 file: inner|source 3000 file: outer'
    # In order, an end is of what began before it.
    imports '{async_without_begin: 1}' <<-'END'
		[{"ph":"e","name":"a","id":1,"ts":1}, {"ph":"b","name":"a","id":1,"ts":1}, {"ph":"b","name":"a","id":1,"ts":2},
		 {"ph":"e","name":"a","id":1,"ts":2}, {"ph":"e","name":"a","id":1,"ts":9}]
	END
    answers t.ztk 'SELECT duration_ns FROM spans ORDER BY 1' '0|8000'
}

test_instants_and_async_events_carry_flows_too() {
    imports <<-'END'
		[{"ph":"X","name":"post","ts":0,"dur":2}, {"ph":"i","name":"i","ts":1,"bind_id":5,"flow_out":true},
		 {"ph":"X","name":"run","ts":3,"dur":3}, {"ph":"b","name":"s","id":1,"ts":4,"bind_id":5,"flow_in":true},
		 {"ph":"e","name":"s","id":1,"ts":5}]
	END
    answers t.ztk 'SELECT name, requests FROM zones ORDER BY 1' 'post ["flow 5"]|run ["flow 5"]'
}

test_flows_become_requests() {
    imports '{flow_without_start: 1, flow_without_finish: 1, flow_without_zone: 1}' <<-'END'
		[{"ph":"X","name":"post","tid":1,"ts":0,"dur":2}, {"ph":"s","name":"f","id":1,"tid":1,"ts":1},
		 {"ph":"X","name":"around","tid":2,"ts":2,"dur":8}, {"ph":"f","name":"f","id":1,"tid":2,"ts":3,"args":{"queued":2}},
		 {"ph":"X","name":"next","tid":2,"ts":4,"dur":1},
		 {"ph":"X","name":"again","tid":1,"ts":6,"dur":1}, {"ph":"s","name":"f","id":1,"tid":1,"ts":6},
		 {"ph":"f","name":"f","id":1,"tid":2,"ts":8,"bp":"e"},
		 {"ph":"X","name":"out","tid":3,"ts":1,"dur":1,"bind_id":"0x1","flow_out":true},
		 {"ph":"X","name":"in","tid":3,"ts":9,"dur":1,"bind_id":"0x1","flow_in":true},
		 {"ph":"X","name":"orphan","tid":4,"ts":0,"dur":9}, {"ph":"f","name":"f","id":2,"tid":4,"ts":1,"bp":"e"},
		 {"ph":"s","name":"f","id":3,"tid":5,"ts":1}]
	END
    answers t.ztk "SELECT group_concat(name) AS names FROM (SELECT name, value FROM zones, json_each(requests) ORDER BY name)
        GROUP BY value ORDER BY names" 'again,around|in,out|next,post|orphan'
    answers t.ztk "SELECT requests FROM zones WHERE name IN ('post', 'again', 'out') ORDER BY name" '["flow 1 #2"]|["flow 0x1"]|["flow 1"]'
    answers t.ztk 'SELECT name, args FROM zones WHERE args NOT NULL' 'next {"flow.queued":2}'
}

test_zones_that_cross_go_on_lanes() {
    imports '{crossing: 2}' <<-'END'
		[{"ph":"X","name":"c","tid":1,"ts":6,"dur":10}, {"ph":"X","name":"a","tid":1,"ts":0,"dur":10},
		 {"ph":"X","name":"b","tid":1,"ts":5,"dur":10}, {"ph":"X","name":"d","tid":1,"ts":7,"dur":1}]
	END
    answers t.ztk 'SELECT z.name, duration_ns, self_ns, kind FROM zones z JOIN threads t ON t.id = track_id ORDER BY 1' \
        'a 10000 9000 thread|b 10000 10000 lane|c 10000 10000 lane|d 1000 1000 thread'
    info t.ztk '.threads == 1 and .zones == 4'
    stats t.ztk --thread 1 '.rows | length == 4'
    exits 0 zonetick stats t.ztk
    has out 'self times overlap'
    stats t.ztk .self_times_overlap
}

test_equal_zones_nest_as_their_producer_orders_them() {
    local inner='{"ph":"X","name":"inner","ts":1,"dur":2}' outer='{"ph":"X","name":"outer","ts":1,"dur":2}'
    local all='{"ph":"X","name":"all","ts":0,"dur":9}'
    for order in "$all,$outer,$inner" "$inner,$outer,$all"; do
        imports <<<"[$order]"
        stats t.ztk --by parent 'parents == {"null/all": 1, "all/outer": 1, "outer/inner": 1}'
    done
}

test_each_repair_and_skip_is_counted() {
    imports '{mended_json: 5, begin_without_end: 1, no_duration: 2, end_name_differs: 1, no_name: 1, unreadable: 3,
        no_time: 2, not_an_event: 3, end_without_begin: 1, sample: 1, object: 2, memory_dump: 1, other_phase: 2, section: 1}' <<-'END'
		{"samples":[{"sf":1}],"stackFrames":{},"traceEvents":[
		{"ph":"X","name":"nan","tid":1,"ts":0,"dur":1,"args":{"x":NaN,}},
		{"ph":"X","name":"C:\dir\x","tid":1,"ts":1,"dur":1},
		{"ph":"X","name":"say "hi" twice","tid":1,"ts":2,"dur":1},
		{"ph":"X","name":"two
		lines","tid":1,"ts":3,"dur":1},
		{"ph":"X","name":"half\ud83dx \ud83d\ude00","tid":1,"ts":4,"dur":1},
		{"ph":"X","name":"never closed,"tid":1,"ts":5,"dur":1},
		{"ph":"X","name":"torn","ts":5,
		{"ph":"X","tid":1,"ts":6,"dur":1},
		{"ph" "X"}, 17, "text", {"name":"no phase"},
		{"ph":"X","name":"x"}, {"ph":"X","name":"x","ts":"soon"},
		{"ph":"X","name":"open","tid":2,"ts":1}, {"ph":"X","name":"open","tid":3,"ts":1,"dur":-1}, {"ph":"B","name":"open","tid":4,"ts":1},
		{"ph":"E","tid":5,"ts":0}, {"ph":"B","name":"one","tid":5,"ts":1}, {"ph":"E","name":"other","tid":5,"ts":2},
		{"ph":"P","ts":1}, {"ph":"N","ts":1}, {"ph":"O","ts":1}, {"ph":"v","ts":1}, {"ph":"c","ts":1}, {"ph":"??","ts":1}]}
	END
    has err 't.json: skipped 3: events that are not JSON'
    answers t.ztk 'SELECT name FROM zones WHERE thread_id = 1 ORDER BY begin_ns' \
        $'nan|C:\\dir\\x|say "hi" twice|two\nlines|half\xef\xbf\xbdx \xf0\x9f\x98\x80|(unnamed)'
    info t.ztk '.complete and .zones == 7 and .unfinished_zones == 3 and .lost_events == 5
        and .losses == [{cause: "imported", count: 5}] and (.note | contains("skipped sample: 1"))'
    # The manual has every kind.
    sed -n 's/^ *\[\(REPAIR\|SKIP\|OMIT\)_[A-Z_]*\] = {"\([a-z_]*\)".*/\2/p' "$SOURCE/src/convert/import/import.c" >kinds
    (($(wc -l <kinds) > 20)) || fail 'the kinds were not found'
    while read -r kind; do has "$SOURCE/docs/import.md" "\`$kind\`"; done <kinds
}

test_what_is_too_large_is_cut_or_skipped() {
    filler() { head -c "$1" /dev/zero | tr '\0' x; }
    {
        echo "[{\"ph\":\"X\",\"name\":\"long\",\"ts\":0,\"dur\":1,\"args\":{\"a\":\"$(filler 20000)\",\"b\":1}},"
        printf '{"ph":"X","name":"huge","ts":1,"dur":1,"args":{"a":"' && filler 17500000 && echo '"}},'
        echo '{"ph":"X","name":"after","ts":2,"dur":1}]'
    } | imports '{text_cut: 1, too_large: 1}'
    answers t.ztk "SELECT name, length(text), substr(text, -5), json_extract(args, '\$.b') FROM zones" \
        'long 16392 [cut] 1|after null null null'
}

test_every_command_takes_such_a_file() {
    echo "[$two_zones,{\"ph\":\"i\",\"name\":\"m\",\"ts\":12}]" | gzip >a.json.gz
    mkdir scratch
    export TMPDIR=$PWD/scratch
    info a.json.gz '.zones == 2'
    stats a.json.gz --from 3us 'counts == {"é😀": 1}'
    messages a.json.gz '.rows[0].text == "m"'
    exits 0 zonetick export a.json.gz --format folded -o -
    same "$(cat out)" $'é😀 3500\né😀;b 1500'
    exits 0 zonetick trim a.json.gz --to 3us -o cut.ztk
    info cut.ztk '.zones == 1 and .unfinished_zones == 1'
    echo '[{"ph":"X","name":"later","ts":30,"dur":1}]' >b.json
    exits 0 zonetick merge a.json.gz b.json -o both.ztk
    answers both.ztk "SELECT begin_ns FROM zones WHERE name = 'later'" 20000
    exits 0 zonetick explain a.json.gz é😀
    exits 0 zonetick check a.json.gz --zone b
    exits 0 zonetick diff a.json.gz --vs a.json.gz
    same "$(ls scratch)" ''
    TMPDIR=$PWD/missing exits 3 zonetick info a.json.gz
    has err 'TMPDIR can name another folder'
}

test_other_files_are_refused_with_their_cause() {
    record -- subject work 1
    echo '{"name": "a package"}' >package.json
    echo '[1, 2]' >numbers.json
    seq 100 | gzip >text.gz
    printf 'tr\375P\1\2some blocks' >capture
    echo 'a later format' >new.tracy
    echo '{"traceEvents":[{"ph":"X"' >short.json
    printf '\n// saved from the log\n[%s]' "$two_zones" >comment.json
    printf '[\n{"ph":"X","name":"a\\":1,2","args":{"list":[1,2]},\n"ts": -10,5,"dur":2}]' >commas.json
    echo "[$two_zones]" | tee a.json >b.json
    zip -q two.zip a.json b.json
    zip -q -P secret locked.zip a.json
    while read -r file cause; do
        for command in 'import -o x.ztk' stats; do
            # shellcheck disable=SC2086 # a list of words
            exits 3 zonetick $command "$file"
            has err "$file"
            has err "$cause"
        done
    done <<-'END'
		package.json no "traceEvents" array
		numbers.json not a Chrome trace
		comment.json text before its JSON, from line 2
		commas.json line 3 has a number with a decimal comma
		two.zip several files
		locked.zip assphrase
		text.gz holds no JSON
		short.json before its first whole event
		capture Tracy's file format, which changes between releases, is not supported
		new.tracy Tracy's file format, which changes between releases, is not supported
		missing.json No such file
	END
    exits 3 zonetick import t.ztk -o x.ztk
    has err 'a zonetick trace already'
    [[ ! -e x.ztk ]] || fail 'an output was left'
    echo "[$two_zones]" >t.json
    exits 3 zonetick import t.json -o t.ztk
    has err 'add -f'
    exits 3 zonetick import t.json -o /dev/full
    has err 'No space left'
    exits 2 zonetick import t.json
}

test_progress_shows_on_a_terminal() {
    echo "[$two_zones]" >t.json
    TERM=xterm script -qec 'zonetick import t.json -o t.ztk' /dev/null >seen </dev/null
    has seen 'importing: reading, 100% of'
    exits 0 zonetick import t.json -f -o t.ztk
    lacks err $'\033'
}

# Such names pack so well that a reader could take the trace for one made to fill its memory.
test_names_past_the_limit_are_kept_as_text() {
    seq 2200 | sed "s/.*/{\"ph\":\"X\",\"name\":\"$(head -c 16000 /dev/zero | tr '\0' x)&\",\"ts\":&,\"dur\":1}/" >t.json
    exits 0 zonetick import t.json -o t.ztk --json
    answers t.ztk "SELECT count(DISTINCT ifnull(text, name)), count(text) = sum(name = '(too many names)'), count(text) FROM zones" \
        "2200 1 $(jq '.rows[] | select(.kind == "too_many_names").count' out)"
    holds rows.json .complete
}

test_damage_to_a_compressed_file_shows() {
    seq 100000 | sed 's/.*/{"ph":"X","name":"z","ts":&,"dur":1},/; 1s/^/[/; $s/,$/]/' >whole
    for packer in gzip zstd xz; do
        $packer -1 <whole >packed
        head -c -9 packed | imports '{cut_short: 1}'
        holds out '.zones > 90000'
    done
    # Only its checksum tells.
    gzip <whole >packed
    printf XX | dd of=packed bs=1 seek=$(($(stat -c %s packed) - 7)) conv=notrunc 2>/dev/null
    imports '{cut_short: 1}' <packed
}

test_a_skipped_event_is_found_by_its_line() {
    { seq 5000 | sed 's/.*/{"ph":"X","name":"z","ts":&,"dur":1},/; 1s/^/[/' &&
        echo '{"ph":"X","name":"blur","ts":1,"dur":5,"args":{"fill":0,25,"rows":8}}]'; } | imports '{unreadable: 1}'
    has err 'line 5001 has a number with a decimal comma'
    imports '{not_an_event: 2}' <<-'END'
		[{"ph":"X","name":"kept","ts":1,"dur":1},
		 // {"ph":"X","name":"not","ts":2,"dur":1},
		 /* {"ph":"X","name":"nor","ts":3,"dur":1}, */ {"ph":"X","name":"too","ts":4,"dur":1}]
	END
    stats t.ztk 'counts == {kept: 1, too: 1}'
}

# halves REPAIRS ZONES EVENT...: each event is its phase, its time and perhaps its name.
halves() {
    printf '%s\n' "${@:3}" | jq -Rc 'split(" ") | {ph: .[0], ts: (.[1] | tonumber), name: .[2]}' | imports "$1"
    answers t.ztk 'SELECT name, duration_ns / 1000 FROM zones ORDER BY 1, 2' "$2"
}

test_begins_and_ends_of_one_moment_pair_by_name() {
    halves '{}' 'blip 0|request 900' 'B 0 request' 'E 100 blip' 'B 100 blip' 'E 900'
    halves '{}' 'blip 0|later 5' 'E 100 blip' 'B 100 blip' 'B 200 later' 'E 205'
    # A file that starts inside a zone.
    halves '{end_without_begin: 1}' 'frame 16' 'E 100 frame' 'B 100 frame' 'E 116 frame'
    halves '{end_name_differs: 1}' 'next 3|one 1' 'B 1 one' 'E 2 other' 'B 2 next' 'E 5 next'
}

test_the_files_order_pairs_them_where_it_is_sound() {
    halves '{crossing: 1}' 'read 500|write 350' 'B 0 read' 'E 500' 'B 450 write' 'E 800'
    halves '{crossing: 1, begin_without_end: 1}' 'main null|read 500|write 350' 'B 0 main' 'B 450 write' 'E 800' 'B 0 read' 'E 500'
    halves '{out_of_order: 1}' 'inner 3|outer 10' 'B 0 outer' 'B 2 inner' 'E 10' 'E 5'
}

test_a_rounding_error_does_not_make_zones_cross() {
    imports '{rounding: 2}' <<-'END'
		[{"ph":"X","name":"step","ts":0,"dur":1000}, {"ph":"X","name":"layer","ts":10,"dur":990.001},
		 {"ph":"X","name":"multiply","ts":20,"dur":400.001}, {"ph":"X","name":"add","ts":420,"dur":500}]
	END
    answers t.ztk 'SELECT name, self_ns, parent FROM zones ORDER BY begin_ns' \
        'step 10000 null|layer 90000 step|multiply 400000 layer|add 500000 layer'
    local parent='{"ph":"X","name":"parent","ts":0,"dur":1000}'
    imports '{rounding: 1}' <<<"[$parent, "'{"ph":"X","name":"child","ts":10,"dur":991}]'
    imports '{rounding: 2}' <<-'END'
		[{"ph":"X","name":"early","ts":0,"dur":500}, {"ph":"X","name":"step","ts":1,"dur":999}, {"ph":"X","name":"layer","ts":1,"dur":699}]
	END
    answers t.ztk 'SELECT name, self_ns, parent FROM zones ORDER BY depth' 'step 300000 null|layer 200000 step|early 500000 layer'
    # Too much of the zone; and more than the last digit of this file.
    imports '{crossing: 1}' <<<"[$parent, "'{"ph":"X","name":"child","ts":995,"dur":6}]'
    imports '{crossing: 1}' <<<"[$parent, "'{"ph":"X","name":"child","ts":10.5,"dur":990.5}]'
}

test_source_lines_are_kept_and_repeated_arguments_count_once() {
    imports <<-'END'
		[{".file":"src/disk.rs",".line":30,"args":{"rows":"12"},"name":"load","ph":"B","ts":0},
		 {".file":"src/disk.rs",".line":30,"args":{"rows":"12","ok":true},"name":"load","ph":"E","ts":100},
		 {".file":"src/disk.rs",".line":90,"args":{"rows":"9"},"name":"load","ph":"B","ts":200},
		 {".file":"src/disk.rs",".line":90,"args":{"rows":"9"},"name":"load","ph":"E","ts":900},
		 {".file":"src/net.rs",".line":7.0,"args":{"to":"a"},"name":"send","ph":"b","id":1,"ts":1},
		 {".file":"src/net.rs",".line":7,"args":{"to":"a"},"name":"send","ph":"e","id":1,"ts":2}]
	END
    answers t.ztk 'SELECT file, line, text FROM zones UNION ALL SELECT file, line, text FROM spans' \
        $'src/disk.rs 30 rows: 12\nok: true|src/disk.rs 90 rows: 9|src/net.rs 7 to: a'
}
