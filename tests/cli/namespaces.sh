# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Two hosts on this machine: network namespaces of the test's own, joined by a veth pair and to nothing else.

in_own_network() {
    [[ $(readlink "/proc/$1/ns/net") != "$(readlink /proc/self/ns/net)" ]]
}

two_hosts() {
    start unshare --net sleep 120
    local far=$started
    eventually in_own_network "$far"
    ip link add near type veth peer name far netns "$far"
    ip address add 192.0.2.1/24 dev near
    ip address add 2001:db8::1/64 dev near nodad
    ip link set near up
    nsenter --net="/proc/$far/ns/net" sh -ec 'ip address add 192.0.2.2/24 dev far
        ip address add 2001:db8::2/64 dev far nodad; ip link set far up'
    export ZONETICK_TOKEN=secret
    for address in 192.0.2.2:7000 '[2001:db8::2]:7000'; do
        start nsenter --net="/proc/$far/ns/net" env ZONETICK_LISTEN="$address" ZONETICK_CONNECT_TIMEOUT=60 subject everything
        ZONETICK_TOKEN=wrong exits 3 zonetick capture "$address" -f -o t.ztk
        has err 'refused the token'
        exits 0 zonetick capture "$address" -f -o t.ztk
        finishes 0 "$started"
        info t.ztk 'clean and .zones == 38'
    done
}

test_capture_across_two_network_namespaces() {
    if [[ -n ${IN_NAMESPACE:-} ]]; then
        two_hosts
    else
        IN_NAMESPACE=yes unshare --user --map-root-user --net "$here/run.sh" namespaces "${FUNCNAME[0]#test_}"
    fi
}

test_a_disk_that_really_fills() {
    mkdir small
    # shellcheck disable=SC2016 # for the inner shell
    exits 125 unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=256k none small &&
        { zonetick record -o small/t.ztk -- sh -c "subject work 8000000 && touch done"; status=$?; cp small/t.ztk .; exit $status; }'
    has err 'No space left on device'
    [[ -e 'done' ]] || fail 'the program did not finish'
    info t.ztk '(.complete | not) and .zones > 0'
}

test_a_program_in_a_pid_namespace_of_its_own() {
    record -- unshare --user --map-root-user --pid --fork subject many_threads 200 10
    info t.ztk 'clean and .threads == 211 and .process_list[0].pid == 1'
}

# The frames end where their zones do, in a trace far shorter than any offset.
has_frames_in_time() {
    info t.ztk "clean and .zones == $1 and .duration_ns < 1000e9"
    zonetick sql t.ztk --json 'SELECT count(*) AS held FROM zones WHERE name = "tick" AND EXISTS
        (SELECT 1 FROM frames WHERE frames.begin_ns <= zones.begin_ns AND frames.end_ns >= zones.end_ns)' >held.json
    holds held.json ".rows[0].held == $1"
}

test_a_time_namespace_changes_nothing() {
    skip_if_sanitized thread # it has a thread of its own
    local root=(unshare --user --map-root-user)
    local ahead=("${root[@]}" --time --monotonic 34560000 --fork)
    for clock in counter monotonic; do
        export ZONETICK_CLOCK=$clock
        record -- "${ahead[@]}" subject frames_in_time
        has_frames_in_time 5
        record -- "${root[@]}" subject frames_in_time 100000
        has_frames_in_time 10
        exits 0 "${ahead[@]}" zonetick record -f -o t.ztk -- subject frames_in_time 100000
        has_frames_in_time 10
    done
}
