/* The cost of a tracepoint with three integers, for whichever back end its header was generated for.
 *
 *   tracepoints counting|random COUNT
 *
 * Prints the wall nanoseconds for each. Counting gives a sequence number, a size below 1,000 and one of 16 kinds;
 * random gives 96 bits that no recorder can compress. */
#define ZTK_TRACE_DEFINE
#include "three_tracepoints.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static __attribute__((noinline)) void counting(uint64_t i)
{
    ZTK_TRACE(three, (int)i, (int)(i * 7 % 1000), (int)(i % 16));
}

static __attribute__((noinline)) void scattered(uint64_t i)
{
    uint64_t bits = i * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    uint64_t more = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    ZTK_TRACE(three, (int)(bits >> 32), (int)(more >> 32), (int)(more ^ more >> 32));
}

static double now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

int main(int argc, char **argv)
{
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    if (count == 0) {
        fprintf(stderr, "usage: tracepoints counting|random COUNT\n");
        return 2;
    }
    void (*fire)(uint64_t) = strcmp(argv[1], "random") == 0 ? scattered : counting;
    double start_ns = now_ns();
    for (uint64_t i = 0; i < count; i++)
        fire(i);
    printf("%.2f\n", (now_ns() - start_ns) / (double)count);
    return 0;
}
