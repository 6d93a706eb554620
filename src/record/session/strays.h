/* The descendants that do not come to the recorder's socket. One in another network namespace or under a seccomp filter
 * offers its pool, which is fetched. One that holds a client and does not record is marked in the trace. */
#ifndef ZTK_RECORD_SESSION_STRAYS_H
#define ZTK_RECORD_SESSION_STRAYS_H

#include "record/session/descendants.h"
#include "record/session/missed.h"

/* Starts zeroed, but for the first two. */
typedef struct {
    missed_processes missed;
    const listener *listener;
    descendants descendants;
    map watched;
    map clients; /* whether a file has one, by its device and inode */
    VEC(arrival) arrivals;
    uint64_t next_look_ns, eager_until_ns;
    bool look_at_all;
} strays;

/* For a process that was running already. Only offers are looked for, since no client in it was asked to record at its
 * start. */
void strays_follow(strays *s, pid_t pid);

/* Takes what the process's forks have noted in its pool. */
void strays_check_forks(strays *s, recorded_process *p);

bool strays_due(const strays *s, uint64_t now_ns);

/* The pools that it finds are added to `arrivals`. */
void strays_look(strays *s, recorded_process *const *recorded, size_t count);

/* That process has handed over its pool, one way or the other. */
void strays_note_arrival(strays *s, pid_t pid);

/* Whether a script is running, which may yet start a program that records. */
bool strays_run_script(strays *s);

/* Marks those that are left, and with `scripts_too` any shell that is running. */
void strays_finish(strays *s, bool scripts_too);

#endif
