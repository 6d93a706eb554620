/* Lists of stretches of time on tracks. */
#ifndef ZTK_QUERY_SCAN_STRETCHES_H
#define ZTK_QUERY_SCAN_STRETCHES_H

#include "trace/trace.h"

typedef struct {
    uint32_t track;
    uint32_t what; /* up to its list */
    uint64_t from_ns, to_ns;
} stretch;

typedef VEC(stretch) stretch_list;

/* By track and time. */
void stretches_sort(stretch_list *list);

/* Sorts it, and takes from each stretch what an earlier or a longer one covers, so that none overlap. */
void stretches_keep_outermost(stretch_list *list);

/* In a sorted list in which none overlap, the first of that track or a later one to end after that time. */
const stretch *stretches_after(const stretch_list *list, uint32_t track, uint64_t time_ns);

static inline uint64_t stretch_overlap_ns(const stretch *s, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t end_ns = min_u64(s->to_ns, to_ns);
    return end_ns - min_u64(end_ns, max_u64(s->from_ns, from_ns));
}

/* Whether that one, or one that follows it, is still of the track and begins before the time. */
static inline bool stretch_before(const stretch_list *list, const stretch *s, uint32_t track, uint64_t time_ns)
{
    return s && s < list->items + list->count && s->track == track && s->from_ns < time_ns;
}

/* How much of that time lies in the track's stretches. */
uint64_t time_in_stretches(const stretch_list *list, uint32_t track, uint64_t from_ns, uint64_t to_ns);

/* Adds the zones of that name which no other of that name encloses, cut to the range, and sorts the list. False if the
 * trace has no site of that name. */
bool stretches_of_zone(trace *t, const selection *range, text name, stretch_list *out);

#endif
