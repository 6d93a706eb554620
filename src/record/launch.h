/* Starts the program to be recorded. */
#ifndef ZTK_RECORD_LAUNCH_H
#define ZTK_RECORD_LAUNCH_H

#include "record/signals.h"

#include <sys/types.h>

/* Its orphaned descendants become our children. Returns 0, or the errno value for which it could not be run. */
int launch(char *const *arguments, const signal_watch *signals, pid_t *pid);

#endif
