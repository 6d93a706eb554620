/* From GPU records to whole zones, in the order in which the device began them. */
#include "drain/gpu.h"

#include "format/problems.h"
#include "platform/clock.h"
#include "platform/heap.h"

enum {
    CONTEXT_LIMIT = 256,
    RECORD_LIMIT = 1 << 15, /* that wait to be put in order; past it the earliest is taken */
    WHOLE_LIMIT = 1 << 15,  /* of one context, likewise */
    SLOTS_LIMIT = 1 << 19,  /* in all contexts */
    /* A poor calibration can make a zone seem to begin before it was submitted. */
    EARLY_NS = 10 * NS_PER_MS,
};

/* A zone that has waited for longer holds no others back. */
#define PATIENCE_NS MILLISECONDS(5000)

typedef struct gpu_table {
    gpu_heap records;
    gpu_context *contexts;
    uint32_t context_count, contexts_ever, slot_count, records_ever;
} gpu_table;

/* ---- Heaps ---- */

static bool comes_before(const gpu_item *a, const gpu_item *b)
{
    return a->key != b->key ? a->key < b->key : (int32_t)(a->order - b->order) < 0;
}

static void push(source *s, gpu_heap *heap, const gpu_item *item)
{
    if (!ARRAY_RESERVE(heap->items, heap->capacity, heap->count + 1)) {
        s->drain->stream.failed = true;
        return;
    }
    uint32_t at = heap->count++;
    for (; at > 0 && comes_before(item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = *item;
}

static gpu_item pop(gpu_heap *heap)
{
    gpu_item *items = heap->items;
    gpu_item first = items[0];
    const gpu_item *moved = &items[--heap->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && comes_before(&items[child + 1], &items[child]);
        if (!comes_before(&items[child], moved))
            break;
        items[at] = items[child];
    }
    items[at] = *moved;
    return first;
}

/* ---- Contexts ---- */

static gpu_context **link_to(gpu_table *table, uint64_t id)
{
    gpu_context **link = &table->contexts;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

/* Its description may be in the chunk of another thread, or lost. NULL if there are too many. */
static gpu_context *context_for(source *s, uint64_t id)
{
    gpu_table *table = s->gpu;
    gpu_context **link = link_to(table, id);
    if (!*link && table->context_count < CONTEXT_LIMIT && (*link = ztk_heap_zeroed(sizeof **link))) {
        (*link)->id = id;
        (*link)->number = ++table->contexts_ever;
        (*link)->clock = (gpu_clock){.ns_per_tick = 1, .mask = UINT64_MAX, .ns = s->start_ns};
        table->context_count++;
    }
    return *link;
}

static void describe(source *s, gpu_context *c, const gpu_record *record, text name)
{
    double ns_per_tick = real_of_bits(record->numbers[0]);
    if (!c->clock.calibrated && ns_per_tick >= 1e-3 && ns_per_tick <= 1e6 && record->serial - 1 < 64) {
        c->clock.ns_per_tick = ns_per_tick;
        c->clock.mask = UINT64_MAX >> (64 - record->serial);
    }
    c->flat = record->slot & GPU_FLAG_FLAT;
    c->name_size = (size_t)min_u64(name.size, sizeof c->name);
    memcpy(c->name, name.data, c->name_size);
    ztk_gpu_describe_lanes(s, c);
}

static void place_earliest(source *s, gpu_context *c)
{
    gpu_item earliest = pop(&c->whole);
    ztk_gpu_place(s, c, &earliest.zone);
}

/* Takes a zone out of its slot. Without counts, it is given no length, where it was submitted. */
static void make_whole(source *s, gpu_context *c, gpu_zone *waiting, event_kind ending, const int64_t *counts)
{
    gpu_item item = {.order = waiting->serial, .zone = *waiting};
    item.key = item.zone.begin = counts ? counts[0] : ztk_gpu_clock_count(&c->clock, waiting->submit_ns);
    item.zone.end = counts ? counts[1] : item.zone.begin;
    item.zone.ending = ending;
    waiting->site = SITE_UNKNOWN;
    if (c->whole.count == WHOLE_LIMIT)
        place_earliest(s, c);
    push(s, &c->whole, &item);
}

static void close_context(source *s, gpu_context **link)
{
    gpu_context *c = *link;
    for (uint32_t i = 0; i < c->slot_capacity; i++) {
        if (c->slots[i].site != SITE_UNKNOWN)
            make_whole(s, c, &c->slots[i], EVENT_END_UNFINISHED, NULL);
    }
    while (c->whole.count > 0)
        place_earliest(s, c);
    ztk_gpu_close_until(c, INT64_MAX);
    ztk_gpu_flush_lanes(s, c, true);
    *link = c->next;
    s->gpu->context_count--;
    s->gpu->slot_count -= c->slot_capacity;
    ztk_heap_free(c->slots, c->slot_capacity * sizeof *c->slots);
    ztk_heap_free(c->whole.items, c->whole.capacity * sizeof *c->whole.items);
    ztk_heap_free(c, sizeof *c);
}

/* ---- Records, in the order of their times ---- */

/* A zone is two events, its submission and its timestamps. The half that did arrive counts as lost too. */
static void take_submission(source *s, gpu_context *c, const gpu_item *item)
{
    uint32_t slot = item->record.slot;
    uint32_t before = c->slot_capacity;
    if (slot >= before && (s->gpu->slot_count >= SLOTS_LIMIT || !ARRAY_RESERVE(c->slots, c->slot_capacity, slot + 1))) {
        c->lost[LOSS_POOL_FULL]++;
        return;
    }
    s->gpu->slot_count += c->slot_capacity - before;
    c->lost[LOSS_POOL_FULL] += c->slots[slot].site != SITE_UNKNOWN;
    c->slots[slot] = (gpu_zone){.submit_ns = (uint64_t)item->key, .serial = item->record.serial, .site = item->site};
}

static void take_outcome(source *s, gpu_context *c, const gpu_item *item)
{
    const gpu_record *record = &item->record;
    gpu_zone *zone = record->slot < c->slot_capacity ? &c->slots[record->slot] : NULL;
    if (!zone || zone->site == SITE_UNKNOWN || zone->serial != record->serial) {
        c->lost[LOSS_POOL_FULL]++;
        return;
    }
    zone->inside = (uint32_t)record->numbers[2];
    int64_t counts[2];
    if (record->step == GPU_ABANDONED)
        make_whole(s, c, zone, EVENT_END_UNFINISHED, NULL);
    else if (!ztk_gpu_clock_read(&c->clock, record->numbers, zone->submit_ns, (uint64_t)item->key, counts))
        make_whole(s, c, zone, EVENT_END_UNRELIABLE, NULL);
    else if (record->step == GPU_RESOLVED)
        make_whole(s, c, zone, EVENT_END, counts);
    else /* A time that cannot be trusted must not push the lane past zones that are still to come. */
        make_whole(s, c, zone, EVENT_END_UNRELIABLE,
                   counts[1] <= ztk_gpu_clock_count(&c->clock, (uint64_t)item->key) ? counts : NULL);
}

static void take_earliest_record(source *s)
{
    gpu_item item = pop(&s->gpu->records);
    const gpu_record *record = &item.record;
    gpu_context **link = link_to(s->gpu, record->context);
    gpu_context *c = *link;
    if (!c)
        return;
    if (record->step == GPU_CALIBRATE)
        ztk_gpu_clock_calibrate(&c->clock, record->numbers[0], record->numbers[1], record->numbers[2]);
    else if (record->step <= GPU_SUBMIT_NAMED)
        take_submission(s, c, &item);
    else if (record->step <= GPU_ABANDONED)
        take_outcome(s, c, &item);
    else if (record->step == GPU_DROPPED)
        c->lost[LOSS_GPU_QUERIES] += 2;
    else if (record->step == GPU_DESTROY)
        close_context(s, link);
}

void ztk_gpu_settle(source *s, uint64_t until_ns)
{
    if (!s->gpu)
        return;
    while (s->gpu->records.count > 0 && (uint64_t)s->gpu->records.items[0].key <= until_ns)
        take_earliest_record(s);
    for (gpu_context *c = s->gpu->contexts; c; c = c->next) {
        const gpu_zone *oldest = NULL;
        for (uint32_t i = 0; i < c->slot_capacity; i++) {
            const gpu_zone *zone = &c->slots[i];
            if (zone->site != SITE_UNKNOWN && zone->submit_ns + PATIENCE_NS > until_ns &&
                (!oldest || zone->submit_ns < oldest->submit_ns))
                oldest = zone;
        }
        uint64_t open_ns = oldest ? oldest->submit_ns : until_ns;
        int64_t open = ztk_gpu_clock_count(&c->clock, open_ns - min_u64(open_ns, EARLY_NS + c->clock.base_error_ns));
        while (c->whole.count > 0 && c->whole.items[0].key < open && c->whole.items[0].zone.submit_ns <= open_ns)
            place_earliest(s, c);
        ztk_gpu_close_until(c, c->whole.count > 0 && c->whole.items[0].key < open ? c->whole.items[0].key : open);
    }
}

/* ---- Records, as a thread's reader meets them ---- */

static uint32_t zone_site(source *s, track_builder *b, uint32_t key, text name, bool named, uint64_t time_ns)
{
    uint32_t base = ztk_source_site(s, key);
    uint32_t unused;
    if (!named) {
        ztk_source_site_name(s, key, &name);
    } else if (!ztk_source_named_site(s, base, name, &unused)) {
        ztk_mark_problem(b, PROBLEM_TOO_MANY_NAMES, base, time_ns);
        name = text_of("(too many names)");
    }
    return ztk_stream_site(b->stream, &(site_record){.kind = SITE_GPU, .base = base, .name = name});
}

void ztk_gpu_take(source *s, thread_reader *r, uint32_t key, text payload, uint32_t text_flags, uint64_t time_ns)
{
    gpu_item item = {.key = (int64_t)time_ns};
    const gpu_record *record = &item.record;
    if (payload.size < sizeof *record || (!s->gpu && !(s->gpu = ztk_heap_zeroed(sizeof *s->gpu))))
        return;
    memcpy(&item.record, payload.data, sizeof *record);
    char space[TEXT_LIMIT + 16];
    text words =
        ztk_marked_text((text){payload.data + sizeof *record, payload.size - sizeof *record}, text_flags, space);
    track_builder *b = builder_of(r);
    /* A context that has been destroyed counts until that is settled. */
    while (s->gpu->context_count == CONTEXT_LIMIT && s->gpu->records.count > 0 && !*link_to(s->gpu, record->context))
        take_earliest_record(s);
    gpu_context *c = context_for(s, record->context);
    if (!c) {
        ztk_mark_loss(b, LOSS_GPU_QUERIES, record->step >= GPU_SUBMIT && record->step <= GPU_DROPPED, time_ns, time_ns);
    } else if (record->step == GPU_DESCRIBE) {
        describe(s, c, record, words);
    } else if (record->step == GPU_NOTE) {
        ztk_stream_site(b->stream,
                        &(site_record){.kind = SITE_GPU_NOTE, .name = words, .function = {c->name, c->name_size}});
    } else {
        if (record->step == GPU_SUBMIT || record->step == GPU_SUBMIT_NAMED) {
            uint64_t tie = gpu_tie(c->id, record->serial);
            item.site = zone_site(s, b, key, words, record->step == GPU_SUBMIT_NAMED, time_ns);
            ztk_builder_mark(b, tag_of(EVENT_GPU_SUBMIT, item.site), time_ns, (text){(const char *)&tie, sizeof tie});
        }
        item.order = s->gpu->records_ever++;
        push(s, &s->gpu->records, &item);
        if (s->gpu->records.count == RECORD_LIMIT)
            take_earliest_record(s);
    }
}

void ztk_gpu_flush(source *s)
{
    for (gpu_context *c = s->gpu ? s->gpu->contexts : NULL; c; c = c->next)
        ztk_gpu_flush_lanes(s, c, false);
}

void ztk_gpu_finish(source *s)
{
    gpu_table *table = s->gpu;
    if (!table)
        return;
    while (table->records.count > 0)
        take_earliest_record(s);
    while (table->contexts)
        close_context(s, &table->contexts);
    ztk_heap_free(table->records.items, table->records.capacity * sizeof *table->records.items);
    ztk_heap_free(table, sizeof *table);
    s->gpu = NULL;
}
