/* POSIX locks that record. Each macro takes the arguments of the function that it stands for, gives its result, and
 * with the switch off is just that function. The locks are plain ones: nothing about their types changes.
 *
 * A lock goes by the expression that it was first reached by, unless a _NAMED or _DYNAMIC macro names it. Mark every
 * use of a lock or none. The timed and read-write forms need the same feature macros as their functions. */
#ifndef ZTK_PTHREAD_H
#define ZTK_PTHREAD_H

#include "../zonetick.h" /* IWYU pragma: export */

/* NOLINTBEGIN */

#include <errno.h>
#include <pthread.h>

#define ZTK_MUTEX_LOCK(mutex) ZTK_I_PTHREAD(#mutex, 0, mutex_lock, mutex)
#define ZTK_MUTEX_LOCK_NAMED(mutex, name) ZTK_I_PTHREAD(ZTK_I_NAME(name), ZTK_I_LOCK_NAMED, mutex_lock, mutex)
#define ZTK_MUTEX_TRYLOCK(mutex) ZTK_I_PTHREAD(#mutex, 0, mutex_trylock, mutex)
#define ZTK_MUTEX_TIMEDLOCK(mutex, time) ZTK_I_PTHREAD(#mutex, 0, mutex_timedlock, mutex, time)
#define ZTK_MUTEX_UNLOCK(mutex) ZTK_I_PTHREAD(#mutex, 0, mutex_unlock, mutex)

/* The mutex is not held during the wait. Taking it back is part of the wait, and does not count as contention. */
#define ZTK_COND_WAIT(condition, mutex) ZTK_I_PTHREAD(#mutex, 0, cond_wait, condition, mutex)
#define ZTK_COND_TIMEDWAIT(condition, mutex, time) ZTK_I_PTHREAD(#mutex, 0, cond_timedwait, condition, mutex, time)

#define ZTK_RWLOCK_RDLOCK(lock) ZTK_I_PTHREAD(#lock, 0, rwlock_rdlock, lock)
#define ZTK_RWLOCK_RDLOCK_NAMED(lock, name) ZTK_I_PTHREAD(ZTK_I_NAME(name), ZTK_I_LOCK_NAMED, rwlock_rdlock, lock)
#define ZTK_RWLOCK_WRLOCK(lock) ZTK_I_PTHREAD(#lock, 0, rwlock_wrlock, lock)
#define ZTK_RWLOCK_WRLOCK_NAMED(lock, name) ZTK_I_PTHREAD(ZTK_I_NAME(name), ZTK_I_LOCK_NAMED, rwlock_wrlock, lock)
#define ZTK_RWLOCK_TRYRDLOCK(lock) ZTK_I_PTHREAD(#lock, 0, rwlock_tryrdlock, lock)
#define ZTK_RWLOCK_TRYWRLOCK(lock) ZTK_I_PTHREAD(#lock, 0, rwlock_trywrlock, lock)
#define ZTK_RWLOCK_UNLOCK(lock) ZTK_I_PTHREAD(#lock, 0, rwlock_unlock, lock)

/* Named at run time. */
#define ZTK_MUTEX_LOCK_DYNAMIC(mutex, text, size) ZTK_I_PTHREAD_DYNAMIC(ZTK_I_UNIQUE, mutex_lock, mutex, text, size)
#define ZTK_RWLOCK_RDLOCK_DYNAMIC(lock, text, size) ZTK_I_PTHREAD_DYNAMIC(ZTK_I_UNIQUE, rwlock_rdlock, lock, text, size)
#define ZTK_RWLOCK_WRLOCK_DYNAMIC(lock, text, size) ZTK_I_PTHREAD_DYNAMIC(ZTK_I_UNIQUE, rwlock_wrlock, lock, text, size)

#if !ZTK_ENABLED

#define ZTK_I_PTHREAD_DYNAMIC(id, function, lock, text, size) (ZTK_TEXT(text, size), pthread_##function(lock))
#define ZTK_I_PTHREAD(name, style, function, ...) ZTK_I_AGREED_ON(pthread_##function(__VA_ARGS__))

#else

