/* The library stands in front of exec and posix_spawn, to tell of each program that it will not be able to serve. */
#ifndef ZTK_PRELOAD_EXEC_H
#define ZTK_PRELOAD_EXEC_H

#include "format/meta.h"

/* Has the recorder say so, and mark the trace as incomplete. It may be used after vfork. */
void preload_note_unserved(const char *path, uint32_t pid, unrecorded_cause cause);

/* For just before the process ends or calls exec. The recorder sees that only some milliseconds later, and a peak must
 * not take in the heaps of two processes that ran one after the other. */
void preload_note_end(void);

/* Of --waits. It is called just before each exec, and with `spawns` each posix_spawn. */
void preload_before_start(bool spawns);

#endif
