/* Problems that show only when a trace's events are put together, counted by kind and site. Starts zeroed. */
#ifndef ZTK_QUERY_REPLAY_FINDINGS_H
#define ZTK_QUERY_REPLAY_FINDINGS_H

#include "trace/trace.h"

typedef struct {
    const char *kind;
    uint32_t site;
    uint64_t count;
} finding;

typedef struct {
    VEC(finding) found;
    map places;
} finding_list;

void add_finding(finding_list *list, const char *kind, uint32_t site);

/* Whether the trace has all that the track's process ever did. If not, an end without its begin is no mistake. */
bool knows_whole_history(const trace *t, uint32_t track, bool events_were_lost);

#endif
