# shellcheck shell=bash
# zonetick check: each way to fail has its own status, word and message.

timed_scene() {
    ZONETICK_CLOCK=monotonic record -- timed "$@"
}

# fails STATUS FAILURE MESSAGE ARGUMENTS...
fails() {
    exits "$1" zonetick check --json "${@:4}"
    holds out "(.passed | not) and any(.rows[]; .failure == \"$2\" and (.message | contains($(jq -n --arg m "$3" '$m'))))"
}

test_rules_that_hold_pass() {
    timed_scene requests
    exits 0 zonetick check t.ztk --zone request --counter cache_hit --counter 'cache_miss==0' --budget 'request:p99<2ms'
    has out 'Passed: all 5 checks'
    exits 0 zonetick check --zone work --csv -- sh -c 'echo noise; exec subject work 3'
    same "$(head -n 1 out)" passed,check,failure,message
    has err noise
}

test_every_statistic_is_exact_at_its_limit() {
    timed_scene spread
    local name='std::map<a, b>::find' at=() below=() above=()
    while read -r statistic value; do
        at+=(--budget "$name:$statistic<=$value" --budget "$name: $statistic >= $value" --budget "$name:$statistic==$value")
        below+=(--budget "$name:$statistic<$value")
        above+=(--budget "$name:$statistic>$value")
    done <<-END
		count 1000
		total 500.5ms
		self 500.5ms
		mean 500.5us
		min 1us
		max 1ms
		median 500us
		p50 500us
		p90 900us
		p99 990us
		p99.9 999us
		p100 1ms
	END
    exits 0 zonetick check t.ztk "${at[@]}" --budget "$name:stddev>288674ns" --budget "$name:stddev<288675ns"
    exits 1 zonetick check t.ztk --json "${below[@]}" "${above[@]}"
    holds out '.failures == 24'
}

test_a_name_of_both_frames_and_a_zone_binds_both() {
    timed_scene frames
    exits 0 zonetick check t.ztk --budget 'frame:max<=26.5ms'
    fails 1 over_budget 'the frame "frame" has a max of 26.5 ms' t.ztk --budget 'frame:max<26ms'
}

test_a_call_that_hangs_breaks_a_budget() {
    timed_scene odd_calls
    fails 1 over_budget 'never finished' t.ztk --budget 'hangs:max<1ms'
    fails 1 over_budget 'never finished' t.ztk --budget 'hangs:total<1ms'
    fails 1 never_finished 'never ran to a sound end' t.ztk --zone 'never ends'
}

test_a_call_that_hangs_counts_in_a_mean_and_in_a_percentile() {
    timed_scene hanging 9
    fails 1 over_budget 'never finished' t.ztk --budget 'call:p99<1ms'
    fails 1 over_budget 'never finished' t.ztk --budget 'call:p91<=1us'
    fails 1 over_budget 'never finished' t.ztk --budget 'call:mean<500us'
    exits 0 zonetick check t.ztk --budget 'call:p90<=1us' --budget 'call:p99<6ms' --budget 'call:mean<501us' \
        --budget 'call:min<2us' --budget 'call:p99>0ns' --budget 'call:count==9' --zone call
}

test_a_name_of_another_kind_is_pointed_out() {
    timed_scene requests
    fails 1 zone_absent 'the name of a counter' t.ztk --zone cache_hit
    fails 1 counter_absent 'the name of a zone' t.ztk --counter request
}

test_junit_replaces_no_trace_and_no_input() {
    record -- subject work 1
    cp t.ztk other.ztk
    echo 'zone work' >rules
    for path in t.ztk ./t.ztk other.ztk rules; do
        exits 2 zonetick check t.ztk --rules rules --junit $path
        has err "would replace $path"
    done
    exits 2 zonetick check --rules rules -o new.ztk --junit new.ztk -- subject work 1
    cmp t.ztk other.ztk
    exits 0 zonetick check t.ztk --rules rules --junit /dev/null
}

test_every_failure_is_listed_with_near_names_and_in_junit() {
    timed_scene odd_calls
    echo 'an old report' >report.xml
    exits 1 zonetick check t.ztk --junit report.xml --zone Lnog --counter cache_hits --counter cache_hit --zone long \
        --budget $'<b>|*@a&"\033[31m:count<1'
    has out 'did you mean "long"?'
    has out 'did you mean "cache_hit"'
    has out 'FAILED: 4 of 6'
    lacks out $'\033'
    xmllint --noout report.xml
    same "$(xmllint --xpath 'concat(//testsuite/@tests, " ", //testsuite/@failures, " ", count(//testcase/failure))' report.xml)" '6 4 4'
    same "$(xmllint --xpath 'string(//testcase[6]/@name)' report.xml)" 'budget <b>|*@a&"\x1b[31m:count<1'
    exits 3 zonetick check t.ztk --zone long --junit missing/report.xml
}