#define ZTK_I_PTHREAD(name, style, function, ...) ZTK_I_PTHREAD_(ZTK_I_UNIQUE, name, style, function, __VA_ARGS__)
#define ZTK_I_PTHREAD_(id, name, style, function, ...) ztk_i_##function(ZTK_I_OWN_SITE(id, name, style), __VA_ARGS__)
#define ZTK_I_PTHREAD_DYNAMIC(id, function, lock, text, size) \
    (ZTK_I_ACTIVE() \
         ? ztk_i_##function(ztk_site_named(ZTK_I_OWN_SITE(id, ZTK_I_NULL, ZTK_I_LOCK_NAMED), text, size), lock) \
         : pthread_##function(lock))

ZTK_I_PART void ztk_i_step(ztk_site *site, const void *lock, int step)
{
    ZTK_I_IF_ACTIVE(ztk_lock_step(site, ZTK_I_ADDRESS(lock), step));
}

/* A robust mutex whose owner died is held too. */
ZTK_I_PART int ztk_i_tried(ztk_site *site, const void *lock, int how, int result)
{
    if (result == 0 || result == EOWNERDEAD)
        ztk_i_step(site, lock, how);
    return result;
}

ZTK_I_PART int ztk_i_waited(ztk_site *site, const void *lock, int how, int result)
{
    ztk_i_step(site, lock, result == 0 || result == EOWNERDEAD ? how : ZTK_I_CAST(int, ZTK_I_LOCK_GIVE_UP));
    return result;
}

/* Trying first tells contention for certain, and spares the uncontended case a read of the clock. */
#define ZTK_I_TRY_THEN_WAIT(lock, how, try_it, wait) \
    int result = ZTK_I_ACTIVE() ? ztk_i_tried(site, lock, how, try_it) : EBUSY; \
    if (result != EBUSY) \
        return result; \
    ztk_i_step(site, lock, ZTK_I_LOCK_WAIT); \
    return ztk_i_waited(site, lock, how, wait)

ZTK_I_PART int ztk_i_mutex_lock(ztk_site *site, pthread_mutex_t *mutex)
{
    ZTK_I_TRY_THEN_WAIT(mutex, ZTK_I_LOCK_OBTAIN, pthread_mutex_trylock(mutex), pthread_mutex_lock(mutex));
}

ZTK_I_PART int ztk_i_mutex_trylock(ztk_site *site, pthread_mutex_t *mutex)
{
    return ztk_i_tried(site, mutex, ZTK_I_LOCK_OBTAIN, pthread_mutex_trylock(mutex));
}

ZTK_I_PART int ztk_i_mutex_unlock(ztk_site *site, pthread_mutex_t *mutex)
{
    ztk_i_step(site, mutex, ZTK_I_LOCK_RELEASE);
    return pthread_mutex_unlock(mutex);
}

/* After a wait that timed out, the mutex is held again all the same. */
ZTK_I_PART int ztk_i_woken(ztk_site *site, pthread_mutex_t *mutex, int result)
{
    ztk_i_tried(site, mutex, ZTK_I_LOCK_OBTAIN, result == ETIMEDOUT || result == EINVAL ? 0 : result);
    return result;
}

ZTK_I_PART int ztk_i_cond_wait(ztk_site *site, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    ztk_i_step(site, mutex, ZTK_I_LOCK_RELEASE);
    return ztk_i_woken(site, mutex, pthread_cond_wait(condition, mutex));
}

ZTK_I_PART int ztk_i_cond_timedwait(ztk_site *site, pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    const struct timespec *time)
{
    ztk_i_step(site, mutex, ZTK_I_LOCK_RELEASE);
    return ztk_i_woken(site, mutex, pthread_cond_timedwait(condition, mutex, time));
}

/* The system's header defines this with the rest of what follows. */
#ifdef PTHREAD_RWLOCK_INITIALIZER

ZTK_I_PART int ztk_i_mutex_timedlock(ztk_site *site, pthread_mutex_t *mutex, const struct timespec *time)
{
    ZTK_I_TRY_THEN_WAIT(mutex, ZTK_I_LOCK_OBTAIN, pthread_mutex_trylock(mutex), pthread_mutex_timedlock(mutex, time));
}

ZTK_I_PART int ztk_i_rwlock_rdlock(ztk_site *site, pthread_rwlock_t *lock)
{
    ZTK_I_TRY_THEN_WAIT(lock, ZTK_I_LOCK_OBTAIN_SHARED, pthread_rwlock_tryrdlock(lock), pthread_rwlock_rdlock(lock));
}

ZTK_I_PART int ztk_i_rwlock_wrlock(ztk_site *site, pthread_rwlock_t *lock)
{
    ZTK_I_TRY_THEN_WAIT(lock, ZTK_I_LOCK_OBTAIN, pthread_rwlock_trywrlock(lock), pthread_rwlock_wrlock(lock));
}

ZTK_I_PART int ztk_i_rwlock_tryrdlock(ztk_site *site, pthread_rwlock_t *lock)
{
    return ztk_i_tried(site, lock, ZTK_I_LOCK_OBTAIN_SHARED, pthread_rwlock_tryrdlock(lock));
}

ZTK_I_PART int ztk_i_rwlock_trywrlock(ztk_site *site, pthread_rwlock_t *lock)
{
    return ztk_i_tried(site, lock, ZTK_I_LOCK_OBTAIN, pthread_rwlock_trywrlock(lock));
}

ZTK_I_PART int ztk_i_rwlock_unlock(ztk_site *site, pthread_rwlock_t *lock)
{
    ztk_i_step(site, lock, ZTK_I_LOCK_RELEASE);
    return pthread_rwlock_unlock(lock);
}

#endif

#endif

/* NOLINTEND */

#endif
