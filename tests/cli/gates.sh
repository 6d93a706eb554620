# shellcheck shell=bash
# What check and diff must not pass, and what they must not fail.

# side NAME SCRIPT [OPTION...]: three runs, which differ by a little noise where the script says NOISE.
side() {
    for noise in 0 1 2; do
        play "$1$noise.ztk" "${2//NOISE/$noise}" "${@:3}"
    done
}

# gate STATUS NEW EXPRESSION [OPTION...] compares a side with `base`.
gate() {
    exits "$1" zonetick diff base?.ztk --vs "$2"?.ztk --fail-above 10 --json "${@:4}"
    holds out ".passed == ($1 == 0) and ($3)"
}

usual=$(repeat 10 '(load 2000 NOISE ) (query 2000 NOISE )')

test_diff_fails_on_a_hang_on_more_calls_and_on_a_new_name() {
    side base "$usual"
    side same "$usual"
    gate 0 same '.regressions == 0'
    side hang "$usual (query 500000 .0"
    gate 1 hang 'row("query") | .regression and .verdict == "never ended"'
    side calls "$(repeat 10 "(load 2000 ) $(repeat 20 '(query 2000 NOISE )')")"
    gate 1 calls '(row("query") | .regression and .verdict == "more calls") and (row("load").regression | not)'
    side renamed "$(repeat 10 '(load 2000 ) (run_query 20000 NOISE )')"
    gate 1 renamed 'row("run_query") | .verdict == "slower under a new name" and .regression'
    side split "$(repeat 10 '(load 2000 ) (plan 9000000 NOISE ) (plan 9000000 )')"
    gate 1 split 'row("plan").verdict == "appeared" and row("(all zones)").regression'
    side moved "$(repeat 10 '(load 2000 ) (run_query 2000 NOISE )')"
    gate 0 moved 'row("query").verdict == "vanished"'
}

test_diff_fails_on_a_median_that_the_means_hide() {
    local run=0 stall
    for stall in 2000:500 9000:7000 4000:1000 14000:6000 6000:2000; do
        play base$run.ztk "$(repeat 99 '(work 100 )') (work 100 ${stall%:*} )"
        play new$((run++)).ztk "$(repeat 99 '(work 130 )') (work 130 ${stall#*:} )"
    done
    gate 1 new '(row("work") | .change_percent < 0 and .verdict == "median slower") and (.medians[0].change_percent | round) == 30'
}

test_diff_fails_on_calls_that_lost_their_ends() {
    side base "$(repeat 10 '(request !100 NOISE )')"
    side new "$(repeat 5 '(request !100 NOISE ) (request !200000 )')"
    gate 1 new 'row("early return").regression' --name 'early return'
}

test_a_change_too_small_to_matter_is_listed_and_passes() {
    side base "$(repeat 10 '(request 20000 NOISE (log 1 ) )')"
    side new "$(repeat 10 '(request 20000 NOISE (log 2 ) )')"
    gate 0 new 'row("log") | .change_percent == 100 and .too_small and (.regression | not)'
    gate 1 new 'row("log").regression' --ignore-below 0ns
    gate 1 new 'row("log").regression' --zone 'log <= +50%'
}

test_counters_values_and_calls_are_gated_on_request() {
    side base '(query 1000 NOISE +10 =5 )'
    side new '(query 1000 NOISE +1000 =50 ) (query )'
    gate 0 new true --stat total
    gate 1 new 'row("cache_miss") | .regression and .change_percent == 9900' --stat total --counter cache_miss
    gate 0 new true --stat total --counter 'cache_miss <= +10000%'
    gate 1 new 'row("rows") | .regression and .change_percent == 900' --stat total --counter query/rows
    gate 1 new 'row("query").change_percent == 100' --stat count
    gate 3 new '.doubts[0] | contains("cache_mis")' --stat total --counter cache_mis
}

test_a_gate_is_scoped_by_name_range_and_rules() {
    side base "(warm 1000 ) 1000000 $usual"
    side new "(warm 900000 ) 101000 $usual"
    gate 1 new 'row("warm").regression'
    gate 0 new 'any(.rows[]; .name == "warm") | not' --skip 'wa*'
    gate 0 new '[.rows[].name] == ["query"]' --name query
    gate 3 new '.doubts != []' --name qeury
    printf '\357\273\277# Ours\r\nzone warm <= +100000%%\r\nzone query:count <= 0%%\r\n' >rules
    gate 0 new 'row("warm").limit_percent == 100000' --rules rules
    for side in base:1000 new:900000; do
        echo "[{\"ph\":\"X\",\"name\":\"z\",\"tid\":1,\"ts\":0,\"dur\":${side#*:}}, {\"ph\":\"X\",\"name\":\"z\",\"tid\":2,\"ts\":2e6,\"dur\":500}]" >"${side%:*}.json"
    done
    exits 1 zonetick diff base.json --vs new.json --fail-above 10
    exits 0 zonetick diff base.json --vs new.json --fail-above 10 --from 1s
    exits 0 zonetick diff base.json --vs new.json --fail-above 10 --thread 2
}

