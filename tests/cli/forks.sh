# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $port
# The forks of a program that writes its own file, or is captured, are recorded; or else a trace says that they were not.

merged_holds() {
    exits 0 zonetick merge -f -o all.ztk t*.ztk
    info all.ztk "$1"
}

test_workers_that_end_abruptly_leave_whole_files() {
    for how in _exit kill; do
        rm -f t*.ztk
        ZONETICK_OUTPUT=t.ztk subject abrupt_workers $how 20 1000
        merged_holds 'clean and .note == null and .processes == 21'
        stats all.ztk --by parent 'parents == {"null/job": 20, "job/work": 20000, "null/work": 21}'
    done
}

test_what_a_fork_did_before_exec_is_kept_beside_what_came_after() {
    ZONETICK_OUTPUT=t.ztk subject abrupt_workers exec 3 10
    merged_holds 'clean and .note == null and .processes == 7'
    stats all.ztk 'counts == {job: 3, work: (1 + 3 * (11 + 7))}'
}

test_descendants_files_are_no_more_open_than_the_one_that_was_named() {
    umask 022
    install -m 600 /dev/null t.ztk
    ZONETICK_OUTPUT=t.ztk subject abrupt_workers exec 1 1
    same "$(stat -c %a t*.ztk | xargs)" '600 600 600'
}

worker_has_written() {
    trace_has t.*.ztk ".zones >= $1"
}

test_a_worker_that_has_begun_its_file_loses_nothing_at_its_end() {
    start env ZONETICK_OUTPUT=t.ztk subject abrupt_workers _exit 1 20000 go
    eventually worker_has_written 20001
    touch go
    finishes 0 "$started"
    info t.*.ztk 'clean and .zones == 20002 and .threads == 2'
}

test_a_worker_with_more_events_than_its_pool_holds_is_incomplete() {
    start env ZONETICK_OUTPUT=t.ztk ZONETICK_POOL_SIZE=1M subject abrupt_workers _exit 1 500000 go
    eventually worker_has_written 500001
    touch go
    finishes 0 "$started"
    info t.*.ztk '(.complete | not) and .lost_events == 0 and .zones >= 500001'
}

test_an_orphan_that_ends_abruptly_leaves_an_incomplete_file() {
    ZONETICK_OUTPUT=t.ztk subject abrupt_orphan
    touch go
    await 'done'
    info t.*.ztk '.complete | not'
}

lacks_a_fork='(.complete | not) and (kinds | keys) == ["unrecorded_process"]'

test_a_fork_that_can_have_no_file_is_named_in_its_parents() {
    ZONETICK_OUTPUT=/dev/stdout subject abrupt_workers _exit 1 1 | cat >piped.ztk
    info piped.ztk "$lacks_a_fork and .zones == 1"
    skip_if_sanitized
    ZONETICK_OUTPUT=memory.ztk subject hindered_fork memory
    info memory.ztk "$lacks_a_fork"
    ZONETICK_OUTPUT=cloned.ztk subject raw_fork
    info cloned.ztk "$lacks_a_fork and .zones == 21"
}

both_workers_are_in() {
    zonetick stats "$1" --name serve --by thread --json | is_true '.rows | length == 2'
}

capture_workers() {
    start zonetick capture "$port" -o "$1" 2>said
    eventually both_workers_are_in "$1"
}

test_a_capture_has_the_forks_from_before_it_and_during_it() {
    pick_port
    start env ZONETICK_LISTEN="$port" subject forking_server
    local program=$started
    await running
    capture_workers first.ztk
    touch go
    await 'done'
    kill -TERM "$started"
    finishes 0 "$started"
    info first.ztk '.complete and .problems == [] and .lost_events == 0 and .processes == 23'
    stats first.ztk 'counts.work == 100'

    capture_workers second.ztk
    touch deeper
    eventually trace_has second.ztk 'any(.process_list[]; .unrecorded)'
    touch stop
    finishes 0 "$program"
    finishes 0 "$started"
    has said 'a process was not recorded'
    info second.ztk "$lacks_a_fork and .processes == 4"
}

test_a_captured_fork_may_outrun_its_pool_and_then_record_by_itself() {
    pick_port
    start zonetick capture "$port" -o t.ztk
    ZONETICK_LISTEN=$port ZONETICK_WHEN_FULL=wait ZONETICK_POOL_SIZE=256K subject fork_goes_its_own_way 200000
    finishes 0 "$started"
    info t.ztk 'clean and .zones == 200000'
    info own.ztk 'clean and .zones == 3'
}

test_a_fork_that_may_not_use_sockets_is_captured_and_does_not_listen() {
    # There a fork restarts the client's thread, which then has the program's filter too.
    skip_if_sanitized thread
    pick_port
    start zonetick capture "$port" -o t.ztk
    ZONETICK_LISTEN=$port ZONETICK_CONNECT_TIMEOUT=60 subject fork_without_sockets
    finishes 0 "$started"
    info t.ztk 'clean and .zones == 5'
}
