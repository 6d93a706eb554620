/* Threads that wait for each other: mutexes, condition variables, semaphores, barriers, futexes and joins. */
#include "preload/waits/descriptors.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

/* ---- What glibc's own fields tell ---- */

enum { MUTEX_SHARED = 128, CONDITION_SHARED = 1 };

#define FIELD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

typedef struct {
    unsigned arrived, round, count;
    int shared;
} barrier_fields;

static bool mutex_is_shared(const pthread_mutex_t *m)
{
    return FIELD(m->__data.__kind) & MUTEX_SHARED;
}

static bool condition_is_shared(const pthread_cond_t *c)
{
    return FIELD(c->__data.__wrefs) & CONDITION_SHARED;
}

static bool semaphore_is_shared(const sem_t *s)
{
    return FIELD(((const int *)s)[sizeof(void *) / sizeof(int)]) != 0;
}

/* ---- Who waits ---- */

/* How many threads wait at the addresses of each hash, so that a wake which nobody waits for is not recorded. */
enum { WAITER_BITS = 12 };
static _Atomic uint32_t waiters[1 << WAITER_BITS];

static _Atomic uint32_t *waiters_at(const void *address)
{
    return &waiters[(uint64_t)(uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15) >> (64 - WAITER_BITS)];
}

static uint64_t object_at(const void *address, bool shared)
{
    return object_of(OBJECT_MEMORY, shared ? 0 : own_process(), (uintptr_t)address);
}

static void begin_wait_at(wrapped_call *call, const void *address, uint32_t holder)
{
    atomic_fetch_add(waiters_at(address), 1);
    begin_wait(call, address, holder);
}

/* `failure` is an errno value, or 0. */
static void end_wait_at(const wrapped_call *call, const void *address, int failure, uint64_t object, uint64_t mutex)
{
    atomic_fetch_sub(waiters_at(address), 1);
    if (failure == ETIMEDOUT)
        end_wait(call, WOKEN_BY_TIME);
    else if (failure == 0 || failure == EOWNERDEAD)
        end_wait_with(call, object, mutex, NO_DESCRIPTOR);
    else
        end_wait(call, WOKEN_BY_UNKNOWN);
}

static inline void wake_at(const void *address, bool shared, uint64_t flags)
{
    if (UNLIKELY(shared || PEEK(*waiters_at(address)) != 0))
        record_wake(object_at(address, shared) | flags);
}

/* ---- Mutexes ---- */

/* The lock's word tells of waiters that we do not count: other processes, and those that a condition has woken. */
static inline bool mutex_is_wanted(const pthread_mutex_t *m)
{
    return (unsigned)FIELD(m->__data.__lock) > 1 || PEEK(*waiters_at(m)) != 0;
}

static inline void wake_mutex(const pthread_mutex_t *m)
{
    if (UNLIKELY(mutex_is_wanted(m)))
        record_wake(object_at(m, mutex_is_shared(m)));
}

#define LOCK_MUTEX(name, refused, ...) \
    int result = waits_wanted() && !(refused) ? pthread_mutex_trylock(m) : -1; \
    if (LIKELY(result >= 0 && result != EBUSY)) \
        return result; \
    if (result < 0) \
        return NEXT(name)(__VA_ARGS__); \
    THIS_CALL(name); \
    uint64_t object = object_at(m, mutex_is_shared(m)); \
    begin_wait_at(&call, m, (uint32_t)FIELD(m->__data.__owner)); \
    result = NEXT(name)(__VA_ARGS__); \
    end_wait_at(&call, m, result, object | BY_LAST_WAKE, 0); \
    return result

WRAP(int, pthread_mutex_lock, pthread_mutex_t *m)
{
    /* With one thread glibc spares the atomic operation, but not in a try. */
    if (__libc_single_threaded && FIELD(m->__data.__lock) == 0 && !mutex_is_shared(m))
        return NEXT(pthread_mutex_lock)(m);
    LOCK_MUTEX(pthread_mutex_lock, false, m);
}

WRAP(int, pthread_mutex_timedlock, pthread_mutex_t *m, const struct timespec *until)
{
    LOCK_MUTEX(pthread_mutex_timedlock, false, m, until);
}

WRAP(int, pthread_mutex_clocklock, pthread_mutex_t *m, clockid_t clock, const struct timespec *until)
{
    LOCK_MUTEX(pthread_mutex_clocklock, is_bad_time(clock, NULL), m, clock, until);
}

WRAP(int, pthread_mutex_unlock, pthread_mutex_t *m)
{
    wake_mutex(m);
    return NEXT(pthread_mutex_unlock)(m);
}

/* ---- Locks for readers and writers ---- */

