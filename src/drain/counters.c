/* From the totals in a thread's counter lines to events on its track. */
#include "drain/drain.h"

#include "platform/clock.h"
#include "platform/heap.h"
#include "platform/os.h"

/* Far more than the error of turning ticks into time. */
#define SAFE_MARGIN_NS MILLISECONDS(1)

/* Bounds what a pool that is written over can make the drain hold and read. */
enum { THREAD_COUNTER_LIMIT = 1 << 16 };

static void mark(thread_reader *r, event_kind kind, uint32_t site, uint64_t first, uint64_t second, uint64_t time_ns)
{
    uint64_t numbers[2] = {first, second};
    ztk_builder_mark(&r->builder, tag_of(kind, site), max_u64(time_ns, r->builder.last_ns),
                     (text){(const char *)numbers, kind_numbers(kind) * sizeof *numbers});
}

bool ztk_counter_take(source *s, thread_reader *r, uint32_t key, uint64_t cell, uint64_t time_ns)
{
    const pool *p = &s->pool;
    text name;
    if (!ztk_source_site_name(s, key, &name) || cell % sizeof(uint64_t) != 0 ||
        (cell != 0 && cell - p->layout.arena > p->shape.arena_bytes - sizeof(uint64_t)) ||
        r->counter_count == THREAD_COUNTER_LIMIT)
        return false;
    uint32_t site = ztk_stream_site(
        &s->drain->stream, &(site_record){.kind = SITE_COUNTER, .base = ztk_source_site(s, key), .name = name});
    mark(r, EVENT_COUNT, site, cell != 0, 0, time_ns);
    if (cell == 0)
        return true;
    mark(r, EVENT_COUNT_EDGE, site, COUNT_BEGINS, 1, time_ns);
    if (ARRAY_RESERVE(r->counters, r->counter_capacity, r->counter_count + 1))
        r->counters[r->counter_count++] = (counter_reader){site, (uint32_t)cell, 1, 1};
    else
        s->drain->stream.failed = true;
    return true;
}

static void read_totals(const source *s, thread_reader *r, uint64_t time_ns)
{
    for (counter_reader *c = r->counters; c && c < r->counters + r->counter_count; c++) {
        uint64_t now = PEEK(*(_Atomic uint64_t *)pool_at(&s->pool, c->cell));
        uint64_t ticks = now >= c->last ? now - c->last : (uint32_t)(now - c->last);
        if (ticks > 0)
            mark(r, EVENT_COUNT, c->site, ticks, 0, time_ns);
        c->last = now;
        c->total += ticks;
    }
}

void ztk_counters_flush(source *s, uint32_t index)
{
    thread_reader *r = &s->readers[index];
    if (r->counter_count == 0)
        return;
    /* Times on a track never go back. So the present is safe only if the thread, seen after it, is not in the middle of
     * an event and has none that is still to be read. */
    uint64_t now_ns = ztk_os_monotonic_ns();
    const pool_writer *w = pool_writer_at(&s->pool, index);
    bool caught_up = atomic_load(&w->busy) == 0 && !writer_has_more(s, index);
    read_totals(s, r,
                caught_up && !r->exited && PEEK(w->gap_ticks) == 0 ? now_ns - min_u64(now_ns, SAFE_MARGIN_NS) : 0);
}

void ztk_counters_finish(source *s, thread_reader *r, uint64_t time_ns)
{
    read_totals(s, r, time_ns);
    for (uint32_t i = 0; i < r->counter_count; i++)
        mark(r, EVENT_COUNT_EDGE, r->counters[i].site, COUNT_ENDS, r->counters[i].total, time_ns);
    ztk_heap_free(r->counters, r->counter_capacity * sizeof *r->counters);
    r->counters = NULL;
    r->counter_count = r->counter_capacity = 0;
}
