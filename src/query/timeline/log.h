/* One page of a trace's messages. */
#ifndef ZTK_QUERY_TIMELINE_LOG_H
#define ZTK_QUERY_TIMELINE_LOG_H

#include "trace/trace.h"

typedef struct {
    uint64_t time_ns;
    uint64_t place; /* in the file, which settles ties */
    uint32_t track, site;
    bytes words;
} log_line;

typedef struct {
    VEC(log_line) lines; /* in order of time */
    bool more;           /* others matched too */
} log_page;

/* The first, or the last, `limit` messages in the range that contain `filter` in any case. */
void log_query(trace *t, const selection *range, text filter, bool last, uint32_t limit, log_page *out);
void log_page_free(log_page *page);

#endif