test_a_rules_file_may_be_written_in_any_usual_way() {
    timed_scene requests
    printf '\357\273\277# A comment\r\n\r\n\tZone\trequest  # why\r\nzone "read"\r--counter=cache_hit\n--budget '"'query:P99 < 1 s'"'\nbudget read:count>=400' >rules
    exits 0 zonetick check t.ztk --rules rules --json
    holds out '.rows | length == 6'
}

test_nothing_asked() {
    record -- subject work 1
    fails 2 nothing_asked 'nothing to check: give' t.ztk
    echo '# zone work' >comments
    touch empty
    fails 3 nothing_asked 'holds no rule' t.ztk --rules comments
    fails 3 nothing_asked 'holds no rule' t.ztk --rules empty --zone work
}

test_an_unreadable_rule() {
    record -- subject work 1
    while IFS='|' read -r rule cause; do
        fails 2 unreadable_rule "$cause" t.ztk --zone work --budget "$rule"
    done <<-'END'
		work|no colon
		:max<1s|no name
		work:max|no comparison
		work:p0<1s|"p0" is not one of
		work:p101<1s|"p101" is not one of
		work:longest<1s|"longest" is not one of
		work:max<5|not a time with a unit
		work:max<-1s|not a time with a unit
		work:max<nans|not a time with a unit
		work:max<1s and more|not a time with a unit
		work:count<1ms|not a whole number
	END
    printf 'zone work\nzoen work\nzone "work\nzone\n' >rules
    fails 3 unreadable_rule 'rules:2: cannot read the rule "zoen work"' t.ztk --rules rules
    holds out '[.rows[].failure] == [range(3) | "unreadable_rule"] + ["not_checked"]'
    fails 3 unreadable_rule 'No such file' t.ztk --rules missing
    fails 3 unreadable_rule 'Is a directory' t.ztk --rules .
}

test_a_missing_trace() {
    fails 3 unreadable_trace 'No such file' missing.ztk --zone work
}

test_an_empty_trace() {
    touch t.ztk
    fails 3 unreadable_trace 'is empty' t.ztk --zone work
}

test_a_foreign_trace() {
    seq 100 >t.ztk
    fails 3 unreadable_trace 'is not a zonetick trace' t.ztk --zone work
}

test_a_damaged_trace() {
    record -- subject work 300000
    printf 'damage' | dd of=t.ztk bs=1 seek=$(($(stat -c %s t.ztk) / 2)) conv=notrunc status=none
    fails 3 damaged_trace '1 damaged block' t.ztk --zone work
}

test_an_incomplete_trace() {
    record -- subject work 1000
    truncate -s -1 t.ztk
    fails 3 incomplete_trace 'cut short' t.ztk --zone work
    exits 0 zonetick trim t.ztk -o mended.ztk
    fails 3 incomplete_trace 'made from a trace that was cut short' mended.ztk --zone work
}

test_lost_events() {
    record -- timed too_deep
    fails 3 lost_events 'lost event' t.ztk --zone descend
}

test_no_zones() {
    record -- counting short_threads 1
    fails 1 no_zones 'has no zones' t.ztk --zone work
    exits 0 zonetick check t.ztk --counter taken
    fails 1 no_zones 'ran no zones' --zone work -- subject work 0
}

test_a_named_zone_absent() {
    record -- subject work 1
    fails 1 zone_absent '"rest" never ran: it is absent' t.ztk --zone work --zone rest
}

test_a_budget_on_a_zone_that_never_ran() {
    record -- subject work 1
    fails 1 budget_never_ran 'nothing to measure' t.ztk --budget 'rest:max<1s'
    fails 1 budget_never_ran 'nothing to measure' t.ztk --budget 'rest:count<1'
}

test_a_counter_that_was_not_reached() {
    timed_scene requests
    fails 1 counter_never_reached 'was never reached' t.ztk --counter cache_miss
    fails 1 counter_absent 'is not declared' t.ztk --counter 'other==0'
    fails 1 counter_out_of_range 'reached 400 times' t.ztk --counter 'cache_hit>400'
    exits 0 zonetick trim t.ztk --from 50s -o part.ztk
    fails 1 counter_out_of_range 'may be short' part.ztk --counter 'cache_miss<1'
}

