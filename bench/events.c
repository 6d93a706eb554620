/* The cost of events other than plain zones, each in a loop of its own.
 *
 *   events KIND COUNT [THREADS]      KIND: text | plot | message | name | memory | lock | fiber | fibers
 *
 * Prints the wall nanoseconds for each, of the slowest thread. Threads share nothing. Built with ZONETICK_ENABLE, or as
 * C++ with TRACY_ENABLE. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(TRACY_ENABLE)
#include <tracy/Tracy.hpp>
#define ZONE_WITH_TEXT(text, size) \
    ZoneScopedN("text"); \
    ZoneText(text, size)
#define ZONE_NAMED(text, size) \
    ZoneScoped; \
    ZoneName(text, size)
#define PLOT(value) TracyPlot("plot", value)
#define MESSAGE(text, size) TracyMessage(text, size)
#define ALLOC(pointer, size) TracyAlloc(pointer, size)
#define FREE(pointer) TracyFree(pointer)
#include <mutex>
#define LOCK_AND_UNLOCK() \
    static thread_local TracyLockable(std::mutex, mutex); \
    mutex.lock(); \
    mutex.unlock()
#define IN_FIBER(id) (void)(id)
#else
#include <zonetick/pthread.h>
#define ZONE_WITH_TEXT(text, size) \
    ZTK_ZONE("text"); \
    ZTK_TEXT(text, size)
#define ZONE_NAMED(text, size) ZTK_ZONE_DYNAMIC(text, size)
#define PLOT(value) ZTK_PLOT("plot", value)
#define MESSAGE(text, size) ZTK_MESSAGE(text, size)
#define ALLOC(pointer, size) ZTK_ALLOC(pointer, size)
#define FREE(pointer) ZTK_FREE(pointer)
#define LOCK_AND_UNLOCK() \
    static _Thread_local pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; \
    ZTK_MUTEX_LOCK(&mutex); \
    ZTK_MUTEX_UNLOCK(&mutex)
#define IN_FIBER(id) ZTK_FIBER_ENTER(id, "fiber")
#endif

#define NOINLINE __attribute__((noinline))

/* Texts take turns, so that compressing them is not too easy. */
enum { TEXT_BYTES = 32, TEXTS = 64 };
static char texts[TEXTS][TEXT_BYTES + 1];

static NOINLINE void zone_with_text(uint64_t i)
{
    ZONE_WITH_TEXT(texts[i % TEXTS], TEXT_BYTES);
}

static NOINLINE void zone_named(uint64_t i)
{
    ZONE_NAMED(texts[i % TEXTS], TEXT_BYTES);
}

static NOINLINE void plot(uint64_t i)
{
    PLOT((double)i);
}

static NOINLINE void message(uint64_t i)
{
    MESSAGE(texts[i % TEXTS], TEXT_BYTES);
}

/* The marks alone, without an allocator's own time. */
static NOINLINE void memory(uint64_t i)
{
    static __thread char heap[TEXTS][16];
    ALLOC(heap[i % TEXTS], 16 + i % 256);
    FREE(heap[i % TEXTS]);
}

static NOINLINE void lock(uint64_t i)
{
    (void)i;
    LOCK_AND_UNLOCK();
}

static uint64_t fiber_count = 1;

/* A switch, and a zone with text. */
static NOINLINE void fiber(uint64_t i)
{
    IN_FIBER(i % fiber_count);
    zone_with_text(i);
}

static double now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

typedef struct {
    void (*emit)(uint64_t);
    uint64_t count;
    double each_ns;
} loop;

static void *run(void *argument)
{
    loop own = *(loop *)argument;
    double start_ns = now_ns();
    for (uint64_t i = 0; i < own.count; i++)
        own.emit(i);
    ((loop *)argument)->each_ns = (now_ns() - start_ns) / (double)own.count;
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*emit)(uint64_t);
        uint64_t fibers;
    } kinds[] = {{"text", zone_with_text, 1}, {"plot", plot, 1}, {"message", message, 1}, {"name", zone_named, 1},
                 {"memory", memory, 1},       {"lock", lock, 1}, {"fiber", fiber, 10},    {"fibers", fiber, 10000}};

    for (int i = 0; i < TEXTS; i++)
        snprintf(texts[i], sizeof texts[i], "assets/levels/forest/tile%03d.png", i * 7);
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    int threads = argc > 3 && strcmp(argv[3], "2") == 0 ? 2 : 1;
    for (size_t kind = 0; count > 0 && kind < sizeof kinds / sizeof kinds[0]; kind++) {
        if (strcmp(argv[1], kinds[kind].name) != 0)
            continue;
        fiber_count = kinds[kind].fibers;
        loop loops[2] = {{kinds[kind].emit, count, 0}, {kinds[kind].emit, count, 0}};
        pthread_t running[2];
        for (int i = 0; i < threads; i++)
            pthread_create(&running[i], NULL, run, &loops[i]);
        for (int i = 0; i < threads; i++)
            pthread_join(running[i], NULL);
        printf("%.2f\n", loops[0].each_ns > loops[1].each_ns ? loops[0].each_ns : loops[1].each_ns);
        return 0;
    }
    fprintf(stderr, "usage: events KIND COUNT [1|2]\n");
    return 2;
}
