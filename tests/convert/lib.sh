# shellcheck shell=bash
# What the suites on import, export and SQL share.

# The rows of a query, with spaces between their values and bars between the rows.
rows() {
    zonetick sql "$1" "$2" --json 2>rows.err >rows.json || fail "$2: $(cat rows.err)"
    jq -r '[.rows[] | map(tostring) | join(" ")] | join("|")' rows.json
}

# answers FILE QUERY ROWS
answers() {
    local got
    got=$(rows "$1" "$2")
    [[ $got == "$3" ]] || fail "$2"$'\n'"gave: $got"$'\n'" not: $3"
}

# Records t.ztk of tests/convert/arcade.c, and leaves the time of its first update in $first_ns.
record_arcade() {
    ZONETICK_CLOCK=monotonic record -- arcade
    # shellcheck disable=SC2034 # for the suites
    first_ns=$(zonetick messages t.ztk --json | jq '.rows[0].time_ns')
}
