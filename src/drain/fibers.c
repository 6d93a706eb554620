/* Fibers' tracks, and the time for which their zones are suspended. */
#include "drain/drain.h"

#include "platform/cpu.h"
#include "platform/heap.h"

/* With more fibers than this, one that has no zone open gives up its track at once, and not at a later flush. */
enum { MANY_FIBERS = 16384, FEWEST_CHAINS = 256, HELD_EVENTS = 64 };

static fiber **chain_of(const fiber_table *table, uint64_t id)
{
    return &table->chains[(id * 0x9E3779B97F4A7C15U >> 32) & (table->chain_count - 1)];
}

static bool make_room(fiber_table *table)
{
    if (table->count < table->chain_count / 4)
        return true;
    fiber_table old = *table;
    table->chain_count = (uint32_t)max_u64(FEWEST_CHAINS, old.chain_count * UINT64_C(2));
    table->chains = ztk_heap_zeroed(table->chain_count * sizeof(fiber *));
    if (!table->chains) {
        *table = old;
        return false;
    }
    for (uint32_t i = 0; i < old.chain_count; i++) {
        for (fiber *f; (f = old.chains[i]); *chain_of(table, f->id) = f) {
            old.chains[i] = f->next;
            f->next = *chain_of(table, f->id);
        }
    }
    ztk_heap_free((void *)old.chains, old.chain_count * sizeof(fiber *));
    return true;
}

static fiber *new_fiber(source *s, uint64_t id, uint32_t key)
{
    fiber_table *table = &s->fibers;
    stream *out = &s->drain->stream;
    uint32_t site = ztk_source_site(s, key);
    if (site >= table->spare_capacity &&
        !ztk_array_grow((void *)&table->spare, &table->spare_capacity, site + 1, sizeof(fiber *)))
        return NULL;
    fiber *f = table->spare[site];
    if (f) {
        table->spare[site] = f->next;
    } else if ((f = ztk_heap_zeroed(sizeof *f))) {
        track_record track = {s->process, TRACK_FIBER, id, text_of("")};
        ztk_source_site_name(s, key, &track.name);
        ztk_builder_init(&f->builder, out, ztk_stream_new_track(out));
        ztk_stream_describe(out, &(meta_record){META_TRACK, f->builder.batch.track, .track = track});
        f->site = site;
    }
    return f;
}

static fiber *fiber_for(source *s, uint64_t id, uint32_t key)
{
    fiber_table *table = &s->fibers;
    if (!make_room(table))
        return NULL;
    fiber *f = *chain_of(table, id);
    while (f && f->id != id)
        f = f->next;
    if (!f && (f = new_fiber(s, id, key))) {
        f->id = id;
        f->next = *chain_of(table, id);
        *chain_of(table, id) = f;
        table->count++;
    }
    return f;
}

static void make_spare(fiber_table *table, fiber *f)
{
    fiber **link = chain_of(table, f->id);
    while (*link != f)
        link = &(*link)->next;
    *link = f->next;
    table->count--;
    f->next = table->spare[f->site];
    table->spare[f->site] = f;
}

static void end_suspension(fiber *f, uint64_t time_ns)
{
    if (f->builder.depth > 0 && f->runners == 0 && !f->runs_on)
        ztk_builder_pause(&f->builder, PAUSE_SUSPENSION, time_ns);
}

void ztk_fiber_resume(source *s, thread_reader *r, uint64_t id, uint32_t key, uint64_t time_ns)
{
    ztk_fiber_suspend(s, r, time_ns);
    fiber *f = fiber_for(s, id, key);
    if (!f) {
        s->drain->stream.failed = true;
        return;
    }
    time_ns = max_u64(time_ns, f->builder.last_ns);
    end_suspension(f, time_ns);
    uint64_t numbers[2] = {id, r->thread_id};
    ztk_builder_mark(&f->builder, tag_of(EVENT_RESUME, f->site), time_ns,
                     (text){(const char *)numbers, sizeof numbers});
    f->runners++;
    f->ran = true;
    f->runs_on = false;
    r->fiber = f;
}

