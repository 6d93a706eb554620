/* The descendants that do not come to the recorder's socket. One in another network namespace or under a seccomp filter
 * offers its pool, which is fetched. One that holds a client and does not record is marked in the trace. */
#ifndef ZTK_RECORD_SESSION_STRAYS_H
#define ZTK_RECORD_SESSION_STRAYS_H

#include "record/observer.h"
#include "record/session/descendants.h"
#include "record/session/recorded_process.h"

/* Starts zeroed, but for the first three. */
typedef struct {
    drain *drain;
    const observer *tell;
    const listener *listener;
    descendants descendants;
    map watched;
    map clients; /* whether a file has one, by its device and inode */
    VEC(arrival) arrivals;
    uint64_t next_look_ns, eager_until_ns;
    bool look_at_all;
    uint64_t marked;
} strays;

/* Takes what the process's forks have noted in its pool. */
void strays_check_forks(strays *s, recorded_process *p);

bool strays_due(const strays *s, uint64_t now_ns);

/* The pools that it finds are added to `arrivals`. */
void strays_look(strays *s, recorded_process *const *recorded, size_t count);

/* That process has handed over its pool, one way or the other. */
void strays_note_arrival(strays *s, pid_t pid);

/* Puts a process that has ended, or of which no more will be known, into the trace as not recorded. */
void strays_mark(strays *s, pid_t pid, pid_t parent, const char *name, unrecorded_cause cause);

/* Whether a script is running, which may yet start a program that records. */
bool strays_run_script(strays *s);

/* Marks those that are left, and with `scripts_too` any shell that is running. */
void strays_finish(strays *s, bool scripts_too);

#endif
