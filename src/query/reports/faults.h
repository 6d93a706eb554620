/* What makes a trace unfit to pass a check or to be compared: every kind of omission that faults.c does not accept. */
#ifndef ZTK_QUERY_REPORTS_FAULTS_H
#define ZTK_QUERY_REPORTS_FAULTS_H

#include "query/reports/omissions.h"

typedef struct {
    const char *kind; /* damaged_trace, incomplete_trace, lost_events or unsound_clock */
    error cause;
} trace_fault;

typedef VEC(trace_fault) fault_list;

/* Given the rows that each_verified_row found; those of finished zones are not needed. Returns all that the
 * trace omits, accepted or not. */
omissions list_faults(trace *t, const char *name, const tally *all, fault_list *out);

#endif
