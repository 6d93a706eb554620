/* Replays what `record --waits` recorded, and tells of each wait with what ended it. From the system's switches, it
 * also tells of the time that a thread was blocked outside those waits. format/waits.h describes the events.
 *
 * It holds the last few wakes of the objects that were woken lately. */
#ifndef ZTK_QUERY_REPLAY_WAIT_REPLAY_H
#define ZTK_QUERY_REPLAY_WAIT_REPLAY_H

#include "query/scan/stacks.h"

/* Every process that is recorded with its waits has an EVENT_WOKEN at its start. */
#define WAIT_KINDS (KIND_BIT(EVENT_WOKEN) | KIND_BIT(EVENT_WAKE))

static inline bool has_waits(const trace *t)
{
    return (t->kinds & WAIT_KINDS) != 0;
}

/* A thread did something that let another go on. A track of 0 is nobody. */
typedef struct {
    uint32_t track, zone;
    uint64_t time_ns;
} wake;

typedef enum {
    ENDED_BY_UNKNOWN, /* something that was not recorded */
    ENDED_BY_THREAD,
    ENDED_BY_TIME,
    ENDED_BY_DEVICE,
    NEVER_ENDED,
} wait_outcome;

typedef struct {
    uint32_t track;
    uint32_t site; /* a SITE_WAIT; or SITE_UNKNOWN for a call that is not wrapped, or a fault */
    uint32_t zone; /* the innermost around it */
    uint32_t stack;
    text name; /* of what it waited on; it lasts for the call */
    uint64_t begin_ns, end_ns;
    wait_outcome outcome;
    wake waker; /* of one that never ended, the thread that held its lock when it began */
    wake last;  /* the same; but if a condition's mutex was still taken when it was signalled, who released that */
} thread_wait;

/* The first and the last may be NULL. */
typedef struct {
    void (*started)(void *context, uint32_t track, uint64_t time_ns, wake starter);
    void (*waited)(void *context, const thread_wait *wait);
    void *context;
    stack_table *stacks;
} wait_listener;

/* Waits come in the order of their ends. One that began before `from_ns` lacks its stack and its name. */
void replay_waits(trace *t, uint64_t from_ns, uint64_t to_ns, const wait_listener *to);

/* The call, or words for one that is not wrapped. */
text wait_call_name(const catalog *c, uint32_t site);

/* Words for an outcome that is no thread. */
const char *wait_outcome_name(wait_outcome outcome);

#endif
