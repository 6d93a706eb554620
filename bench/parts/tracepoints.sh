# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# A tracepoint with three integers: native, beside the ctf back end and, where it is installed, LTTng-UST. None loses an event.

point_beside_floor() {
    sample "$1.ns" "$2"
    sample "$1" "$2 / $(load_floor flat "$zones")"
}

round_tracepoints() {
    for values in counting random; do
        with_zonetick tracepoints $values "$zones"
        point_beside_floor "point.$values" "$(<each)"
        sample "point.$values.bytes" "$(stat -c %s trace) / $zones"
    done
    point_beside_floor point.ctf "$(ZONETICK_CTF_DIR=ctf tracepoints_ctf counting $((zones / 8)))"
    if command -v tracepoints_lttng >/dev/null && command -v lttng-sessiond >/dev/null; then
        point_beside_floor point.lttng \
            "$("$source_folder/tests/tracepoints/with_lttng" lttng 'three:*' tracepoints_lttng counting $((zones / 8)))"
    fi
    rm -rf ctf lttng
}

rows_tracepoints() {
    row 'tracepoint with three integers' point.counting 'x floor' 1.0
    row '  its size in the file' point.counting.bytes B
    row '  with random integers' point.random 'x floor' 1.0
    row '  with the ctf back end' point.ctf 'x floor'
    [[ ! -e samples.point.lttng ]] || row '  with LTTng-UST' point.lttng 'x floor'
}
