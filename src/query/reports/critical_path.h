/* The chain of work that a result waited for.
 *
 * It is found backwards from the result. It stays on a track until it meets a hold-up that another track ended, and
 * goes on there, from the moment at which that one did so. Each moment is so given to one track, and the steps add up
 * to the elapsed time. */
#ifndef ZTK_QUERY_REPORTS_CRITICAL_PATH_H
#define ZTK_QUERY_REPORTS_CRITICAL_PATH_H

#include "query/reports/hold_ups.h"

typedef enum {
    PATH_UNKNOWN,
    PATH_WORK,
    PATH_IN_CALL, /* this and the next: no other track is known to have ended the wait */
    PATH_AT_LOCK,
    PATH_WAKING, /* this and the next two: from when another track let it go on, until it did */
    PATH_STARTING,
    PATH_QUEUED,
} path_state;

typedef struct {
    path_state state;
    uint32_t track; /* 0 for PATH_UNKNOWN */
    uint32_t zone;  /* the innermost, or SITE_UNKNOWN */
    uint32_t site;  /* of the call or the lock */
    uint64_t total_ns;
} path_row;

typedef struct {
    uint64_t elapsed_ns;
    VEC(path_row) rows; /* the longest first; one is always PATH_UNKNOWN */
    stretch_list steps; /* each path from its end; `what` is a path_state */
    intern_table keys;
} critical_path;

/* One path for each of those stretches, from its end on its track to its beginning. For NULL, one for the range, from
 * the selected track that was the last to be at work in it. With waits and no chosen tracks, that is the range's part
 * of the whole run's path. */
void critical_path_query(trace *t, const selection *range, const stretch_list *results, critical_path *out);
void critical_path_free(critical_path *path);

#endif
