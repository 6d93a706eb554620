/* Replays a trace's lock events from its start, and tells of each wait and hold as it ends.
 * It holds the locks that are in use, and a few thousand idle ones. */
#ifndef ZTK_QUERY_REPLAY_LOCK_REPLAY_H
#define ZTK_QUERY_REPLAY_LOCK_REPLAY_H

#include "query/replay/lock_blame.h"
#include "query/replay/lock_names.h"

typedef enum { WAIT_OBTAINED, WAIT_GAVE_UP, WAIT_UNFINISHED } wait_ending;

/* Each may be NULL. */
typedef struct {
    /* `waited` is NULL if the lock was taken at the first try. */
    void (*obtained)(void *context, const lock *l, const lock_party *holder, const lock_party *waited);
    void (*waited)(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how);
    void (*held)(void *context, const lock *l, const lock_party *holder, uint64_t end_ns);
    /* A wait, before `waited`; or a long one in parts. The lock remembers the holds of that time, for blame_holders. */
    void (*blocked)(void *context, const lock *l, lock_party *waiter, uint64_t from_ns, uint64_t to_ns);
    /* At the end of the trace, one step of a cycle: the waiter waits for the lock, which the holder has. */
    void (*deadlocked)(void *context, uint32_t cycle, const lock *l, const lock_party *waiter,
                       const lock_party *holder);
    void *context;
    uint64_t from_ns; /* 0, or where to start instead; what is held or waited for by then goes untold */
} lock_listener;

/* What is still going on at `to_ns`, or at the end of the trace, is told as ending there. */
void replay_locks(trace *t, uint64_t to_ns, const lock_listener *to);

#endif
