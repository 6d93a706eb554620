/* Writing Chrome's Trace Event Format. Times are microseconds with three decimals, which is exact. */
#ifndef ZTK_CONVERT_CHROME_H
#define ZTK_CONVERT_CHROME_H

#include "trace/trace.h"

typedef struct {
    trace *trace;
    const selection *range;
    int fd, error;
    bytes out, scratch;
    uint64_t events, pairs;
    map pids, tids; /* the ids shown for each process and track */
    map sources;    /* each site's place in the source, as JSON */
    arena texts;
} exporter;

/* Leaves the event's object open, for more fields. */
void chrome_begin_event(exporter *x, char phase, uint32_t track, uint64_t time_ns, const char *category, text name);

/* An async begin and, unless `end_ns` is 0, its end. `arguments` is JSON for the begin, or NULL. */
void chrome_put_pair(exporter *x, uint32_t track, uint64_t begin_ns, uint64_t end_ns, const char *category, text name,
                     const char *arguments);

/* What is put together from several threads' events: spans, locks, memory and requests. */
void chrome_put_across_threads(exporter *x);

#endif
