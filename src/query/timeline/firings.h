/* One page of a trace's tracepoints, as they fired. */
#ifndef ZTK_QUERY_TIMELINE_FIRINGS_H
#define ZTK_QUERY_TIMELINE_FIRINGS_H

#include "trace/trace.h"
#include "trace/walker.h"

typedef struct {
    event event;    /* its payload is `fields` */
    uint64_t place; /* in the file, which settles ties */
    bytes fields;
} firing;

typedef struct {
    VEC(firing) firings; /* in order of time */
    bool more;
} firing_page;

/* The first `limit` in the range that have that site's provider and name; or for SITE_UNKNOWN, that are no zone's. */
void firings_query(trace *t, const selection *range, uint32_t site, uint32_t limit, firing_page *out);
void firing_page_free(firing_page *page);

#endif
