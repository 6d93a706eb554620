/* Reachability counters: how often each was ticked, whatever the program has reset. Counters go by name. */
#ifndef ZTK_QUERY_REPORTS_COUNTERS_H
#define ZTK_QUERY_REPORTS_COUNTERS_H

#include "query/scan/range.h"

typedef struct {
    const site_record *site; /* its name, and where it is declared */
    uint32_t track;          /* by thread: its track, or 0 for a counter that no thread reached */
    uint64_t count;          /* 0 if it was never reached */
    uint32_t threads;        /* that reached it */
    /* The trace or the range does not have all of its ticks. With a count of 0, it may yet have been reached. */
    bool may_be_short;
} counter_row;

typedef VEC(counter_row) counter_list;

/* Every declared counter whose name contains `name` in any case, sorted by name and then by track. It answers from the
 * index. The rows point into the trace's catalog; free them with vec_free. */
void counters_query(trace *t, const selection *range, text name, bool by_thread, counter_list *out);

/* "1,204", "at least 1,204", "never reached", or "not seen" for a 0 that may be short. */
void format_counter(bytes *out, uint64_t count, bool may_be_short);

#endif
