/* Call trees over any number of sites, which are made at run time so that the program's code is the same for all.
 *
 *   sites ZONES THREADS SITES
 *
 * The threads share ZONES evenly. Prints the wall nanoseconds per zone of the whole run. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zonetick.h>

enum { MAX_THREADS = 256, MAX_SITES = 1 << 16, MAX_DEPTH = 16, NAME_BYTES = 96 };

static ztk_site sites[MAX_SITES];
static char names[MAX_SITES][NAME_BYTES];
static uint64_t site_count;

typedef struct {
    uint64_t zones_left, random;
    char own_cache_line[112];
} worker;

static uint64_t next_random(worker *w)
{
    return (w->random = w->random * 6364136223846793005U + 1442695040888963407U) >> 32;
}

/* NOLINTNEXTLINE(misc-no-recursion): its depth is bounded */
static void call(worker *w, uint64_t site, int depth)
{
    ztk_zone zone = ztk_zone_begin(&sites[site], &zone);
    w->zones_left--;
    for (uint64_t i = site % 24 + next_random(w) % 8; i > 0; i--)
        next_random(w);
    for (uint64_t i = depth < MAX_DEPTH ? next_random(w) % 3 : 0; i > 0 && w->zones_left > 0; i--)
        call(w, (site * 7 + 1 + next_random(w) % 5) % site_count, depth + 1);
    ztk_zone_end(zone);
}

static void *run(void *argument)
{
    worker *w = argument;
    while (w->zones_left > 0)
        call(w, next_random(w) % site_count, 0);
    return NULL;
}

static double now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

int main(int argc, char **argv)
{
    uint64_t zones = argc == 4 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t count = argc == 4 ? strtoull(argv[2], NULL, 10) : 0;
    site_count = argc == 4 ? strtoull(argv[3], NULL, 10) : 0;
    if (zones == 0 || count - 1 >= MAX_THREADS || site_count - 1 >= MAX_SITES) {
        fprintf(stderr, "usage: sites ZONES THREADS SITES\n");
        return 2;
    }
    for (uint32_t i = 0; i < site_count; i++) {
        snprintf(names[i], NAME_BYTES, "engine::subsystem_%u::Component<Allocator>::update_%u", i / 64, i);
        sites[i] = (ztk_site){.line = i + 1, .name = names[i], .function = names[i], .file = __FILE__};
    }
    static worker workers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    double start_ns = now_ns();
    for (uint64_t i = 0; i < count; i++) {
        workers[i] = (worker){.zones_left = zones / count, .random = i};
        if (pthread_create(&threads[i], NULL, run, &workers[i]) != 0)
            return 1;
    }
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%.2f\n", (now_ns() - start_ns) / (double)zones);
    return 0;
}