test_every_format_gives_the_same_verdict_and_markdown_opens_with_it() {
    side base "$(repeat 10 '(save 100 (hash 1000 NOISE ) )')"
    side new "$(repeat 10 '(save 100 (hash 2000 NOISE ) )')"
    gate 1 new '.cause | contains("save > hash")'
    exits 1 zonetick diff base?.ztk --vs new?.ztk --fail-above 10
    same "$(tail -n 1 out)" 'FAILED: 2 regressions above 10%.'
    exits 1 zonetick diff base?.ztk --vs new?.ztk --fail-above 10 --csv
    has err 'FAILED: 2 regressions above 10%.'
    exits 1 zonetick diff base?.ztk --vs new?.ztk --fail-above 10 --markdown
    same "$(head -n 1 out)" '**FAILED: 2 regressions above 10%.**'
    sed '/<details>/,$d' out >opening
    has opening 'save \> hash'
    (($(wc -l <opening) <= 8)) || fail "$(cat opening)"
}

test_sides_that_were_recorded_differently_support_no_verdict_on_time() {
    play base0.ztk '(query 1000 +3 )'
    exits 0 zonetick export base0.ztk --format summary -o base.json
    jq '.processor = "another"' base.json >other.json
    exits 3 zonetick diff other.json --vs base0.ztk --fail-above 10
    has out 'the processor is another in the base'
    exits 0 zonetick diff other.json --vs base0.ztk --fail-above 10 --stat count
    exits 0 zonetick diff other.json --vs base0.ztk --counter 'cache_miss <= 0%'
    exits 0 zonetick diff other.json --vs base0.ztk --fail-above 10 --accept other_setup
    jq '.clock = "counter" | .sampling = "1000 Hz" | .build = "00"' base.json >other.json
    report_holds diff other.json --vs base0.ztk '[.setup[] | select(.differs).name] == ["clock", "sampling", "build"]'
}

test_a_new_side_that_failed_passes_no_gate() {
    side base "$usual"
    play_status=7 side new '(load 2000 ) (query 2000 ) .7'
    gate 3 new '.doubts[0] | contains("status other than 0")'
    gate 0 new true --accept failed_processes
}

test_a_summary_stands_in_for_its_trace() {
    side base "$(repeat 10 '(save 100 +2 =3 (hash 1000 NOISE ) ) |')" --label commit=abc --label 'note=a "b"'
    side new "$(repeat 10 '(save 100 +4 =3 (hash 2000 NOISE ) ) |')"
    for run in 0 1 2; do
        exits 0 zonetick export base$run.ztk --format summary -o base$run.json
    done
    (($(stat -c %s base0.json) < 2000)) || fail "$(cat base0.json)"
    holds base0.json '.labels == {commit: "abc", note: "a \"b\""}'
    info base0.ztk '.labels.commit == "abc" and (.processor | length) > 0'
    exits 1 zonetick diff base?.ztk --vs new?.ztk --fail-above 10 --json
    mv out whole
    exits 1 zonetick diff base?.json --vs new?.ztk --fail-above 10 --json
    cmp out whole

    { printf '\357\273\277' && jq 'to_entries | reverse | from_entries' base0.json | sed 's/$/\r/'; } >saved.json
    exits 1 zonetick diff saved.json base[12].json --vs new?.ztk --fail-above 10 --json
    cmp out whole
    head -c -20 base0.json >cut.json
    exits 3 zonetick diff cut.json --vs new0.ztk
    has err 'damaged or cut short'
    jq '.oldest_reader = 99' base0.json >later.json
    exits 3 zonetick diff later.json --vs new0.ztk
    has err 'upgrade it'
    exits 3 zonetick diff base0.json --vs new0.ztk --from 1ms
    exits 1 zonetick diff "$SOURCE/tests/formats/v1.summary" --vs new0.ztk --counter 'cache_miss <= 0%' --json
    holds out 'row("hash").base_ns == 1e6 and row("cache_miss").change_percent == 100 and .paths[0].path == "save > hash"'
}

test_a_summary_keeps_the_doubts_of_its_trace() {
    ZONETICK_CLOCK=counter record -- timed too_deep
    exits 0 zonetick export t.ztk --format summary -o t.json
    play new.ztk '(descend 1 )'
    exits 3 zonetick diff t.json --vs new.ztk
    has err 'lost event'
}

