/* player SEED STEPS START-NS: acts a script out with the real client, each thread on a clock of its own. */
#include "../programs/virtual_clock.h"
#include "script.h"

#include <zonetick.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const step *steps;
static size_t step_count;
static uint64_t start_ns;
static char names[2][SCRIPT_NAMES][8];
static ztk_site zone_sites[SCRIPT_NAMES], plot_sites[SCRIPT_NAMES];

/* Every other name is given at run time. */
static ztk_zone begin(uint32_t number)
{
    static ztk_site named_later = {0, 1, 0, NULL, "", "", NULL};
    char name[16];
    size_t size = (size_t)snprintf(name, sizeof name, "z%u", number);
    return number % 2 ? ztk_zone_begin_dynamic(&named_later, NULL, name, size)
                      : ztk_zone_begin(&zone_sites[number], NULL);
}

static void *play(void *number)
{
    uint32_t thread = *(const uint32_t *)number;
    char name[16];
    snprintf(name, sizeof name, "thread%u", thread);
    virtual_ns = start_ns; /* so that a wait for a first chunk takes no time either */
    ZTK_THREAD_NAME(name);
    ztk_zone open[SCRIPT_DEPTH] = {0};
    size_t depth = 0;
    for (const step *s = steps; s < steps + step_count; s++) {
        if (s->thread != thread)
            continue;
        virtual_ns = start_ns + s->time_ns;
        if (s->kind == STEP_BEGIN)
            open[depth++] = begin(s->number);
        else if (s->kind == STEP_END && depth > 0)
            ztk_zone_end(open[--depth]);
        else if (s->kind == STEP_TEXT)
            ZTK_TEXTF("t%u", s->number);
        else if (s->kind == STEP_VALUE)
            ZTK_VALUE("key", s->number);
        else if (s->kind == STEP_PLOT)
            ztk_plot(&plot_sites[s->number], s->real);
        else
            ZTK_MESSAGEF("m%u", s->number);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    step_count = strtoul(argv[2], NULL, 10);
    steps = write_script(strtoull(argv[1], NULL, 10), step_count);
    start_ns = strtoull(argv[3], NULL, 10);
    for (uint32_t i = 0; i < SCRIPT_NAMES; i++) {
        snprintf(names[0][i], sizeof names[0][i], "z%u", i);
        snprintf(names[1][i], sizeof names[1][i], "p%u", i);
        zone_sites[i] = (ztk_site){0, 1, 0, names[0][i], "", "", NULL};
        plot_sites[i] = (ztk_site){0, 1, 0, names[1][i], "", "", NULL};
    }
    static uint32_t numbers[SCRIPT_THREADS] = {0, 1, 2, 3};
    pthread_t threads[SCRIPT_THREADS];
    for (size_t i = 0; i < SCRIPT_THREADS; i++)
        pthread_create(&threads[i], NULL, play, &numbers[i]);
    for (size_t i = 0; i < SCRIPT_THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
