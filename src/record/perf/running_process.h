/* Starts to follow a process that runs already. The kernel tells only of changes, so what is there is read from /proc.
 */
#ifndef ZTK_RECORD_PERF_RUNNING_PROCESS_H
#define ZTK_RECORD_PERF_RUNNING_PROCESS_H

#include "record/perf/perf_rings.h"
#include "record/perf/process_table.h"

/* Adds its threads to the rings, and enters them and its code in the table. NULL if it cannot be followed. */
const process_image *follow_running_process(perf_rings *rings, process_table *table, pid_t pid, error *e);

/* One of its threads that has not ended, as the first may have; or else `pid`. */
pid_t live_thread_of(pid_t pid);

#endif