test_check_fails_when_the_slow_calls_are_the_flagged_ones() {
    play t.ztk "$(repeat 5 '(request !100 ) (request !200000 )')"
    exits 1 zonetick check t.ztk --budget 'early return:max<100ms' --json
    holds out '[.rows[].failure | values] == ["flagged_calls"]'
    exits 0 zonetick check t.ztk --budget 'early return:max<100ms' --accept flagged_zones
}

test_check_fails_when_a_worker_crashed() {
    ulimit -c 0
    exits 1 zonetick check --zone work --json -- sh -c 'subject work 1; subject die kill; true'
    holds out '[.rows[].failure | values] == ["crashed"]'
}

test_a_part_is_judged_and_described_as_that() {
    echo '[{"ph":"X","name":"job","ts":0,"dur":200000}, {"ph":"X","name":"job","ts":1e6,"dur":5}]' >t.json
    exits 1 zonetick check t.json --budget 'job:max<100ms'
    exits 0 zonetick check t.json --budget 'job:max<100ms' --from 500ms
    exits 0 zonetick trim t.json --from 500ms -o late.ztk
    exits 0 zonetick trim t.json --to 500ms -o early.ztk
    for part in late early; do
        exits 0 zonetick check $part.ztk --zone job
        has out 'only a part of its run'
        lacks out complete
    done
}

test_never() {
    play t.ztk '(fast 1 +1 ) (hangs 5 .0'
    exits 0 zonetick check t.ztk --zone fast --never slow
    for name in fast:zone_ran hangs:zone_ran cache_miss:not_a_zone; do
        exits 1 zonetick check t.ztk --zone fast --never "${name%:*}" --json
        holds out "[.rows[].failure | values] == [\"${name#*:}\"]"
    done
    exits 2 zonetick check t.ztk --never slow
}

test_start_up_is_no_frame() {
    play t.ztk "300000 $(repeat 50 '(draw 2000 ) |')"
    stats t.ztk --of frames 'row("frame") | .count == 49 and .max_ns == 2e6'
}

test_recursion_has_a_total_that_counts_it_once() {
    play t.ztk "$(repeat 2 "$(repeat 10 '(walk (step 1') 50000 $(repeat 20 ')')") (flat 7 )"
    for how in '' --exact '--by thread'; do
        # shellcheck disable=SC2086 # a list of words
        stats t.ztk $how '(row("walk") | .outermost_ns == 100020e3 and .total_ns > 1e9) and (row("flat") | .outermost_ns == 7000)'
    done
    exits 0 zonetick check t.ztk --budget 'walk:outermost==100020us'
    report_holds diff t.ztk --vs t.ztk --stat outermost 'row("walk").new_ns == 100020e3'
}

test_methods_of_one_name_are_different_zones() {
    ZONETICK_CLOCK=monotonic exits 0 zonetick record -o base0.ztk -- methods 2000
    ZONETICK_CLOCK=monotonic exits 0 zonetick record -o new0.ztk -- methods 6000
    stats base0.ztk '[.rows[].qualified_name] | sort
        == ["game::Pool::step", "game::Sound::step", "game::World::World", "game::World::operator<", "game::World::step",
            "game::World::step"]'
    gate 1 new '[.rows[] | select(.regression) | [.qualified_name, .change_percent]] == [["game::Sound::step", 200], ["game::World::step", 200]]'
    exits 0 zonetick check base0.ztk --budget 'Sound::step:max<5ms' --budget 'step:count==4' --never ound::step
    for name in 'Pool<int>::step' ::game::Sound::step 'World::step()' 'World::operator<'; do
        exits 1 zonetick check base0.ztk --zone step --never "$name"
    done
    exits 2 zonetick check base0.ztk --zone step --never 'World::*'
    report_holds explain base0.ztk Sound::step '.total_ns == 2e6'
    for format in folded chrome speedscope perfetto; do
        exits 0 zonetick export base0.ztk --format $format -o -
        has out game::Sound::step
    done
    report_holds sql base0.ztk "SELECT count(DISTINCT qualified_name) AS n FROM zones WHERE name = 'step'" '.rows[0].n == 3'
}

test_a_header_is_one_site_however_its_path_is_spelt() {
    skip_if_sanitized
    mkdir a b common
    printf '#include <zonetick.h>\nstatic inline void shared(void) { ZTK_FUNCTION(); }\n' >common/shared.h
    printf '#include "../common/shared.h"\nvoid a(void) { shared(); }\n' >a/a.c
    printf '#include <shared.h>\nvoid a(void);\nint main(void) { a(); shared(); }\n' >b/b.c
    gcc -DZONETICK_ENABLE "-I$SOURCE/include" "-I$PWD/common/." a/a.c b/b.c "$BUILD/libzonetick.a" -pthread -o both
    record -- ./both
    stats t.ztk 'row("shared").count == 2'
}

