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
