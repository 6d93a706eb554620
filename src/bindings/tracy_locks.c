/* Locks. The address of a context identifies its lock. */
#include "bindings/tracy.h"

#include <stdlib.h>

static ztk_site *site_of_lock(const ztk_tracy_lock *lock)
{
    ztk_site *renamed = atomic_load_explicit(AS_ATOMIC(ztk_site *, lock->renamed), memory_order_acquire);
    return renamed ? renamed : ztk_tracy_styled_site(lock->declared, ZTK_I_LOCK_DECLARED);
}

void ztk_tracy_lock_step(const ztk_tracy_lock *lock, int step)
{
    if (lock && ztk_i_tracy_on())
        ztk_lock_step(site_of_lock(lock), (uintptr_t)lock, step);
}

void ztk_tracy_lock_mark(const ztk_tracy_lock *lock, const tracy_place *place)
{
    if (lock && ztk_i_tracy_on())
        ztk_lock_step(ztk_tracy_site_of(place), (uintptr_t)lock, ZTK_I_LOCK_MARK);
}

void ztk_tracy_lock_name(ztk_tracy_lock *lock, const char *name, size_t size)
{
    if (lock && name && size > 0)
        atomic_store_explicit(AS_ATOMIC(ztk_site *, lock->renamed), ztk_site_named(site_of_lock(lock), name, size),
                              memory_order_release);
}

static void *announce(const tracy_place *place)
{
    ztk_tracy_lock *lock = malloc(sizeof *lock);
    if (lock)
        *lock = (ztk_tracy_lock){place, NULL};
    return lock;
}

/* The steps of one way of taking a lock. */
#define LOCK_STEPS(kind, type, obtain) \
    int32_t ___tracy_before_lock_##kind##_ctx(type lock) \
    { \
        ztk_tracy_lock_step((void *)lock, ZTK_I_LOCK_ASK); \
        return 1; \
    } \
    void ___tracy_after_lock_##kind##_ctx(type lock) \
    { \
        ztk_tracy_lock_step((void *)lock, obtain); \
    } \
    void ___tracy_after_try_lock_##kind##_ctx(type lock, int32_t obtained) \
    { \
        ztk_tracy_lock_step(obtained ? (void *)lock : NULL, obtain); \
    } \
    void ___tracy_after_unlock_##kind##_ctx(type lock) \
    { \
        ztk_tracy_lock_step((void *)lock, ZTK_I_LOCK_RELEASE); \
    }

/* All else of a kind of lock. */
#define LOCK_KIND(kind, type) \
    type ___tracy_announce_##kind##_ctx(const tracy_place *place) \
    { \
        return announce(place); \
    } \
    void ___tracy_terminate_##kind##_ctx(type lock) \
    { \
        free(lock); \
    } \
    void ___tracy_mark_##kind##_ctx(type lock, const tracy_place *place) \
    { \
        ztk_tracy_lock_mark((void *)lock, place); \
    } \
    void ___tracy_custom_name_##kind##_ctx(type lock, const char *name, size_t size) \
    { \
        ztk_tracy_lock_name((void *)lock, name, size); \
    } \
    LOCK_STEPS(kind, type, ZTK_I_LOCK_OBTAIN)

LOCK_KIND(lockable, TracyCLockCtx)
LOCK_KIND(shared_lockable, TracyCSharedLockCtx)
LOCK_STEPS(shared_shared_lockable, TracyCSharedLockCtx, ZTK_I_LOCK_OBTAIN_SHARED)
