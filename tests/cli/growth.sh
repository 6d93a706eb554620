# shellcheck shell=bash
# Reading large traces: on any number of cores, and in bounded memory.

test_reports_are_the_same_on_one_core_as_on_all() {
    record -- subject wide 3000 16 20000
    cp t.ztk copy.ztk
    local core command name
    core=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')
    name=$(zonetick stats t.ztk --json | jq -r '.rows[0].name')
    for command in 'info ' 'stats --from 1ms' 'stats --by thread --exact -n 3000' 'stats --by parent --exact' \
        'stats --by text' 'diff --vs copy.ztk'; do
        # shellcheck disable=SC2086 # several words
        zonetick ${command%% *} t.ztk --json ${command#* } >all
        # shellcheck disable=SC2086
        taskset -c "$core" zonetick ${command%% *} t.ztk --json ${command#* } | cmp - all || fail "$command differs"
    done
    zonetick explain t.ztk "$name" --json >all
    taskset -c "$core" zonetick explain t.ztk "$name" --json | cmp - all || fail 'explain differs'
}

test_rows_by_thread_and_by_parent_add_up_to_their_sites() {
    record -- subject wide 3000 16 10000
    local by sums='.rows | group_by(.line) | map([(map(.count), map(.total_ns), map(.self_ns) | add), (map(.max_ns) | max)])'
    zonetick stats t.ztk --json | jq -c "$sums" >whole
    holds whole 'length > 2000'
    for by in thread parent; do
        zonetick stats t.ztk --by $by --json | jq -c "$sums" | cmp - whole || fail "the rows by $by do not add up"
    done
}

test_the_texts_that_are_shown_are_whole_however_many_there_are() {
    jq -nc '("a" * 3000) as $words | range(3000) | {ph: "X", name: "z", ts: (. * 4000), dur: (. + 1), args: {k: "\($words)\(.)"}}' >t.json
    # shellcheck disable=SC2016 # for jq
    stats t.json --by value:k -n 2 '[.rows[].value] == (("a" * 3000) as $words | [$words + "2999", $words + "2998"])'
}
