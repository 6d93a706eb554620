# shellcheck shell=bash
# Typed tracepoints at run time, with the native and the ctf back ends.

# shellcheck source=tests/tracepoints/lib.sh
source "$SOURCE/tests/tracepoints/lib.sh"

every_type() {
    exits 0 recorded fire_native shop types
    info t.ztk 'clean and .zones == 1'
    native_events t.ztk >got
    shop_events | reads got
}

test_native_carries_every_type() {
    both_ways every_type
}

# With this many, the recorder stores the short ones transposed.
test_many_of_mixed_sizes_come_back_as_they_went() {
    local scenes=()
    for _ in {1..41}; do
        scenes+=(shop types)
        shop_events
    done >wanted
    record -- fire_native "${scenes[@]}"
    native_events t.ztk >got
    reads got <wanted
}

test_native_carries_the_types_of_cpp() {
    record -- fire_library
    native_events t.ztk >got
    library_events | reads got
}

test_they_are_counted_and_grouped_by_a_field() {
    record -- fire_native shop types
    stats t.ztk --of tracepoints 'row("order_changed") | .provider == "shop" and .count == 3 and .line == 28'
    stats t.ztk --of tracepoints '([.rows[].count] | add) == 27 and row("checkout_exit").count == 1'
    stats t.ztk --of tracepoints --name changed --by state 'counts(.value) == {Refunded: 1, "Custom(150)": 1, Shipped: 1}'
    stats t.ztk --of tracepoints --name changed --by options 'counts(.value) == {"Gift|Express": 1, Insured: 1, Plain: 1}'
    stats t.ztk --of tracepoints --name placed --by customer 'counts(.value) == {"Zoë": 1, "(null)": 1}'
    stats t.ztk --of tracepoints --name label --by text 'counts(.value) == {fragile: 1}'
    stats t.ztk --of tracepoints --name arrays --by floats '.rows[0].value == "[0.1, -2]"'
    stats t.ztk --of tracepoints --name arrays --by value:words '.rows[0].value == "[\"one\", (null)]"'
    stats t.ztk --of tracepoints --name wide --by parent 'parents == {"checkout/wide": 1}'
    stats t.ztk --of tracepoints --name wide --by thread '.rows[0].thread == "fire_native"'
    exits 2 zonetick stats t.ztk --of tracepoints --by stat
    has err "a tracepoint's field"
}

test_entries_and_exits_are_zones() {
    record -- fire_native pairs
    info t.ztk 'clean'
    stats t.ztk --by parent 'parents == {"null/call": 3, "call/step": 3, "null/step": 1, "step/step": 202}'
    stats t.ztk --name step --by depth 'counts(.value) == {"0": 103, "1": 103}'
    stats t.ztk --name call --by result 'counts(.value) == {"0": 1, "1": 2}'
    # The exit that had no entry is recorded all the same.
    stats t.ztk --of tracepoints 'row("call_exit").count == 4'
}

test_pairs_nest_with_zones_and_follow_their_fibers() {
    record -- fire_among_zones nesting
    info t.ztk 'kinds == {missing_end: 1} and .lost_events == 0 and .unfinished_zones == 0'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "null/careless": 1, "outer/step": 1, "step/inner": 1, "null/call": 2}'
    stats t.ztk --name call --by result 'counts(.value) == {"1": 1, "2": 1}'
}

test_each_recording_of_a_process_chooses_afresh() {
    exits 0 fire_among_zones twice
    stats first.ztk --of tracepoints 'counts == {count: 1, step_entry: 1}'
    stats second.ztk --of tracepoints 'counts == {keywords: 1, step_exit: 1}'
    info second.ztk 'clean'
    same "$(native_events second.ztk | head -n 1)" 'types:keywords: { event = 1, string = 2, class = 3, errno = 4 }'
}

test_patterns_choose_them() {
    record --tracepoints 'shop:order_*,-*_packed wide' -- fire_native shop
    stats t.ztk --of tracepoints 'counts == {order_placed: 2, order_changed: 3, wide: 1}'
    record --tracepoints '-s?op:*' -- fire_native shop
    stats t.ztk --of tracepoints 'counts == {spaced: 1, c_array: 1, nothing: 1, wrapped: 1}'
    ZONETICK_TRACEPOINTS=checkout ZONETICK_OUTPUT=t.ztk fire_native shop
    stats t.ztk 'counts == {checkout: 1}'
    # Half a pair makes no zone, which would never end.
    record --tracepoints checkout_entry -- fire_native shop
    info t.ztk 'clean and .zones == 0'
    stats t.ztk --of tracepoints 'counts == {checkout_entry: 1}'
    exits 125 zonetick record -f -o t.ztk --tracepoints mistyped -- fire_native shop
    has err 'no tracepoint that matches "mistyped"'
    ZONETICK_TRACEPOINTS='*:nothing' ZONETICK_CTF_DIR=ctf fire_ctf shop
    same "$(events ctf)" 'typed_loosely:nothing: { }'
}

test_one_that_is_not_enabled_evaluates_nothing() {
    same "$(fire_native evaluation)" 'has=1 enabled=0 evaluated=0 unconditional=1'
    same "$(fire_ctf evaluation)" 'has=1 enabled=0 evaluated=0 unconditional=1'
    same "$(ls)" ''
    record -- fire_native evaluation
    same "$(<out)" 'has=1 enabled=1 evaluated=3 unconditional=1'
    record --tracepoints step -- fire_native evaluation
    same "$(<out)" 'has=1 enabled=0 evaluated=1 unconditional=1'
    stats t.ztk --of tracepoints --name count --by number 'counts(.value) == {"4": 1}'
}

