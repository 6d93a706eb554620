# shellcheck shell=bash disable=SC2154 # lib.sh sets $started and $way
# A recorded program behaves as it does unrecorded: under signals, in sandboxes, and with its memory locked.

# Starts a confined program, and returns once its recorder has its first zone.
start_confined() {
    start zonetick record -o t.ztk --pool-size 64K -- subject confined "$1" 300000 2>err
    eventually trace_has t.ztk '.zones == 1'
}

outwaits_a_stopped_recorder() {
    start_confined "$1"
    kill -STOP "$started"
    touch go
    await working
    sleep 0.4 # several times as long as a waiting program takes to ask whether its recorder lives
    kill -CONT "$started"
    finishes 0 "$started"
    info t.ztk '.complete and .zones + .lost_events / 2 == 300001'
}

test_a_program_that_may_not_use_sockets_waits_for_a_slow_recorder() {
    outwaits_a_stopped_recorder sockets
}

test_a_program_in_a_new_network_namespace_waits_for_a_slow_recorder() {
    skip_if_sanitized thread
    unshare --user --net true || exit 77
    outwaits_a_stopped_recorder network
}

test_a_program_that_may_not_use_sockets_outlives_its_recorder() {
    start_confined sockets
    kill -KILL "$started"
    touch go
    await 'done'
    has err 'the recorder has gone'
}