void ztk_fiber_foresee(const fiber_table *table, fiber_forecast *forecast, uint64_t id)
{
    uint64_t *ids = forecast->ids;
    prefetch_to_write(chain_of(table, id), 0);
    const fiber *f = *chain_of(table, ids[0]);
    for (uintptr_t at = 0; f && at < sizeof *f + 64; at += 64)
        prefetch_to_write(f, at);
    f = *chain_of(table, ids[1]);
    if (f && f->id == ids[1]) {
        const batch *b = &f->builder.batch;
        prefetch_to_write(b->tags, b->count * sizeof *b->tags + 15);
        prefetch_to_write(b->times_ns, b->count * sizeof *b->times_ns + 31);
        prefetch_to_write(b->numbers.data, b->numbers.size);
        prefetch_to_write(b->payload.data, b->payload.size + 32);
        prefetch_to_write(f->builder.stack, f->builder.depth * sizeof(building_zone));
        prefetch_to_write(f->builder.stack, (f->builder.depth + 2) * sizeof(building_zone) - 1);
    }
    ids[1] = ids[0];
    ids[0] = id;
}

static void account_for_memory(drain *d, fiber *f)
{
    d->held_bytes -= f->held_bytes;
    f->held_bytes = batch_memory(&f->builder.batch);
    d->held_bytes += f->held_bytes;
}

static void flush_and_release(drain *d, fiber *f)
{
    ztk_builder_flush(&f->builder);
    ztk_batch_release_events(&f->builder.batch);
    account_for_memory(d, f);
}

void ztk_fiber_suspend(source *s, thread_reader *r, uint64_t time_ns)
{
    fiber *f = r->fiber;
    if (!f)
        return;
    r->fiber = NULL;
    f->runners--;
    f->builder.last_ns = max_u64(time_ns, f->builder.last_ns);
    account_for_memory(s->drain, f);
    if (s->drain->held_bytes > HELD_LIMIT_BYTES && f->builder.batch.count >= HELD_EVENTS)
        flush_and_release(s->drain, f);
    if (f->builder.depth == 0 && f->runners == 0 && s->fibers.count > MANY_FIBERS)
        make_spare(&s->fibers, f);
}

bool ztk_fiber_find_zone(const fiber *f, uint32_t key, uint32_t alike, uint64_t *inside)
{
    const track_builder *b = &f->builder;
    for (uint32_t depth = 1; depth <= b->depth; depth++) {
        *inside = b->depth - depth;
        if ((b->stack[depth].key & ~KEY_WAS_PAUSED) == tag_of(0, key) && alike-- == 0)
            return true;
    }
    return false;
}

/* Calls `visit` for each fiber and each spare track. It may free the one that it is given, or make it spare. */
static void each_fiber(source *s, void (*visit)(source *s, fiber *f, bool spare, uint64_t now_ns), uint64_t now_ns)
{
    const fiber_table *table = &s->fibers;
    for (uint32_t i = 0; i < table->spare_capacity + table->chain_count; i++) {
        bool spare = i < table->spare_capacity;
        for (fiber *f = spare ? table->spare[i] : table->chains[i - table->spare_capacity], *next; f; f = next) {
            next = f->next;
            visit(s, f, spare, now_ns);
        }
    }
}

static void flush_fiber(source *s, fiber *f, bool spare, uint64_t unused)
{
    (void)unused;
    if (f->ran || f->runners > 0) {
        ztk_builder_flush(&f->builder);
    } else {
        flush_and_release(s->drain, f);
        if (!spare && f->builder.depth == 0)
            make_spare(&s->fibers, f);
    }
    f->ran = false;
}

void ztk_fibers_flush(source *s)
{
    each_fiber(s, flush_fiber, 0);
}

static void finish_fiber(source *s, fiber *f, bool spare, uint64_t now_ns)
{
    (void)spare;
    now_ns = max_u64(now_ns, f->builder.last_ns);
    end_suspension(f, now_ns);
    while (f->builder.depth > 0)
        ztk_builder_close(&f->builder, EVENT_END_UNFINISHED, now_ns);
    flush_and_release(s->drain, f);
    ztk_builder_free(&f->builder);
    ztk_heap_free(f, sizeof *f);
}

void ztk_fibers_finish(source *s, uint64_t now_ns)
{
    each_fiber(s, finish_fiber, now_ns);
    ztk_heap_free((void *)s->fibers.chains, s->fibers.chain_count * sizeof(fiber *));
    ztk_heap_free((void *)s->fibers.spare, s->fibers.spare_capacity * sizeof(fiber *));
    s->fibers = (fiber_table){0};
}
