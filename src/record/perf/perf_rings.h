/* perf_event_open: what the kernel tells of one process and its descendants, as records in order of time. It asks only
 * for what an ordinary user may have, also as root. */
#ifndef ZTK_RECORD_PERF_PERF_RINGS_H
#define ZTK_RECORD_PERF_PERF_RINGS_H

#include "base/error.h"
#include "record/perf/address_space.h"

/* Each core has one of each, so that a flood of one kind costs none of the others. */
typedef enum { RING_SAMPLES, RING_SWITCHES, RING_TASKS, RING_KINDS } ring_kind;

typedef enum {
    KERNEL_SAMPLE,
    KERNEL_SWITCH,
    KERNEL_FORK,
    KERNEL_EXEC,
    KERNEL_NAME,
    KERNEL_EXIT,
    KERNEL_MAPPING,
    KERNEL_GAP,  /* the ring was full from now until `other_ns`, so records may be missing */
    KERNEL_LOST, /* `count` were, since `other_ns` */
    KERNEL_THROTTLE,
} kernel_kind;

typedef struct {
    kernel_kind kind;
    ring_kind ring;
    uint64_t time_ns, other_ns, count;
    uint32_t pid, tid, core;
    uint32_t parent_pid, parent_tid;
    thread_state state;
    const char *name;
    file_mapping mapping;
    raw_stack stack;
} kernel_record;

typedef struct perf_rings perf_rings;

/* They start when the process next calls exec. NULL if the kernel refuses; the error then names the setting. */
perf_rings *perf_rings_open(pid_t pid, uint64_t period_ns, bool unwind, error *e);

/* Hands on all up to now; a record's causes come before it. With `last`, also the losses that no record has told of.
 * Returns whether a ring was filling fast. */
typedef void kernel_handler(void *context, const kernel_record *record);
bool perf_rings_read(perf_rings *p, bool last, kernel_handler *handle, void *context);
void perf_rings_close(perf_rings *p);

/* The value of /proc/sys/kernel/NAME. */
bool kernel_setting(const char *name, long *value);

#endif
