# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# How reading grows: every command and export on bench/growth.c at 1 and 10 times each dimension; and the full scans.

growth_shapes=(sites:10000 threads:100 depth:300 locks:20000 requests:20000 blocks:40000 text:1000)

# The trace goes after the first word. `diff` compares it with a copy.
growth_commands=(info stats 'stats --exact' 'stats --by thread' 'stats --by parent' 'stats --by text -n 5'
    'stats --of locks' 'stats --of memory' 'stats --of requests' messages 'check --budget work:p99<100s'
    'explain work' 'diff --vs copy' 'sql select/**/max(depth)from/**/zones' 'trim --from 1us -f -o made'
    'merge copy -f -o made')
for format in chrome perfetto speedscope pprof folded ctf; do
    growth_commands+=("export --format $format -f -o made")
done

# read_with FILE COMMAND leaves what `measure` found in the file.
read_with() {
    local words
    read -ra words <<<"$2"
    rm -rf made
    measure "$1" zonetick "${words[0]}" trace "${words[@]:1}" >/dev/null 2>said || {
        cat said >&2
        exit 1
    }
}

sweep_growth() {
    local shape times i
    for shape in "${growth_shapes[@]}"; do
        for times in 1 10; do
            with_zonetick growth "${shape%:*}" $((${shape#*:} * times))
            cp trace copy
            for i in "${!growth_commands[@]}"; do
                read_with "growth.${shape%:*}.$i.$times" "${growth_commands[i]}"
            done
        done
    done
}

growth_scans=('stats --exact' 'stats --by thread' 'stats --by parent' info 'explain site_0001')

once_growth() {
    sweep_growth
    local i
    with_zonetick wide "$zones" 16
    for i in "${!growth_scans[@]}"; do
        read_with both "${growth_scans[i]}"
        (taskset -pc "$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')" $BASHPID >/dev/null && read_with one "${growth_scans[i]}")
        sample "scan.$i.cpu" "$(field one 2) / $zones"
        sample "scan.$i.cores" "$(field one 1) / $(field both 1)"
        sample "scan.$i.memory" "$(field both 3) / 1024"
    done
    with_zonetick growth sites $((zones / 80))
    cp trace copy
    for i in 0 1 2 10 12; do
        read_with all "${growth_commands[i]}"
        sample "per_site.$i" "$(field all 3) * 1024 / ($zones / 80)"
    done
    with_zonetick growth blocks $((long / 10))
    read_with all info
    sample live.cpu "$(field all 2) / ($long / 10)"
    sample live.bytes "$(field all 3) * 1024 / ($long / 10)"
}

rows_growth() {
    local shape i
    echo 'Reading at 10 times a dimension, as ratios of processor time / memory; ! marks time above 15 times and 0.1 s'
    echo '(folded stacks repeat each parent, so their size itself grows with the square of the depth)'
    printf '%-28s' ''
    printf '%12s' "${growth_shapes[@]%:*}"
    for i in "${!growth_commands[@]}"; do
        printf '\n  %-26.26s' "${growth_commands[i]% -f *}"
        for shape in "${growth_shapes[@]%:*}"; do
            paste "growth.$shape.$i.1" "growth.$shape.$i.10" |
                awk '{ printf "%12s", sprintf("%s%.1f/%.1f", ($5 > 15 * $2 && $5 > 1e8) ? "!" : "", $5 / $2, $6 / $3) }'
        done
    done
    printf '\nFull scans of the wide workload on 16 threads\n'
    for i in "${!growth_scans[@]}"; do
        row "  ${growth_scans[i]}: CPU" "scan.$i.cpu" ns/zone 75
        row '    speed on all cores to that on one' "scan.$i.cores" x
        row '    memory' "scan.$i.memory" MiB 96
    done
    for i in 0 1 2 10 12; do
        row "memory for each site: ${growth_commands[i]:0:13}" "per_site.$i" B 1000
    done
    row 'info of live allocations: CPU' live.cpu ns/block 400
    row '  memory' live.bytes B/block 48
}
