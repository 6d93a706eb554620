# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# ZONETICK_LISTEN and `zonetick capture`, all on this machine.

# Starts a scene that listens, with its id in $program.
serve() {
    pick_port
    start env ZONETICK_LISTEN="${host:-}$port" subject "$@" >count 2>program.err
    program=$started
    eventually listening
}

# Connects descriptor 3 as a capture would, and then does nothing.
pose_as_capture() {
    exec 3<>"/dev/tcp/127.0.0.1/$port"
    printf 'ZTKCAPT?\377\0\0\0' >&3
    head -c 244 /dev/zero >&3
    same "$(head -c 9 <&3 | tr '\0' 0)" 'ZTKCAPT!0'
}

capture_until() {
    start env --default-signal=INT zonetick capture "${host:-}$port" -o "$1"
    eventually trace_has "$1" "$2"
}

test_captures_come_and_go_and_attach_deep_in_zones() {
    serve until_told
    await running
    for signal in INT TERM; do
        capture_until $signal.ztk '.zones > 3000'
        kill -$signal "$started"
        finishes 0 "$started"
        info $signal.ztk '.complete and .problems == [] and .lost_events == 0 and .thread_list[0].name == "subject"'
        stats $signal.ztk --by parent 'parents | has("middle/work") and (keys - ["null/middle", "middle/work", "null/work"] == [])'
    done
    exits 0 zonetick capture "localhost:$port" -o timed.ztk -s 0.3
    info timed.ztk '.complete and .problems == []'
    capture_until last.ztk '.zones > 0'
    touch stop
    finishes 0 "$started"
    finishes 0 "$program"
    info last.ztk 'clean and .process_list[0].exit_status == 0'
    [[ ! -s program.err ]] || fail "the program printed: $(cat program.err)"
}

test_capture_over_ipv6() {
    grep -q '^0\{31\}1 ' /proc/net/if_inet6 || skip ipv6 'there is no ::1'
    host='[::1]:'
    serve until_told
    capture_until t.ztk '.zones > 0'
}

test_nothing_is_kept_while_nobody_is_connected() {
    skip_if_sanitized
    pick_port
    exits 0 env ZONETICK_LISTEN="$port" /usr/bin/time -o peak -f %M subject work 100000000
    (($(cat peak) < 8192)) || fail "it took $(cat peak) KiB"
}

test_a_connect_timeout_serves_a_short_program_from_its_first_zone() {
    pick_port
    start env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 subject everything
    eventually listening
    eventually asleep "$started"
    exits 0 zonetick capture "$port" -o t.ztk
    finishes 0 "$started"
    info t.ztk 'clean and .zones == 38 and .frames == 10'
    exits 4 env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=0.2 subject work 10 4
    has err 'no capture came'
}

test_capture_waits_for_the_program_and_loses_nothing_at_full_speed() {
    local zones=20000000
    [[ -z $SANITIZER ]] || zones=1000000
    pick_port
    start zonetick capture "$port" -o t.ztk --timeout 60
    eventually asleep "$started"
    exits 0 env ZONETICK_LISTEN="$port" ZONETICK_CONNECT_TIMEOUT=60 ZONETICK_WHEN_FULL=wait subject work $zones
    finishes 0 "$started"
    info t.ztk "clean and .zones == $zones"
}

test_capture_gives_up_at_its_time_limit() {
    pick_port
    exits 3 zonetick capture "$port" -o t.ztk --timeout 0.2
    has err "no program is listening at localhost:$port"
    [[ ! -e t.ztk ]] || fail 'it left a file'
}

test_an_open_address_needs_a_token() {
    pick_port
    exits 0 env ZONETICK_LISTEN="0.0.0.0:$port" subject work 1
    has err 'needs a token: set ZONETICK_TOKEN'
    serve until_told
    grep -qi "0100007F:$(printf %04X "$port") " /proc/net/tcp || fail 'the default is not loopback'
}

# Runs a command as the user of that id, who may read and write anything that the test has made.
as_user() {
    setpriv --reuid "$1" --regid "$1" --clear-groups --inh-caps +dac_override --ambient-caps +dac_override "${@:2}"
}

test_only_its_own_user_or_the_holder_of_its_token_captures_a_program() {
    as_user 65533 true || skip root 'it takes other users'
    chmod 777 .
    skip_if_sanitized address # the leak check may not trace a process that has changed its user
    pick_port
    ZONETICK_LISTEN=$port start as_user 65533 subject until_told >count
    eventually listening
    exits 3 as_user 65532 zonetick capture "$port" -o t.ztk
    has err 'belongs to another user'
    [[ ! -e t.ztk ]] || fail 'it left a file'
    exits 0 as_user 65533 zonetick capture "$port" -f -o t.ztk -s 0.05
    exits 0 zonetick capture "$port" -f -o t.ztk -s 0.05
    if grep -q '^0\{31\}1 ' /proc/net/if_inet6; then
        exits 0 as_user 65533 zonetick capture "[::ffff:127.0.0.1]:$port" -f -o t.ztk -s 0.05
        exits 3 as_user 65532 zonetick capture "[::ffff:127.0.0.1]:$port" -f -o t.ztk
    fi
    touch stop
    finishes 0 "$started"
    rm stop
    ZONETICK_TOKEN=secret serve until_told
    ZONETICK_TOKEN=secret exits 0 as_user 65532 zonetick capture "$port" -f -o t.ztk -s 0.05
}

