# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Thousands of sites: bench/wide.c on 1 and 16 threads, the recorder's stages, and reading the trace.

# wide_sample NAME FLOOR
wide_sample() {
    sample "$1.wall" "$(<each) / $2"
    sample "$1.cpu" "$(field all 2) / $(field floor 2)"
    sample "$1.bytes" "$(stat -c %s trace) / $zones"
}

round_wide() {
    local threads floor shape
    for threads in 1 16; do
        floor=$(measure floor wide_floor "$zones" $threads)
        sample wide$threads.floor "$floor"
        with_zonetick wide "$zones" $threads
        wide_sample wide$threads "$floor"
        rm trace
        ZONETICK_OUTPUT=trace measure all wide_shared "$zones" $threads >each
        wide_sample wide$threads.own "$floor"
        if [[ -n ${TRACY_PREFIX:-} ]] && ((round <= tracy_rounds)); then
            floor=$(measure floor wide_floor "$zones" $threads)
            with_tracy wide "$zones" $threads
            wide_sample tracy.wide$threads "$floor"
        fi
    done

    local recorder=()
    for shape in '1 10' '48 20000'; do
        # shellcheck disable=SC2086 # two arguments
        with_zonetick sites $((zones * 3)) $shape
        recorder+=("$(($(field all 2) - $(field program 2)))")
    done
    sample sites.recorder "${recorder[1]} / ${recorder[0]}"

    stages wide_shared "$zones" | tail -n 1 >spent
    sample stage.drain "1e3 / $(field spent 1)"
    sample stage.compress "1e3 / $(field spent 2)"
    sample stage.index "1e3 / $(field spent 3)"
    sample stage.rest "1e3 / $(field spent 4)"
}

# read_wide NAME ZONES
read_wide() {
    with_zonetick wide "$2" 16
    sample "$1.recorder" "$(field all 3) / 1024"
    local took i
    took=$(calc "$(<each) * $2")
    for ((i = 0; i < 9; i++)); do
        measure whole zonetick stats trace >/dev/null 2>&1
        measure range zonetick stats trace --from "$((${took%.*} * (i + 1) / 29))ns" \
            --to "$((${took%.*} * (i + 17) / 29))ns" >/dev/null 2>&1
        sample "$1.whole" "$(field whole 1) / 1e6"
        sample "$1.range" "$(field range 1) / 1e6"
    done
    # A file that has just been written counts as live.
    touch -d '1 minute ago' trace
    sample "$1.viewport" "$(node "$source_folder/build-bench/viewer/bench.mjs" answers trace | sed -n 's/^viewport.p95 //p')"
}

once_wide() {
    read_wide read.short "$zones"
    [[ $length != long ]] || read_wide read.longest $((long * 10))
}

read_wide_rows() {
    echo "Wide workload, $2 zones on 16 threads"
    row '  memory of the recorder' "$1.recorder" MiB 128
    row '  stats of the whole trace' "$1.whole" ms 100
    row '  stats of a range' "$1.range" ms 200
    row '  a viewport at any zoom: p95' "$1.viewport" ms 50
}

rows_wide() {
    local threads most=1.25
    for threads in 1 16; do
        echo "Wide workload, threads: $threads"
        row '  the floor' wide$threads.floor ns
        row '  wall time in the program' wide$threads.wall 'x floor' $most
        row '  CPU of program and recorder' wide$threads.cpu 'x floor' 2.0
        row '  file size' wide$threads.bytes B/zone 3.0
        row '  writing its own file: wall time' wide$threads.own.wall 'x floor'
        row '  the same: CPU' wide$threads.own.cpu 'x floor'
        most=2.0
    done
    row 'recorder: 20,000 sites, 48 threads; to 10, 1' sites.recorder x 2
    echo "The recorder's stages, millions of wide zones a second"
    row '  draining, each core' stage.drain M/s
    row '  compressing, each core' stage.compress M/s
    row '  indexing, each core' stage.index M/s
    row '  all the rest, on one core' stage.rest M/s
    read_wide_rows read.short "$((zones / 1000000))M"
    [[ $length != long ]] || read_wide_rows read.longest 1,000M
}
