/* All that a recording sees of its program from outside: samples, switches and crashes. Where none of it is asked for,
 * or the system refuses, each call does nothing. */
#ifndef ZTK_RECORD_SESSION_SYSTEM_OBSERVER_H
#define ZTK_RECORD_SESSION_SYSTEM_OBSERVER_H

#include "record/observer.h"
#include "record/perf/crash_tracer.h"
#include "record/perf/sampler.h"
#include "record/session/launch.h"

typedef struct {
    system_observer_options options;
    const observer *tell;
    process_table process_table;
    sampler *sampler;
    crash_tracer tracer;
    uint64_t crashes;
} system_observer;

/* It begins when launch calls the hook. */
launch_hook system_observer_open(system_observer *o, drain *d, system_observer_options options, const observer *tell);

/* In place of the hook: samples a process that runs already, with the threads and children that it starts from now on.
 * Nothing is done to the process, and closing leaves it as it was. It may raise our own limit of descriptors. On false
 * the error names the cause, and nothing has been recorded. Without a rate of samples it does nothing. */
bool system_observer_attach(system_observer *o, pid_t pid, error *e);

pass_result system_observer_pass(system_observer *o);
void system_observer_flush(system_observer *o);

/* The trace's id for a process that made its pool at that time; 0 if it has none yet. */
uint32_t system_observer_claim(system_observer *o, pid_t pid, const pool_facts *facts);

/* A process has ended. Returns whether it had first gone on, by exec, to a program without the client. */
bool system_observer_process_ended(system_observer *o, pid_t pid, process_ending ending, uint32_t status);

/* The same for a child that has been waited for, which may be our own tracer. */
void system_observer_child_ended(system_observer *o, pid_t pid, int wait_status);

system_observer_totals system_observer_close(system_observer *o);

#endif