test_values_add_up() {
    play t.ztk "$(for i in {1..100}; do echo "(lookup =$i 2 )"; done)"
    stats t.ztk --of values 'row("lookup") | .key == "rows" and .count == 100 and .total == 5050 and .mean == 50.5 and .min == 1 and .max == 100'
    exits 0 zonetick export t.ztk --format folded --of value:rows -o -
    same "$(cat out)" 'lookup 5050'
    exits 0 zonetick check t.ztk --budget 'rows:total==5050' --budget 'lookup/rows:max<=100'
    exits 1 zonetick check t.ztk --budget 'rows:mean<50.5'
}

test_budgets_on_locks_memory_and_plots() {
    ZONETICK_CLOCK=monotonic record -- timed lock_wait
    exits 0 zonetick check t.ztk --budget 'table:max_wait==12.5ms' --budget 'log:waits==0'
    exits 1 zonetick check t.ztk --budget 'table:max<1ms'
    lacks out 'never ran'
    has out max_wait
    record -- every_kind
    exits 0 zonetick check t.ztk --budget 'pool:peak<=48B' --budget 'level:max<0.31'
    for broken in 'pool:peak<48' 'level:max<0.3' 'void:max<1'; do
        exits 1 zonetick check t.ztk --budget "$broken"
    done
}

test_a_trim_keeps_the_wait_that_crosses_its_start() {
    ZONETICK_CLOCK=monotonic record -- timed lock_wait
    report_holds explain t.ztk lookup true
    local waiting=$(($(jq '.worst[0].begin_ns' report.json) + 1000))ns
    stats t.ztk --of locks --from "$waiting" 'row("table").wait_ns > 1e7'
    local wanted
    wanted=$(jq -c '[.rows[] | [.name, .wait_ns]]' report.json)
    exits 0 zonetick trim t.ztk --from "$waiting" -o part.ztk
    stats part.ztk --of locks --from "$waiting" "[.rows[] | [.name, .wait_ns]] == $wanted"
}

test_explain_counts_the_cost_of_other_events() {
    play bare.ztk '(work 1000 )'
    play plots.ztk "(work 1000 $(repeat 1000 '~1') )"
    report_holds explain bare.ztk work '.profiler_cost_ns > 0'
    exits 0 zonetick explain plots.ztk work
    has out 'and 1,000 other events'
    report_holds explain plots.ztk work ".profiler_cost_ns > 100 * $(zonetick info plots.ztk --json | jq .zone_cost_ns)"
}

test_a_run_without_a_zone_has_0_calls_of_it() {
    side base "$usual"
    side new "$usual $(repeat 20 '(slow 1000 )')"
    gate 1 new 'row("slow") | .base_count == 0 and .regression' --stat count
    play base1.ztk "$usual (slow 1000 )"
    gate 1 new '(row("slow").change_percent | round) == 5900' --zone 'slow:count <= 0%' --skip '*'
    side tiny "$usual (marker )"
    gate 0 tiny 'row("marker").too_small' --stat count
}

test_a_worker_that_always_ends_in_a_call_can_still_hang() {
    side base "$(repeat 10 '(job 1000 NOISE )') (job 90000 .0"
    side new "$(repeat 2 '(job 1000 NOISE )') (job 98000 .0"
    gate 1 new 'row("job").verdict == "never ended"'
}

test_the_most_exact_limit_counts() {
    side base '(a 1000 NOISE ) (ab 1000 )'
    side new '(a 1600 NOISE ) (ab 1600 )'
    gate 1 new '[.rows[] | [.name, .limit_percent]] == [["a", 5], ["ab", 70]]' --zone 'a <= 5%' --zone 'a* <= 70%' --zone '* <= 20%'
}

test_calls_that_were_joined_are_no_regression() {
    side base "$(repeat 100 '(write 20 NOISE )')"
    side new '(write 500 NOISE )'
    gate 0 new 'row("write").verdict == "fewer calls, less in all"'
    gate 1 new 'row("write").regression' --zone 'write <= 10%'
}

test_the_cause_is_not_a_zone_within_its_own_limit() {
    side base '(job (a 10000 NOISE ) (b 10000 ) )'
    side new '(job (a 19000 NOISE ) (b 14000 ) )'
    gate 1 new '.cause == "job > a"'
    gate 1 new '.cause == "job > b"' --zone 'a <= 100%'
}

test_a_range_has_the_calls_that_its_end_cuts() {
    echo '[{"ph":"X","name":"job","ts":0,"dur":5}, {"ph":"X","name":"job","ts":1e4,"dur":2e5}, {"ph":"X","name":"late","tid":2,"ts":2e4,"dur":2e5}]' >t.json
    exits 0 zonetick check t.json --to 15ms --budget 'job:max<10ms' --never late
    exits 1 zonetick check t.json --to 90ms --budget 'job:max<10ms' --never late --json
    holds out '[.rows[].failure | values] == ["over_budget", "zone_ran"]'
}
