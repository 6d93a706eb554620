# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started; quoted scripts are for an inner shell
# Every descendant that has the client is recorded, or else the trace says that it was not.

needs_namespaces() {
    skip_if_sanitized thread
    unshare --user --map-root-user --net --pid --fork true || skip namespaces 'a user may not make them here'
}

child_was_recorded() {
    info t.ztk 'clean and .zones == 6 and .processes == 2 and all(.process_list[]; .unrecorded == null)'
}

test_a_fork_with_no_free_descriptor_is_recorded() {
    skip_if_sanitized
    record -- subject hindered_fork descriptors
    child_was_recorded
}

test_a_fork_in_new_namespaces_is_recorded() {
    needs_namespaces
    record -- subject hindered_fork network
    child_was_recorded
    # Both the parent and the child have the id 1, which LeakSanitizer cannot bear.
    ASAN_OPTIONS=detect_leaks=0 record -- unshare --user --map-root-user --pid --fork subject hindered_fork pids
    child_was_recorded
}

test_a_clone_into_new_namespaces_is_recorded() {
    skip_if_sanitized
    needs_namespaces
    record -- subject hindered_fork clone
    child_was_recorded
}

test_a_program_in_a_container_is_recorded() {
    needs_namespaces
    exits 9 zonetick record -o t.ztk -- unshare --user --map-root-user --net --pid --fork env -i "$BUILD/tests/subject" work 5 9
    info t.ztk 'clean and .zones == 5 and .process_list[0].exit_status == 9'
}

test_forks_and_programs_that_may_not_use_sockets_are_recorded() {
    record -- subject fork_without_sockets subject work 3
    info t.ztk 'clean and .zones == 8 and .processes == 2'
}

test_a_program_with_a_cleared_environment_is_recorded() {
    record -- sh -c 'subject work 1; env -i "$0" work 20' "$BUILD/tests/subject"
    info t.ztk 'clean and .zones == 21 and .processes == 2'
}

test_a_descendant_may_be_told_to_record_elsewhere_or_not_at_all() {
    record -- sh -c 'subject work 1; ZONETICK_RECORDER= subject long_zone 300
        env -i ZONETICK_OUTPUT=own.ztk "$0" long_zone 300; zonetick record -o inner.ztk -- subject long_zone 300' \
        "$BUILD/tests/subject"
    for file in t.ztk own.ztk inner.ztk; do info $file 'clean and .zones == 1 and .processes == 1'; done
}

test_a_program_that_a_script_starts_late_is_recorded() {
    # Later than the recorder waits for what is no script, and by way of a program that has no client.
    record -- sh -c 'subject work 1; (sleep 2.2; exec xargs -a /dev/null subject work 20) &'
    info t.ztk 'clean and .zones == 21'
}

lacks_a_process() {
    info t.ztk "(.complete | not) and kinds == {unrecorded_process: 1} and any(.process_list[]; .unrecorded // \"\" | test(\"$1\"))"
    exits 3 zonetick check t.ztk --zone work
    has err 'a process was not recorded'
}

test_a_script_that_outlives_the_recording_makes_it_incomplete() {
    mkfifo never
    exec 3<>never
    exits 125 zonetick record -o t.ztk -- sh -c 'subject work 1; read -r _ <never &' 3>&-
    exec 3>&-
    lacks_a_process 'outlived the recording'
}

test_a_fork_with_no_memory_makes_the_trace_incomplete() {
    skip_if_sanitized
    exits 125 zonetick record -o t.ztk -- subject hindered_fork memory
    lacks_a_process 'no memory'
    exits 0 zonetick trim t.ztk -o t.ztk -f
    lacks_a_process 'no memory'
    exits 125 zonetick record -o f.ztk --keep 1M -- subject hindered_fork memory
    info f.1.ztk '.complete | not'
    exits 3 zonetick check --zone work -- subject hindered_fork memory
}

test_a_program_whose_client_does_not_start_makes_the_trace_incomplete() {
    exits 125 zonetick record -o t.ztk -- sh -c 'subject work 1; ZONETICK_WHEN_FULL=mistyped subject long_zone 3000'
    lacks_a_process 'did not reach the recorder'
}

test_a_program_that_can_have_no_pool_makes_the_trace_incomplete() {
    exits 125 zonetick record -o t.ztk -- sh -c 'subject work 1; ulimit -f 8; subject work 10'
    info t.ztk '(.complete | not) and .zones == 1 and ([.process_list[] | select(.unrecorded)] | length) == 1'
}
