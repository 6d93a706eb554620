/* The recorder's descendants, as /proc shows them. Where it shows none, or another pid namespace, there are none. */
#ifndef ZTK_RECORD_SESSION_DESCENDANTS_H
#define ZTK_RECORD_SESSION_DESCENDANTS_H

#include "base/map.h"
#include "base/vec.h"

#include <sys/types.h>

/* Starts zeroed. */
typedef struct {
    VEC(pid_t) pids; /* in the order of /proc; some may have ended since */
    map known;       /* whether each process of the machine is one */
    uint64_t newest_pid, seen_pid;
    pid_t root; /* if not 0, they are this process and its descendants instead */
} descendants;

/* Costs next to nothing unless a process has started since the last time. */
void descendants_update(descendants *d);

/* Leaves out those that there are now, such as the children of a shell that called exec, and all that they start. */
void descendants_disown(descendants *d);
void descendants_free(descendants *d);

bool is_descendant(pid_t pid);

/* All of /proc/PID/FILE, with a NUL after it. False if it is empty or cannot be read. */
bool read_process_file(pid_t pid, const char *file, bytes *content);

typedef struct {
    pid_t parent;
    bool alive; /* and no zombie */
    char name[16];
} process_status;

bool read_process_status(pid_t pid, process_status *status);

#endif
