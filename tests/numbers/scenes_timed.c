/* Scenes of `timed`, for explain, check and diff. Time passes only when they say so: record with
 * ZONETICK_CLOCK=monotonic. */
#include "../programs/subject.h"
#include "../programs/virtual_clock.h"

#include <signal.h>

#define US UINT64_C(1000)

ZTK_COUNTER(cache_hit);
ZTK_COUNTER(cache_miss);

static uint64_t origin_ns;

/* Ahead of the real clock, which the recording began by. */
static void stop_the_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    virtual_ns = origin_ns = ((uint64_t)now.tv_sec + 100) * 1000000 * US;
}

#define SPEND(name, ns) \
    do { \
        ZTK_ZONE(name); \
        virtual_ns += (ns); \
    } while (0)

static void request(int reads, uint64_t own_ns)
{
    ZTK_ZONE("request");
    SPEND("parse", 100 * US);
    {
        ZTK_ZONE("query");
        SPEND("plan", 50 * US);
        for (int i = 0; i < reads; i++)
            SPEND("read", 200 * US);
        virtual_ns += 50 * US;
    }
    virtual_ns += own_ns;
}

/* A request takes 500 us. Of 400, three take 10.3 ms for reading 50 times, and one 6.4 ms in no phase. */
SCENE(requests)
{
    stop_the_clock();
    for (int i = 0; i < 400; i++) {
        ZTK_COUNT(cache_hit);
        request(i % 100 == 50 && i < 300 ? 50 : 1, i == 399 ? 6000 * US : 100 * US);
    }
    return 0;
}

/* The n-th takes n us, and they come in another order. */
SCENE(spread)
{
    stop_the_clock();
    for (uint64_t i = 0; i < 1000; i++)
        SPEND("std::map<a, b>::find", (i * 37 % 1000 + 1) * US);
    return 0;
}

static int outer_lock, inner_lock;

static void *hold_inner(void *unused)
{
    virtual_ns = origin_ns + 1000 * US;
    ZTK_THREAD_NAME("logger");
    ZTK_LOCK_OBTAINED(&inner_lock, "log");
    virtual_ns += 20000 * US;
    ZTK_LOCK_RELEASING(&inner_lock, "log");
    return unused;
}

static void *hold_outer(void *chained)
{
    virtual_ns = origin_ns + 9000 * US;
    ZTK_THREAD_NAME("compactor");
    ZTK_ZONE("compact");
    ZTK_LOCK_OBTAINED(&outer_lock, "table");
    if (chained) {
        ZTK_LOCK_WAITING(&inner_lock, "log");
        virtual_ns += 12000 * US;
        ZTK_LOCK_OBTAINED(&inner_lock, "log");
        ZTK_LOCK_RELEASING(&inner_lock, "log");
    } else {
        SPEND("fsync", 12000 * US);
    }
    virtual_ns += 1000 * US;
    ZTK_LOCK_RELEASING(&outer_lock, "table");
    return NULL;
}

/* The eleventh lookup begins at 10 ms, and waits for a lock that is held until 22 ms and handed over 0.5 ms later. */
SCENE(lock_wait)
{
    stop_the_clock();
    pthread_join(start_thread(hold_inner, NULL), NULL);
    pthread_join(start_thread(hold_outer, arguments[0]), NULL);
    for (int i = 0; i < 20; i++) {
        ZTK_ZONE("lookup");
        ZTK_ZONE("probe");
        if (i == 10) {
            ZTK_LOCK_WAITING(&outer_lock, "table");
            virtual_ns += 12500 * US;
            ZTK_LOCK_OBTAINED(&outer_lock, "table");
            ZTK_LOCK_RELEASING(&outer_lock, "table");
        }
        virtual_ns += 1000 * US;
    }
    return 0;
}

