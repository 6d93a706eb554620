/* Starts the program to be recorded. */
#ifndef ZTK_RECORD_SESSION_LAUNCH_H
#define ZTK_RECORD_SESSION_LAUNCH_H

#include "record/session/relay.h"

#include <sys/types.h>

/* For what must take hold of the child before it calls exec. */
typedef struct {
    void (*prepare)(void *context, pid_t child); /* may be NULL */
    void *context;
    bool traceable; /* by our descendants, where the system allows only ancestors unless told */
} launch_hook;

/* Its orphaned descendants become our children. Returns 0, with a relay of signals to it for the caller to close; or
 * the errno value for which it could not be run. */
int launch(char *const *arguments, const signal_watch *signals, launch_hook hook, pid_t *pid, relay **to_program);

#endif
