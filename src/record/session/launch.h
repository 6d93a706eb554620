/* For what must take hold of a process before it runs the program. */
#ifndef ZTK_RECORD_SESSION_LAUNCH_H
#define ZTK_RECORD_SESSION_LAUNCH_H

#include "record/signals.h"

#include <sys/types.h>

typedef struct {
    void (*prepare)(void *context, pid_t child); /* may be NULL */
    void *context;
    bool traceable; /* by our descendants, where the system allows only ancestors unless told */
} launch_hook;

#endif
