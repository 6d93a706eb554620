/* Statistics of memory. Counts are of the range; what is live is what is at its end, whenever it was allocated. A block
 * belongs to the thread and the zone that allocated it, whoever frees it. What a process leaves when it ends stays
 * live, as its leaks, but is no longer in use, and so is no part of a later peak. */
#ifndef ZTK_QUERY_REPORTS_MEMORY_H
#define ZTK_QUERY_REPORTS_MEMORY_H

#include "query/reports/stats.h"
#include "query/scan/stacks.h"

enum { USAGE_STEPS = 12 };

typedef struct {
    uint32_t site;  /* one whose name is the pool's */
    uint64_t group; /* a track; or the site of a zone, or a stack, or 0 */
    uint64_t allocations, frees, reallocations, unmatched_frees;
    uint64_t short_lived, short_lived_bytes; /* freed before their thread had allocated another */
    uint64_t allocated_bytes, live_blocks, live_bytes;
    uint64_t used_blocks, used_bytes, peak_bytes, peak_ns;
    uint64_t blocks_at_peak, bytes_at_peak; /* its part of the whole pool's peak */
    uint64_t peaks_seen;                    /* how many new peaks the pool had had when those were set */
    uint32_t pool;
    uint32_t zone;               /* of the rows by zone and stack */
    uint64_t usage[USAGE_STEPS]; /* the most that was live in each equal step of the range */
    uint32_t steps_filled;
} memory_row;

typedef VEC(memory_row) memory_rows;

/* What a flame graph can weigh. */
typedef enum { MEASURE_PEAK, MEASURE_LIVE, MEASURE_ALLOCATED, MEASURE_SHORT_LIVED, MEMORY_MEASURES } memory_measure;

typedef struct {
    uint64_t blocks, bytes;
} memory_amount;

static inline memory_amount amount_of(const memory_row *row, memory_measure weight)
{
    const memory_amount amounts[] = {[MEASURE_PEAK] = {row->blocks_at_peak, row->bytes_at_peak},
                                     [MEASURE_LIVE] = {row->live_blocks, row->live_bytes},
                                     [MEASURE_ALLOCATED] = {row->allocations, row->allocated_bytes},
                                     [MEASURE_SHORT_LIVED] = {row->short_lived, row->short_lived_bytes}};
    return amounts[weight];
}

static inline bool has_stacked_memory(const trace *t)
{
    return t->kinds & KIND_BIT(EVENT_ALLOC) && t->kinds & KIND_BIT(EVENT_STACK);
}

/* Blocks that are live at the range's end, by where they were allocated. At the end of a program they are its leaks. */
typedef struct {
    uint32_t site, zone;
    uint64_t blocks, bytes, oldest_ns;
    uint32_t stack;
} live_row;

/* Rows are sorted by their peaks and bytes, largest first. */
typedef struct {
    memory_rows rows;
    VEC(live_row) live;
    memory_rows stacked; /* by pool and call stack, of the blocks that have one; most allocated first */
    memory_rows placed;  /* by pool, zone and call stack; the most at the peak first */
    stack_table stacks;
    uint64_t from_ns, step_ns;
    uint64_t checkpoint_ns; /* where the replay began, or 0 */
} memory_result;

void memory_query(trace *t, const stats_request *request, memory_result *result);
void memory_result_free(memory_result *result);

#endif
