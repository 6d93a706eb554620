/* Locks from C, memory, spans, links and fibers. */
#include "subject.h"

#include <zonetick/pthread.h>

#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t together;

static void *take_left(void *unused)
{
    ZTK_THREAD_NAME("waiter");
    ZTK_ZONE("wanting");
    EXPECT(ZTK_MUTEX_TRYLOCK(&left) == EBUSY);
    EXPECT(ZTK_MUTEX_TIMEDLOCK(&left, &(struct timespec){0}) == ETIMEDOUT);
    pthread_barrier_wait(&together);
    ZTK_MUTEX_LOCK(&left);
    ZTK_MUTEX_UNLOCK(&left);
    return unused;
}

/* glibc shows in the mutex that someone is waiting for it, which is after the wait was recorded. */
static void until_waited_for(pthread_mutex_t *mutex)
{
    while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) < 2)
        sleep_ms(1);
}

/* The lock is named by just one of its uses, halfway. */
static void *wait_for_left(void *unused)
{
    ZTK_ZONE("request");
    ZTK_MUTEX_LOCK(&left);
    ZTK_MUTEX_UNLOCK(&left);
    return unused;
}

SCENE(lock_named_once)
{
    for (int i = 0; i < 5; i++) {
        if (i == 2)
            ZTK_MUTEX_LOCK_NAMED(&left, "cache");
        else
            ZTK_MUTEX_LOCK(&left);
        pthread_t waiter = start_thread(wait_for_left, NULL);
        until_waited_for(&left);
        sleep_ms(i == 0 ? 200 : 0);
        ZTK_MUTEX_UNLOCK(&left);
        pthread_join(waiter, NULL);
        ZTK_MESSAGE_LITERAL("served");
    }
    return 0;
}

SCENE(c_locks)
{
    pthread_barrier_init(&together, NULL, 2);
    ZTK_ZONE("holding");
    ZTK_MUTEX_LOCK(&left);
    ZTK_LOCK_MARK(left);
    pthread_t waiter = start_thread(take_left, NULL);
    pthread_barrier_wait(&together);
    until_waited_for(&left);
    sleep_ms(300);
    ZTK_MUTEX_UNLOCK(&left);
    pthread_join(waiter, NULL);

    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    ZTK_MUTEX_LOCK_NAMED(&right, "with a condition");
    EXPECT(ZTK_COND_TIMEDWAIT(&never, &right, &(struct timespec){0}) == ETIMEDOUT);
    ZTK_MUTEX_UNLOCK(&right);

    static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
    EXPECT(ZTK_RWLOCK_RDLOCK(&table) == 0 && ZTK_RWLOCK_TRYRDLOCK(&table) == 0 &&
           ZTK_RWLOCK_TRYWRLOCK(&table) == EBUSY);
    EXPECT(ZTK_RWLOCK_UNLOCK(&table) == 0 && ZTK_RWLOCK_UNLOCK(&table) == 0);
    EXPECT(ZTK_RWLOCK_WRLOCK(&table) == 0 && ZTK_RWLOCK_UNLOCK(&table) == 0);

    static int own;
    ZTK_LOCK_OBTAINED(&own, "our own");
    ZTK_LOCK_RELEASING(&own, "our own");
    return 0;
}

static void *take_both(void *right_first)
{
    ZTK_THREAD_NAME(right_first ? "backwards" : "forwards");
    if (right_first) {
        ZTK_MUTEX_LOCK(&right);
        pthread_barrier_wait(&together);
        ZTK_MUTEX_LOCK(&left);
    } else {
        ZTK_MUTEX_LOCK(&left);
        pthread_barrier_wait(&together);
        ZTK_MUTEX_LOCK(&right);
    }
    return NULL;
}

SCENE(deadlock)
{
    pthread_barrier_init(&together, NULL, 2);
    start_thread(take_both, NULL);
    start_thread(take_both, &right);
    until_waited_for(&left);
    until_waited_for(&right);
    _exit(0);
}

static long turns;

/* Each turn's number goes into the trace while the lock is held, which gives the true order of the holders. */
static void *take_turns(void *unused)
{
    pthread_barrier_wait(&together);
    for (int i = 0; i < 20; i++) {
        ZTK_MUTEX_LOCK(&left);
        ZTK_MESSAGEF("%ld", turns++);
        if (i % 8 == 0)
            sched_yield();
        ZTK_MUTEX_UNLOCK(&left);
    }
    return unused;
}

