/* A phase meter's state, between the brackets that fill it and the report that reads it.
 *
 * Each open call has a slot to itself, which also keeps the totals of all the calls that have used it. So threads share
 * no cache line, and the memory grows only with how many calls are open at once. Nothing here lies on the program's
 * stack or is ever freed, so a call that is left by longjmp does no harm. */
#ifndef ZTK_CLIENT_EVENTS_METER_H
#define ZTK_CLIENT_EVENTS_METER_H

#include "format/account.h"
#include "format/pool.h"

#include <zonetick.h>

typedef struct {
    account_sums total; /* under the slot's lock */
    account_sums open;  /* in the open call */
} slot_phase;

typedef struct meter_slot {
    struct meter_slot *next; /* of the meter's */
    struct meter_state *meter;
    _Atomic uintptr_t owner;   /* stands for the thread whose call is open; or 0 */
    _Atomic uint32_t forsaken; /* the call was ended on another thread, and its owner is to give the slot up */
    _Atomic uint32_t lock;
    account_totals totals; /* under the lock */

    /* The owner's alone. Brackets are numbered, so that one which ends too late finds that it is not the open one. */
    struct meter_slot *outer; /* the thread's open call of another meter */
    uint64_t brackets, open_call, open_phase;
    size_t open_phase_index;
    uintptr_t holder, stack; /* where the call's bracket is, and the stack pointer when it began */
    slot_phase phases[];
} meter_slot;

typedef struct {
    POOL_U64 defects;
    POOL_U64 dropped;
    uint32_t name_at, name_size; /* in the meter's list of phases */
} meter_phase;

typedef struct meter_state {
    uint32_t phase_count;
    uint64_t resolution_ns;
    POOL_U64 slow_ns;
    POOL_U64 bound_ns;
    meter_slot *_Atomic slots;
    alignas(64) _Atomic uint64_t flaws[FLAW_COUNT];
    meter_phase phases[];
} meter_state;

/* Made at first use. NULL if there is no memory. */
meter_state *ztk_meter_state(ztk_meter *meter);

void ztk_meter_lock(meter_slot *slot);

static inline void meter_unlock(meter_slot *slot)
{
    atomic_store_explicit(&slot->lock, 0, memory_order_release);
}

account_control ztk_meter_control(void);

#endif
