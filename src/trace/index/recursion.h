/* Finds the zones that lie inside another of their own site, so that a total can count that time once. */
#ifndef ZTK_TRACE_INDEX_RECURSION_H
#define ZTK_TRACE_INDEX_RECURSION_H

#include "trace/index/tally.h"

/* One thread's working memory. Starts zeroed. */
typedef struct {
    uint16_t *open; /* by site, how many of its zones are; all 0 between batches */
    uint64_t *stack;
} recursion_finder;

/* Adds to `recursive_ns` the time of those that finish from `from_ns` up to `to_ns`. */
void tally_add_recursion(tally *t, recursion_finder *f, const batch *b, uint32_t group, uint64_t from_ns,
                         uint64_t to_ns);
void recursion_finder_free(recursion_finder *f);

#endif
