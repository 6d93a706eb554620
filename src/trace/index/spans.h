/* The timeline index's unit: a run of neighbouring zones in one lane, which is one depth of one track. */
#ifndef ZTK_TRACE_INDEX_SPANS_H
#define ZTK_TRACE_INDEX_SPANS_H

#include "base/vec.h"
#include "trace/walker.h"

typedef struct {
    uint64_t begin_ns, end_ns;
    uint64_t count, busy_ns;
    uint64_t longest_ns, longest_end_ns;
    uint32_t longest_site;
    uint32_t track, depth;
    uint32_t flaws; /* a bit for each kind of event, other than EVENT_END, that closed one of its zones */
} zone_span;

typedef VEC(zone_span) span_list;

enum { SPAN_LIMIT = 100000 }; /* in one block */

/* Gathers one track's zones into spans no wider than the grain, unless they hold a single zone. Starts zeroed. */
typedef struct {
    span_list open; /* by depth */
    span_list *out;
    uint32_t track;
    uint64_t grain_ns;
} span_maker;

void span_maker_start(span_maker *m, uint32_t track, uint64_t grain_ns, span_list *out);
void span_maker_restart_lane(span_maker *m, uint32_t depth, uint32_t site, uint64_t end_ns, uint64_t duration_ns);

static inline zone_span *span_maker_add(span_maker *m, const finished_zone *zone)
{
    if (UNLIKELY(zone->depth >= m->open.count) ||
        UNLIKELY(zone->end_ns - m->open.items[zone->depth].begin_ns > m->grain_ns))
        span_maker_restart_lane(m, zone->depth, zone->site, zone->end_ns, zone->duration_ns);
    zone_span *span = &m->open.items[zone->depth];
    span->end_ns = zone->end_ns;
    span->count++;
    span->busy_ns += zone->duration_ns;
    if (UNLIKELY(zone->duration_ns > span->longest_ns)) {
        span->longest_ns = zone->duration_ns;
        span->longest_end_ns = zone->end_ns;
        span->longest_site = zone->site;
    }
    return span;
}

/* Takes any event, and ignores those that close no zone. */
void span_maker_add_event(span_maker *m, const event *e);
void span_maker_finish(span_maker *m);
void span_maker_free(span_maker *m);

/* By track and depth. Each lane keeps its order, which is that of time if its blocks were taken in theirs. */
void spans_sort(span_list *spans);

/* Joins neighbours in a sorted list, as long as they stay within their track's grain. */
void spans_coarsen(span_list *spans, uint64_t (*grain_ns)(void *context, uint32_t track), void *context);

/* The list must be sorted. */
void spans_encode(bytes *out, const span_list *spans);
bool spans_decode(scanner *in, span_list *into);

#endif
