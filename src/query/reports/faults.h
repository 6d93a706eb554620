/* What makes a trace unfit to pass a check or to be compared: anything that may hide time or events. */
#ifndef ZTK_QUERY_REPORTS_FAULTS_H
#define ZTK_QUERY_REPORTS_FAULTS_H

#include "query/scan/range.h"

typedef struct {
    const char *kind; /* damaged_trace, incomplete_trace, lost_events or unsound_clock */
    error cause;
} trace_fault;

typedef VEC(trace_fault) fault_list;

/* Checks every block, adds up all events, and lists the faults. `also` may be NULL, or is given each batch too. */
void verify_for_faults(trace *t, const char *name, tally *all, const visitor *also, fault_list *out);

#endif
