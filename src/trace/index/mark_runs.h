/* The timeline index's other unit: a run of neighbouring plot points, messages, stalls or the like, with one track and
 * tag. */
#ifndef ZTK_TRACE_INDEX_MARK_RUNS_H
#define ZTK_TRACE_INDEX_MARK_RUNS_H

#include "base/map.h"
#include "base/vec.h"
#include "trace/walker.h"

#include <math.h>

#define MARK_RUN_KINDS \
    (KIND_BIT(EVENT_PLOT) | KIND_BIT(EVENT_MESSAGE) | KIND_BIT(EVENT_MESSAGE_LITERAL) | KIND_BIT(EVENT_SNAPSHOT) | \
     KIND_BIT(EVENT_STALL) | KIND_BIT(EVENT_LOST) | KIND_BIT(EVENT_TRACEPOINT) | KIND_BIT(EVENT_SAMPLE) | \
     KIND_BIT(EVENT_CRASH))

enum { MARK_RUN_LIMIT = 50000 /* in one block */, RECENT_RUNS = 32 };

typedef struct {
    uint32_t track, tag;
    uint64_t begin_ns, end_ns; /* of a stall or a gap, the time that it covers */
    uint64_t count;
    uint64_t amount;       /* nanoseconds stalled or events lost; else the count */
    double min, max, last; /* of a plot; points that are not finite are left out */
} mark_run;

typedef VEC(mark_run) mark_run_list;

/* Gathers one batch's events into runs no wider than the grain, unless they hold a single event. Starts zeroed. */
typedef struct {
    mark_run_list *out;
    uint64_t grain_ns;
    map places; /* for each tag, one more than the place of its newest run */
    struct {
        uint32_t tag, place;
    } recent[RECENT_RUNS]; /* some of those, by site */
} mark_run_maker;

void mark_run_maker_start(mark_run_maker *m, uint64_t grain_ns, mark_run_list *out);

void mark_run_maker_add_slowly(mark_run_maker *m, uint32_t track, uint32_t tag, uint64_t time_ns, text payload);

/* The event must be of MARK_RUN_KINDS. A message needs no payload. */
static inline __attribute__((always_inline)) void mark_run_maker_add(mark_run_maker *m, const event *e)
{
    uint32_t tag = tag_of(e->kind, e->site);
    double value = e->kind == EVENT_PLOT ? real_of_bits(event_word(e, 0)) : 0;
    if (LIKELY(m->recent[e->site % RECENT_RUNS].tag == tag)) {
        mark_run *run = &m->out->items[m->recent[e->site % RECENT_RUNS].place];
        if (LIKELY(e->time_ns - run->begin_ns <= m->grain_ns) && LIKELY(isfinite(value))) {
            run->end_ns = e->time_ns;
            run->amount = ++run->count;
            if (e->kind == EVENT_PLOT) {
                run->last = value;
                run->min = value < run->min ? value : run->min;
                run->max = value > run->max ? value : run->max;
            }
            return;
        }
    }
    mark_run_maker_add_slowly(m, e->track, tag, e->time_ns, e->payload);
}

void mark_run_maker_free(mark_run_maker *m);

/* Adds `next` to the run, if it begins no earlier and the two together are no wider than the grain. */
bool mark_run_join(mark_run *into, const mark_run *next, uint64_t grain_ns);

/* By track, tag and time. */
void mark_runs_sort(mark_run_list *runs);

/* Joins neighbours in a sorted list, as long as they stay within their track's grain. */
void mark_runs_coarsen(mark_run_list *runs, uint64_t (*grain_ns)(void *context, uint32_t track), void *context);

/* The list must be sorted. */
void mark_runs_encode(bytes *out, const mark_run_list *runs);
bool mark_runs_decode(scanner *in, mark_run_list *into);

#endif
