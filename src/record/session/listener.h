/* The socket at which the processes of a recording hand in their pools. */
#ifndef ZTK_RECORD_SESSION_LISTENER_H
#define ZTK_RECORD_SESSION_LISTENER_H

#include "base/error.h"
#include "base/vec.h"
#include "format/pool.h"

#include <sys/types.h>

typedef struct {
    int listener;
    char variable[RECORDER_KEY_BYTES + 48]; /* the value of RECORDER_VARIABLE */
    VEC(struct waiting_caller) callers;
} listener;

typedef struct {
    pid_t pid; /* as we see it */
    uint32_t pool_version;
    int pool_fd, pid_fd; /* the second may be -1 */
} arrival;

bool listener_open(listener *l, error *e);

/* Never waits. The descriptors become the caller's. */
bool listener_next(listener *l, arrival *next);

/* Whether someone has connected, and not yet said who they are. */
bool listener_has_callers(const listener *l);
void listener_close(listener *l);

#endif
