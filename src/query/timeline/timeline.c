#include "query/timeline/timeline.h"

/* The kinds below the marks, but for the begin. */
#define CLOSING_KINDS ((KIND_BIT(EVENT_FIRST_MARK) - 1) & ~KIND_BIT(EVENT_BEGIN))

/* Zones crowd where there are this many for each span that is too wide. */
enum { CROWD_ZONES = 64 };

typedef struct {
    trace *trace;
    selection wanted;
    uint64_t grain_ns;
    uint32_t slack, depth_limit;
    span_list *out;
    map settled_until; /* for a track, the offset of the last node whose spans were fine enough for it */
    span_list stored;
    span_maker maker;
    walker walker;
} timeline;

static bool touches(const selection *wanted, uint64_t begin_ns, uint64_t end_ns)
{
    return end_ns >= wanted->from_ns && begin_ns < wanted->to_ns;
}

static bool needs_track(const timeline *work, uint32_t track, uint64_t offset)
{
    return selects_track(&work->wanted, track) && map_get(&work->settled_until, track) < offset;
}

static bool read_spans(timeline *work, uint64_t offset)
{
    trace_file *f = &work->trace->file;
    block_header header;
    columns body;
    work->stored.count = 0;
    if (offset == 0 || !trace_file_read(f, offset, BLOCK_TIMELINE, &header, &body))
        return false;
    scanner in = scanner_of(body.column[0]);
    if (!spans_decode(&in, &work->stored))
        trace_file_note_damage(f, offset);
    return !in.failed;
}

/* Takes one track's spans, if all that touch the range are fine enough. */
static bool take_spans(timeline *work, const zone_span *span, const zone_span *end)
{
    uint32_t before = work->out->count;
    uint64_t zones = 0;
    uint64_t too_wide = 0;
    bool fine = true;
    for (; span < end && fine; span++) {
        if (span->depth >= work->depth_limit || !touches(&work->wanted, span->begin_ns, span->end_ns))
            continue;
        if (span->count > 1 && span->end_ns - span->begin_ns > work->grain_ns) {
            fine = work->slack > 1 && (span->end_ns - span->begin_ns) / work->slack <= work->grain_ns;
            too_wide++;
        }
        zones += span->count;
        *vec_add(work->out) = *span;
    }
    fine &= zones >= too_wide * CROWD_ZONES;
    work->out->count = fine ? work->out->count : before;
    return fine;
}

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    timeline *work = context;
    if (!read_spans(work, node->timeline))
        return true;
    bool go_down = false;
    const zone_span *spans = work->stored.items;
    for (uint32_t first = 0, end = 0; first < work->stored.count; first = end) {
        uint32_t track = spans[first].track;
        while (end < work->stored.count && spans[end].track == track)
            end++;
        if (!needs_track(work, track, whole->offset))
            continue;
        if (take_spans(work, spans + first, spans + end))
            map_set(&work->settled_until, track, whole->offset);
        else
            go_down = true;
    }
    return go_down;
}

static bool enter_block(void *context, const extent *block)
{
    return needs_track(context, block->track, block->offset);
}

static inline void add_zone(void *context, const finished_zone *zone)
{
    timeline *work = context;
    if (zone->depth < work->depth_limit && touches(&work->wanted, zone->end_ns - zone->duration_ns, zone->end_ns))
        span_maker_add(&work->maker, zone);
}

static inline void add_zones(void *context, const finished_zone *zones, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_zone(context, &zones[i]);
}

static inline void add_other(void *context, const event *e)
{
    timeline *work = context;
    if (kind_closes(e->kind) && e->depth < work->depth_limit && touches(&work->wanted, e->begin_ns, e->time_ns))
        span_maker_add_event(&work->maker, e);
}

static void add_events(void *context, const batch *b)
{
    timeline *work = context;
    span_maker_start(&work->maker, b->track, work->grain_ns, work->out);
    walker_start(&work->walker, b);
    walker_run_in_bulk(&work->walker, add_zones, add_zone, add_other, work);
    span_maker_finish(&work->maker);
}

static uint64_t one_grain(void *context, uint32_t track)
{
    (void)track;
    return ((const timeline *)context)->grain_ns;
}

static void gather(timeline work)
{
    trace *t = work.trace;
    span_list *out = work.out;
    work.wanted.kinds = CLOSING_KINDS;
    work.wanted.overlapping = true;
    trace_visit(t, &work.wanted, &(visitor){enter_node, enter_block, add_events, &work});
    spans_sort(out);
    spans_coarsen(out, one_grain, &work);
    map_free(&work.settled_until);
    vec_free(&work.stored);
    span_maker_free(&work.maker);
    walker_free(&work.walker);
}

void timeline_spans(trace *t, const selection *wanted, uint64_t grain_ns, span_list *out)
{
    timeline_loose_spans(t, wanted, grain_ns, 1, out);
}

void timeline_loose_spans(trace *t, const selection *wanted, uint64_t grain_ns, uint32_t slack, span_list *out)
{
    gather((timeline){t, *wanted, grain_ns, slack, UINT32_MAX, .out = out});
}

void timeline_outermost_spans(trace *t, const selection *wanted, uint64_t grain_ns, span_list *out)
{
    gather((timeline){t, *wanted, grain_ns, 1, 1, .out = out});
}
