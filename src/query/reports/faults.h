/* What makes a trace unfit to pass a check or to be compared: every kind of omission that faults.c does not accept. */
#ifndef ZTK_QUERY_REPORTS_FAULTS_H
#define ZTK_QUERY_REPORTS_FAULTS_H

#include "query/reports/omissions.h"

/* What else a comparison can be told to accept, in a set with the kinds of omission. */
#define ACCEPT_OTHER_SETUP OMISSION_BIT(OMISSION_KINDS)
#define ACCEPT_FAILED_PROCESSES OMISSION_BIT(OMISSION_KINDS + 1)

typedef struct {
    omission_kind omission;
    const char *kind; /* damaged_trace, incomplete_trace, lost_events, unsound_clock or crashed */
    error cause;
} trace_fault;

typedef VEC(trace_fault) fault_list;

/* Given the rows that each_verified_row found in the range; those of finished zones are not needed. Returns all that
 * the range omits, accepted or not. */
omissions list_faults(trace *t, const selection *range, const char *name, const tally *all, fault_list *out);

/* Whether the trace has only a stretch of some process's life, as a snapshot or a capture has. */
bool is_part_of_a_run(const omissions *o);

#endif