/* On a thread that is not the main one, inside a zone that spans them all. Each frame is marked inside "present". */
static void *draw_frames(void *unused)
{
    virtual_ns = origin_ns;
    ZTK_THREAD_NAME("game");
    ZTK_ZONE("run");
    ZTK_FRAME_BEGIN("frame");
    for (int i = 0; i < 10; i++) {
        {
            ZTK_ZONE("update");
            SPEND("physics", i == 4 ? 22000 * US : 2000 * US);
        }
        virtual_ns += 1000 * US;
        ZTK_ZONE("present");
        virtual_ns += 3000 * US;
        ZTK_FRAME();
        virtual_ns += 500 * US;
    }
    return unused;
}

SCENE(frames)
{
    stop_the_clock();
    ZTK_THREAD_NAME("loader");
    pthread_join(start_thread(draw_frames, NULL), NULL);
    virtual_ns += 1000 * US;
    SPEND("load", 2000 * US);
    SPEND("frame", 1 * US);
    return 0;
}

static void *run_elsewhere(void *unused)
{
    virtual_ns = origin_ns;
    ZTK_FIBER_ENTER(2, "elsewhere");
    SPEND("not ours", 5000 * US);
    ZTK_FIBER_LEAVE();
    return unused;
}

/* In each frame of 3 ms, a fiber runs for 1 ms inside a zone that it keeps open. In the fourth it spawns for 20 ms. */
SCENE(frames_with_fibers)
{
    stop_the_clock();
    pthread_join(start_thread(run_elsewhere, NULL), NULL);
    ZTK_FRAME_BEGIN("frame");
    ztk_site site = {0, __LINE__, 0, "script", "f", "f.c", NULL};
    ztk_zone script = 0;
    for (int i = 0; i < 10; i++) {
        SPEND("update", 1000 * US);
        ZTK_FIBER_ENTER(1, "level");
        script = i == 0 ? ztk_zone_begin(&site, NULL) : script;
        virtual_ns += 1000 * US;
        if (i == 3)
            SPEND("spawn", 20000 * US);
        if (i == 9)
            ztk_zone_end(script);
        ZTK_FIBER_LEAVE();
        virtual_ns += 1000 * US;
        ZTK_FRAME();
    }
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void descend(int levels)
{
    ZTK_ZONE("descend");
    virtual_ns += 10 * US;
    if (levels > 1)
        descend(levels - 1);
}

/* A call of many blocks, recursion, names of all sorts, and a call that hangs. */
SCENE(odd_calls)
{
    stop_the_clock();
    for (int i = 0; i < 2; i++) {
        ZTK_ZONE("long");
        for (int j = 0; j < 100000; j++)
            SPEND("tiny", 10);
        descend(3);
    }
    {
        ZTK_ZONE("<b>|*@a&\"\033[31m");
        for (int i = 0; i < 30; i++) {
            char name[16];
            ZTK_ZONE_DYNAMIC(name, (size_t)snprintf(name, sizeof name, "\033part %d", i));
            virtual_ns += (uint64_t)(i + 1) * US;
        }
    }
    SPEND("hangs", US);
    ZTK_ZONE("hangs");
    ZTK_ZONE("never ends");
    SPEND("last", 5000 * US);
    exit(0);
}

static void spend_at(ztk_site *site, uint64_t ns)
{
    ztk_zone zone = ztk_zone_begin(site, NULL);
    virtual_ns += ns;
    ztk_zone_end(zone);
}

/* build NOISE_PERCENT [new]. The new build is from another folder, and its lines have moved. Its "hash" takes half as
 * long again, but only under "save"; it has "verify" for "legacy"; and it misses the cache. */
SCENE(build)
{
    bool is_new = arguments[1] != NULL;
    uint64_t scale = (uint64_t)(100 + number(arguments[0])) * US / 100;
    ztk_site moved = {0, is_new ? 70 : 50, 0, "moved", "f", is_new ? "/new/a.c" : "/old/a.c", NULL};
    ztk_site namesake = {0, 50, 0, "moved", "g", "b.c", NULL};
    stop_the_clock();
    for (int i = 0; i < 10; i++) {
        spend_at(&moved, 10 * scale);
        spend_at(&namesake, 70 * scale);
        for (int saving = 0; saving < 2; saving++) {
            ZTK_ZONE_DYNAMIC(saving ? "save" : "load", 4);
            SPEND("hash", (saving && is_new ? 150 : 100) * scale);
        }
        ZTK_ZONE_DYNAMIC(is_new ? "verify" : "legacy", 6);
        virtual_ns += scale;
        if (is_new)
            ZTK_COUNT(cache_miss);
        else
            ZTK_COUNT(cache_hit);
    }
    return 0;
}

/* stalled US STALL_US. Each of 20 jobs hashes for that long, and the system stalls one of them. */
SCENE(stalled)
{
    stop_the_clock();
    for (int i = 0; i < 20; i++) {
        ZTK_ZONE("job");
        SPEND("steady", 10 * US);
        SPEND("hash", (uint64_t)(number(arguments[0]) + (i == 7 ? number(arguments[1]) : 0)) * US);
    }
    return 0;
}

/* hanging CALLS. So many calls of 1 us finish, and the next has run for 5 ms when the program ends. */
SCENE(hanging)
{
    stop_the_clock();
    SPEND("start", US);
    for (int i = 0; i < number(arguments[0]); i++)
        SPEND("call", US);
    ZTK_ZONE("call");
    SPEND("last", 5000 * US);
    exit(0);
}

/* Leaves a child in a session of its own, which ignores what it can. Each writes its id. */
SCENE(never_exits)
{
    work(1);
    signal(SIGTERM, SIG_IGN);
    if (fork() == 0)
        setsid();
    printf("%d\n", (int)getpid());
    fflush(stdout);
    await("never");
    return 0;
}

SCENE(too_deep)
{
    descend(16500);
    return 0;
}

/* These two run by the real clock, for 30 ms of processor time each. */
#define BURNER(name) \
    static NOINLINE void name(void) \
    { \
        static volatile unsigned own; \
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC * 30 / 1000;) { \
            for (int i = 0; i < 200000; i++) \
                own += __LINE__; \
        } \
    }
