/* What ties a GPU zone to the CPU zone that submitted it.
 *
 * The submitting track has an EVENT_GPU_SUBMIT, and the GPU zone an EVENT_GPU_ORIGIN straight after its begin. The two
 * have the zone's site, and within a process their first number is theirs alone. */
#ifndef ZTK_QUERY_REPORTS_GPU_H
#define ZTK_QUERY_REPORTS_GPU_H

#include "trace/trace.h"
#include "trace/walker.h"

/* As zone_query takes it. A track of 0 is no zone. */
typedef struct {
    uint32_t track, depth, site;
    uint64_t begin_ns;
} zone_place;

typedef struct {
    zone_place gpu; /* none if the trace lacks it: it was lost, or trimmed away */
    zone_place cpu; /* the innermost zone at the submission; none if there was none, or the trace lacks it */
    uint32_t site;  /* the GPU zone's */
    uint32_t cpu_track;
    uint64_t submit_ns;
    int64_t delay_ns; /* from then to the GPU zone's begin; below 0 by no more than the calibration is wrong */
} gpu_link;

typedef VEC(gpu_link) gpu_link_list;

static inline int64_t origin_delay_ns(const event *origin)
{
    return (int64_t)event_word(origin, 1);
}

/* Of the GPU zone that begins at that time and depth. False if there is none. */
bool gpu_link_of(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, gpu_link *out);

/* Appends the first `limit` GPU zones that a CPU zone, or one inside it, submitted. Returns how many there are. */
uint64_t gpu_links_from(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, uint64_t end_ns, uint32_t limit,
                        gpu_link_list *out);

#endif
