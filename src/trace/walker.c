#include "trace/walker.h"

#include "base/vec.h"

void walker_start(walker *w, const batch *b)
{
    if (!w->stack)
        w->stack = ztk_heap_zeroed((DEPTH_LIMIT + 2) * sizeof *w->stack);
    w->batch = b;
    w->next = 0;
    w->payload = scanner_of(bytes_text(&b->payload));
    w->numbers_taken = 0;
    w->depth = b->opening_depth;
    if (w->depth > 0)
        memcpy(w->stack + 1, b->opening, w->depth * sizeof *w->stack);
}

bool walker_next(walker *w, event *out)
{
    const batch *b = w->batch;
    if (w->next == b->count)
        return false;
    uint32_t tag = b->tags[w->next];
    *out = (event){.kind = tag_kind(tag), .site = tag_site(tag), .track = b->track, .time_ns = b->times_ns[w->next++]};
    if (kind_closes(out->kind)) {
        open_zone zone = w->stack[w->depth--];
        out->site = zone.site;
        out->begin_ns = zone.begin_ns;
        out->self_ns = out->time_ns - zone.begin_ns - zone.child_ns;
        w->stack[w->depth].child_ns += kind_has_duration(out->kind) ? out->time_ns - zone.begin_ns : zone.child_ns;
    }
    out->depth = w->depth;
    out->parent = w->stack[w->depth].site;
    if (out->kind == EVENT_BEGIN)
        w->stack[++w->depth] = (open_zone){out->time_ns, 0, out->site};
    else if (out->kind >= EVENT_FIRST_NUMBER)
        out->payload = walker_take_payload(w, out->kind);
    return true;
}

bool batch_suits_bulk(const batch *b)
{
    enum { SAMPLES = 16, APART = 6 }; /* a loop of one, two, three or six events repeats at that distance */
    if (b->count < SAMPLES * APART * 2)
        return false;
    unsigned others = 0;
    unsigned repeats = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const uint32_t *at = &b->tags[i * (b->count / SAMPLES) + i % APART];
        others += tag_kind(*at) > EVENT_BEGIN;
        repeats += at[0] == at[APART];
    }
    return others <= 1 && repeats < SAMPLES;
}

size_t walker_take_zones(walker *w, finished_zone out[ZONE_RUN_LIMIT])
{
    const uint32_t *tags = w->batch->tags;
    const uint64_t *times_ns = w->batch->times_ns;
    open_zone *top = w->stack + w->depth;
    uint64_t depth = w->depth;
    finished_zone *zone = out;
    size_t i = w->next;
    /* Each event is written both as a zone that ends and as one that begins, and then one of the two is kept. */
    for (size_t end = (size_t)min_u64(w->batch->count, i + ZONE_RUN_LIMIT); i < end; i++) {
        uint64_t tag = tags[i];
        uint64_t time_ns = times_ns[i];
        if (UNLIKELY(tag & 0xFE))
            break;
        uint64_t ends = (tag & 1) - 1;
        uint64_t duration_ns = time_ns - top->begin_ns;
        uint64_t self_ns = duration_ns - top->child_ns;
        uint32_t site = top->site;
        top[1].begin_ns = time_ns;
        top[1].site = (uint32_t)(tag >> 8);
        top += (int64_t)(ends | 1);
        depth += ends | 1;
        *zone = (finished_zone){time_ns, duration_ns, self_ns, site, (uint32_t)depth};
        zone = (finished_zone *)((char *)zone + (ends & sizeof *zone));
        top->child_ns = (top->child_ns + duration_ns) & ends;
    }
    w->next = (uint32_t)i;
    w->depth = (uint32_t)depth;
    return (size_t)(zone - out);
}

void walker_pass_zones(walker *w)
{
    finished_zone unused[ZONE_RUN_LIMIT];
    while (w->next < w->batch->count && tag_kind(w->batch->tags[w->next]) <= EVENT_BEGIN)
        walker_take_zones(w, unused);
}

void walker_begin_batch(const walker *w, batch *out)
{
    out->track = w->batch->track;
    out->sequence = w->batch->sequence;
    batch_clear_events(out);
    out->opening_depth = w->depth;
    if (w->depth > out->opening_capacity)
        vec_grow((void *)&out->opening, &out->opening_capacity, w->depth, sizeof *out->opening);
    if (w->depth > 0)
        memcpy(out->opening, w->stack + 1, w->depth * sizeof *w->stack);
}

void walker_close_zones(const walker *w, uint64_t time_ns, batch *out)
{
    walker_begin_batch(w, out);
    out->sequence++;
    ztk_batch_reserve(out, w->depth);
    for (uint32_t depth = w->depth; depth > 0; depth--) {
        /* A zone of no known site is one whose begin was lost, and has been counted as that. */
        out->tags[out->count] = tag_of(w->stack[depth].site == SITE_UNKNOWN ? EVENT_END_LOST : EVENT_END_UNFINISHED, 0);
        out->times_ns[out->count++] = time_ns;
    }
}

void walker_free(walker *w)
{
    free(w->stack);
    *w = (walker){0};
}
