/* Statistics of locks. Times are cut to the range; an acquisition belongs to the range in which it succeeds. */
#ifndef ZTK_QUERY_REPORTS_LOCKS_H
#define ZTK_QUERY_REPORTS_LOCKS_H

#include "query/replay/lock_blame.h"
#include "query/reports/stats.h"

/* Locks that are declared in one place, or that have one name in one file, share a row. */
typedef struct {
    uint32_t site;
    uint64_t group; /* a track, the site of a zone or 0, or an address */
    uint64_t acquisitions, contended, gave_up;
    uint64_t wait_ns, longest_wait_ns, hold_ns, longest_hold_ns;
    uint64_t waits, holds; /* that those times are of, finished or not */
} lock_row;

/* Who kept whom waiting. Shared holders split the time. A holder's track of 0 is the remainder: the time for which the
 * lock was being handed over, or was held by someone who is not in the trace. Once there are too many pairs of
 * threads to list, the rest have MANY_THREADS. */
typedef struct {
    uint32_t site;
    uint32_t holder_track, holder_zone, holder_place;
    uint32_t waiter_track, waiter_zone;
    uint64_t wait_ns, waits;
    uint64_t last_wait; /* the number of the one that was counted last */
} blocking_row;

typedef struct {
    uint32_t cycle, site;
    uint32_t waiter_track, waiter_zone, waiter_place, holder_track;
    uint64_t since_ns;
} deadlock_step;

/* Rows are sorted by their waits, longest first. */
typedef struct {
    VEC(lock_row) rows;
    VEC(blocking_row) blocking;
    VEC(deadlock_step) deadlocks;
} locks_result;

void locks_query(trace *t, const stats_request *request, locks_result *result);
void locks_result_free(locks_result *result);

#endif
