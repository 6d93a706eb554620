# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# A counter's tick beside an atomic one, the phase meter beside its clock reads, and what reads every event.

round_numbers() {
    local threads
    for threads in 1 2; do
        sample "tick.idle.$threads" "$(counters_shared counter $((zones * 10)) $threads)"
        with_zonetick counters counter $((zones * 10)) $threads
        sample "tick.recorded.$threads" "$(<each)"
        sample "tick.atomic.$threads" "$(counters_shared atomic "$zones" $threads)"
        counters_shared meter $((zones / 8)) $threads >each
        sample "meter.$threads.ns" "$(<each)"
        sample "meter.$threads" "$(<each) / $(counters_shared clock $((zones / 8)) $threads)"
    done
    sample meter.idle "$(counters_shared idle $((zones * 10)) 1)"
}

once_numbers() {
    with_zonetick load nested "$zones"
    local name command
    name=$(zonetick stats trace --limit 1 --csv 2>/dev/null | sed -n '2s/^"\([^"]*\)".*/\1/p')
    measure explain zonetick explain trace "$name" >/dev/null
    measure check zonetick check trace --budget "$name:p99<1h" >/dev/null
    measure diff zonetick diff trace --vs trace >/dev/null
    for command in explain check diff; do
        sample "$command.time" "$(field "$command" 1) / $(field all 1)"
        sample "$command.memory" "$(field "$command" 3) / 1024"
    done
}

rows_numbers() {
    local threads command
    for threads in 1 2; do
        row "counter, $threads thread(s): not recorded" "tick.idle.$threads" ns 1
        row '  recorded' "tick.recorded.$threads" ns 1
        row '  one shared atomic instead' "tick.atomic.$threads" ns
    done
    row 'meter, a call with one phase: idle' meter.idle ns
    row '  enabled, beside its four clock reads' meter.1 x
    row '  the same, two threads on one meter' meter.2 x
    for command in explain check diff; do
        row "$command, beside the time to record" "$command.time" x
        row '  its memory' "$command.memory" MiB
    done
}
