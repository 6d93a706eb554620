/* What a trace holds and whether it is sound, from a check of every block. */
#ifndef ZTK_QUERY_REPORTS_INFO_H
#define ZTK_QUERY_REPORTS_INFO_H

#include "query/scan/range.h"

typedef struct {
    text kind;
    const char *hint;
    const site_record *culprit; /* NULL if it has no place in the source */
    uint64_t count;
} problem;

typedef struct {
    bool complete;
    uint64_t processes, threads, fibers;
    uint64_t zones, gpu_zones, spans, frames, messages, plot_points, lock_acquisitions, allocations, stalls, samples;
    map own_tracks; /* of the system's, where the thread has one and is counted by that */
    caveats caveats;
    uint64_t lost_by_cause[LOSS_CAUSES_IN_TRACES], lost_in_import;
    uint64_t resolution_ps, zone_cost_ps; /* the largest of any process; 0 if none measured it */
    VEC(problem) problems;
} trace_info;

extern const char *const loss_cause_names[LOSS_CAUSES_IN_TRACES];

/* The result points into the trace's catalog. */
void info_query(trace *t, trace_info *info);

static inline bool counts_as_thread(const trace_info *info, const meta_record *track)
{
    return track->track.kind == TRACK_THREAD ||
           (track->track.kind == TRACK_SYSTEM && !map_get(&info->own_tracks, track->id));
}

void info_free(trace_info *info);

#endif
