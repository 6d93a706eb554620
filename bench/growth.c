/* growth SHAPE N: a trace that is large in one dimension. It has N of that, and in each shape a zone named "work". */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <zonetick.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEP_ZONES = 150000, TEXT_BYTES = 4000, MOST_THREADS = 4096, TURNS = 10, NAME_BYTES = 32 };

static long count;

/* Nothing is there: the address only tells a lock or a block from the others. */
static const void *address(long number)
{
    return (const void *)(0x10000000 + (uintptr_t)number * 48); /* NOLINT(performance-no-int-to-ptr) */
}

static void sites(long i)
{
    static ztk_site *all;
    char *name = malloc(NAME_BYTES);
    if (!name || (!all && !(all = calloc((size_t)count, sizeof *all))))
        abort();
    snprintf(name, NAME_BYTES, "function_%ld", i);
    all[i] = (ztk_site){0, 1, 0, name, name, "growth.c", NULL};
    for (int k = 0; k < 5; k++) {
        ztk_zone zone = ztk_zone_begin(&all[i], &zone);
        for (volatile int j = 0; j < k * k * 30; j++) {
        }
        ztk_zone_end(zone);
    }
}

static pthread_barrier_t turn;

/* At each turn half of the threads share a lock, and the other half wait for them. */
static void *take_turns(void *number)
{
    for (int i = 0; i < TURNS; i++) {
        ZTK_ZONE("work");
        int reads = (*(const long *)number + i) % 2 == 0;
        if (reads)
            ZTK_LOCK_OBTAINED_SHARED(&turn, "table");
        else
            ZTK_LOCK_WAITING(&turn, "table");
        pthread_barrier_wait(&turn);
        if (!reads)
            ZTK_LOCK_OBTAINED_SHARED(&turn, "table");
        ZTK_LOCK_RELEASING(&turn, "table");
    }
    return NULL;
}

static void threads(long i)
{
    static pthread_t started[MOST_THREADS];
    static long numbers[MOST_THREADS];
    if (i == 0)
        pthread_barrier_init(&turn, NULL, (unsigned)count);
    if (i == MOST_THREADS)
        abort();
    numbers[i] = i;
    if (pthread_create(&started[i], NULL, take_turns, &numbers[i]) != 0)
        abort();
    for (long each = 0; i == count - 1 && each < count; each++)
        pthread_join(started[each], NULL);
}

static void descend(long levels) /* NOLINT(misc-no-recursion) */
{
    ZTK_ZONE("deep");
    if (levels > 1)
        descend(levels - 1);
}

/* There are as many zones at any depth. */
static void depth(long i)
{
    if (i < DEEP_ZONES / count)
        descend(count);
}

static void locks(long i)
{
    ZTK_LOCK_OBTAINED(address(i), "object");
    ZTK_LOCK_RELEASING(address(i), "object");
}

static void requests(long i)
{
    ZTK_LINK((uint64_t)i / 2);
}

static void blocks(long i)
{
    ZTK_ALLOC(address(i), 16);
}

static void text(long i)
{
    static char words[TEXT_BYTES];
    memset(words, 'a', sizeof words);
    words[snprintf(words, sizeof words, "%ld", i)] = ' ';
    ZTK_TEXT(words, sizeof words);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(long i);
        int each_in_a_zone;
    } shapes[] = {{"sites", sites, 0},       {"threads", threads, 0}, {"depth", depth, 0}, {"locks", locks, 0},
                  {"requests", requests, 1}, {"blocks", blocks, 0},   {"text", text, 1}};
    count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t s = 0; count > 0 && s < sizeof shapes / sizeof *shapes; s++) {
        if (strcmp(argv[1], shapes[s].name) != 0)
            continue;
        for (long i = 0; i < count;) {
            ZTK_ZONE("work");
            do
                shapes[s].step(i++);
            while (i < count && !shapes[s].each_in_a_zone);
        }
        return 0;
    }
    fprintf(stderr, "usage: growth sites|threads|depth|locks|requests|blocks|text N\n");
    return 2;
}
