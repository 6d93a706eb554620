/* Programs of thousands of sites and many threads. */
#include "subject.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <zonetick/pthread.h>

enum { MOST_SITES = 20000, MOST_THREADS = 256, MOST_DEPTH = 12, CALLEES = 4, NAME_BYTES = 64 };

static ztk_site sites[MOST_SITES];
static char names[MOST_SITES][NAME_BYTES];
static _Atomic long calls[MOST_SITES];
static long site_count, zones_each;

typedef struct {
    uint64_t dice;
    long zones_left;
} caller;

static uint64_t roll(caller *c)
{
    c->dice = c->dice * 6364136223846793005U + 1442695040888963407U;
    return c->dice >> 33;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE void call(caller *c, uint64_t site, int depth)
{
    ztk_zone zone = ztk_zone_begin(&sites[site], &zone);
    atomic_fetch_add_explicit(&calls[site], 1, memory_order_relaxed);
    c->zones_left--;
    if (roll(c) % 2000 == 0)
        ZTK_TEXT("now and then", 12);
    for (uint64_t children = depth + 1 < MOST_DEPTH ? roll(c) % 3 : 0; children > 0 && c->zones_left > 0; children--)
        call(c, (site * 7 + 1 + roll(c) % CALLEES) % (uint64_t)site_count, depth + 1);
    ztk_zone_end(zone);
}

static void *call_at_random(void *context)
{
    caller own = *(caller *)context;
    while (own.zones_left > 0)
        call(&own, roll(&own) % (uint64_t)site_count, 0);
    return NULL;
}

/* SITES THREADS ZONES-EACH [FILE]. Site n, on line n + 1, calls those from 7n + 1 to 7n + 4. The threads start once the
 * file is there. How often each line ran goes to calls.json. */
SCENE(wide)
{
    site_count = number(arguments[0]);
    long thread_count = number(arguments[1]);
    zones_each = number(arguments[2]);
    EXPECT(site_count <= MOST_SITES && thread_count <= MOST_THREADS);
    for (long i = 0; i < site_count; i++) {
        snprintf(names[i], NAME_BYTES, "engine::subsystem::component<long_argument>::%ld", i);
        sites[i] = (ztk_site){0, (uint32_t)i + 1, 0, names[i], "call", __FILE__, NULL};
    }
    ZTK_MESSAGE("ready", 5);
    if (arguments[3])
        await(arguments[3]);
    static caller callers[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < thread_count; i++) {
        callers[i] = (caller){(uint64_t)i, zones_each};
        threads[i] = start_thread(call_at_random, &callers[i]);
    }
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    int file = creat("calls.json", 0666);
    for (long i = 0; i < site_count; i++)
        EXPECT(dprintf(file, "%s%ld%s", i ? "," : "[", calls[i], i + 1 < site_count ? "" : "]\n") > 0);
    return 0;
}

/* When "go" appears, a loop of short zones, which takes next to no time unless it waits; and then a sleep. */
SCENE(waiting_loop)
{
    announce("started");
    await("go");
    {
        ZTK_ZONE("loop");
        work(20000);
    }
    ZTK_ZONE("sleep");
    sleep_ms(300);
    return 0;
}

/* ---- Events whose order across threads matters ---- */

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static long takers, turns_taken;

static void *take_turns(void *unused)
{
    for (long i = 0; i < zones_each; i++) {
        ZTK_ZONE("step");
        ZTK_MUTEX_LOCK_NAMED(&turn, "turn");
        /* Its zone ends on whichever thread comes next. */
        static ztk_site site = {.name = "in fiber"};
        static ztk_zone zone;
        ZTK_FIBER_ENTER(1, "baton");
        if (turns_taken++ > 0)
            ztk_zone_end(zone);
        zone = ztk_zone_begin(&site, NULL);
        if (turns_taken == zones_each * takers)
            ztk_zone_end(zone);
        ZTK_FIBER_LEAVE();
        ZTK_FRAME();
        /* Most of a pool of 8 MiB is then full. */
        if (turns_taken == 50000)
            announce("full");
        ZTK_MUTEX_UNLOCK(&turn);
    }
    return unused;
}

/* THREADS ROUNDS-EACH wait|kill. When "go" appears, the threads take turns at a lock, a fiber and the frame. */
SCENE(crowd)
{
    takers = number(arguments[0]);
    zones_each = number(arguments[1]);
    ZTK_ZONE("main");
    ZTK_MESSAGE("ready", 5);
    await("go");
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < takers; i++)
        threads[i] = start_thread(take_turns, NULL);
    for (long i = 0; i < takers; i++)
        pthread_join(threads[i], NULL);
    if (strcmp(arguments[2], "kill") == 0)
        raise(SIGKILL);
    await("end");
    return 0;
}
