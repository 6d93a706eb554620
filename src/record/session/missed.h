/* The processes that should have been recorded, and were not. Each is marked in the trace, which is then incomplete. */
#ifndef ZTK_RECORD_SESSION_MISSED_H
#define ZTK_RECORD_SESSION_MISSED_H

#include "record/observer.h"
#include "record/session/recorded_process.h"

typedef struct {
    drain *drain;
    const observer *tell;
    uint64_t count;
} missed_processes;

void missed_mark(missed_processes *m, pid_t pid, pid_t parent, bool alive, const char *name, unrecorded_cause cause);

/* Takes what the process's forks have noted in its pool. Returns whether more of them offer their pools. */
bool missed_check_forks(missed_processes *m, recorded_process *p);

#endif
