/* A small game loop, for the live tests and the screenshots.
 *
 *   game [FRAMES]      without a number it runs until its standard input closes, and logs each line that it reads */
#include <zonetick.h>
#include <zonetick/pthread.h>

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 2, FRAME_US = 16000, HITCH_EVERY = 150 };

static atomic_bool over;
static pthread_barrier_t jobs_ready, jobs_done;
static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local uint32_t seed = 1;

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double chance(void)
{
    seed = seed * 1664525 + 1013904223;
    return (seed >> 8) / 16777216.0;
}

static void work(double usual_us)
{
    for (double until = now_us() + usual_us * (0.6 + chance() * chance() * 1.6); now_us() < until;) {
    }
}

static void rest(double us)
{
    nanosleep(&(struct timespec){0, (long)(fmax(us, 0) * 1000)}, NULL);
}

#define STEP(name, usual_us) \
    do { \
        ZTK_ZONE(name); \
        work(usual_us); \
    } while (0)

static void physics(int bodies)
{
    ZTK_FUNCTION();
    ZTK_VALUE("bodies", bodies);
    STEP("broad_phase", bodies * 0.6);
    for (int island = 0; island < 3; island++) {
        ZTK_ZONE("solve_island");
        for (int pass = 0; pass < 8; pass++)
            STEP("contacts", bodies * 0.06);
        STEP("integrate", 120);
    }
}

static void load_texture(int frame)
{
    ZTK_FUNCTION();
    ZTK_TEXTF("terrain/cliff_%02d.ktx", frame / HITCH_EVERY);
    ZTK_VALUE("bytes", 22369621);
    ZTK_MESSAGEF_AS(ZTK_SEVERITY_WARNING, ZTK_NO_COLOR, "texture cache miss: loading on the main thread");
    ZTK_MUTEX_LOCK(&assets);
    STEP("read_file", 5000);
    for (int level = 0; level < 5; level++)
        STEP("decode_mip", 9000 >> level);
    STEP("upload", 3000);
    ZTK_MUTEX_UNLOCK(&assets);
}

static void render(int frame, int batches)
{
    ZTK_FUNCTION();
    static char commands[100];
    STEP("cull", 600);
    {
        ZTK_ZONE("shadow_pass");
        for (int cascade = 0; cascade < 4; cascade++)
            STEP("cascade", 240);
    }
    {
        ZTK_ZONE("opaque_pass");
        for (int batch = 0; batch < batches; batch++) {
            ZTK_ZONE("draw_batch");
            if (frame % HITCH_EVERY == 97 && batch == 20)
                load_texture(frame);
            ZTK_ALLOC_NAMED(&commands[batch], 4096, "commands");
            STEP("bind", 8);
            STEP("submit", 30);
        }
    }
    STEP("post_process", 700);
    ZTK_DISCARD("commands");
}

static void update(int bodies)
{
    ZTK_FUNCTION();
    STEP("scripts", 800);
    physics(bodies);
    ZTK_ZONE_COLOR("wait_for_jobs", 0x9AA3B2);
    pthread_barrier_wait(&jobs_done);
}

static void *run_worker(void *name)
{
    ZTK_THREAD_NAME(name);
    seed = (uint32_t)((const char *)name)[7];
    for (;;) {
        pthread_barrier_wait(&jobs_ready);
        if (atomic_load(&over))
            return NULL;
        for (int job = 0; job < 3; job++) {
            ZTK_ZONE("job");
            if (chance() < 0.6)
                STEP("animate", 500);
            else
                STEP("find_path", 650);
        }
        pthread_barrier_wait(&jobs_done);
    }
}

static void *run_audio(void *unused)
{
    ZTK_THREAD_NAME("audio");
    for (; !atomic_load(&over); rest(5000)) {
        ZTK_ZONE("mix");
        ZTK_MUTEX_LOCK(&assets);
        STEP("voices", 300);
        ZTK_MUTEX_UNLOCK(&assets);
        STEP("reverb", 150);
    }
    return unused;
}

static void play_frame(int frame)
{
    double start_us = now_us();
    int bodies = (int)(900 + 500 * sin(frame / 40.0) + 60 * chance());
    int batches = (int)(48 + 14 * sin(frame / 23.0) + 8 * chance());
    {
        ZTK_ZONE("tick");
        STEP("input", 150);
        pthread_barrier_wait(&jobs_ready);
        update(bodies);
        render(frame, batches);
    }
    ZTK_PLOT("bodies", bodies);
    ZTK_PLOT_AS("draw batches", batches, ZTK_PLOT_STEPS, 0xE0913D);
    if (frame % 45 == 0)
        ZTK_MESSAGEF("wave %d spawned, %d bodies in play", frame / 45 + 1, bodies);
    ZTK_ZONE_COLOR("vsync", 0x9AA3B2);
    rest(start_us + (double)FRAME_US - now_us());
}

static bool log_input(void)
{
    char line[200];
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0)
        return true;
    ssize_t size = read(STDIN_FILENO, line, sizeof line);
    if (size > 0)
        ZTK_MESSAGE(line, (size_t)size - 1);
    return size > 0;
}

int main(int argc, char **argv)
{
    long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    ZTK_THREAD_NAME("main");
    pthread_barrier_init(&jobs_ready, NULL, WORKERS + 1);
    pthread_barrier_init(&jobs_done, NULL, WORKERS + 1);
    static char names[WORKERS][12] = {"worker 1", "worker 2"};
    pthread_t threads[WORKERS + 1];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, run_worker, names[i]);
    pthread_create(&threads[WORKERS], NULL, run_audio, NULL);
    for (int frame = 0; frames ? frame < frames : log_input(); frame++) {
        play_frame(frame);
        ZTK_FRAME();
    }
    atomic_store(&over, true);
    pthread_barrier_wait(&jobs_ready);
    for (int i = 0; i <= WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
