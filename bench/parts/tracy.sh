# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Zones through Tracy's source API, with both libraries shared.

round_tracy() {
    local program shape floor
    for program in load_as_tracy load_as_tracy_c; do
        for shape in flat nested; do
            floor=$(load_floor $shape "$zones")
            with_zonetick $program $shape "$zones"
            sample "$program.$shape.ns" "$(<each)"
            sample "$program.$shape" "$(<each) / $floor"
        done
    done
}

rows_tracy() {
    echo "Through Tracy's API, wall time in the program"
    local shape
    for shape in flat nested; do
        row "  $shape, ZoneScopedN" load_as_tracy.$shape 'x floor' 1.3
        row "  $shape, TracyCZoneN" load_as_tracy_c.$shape 'x floor' 1.3
    done
}
