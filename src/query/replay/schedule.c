#include "query/replay/schedule.h"

typedef struct {
    system_cursor *cursor;
    bool in_zone;
    map own_tracks;
    slice_handler *handle;
    void *context;
} slice_scan;

static void hand_on(const slice_scan *scan, thread_slice slice, uint64_t to_ns)
{
    slice.to_ns = to_ns;
    if (slice.state == THREAD_ENDED && scan->in_zone)
        slice.state = THREAD_UNKNOWN;
    if (slice.state != THREAD_ENDED && slice.from_ns < to_ns)
        scan->handle(scan->context, &slice);
}

static void take_window(void *context, uint32_t track, uint64_t from_ns, uint64_t to_ns)
{
    const slice_scan *scan = context;
    uint32_t own = (uint32_t)map_get(&scan->own_tracks, track);
    thread_slice slice = {.from_ns = from_ns, .track = own ? own : track, .state = THREAD_ENDED};
    for (const system_event *e = system_cursor_seek(scan->cursor, track, from_ns); e && e->time_ns < to_ns;
         e = system_cursor_next(scan->cursor)) {
        uint64_t number = load_u64(e->payload.data);
        thread_slice next = {max_u64(e->time_ns, from_ns),
                             0,
                             slice.track,
                             switch_state(number),
                             (uint32_t)(number >> SWITCH_CORE_SHIFT),
                             e->time_ns >= from_ns && slice.state != THREAD_ENDED};
        /* A state is said again at the start of a block, so that the block can stand alone. */
        if (next.state == slice.state && next.core == slice.core)
            continue;
        hand_on(scan, slice, next.from_ns);
        slice = next;
    }
    hand_on(scan, slice, to_ns);
}

void each_slice(trace *t, const code_scope *scope, slice_handler *handle, void *context)
{
    if (!has_schedule(t))
        return;
    slice_scan scan = {
        system_cursor_open(t, EVENT_SWITCH, 0, scope->range.to_ns), scope_has_zone(scope), {0}, handle, context};
    own_tracks_of_system(t, &scan.own_tracks);
    each_window(t, scope, take_window, &scan);
    system_cursor_close(scan.cursor);
    map_free(&scan.own_tracks);
}

typedef struct {
    schedule_result *result;
    map threads, cores;
    map last_cores; /* one more than each */
} splitting;

static void add_slice(time_split *split, const thread_slice *slice, bool migrated)
{
    uint64_t duration_ns = slice->to_ns - slice->from_ns;
    if (slice->state == THREAD_RUNNING) {
        split->running_ns += duration_ns;
        split->migrations += migrated;
    } else if (slice->state == THREAD_PREEMPTED) {
        split->preempted_ns += duration_ns;
        split->preemptions += slice->begins;
        split->longest_preempted_ns = max_u64(split->longest_preempted_ns, duration_ns);
    } else if (slice->state == THREAD_BLOCKED) {
        split->blocked_ns += duration_ns;
        split->blocks += slice->begins;
        split->longest_blocked_ns = max_u64(split->longest_blocked_ns, duration_ns);
    } else {
        split->unknown_ns += duration_ns;
    }
}

static void take_slice(void *context, const thread_slice *slice)
{
    splitting *work = context;
    schedule_result *result = work->result;
    uint64_t place = map_get(&work->threads, slice->track);
    if (place == 0) {
        *vec_add(&result->threads) = (time_split){.track = slice->track};
        map_set(&work->threads, slice->track, place = result->threads.count);
    }
    uint64_t last_core = map_get(&work->last_cores, slice->track);
    bool migrated = slice->begins && last_core != 0 && last_core != (uint64_t)slice->core + 1;
    add_slice(&result->threads.items[place - 1], slice, migrated);
    add_slice(&result->all, slice, migrated);
    if (slice->state != THREAD_RUNNING)
        return;
    map_set(&work->last_cores, slice->track, (uint64_t)slice->core + 1);
    uint64_t key = (uint64_t)slice->track << 32 | slice->core;
    place = map_get(&work->cores, key);
    if (place == 0) {
        *vec_add(&result->cores) = (core_use){slice->track, slice->core, 0};
        map_set(&work->cores, key, place = result->cores.count);
    }
    result->cores.items[place - 1].running_ns += slice->to_ns - slice->from_ns;
}

static int busiest_thread_first(const void *left, const void *right)
{
    const time_split *a = left;
    const time_split *b = right;
    return a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns) : COMPARE(a->track, b->track);
}

static int busiest_core_first(const void *left, const void *right)
{
    const core_use *a = left;
    const core_use *b = right;
    return a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns) : COMPARE(a->core, b->core);
}

void schedule_query(trace *t, const code_scope *scope, schedule_result *out)
{
    *out = (schedule_result){.lost = lost_by_system(t, &scope->range, LOSS_SWITCHES)};
    splitting work = {.result = out};
    each_slice(t, scope, take_slice, &work);
    vec_sort(&out->threads, busiest_thread_first);
    vec_sort(&out->cores, busiest_core_first);
    map_free(&work.threads);
    map_free(&work.cores);
    map_free(&work.last_cores);
}

void schedule_result_free(schedule_result *result)
{
    vec_free(&result->threads);
    vec_free(&result->cores);
}

const char *thread_state_name(thread_state state)
{
    static const char *const names[] = {[THREAD_UNKNOWN] = "unknown",
                                        [THREAD_RUNNING] = "running",
                                        [THREAD_PREEMPTED] = "preempted",
                                        [THREAD_BLOCKED] = "blocked",
                                        [THREAD_ENDED] = "ended"};
    return names[state];
}
