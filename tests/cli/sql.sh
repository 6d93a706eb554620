# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started, and record_arcade $first_ns
# zonetick sql. tests/convert/conversions.c checks its conditions and joins against a model.
# shellcheck source=tests/convert/lib.sh
source "$SOURCE/tests/convert/lib.sh"

for_ever='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'

question() {
    awk -v wanted="$1" '/^```$/ { inside = 0 } inside { print } /^```sql$/ { inside = ++seen == wanted }' "$SOURCE/docs/sql.md"
}

# The answers follow from the times in tests/convert/arcade.c.
test_the_ten_questions_of_the_manual() {
    record_arcade
    same "$(grep -c '^```sql$' "$SOURCE/docs/sql.md")" 10
    answers t.ztk "$(question 1)" 'physics 100 250000|render 100 200000|load 2 55000'
    answers t.ztk "$(question 2)" '4500 10500 55500'
    answers t.ztk "$(question 3)" 'boss.png 50000|tile.png 5000'
    answers t.ztk "$(question 4)" '10 1000|20 2000|30 3000|40 4000'
    answers t.ztk "$(question 5)" 'load 50000|physics 3000|render 2000|update 500'
    answers t.ztk "$(question 6)" 'update > render > load'
    answers t.ztk "$(question 7)" 'cache miss: boss.png load 50000'
    answers t.ztk "$(question 8)" '0 5960|1 5140'
    answers t.ztk "$(question 9)" 'physics 10 640'
    record -- subject crowded_lock 8
    answers t.ztk "$(question 10)" "$(zonetick stats t.ztk --of locks --json |
        jq -r '.rows | sort_by(-.wait_ns) | map("\(.name) \(if .wait_ns > 0 then .wait_ns else null end) \(.hold_ns)") | join("|")')"
}

test_tables_agree_with_the_reports() {
    record -- subject everything
    answers t.ztk 'SELECT name, count(*), sum(duration_ns), sum(self_ns), percentile(duration_ns, 90), file, line FROM zones GROUP BY 1' \
        "$(zonetick stats t.ztk --exact --json | jq -r '.rows | sort_by(.name)
            | map([.name, .count, .total_ns, .self_ns, .p90_ns, .file, .line] | join(" ")) | join("|")')"
    answers t.ztk 'SELECT time_ns, thread, thread_id, pid, zone, severity, text FROM messages ORDER BY 1' \
        "$(zonetick messages t.ztk --json | jq -r '.rows | map([.time_ns, .thread, .thread_id, .pid, .zone, .severity, .text]
            | map(tostring) | join(" ")) | join("|")')"
    answers t.ztk 'SELECT name, count(*) FROM frames GROUP BY 1' 'frame 9|tick 1'
    answers t.ztk "SELECT value FROM plots WHERE name = 'odd'" 'null|2.5'
    answers t.ztk "SELECT args FROM zones WHERE name = 'exact'" \
        '{"signed":-9223372036854775807,"unsigned":18446744073709551615,"real":0.1}'
    answers t.ztk "SELECT count(*), p.name FROM threads t JOIN processes p ON p.id = t.process_id" '3 subject'
    answers t.ztk "SELECT count(*) FROM zones z JOIN sites s ON s.id = z.site_id WHERE s.name = 'physics'" 10
    record_arcade
    answers t.ztk 'SELECT name, count, thread, may_be_short FROM counters' 'crashes 0 null 0|renders 100 main 0'
    answers t.ztk 'SELECT state, count(*), sum(duration_ns) FROM allocations GROUP BY 1' 'freed 90 230000|live 10 null'
    record -- subject requests
    answers t.ztk 'SELECT name, zone, count(*), count(duration_ns) FROM spans' 'queued accept 4 3'
    answers t.ztk "SELECT count(*) FROM zones, json_each(requests) WHERE value = '2'" 3
}

