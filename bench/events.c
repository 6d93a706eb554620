/* The cost of events other than plain zones, each in a loop of its own.
 *
 *   events KIND COUNT      KIND: text | plot | message | name
 *
 * Prints the wall nanoseconds for each. Built with ZONETICK_ENABLE, or as C++ with TRACY_ENABLE. */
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
#else
#include <zonetick.h>
#define ZONE_WITH_TEXT(text, size) \
    ZTK_ZONE("text"); \
    ZTK_TEXT(text, size)
#define ZONE_NAMED(text, size) ZTK_ZONE_DYNAMIC(text, size)
#define PLOT(value) ZTK_PLOT("plot", value)
#define MESSAGE(text, size) ZTK_MESSAGE(text, size)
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
        void (*emit)(uint64_t);
    } kinds[] = {{"text", zone_with_text}, {"plot", plot}, {"message", message}, {"name", zone_named}};

    for (int i = 0; i < TEXTS; i++)
        snprintf(texts[i], sizeof texts[i], "assets/levels/forest/tile%03d.png", i * 7);
    uint64_t count = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    for (size_t kind = 0; count > 0 && kind < sizeof kinds / sizeof kinds[0]; kind++) {
        if (strcmp(argv[1], kinds[kind].name) != 0)
            continue;
        double start_ns = now_ns();
        for (uint64_t i = 0; i < count; i++)
            kinds[kind].emit(i);
        printf("%.2f\n", (now_ns() - start_ns) / (double)count);
        return 0;
    }
    fprintf(stderr, "usage: events text|plot|message|name COUNT\n");
    return 2;
}
