/* The finished zones of one site, or the frames of one name: how their durations spread, and which were slowest. */
#ifndef ZTK_QUERY_TIMELINE_INSTANCES_H
#define ZTK_QUERY_TIMELINE_INSTANCES_H

#include "query/scan/range.h"

enum { LABEL_BYTES = 200 };

typedef struct {
    uint64_t begin_ns, duration_ns, self_ns;
    uint32_t track, depth;
    char label[LABEL_BYTES]; /* its first text, or the end of it; may be empty */
} instance;

typedef VEC(instance) instance_list;

/* The shortest duration that counts in a bucket. */
uint64_t duration_bucket_floor(uint32_t bucket);

/* Adds the durations of those that end in the range. */
void durations_query(trace *t, const selection *range, uint32_t site, histogram *out);

/* The `limit` slowest of them that took from `least_ns` to `most_ns`, both included; the slowest first.
 * If the band leaves out slower ones and the search grows long, durations in one histogram bucket count as equal. */
void slowest_query(trace *t, const selection *range, uint32_t site, uint64_t least_ns, uint64_t most_ns, uint32_t limit,
                   instance_list *out);

/* Gives zones their labels, where they have a text near their begin. */
void label_instances(trace *t, instance_list *zones);

/* The same two for the spans of that site's name, which have to be paired from the trace's start. A span's track is
 * that of its begin, and it comes with its label. */
void span_durations_query(trace *t, const selection *range, uint32_t site, histogram *out);
void slowest_spans_query(trace *t, const selection *range, uint32_t site, uint64_t least_ns, uint64_t most_ns,
                         uint32_t limit, instance_list *out);

#endif