test_what_was_not_measured_is_null() {
    exits 137 zonetick record -o t.ztk -- subject die kill
    answers t.ztk "SELECT count(*), count(end_ns), count(self_ns), max(depth) FROM zones WHERE state = 'unfinished'" '3 0 0 2'
    holds rows.json '.unfinished_zones == 3'
    record -- subject skip_seen_late
    answers t.ztk "SELECT ifnull(parent, 'null') || '/' || name, count(*) FROM zones WHERE state = 'finished' GROUP BY 1" \
        "$(zonetick stats t.ztk --by parent --json | jq -r '.rows | map("\(.parent)/\(.name) \(.count)") | sort | join("|")')"
}

test_every_table_and_column_is_in_the_manual() {
    record -- subject work 1
    for name in $(rows t.ztk "SELECT table_name FROM schema WHERE table_name != 'schema' AND table_name NOT GLOB 'stats_*' UNION
        SELECT column_name FROM schema WHERE table_name != 'schema' AND table_name NOT GLOB 'stats_*'" | tr '|' ' '); do
        has "$SOURCE/docs/sql.md" "\`$name\`"
    done
}

test_a_report_takes_its_range_from_another_table() {
    record -- subject everything
    answers t.ztk "SELECT count(*), sum(s.count) FROM zones z, stats_zones(z.begin_ns, z.end_ns + 1, z.thread_id) s
        WHERE z.name = 'load_asset' AND s.name = z.name AND s.max_ns >= z.duration_ns AND s.from_ns = z.begin_ns" \
        "$(rows t.ztk "SELECT count(DISTINCT a.id), count(*) FROM zones a, zones b
            WHERE a.name = 'load_asset' AND b.name = a.name AND b.end_ns BETWEEN a.begin_ns AND a.end_ns")"
    answers t.ztk "SELECT count(*) FROM stats_zones a JOIN stats_zones(NULL, NULL, 'renamed') b USING (name)" 1
    exits 3 zonetick sql t.ztk "SELECT * FROM stats_zones('soon')"
    has err 'from_ns must be a number'
    exits 3 zonetick sql t.ztk "SELECT * FROM stats_locks WHERE only_thread = 'nobody'"
    has err 'no thread has the name or id "nobody"'
}

test_a_query_can_only_read_the_trace() {
    record -- subject work 1
    cp t.ztk before.ztk
    while read -r query; do
        exits 2 zonetick sql t.ztk "$query"
        has err 'may only read'
    done <<-'END'
		ATTACH 'other.db' AS other
		VACUUM INTO 'other.db'
		CREATE TABLE mine(a)
		CREATE TEMP VIEW mine AS SELECT 1
		CREATE VIRTUAL TABLE mine USING zonetick(0)
		DELETE FROM zones
		UPDATE sqlite_master SET name = 'x'
		DROP TABLE zones
		PRAGMA temp_store_directory = '.'
		SELECT * FROM pragma_database_list
		SELECT load_extension('./other')
		BEGIN
	END
    exits 2 zonetick sql t.ztk "SELECT readfile('before.ztk')"
    exits 2 zonetick sql t.ztk "SELECT 1; ATTACH 'other.db' AS other"
    [[ ! -e other.db ]] || fail 'a file was made'
    cmp t.ztk before.ztk
}

test_a_wrong_query_says_why() {
    record -- subject work 1
    while IFS='|' read -r status query cause; do
        exits "$status" zonetick sql t.ztk "$query" --json
        has err "$cause"
        same "$(cat out)" ''
    done <<-'END'
		2|SELEC 1|syntax error
		2|SELECT * FROM zone|FROM schema lists
		2|SELECT 1; SELECT 2|more than one statement
		2|  /* nothing */|is empty
		3|SELECT percentile(duration_ns, 101) FROM zones|from 0 to 100
		3|SELECT json('{')|malformed JSON
	END
}

test_a_long_query_can_be_cancelled() {
    record -- subject work 1
    exits 3 zonetick sql t.ztk "$for_ever SELECT count(*) FROM n" --timeout 0.05
    has err 'cancelled: it took longer than --timeout'
    start env --default-signal=INT zonetick sql t.ztk "$for_ever SELECT i FROM n WHERE i < 20000" --json >out 2>err
    eventually test -s out
    kill -INT "$started"
    finishes 130 "$started"
    has err 'the query was cancelled'
    holds out '.all_rows == false and (.rows | length > 0)'
}

test_names_and_values_stay_text_in_every_output() {
    record -- subject awkward_text
    local query=$'SELECT text AS "a""\033,", -5 AS n, 0.25 AS n, NULL AS "=x", x\'00ff\' AS b FROM messages -- a comment'
    zonetick sql t.ztk - --json <<<"$query;" >out
    holds out '.rows[0] == {"a\"\u001b,": "=1+1", n: -5, "n:2": 0.25, "=x": null, b: "00ff"} and .rows[6]["a\"\u001b,"] == "a\u0000b"'
    exits 0 zonetick sql t.ztk "$query" --csv
    same "$(head -n 2 out)" $'"a""\\x1b,",n,n:2,"\'=x",b\n"\'=1+1",-5,0.25,,"00ff"'
    exits 0 zonetick sql t.ztk "$query"
    lacks out $'\033'
    grep -qE '^=1\+1 +-5 +0.25 +n/a +00ff$' out || fail "$(cat out)"
}

test_each_tracepoint_is_a_table() {
    record -- fire_native shop types
    answers t.ztk 'SELECT id, customer, price, first FROM shop_order_placed' '7 Zoë 19.5 1|4294967295 null -0.25 0'
    answers t.ztk "SELECT options FROM shop_order_changed WHERE state = 'Refunded'" 'Gift|Express'
    answers t.ztk 'SELECT sum(value) FROM shop_order_packed, json_each(size_mm)' 40
    answers t.ztk 'SELECT ull, ll + 9223372036854775807 FROM types_large' '18446744073709551615 -1'
    answers t.ztk 'SELECT count(*) FROM shop_shop_opened' 1
    answers t.ztk 'SELECT z.name, z.args, w.l FROM shop_wide w JOIN zones z ON z.id = w.zone_id' 'checkout {"cart":-5,"lane":200} 0.5'
}

test_a_replay_with_many_rows_goes_through_a_file() {
    awk 'BEGIN { for (i = 0; i < 2000; i++) printf "{\"ph\":\"b\",\"name\":\"s\",\"id\":%d,\"ts\":0,\"args\":{\"text\":\"%9000d\"}}\n", i, i }' >t.json
    exits 0 zonetick import t.json -o t.ztk
    answers t.ztk "SELECT count(*), sum(span_id = CAST(text AS INTEGER)) FROM spans" '2000 2000'
    TMPDIR=$PWD/missing exits 3 zonetick sql t.ztk 'SELECT count(*) FROM spans'
    has err 'TMPDIR can name another folder'
}

test_conditions_narrow_a_replay_and_find_metadata() {
    seq 3000 | sed 's/.*/{"ph":"b","name":"s&","id":1,"tid":&,"ts":&0}{"ph":"e","id":1,"tid":&,"ts":&5}/' >t.json
    answers t.json 'SELECT count(*), min(thread_id) FROM spans WHERE end_ns >= 5115000 AND begin_ns < 20000000' '1489 512'
    answers t.json "SELECT count(*) FROM spans CROSS JOIN threads t ON t.id = track_id CROSS JOIN sites s ON s.id = site_id
        WHERE s.name = 's' || t.thread_id" 3000
    answers t.json 'SELECT count(*) FROM sites WHERE id IN (0, -1, 1, 99999)' 1
}

test_a_condition_on_text_follows_its_collation() {
    record_arcade
    while IFS='|' read -r condition count; do
        answers t.ztk "SELECT count(*), (SELECT count(*) FROM zones WHERE +$condition) FROM zones WHERE $condition" "$count $count"
    done <<-'END'
		name IN (SELECT 'LOAD' COLLATE NOCASE)|2
		name IN (SELECT 'LOAD' COLLATE NOCASE UNION ALL SELECT 'load')|2
		name IN (SELECT 'load  ' COLLATE RTRIM)|2
		name IN (SELECT 'LOAD')|0
		name IN ('load', 'Render', NULL, 7) AND name LIKE '%a%'|2
		name IN ('load', 'render') AND name IN ('render', 'update')|100
		name = 'LOAD' COLLATE NOCASE|2
		thread IN (SELECT 'MAIN' COLLATE NOCASE)|302
		thread = 'MAIN'|0
		thread IN (SELECT 'main' WHERE 0)|0
	END
}
