# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# record --heap beside heaptrack, and a range of its trace beside the whole.

round_heap() {
    local count=$((zones / 2)) end_ns
    sample heap.plain "$(heap_plain "$count")"
    measure all zonetick record -f -o trace --heap -- heap_plain "$count" >each 2>said
    grep -q ' 0 events lost' said || {
        cat said >&2
        exit 1
    }
    sample heap.wall.ns "$(<each)"
    sample heap.cpu.ns "$(field all 2) / $count"
    sample heap.bytes "$(stat -c %s trace) / $count"

    end_ns=$(calc "$(<each) * $count" | cut -d. -f1)
    measure whole zonetick stats trace --of memory >/dev/null
    measure range zonetick stats trace --of memory --from "$((end_ns * 9 / 10))ns" --to "$((end_ns * 91 / 100))ns" >/dev/null
    sample heap.report "$(field whole 2) / $count"
    sample heap.range "100 * $(field range 2) / $(field whole 2)"

    command -v heaptrack >/dev/null || return 0
    rm -f peer.raw.*
    # Without --raw it can take all of the machine's memory.
    (ulimit -v 4000000 && measure peer_all heaptrack --raw -o peer heap_plain "$count" 2>&1) | grep -x '[0-9.]*' >peer_each
    sample heap.wall "$(<each) / $(<peer_each)"
    sample heap.cpu "$(field all 2) / $(field peer_all 2)"
    sample heap.size "$(stat -c %s trace) / $(stat -c %s peer.raw.*)"
}

rows_heap() {
    row 'malloc and free, not recorded' heap.plain ns
    if [[ -e samples.heap.wall ]]; then
        row '  under --heap, beside heaptrack --raw' heap.wall 'x peer' 0.6
        row '  CPU of program and recorder' heap.cpu 'x peer' 1
        row '  file size' heap.size 'x peer' 1
    else
        row '  under --heap (heaptrack is not installed)' heap.wall.ns ns
    fi
    row '  file size' heap.bytes B/block
    row '  CPU of stats --of memory' heap.report ns/block
    row '  a hundredth of it, near its end' heap.range '% whole'
}
