/* counters KIND TICKS THREADS prints the nanoseconds that one tick, or one metered call, takes each thread. */
#define _POSIX_C_SOURCE 200809L
#include <zonetick.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

ZTK_COUNTER(ticks);
ZTK_METER(step, only);

static _Atomic long shared;
static long count;
static pthread_barrier_t start;

/* Keeps the compiler from joining the rounds of a loop. */
#define APART() __asm__ volatile("" ::: "memory")

static void tick_counter(void)
{
    for (long i = count; i > 0; i--) {
        ZTK_COUNT(ticks);
        APART();
    }
    if (ZTK_COUNTER_READ(ticks) != count)
        abort();
}

static void tick_atomic(void)
{
    for (long i = count; i > 0; i--)
        atomic_fetch_add_explicit(&shared, 1, memory_order_relaxed);
}

static void call_meter(void)
{
    for (long i = count; i > 0; i--) {
        ZTK_METER_CALL(step);
        ZTK_METER_PHASE(step, only);
        APART();
    }
}

/* The thread's own time, so that waiting for a core does not count. */
static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void read_clock(void)
{
    struct timespec now;
    for (long i = 4 * count; i > 0; i--)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

static void (*loop)(void);

static void *run(void *took_ns)
{
    pthread_barrier_wait(&start);
    double start_ns = now_ns();
    loop();
    *(double *)took_ns = now_ns() - start_ns;
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*loop)(void);
    } kinds[] = {{"counter", tick_counter},
                 {"atomic", tick_atomic},
                 {"idle", call_meter},
                 {"meter", call_meter},
                 {"clock", read_clock}};
    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; i++)
        loop = strcmp(argv[1], kinds[i].name) == 0 ? kinds[i].loop : loop;
    long threads = loop ? strtol(argv[3], NULL, 10) : 0;
    if (threads < 1 || threads > 2) {
        fputs("usage: counters counter|atomic|idle|meter|clock TICKS 1|2\n", stderr);
        return 2;
    }
    count = strtol(argv[2], NULL, 10);
    ZTK_METERS_ENABLE(strcmp(argv[1], "meter") == 0);
    pthread_t other;
    double took_ns[2] = {0, 0};
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    if (threads == 2 && pthread_create(&other, NULL, run, &took_ns[1]) != 0)
        return 1;
    run(&took_ns[0]);
    if (threads == 2)
        pthread_join(other, NULL);
    printf("%.3f\n", (took_ns[0] + took_ns[1]) / (double)threads / (double)count);
    return 0;
}
