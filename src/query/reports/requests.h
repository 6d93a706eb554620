/* Requests: the finished zones that share an id by ZTK_LINK, each a phase. A number and its decimal text are one id. A
 * request belongs to the range in which its last phase ends, and to the thread and the name of its first. */
#ifndef ZTK_QUERY_REPORTS_REQUESTS_H
#define ZTK_QUERY_REPORTS_REQUESTS_H

#include "format/intern.h"
#include "query/reports/stats.h"

typedef struct {
    uint64_t begin_ns, end_ns;
    uint64_t gap_ns; /* before it, in which no phase ran */
    uint32_t id, site, track;
    bool finished;
} phase;

typedef struct {
    const phase *phases; /* in order of their begins */
    uint32_t phase_count, id;
    uint64_t latency_ns, between_ns;
} request;

typedef enum { PART_WHOLE, PART_IN_PHASES, PART_BETWEEN, PART_COUNT } request_part;

typedef struct {
    intern_table ids;
    VEC(phase) phases;
    VEC(request) requests; /* the selected ones, slowest first */
    uint64_t unfinished;   /* have a phase that never ended, and are left out of `rows` */
    VEC(stats_row) rows;   /* PART_COUNT for each group, with exact percentiles */
} requests_result;

/* It holds every phase in the trace, in 40 bytes each. */
void requests_query(trace *t, const stats_request *wanted, requests_result *result);
void requests_result_free(requests_result *result);

bool request_is_finished(const request *r);

#endif
