# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# record --pid, for the zones of a running process. sampling_running.sh has its samples.

order() {
    touch "$1"
    eventually test ! -e "$1"
}

serve() {
    start "$@" 2>service.err
    service=$started
    order ready
}

attach() {
    start zonetick record -f -o t.ztk --pid "$service" "$@" 2>attach.err
    recorder=$started
}

has_zones() {
    zonetick stats t.ztk --json | is_true "$1"
}

detach() {
    eventually has_zones 'row("reply").count > 20'
    kill -INT "$recorder"
    finishes 0 "$recorder"
}

# A busy machine may lose some of the kernel's records.
no_zone_is_lost() {
    info t.ztk '.complete and .problems == [] and [.losses[].cause] - ["samples", "switches"] == []'
}

# Its threads, descriptors and handlers of signals.
footprint() {
    ls "/proc/$service/task" "/proc/$service/fd"
    grep -E '^Sig(Cgt|Ign)' "/proc/$service/status"
}

test_a_process_is_attached_to_again_and_again_and_left_as_it_was() {
    for program in service service_shared; do
        serve $program
        local before mappings=()
        before=$(footprint)
        for _ in 1 2 3 4; do
            rm -f t.ztk
            attach
            detach
            order idle
            no_zone_is_lost
            stats t.ztk --by thread '[.rows[] | select(.name == "request") | .thread] | . != [] and all(startswith("server"))'
            stats t.ztk '(row("request").count - row("reply").count | fabs) <= 6 and (counts | has("main") | not)'
            stats t.ztk --of counters 'row("replies").count > 0'
            same "$(footprint)" "$before"
            mappings+=("$(grep -c memfd:zonetick "/proc/$service/maps")")
        done
        same "${mappings[3]}" "${mappings[0]}"
        touch quit
        finishes 7 "$service"
        rm quit
        same "$(cat service.err)" ''
    done
}

test_busy_threads_lose_nothing_and_give_their_memory_back() {
    serve service busy
    for _ in 1 2 3; do
        rm -f t.ztk
        attach
        detach
        order idle
        (($(awk '/^RssShmem/ { print $2 }' "/proc/$service/status") < 1024)) || fail 'the pool is still in memory'
        no_zone_is_lost
    done
}

test_it_ends_after_its_seconds_or_with_the_process() {
    serve service
    exits 0 zonetick record -o timed.ztk --pid "$service" -s 0.5
    info timed.ztk '.duration_ns >= 5e8 and .process_list[0].ending == "running"'
    attach
    eventually has_zones 'row("reply").count > 0'
    touch quit
    finishes 0 "$recorder"
    info t.ztk '.process_list[0] | .ending == "exited" and .exit_status == 7'
}

test_forks_and_a_new_program_are_followed() {
    serve service
    attach
    order recording
    order fork
    order exec
    order recording
    detach
    stats t.ztk 'row("child").count == 1'
    info t.ztk '[.process_list[] | select(.ending == "exec")] | length == 1'
}

test_a_fork_that_came_after_a_recording_can_be_attached_to() {
    serve service
    attach
    detach
    order spawn
    rm t.ztk
    service=$(cut -d' ' -f1 "/proc/$service/task/$service/children")
    attach
    detach
    info t.ztk "[.process_list[].pid] == [$service] and .problems == []"
}

test_a_process_whose_main_thread_has_ended_gives_its_zones() {
    serve service
    order leave
    eventually grep -q '^State:.Z' "/proc/$service/status"
    for _ in 1 2; do
        rm -f t.ztk
        attach
        detach
        info t.ztk '.complete and .process_list[0].ending == "running"'
    done
}

test_children_that_are_left_out_are_named() {
    serve service
    order spawn
    attach
    detach
    has attach.err "1 child process already, which this trace leaves out: serv"
    has attach.err "(pid $(cut -d' ' -f1 "/proc/$service/task/$service/children"))"
}

test_the_program_records_for_itself_before_and_after() {
    serve service
    order own
    attach
    detach
    stats t.ztk 'counts | has("own") | not'
    rm own.ztk
    order own
    stats own.ztk 'row("own").count == 1'
    rm t.ztk
    attach
    detach
}

test_a_recorder_that_is_killed_does_no_harm_and_another_can_follow() {
    serve service busy
    attach --pool-size 64K
    order recording
    kill -KILL "$recorder"
    order idle
    rm -f t.ztk
    attach
    detach
    same "$(cat service.err)" ''
}

test_a_second_recorder_leaves_the_first_its_zones() {
    serve service
    attach
    order recording
    start zonetick record -o second.ztk --pid "$service" 2>second.err
    eventually grep -q 'recording its zones elsewhere' second.err
    kill -TERM "$started"
    wait "$started" || true
    order fork
    detach
    stats t.ztk 'row("child").count == 1'
}

test_a_flight_recorder_can_attach() {
    serve service
    attach --keep 1M
    order recording
    order fork
    kill -INT "$recorder"
    finishes 0 "$recorder"
    stats t.1.ztk 'row("child").count == 1'
}

test_what_cannot_be_done_gets_a_message() {
    serve service_off
    for option in --heap --waits --functions --crash-stack --only=x; do
        exits 2 zonetick record --pid "$service" $option
        has err "${option%=*} must be there when a program starts"
    done
    exits 2 zonetick record --pid "$service" -- true
    has err 'either --pid'
    exits 2 zonetick record --pid "$service $service"
    has err 'not the id of one process'
    exits 2 zonetick record -s 1 -- true
    has err '--seconds needs --pid'
    exits 125 zonetick record --pid 2147483647
    has err 'there is no process 2147483647'
    local threads=("/proc/$service/task"/*)
    [[ ${threads[0]##*/} != "$service" ]] || threads=("${threads[1]}")
    exits 125 zonetick record --pid "${threads[0]##*/}"
    has err "its process is $service"
    same "$(ls ./*.ztk 2>/dev/null)" ''
}
