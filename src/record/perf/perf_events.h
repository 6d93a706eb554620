/* perf_event_open: the events that we ask the kernel for, and why it may refuse them. They are only those that an
 * ordinary user may have, also as root. */
#ifndef ZTK_RECORD_PERF_PERF_EVENTS_H
#define ZTK_RECORD_PERF_PERF_EVENTS_H

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* Each core has one of each, so that a flood of one kind costs none of the others. */
typedef enum { RING_SAMPLES, RING_SWITCHES, RING_TASKS, RING_KINDS } ring_kind;

typedef enum {
    START_AT_EXEC,
    START_NOW,
    START_NEVER, /* it only owns a ring, which other events write to */
} event_start;

typedef struct {
    uint64_t period_ns; /* 0 for no samples */
    uint32_t ring_bytes[RING_KINDS];
    uint32_t copied_bytes;   /* of the stack, by each sample */
    uint32_t most_addresses; /* that the kernel finds for a sample */
    bool with_ids;           /* each record says, after its time, which event wrote it */
    bool old_kernel;         /* found out by the first event that is opened */
} event_settings;

/* An event of one thread, and of the threads and processes that it starts later, on one core. Or -1, with errno. */
int perf_event_start(event_settings *settings, ring_kind kind, event_start start, pid_t thread, uint32_t core);

/* Both return false. The first is for an event of our own process or its child, the second for any other process. */
bool explain_refused_event(int code, error *e);
bool explain_refused_process(int code, pid_t pid, pid_t thread, error *e);

typedef VEC(uint32_t) id_list;

/* A virtual machine may have room for hundreds more, whose rings would use up the locked memory. */
id_list online_cores(void);

/* The value of /proc/sys/kernel/NAME. */
bool kernel_setting(const char *name, long *value);

/* The first number after "\nFIELD:" in the text of /proc/ID/status, or -1. */
long status_number(const char *status, const char *field);

/* From that text, the id that a thread has in its own pid namespace; or else the one given. */
uint32_t innermost_id(const char *status, uint32_t otherwise);

#endif