BURNER(marked_loop)
BURNER(unmarked_loop)

SCENE(busy_frames)
{
    ZTK_ZONE("main");
    for (int i = 0; i < 3; i++) {
        unmarked_loop();
        ZTK_ZONE("marked");
        marked_loop();
        ZTK_FRAME();
    }
    return 0;
}

static void play_zone(char ***words);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the script */
static void play_steps(char ***words)
{
    while (**words) {
        const char *word = *(*words)++;
        if (*word == ')')
            return;
        long number = strtol(word + (*word > '9' || *word < '0'), NULL, 10);
        if (*word == '(') {
            play_zone(words);
        } else if (*word == '!') {
            ZTK_BEGIN(never_ended, "early return");
            virtual_ns += (uint64_t)number * US;
            if (number < 1000)
                ZTK_END(never_ended);
        } else if (*word == '+') {
            while (number-- > 0)
                ZTK_COUNT(cache_miss);
        } else if (*word == '=') {
            ZTK_VALUE("rows", number);
        } else if (*word == '~') {
            ZTK_PLOT("queue", number);
        } else if (*word == '|') {
            ZTK_FRAME();
        } else if (*word == '.') {
            ZTK_MESSAGE_LITERAL("the end");
            _exit((int)number);
        } else {
            virtual_ns += (uint64_t)number * US;
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static void play_zone(char ***words)
{
    const char *name = (*words)[-1] + 1;
    ZTK_ZONE_DYNAMIC(name, strlen(name));
    play_steps(words);
}

/* WORD...: `(name` begins a zone and `)` ends it; a number spends microseconds; !N is a call of N us that skips its end
 * if it takes a millisecond; +N counts, =N is a value, ~N a plot's point, | a frame mark, and .N exits at once. */
SCENE(script)
{
    stop_the_clock();
    play_steps(&arguments);
    return 0;
}
