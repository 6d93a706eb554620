/* The kernel's records, by the layouts in <linux/perf_event.h>. */
#ifndef ZTK_RECORD_PERF_PERF_RECORDS_H
#define ZTK_RECORD_PERF_PERF_RECORDS_H

#include "record/perf/perf_events.h"
#include "record/perf/stack_walk.h"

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

/* False for a kind that is of no use here. The result points into the record and the addresses. */
bool decode_record(text record, const event_settings *settings, kernel_record *out, uint64_t addresses[STACK_LIMIT]);

#endif
