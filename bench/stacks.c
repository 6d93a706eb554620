/* The cost of call stacks, and of being sampled.
 *
 *   stacks KIND COUNT      KIND: frames | unwind | work | switches
 *
 * Prints the wall nanoseconds for each of: a zone with a stack 8 deep, by frame pointers or by the unwinder; a step of
 * arithmetic as deep; or a round trip between two threads. */
#include <zonetick.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { DEPTH = 8 };

static NOINLINE void zone(int depth)
{
    ZTK_ZONE_STACK("zone", depth);
}

static void by_frames(uint64_t count)
{
    while (count-- > 0)
        zone(DEPTH);
}

static void by_unwinder(uint64_t count)
{
    while (count-- > 0)
        zone(DEPTH | ZTK_UNWIND);
}

static void work(uint64_t count)
{
    static volatile uint64_t result = 1;
    uint64_t value = result;
    while (count-- > 0)
        value = (value ^ value >> 7) * 3;
    result = value;
}

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) {
    }
    return unused;
}

static void switches(uint64_t count)
{
    pthread_t thread;
    if (pipe(there) != 0 || pipe(back) != 0 || pthread_create(&thread, NULL, echo, NULL) != 0)
        abort();
    for (char byte = 0; count > 0 && write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;)
        count--;
    close(there[1]);
    pthread_join(thread, NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): for the depth */
static NOINLINE void descend(int levels, void (*run)(uint64_t), uint64_t count)
{
    if (levels > 0)
        descend(levels - 1, run, count);
    else
        run(count);
}

static double now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(uint64_t);
    } kinds[] = {{"frames", by_frames}, {"unwind", by_unwinder}, {"work", work}, {"switches", switches}};
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    for (size_t kind = 0; count > 0 && kind < sizeof kinds / sizeof kinds[0]; kind++) {
        if (strcmp(argv[1], kinds[kind].name) != 0)
            continue;
        double start_ns = now_ns();
        descend(DEPTH, kinds[kind].run, count);
        printf("%.5f\n", (now_ns() - start_ns) / (double)count);
        return 0;
    }
    fprintf(stderr, "usage: stacks KIND COUNT\n");
    return 2;
}
