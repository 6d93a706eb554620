/* Records a listening program over TCP into a file. */
#ifndef ZTK_RECORD_NET_CAPTURE_H
#define ZTK_RECORD_NET_CAPTURE_H

#include "record/net/dial.h"

#include <limits.h>

typedef struct {
    dial_options dial;
    uint64_t duration_ns; /* 0 for as long as the program runs */
    const char *path;
    bool replace;
    const observer *tell;
} capture_options;

typedef struct {
    bool has_file, whole;
    int interrupted_by; /* the signal that ended the capture, or 0 */
    trace_totals totals;
    char path[PATH_MAX]; /* of the file, which is not the one asked for if another took that name first */
} capture_result;

/* On false there may still be a file, with what came before the failure. Leaves signals blocked. */
bool capture_program(const capture_options *options, capture_result *result, error *e);

#endif
