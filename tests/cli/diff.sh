# shellcheck shell=bash
# zonetick diff. tests/numbers/noise.c measures how often it is wrong.

# runs NAME KIND NOISE...: a trace NAME1.ztk and so on for each noise, in percent.
runs() {
    local count=0
    for noise in "${@:3}"; do
        # shellcheck disable=SC2086 # no word, or one
        ZONETICK_CLOCK=monotonic exits 0 zonetick record -o "$1$((++count)).ztk" -- timed build "$noise" $2
    done
}

verdicts='def verdicts: [.rows[] | {key: "\(.name) \(.function)", value: .verdict}] | from_entries;'

test_it_names_what_changed_and_matches_what_moved() {
    runs base '' -1 0 1
    runs new new 1 0 -1
    report_holds diff base?.ztk --vs new?.ztk "$verdicts"' .noise_known and .base_runs == 3 and .new_runs == 3 and verdicts == {
        "save scene_build": "slower", "hash scene_build": "slower", "load scene_build": "within noise", "moved f": "within noise",
        "moved g": "within noise", "verify scene_build": "appeared", "legacy scene_build": "vanished"}'
    holds report.json '(row("save") | .change_percent == 50 and .low_percent > 35 and .low_percent < 50 and .high_percent < 65)
        and (row("verify") | .base_ns == null and .change_percent == null and .new_count == 10)
        and (.rows[] | select(.function == "f") | .line == 70 and .file == "/new/a.c")
        and [.paths[] | select(.verdict == "slower") | [.path, .change_percent]] == [["save > hash", 50]]
        and [.counters[] | [.name, .base_count, .new_count, .change]] == [["cache_hit", 10, 0, "vanished"], ["cache_miss", 0, 10, "appeared"]]'
    report_holds diff base?.ztk --stat self --vs new?.ztk 'row("save").verdict == "within noise" and row("hash").verdict == "slower"'
    report_holds diff --stat p99 base?.ztk --vs new?.ztk '(row("hash").change_percent - 50 | fabs) < 3'
    exits 0 zonetick diff base?.ztk --vs new?.ztk
    grep -qE '^verify +never ran +10 +never ran +1.00 us' out || fail "$(cat out)"
    grep -qE '^cache_hit +10 +never reached +vanished' out || fail "$(cat out)"
}

test_it_fails_only_beyond_both_the_limit_and_the_noise() {
    runs base '' -1 0 1
    runs new new 1 0 -1
    runs noisy new -40 0 40
    exits 1 zonetick diff base?.ztk --vs new?.ztk --fail-above 30% --json
    holds out '.regressions == 1 and row("save").regression'
    exits 0 zonetick diff base?.ztk --vs new?.ztk --fail-above 51
    exits 0 zonetick diff new?.ztk --vs base?.ztk --fail-above 0
    exits 0 zonetick diff base?.ztk --vs noisy?.ztk --fail-above 10
    has out '2 zones read slower by more than 10%, which these runs cannot tell from noise'
}

test_with_one_run_noise_is_unknown() {
    runs base '' 0 1
    runs new new 0
    report_holds diff base?.ztk --vs new1.ztk '(.noise_known | not) and (row("save") | .verdict == "noise unknown" and .low_percent == null)
        and .paths[0].path == "save > hash"'
    exits 1 zonetick diff base1.ztk --vs new1.ztk --fail-above 10
    has out 'noise is unknown'
    exits 0 zonetick diff base1.ztk --vs base1.ztk --fail-above 0
}

test_markdown_is_tables_in_which_names_stay_text() {
    runs base '' 0
    ZONETICK_CLOCK=monotonic record -- timed odd_calls
    exits 0 zonetick diff base1.ztk t.ztk --vs t.ztk --markdown -n 100
    has out '| Zone | Base calls | New calls | Base | New |'
    has out '| --- | --: | --: |'
    has out '| \<b\>\|\*@&#8288;a\&"\\x1b\[31m |'
    exits 0 zonetick diff base1.ztk --vs t.ztk --csv
    same "$(head -n 1 out | cut -d, -f1-6)" name,kind,base_count,new_count,base_ns,new_ns
}

