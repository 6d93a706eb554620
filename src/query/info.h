/* What a trace holds and whether it is sound, from a check of every block. */
#ifndef ZTK_QUERY_INFO_H
#define ZTK_QUERY_INFO_H

#include "query/range.h"

typedef struct {
    text kind;
    const char *hint;
    const site_record *culprit; /* NULL if it has no place in the source */
    uint64_t count;
} problem;

typedef struct {
    bool complete;
    uint64_t processes, threads, fibers;
    uint64_t zones, gpu_zones, spans, frames, messages, plot_points, lock_acquisitions, allocations, stalls;
    caveats caveats;
    uint64_t lost_by_cause[LOSS_CAUSE_COUNT], lost_in_import;
    uint64_t resolution_ps, zone_cost_ps; /* the largest of any process; 0 if none measured it */
    VEC(problem) problems;
} trace_info;

extern const char *const loss_cause_names[LOSS_CAUSE_COUNT];

/* The result points into the trace's catalog. */
void info_query(trace *t, trace_info *info);
void info_free(trace_info *info);

#endif
