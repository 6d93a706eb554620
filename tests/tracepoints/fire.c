/* Fires the tracepoints of three providers, as C or as C++, for whichever back end its headers were generated for. */
#define ZTK_TRACE_DEFINE
#include "shop_tracepoints.h"
#include "typed-loosely_tracepoints.h"
#include "types_tracepoints.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef _WIN32
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

static int evaluations;

static int evaluated(int value)
{
    evaluations++;
    return value;
}

static void shop(void)
{
    static const short size_mm[] = {10, -20, 30};
    static const int items[] = {7, 8};
    static const int samples[] = {1, 2, 3, 4};
    OrderOptions options = 3;
    ZTK_TRACE(shop_opened);
    ZTK_TRACE(order_placed, 7, "Zo\xC3\xAB", 19.5, true);
    ZTK_TRACE(order_placed, UINT32_MAX, NULL, -0.25, false);
    ZTK_TRACE(order_changed, (const struct order *)0x1230, Refunded, options); /* NOLINT(performance-no-int-to-ptr) */
    ZTK_TRACE(order_changed, NULL, 150, INT_MIN);
    ZTK_TRACE(order_changed, NULL, Shipped, 0);
    ZTK_TRACE(order_packed, size_mm, items, 2);
    ZTK_TRACE(order_packed, size_mm, NULL, 0);
    ZTK_TRACE(label_printed, "fragile, and not this", 7);
    {
        ZTK_TRACE_SCOPE(checkout, -5, 200);
        ZTK_TRACE(wide, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0.5F);
    }
    ZTK_TRACE(spaced, -1, 1);
    ZTK_TRACE(c_array, samples);
    ZTK_TRACE(nothing);
    ZTK_TRACE(wrapped, 6, 1);
}

static void types(void)
{
    static const long longs[] = {-1, 2};
    static const float floats[] = {0.1F, -2};
    static const bool bools[] = {true, false};
    static const enum level levels[] = {Low, High};
    static const char *const words[] = {"one", NULL};
    static const port ports[] = {80, 65535};
    struct point where = {-1, 0};
    struct secret hidden = {1};
    ZTK_TRACE(small, 'A', SCHAR_MIN, UCHAR_MAX, SHRT_MIN, USHRT_MAX, INT_MIN, UINT_MAX, true, L'z');
    ZTK_TRACE(large, -2000000000L, 4000000000UL, LLONG_MIN, ULLONG_MAX, 5, -6);
    ZTK_TRACE(fixed, INT8_MIN, UINT8_MAX, INT16_MIN, UINT16_MAX, INT32_MIN, UINT32_MAX, INT64_MIN, UINT64_MAX);
    for (int i = 0; i < 2; i++)
        ZTK_TRACE(packed, 255, -2, -3, 1.5, 2.5F, i);
    ZTK_TRACE(reals, 0.5F, 1e300, 0.125L);
    ZTK_TRACE(pointers, (void *)0x10, NULL, NULL, NULL); /* NOLINT(performance-no-int-to-ptr) */
    ZTK_TRACE(named, INT64_MIN, INT64_MAX, UINT64_MAX, UINT64_C(1) << 63 | 1, -7);
    ZTK_TRACE(arrays, longs, floats, bools, levels, words, 2);
    ZTK_TRACE(undeclared, 443, 0.5F, (handle)0x20, where, hidden, ports); /* NOLINT(performance-no-int-to-ptr) */
    ZTK_TRACE(keywords, 1, 2, 3, 4);
}

static void exits(void)
{
    int number = 1;
    ZTK_TRACE_EXIT(count, number);
    ZTK_TRACE_EXIT(count, number + 10);
    number = 2;
    ZTK_TRACE(count, 100 * number);
}

static void evaluation(void)
{
    ZTK_TRACE(count, evaluated(1));
    {
        ZTK_TRACE_SCOPE(step, evaluated(2));
        ZTK_TRACE_EXIT(count, evaluated(3));
    }
    printf("has=%d enabled=%d evaluated=%d", ZTK_HAS_TRACEPOINTS, ZTK_TRACE_ENABLED(count) ? 1 : 0, evaluations);
    evaluations = 0;
    if (evaluations == 0)
        ZTK_TRACE_UNCONDITIONAL(count, evaluated(4));
    else
        ZTK_TRACE(count, 5);
    printf(" unconditional=%d\n", evaluations);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point */
static void step(int depth)
{
    ZTK_TRACE_SCOPE(step, depth % 2);
    if (depth > 1)
        step(depth - 1);
}

static void pairs(void)
{
    ZTK_TRACE(call_exit, -1);
    for (int i = 0; i < 3; i++) {
        ZTK_TRACE(call_entry);
        step(2);
        ZTK_TRACE(call_exit, i > 0);
    }
    step(200);
}

static void long_values(void)
{
    enum { SIZE = 100000 };
    static char first[SIZE + 1];
    static int numbers[SIZE];
    for (int i = 0; i < SIZE; i++) {
        first[i] = "\xC3\xA9"[i % 2];
        numbers[i] = i;
    }
    ZTK_TRACE(texts, first, "short", numbers, SIZE, 42);
}

#ifndef _WIN32

static void *count_up(void *unused)
{
    for (int i = 0; i < 20000; i++)
        ZTK_TRACE(count, i);
    return unused;
}

/* 140,000 events: two rounds of two threads, and this one before and on both sides of a fork. */
static void together(void)
{
    pthread_t threads[2];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, count_up, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    count_up(NULL);
    pid_t child = fork();
    count_up(NULL);
    if (child > 0)
        waitpid(child, NULL, 0);
}

static void killed(void)
{
    count_up(NULL);
    raise(SIGKILL);
}

#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"shop", shop},         {"types", types},      {"exits", exits}, {"evaluation", evaluation},
        {"pairs", pairs},       {"long", long_values},
#ifndef _WIN32
        {"together", together}, {"killed", killed},
#endif
    };
    for (int i = 1; i < argc; i++) {
        size_t scene = 0;
        while (strcmp(argv[i], scenes[scene].name) != 0) {
            if (++scene == sizeof scenes / sizeof *scenes)
                return 2;
        }
        scenes[scene].run();
    }
    return 0;
}
