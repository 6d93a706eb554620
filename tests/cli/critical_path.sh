# shellcheck shell=bash
# stats --of critical-path, on the chains that tests/waits/chains.c plants.

# path [OPTION...] EXPRESSION also expects the rows to add up, with the unknown among them. `on(NAME)` is a name's time.
path() {
    stats t.ztk --of critical-path "${@:1:$#-1}" 'def on(name): [.rows[] | select(.name == name).total_ns] | add // 0;
        def of(thread): [.rows[] | select(.thread == thread and .blocked_in == null).total_ns] | add // 0;
        ([.rows[].total_ns] | add) == .elapsed_ns and row("(unknown)").thread == null and ('"${!#}"')'
}

# The same for the zone "result", whose time is the elapsed time.
result() {
    stats t.ztk --name result true
    path --zone result ".elapsed_ns == $(jq '.rows[0].total_ns' report.json)
        and on(\"decoy\") + on(\"afterwards\") + on(\"(unknown)\") == 0 and ($1)"
}

test_a_pipeline() {
    record --waits -- waiting_marked pipeline
    result 'on("stage") >= 180e6 and of("stage 0") >= 30e6 and of("stage 1") >= 60e6 and of("stage 2") >= 90e6'
    record --waits -- waiting_plain pipeline
    path --thread main 'of("stage 0") >= 30e6 and of("stage 1") >= 60e6 and of("stage 2") >= 90e6 and of("decoy") == 0'
}

# However the run is cut in two, the parts hold what the whole does.
test_a_range_has_its_part_of_the_whole_path() {
    local by_thread='[.[].rows[] | select(.total_ns > 0)] | group_by(.thread) | map([.[0].thread, (map(.total_ns) | add)])' cut
    record --waits -- sh -c 'waiting_plain job bystander 100 & sleep 0.4; wait'
    path true
    mv report.json whole.json
    for cut in 50ms 100ms 200ms; do
        path --to $cut true
        mv report.json first.json
        path --from $cut true
        same "$(jq -cs "$by_thread" first.json report.json)" "$(jq -cs "$by_thread" whole.json)"
    done
}

test_a_thread_pool() {
    record --waits -- waiting_marked pool
    result 'on("last job") >= 30e6 and on("other job") == 0'
}

test_a_lock_convoy() {
    local turns='[.rows[] | select(.name == "holding" and .total_ns >= 30e6)] | length == 4'
    record --waits -- waiting_marked convoy
    result "$turns"
    record -- waiting_marked convoy marked
    stats t.ztk --of critical-path --zone result "$turns"
    record --waits -- waiting_marked convoy marked
    result "$turns"
}

test_two_processes_over_a_pipe() {
    record --waits -- waiting_marked pipes
    result 'on("answering") >= 90e6 and on("asking") >= 30e6 and ([.rows[].pid | values] | unique | length) == 2'
    info t.ztk true
    path ".elapsed_ns == $(jq .duration_ns report.json) and on(\"answering\") >= 90e6"
    path --from 20ms --to 60ms '.elapsed_ns == 40e6'
}

# The first job lasts until make has seen the quick one end.
test_make_in_parallel() {
    cat >Makefile <<'END'
link: slow reaped
	waiting_plain job link 30
slow: first
	waiting_plain job slow 60
first:
	waiting_plain job first 30 reaped
quick:
	waiting_plain job quick 1
reaped: quick
	$(file >reaped)
END
    MAKEFLAGS='' record --waits -- make -j4
    path 'of("first") >= 30e6 and of("slow") >= 60e6 and of("link") >= 30e6 and of("quick") == 0'
}

test_a_request() {
    record -- waiting_marked request
    path 'on("parsing") >= 30e6 and on("serving") >= 30e6 and on("(queued)") > 0'
}

test_work_for_a_gpu() {
    record -- waiting_marked gpu
    path --thread queue 'on("preparing") >= 30e6 and on("drawing") >= 29e6 and on("(queued)") > 0'
}

test_outside_zones_is_unknown_without_waits() {
    record -- waiting_marked pipes
    path 'on("(unknown)") > 0 and on("(outside zones)") == 0'
    exits 0 zonetick stats t.ztk --of critical-path
    has out 'record --waits'
}
