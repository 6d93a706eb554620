/* What the kernel tells of one process and its descendants, as records in order of time. */
#ifndef ZTK_RECORD_PERF_PERF_RINGS_H
#define ZTK_RECORD_PERF_PERF_RINGS_H

#include "record/perf/perf_records.h"

typedef struct perf_rings perf_rings;

/* They start when the child next calls exec; for a child of 0 they stay empty until threads are added. NULL if the
 * kernel refuses; the error then names the setting. */
perf_rings *perf_rings_open(pid_t child, uint64_t period_ns, bool unwind, error *e);

/* Adds a running thread, and all that it starts from now on. That takes a descriptor for each ring, and no locked
 * memory. Returns 0 or an errno. */
int perf_rings_add_thread(perf_rings *p, pid_t thread, bool may_have_inherited);
uint32_t perf_rings_count(const perf_rings *p);

/* Drops all records up to now, and returns that time. */
uint64_t perf_rings_restart(perf_rings *p);

/* Starts a thread that empties the rings whenever they fill up between reads. Call it once all threads are added. */
void perf_rings_collect(perf_rings *p);

/* Hands on all up to now; a record's causes come before it. With `last`, also the losses that no record has told of.
 * Returns whether a ring was filling fast. */
typedef void kernel_handler(void *context, const kernel_record *record);
bool perf_rings_read(perf_rings *p, bool last, kernel_handler *handle, void *context);
void perf_rings_close(perf_rings *p);

#endif
