# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Call stacks, and what sampling costs a program.

# slowdown NAME KIND COUNT: the program's own wall time under `record --sample`, beside the runs before and after it.
slowdown() {
    local before sampled after
    before=$(stacks_plain "$2" "$3")
    sampled=$(zonetick record -f -o trace --sample -- stacks_plain "$2" "$3" 2>said)
    after=$(stacks_plain "$2" "$3")
    grep -q 'samples\?, and lost 0' said || {
        cat said >&2
        exit 1
    }
    sample "$1" "100 * (2 * $sampled / ($before + $after) - 1)"
}

round_stacks() {
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack flat 1 stacks frames
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack.apart flat 1 stacks_apart frames
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack.plugin flat 1 stacks_plugin frames
    TRACY_PREFIX='' zones=$((zones / 32)) against_floor stack.unwind flat 1 stacks unwind
    # Many short runs, since the machine's own speed changes within seconds by more than is looked for here.
    for _ in {1..12}; do slowdown sampled.work work $((zones * 4)); done
    slowdown sampled.switches switches $((zones / 400))
}

rows_stacks() {
    row 'zone with a stack 8 deep' stack.wall 'x floor' 4
    row '  CPU of program and recorder' stack.cpu 'x floor'
    row '  file size' stack.bytes 'B/zone'
    row '  in a shared library' stack.apart.wall 'x floor' 4
    row '  in one loaded by dlopen' stack.plugin.wall 'x floor' 4
    row '  by the unwinder' stack.unwind.wall 'x floor'
    row 'sampled at 1 kHz: arithmetic slows by' sampled.work % 3
    row '  two threads that only wake each other' sampled.switches %
}