#define WRAP_RWLOCK(name, try, refused, parameters, arguments) \
    WRAP(int, name, UNWRAP parameters) \
    { \
        if (!waits_wanted() || (refused)) \
            return NEXT(name)(UNWRAP arguments); \
        if (LIKELY(try(l) == 0)) \
            return 0; \
        THIS_CALL(name); \
        uint64_t object = object_at(l, l->__data.__shared); \
        begin_wait_at(&call, l, (uint32_t)FIELD(l->__data.__cur_writer)); \
        int result = NEXT(name)(UNWRAP arguments); \
        end_wait_at(&call, l, result, object | BY_LAST_WAKE, 0); \
        return result; \
    }
#define WRAP_RWLOCKS(how) \
    WRAP_RWLOCK(pthread_rwlock_##how, pthread_rwlock_try##how, false, (pthread_rwlock_t * l), (l)) \
    WRAP_RWLOCK(pthread_rwlock_timed##how, pthread_rwlock_try##how, is_bad_time(CLOCK_REALTIME, t), \
                (pthread_rwlock_t * l, const struct timespec *t), (l, t)) \
    WRAP_RWLOCK(pthread_rwlock_clock##how, pthread_rwlock_try##how, is_bad_time(clock, t), \
                (pthread_rwlock_t * l, clockid_t clock, const struct timespec *t), (l, clock, t))

WRAP_RWLOCKS(rdlock)
WRAP_RWLOCKS(wrlock)

WRAP(int, pthread_rwlock_unlock, pthread_rwlock_t *l)
{
    wake_at(l, l->__data.__shared, 0);
    return NEXT(pthread_rwlock_unlock)(l);
}

/* ---- Condition variables ---- */

#define CONDITION_VERSION "GLIBC_2.3.2"

/* Once woken, the condition may have been destroyed, so all that is needed of it is read before. */
#define WAIT_FOR_CONDITION(name, ...) \
    if (!waits_wanted()) \
        return NEXT(name)(__VA_ARGS__); \
    THIS_CALL(name); \
    uint64_t object = object_at(c, condition_is_shared(c)); \
    uint64_t mutex = object_at(m, mutex_is_shared(m)); \
    wake_mutex(m); \
    begin_wait_at(&call, c, 0); \
    int result = NEXT(name)(__VA_ARGS__); \
    end_wait_at(&call, c, result, object | BY_FIRST_WAKE, mutex); \
    return result

WRAP_VERSION(CONDITION_VERSION, int, pthread_cond_wait, pthread_cond_t *c, pthread_mutex_t *m)
{
    WAIT_FOR_CONDITION(pthread_cond_wait, c, m);
}

WRAP_VERSION(CONDITION_VERSION, int, pthread_cond_timedwait, pthread_cond_t *c, pthread_mutex_t *m,
             const struct timespec *until)
{
    WAIT_FOR_CONDITION(pthread_cond_timedwait, c, m, until);
}

WRAP(int, pthread_cond_clockwait, pthread_cond_t *c, pthread_mutex_t *m, clockid_t clock, const struct timespec *until)
{
    WAIT_FOR_CONDITION(pthread_cond_clockwait, c, m, clock, until);
}

WRAP_VERSION(CONDITION_VERSION, int, pthread_cond_signal, pthread_cond_t *c)
{
    wake_at(c, condition_is_shared(c), 0);
    return NEXT(pthread_cond_signal)(c);
}

WRAP_VERSION(CONDITION_VERSION, int, pthread_cond_broadcast, pthread_cond_t *c)
{
    wake_at(c, condition_is_shared(c), WAKES_ALL);
    return NEXT(pthread_cond_broadcast)(c);
}

/* ---- Semaphores and barriers ---- */

/* A wait acts on a cancellation even if it need not wait, and a try does not. */
#define WAIT_FOR_SEMAPHORE(name, refused, ...) \
    if (!waits_wanted() || (refused)) \
        return NEXT(name)(__VA_ARGS__); \
    pthread_testcancel(); \
    int saved_errno = errno; \
    if (sem_trywait(s) == 0) \
        return 0; \
    errno = saved_errno; \
    THIS_CALL(name); \
    uint64_t object = object_at(s, semaphore_is_shared(s)); \
    begin_wait_at(&call, s, 0); \
    int result = NEXT(name)(__VA_ARGS__); \
    end_wait_at(&call, s, result ? errno : 0, object | BY_FIRST_WAKE, 0); \
    return result

WRAP(int, sem_wait, sem_t *s)
{
    WAIT_FOR_SEMAPHORE(sem_wait, false, s);
}

WRAP(int, sem_timedwait, sem_t *s, const struct timespec *until)
{
    WAIT_FOR_SEMAPHORE(sem_timedwait, is_bad_time(CLOCK_REALTIME, until), s, until);
}

WRAP(int, sem_clockwait, sem_t *s, clockid_t clock, const struct timespec *until)
{
    WAIT_FOR_SEMAPHORE(sem_clockwait, is_bad_time(clock, until), s, clock, until);
}

WRAP(int, sem_post, sem_t *s)
{
    wake_at(s, semaphore_is_shared(s), 0);
    return NEXT(sem_post)(s);
}

/* Each round is an object of its own, since the last to arrive may reach the next before the others have woken. */
WRAP(int, pthread_barrier_wait, pthread_barrier_t *b)
{
    THIS_CALL(pthread_barrier_wait);
    const barrier_fields *fields = (const void *)b;
    uint64_t object = object_at(b, fields->shared) ^ (uint64_t)FIELD(fields->round) << OBJECT_SHIFT;
    record_wake(object);
    begin_wait(&call, b, 0);
    int result = NEXT(pthread_barrier_wait)(b);
    end_wait(&call, object | BY_LAST_WAKE);
    return result;
}

/* ---- Futexes, on which Rust's and C++20's own waiting is built ---- */

WRAP(long, syscall, long number, ...)
{
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(a); i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    const void *word = (const void *)a[0]; /* NOLINT(performance-no-int-to-ptr) */
    int operation = number == SYS_futex && waits_wanted() ? (int)a[1] & FUTEX_CMD_MASK : -1;
    bool shared = !(a[1] & FUTEX_PRIVATE_FLAG);
    const struct timespec *timeout = (const void *)a[3]; /* NOLINT(performance-no-int-to-ptr) */
    bool waits = (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !is_no_time(timeout);
    THIS_CALL(futex);
    if (number == SYS_close)
        forget_descriptor((int)a[0]);
    else if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        wake_at(word, shared, (int)a[2] > 1 ? WAKES_ALL : 0);
    else if (waits)
        begin_wait_at(&call, word, 0);
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    /* With EAGAIN, the word changed before the thread slept. */
    if (waits)
        end_wait_at(&call, word, result < 0 && errno != EAGAIN ? errno : 0, object_at(word, shared) | BY_FIRST_WAKE, 0);
    return result;
}

/* ---- A thread's start and end ---- */

typedef struct {
    void *(*run)(void *);
    void *argument;
    uint64_t object;
} thread_start;

static pthread_key_t end_key;

static uint64_t end_of_thread(pthread_t thread)
{
    return object_of(OBJECT_THREAD_END, own_process(), (uint64_t)thread);
}

static void record_thread_end(void *unused)
{
    (void)unused;
    record_wake(end_of_thread(pthread_self()));
}

static void make_end_key(void)
{
    pthread_key_create(&end_key, record_thread_end);
}

/* It ends in a jump, and so is in no stack. */
static void *start_thread(void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    thread_start start = *(thread_start *)context;
    preload_inside = true;
    free(context);
    pthread_once(&once, make_end_key);
    pthread_setspecific(end_key, &end_key);
    preload_inside = false;
    record_pair(EVENT_WOKEN, start.object | BY_START, 0);
    return start.run(start.argument);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    thread_start *start = NULL;
    if (waits_wanted()) {
        preload_inside = true;
        start = malloc(sizeof *start);
        preload_inside = false;
    }
    if (!start)
        return NEXT(pthread_create)(thread, attributes, run, argument);
    *start = (thread_start){run, argument, new_start_object()};
    record_wake(start->object);
    int result = NEXT(pthread_create)(thread, attributes, start_thread, start);
    if (result != 0) {
        preload_inside = true;
        free(start);
        preload_inside = false;
    }
    return result;
}

/* A try is no point of cancellation, but nor is the join of a thread that has ended. */
#define JOIN(name, ...) \
    if (!waits_wanted()) \
        return NEXT(name)(__VA_ARGS__); \
    if (pthread_tryjoin_np(thread, value) == 0) \
        return 0; \
    THIS_CALL(name); \
    begin_wait(&call, NULL, 0); \
    int result = NEXT(name)(__VA_ARGS__); \
    end_wait(&call, result == ETIMEDOUT ? WOKEN_BY_TIME : end_of_thread(thread) | BY_TRANSFER); \
    return result

WRAP(int, pthread_join, pthread_t thread, void **value)
{
    JOIN(pthread_join, thread, value);
}

WRAP(int, pthread_timedjoin_np, pthread_t thread, void **value, const struct timespec *until)
{
    JOIN(pthread_timedjoin_np, thread, value, until);
}
