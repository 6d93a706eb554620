#include "trace/walker.h"

#include "base/vec.h"

void walker_start(walker *w, const batch *b)
{
    if (!w->stack)
        w->stack = ztk_heap_zeroed((DEPTH_LIMIT + 2) * sizeof *w->stack);
    w->batch = b;
    w->next = 0;
    w->payload = scanner_of(bytes_text(&b->payload));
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
    else if (out->kind >= EVENT_FIRST_PAYLOAD)
        out->payload = ztk_scan_sized(&w->payload);
    return true;
}

/* Begins and ends alternate at random, so there is no branch between them: each does the other's stores to no effect. */
size_t walker_take_zones(walker *w, finished_zone out[ZONES_AT_ONCE])
{
    const uint32_t *tags = w->batch->tags;
    const uint64_t *times_ns = w->batch->times_ns;
    open_zone *stack = w->stack;
    size_t depth = w->depth;
    size_t i = w->next;
    size_t end = (size_t)min_u64(w->batch->count, i + ZONES_AT_ONCE);
    finished_zone *next = out;
    for (; i < end && !(tags[i] & 0xFE); i++) {
        uint64_t time_ns = times_ns[i];
        uint64_t if_end = (uint64_t)(tags[i] & 1) - 1;
        open_zone top = stack[depth];
        uint64_t duration_ns = time_ns - top.begin_ns;
        *next = (finished_zone){time_ns, duration_ns, duration_ns - top.child_ns, top.site, (uint32_t)depth - 1};
        next += if_end & 1;
        stack[depth + 1] = (open_zone){time_ns, 0, tag_site(tags[i])};
        depth += if_end | 1;
        stack[depth].child_ns += duration_ns & if_end;
    }
    w->next = (uint32_t)i;
    w->depth = (uint32_t)depth;
    return (size_t)(next - out);
}

void walker_begin_batch(const walker *w, batch *out)
{
    out->track = w->batch->track;
    out->sequence = w->batch->sequence;
    out->count = 0;
    out->payload.size = 0;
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
