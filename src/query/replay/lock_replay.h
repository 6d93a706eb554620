/* Replays a trace's lock events from its start, and tells of each wait and hold as it ends. */
#ifndef ZTK_QUERY_REPLAY_LOCK_REPLAY_H
#define ZTK_QUERY_REPLAY_LOCK_REPLAY_H

#include "query/replay/lock_names.h"

/* A thread or fiber that holds a lock or waits for it. */
typedef struct {
    uint32_t track;
    uint32_t zone;  /* the innermost when it began to, or SITE_UNKNOWN */
    uint32_t place; /* the site at which it took the lock, or last marked it; or SITE_UNKNOWN */
    uint64_t since_ns;
    uint32_t depth; /* of a holder: how many times over */
    bool shared;
    bool contended; /* of a waiter: the lock was found taken */
} lock_party;

typedef struct {
    uint64_t address;
    uint32_t process;
    uint32_t site; /* that names it */
    VEC(lock_party) holders, waiters;
    uint64_t changed_ns;  /* when its holders last did */
    lock_party displaced; /* a holder whose hold seemed to overlap the present one's, in one tick of the clock */
} lock;

typedef enum { WAIT_OBTAINED, WAIT_GAVE_UP, WAIT_UNFINISHED } wait_ending;

/* Each may be NULL. */
typedef struct {
    /* `waited` is NULL if the lock was taken at the first try. */
    void (*obtained)(void *context, const lock *l, const lock_party *holder, const lock_party *waited);
    void (*waited)(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how);
    void (*held)(void *context, const lock *l, const lock_party *holder, uint64_t end_ns);
    /* Through that part of a wait, the lock's holders were those that it has now; perhaps none. */
    void (*blocked)(void *context, const lock *l, const lock_party *waiter, uint64_t from_ns, uint64_t to_ns);
    /* At the end of the trace, one step of a cycle: the waiter waits for the lock, which the holder has. */
    void (*deadlocked)(void *context, uint32_t cycle, const lock *l, const lock_party *waiter,
                       const lock_party *holder);
    void *context;
    uint64_t from_ns; /* 0, or where to start instead; what is held or waited for by then goes untold */
} lock_listener;

/* What is still going on at `to_ns`, or at the end of the trace, is told as ending there. */
void replay_locks(trace *t, uint64_t to_ns, const lock_listener *to);

#endif