static void run_together(long count, void *(*run)(void *))
{
    static pthread_t threads[1000];
    pthread_barrier_init(&together, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(run, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

SCENE(crowded_lock)
{
    run_together(number(arguments[0]), take_turns);
    return 0;
}

static char heap[64];

SCENE(memory)
{
    {
        ZTK_ZONE("loading");
        ZTK_ALLOC(&heap[0], 1000);
        ZTK_ALLOC(&heap[1], 200);
        ZTK_ALLOC(NULL, 7);
    }
    ZTK_FREE(&heap[0]);
    ZTK_FREE(NULL);
    sleep_ms(2);
    ZTK_MESSAGE_LITERAL("halfway");
    sleep_ms(2);
    ZTK_REALLOC_BEGIN(&heap[1]);
    ZTK_REALLOC_END(NULL, 5000);
    ZTK_REALLOC_BEGIN(&heap[1]);
    ZTK_REALLOC_END(&heap[2], 300);
    for (int i = 0; i < 10; i++)
        ZTK_ALLOC_NAMED(&heap[i], 8, "arena");
    ZTK_FREE_NAMED(&heap[3], "arena");
    ZTK_DISCARD("arena");
    ZTK_ALLOC_NAMED(&heap[0], 4, "arena");
    return 0;
}

SCENE(memory_mistakes)
{
    ZTK_FREE(&heap[9]); /* never allocated */
    ZTK_ALLOC(&heap[0], 100);
    ZTK_ALLOC(&heap[0], 30); /* a second time */
    ZTK_FREE(&heap[0]);
    ZTK_ALLOC(&heap[1], 5);
    return 0;
}

/* A few addresses that every thread takes, hands on, and gives back as fast as it can. */
static _Atomic int owners[4];

static void *reuse_addresses(void *unused)
{
    pthread_barrier_wait(&together);
    for (int steps = 0, i = 0; steps < 20000; i = (i + 1) % 4) {
        int was = atomic_exchange(&owners[i], -1);
        if (was == 0)
            ZTK_ALLOC(&heap[i], 16);
        if (was == 1)
            ZTK_FREE(&heap[i]);
        if (was >= 0)
            owners[i] = !was;
        else
            sched_yield();
        steps += was >= 0;
    }
    return unused;
}

SCENE(reuse_addresses)
{
    run_together(16, reuse_addresses);
    return 0;
}

static void *second_phase(void *unused)
{
    for (uint64_t id = 1; id <= 3; id++) {
        ZTK_ZONE("handle");
        ZTK_LINK(id);
        ZTK_SPAN_END("queued", id);
        sleep_ms(id == 2 ? 50 : 0);
    }
    return unused;
}

SCENE(requests)
{
    for (uint64_t id = 1; id <= 3; id++) {
        ZTK_ZONE("accept");
        ZTK_LINK(id);
        ZTK_SPAN_BEGIN("queued", id);
    }
    ZTK_SPAN_BEGIN("for ever", 1);
    ZTK_SPAN_END("from nowhere", 1);
    sleep_ms(20);
    pthread_join(start_thread(second_phase, NULL), NULL);
    if (fork() == 0) {
        ZTK_ZONE("reply");
        ZTK_LINK_TEXT("2", 1);
        return 0;
    }
    wait(NULL);
    return 0;
}

SCENE(styles)
{
    ZTK_APP_INFO("version 1.2", 11);
    ZTK_PLOT_AS("memory", 2048, ZTK_UNIT_BYTES | ZTK_PLOT_STEPS, ZTK_COLOR_BLACK);
    ZTK_PLOT_AS("load", 12.5, ZTK_UNIT_PERCENT, ZTK_NO_COLOR);
    ZTK_MESSAGE_AS(ZTK_SEVERITY_ERROR, ZTK_COLOR_RED, "oh no", 5);
    ZTK_MESSAGEF_AS(ZTK_SEVERITY_DEBUG, ZTK_NO_COLOR, "%d", 2);
    for (int i = 0; i < 3; i++) {
        sleep_ms(50);
        ZTK_FRAME_BEGIN("physics");
        ZTK_FRAME_END("physics");
    }
    ZTK_APP_INFO("second line", 6);
    return 0;
}

static ucontext_t fiber, *scheduler;

static void yield(void)
{
    ZTK_FIBER_LEAVE();
    swapcontext(&fiber, scheduler);
    ZTK_FIBER_ENTER(7, "walker");
}

static void walk(void)
{
    ZTK_FIBER_ENTER(7, "walker");
    {
        ZTK_ZONE("journey");
        for (int i = 0; i < 2; i++) {
            ZTK_ZONE("leg");
            sleep_ms(10);
            yield();
        }
    }
    ZTK_FIBER_LEAVE();
    setcontext(scheduler);
}

static void *run_fiber_once(void *unused)
{
    ZTK_ZONE("schedule");
    ucontext_t here;
    scheduler = &here;
    swapcontext(&here, &fiber);
    scheduler = NULL;
    work(1);
    return unused;
}

SCENE(ucontext)
{
    static char stack[256 << 10];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, walk, 0);
    for (int i = 0; i < 3; i++) {
        pthread_join(start_thread(run_fiber_once, NULL), NULL);
        sleep_ms(40);
    }
    return 0;
}
