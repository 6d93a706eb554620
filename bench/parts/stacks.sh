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

# profile_compiler NAME PROFILER...: the compiler is a real program, stripped and without frame pointers.
profile_compiler() {
    local work=("$(cc -print-prog-name=cc1)" -quiet -fpreprocessed -O2 client.i -o /dev/null)
    measure alone "${work[@]}"
    measure all "${@:2}" measure program "${work[@]}" 2>said
    sample "$1.wall" "$(field program 1) / $(field alone 1)"
    sample "$1.cpu" "$(field all 2) / $(field alone 2)"
}

against_perf() {
    [[ -e client.i ]] || cat "$source_folder"/src/drain/*.c | cc -E -D_GNU_SOURCE -I"$source_folder"/{src,include} -x c - -o client.i
    profile_compiler compiler zonetick record -f -o trace --sample --
    measure report zonetick stats trace --of samples >/dev/null
    zonetick stats trace --of samples --json >report.json
    sample compiler.whole "$(jq '100 - 100 * .cut_stacks / .samples' report.json)"
    sample compiler.bytes "$(stat -c %s trace) / $(jq .samples report.json)"
    sample compiler.report "$(field report 1) / 1e6"

    profile_compiler perf perf record -q -N --no-bpf-event -e cpu-clock:u -F 1000 --call-graph dwarf -o perf.data --
    measure report perf report -i perf.data --stdio --no-inline -g none >/dev/null 2>&1
    perf script -i perf.data --no-inline --max-stack 1024 -F comm,ip,sym 2>/dev/null |
        awk -v RS= '{ whole += /__libc_start|_dl_start/ } END { print NR, whole }' >counts
    sample perf.whole "100 * $(field counts 2) / $(field counts 1)"
    sample perf.bytes "$(stat -c %s perf.data) / $(field counts 1)"
    sample perf.report "$(field report 1) / 1e6"
}

round_stacks() {
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack flat 1 stacks frames
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack.apart flat 1 stacks_apart frames
    TRACY_PREFIX='' zones=$((zones / 2)) against_floor stack.plugin flat 1 stacks_plugin frames
    TRACY_PREFIX='' zones=$((zones / 32)) against_floor stack.unwind flat 1 stacks unwind
    # Many short runs, since the machine's own speed changes within seconds by more than is looked for here.
    for _ in {1..12}; do slowdown sampled.work work $((zones * 4)); done
    slowdown sampled.switches switches $((zones / 400))
    against_perf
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
    local each
    for each in 'compiler:record --sample' 'perf:perf record --call-graph dwarf'; do
        row "cc1 under ${each#*:}" "${each%%:*}.wall" 'x alone'
        row '  CPU of program and recorder' "${each%%:*}.cpu" 'x alone'
        row '  whole stacks' "${each%%:*}.whole" %
        row '  file size' "${each%%:*}.bytes" B/sample
        row '  report by function' "${each%%:*}.report" ms
    done
}
