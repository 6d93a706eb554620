# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# How often `diff --fail-above 10` is wrong, with five runs a side of bench/gate.c: on equal sides, and where one zone
# takes a fifth longer. Both on the machine as it is, and beside neighbours that take all its cores in bursts.

gate_zones=(lookup list search update compress)

make_bursts() {
    while true; do
        timeout "0.$((RANDOM % 3))$((RANDOM % 9 + 1))" sh -c 'while :; do :; done' || sleep "0.$((RANDOM % 4))5"
    done
}

# gate_pairs NAME
gate_pairs() {
    local pairs=100 pair run side status slower alarms=0 caught=0
    [[ $length != quick ]] || pairs=10
    for ((pair = 0; pair < pairs; pair++)); do
        for run in 1 2 3 4 5; do
            for side in base same slow; do
                slower=none
                [[ $side != slow ]] || slower=${gate_zones[pair % ${#gate_zones[@]}]}
                zonetick record -f -o "$side$run.ztk" -- gate_shared "$slower" 2>said
            done
        done
        zonetick diff base?.ztk --vs same?.ztk --fail-above 10 >/dev/null || alarms=$((alarms + 1))
        status=0
        zonetick diff base?.ztk --vs slow?.ztk --fail-above 10 --json >verdict || status=$?
        if ((status == 1)) && jq -e --arg zone "$slower" 'any(.rows[]; .name == $zone and .regression)' verdict >/dev/null; then
            caught=$((caught + 1))
        fi
    done
    sample "gate.$1.alarms" "100 * $alarms / $pairs"
    sample "gate.$1.missed" "100 - 100 * $caught / $pairs"
}

once_gate() {
    local neighbours=() core
    gate_pairs quiet
    for ((core = 0; core < $(nproc); core++)); do
        make_bursts &
        neighbours+=($!)
    done
    gate_pairs busy
    kill "${neighbours[@]}"
}

rows_gate() {
    local machine
    for machine in quiet busy; do
        row "diff, $machine machine: false alarms" "gate.$machine.alarms" % 2
        row '  20% regressions missed' "gate.$machine.missed" % 5
    done
}
