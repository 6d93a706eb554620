/* All that a recording sees of its program from outside: samples, switches and crashes. Where none of it is asked for,
 * or the system refuses, each call does nothing. */
#ifndef ZTK_RECORD_LOOKOUT_H
#define ZTK_RECORD_LOOKOUT_H

#include "record/crash_tracer.h"
#include "record/launch.h"
#include "record/observer.h"
#include "record/sampler.h"

typedef struct {
    lookout_options options;
    const observer *tell;
    census census;
    sampler *sampler;
    crash_tracer tracer;
    uint64_t crashes;
} lookout;

/* It begins when launch calls the hook. */
launch_hook lookout_open(lookout *l, drain *d, lookout_options options, const observer *tell);

pass_result lookout_pass(lookout *l);
void lookout_flush(lookout *l);

/* The trace's id for a process that made its pool at that time; 0 if it has none yet. */
uint32_t lookout_claim(lookout *l, pid_t pid, uint64_t pool_ns);

/* A process has ended. Returns whether it had first gone on, by exec, to a program without the client. */
bool lookout_process_ended(lookout *l, pid_t pid, process_ending ending, uint32_t status);

/* The same for a child that has been waited for, which may be our own tracer. */
void lookout_child_ended(lookout *l, pid_t pid, int wait_status);

lookout_totals lookout_close(lookout *l);

#endif
