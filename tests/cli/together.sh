# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Locks, memory, and work that crosses threads.

line_here() {
    line_of scenes_threads_together.c "$1"
}

c_locks() {
    exits 0 recorded subject c_locks
    info t.ztk 'clean and .lock_acquisitions == 8'
    stats t.ztk --of locks '[.rows[] | {(.name): .acquisitions}] | add == {left: 2, "with a condition": 2, table: 3, "our own": 1}'
    stats t.ztk --of locks 'row("left") | .gave_up == 1 and .hold_ns >= 3e8'
    stats t.ztk --of locks '([.blocking[].wait_ns] | add) == ([.rows[].wait_ns] | add) and .deadlocks == []'
    stats t.ztk --of locks "any(.blocking[]; [.name, .holder, .holder_zone, .held_at, .waiter, .waiter_zone]
        == [\"left\", \"subject\", \"holding\", \"scenes_threads_together.c:$(line_here 'LOCK_MARK(left')\", \"waiter\", \"wanting\"])"
    stats t.ztk --of locks --name left --by thread '[.rows[] | [.thread, .acquisitions]] == [["waiter", 1], ["subject", 1]]'
    zonetick stats t.ztk --of locks --json >whole.json
    zonetick stats t.ztk --of locks --json --to 150ms >early.json
    stats t.ztk --of locks --from 150ms "row(\"left\").hold_ns + $(jq '[.rows[] | select(.name == "left").hold_ns] | add // 0' early.json)
        == $(jq '.rows[] | select(.name == "left").hold_ns' whole.json)"
}

test_posix_locks_and_hooks() {
    skip_if_sanitized thread
    both_ways c_locks
}

test_cpp_locks_work_with_every_guard() {
    record -- together locks
    info t.ztk 'clean and .app_info[0].text == "from a string"'
    stats t.ztk --of locks '[.rows[] | select(.name != "the global one") | {(.name): .acquisitions}] | add
        == {balance: 2, recursive: 2, bare: 1, timed: 1, table: 3}'
    stats t.ztk --of locks '(row("timed") | .gave_up == 1 and .wait_ns > 0) and row("bare").contended == 0
        and row("the global one").acquisitions >= 2 and row("recursive").hold_ns == row("recursive").max_hold_ns'
    stats t.ztk --of locks 'row("table").contended == 1 and any(.blocking[]; .waiter == "writer" and .holder == "together")'
    stats t.ztk --of locks --name balance --by address '.rows | length == 2'
    stats t.ztk --by text 'row("from a string").text == "from a string"'
    messages t.ztk '[.rows[].text] == ["a string"]'
}

test_a_trace_that_ends_in_a_deadlock_names_the_cycle() {
    skip_if_sanitized thread
    record -- subject deadlock
    stats t.ztk --of locks '[.deadlocks[] | [.cycle, .waiter, .lock, .holder]] | sort
        == [[1, "backwards", "left", "forwards"], [1, "forwards", "right", "backwards"]]'
    info t.ztk 'kinds == {deadlock: 2}'
}

test_a_thousand_threads_on_one_mutex_never_have_two_owners() {
    local threads=1000
    [[ -z $SANITIZER ]] || threads=100
    record -- subject crowded_lock $threads
    stats t.ztk --of locks "row(\"left\") | .acquisitions == 20 * $threads and .contended > 0"
    zonetick export t.ztk --format chrome -o t.json 2>/dev/null
    # The holds, in order, never overlap, and are by the threads that wrote the turns' numbers.
    holds t.json '[.traceEvents[] | select(.cat == "lock hold").ts] | . == sort'
    zonetick messages t.ztk --json | jq '.rows | sort_by(.text | tonumber)[].thread_id' >true_order
    jq '.traceEvents[] | select(.cat == "lock hold" and .ph == "b").tid' t.json | cmp - true_order
}

memory() {
    exits 0 recorded subject memory
    info t.ztk clean
    stats t.ztk --of memory '[.rows[] | [.name, .allocations, .frees, .reallocations, .live_bytes, .peak_bytes]]
        == [["default", 3, 2, 1, 300, 1200], ["arena", 11, 10, 0, 4, 80]]'
    stats t.ztk --of memory "[.live[] | [.bytes, .line]] == [[300, $(line_here 'END(&heap[2]')], [4, $(line_here 'heap[0], 4,')]]"
    stats t.ztk --of memory '[.usage[] | select(.name == "default").peak_bytes] | max == 1200 and .[-1] >= 300'
    stats t.ztk --of memory --by zone --name default '[.rows[] | [.parent, .allocated_bytes]] == [["loading", 1200], [null, 300]]'
    local halfway
    halfway=$(zonetick messages t.ztk --json | jq '.rows[0].time_ns')ns
    stats t.ztk --of memory --to "$halfway" 'row("default").live_bytes == 200 and .live[0].zone == "loading"'
    stats t.ztk --of memory --from "$halfway" 'row("default") | [.allocations, .peak_bytes] == [1, 300]'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    holds t.json '[.traceEvents[] | select(.name == "memory: default").args.bytes] == [1000, 1200, 200, 0, 300]'
    # Frees of what came before a trimmed trace are no mistake.
    exits 0 zonetick trim t.ztk --from "$halfway" -o cut.ztk
    info cut.ztk '.problems == []'
}

test_memory_in_pools_with_realloc_and_discard() { both_ways memory; }

test_memory_mistakes_are_counted_and_live_bytes_stay_right() {
    record -- subject memory_mistakes
    info t.ztk "[.problems[] | [.kind, .count, .line]]
        == [[\"free_without_alloc\", 1, $(line_here 'never allocated')], [\"allocated_twice\", 1, $(line_here 'a second time')]]"
    stats t.ztk --of memory 'row("default") | [.live_bytes, .peak_bytes, .unmatched_frees] == [5, 100, 1]'
}

test_addresses_reused_across_16_threads_give_no_false_double_free() {
    for clock in counter monotonic; do
        [[ $clock == monotonic ]] || grep -qx tsc /sys/devices/system/clocksource/*/current_clocksource || continue
        ZONETICK_CLOCK=$clock record -- subject reuse_addresses
        info t.ztk clean
        stats t.ztk --of memory 'row("default") | .allocations + .frees == 320000 and .peak_bytes <= 64'
    done
}

test_requests_and_spans_cross_threads_and_processes() {
    record -- subject requests
    stats t.ztk --of requests 'counts == {"end to end": 3, "in phases": 3, "between phases": 3} and row("between phases").min_ns >= 2e7
        and row("end to end").total_ns == row("in phases").total_ns + row("between phases").total_ns'
    stats t.ztk --of requests '.slowest[0] | .id == "2" and .phases == 3 and .latency_ns >= 7e7'
    stats t.ztk --request 2 '[.rows[].name] == ["accept", "handle", "reply"] and .rows[0].pid != .rows[2].pid
        and ([.rows[] | .gap_ns + .duration_ns] | add) == .latency_ns'
    exits 2 zonetick stats t.ztk --request 9
    stats t.ztk --of spans --exact 'counts == {queued: 3} and row("queued").min_ns >= 2e7 and row("queued").max_ns >= 7e7
        and [.left_out[] | [.name, .unfinished]] == [["for ever", 1]]'
    stats t.ztk --of spans --by parent 'parents == {"accept/queued": 3}'
    info t.ztk '.spans == 3 and kinds == {span_end_without_begin: 1}'
    exits 0 zonetick export t.ztk --format chrome -o t.json
    holds t.json '[.traceEvents[] | select(.cat == "request" and .name == "2").ph] == ["s", "t", "f"]
        and ([.traceEvents[] | select(.cat == "span").ph] | sort | add) == "bbbbeee"'
}

fibers() {
    exits 0 recorded subject ucontext
    info t.ztk 'clean and .fibers == 1 and .zones == 9'
    stats t.ztk --by parent 'parents == {"null/journey": 1, "journey/leg": 2, "null/schedule": 3, "schedule/work": 3}'
    for by in thread parent; do
        stats t.ztk --by $by --thread walker 'row("journey").suspended_ns == row("leg").suspended_ns
            and (row("leg") | .suspended_ns >= 8e7 and .running_ns >= 2e7 and .self_ns == .running_ns
            and .running_ns + .suspended_ns == .total_ns)'
    done
}

test_a_fiber_keeps_its_zones_across_threads() {
    skip_if_sanitized
    both_ways fibers
}

coroutines() {
    local count=10000
    [[ -z $SANITIZER ]] || count=500
    ZONETICK_POOL_SIZE=$1 exits 0 recorded together coroutines $count
    info t.ztk clean
    stats t.ztk --by parent "parents == {\"null/worker\": 3, \"null/life\": $count, \"life/stage\": (5 * $count), \"stage/awake\": (5 * $count)}"
    stats t.ztk 'row("life").suspended_ns == row("stage").suspended_ns and row("life").suspended_ns > 0 and row("awake").suspended_ns == 0'
}

test_ten_thousand_coroutines_move_between_threads() { both_ways coroutines 32M; }
test_coroutines_keep_their_order_in_a_tiny_pool() { both_ways coroutines 16K; }

test_frames_plots_and_messages_have_styles() {
    record -- subject styles
    info t.ztk 'clean and .frames == 3 and [.app_info[].text] == ["version 1.2", "second"]'
    zonetick info t.ztk --json >info.json
    stats t.ztk --of frames "row(\"physics\").total_ns <= $(jq .duration_ns info.json) - 1.5e8"
    stats t.ztk --of plots '[.rows[] | [.name, .unit, .stepped, .color]] == [["load", "percent", false, null], ["memory", "bytes", true, "#000000"]]'
    exits 0 zonetick stats t.ztk --of plots
    has out '2.00 KiB'
    has out '12.5%'
    messages t.ztk '[.rows[] | [.severity, .color]] == [["error", "#FF0000"], ["debug", null]]'
}

test_merge_keeps_locks_memory_spans_and_fibers() {
    for scene in memory requests styles; do
        exits 0 zonetick record -o $scene.ztk -- subject $scene
    done
    exits 0 zonetick record -o locks.ztk -- together locks
    exits 0 zonetick record -o fibers.ztk -- together coroutines 20
    exits 0 zonetick merge ./*.ztk -o all
    for pair in memory:memory requests:spans locks:locks; do
        same "$(zonetick stats all --of "${pair#*:}" --json | jq -c '.rows | map(del(.peak_at_ns))')" \
            "$(zonetick stats "${pair%:*}.ztk" --of "${pair#*:}" --json | jq -c '.rows | map(del(.peak_at_ns))')"
    done
    stats all 'row("life").suspended_ns > 0'
    info all '.app_info | length == 3'
}

test_the_examples_use_every_kind_between_them() {
    exits 0 zonetick record -o server.ztk -- server 300
    exits 0 zonetick record -o game.ztk -- game 70
    info server.ztk 'clean and .spans == 300 and .lock_acquisitions > 600 and .allocations >= 300 and (.app_info | length) == 1'
    stats server.ztk --of requests 'row("end to end").count == 300'
    info game.ztk 'clean and .frames == 140 and .fibers >= 1 and .plot_points > 0 and .messages > 0 and .allocations > 0'
    stats game.ztk --of memory 'row("frame arena").live_bytes == 0'
}

test_a_lock_has_its_name_in_every_report_and_range() {
    skip_if_sanitized
    record -- subject lock_named_once
    local first
    first=$(zonetick messages t.ztk --json | jq '.rows[0].time_ns')ns
    for range in --from=0 "--to=$first" "--from=$first"; do
        stats t.ztk --of locks "$range" '[.rows[].name] == ["cache"]'
    done
    exits 0 zonetick explain t.ztk request --json
    has out '"cache"'
    lacks out '"left"'
}
