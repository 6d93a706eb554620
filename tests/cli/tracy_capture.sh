# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Scripts written for tracy-capture, and the defines that have a program listen.

unset "${!TRACY_@}"

# It has made its only zone before the capture starts.
is_held_for_a_capture() {
    rm -f ready
    start env "$@"
    await ready
    exits 0 zonetick capture -a 127.0.0.1 -p "$port" -f -o t.ztk
    finishes 0 "$started"
    stats t.ztk '.complete and counts == {"first zone": 1}'
}

test_no_exit_keeps_all_for_a_capture_that_comes_late() {
    pick_port
    is_held_for_a_capture TRACY_PORT="$port" tracy_no_exit
    pick_port
    is_held_for_a_capture ZONETICK_LISTEN="$port" tracy_no_exit
}

test_no_exit_may_be_a_variable() {
    pick_port
    start env TRACY_NO_EXIT=1 TRACY_PORT="$port" tracy_binding
    exits 0 zonetick capture -p "$port" -o t.ztk
    finishes 0 "$started"
    stats t.ztk 'counts == {bound: 1}'
}

test_a_connect_timeout_bounds_no_exit() {
    pick_port
    exits 0 env ZONETICK_CONNECT_TIMEOUT=0.05 TRACY_PORT="$port" tracy_no_exit
    has err 'no capture came'
}

test_on_demand_records_only_while_connected() {
    pick_port
    start env TRACY_PORT="$port" tracy_on_demand
    await ready
    exits 0 zonetick capture -o t.ztk -a localhost -p "$port" -f -s 60
    finishes 0 "$started"
    stats t.ztk 'counts == {connected: 1}'
}

test_a_manual_lifetime_opens_no_port_before_it_begins() {
    pick_port
    touch hold
    start env TRACY_PORT="$port" tracy_manual
    await ready
    ! listening || fail 'it listens'
}

test_wrong_addresses_are_refused() {
    exits 2 zonetick capture -o t.ztk -p 70000
    has err 'is not a port'
    exits 2 zonetick capture -o t.ztk -a ''
    has err 'is not a host'
    exits 2 zonetick capture 9 -o t.ztk -p 9
    has err 'give either'
}