test_it_refuses_what_it_cannot_judge() {
    runs base '' 0
    head -c -1 base1.ztk >cut.ztk
    ZONETICK_CLOCK=counter record -- timed too_deep
    exits 3 zonetick diff base1.ztk cut.ztk --vs t.ztk missing.ztk
    has err 'cut.ztk is incomplete'
    has err 'lost event'
    has err 'missing.ztk'
    same "$(cat out)" ''
    record -- subject work 1
    exits 3 zonetick diff base1.ztk --vs t.ztk --fail-above 10
    has err 'nothing was compared'
    lacks out Passed
    for words in 'base1.ztk t.ztk' '--vs t.ztk base1.ztk' 'base1.ztk --vs' 't.ztk ./t.ztk --vs base1.ztk' \
        't.ztk --vs t.ztk --fail-above nan' 't.ztk --vs t.ztk --fail-above -1' 't.ztk --vs t.ztk --json --markdown'; do
        # shellcheck disable=SC2086 # a list of words
        exits 2 zonetick diff $words
    done
}

test_the_median_decides_where_stalls_drown_the_mean() {
    for stall in 0 900 3000; do
        for side in base:100 same:100 new:200; do
            ZONETICK_CLOCK=monotonic exits 0 zonetick record -o "${side%:*}$stall.ztk" -- timed stalled "${side#*:}" $stall
        done
    done
    exits 1 zonetick diff base*.ztk --vs new*.ztk --fail-above 10 --json
    holds out '.regressions == 2 and .inconclusive == 0 and (row("hash") | .verdict == "median slower" and .regression)
        and ([.medians[].name] | sort) == ["hash", "job"] and all(.medians[]; .statistic == "p50" and .low_percent > 50)
        and [.paths[].path] == ["job > hash"]'
    exits 1 zonetick diff base*.ztk --vs new*.ztk --fail-above 10
    has out 'median slower: REGRESSION'
    exits 0 zonetick diff base*.ztk --vs new*.ztk --fail-above 110
    exits 0 zonetick diff new*.ztk --vs base*.ztk --fail-above 0
    has out 'median faster'
    report_holds diff base*.ztk --vs same*.ztk --fail-above 0 '.medians == [] and .paths == []'
}

test_a_zone_that_hung_is_not_said_never_to_have_run() {
    ZONETICK_CLOCK=monotonic exits 0 zonetick record -o base.ztk -- timed hanging 3
    ZONETICK_CLOCK=monotonic exits 0 zonetick record -o new.ztk -- timed hanging 0
    exits 0 zonetick diff base.ztk --vs new.ztk
    grep -qE '^call +3 +no sound end +1.00 us +n/a +n/a +n/a +vanished' out || fail "$(cat out)"
    lacks out 'never ran'
    report_holds diff base.ztk --vs new.ztk 'row("call") | .new_count == null and .impact_ns == null'
}

test_counters_alone_are_compared_but_pass_no_gate() {
    echo '#include <zonetick.h>
        ZTK_COUNTER(a); int main(int count, char **words) { while (--count) ZTK_COUNT(a); return !words; }' >a.c
    skip_if_sanitized
    gcc -DZONETICK_ENABLE "-I$SOURCE/include" a.c "$BUILD/libzonetick.a" -pthread -o a
    exits 0 zonetick record -o none.ztk -- ./a
    exits 0 zonetick record -o two.ztk -- ./a 1 2
    report_holds diff none.ztk --vs two.ztk '.counters[0] | .new_count == 2 and .change == "appeared"'
    exits 3 zonetick diff none.ztk --vs two.ztk --fail-above 10
    exits 3 zonetick diff none.ztk --vs none.ztk
}

test_a_time_of_zero_is_zero() {
    for us in 0 5; do
        echo "[{\"name\": \"z\", \"ph\": \"X\", \"ts\": 1, \"dur\": $us, \"pid\": 1, \"tid\": 1}]" >$us.json
        exits 0 zonetick import $us.json -o $us.ztk
    done
    report_holds diff 0.ztk --vs 0.ztk 'row("z") | .base_ns == 0 and .new_ns == 0 and .change_percent == 0'
    report_holds diff 5.ztk --vs 0.ztk 'row("z").change_percent == -100'
    exits 1 zonetick diff 0.ztk --vs 5.ztk --fail-above 1000 --json
    holds out 'row("z") | .base_ns == 0 and .change_percent == null and .impact_ns == 5000 and .regression'
}
