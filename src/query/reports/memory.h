/* Statistics of memory. Counts are of the range; what is live is what is at its end, whenever it was allocated. A block
 * belongs to the thread and the zone that allocated it, whoever frees it. */
#ifndef ZTK_QUERY_REPORTS_MEMORY_H
#define ZTK_QUERY_REPORTS_MEMORY_H

#include "query/reports/stats.h"
#include "query/scan/stacks.h"

enum { USAGE_STEPS = 12 };

typedef struct {
    uint32_t site;  /* one whose name is the pool's */
    uint64_t group; /* a track; or the site of a zone, or a stack, or 0 */
    uint64_t allocations, frees, reallocations, unmatched_frees;
    uint64_t allocated_bytes, live_blocks, live_bytes, peak_bytes, peak_ns;
    uint64_t usage[USAGE_STEPS]; /* the most that was live in each equal step of the range */
    uint32_t steps_filled;
} memory_row;

/* Blocks that are live at the range's end, by where they were allocated. At the end of a program they are its leaks. */
typedef struct {
    uint32_t site, zone;
    uint64_t blocks, bytes, oldest_ns;
    uint32_t stack;
} live_row;

/* Rows are sorted by their peaks and bytes, largest first. */
typedef struct {
    VEC(memory_row) rows;
    VEC(live_row) live;
    VEC(memory_row) stacked; /* by pool and call stack, of the blocks that have one; most allocated first */
    stack_table stacks;
    uint64_t from_ns, step_ns;
} memory_result;

void memory_query(trace *t, const stats_request *request, memory_result *result);
void memory_result_free(memory_result *result);

#endif
