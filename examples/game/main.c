/* game [FRAMES]: a frame loop with a job system, a script that runs as a fiber, and a hitch now and then. Catch one:
 *
 *   zonetick record -o game.ztk --keep 1M --save-if 'frame>25ms' -- game */
#include "jobs.h"

#include <zonetick.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 8, MOST_PARTICLES = 80000, SPAWN_EVERY = 64, FRAME_NS = 16666667 };

typedef struct {
    float height, speed;
} particle;

static particle *particles;
static int particle_count;

static void move_batch(int batch)
{
    ZTK_FUNCTION();
    ZTK_VALUE("batch", batch);
    for (int i = particle_count * batch / BATCHES; i < particle_count * (batch + 1) / BATCHES; i++) {
        for (int step = 0; step < 8; step++) {
            particles[i].speed = particles[i].height < 0 ? 9.0F : particles[i].speed - 0.02F;
            particles[i].height += particles[i].speed / 480;
        }
    }
}

static int by_height(const void *a, const void *b)
{
    return (((const particle *)a)->height > ((const particle *)b)->height) -
           (((const particle *)a)->height < ((const particle *)b)->height);
}

/* The hitch: it sorts everything, several times over, in one frame. */
static void spawn_wave(void)
{
    ZTK_FUNCTION_COLOR(ZTK_COLOR_TOMATO);
    int count = particle_count % MOST_PARTICLES + MOST_PARTICLES / 4;
    ZTK_REALLOC_BEGIN(particles);
    particle *grown = realloc(particles, (size_t)count * sizeof *grown);
    ZTK_REALLOC_END(grown, (size_t)count * sizeof *grown);
    if (!grown)
        abort();
    particles = grown;
    particle_count = count;
    for (unsigned pass = 0; pass < 8; pass++) {
        for (int i = 0; i < count; i++)
            particles[i] = (particle){(float)(((unsigned)i + pass) * 2654435761U % 10007) / 100, 0};
        ZTK_ZONE("sort");
        qsort(particles, (size_t)count, sizeof *particles, by_height);
    }
    ZTK_MESSAGEF_AS(ZTK_SEVERITY_INFO, ZTK_COLOR_GOLD, "a wave of %d particles", count);
}

/* A fiber need not have a stack. This one is a state machine, and its zone stays open from frame to frame. */
static void run_script(long frame, long frames)
{
    ZTK_FIBER_ENTER(1, "level script");
    static ztk_zone wave;
    if (frame % SPAWN_EVERY == 0) {
        ZTK_BEGIN(begun, "wave");
        wave = begun;
        spawn_wave();
    }
    if (frame % SPAWN_EVERY == SPAWN_EVERY - 1 || frame == frames - 1)
        ZTK_END(wave);
    ZTK_FIBER_LEAVE();
}

static void draw(void)
{
    ZTK_FUNCTION_COLOR(ZTK_COLOR_STEEL_BLUE);
    static struct {
        int visible;
        char commands[252];
    } arena[BATCHES];
    int visible = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        ZTK_ALLOC_NAMED(&arena[batch], sizeof *arena, "frame arena");
        arena[batch].visible = 0;
        for (int i = batch; i < particle_count; i += BATCHES)
            arena[batch].visible += particles[i].height < 50;
        visible += arena[batch].visible;
    }
    ZTK_PLOT_AS("visible", 100.0 * visible / particle_count, ZTK_UNIT_PERCENT, ZTK_COLOR_SEA_GREEN);
    ZTK_DISCARD("frame arena");
}

static void wait_for_display(void)
{
    ZTK_FUNCTION_COLOR(ZTK_COLOR_GRAY);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    nanosleep(&(struct timespec){0, FRAME_NS - now.tv_nsec % FRAME_NS}, NULL);
}

int main(int argc, char **argv)
{
    long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    ZTK_THREAD_NAME("main");
    jobs_start();
    ZTK_FRAME(); /* start-up ends, and the first frame begins */
    for (long frame = 0; frame < frames; frame++) {
        run_script(frame, frames);
        ZTK_FRAME_BEGIN("physics");
        jobs_run(move_batch, BATCHES);
        ZTK_FRAME_END("physics");
        draw();
        wait_for_display();
        ZTK_FRAME();
    }
    jobs_stop();
    ZTK_FREE(particles);
    free(particles);
    printf("drew %ld frames\n", frames);
    return 0;
}