test_users_that_a_namespace_cannot_tell_apart_are_refused() {
    unshare --user true || skip namespaces 'a user may not make them here'
    pick_port
    start env ZONETICK_LISTEN="$port" unshare --user subject until_told >count
    eventually listening
    exits 3 zonetick capture "$port" -o t.ztk
    has err 'belongs to another user'
}

test_a_capture_does_not_kill_a_program_whose_threads_may_not_use_sockets() {
    serve confined all_sockets 1
    await running
    exits 3 zonetick capture "$port" -o t.ztk --timeout 0.2
    eventually grep -q 'no longer listening' program.err
    touch go
    finishes 0 "$program"
}

test_a_busy_port_is_named() {
    serve until_told
    exits 0 env ZONETICK_LISTEN="$port" subject work 1
    has err "cannot listen on $port: the port is in use"
}

test_a_second_capture_is_told_that_the_program_is_busy() {
    serve until_told
    pose_as_capture
    start sh -c 'while printf a; do sleep 0.1; done >&3'
    start sh -c 'exec cat <&3 >/dev/null'
    exits 3 zonetick capture "$port" -o t.ztk --timeout 0
    has err 'busy with another capture'
}

test_wrong_tokens_garbage_and_silent_peers_lock_nobody_out() {
    ZONETICK_TOKEN=secret serve until_told
    exits 3 env ZONETICK_TOKEN=guess zonetick capture "$port" -o t.ztk
    has err 'refused the token'
    exits 3 zonetick capture "$port" -o t.ztk
    has err 'refused a capture without a token'
    (seq 20000 >"/dev/tcp/127.0.0.1/$port") 2>/dev/null || true
    for _ in {1..40}; do
        # shellcheck disable=SC2034 # each is only held open
        exec {silent}<>"/dev/tcp/127.0.0.1/$port"
    done
    ZONETICK_TOKEN=secret capture_until t.ztk '.zones > 0'
}

test_a_stalled_capture_does_not_hold_the_program_up_and_the_books_balance() {
    ZONETICK_POOL_SIZE=1M ZONETICK_CONNECT_TIMEOUT=60 serve counted 8
    start zonetick capture "$port" -o t.ztk
    touch go
    eventually trace_has t.ztk '.zones > 0'
    kill -STOP "$started"
    local before
    before=$(emitted)
    # Far more than the pool and the sockets hold.
    eventually more_emitted_than $((before + (${#SANITIZER} ? 1000000 : 20000000)))
    kill -CONT "$started"
    touch stop
    finishes 0 "$started"
    info t.ztk ".complete and .lost_events > 0 and .problems == [] and 2 * .zones + .messages + .lost_events == $(emitted)"
}

more_emitted_than() {
    (($(emitted) > $1))
}

test_a_capture_takes_over_from_a_stalled_one_and_has_all_names() {
    ZONETICK_POOL_SIZE=1M serve counted 2
    pose_as_capture
    touch go
    capture_until t.ztk '.zones > 10000'
    touch stop
    finishes 0 "$started"
    info t.ztk '.complete and .problems == []'
    stats t.ztk '[.rows[].name] | sort == ["d0", "d1", "d2", "d3"]'
}

test_a_killed_program_leaves_an_incomplete_capture() {
    serve until_told
    capture_until t.ztk '.zones > 0'
    kill -KILL "$program"
    finishes 0 "$started"
    info t.ztk '(.complete | not) and .zones > 0'
}

test_a_capture_of_a_frozen_program_can_still_be_stopped() {
    serve until_told
    capture_until t.ztk '.zones > 0'
    kill -STOP "$program"
    kill -TERM "$started"
    finishes 0 "$started"
    info t.ztk '.complete and .zones > 0'
}

test_a_daemon_takes_the_port_over_from_its_parent() {
    skip_if_sanitized thread
    pick_port
    ZONETICK_LISTEN=$port subject daemon stop
    eventually zonetick capture "$port" -f -o t.ztk -s 0.1
    touch stop
}

capture_from_fake() {
    rm -f port
    start fake_program reply >port
    eventually test -s port
    exits 3 zonetick capture "127.0.0.1:$(cat port)" -o t.ztk
}

test_a_newer_version_a_stranger_and_damage_each_get_their_message() {
    printf 'ZTKCAPT!\003\0\0\0\011\0\0\0' >reply
    capture_from_fake
    has err 'sends format version 9'
    printf 'HTTP/1.1 400 Bad Request\r\n\r\n' >reply
    capture_from_fake
    has err 'something other than a zonetick program'
    ZONETICK_OUTPUT=own.ztk subject phases
    {
        printf 'ZTKCAPT!\0\0\0\0\001\0\0\0'
        head -c 1000000 own.ztk
        head -c 1000000 /dev/zero
    } >reply
    capture_from_fake
    has err 'damaged block'
    info t.ztk '(.complete | not) and .zones > 0'
}
