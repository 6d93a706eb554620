/* How a process ended, in the terms of a trace, which are the same on every system. */
#ifndef ZTK_RECORD_SESSION_PROCESS_END_H
#define ZTK_RECORD_SESSION_PROCESS_END_H

#include "format/meta.h"

typedef struct {
    process_ending how;
    uint32_t status; /* the exit status, or the signal as Linux numbers it */
    bool dumped_core;
    int wait_status;
} process_end;

/* From what the system's wait gave, which on Windows is the exit code. */
process_end process_end_of(int wait_status);

/* Why the system's loader ended the process before it ran, or NULL. Only Windows tells that by the status. */
const char *load_failure(process_end end);

/* Ends this process in the way that one was killed, without a core dump. A test runner tells a crash from a failure,
 * and a shell leaves its loop at Ctrl-C only if the command has died of it. */
void die_as(process_end end);

#endif
