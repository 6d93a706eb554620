/* How a process ended, in the terms of a trace, which are the same on every system. */
#ifndef ZTK_RECORD_SESSION_PROCESS_END_H
#define ZTK_RECORD_SESSION_PROCESS_END_H

#include "format/meta.h"

typedef struct {
    process_ending how;
    uint32_t status; /* the exit status, or the signal */
    bool dumped_core;
} process_end;

/* From what the system's wait gave. */
process_end process_end_of(int wait_status);

/* Ends this process by that signal, without a core dump. A test runner tells a crash from a failure, and a shell leaves
 * its loop at Ctrl-C only if the command has died of it. */
void die_by_signal(int number);

#endif