test_in_c_an_exit_takes_its_arguments_where_it_stands() {
    record -- fire_native exits
    same "$(native_events t.ztk | tr -dc '0-9\n' | xargs)" '200 11 1'
}

test_long_values_are_cut_and_marked_and_spare_the_others() {
    record -- fire_native long
    info t.ztk 'kinds == {text_cut: 1}'
    stats t.ztk --of tracepoints --by first '.rows[0].value | test("^é{900,}\\[cut\\]$")'
    stats t.ztk --of tracepoints --by numbers '.rows[0].value | test("^\\[0, 1, 2, .*, 400, .*, \\[cut\\]\\]$")'
    native_events t.ztk >got
    has got 'second = "short"'
    has got 'count = 100000, last = 42 }'
    ZONETICK_CTF_DIR=ctf fire_ctf long
    events ctf >got
    lacks got cut
    has got '99998, 99999 ], count = 100000, last = 42 }'
}

test_the_schema_survives_trim_merge_and_the_flight_recorder() {
    record -- fire_native shop types
    exits 0 zonetick trim t.ztk --from 0 --to 1h -o trimmed.ztk
    native_events trimmed.ztk >got
    shop_events | reads got
    exits 0 zonetick record -o other.ztk -- fire_library
    exits 0 zonetick merge trimmed.ztk other.ztk -o merged.ztk
    native_events merged.ztk >got
    (shop_events && library_events) | reads got
    exits 0 zonetick record --keep 1M -o flight.ztk -- fire_native shop types
    native_events flight.1.ztk >got
    shop_events | reads got
}

test_threads_and_children_lose_none() {
    skip_if_sanitized thread
    record -- fire_native together
    stats t.ztk --of tracepoints --by number '(.rows | length) == 20000 and all(.rows[]; .count == 7)'
    ZONETICK_CTF_DIR=ctf fire_ctf together
    babeltrace2 ctf >got
    same "$(grep -c 'number = 19999' got) $(wc -l <got)" '7 140000'
    same "$(grep -o 'pid = [0-9]*, tid = [0-9]*' got | sort -u | wc -l)" 6
}

test_ctf_carries_every_type() {
    ZONETICK_CTF_DIR=new/folder fire_ctf shop types
    events new/folder >got
    shop_events | reads got
    same "$(<read.err)" ''
    # Its times are those of the wall clock.
    local seconds
    seconds=$(babeltrace2 --clock-seconds new/folder | sed -n '1s/^\[\([0-9]*\).*/\1/p')
    ((EPOCHSECONDS - seconds >= 0 && EPOCHSECONDS - seconds <= SECONDS + 1)) || fail "it began at $seconds"
}

test_ctf_loses_nothing_to_a_kill_and_a_later_run_adds_to_it() {
    ZONETICK_CTF_DIR=ctf exits 137 fire_ctf killed
    same "$(events ctf | wc -l)" 20000
    ZONETICK_CTF_DIR=ctf fire_ctf shop types
    events ctf | tail -n +20001 >got
    shop_events | reads got
}

test_ctf_counts_what_it_has_no_room_for() {
    (ulimit -f 64 && ZONETICK_CTF_DIR=ctf exits 137 fire_ctf killed)
    has err 'discarding events'
    local kept
    kept=$(events ctf | wc -l)
    ((kept > 1000)) || fail "only $kept were kept"
    has read.err "discarded $((20000 - kept)) events"
}

test_ctf_leaves_another_trace_alone() {
    mkdir ctf
    echo '/* CTF 1.8 */' >ctf/metadata
    ZONETICK_CTF_DIR=ctf exits 0 fire_ctf shop
    has err "another tracer's trace"
    same "$(ls ctf) $(<ctf/metadata)" 'metadata /* CTF 1.8 */'
    ZONETICK_CTF_DIR=ctf/metadata/below exits 0 fire_ctf shop
    has err 'Not a directory'
}

test_any_trace_exports_as_ctf() {
    local trace=$SOURCE/tests/formats/v1-recorded.ztk
    exits 0 zonetick export "$trace" --format ctf -o ctf
    events ctf >got
    info "$trace" ".zones + .frames == $(grep -c '^zonetick:zone_end:' got) and .messages == $(grep -cE '^zonetick:(message|snapshot):' got)"
    stats "$trace" --of plots "([.rows[].count] | add) == $(grep -c '^zonetick:plot:' got)"
    stats "$trace" ".rows[0].total_ns == $(grep -F "name = $(zonetick stats "$trace" --json | jq '.rows[0].name')," got |
        sed -n 's/^zonetick:zone_end.*duration_ns = \([0-9]*\).*/\1/p' | jq -s add)"
    exits 3 zonetick export "$trace" --format ctf -o ctf
    exits 0 zonetick export "$trace" --format ctf -o ctf -f --from 1h
    same "$(events ctf)$(<read.err)" ''
}

test_an_export_tells_of_lost_events() {
    skip_if_sanitized thread
    record --when-full drop --pool-size 8K -- fire_native together
    exits 0 zonetick export t.ztk --format ctf -o ctf
    events ctf >got
    info t.ztk ".lost_events == $(sed -n 's/.*discarded \([0-9]*\) event.*/\1/p' read.err | jq -s 'add // 0')
        and .lost_events + $(grep -c ^types:count got) == 140000"
}

test_the_example_records() {
    record -- shop
    info t.ztk 'clean'
    stats t.ztk --name checkout --by payment '[.rows[].value] | sort == ["Card", "Cash", "Voucher"]'
    stats t.ztk --of tracepoints '[.rows[].provider] | unique == ["shop", "stock"]'
}
