/* A game of 100 frames in which every time is known. Record it with ZONETICK_CLOCK=monotonic.
 *
 * Frame i is an update of 500 ns of its own; physics of 1,000 x (1 + i % 4); and a render of 2,000. In frames 42 and
 * 70, the render also loads an asset. */
#include "../programs/virtual_clock.h"

#include <zonetick.h>

#include <string.h>

ZTK_COUNTER(renders);
ZTK_COUNTER(crashes);

static char heap[100][64];

static void load(const char *asset, uint64_t takes_ns)
{
    ZTK_ZONE("load");
    ZTK_TEXT(asset, strlen(asset));
    ZTK_MESSAGEF("cache miss: %s", asset);
    virtual_ns += takes_ns;
}

static void physics(int frame)
{
    ZTK_ZONE("physics");
    ZTK_VALUE("bodies", 10 * (1 + frame % 4));
    ZTK_ALLOC(heap[frame], sizeof heap[frame]);
    virtual_ns += 1000 * (uint64_t)(1 + frame % 4);
    if (frame % 10 != 0)
        ZTK_FREE(heap[frame]);
}

static void render(int frame)
{
    ZTK_ZONE("render");
    ZTK_COUNT(renders);
    virtual_ns += 1000;
    if (frame == 42)
        load("boss.png", 50000);
    if (frame == 70)
        load("tile.png", 5000);
    virtual_ns += 1000;
}

static void update(int frame)
{
    ZTK_ZONE("update");
    virtual_ns += 250;
    ZTK_PLOT("queue", frame);
    physics(frame);
    render(frame);
    virtual_ns += 250;
}

int main(void)
{
    ZTK_THREAD_NAME("main");
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    virtual_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    ZTK_MESSAGE_LITERAL("starting");
    for (int frame = 0; frame < 100; frame++) {
        ZTK_FRAME_BEGIN("frame");
        update(frame);
        ZTK_FRAME_END("frame");
    }
    return 0;
}
