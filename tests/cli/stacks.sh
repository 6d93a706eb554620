# shellcheck shell=bash disable=SC2154 # lib.sh sets $started, $way and $port
# Call stacks of zones, messages and allocations.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

by_outer='leaf <- middle <- outer <- scene_calls <- main'
by_other='leaf <- other <- scene_calls <- main'

zones_and_messages() {
    exits 0 recorded stacked calls 4
    info t.ztk 'clean and .zones == 5 and .messages == 5'
    stats t.ztk --by stack "counts(.stack) == {\"$by_outer\": 3, \"$by_other\": 1, \"null\": 1}"
    holds report.json "(.rows[] | select(.count == 3).stack_id) as \$id
        | [.stack_frames[] | select(.stack_id == \$id) | [.line, .inlined]][:3]
        == [[$(source_line calls.c 'STACK("leaf"'), false], [$(source_line calls.c 'from middle'), true],
            [$(source_line calls.c 'from outer'), false]]"
    holds report.json '.stack_frames[0] | (.file | test("^/.*tests/stacks/calls.c$")) and (.module | test("/stacked$"))'
    messages t.ztk "[.rows[].stack] == [\"$by_outer\", \"$by_outer\", \"$by_outer\", \"$by_other\", null]"
    exits 0 zonetick stats t.ztk --by stack
    has out 'middle (inlined)'
}

test_zones_and_messages_have_their_callers_and_lines() {
    both_ways zones_and_messages
}

test_every_macro_records_a_stack() {
    record -- stacked every_stack_macro
    info t.ztk clean
    local here='"scene_every_stack_macro <- main"'
    stats t.ztk --by stack "(.rows | length) == 4 and all(.rows[]; .stack == $here) and counts.dynamic == 1"
    messages t.ztk "[.rows[].stack] == [$here]"
    stats t.ztk --of memory "[.live[] | [.name, .bytes, .stack]] == [[\"default\", 4, $here], [\"named\", 2, $here]]"
}

test_the_depth_is_as_chosen() {
    local asked kept
    for asked in 0:0 -1:0 1:1 7:7 128:128 5000:128; do
        kept=${asked#*:}
        record -- stacked deep 300 "${asked%:*}"
        stats t.ztk --by stack "(.stack_frames // [] | length) == $kept and .rows[0].count == 1"
    done
}

test_allocations_and_leaks_are_listed_by_stack() {
    record -- stacked leaks
    stats t.ztk --of memory 'def user: .stack // "" | split(" <- ")[1];
        [.by_stack[] | [user, .allocations, .frees, .allocated_bytes, .peak_bytes]]
            == [["tidy_user", 5, 5, 500, 100], ["leaky_user", 1, 0, 9, 9], ["leaky_user", 1, 0, 7, 7]]
        and [.live[] | [user, .bytes]] == [[null, 1000], ["leaky_user", 9], ["leaky_user", 7]]'
    stats t.ztk --of memory --by stack '[.rows[] | [.peak_bytes, .stack != null]] == [[1000, false], [100, true], [9, true], [7, true]]'
}

test_wild_frame_pointers_never_fault() {
    skip_if_sanitized
    record -- stacked wild
    info t.ztk 'clean and .zones == 2400'
    stats t.ztk --by stack 'all(.rows[]; .stack | startswith("leaf <- below_wild_pointer <- try_wild_pointers"))'
}

test_the_unwinder_needs_no_frame_pointers() {
    skip_if_sanitized
    record -- stacked_frameless calls 4
    stats t.ztk --by stack 'all(.rows[] | select(.name == "leaf"); .stack | startswith("leaf"))'
    record --unwind -- stacked_frameless calls 4
    stats t.ztk --by stack "counts(.stack) == {\"$by_outer\": 3, \"$by_other\": 1, \"null\": 1}"
    record -- stacked_frameless calls $((0x10000 + 4))
    stats t.ztk --by stack "counts(.stack)[\"$by_outer\"] == 3"
}

test_threads_and_children_have_stacks() {
    record -- stacked family
    stats t.ztk --by stack '[.rows[] | [(.stack | split(" <- ")[:3] | join(" ")), .count]] | sort
        == [["leaf middle outer", 4000], ["leaf other scene_family", 1]]'
}

test_names_outlive_the_binary_and_survive_trim_and_merge() {
    cp "$BUILD/tests/stacked" one
    cp one two
    record -- ./one calls 4
    ZONETICK_OUTPUT=own.ztk ./two leaks
    exits 0 zonetick stats own.ztk --of memory
    has out 'zonetick symbolize'
    exits 0 zonetick symbolize own.ztk -o named.ztk
    exits 0 zonetick trim own.ztk -o trimmed.ztk
    rm one two
    exits 0 zonetick merge named.ztk t.ztk -o merged.ztk
    for file in t.ztk merged.ztk; do
        # The C library's private functions have names only where its debug package is installed.
        stats $file --by stack "counts(.stack)[\"$by_outer\"] == 3 and (any(.unnamed[]; .module | test(\"libc\") | not) | not)"
    done
    for file in named.ztk trimmed.ztk merged.ztk; do
        stats $file --of memory '.by_stack[0].stack | startswith("allocate <- tidy_user")'
    done
    stats own.ztk --of memory '(.by_stack[0].stack | test("^two\\+0x[0-9a-f]+ <- two\\+0x")) and .unnamed[0].reason == "missing"'
}

test_a_snapshot_has_the_names() {
    cp "$BUILD/tests/stacked" copy
    exits 0 zonetick record -o t.ztk --keep 1M -- ./copy calls_around_snapshot
    rm copy
    stats t.1.ztk --by stack '.rows[0].stack | startswith("leaf <- middle <- outer")'
}

test_a_late_capture_has_the_names() {
    cp "$BUILD/tests/stacked" copy
    pick_port
    start env ZONETICK_LISTEN="$port" ./copy calls_until_told
    local program=$started
    for file in first.ztk second.ztk; do
        start zonetick capture "$port" -o $file
        eventually trace_has $file '.zones > 1'
        kill -TERM "$started"
        finishes 0 "$started"
    done
    touch stop
    finishes 0 "$program"
    rm copy
    stats second.ztk --by stack 'any(.rows[]; .stack // "" | startswith("leaf <- middle <- outer"))'
}
