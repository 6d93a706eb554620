/* What to draw of a stretch of time besides zones: plots, messages, stalls, gaps, tracepoints, samples and crashes. */
#ifndef ZTK_QUERY_TIMELINE_MARKS_H
#define ZTK_QUERY_TIMELINE_MARKS_H

#include "query/scan/outline.h"
#include "trace/index/mark_runs.h"

typedef enum {
    MARK_PLOT = 0,
    MARK_MESSAGE = 1,
    MARK_STALL = 2,
    MARK_GAP = 3,
    MARK_TRACEPOINT = 4,
    MARK_SAMPLE = 5,
    MARK_CRASH = 6
} mark_kind;

/* Neighbouring events of one kind and owner. A run of messages has the tag of the most severe. */
typedef struct {
    mark_kind kind;
    uint32_t owner; /* a plot's site, as plot_site gives it; for the others a track */
    mark_run run;
} mark;

typedef VEC(mark) mark_list;

/* Gives the marks sorted by kind, owner and time. Each that touches the range is one event, or no wider than the grain;
 * or than two, if it holds stalls or hundreds of events.
 * Each of up to `plot_count` plots also gets its last points before the range and its first after it; where the trace
 * has no index of them, only if that takes reading no more than about a million events. */
void marks_query(trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t grain_ns, uint32_t plot_count, mark_list *out);

#endif
