/* A lock as it is replayed, and the sum of who kept a thread waiting for it. Shared holders split the time.
 *
 * While anyone waits, a lock remembers its holds, and runs a clock of shares that goes as fast as time divided by the
 * number of holders. A hold's part in a wait is how far that clock went while both lasted. So nothing is done for each
 * waiter, or for each holder, when the holders change. */
#ifndef ZTK_QUERY_REPLAY_LOCK_BLAME_H
#define ZTK_QUERY_REPLAY_LOCK_BLAME_H

#include "format/intern.h"
#include "trace/index/tally.h"

/* A holder's part in a wait. */
typedef struct {
    uint32_t track; /* 0 is nobody: the lock was being handed over, or its holder is not in the trace */
    uint32_t zone, place;
    uint32_t number; /* of these three, in the replay */
    uint64_t ns;
} lock_blame;

typedef VEC(lock_blame) blame_list;

/* In place of a track, where threads are not told apart. */
enum { MANY_THREADS = TRACK_LIMIT };

/* A thread or fiber that holds a lock or waits for it. */
typedef struct lock_party {
    uint32_t track;
    uint32_t zone;  /* the innermost when it began to, or SITE_UNKNOWN */
    uint32_t place; /* the site at which it took the lock, or last marked it; or SITE_UNKNOWN */
    uint64_t since_ns;
    uint32_t depth; /* of a holder: how many times over */
    bool shared;
    bool contended;    /* of a waiter: the lock was found taken; or, once the wait has ended, was held during it */
    blame_list blames; /* of a waiter: for the listener to add up. The replay frees it */

    struct lock_party *earlier, *later;
    uint64_t told_until_ns, held_before_ns; /* of a waiter */
    uint128 share_from;                     /* of a holder */
    uint32_t number;                        /* of a holder, as in a lock_blame; 0 until it is needed */
} lock_party;

typedef struct {
    lock_party *first, *last; /* in the order that they came */
    uint32_t count;
} party_list;

/* Shares are nanoseconds with 64 bits of fraction. */
typedef struct {
    uint128 share_from, share_to;
    uint64_t from_ns, to_ns;
    uint32_t number, anonymous; /* of its holder, and of the same with MANY_THREADS */
} past_hold;

typedef struct {
    uint128 share;
    uint64_t time_ns;
    uint32_t holders; /* from then on */
} share_reading;

typedef struct {
    uint32_t track, zone, place;
    uint32_t anonymous, thread; /* the numbers of the same with MANY_THREADS, and of its track alone */
    uint64_t scratch;           /* 0 between calls */
} known_holder;

/* Starts zeroed. */
typedef struct {
    intern_table numbers;
    VEC(known_holder) holders; /* by number; the first is nobody */
} known_holders;

typedef struct {
    uint64_t address;
    uint32_t process;
    uint32_t site; /* that names it */
    party_list holders, waiters;

    uint64_t serial;
    uint64_t changed_ns;  /* when its holders last did */
    uint64_t held_ns;     /* by anyone, until then */
    lock_party displaced; /* a holder whose hold seemed to overlap the present one's, in one tick of the clock */
    known_holders *known;
    VEC(past_hold) past;
    VEC(share_reading) clock;
} lock;

/* Adds each holder's part in that time to the list. The parts add up to the time exactly. */
void blame_holders(const lock *l, uint64_t from_ns, uint64_t to_ns, bool by_thread, blame_list *sums);

/* Of the thread with the largest part in all, its largest. Its track is 0 if there is none. */
lock_blame longest_holder(const lock *l, const blame_list *sums);

/* The holds that overlap that time, cut to it. */
typedef void hold_handler(void *context, const past_hold *hold);
void each_hold(const lock *l, uint64_t from_ns, uint64_t to_ns, hold_handler *handle, void *context);

/* For the replay: the first once the holders have changed, at l->changed_ns; the second then for one that has left. */
void read_share_clock(lock *l);
void remember_hold(lock *l, lock_party *holder);

/* Forgets the first `count` holds, and the clock's readings before the last of them ended. */
void forget_holds(lock *l, uint32_t count);

#endif
