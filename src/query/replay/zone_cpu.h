/* How much of its zones' time each site's thread ran, was preempted and was blocked. It takes a sampled trace. */
#ifndef ZTK_QUERY_REPLAY_ZONE_CPU_H
#define ZTK_QUERY_REPLAY_ZONE_CPU_H

#include "query/replay/schedule.h"

/* By thread_state. They add up to the zones' total, less the time for which a fiber was suspended. */
typedef struct {
    uint64_t ns[THREAD_ENDED];
} cpu_split;

typedef struct {
    uint32_t track, site;
    cpu_split split;
} site_cpu;

typedef VEC(site_cpu) site_cpu_list;

static inline void cpu_split_add(cpu_split *into, const cpu_split *from)
{
    for (size_t state = 0; state < THREAD_ENDED; state++)
        into->ns[state] += from->ns[state];
}

/* Of the zones that finished in the range: a row for each site, and perhaps for each track. */
void zone_cpu_query(trace *t, const selection *range, bool by_track, site_cpu_list *out);

#endif
