/* The part of a trace that a question is about, and the statistics of that part. */
#ifndef ZTK_QUERY_SCAN_RANGE_H
#define ZTK_QUERY_SCAN_RANGE_H

#include "trace/index/tally.h"
#include "trace/trace.h"

/* From a time as people see it to the file's own, and back. */
uint64_t file_time(const trace *t, int64_t relative_ns);

static inline int64_t relative_time(const trace *t, uint64_t time_ns)
{
    return (int64_t)(time_ns - t->start_ns);
}

/* Adds the tracks of the threads with that name or id. Fails, naming the trace's threads, if there are none. */
bool select_threads(const trace *t, const char *name, map *tracks, error *e);

/* Adds up the selected events, grouped by track or not at all: from the index where a node lies wholly in the range,
 * and from the blocks at its edges. Rows of kinds that were not asked for may be there too, and may be short. */
void tally_range(trace *t, const selection *wanted, bool by_track, tally *out);

/* What every report states of its range. */
typedef struct {
    uint64_t lost_events, unfinished_zones, flagged_zones, stall_ns, stalls;
} caveats;

#define CAVEAT_KINDS \
    (KIND_BIT(EVENT_LOST) | KIND_BIT(EVENT_STALL) | KIND_BIT(EVENT_END_UNFINISHED) | KIND_BIT(EVENT_END_TWICE) | \
     KIND_BIT(EVENT_END_SKIPPED) | KIND_BIT(EVENT_SKIPPED_ZONE) | KIND_BIT(EVENT_END_UNRELIABLE))

/* Given the range's tally of those kinds. Events lost in a gap count in every range that the gap touches. */
caveats caveats_in(trace *t, const selection *range, const tally *counted);
caveats caveats_of_range(trace *t, const selection *wanted);

#endif
