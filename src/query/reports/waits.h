/* Where threads were blocked, and on whom. A wait counts with the part of it that lies in the range. */
#ifndef ZTK_QUERY_REPORTS_WAITS_H
#define ZTK_QUERY_REPORTS_WAITS_H

#include "query/replay/wait_replay.h"
#include "query/reports/stats.h"
#include "query/scan/stretches.h"

/* Waits that have `key` in common. Each list fills in only some of that, and leaves the rest 0. */
typedef struct {
    struct {
        uint32_t call;  /* the first site of that call that was met, or SITE_UNKNOWN for those that are not wrapped */
        uint32_t group; /* a track, a zone's site, a stack, or a number among the names */
        uint32_t track, zone, name, stack;
        uint32_t outcome, waker, waker_zone;
    } key;
    uint64_t count, never_ended, total_ns, max_ns;
    uint64_t longest_begin_ns;
} wait_row;

typedef struct {
    VEC(wait_row) rows; /* the longest first */
    intern_table keys;
} wait_sums;

typedef struct {
    wait_sums calls;   /* by call and group */
    wait_sums parties; /* by call, thread, zone, name and what ended them */
    wait_sums unended; /* the same and by stack, of those that never ended */
    intern_table names;
    stack_table stacks;
} waits_result;

/* Takes the request's range and grouping. If there is a list, only the time inside its stretches counts. */
void waits_query(trace *t, const stats_request *request, const stretch_list *within, waits_result *result);
void waits_result_free(waits_result *result);

/* What was waited on; empty for the number 0. */
text waited_name(const waits_result *result, uint32_t name);

#endif
