/* How a recording tells whoever runs it what is going on. */
#ifndef ZTK_RECORD_OBSERVER_H
#define ZTK_RECORD_OBSERVER_H

#include "trace/writer.h"

typedef struct {
    void (*progress)(const trace_totals *so_far, uint64_t elapsed_ns); /* a few times a second */
    void (*notice)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    void (*saved)(const char *path, const char *reason, const trace_totals *totals); /* a snapshot */
} observer;

#endif
