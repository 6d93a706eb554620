# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# The viewer, on traces that are in the page cache. bench/viewer.ts takes the figures.

# viewer_figures NAME MODE [TRACE]
viewer_figures() {
    local figure value
    node "$source_folder/build-bench/viewer/bench.mjs" "${@:2}" >figures
    while read -r figure value; do
        sample "viewer.$1.$figure" "$value"
    done <figures
}

# viewer_on NAME PROGRAM ARGUMENTS...
viewer_on() {
    with_zonetick "${@:2}"
    # A file that has just been written counts as live.
    touch -d '1 minute ago' trace
    viewer_figures "$1" answers trace
}

once_viewer() {
    # shellcheck disable=SC2016 # for eval
    provide "${viewer_needs[@]}" 'chromium:command -v "${CHROMIUM:-chromium}"'
    [[ -e $source_folder/build-bench/viewer/bench.mjs ]] || (cd "$source_folder" && build_quietly bench)
    viewer_on long load nested "$long"
    viewer_figures long page trace
    if [[ $length == long ]]; then
        viewer_on longest load nested $((long * 10))
        viewer_figures longest page trace
    fi
    viewer_on wide wide "$zones" 16
    viewer_figures wide page trace
    zonetick export trace --format html -f -o page.html 2>/dev/null
    sample viewer.wide.shared "$(stat -c %s page.html) / 1000000"
    viewer_on threads load nested $((long / 8)) 8
    viewer_on plot events plot $((long / 4))
    viewer_on message events message $((long / 4))
    viewer_on lock events lock $((long / 10))
    viewer_on pool events memory $((long / 10))
    viewer_figures live live
}

viewer_long_rows() {
    echo "Viewer, $2"
    row '  first picture: median of 5' "viewer.$1.picture.median" ms 1000
    row '  first picture: slowest' "viewer.$1.picture.most" ms 1000
    row '  a viewport at any zoom: p95' "viewer.$1.viewport.p95" ms 50
    row '  statistics of a range: slowest' "viewer.$1.statistics.most" ms 200
    row '  script for a frame, processor: p95' "viewer.$1.frame.p95" ms 8
    row '  the same: slowest' "viewer.$1.frame.most" ms 8
    row '  the same, elapsed: p95' "viewer.$1.elapsed.p95" ms
    row '  memory of the server' "viewer.$1.memory" MiB 256
}

rows_viewer() {
    local millions=$((long / 1000000))
    viewer_long_rows long "nested workload, ${millions}M zones"
    [[ $length != long ]] || viewer_long_rows longest 'nested workload, 1,000M zones'
    viewer_long_rows wide "wide workload, $((zones / 1000000))M zones on 16 threads"
    row '  a step of scrolling the statistics: p95' viewer.wide.scroll.p95 ms 16
    row '  a shared page' viewer.wide.shared MB 10
    echo 'Viewer, a viewport at any zoom: p95'
    row "  ${millions}M zones on 8 threads" viewer.threads.viewport.p95 ms 50
    row "  $((millions / 4))M plot points" viewer.plot.viewport.p95 ms 50
    row "  $((millions / 4))M messages" viewer.message.viewport.p95 ms 50
    row "  $((millions / 10))M holds of a lock" viewer.lock.viewport.p95 ms 50
    row "  $((millions / 10))M allocations" viewer.pool.viewport.p95 ms 50
    row 'viewer: replaying those holds, once' viewer.lock.replay ms
    row 'viewer: replaying those allocations, once' viewer.pool.replay ms
    row 'viewer, live: from event to answer, slowest' viewer.live.delay.most ms 200
}