test_a_program_that_cannot_start() {
    fails 3 cannot_start 'cannot start ./missing: No such file' --zone work -- ./missing
}

test_a_program_built_without_the_switch() {
    fails 3 not_enabled 'built without ZONETICK_ENABLE' --zone work -- subject_off work 1
}

test_a_program_that_exits_with_an_error() {
    fails 1 exit_status 'exited with status 7' --zone work -- subject die exit
    fails 1 killed 'killed by SIGKILL' --zone work -- sh -c 'subject work 1; kill -KILL $$'
}

both_have_begun() {
    [[ $(wc -l <err) == 2 ]]
}

test_a_program_that_never_exits_is_ended_with_its_children() {
    mkdir scratch
    # On a busy machine the first limits may pass before the child is there.
    for ((limit = 500; limit < 60000; limit *= 2)); do
        TMPDIR=$PWD/scratch fails 1 timed_out 'timed out' --zone work --timeout ${limit}ms -- timed never_exits
        ! both_have_begun || break
    done
    both_have_begun || fail "$(cat err)"
    while read -r id; do
        gone "$id" || fail "process $id lives on"
    done <err
    same "$(ls scratch)" ''
}

test_a_process_that_it_did_not_start_is_spared() {
    # shellcheck disable=SC2016 # for the inner shell
    exits 1 sh -c 'sleep 100 >/dev/null 2>&1 & echo $! >id; exec zonetick check --zone work --timeout 0.1 -- sleep 100'
    ! gone "$(<id)" || fail 'it was killed'
    kill "$(<id)"
}

test_wrong_usage() {
    record -- subject work 1
    exits 2 zonetick check --zone work subject work 1
    exits 2 zonetick check t.ztk --zone work -- subject work 1
    exits 2 zonetick check t.ztk --zone work --timeout 5
    exits 2 zonetick check --zone work --timeout 0 -- subject work 1
    exits 0 zonetick check --zone work -o kept.ztk -- subject work 5
    stats kept.ztk 'counts == {work: 5}'
    fails 3 recording_failed 'failed' --zone work -o kept.ztk -- subject work 1
}

# Each file's first line is its command.
test_the_examples_meet_their_rules() {
    ln -s "$SOURCE/examples" "$SOURCE/include" .
    local count=0 words
    for rules in examples/rules/*.rules; do
        read -ra words <"$rules"
        exits 0 "${words[@]:1}"
        has out Passed
        count=$((count + 1))
    done
    ((count >= 4)) || fail 'the rules are missing'
}

test_the_manuals_rules_can_be_read() {
    record -- subject work 1
    sed -n '/^# A rule a line/,/^$/{/```/!p}' "$SOURCE/docs/check.md" >rules
    exits 1 zonetick check t.ztk --rules rules --json
    holds out '.failures == 5'
}

test_rules_may_be_typed_as_people_type_them() {
    echo '[{"ph":"X","name":"look up","ts":0,"dur":10}, {"ph":"X","name":"build //lib:io","ts":20,"dur":5}]' >t.json
    cat >typed <<-'END'
		// Each of these holds.
		budget "look up":max<1ms  // and so does this
		budget “look up”:max ≤ 10US
		budget ‘look up:avg ≥ 0.01 msec’ # why
		budget look up:count != 0
		budget look up:count ≠ 1,000
		zone build //lib:io
	END
    printf 'budget\302\240look up:max\302\240<\302\2401\342\200\257s\302\240\n' >>typed
    { printf '\377\376' && sed 's/$/\r/' typed | iconv -f UTF-8 -t UTF-16LE; } >wide
    for file in typed wide; do
        exits 0 zonetick check t.json --rules $file --json
        holds out '.rows | length == 8'
    done
    fails 1 over_budget 'ran 1 time' t.json --budget 'look up:count!=1'
    fails 1 over_budget '10.0 us' t.json --budget '"look up":max<10US'
    fails 2 unreadable_rule 'a comma is ambiguous' t.json --budget 'look up:max<1,5ms'
}

# If each rule were compared with each name, this would not end.
test_very_many_rules() {
    seq 100000 | sed 's/.*/{"ph":"X","name":"z&","ts":&,"dur":1}/' >t.json
    seq 50001 150000 | sed 's/.*/budget z&:p99 < 2us/' >rules
    exits 1 zonetick check t.json --rules rules --csv
    same "$(grep -c 'within budget' out) $(grep -c budget_never_ran out)" '50000 50000'
}
