# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started; jq has variables too
# record --pid, for the samples of a running process. attach.sh has its zones.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

crowd() {
    local cores
    cores=$(getconf _NPROCESSORS_ONLN)
    (($(ulimit -Hn) > 1300 * cores)) || skip sampling 'it takes more descriptors than are allowed'
    start "${as_user[@]}" stacked_plain crowd
    local program=$started
    await crowded
    start "${as_user[@]}" sh -c "ulimit -Sn 256; exec zonetick record -o t.ztk --pid $program" 2>attach.err
    eventually trace_has t.ztk '.threads == 401'
    exits 125 "${as_user[@]}" sh -c "ulimit -n 256; exec zonetick record -o few.ztk --pid $program"
    has err 'sampling 401 threads'
    touch go
    finishes 0 "$program"
    finishes 0 "$started"
    info t.ztk '.processes == 2 and .threads == 402 and ([.thread_list[] | select(.name == "early")] | length) == 300'
    stats t.ztk --of samples 'row("late_thread").total_samples > 200 and row("called_by_made_code").total_samples > 10'
    # Those that started during the attach are neither missed nor counted twice.
    zonetick sql t.ztk --json "SELECT running_ns, preemptions + blocks + 1 AS runs,
        (SELECT count(*) FROM samples WHERE samples.thread_id = s.thread_id) AS samples
        FROM stats_scheduling s WHERE name = 'late'" >late.json
    holds late.json '.rows | length == 100 and all(.running_ns > 4e6 and .samples <= .running_ns / 1e6 + .runs)'
}

test_all_threads_and_later_children_are_sampled_once() {
    need_sampling
    as_each_user crowd
}

refused_for() {
    exits 125 "${as_user[@]}" zonetick record -o t.ztk --pid "$1"
    has err "$2"
    [[ ! -e t.ztk ]] || fail 'there is a trace'
}

refusals() {
    # Root is refused nothing.
    [[ $("${as_user[@]}" id -u) != 0 ]] || return 0
    start "${as_user[@]}" stacked_plain not_dumpable
    await hidden
    refused_for "$started" 'is not dumpable'
    if ((EUID == 0)); then
        start sleep 600
        refused_for "$started" 'belongs to another user (id 0)'
    fi
}

test_a_refusal_names_its_cause() {
    need_sampling
    as_each_user refusals
}
