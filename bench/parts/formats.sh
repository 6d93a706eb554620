# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Import of 200 MB of Chrome's JSON, and with --long of 2 GB; then the exports and SQL, on the nested workload.

export_formats='chrome perfetto speedscope pprof folded'

# import_run NAME MEGABYTES. Its time is put beside that of reading the same file for a checksum.
import_run() {
    chrome_json "$2" >chrome.json 2>zones_written
    measure summed md5sum chrome.json >/dev/null
    measure imported zonetick import chrome.json -f -o imported.ztk --csv >/dev/null 2>said
    [[ $(zonetick sql imported.ztk 'SELECT count(duration_ns) FROM zones' --csv 2>/dev/null | tail -n 1) == "$(<zones_written)" ]] || {
        cat said >&2
        exit 1
    }
    sample "$1.memory" "$(field imported 3) / 1024"
    sample "$1.speed" "$2 / ($(field imported 1) / 1e9)"
    sample "$1.time" "$(field imported 1) / $(field summed 1)"
    sample "$1.size" "100 * $(stat -c %s imported.ztk) / $(stat -c %s chrome.json)"
    rm chrome.json imported.ztk
}

# per_zone NAME COMMAND...
per_zone() {
    measure took "${@:2}" >/dev/null 2>&1
    sample "$1.ns" "$(field took 1) / $formats_zones"
    sample "$1" "$(field took 1) / $formats_zones / $(median flat.floor)"
    sample formats.memory "$(field took 3) / 1024"
}

once_formats() {
    import_run import "$([[ $length == quick ]] && echo 20 || echo 200)"
    [[ $length != long ]] || import_run import.long 2000

    formats_zones=$zones
    with_zonetick load nested "$zones"
    local format middle_ns
    for format in $export_formats; do
        per_zone "export.$format" zonetick export trace --format "$format" -o /dev/null
    done
    per_zone sql.groups zonetick sql trace 'SELECT site_id, sum(self_ns) FROM zones GROUP BY 1'
    per_zone sql.scan zonetick sql trace 'SELECT sum(self_ns) FROM zones'
    middle_ns=$(($(field all 1) / 2))
    measure range zonetick sql trace "SELECT sum(self_ns) FROM zones WHERE end_ns BETWEEN $middle_ns AND $middle_ns + 1e6" >/dev/null
    sample sql.range "100 * $(field range 1) / $(field took 1)"
    sort -g samples.formats.memory | tail -n 1 >samples.formats.most
}

import_rows() {
    row "import of $2: memory" "$1.memory" MiB 512
    row '  speed' "$1.speed" MB/s
    row '  time, beside md5sum of the file' "$1.time" x
    row '  the trace, beside the JSON' "$1.size" %
}

rows_formats() {
    import_rows import "$([[ $length == quick ]] && echo 20 || echo 200) MB"
    [[ $length != long ]] || import_rows import.long '2 GB'
    local format
    for format in $export_formats; do
        row "export of a zone: $format" "export.$format" 'x floor'
    done
    row 'SQL: a sum over all zones, for each' sql.scan 'x floor'
    row '  grouped by site' sql.groups 'x floor'
    row '  over 1 ms, beside all' sql.range %
    row 'most memory of an export or a query' formats.most MiB
}
