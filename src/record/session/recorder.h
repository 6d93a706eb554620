/* Runs a program, and records it and its descendants into one trace or one flight recorder. */
#ifndef ZTK_RECORD_SESSION_RECORDER_H
#define ZTK_RECORD_SESSION_RECORDER_H

#include "record/flight/flight.h"
#include "record/perf/sampling.h"
#include "record/session/process_end.h"

#include <limits.h>

/* A process that is running already cannot be told these by its environment. */
typedef struct {
    uint64_t pid;         /* 0 if a program is to be started */
    uint64_t duration_ns; /* 0 for no limit */
    const char *tracepoints;
    uint32_t pool_bytes;
    bool drop_when_full;
} attach_options;

typedef struct {
    char *const *program; /* with its arguments, ending in NULL; of a running process, just its name */
    attach_options attach;
    const char *path;
    text labels; /* as a recording_record has them */
    bool replace;
    bool leaves_streams; /* to the program: our standard input and output are closed once it runs */
    flight_options flight;
    system_observer_options system_observer;
    const observer *tell;
} record_options;

typedef struct {
    bool launched;
    int launch_error;   /* the errno value for which the program could not be run, or 0 */
    process_end end;    /* the program's; ENDING_RUNNING if it has not ended */
    int interrupted_by; /* the last signal that asked us to stop, or 0 */
    bool interrupted_at_terminal;
    uint64_t processes; /* that had the client */
    uint64_t missed;    /* that had it, and could not be recorded */
    bool failed;        /* the trace is missing or incomplete; the observer has been told why */
    bool has_file;
    char path[PATH_MAX]; /* of that file, which is not the one asked for if another took that name first */
    trace_totals totals;
    system_observer_totals seen;
} record_result;

/* Leaves signals blocked, and the caller a reaper of orphans. */
void record_program(const record_options *options, record_result *result);

#endif
