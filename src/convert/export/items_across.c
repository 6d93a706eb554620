#include "convert/export/items.h"
#include "query/replay/async.h"
#include "query/replay/lock_replay.h"
#include "query/replay/memory_replay.h"
#include "query/replay/wait_replay.h"

#include <inttypes.h>
#include <stdio.h>

static bool touches_range(const item_walk *w, uint32_t track, uint64_t begin_ns, uint64_t end_ns)
{
    return selects_track(w->range, track) && end_ns >= w->range->from_ns && begin_ns < w->range->to_ns;
}

static void take_span(void *context, const event *span, text notes)
{
    item_walk *w = context;
    arguments_of_notes(&w->arguments, &w->trace->catalog, notes);
    set_argument(&w->arguments, text_of("id"), ARGUMENT_UNSIGNED, event_word(span, 0), text_of(""));
    give_item(w, (item){ITEM_STRETCH, span->track, span->begin_ns, span->kind == EVENT_END ? span->time_ns : 0,
                        .category = "span", .name = catalog_site(&w->trace->catalog, span->site)->name});
}

static void take_lock_time(item_walk *w, const char *category, const lock *l, const lock_party *party, uint64_t end_ns)
{
    if (!touches_range(w, party->track, party->since_ns, end_ns))
        return;
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, l->address);
    set_argument(&w->arguments, text_of("address"), ARGUMENT_TEXT, 0, text_of(address));
    set_argument(&w->arguments, text_of("shared"), ARGUMENT_JSON, 0, text_of(party->shared ? "true" : "false"));
    give_item(w, (item){ITEM_STRETCH, party->track, party->since_ns, end_ns, .category = category,
                        .name = lock_name(&w->trace->catalog, l->site)});
}

static void take_wait(void *w, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    (void)how;
    take_lock_time(w, "lock wait", l, waiter, end_ns);
}

static void take_hold(void *w, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    take_lock_time(w, "lock hold", l, holder, end_ns);
}

/* The wait itself is a zone. This tells who ended it. */
static void take_wake(void *context, const thread_wait *wait)
{
    item_walk *w = context;
    const catalog *c = &w->trace->catalog;
    if (wait->outcome != ENDED_BY_THREAD || !touches_range(w, wait->track, wait->end_ns, wait->end_ns))
        return;
    const track_record *waker = catalog_track(c, wait->waker.track);
    w->name.size = 0;
    bytes_printf(&w->name, "woken by %s", waker->name.data);
    set_argument(&w->arguments, text_of("thread_id"), ARGUMENT_UNSIGNED, waker->system_id, text_of(""));
    if (wait->waker.zone != SITE_UNKNOWN)
        set_argument(&w->arguments, text_of("zone"), ARGUMENT_TEXT, 0, catalog_site(c, wait->waker.zone)->name);
    give_item(w, (item){ITEM_INSTANT, wait->track, wait->end_ns, .category = "wake", .name = bytes_text(&w->name)});
}

typedef struct {
    item_walk *walk;
    map levels; /* for each process and pool, one more than its live bytes */
} memory_walk;

static void take_level(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    memory_walk *m = context;
    item_walk *w = m->walk;
    const catalog *c = &w->trace->catalog;
    if (change == MEMORY_UNMATCHED || change == MEMORY_STILL_LIVE)
        return;
    uint64_t key = catalog_track(c, block->track)->process << 32 | block->pool;
    uint64_t level =
        max_u64(map_get(&m->levels, key), 1) - 1 + (change <= MEMORY_REALLOCATED ? block->size : 0 - block->size);
    map_set(&m->levels, key, max_u64(level + 1, 1));
    if (!touches_range(w, block->track, time_ns, time_ns))
        return;
    w->name.size = 0;
    bytes_printf(&w->name, "memory: %s", catalog_site(c, block->site)->name.data);
    set_argument(&w->arguments, text_of("bytes"), ARGUMENT_UNSIGNED, level, text_of(""));
    give_item(w, (item){ITEM_COUNTER, block->track, time_ns, .category = "memory", .name = bytes_text(&w->name)});
}

typedef struct {
    item_walk *walk;
    map totals; /* for each process and name, one more than its ticks so far */
} counter_walk;

static void take_ticks(void *context, const event *e, text unused)
{
    (void)unused;
    counter_walk *counters = context;
    item_walk *w = counters->walk;
    const catalog *c = &w->trace->catalog;
    text name = catalog_site(c, e->site)->name;
    uint64_t key = HASH_OF(catalog_track(c, e->track)->process, ztk_hash(name));
    uint64_t known = map_get(&counters->totals, key);
    if (known != 0 && event_word(e, 0) == 0)
        return;
    uint64_t total = max_u64(known, 1) - 1 + event_word(e, 0);
    map_set(&counters->totals, key, max_u64(total + 1, 1));
    w->name.size = 0;
    bytes_printf(&w->name, "counter: %s", name.data);
    set_argument(&w->arguments, text_of("count"), ARGUMENT_UNSIGNED, total, text_of(""));
    give_item(w, (item){ITEM_COUNTER, e->track, e->time_ns, .category = "counter", .name = bytes_text(&w->name)});
}

void give_items_across_threads(item_walk *w)
{
    selection spans = *w->range;
    spans.overlapping = true;
    each_span(w->trace, &spans, NULL, take_span, w);
    replay_locks(w->trace, UINT64_MAX, &(lock_listener){.waited = take_wait, .held = take_hold, .context = w});
    if (has_waits(w->trace))
        replay_waits(w->trace, 0, w->range->to_ns, &(wait_listener){.waited = take_wake, .context = w});
    memory_walk memory = {.walk = w};
    replay_memory(w->trace, w->range->to_ns, NULL, take_level, &memory);
    map_free(&memory.levels);
    counter_walk counters = {.walk = w};
    selection ticks = {w->range->from_ns, w->range->to_ns, KIND_BIT(EVENT_COUNT), w->range->tracks, false};
    each_event_in_order(w->trace, &ticks, take_ticks, &counters);
    map_free(&counters.totals);
}
