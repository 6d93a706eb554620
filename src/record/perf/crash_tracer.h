/* Finds the stacks of crashes from outside, by ptrace. A handler in the program would be replaced by the program's own,
 * would have no stack to run on after an overflow, and would be there only if the client was.
 *
 * The tracer is a process of its own, so that the program never waits for the drain, and so that its end lets go of all
 * that it traces. It passes every signal on as it came. */
#ifndef ZTK_RECORD_PERF_CRASH_TRACER_H
#define ZTK_RECORD_PERF_CRASH_TRACER_H

#include "base/error.h"
#include "format/stacks.h"

#include <sys/types.h>

typedef struct {
    uint32_t pid, tid, signal, count;
    uint64_t time_ns, fault_address;
    uint64_t addresses[STACK_LIMIT]; /* as a raw_stack has them */
} crash_report;

/* Zeroed while there is none. */
typedef struct {
    pid_t pid; /* 0 once it has been waited for */
    int socket;
    bool open;
} crash_tracer;

/* For a child that has yet to call exec, and lets our descendants trace it. */
bool crash_tracer_open(crash_tracer *t, pid_t child, error *e);

/* Never waits. The thread is held, with its memory still mapped, until crash_tracer_release. */
bool crash_tracer_next(const crash_tracer *t, crash_report *report);
void crash_tracer_release(const crash_tracer *t);
void crash_tracer_close(crash_tracer *t);

#endif
