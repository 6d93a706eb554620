# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $port
# Thousands of sites, many threads, and a recorder that falls behind.

# Fewer zones where a sanitizer makes each slow.
zones() {
    echo $((${#SANITIZER} ? $1 / 10 : $1))
}

# The trace has each line as often as the program counted it, and each inside a site that calls it.
has_the_programs_calls() {
    local sites
    sites=$(jq length calls.json)
    info t.ztk "clean and .zones == $(jq add calls.json)"
    quietly zonetick stats t.ztk --json
    jq -c "reduce .rows[] as \$row ([range($sites) | 0]; .[\$row.line - 1] = \$row.count)" quietly.log >counted.json
    cmp counted.json calls.json || fail 'the counts differ from those of the program'
    stats t.ztk --by parent --name ::12 "all(.rows[] | select(.parent);
        (.line - 2 + 7 * $sites - 7 * (.parent | split(\"::\")[-1] | tonumber)) % $sites < 4)"
}

wide_program() {
    exits 0 recorded subject wide 5000 16 "$(zones 100000)"
    has_the_programs_calls
}
test_every_call_of_thousands_of_sites_is_kept() { both_ways wide_program; }

test_a_capture_keeps_every_call_of_more_threads_than_cores() {
    pick_port
    ZONETICK_LISTEN=$port ZONETICK_CONNECT_TIMEOUT=60 ZONETICK_POOL_SIZE=2M start subject wide 5000 16 "$(zones 100000)" go
    local program=$started
    eventually listening
    start zonetick capture "$port" -o t.ztk
    eventually trace_has t.ztk '.messages == 1'
    touch go
    finishes 0 "$program"
    finishes 0 "$started"
    has_the_programs_calls
}

test_the_index_of_20000_sites_agrees_with_a_scan() {
    record -- subject wide 20000 48 "$(zones 30000)"
    has_the_programs_calls
    local sums='[.rows[] | [.line, .count, .total_ns, .self_ns, .min_ns, .max_ns, .stddev_ns]] | sort'
    zonetick stats t.ztk --json | jq -c "$sums" >indexed
    # No zone has this value, so there is one group, which only a scan can tell.
    zonetick stats t.ztk --by value:none --json | jq -c "$sums" >scanned
    cmp indexed scanned || fail 'the index and the scan disagree'
}

test_stats_of_the_whole_trace_reads_only_its_summary() {
    skip_if_sanitized
    record -- subject wide 2000 4 1500000
    quietly strace -o reads -e trace=pread64 zonetick stats t.ztk
    local read
    read=$(awk '{ sum += $NF } END { print sum }' reads)
    ((read > 0 && read < $(stat -c %s t.ztk) / 10)) || fail "it read $read bytes of $(stat -c %s t.ztk)"
}

test_several_wide_processes_lose_nothing() {
    # shellcheck disable=SC2016 # for the inner shell
    record --pool-size 1M -- sh -c 'for i in 1 2 3; do mkdir $i; (cd $i && subject wide 3000 4 "$0") & done; wait' "$(zones 100000)"
    info t.ztk "clean and .zones == $(jq -s 'map(add) | add' ./?/calls.json)"
}

test_of_many_threads_that_wait_none_is_passed_over() {
    record --pool-size 256K -- subject wide 5000 200 "$(zones 20000)"
    has_the_programs_calls
    info t.ztk '.stalls > 0'
}

has_threads() {
    local tasks=("/proc/$1/task"/*)
    ((${#tasks[@]} > $2))
}

test_a_recorder_that_falls_behind_takes_more_cores() {
    (($(nproc) > 1)) || skip processor 'there is no second core to take'
    start zonetick record -o t.ztk --pool-size 8M -- subject wide 5000 32 1000000000 go
    eventually trace_has t.ztk '.messages == 1'
    local tasks=("/proc/$started/task"/*)
    touch go
    eventually has_threads "$started" ${#tasks[@]}
    kill "$started"
    finishes 143 "$started"
    info t.ztk '.complete and .lost_events == 0 and .problems == []'
}

test_a_stall_is_a_phase_of_its_own_and_ranks_no_zone() {
    start zonetick record -o t.ztk --pool-size 16K -- subject waiting_loop
    await started
    eventually grep -q memfd "/proc/$started/maps"
    kill -STOP "$started"
    eventually grep -q '^State:.*stopped' "/proc/$started/status"
    touch go
    # Not a wait: this is the stall, several times as long as the program's own sleep.
    sleep 2
    kill -CONT "$started"
    finishes 0 "$started"
    stats t.ztk '.rows[0].name == "sleep" and row("loop").total_ns > row("sleep").total_ns and row("sleep").stalled_ns == 0'
    holds report.json 'row("loop") | .stalled_ns > 1e9 and .self_ns < .total_ns - .stalled_ns'
    holds report.json 'row("loop").total_ns == row("loop").self_ns + row("work").self_ns + row("loop").stalled_ns'
    local stalled
    stalled=$(jq '.rows[] | select(.name == "loop").stalled_ns' report.json)
    stats t.ztk --by parent "row(\"loop\").stalled_ns == $stalled"
    info t.ztk '.zones == 20002'
    quietly zonetick export t.ztk --format folded -o folded
    same "$(awk '/loop;(work;)?\(waiting for the recorder\)/ { sum += $NF } END { printf "%.0f", sum }' folded)" "$stalled"
    local self
    self=$(zonetick stats t.ztk --json 2>/dev/null | jq '.rows[] | select(.name == "loop").self_ns')
    quietly zonetick export t.ztk --format chrome -o t.json
    stats t.json "row(\"loop\").self_ns == $self"
    quietly zonetick explain t.ztk loop --json
    holds quietly.log '.phases[0].total_ns > 1e9 and ([.phases[].name] - ["work"] | . - ["(waiting for the recorder)"] == [])'
    holds quietly.log ".profiler_cost_ns >= $stalled"
}

# ---- The backlog ----

need_disk() {
    unset TMPDIR
    [[ $(stat -f -c %T /var/tmp) != tmpfs ]] || skip disk 'a backlog needs a folder that is not in memory'
}

# record_after_a_pause ENDING [SIGNAL] records in the background, and lets the pool fill before the recorder reads any of it.
record_after_a_pause() {
    start zonetick record -o t.ztk --pool-size 8M -- subject crowd 16 10000 "$1"
    eventually trace_has t.ztk '.messages == 1'
    kill -STOP "$started"
    eventually grep -q '^State:.*stopped' "/proc/$started/status"
    touch go
    eventually test -e full
    [[ -z ${2:-} ]] || kill "-$2" "$started"
    kill -CONT "$started"
}

has_backlog() {
    grep -q '/var/tmp/zonetick\..* (deleted)' "/proc/$1/maps"
}

test_a_backlog_keeps_frames_fibers_and_locks_in_order() {
    need_disk
    record_after_a_pause wait
    eventually has_backlog "$started"
    touch end
    finishes 0 "$started"
    local rounds=160000
    info t.ztk "clean and .zones == 2 * $rounds + 1 and .frames == $rounds - 1"
    stats t.ztk --of locks "row(\"turn\").acquisitions == $rounds"
    stats t.ztk "row(\"step\").count == $rounds and row(\"in fiber\").count == $rounds"
}

test_a_backlog_outlives_a_killed_program() {
    need_disk
    record_after_a_pause kill
    finishes 137 "$started"
    info t.ztk ".complete and .lost_events == 0 and .zones == 320000 and .unfinished_zones == 1"
}

test_a_backlog_is_read_after_a_signal_to_stop() {
    need_disk
    record_after_a_pause wait TERM
    finishes 143 "$started"
    info t.ztk '.complete and .lost_events == 0 and .frames >= 50000'
}

test_nothing_is_lost_without_room_for_a_backlog() {
    TMPDIR=$PWD/missing record_after_a_pause wait
    touch end
    finishes 0 "$started"
    info t.ztk "clean and .zones == 320001"
}
