/* Writes traces of large and awkward programs, to standard output.
 *
 *   cases paths|holders|fiber|names|sites|deep|headers
 *   cases long ZONES */
#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TREE_DEPTH = 16, SITES = 20000, THREADS = 40, HEADERS = 300 };

/* NOLINTNEXTLINE(misc-no-recursion): the depth is fixed */
static void add_branches(script *s, track_builder *b, unsigned depth)
{
    for (int side = 0; side < 2 && depth > 0; side++) {
        ztk_builder_open(b, script_site(s, side ? "right" : "left"), 0, b->last_ns + 50);
        add_branches(s, b, depth - 1);
        ztk_builder_close(b, EVENT_END, b->last_ns + 50);
    }
}

/* More paths than a flame graph holds, in 20 ms; and only then the zone that takes the other 480. */
static void add_paths(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "main");
    ztk_builder_open(&b, script_site(s, "build_tree"), 0, at_ms(0));
    add_branches(s, &b, TREE_DEPTH);
    ztk_builder_close(&b, EVENT_END, at_ms(20));
    add_zone(&b, script_site(s, "save"), at_ms(20), at_ms(500));
    script_end_track(&b);
}

static void add_hold(track_builder *b, uint32_t lock, uint64_t from_ms, uint64_t to_ms)
{
    add_number(b, EVENT_LOCK_OBTAIN, lock, from_ms, 0x100);
    add_number(b, EVENT_LOCK_RELEASE, lock, to_ms, 0x100);
}

/* One wait, over twenty holds of 2 ms by one thread and one of 8 ms by another. Then two threads of one name. */
static void add_holders(script *s)
{
    const char *const names[] = {"victim", "hog", "brief", "pool", "pool"};
    track_builder b[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        script_track(s, &b[i], TRACK_THREAD, names[i]);
    uint32_t lock = site_in(s, "db", "", styled(LOCK_BY_NAME));
    add_number(&b[0], EVENT_LOCK_WAIT, lock, 0, 0x100);
    for (uint64_t i = 0; i < 20; i++)
        add_hold(&b[1], lock, 1 + 3 * i, 3 + 3 * i);
    add_hold(&b[2], lock, 62, 70);
    add_hold(&b[0], lock, 71, 72);
    for (uint64_t i = 3; i < 5; i++)
        ztk_builder_open(&b[i], script_site(s, "query"), 0, at_ms(75));
    add_hold(&b[3], lock, 76, 90);
    add_number(&b[4], EVENT_LOCK_WAIT, lock, 78, 0x100);
    add_hold(&b[4], lock, 91, 95);
    for (uint64_t i = 3; i < 5; i++)
        ztk_builder_close(&b[i], EVENT_END, at_ms(96 + i));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        script_end_track(&b[i]);
}

static void resume(track_builder *fiber, const track_builder *thread, uint64_t ms)
{
    add_words(fiber, EVENT_RESUME, at_ms(ms), (uint64_t[]){1, 100 + thread->batch.track}, 2);
}

/* Frames of 10, 100, 10, 300 and 80 ms. A fiber alone runs in the second, and in the last from inside a zone. */
static void add_fiber(script *s)
{
    track_builder thread;
    track_builder fiber;
    track_builder frames;
    script_track(s, &thread, TRACK_THREAD, "main");
    script_track(s, &fiber, TRACK_FIBER, "script");
    script_track(s, &frames, TRACK_FRAMES, "frame");
    const uint64_t edges[] = {0, 10, 110, 120, 420, 500};
    for (size_t i = 0; i + 1 < COUNT_OF(edges); i++)
        add_zone(&frames, site_of_kind(s, SITE_FRAME, "frame"), at_ms(edges[i]), at_ms(edges[i + 1]));
    add_zone(&thread, script_site(s, "draw"), at_ms(1), at_ms(9));
    add_zone(&thread, script_site(s, "schedule"), at_ms(421), at_ms(499));
    resume(&fiber, &thread, 11);
    ztk_builder_open(&fiber, script_site(s, "wave"), 0, at_ms(11));
    add_zone(&fiber, script_site(s, "spawn"), at_ms(12), at_ms(109));
    ztk_builder_pause(&fiber, PAUSE_SUSPENSION, at_ms(425));
    resume(&fiber, &thread, 425);
    ztk_builder_close(&fiber, EVENT_END, at_ms(495));
    script_end_track(&thread);
    script_end_track(&fiber);
    script_end_track(&frames);
}

static void add_names(script *s)
{
    const char *const methods[] = {"insert", "evict", "lookup"};
    const char *const keys[] = {"int; V = float",
                                "Handle; V = std::map<std::string, std::vector<std::pair<int, int>>>"};
    char name[200];
    for (unsigned thread = 0; thread < 3; thread++) {
        snprintf(name, sizeof name, "engine::render::WorkerPool<Texture>::thread #%u", thread);
        track_builder b;
        script_track(s, &b, TRACK_THREAD, name);
        for (uint64_t i = 0; i < 6; i++) {
            snprintf(name, sizeof name, "void engine::render::detail::ResourceCache<K, V>::%s() [with K = %s]",
                     methods[i % 3], keys[i / 3]);
            add_zone(&b, script_site(s, name), at_ms(10 * i), at_ms(10 * i + 9));
        }
        script_end_track(&b);
    }
}

/* Each takes a nanosecond longer than the one before. */
static void add_sites(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "main");
    for (uint64_t i = 0; i < SITES; i++) {
        char name[40];
        snprintf(name, sizeof name, "task %u.", (unsigned)i);
        add_zone(&b, script_site(s, name), at_us(30 * i), at_us(30 * i) + 1000 + i);
    }
    script_end_track(&b);
}

/* Two processes whose threads do not fit on a screen. The very last zone is the slowest. */
static void add_deep(script *s)
{
    for (uint64_t i = 0; i < THREADS; i++) {
        if (i == THREADS / 2)
            script_process(s, "scripted", 5000);
        char name[40];
        snprintf(name, sizeof name, "worker %u", (unsigned)i);
        track_builder b;
        script_track(s, &b, TRACK_THREAD, name);
        ztk_builder_open(&b, script_site(s, "job"), 0, at_ms(0));
        ztk_builder_open(&b, script_site(s, "step"), 0, at_ms(1));
        add_zone(&b, script_site(s, "leaf"), at_ms(2), at_ms(10 + i));
        ztk_builder_close(&b, EVENT_END, at_ms(60));
        ztk_builder_close(&b, EVENT_END, at_ms(70));
        script_end_track(&b);
    }
}

/* As a compiler reports the headers that it reads. Number 200 is the slowest. */
static void add_headers(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "clang");
    uint32_t source = script_site(s, "Source");
    for (uint64_t i = 0; i < HEADERS; i++) {
        char payload[80];
        memcpy(payload, &i, sizeof i);
        int size = snprintf(payload + sizeof i, sizeof payload - sizeof i, "/usr/include/header%u.h", (unsigned)i);
        add_number(&b, EVENT_SPAN_BEGIN, source, 10 * i, i);
        ztk_builder_mark(&b, tag_of(EVENT_SPAN_TEXT, source), at_ms(10 * i), (text){payload, sizeof i + (size_t)size});
        add_number(&b, EVENT_SPAN_END, source, 10 * i + (i == 200 ? 9 : 1 + i % 4), i);
    }
    ztk_builder_open(&b, script_site(s, "Backend"), 0, at_ms(3000));
    ztk_builder_mark(&b, EVENT_TEXT, at_ms(3000), text_of("main.cpp"));
    ztk_builder_close(&b, EVENT_END, at_ms(3100));
    script_end_track(&b);
}

/* Steps of scattered lengths, which do not compress, a hundred to a job. One job, three quarters in, takes far longer.
 * Another thread has one call, which lasts for too many of them to share. */
static void add_long(script *s, uint64_t zones)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "main");
    uint32_t job = script_site(s, "job");
    uint32_t step = script_site(s, "step");
    uint64_t seed = 1;
    for (uint64_t i = 0; i < zones / 100; i++) {
        ztk_builder_open(&b, job, 0, max_u64(b.last_ns + 100, at_ms(0)));
        add_words(&b, tag_of(EVENT_VALUE_UNSIGNED, script_site(s, "number")), b.last_ns, &i, 1);
        for (int k = 0; k < 99; k++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            uint64_t begin_ns = b.last_ns + (seed >> 54);
            add_zone(&b, step, begin_ns, begin_ns + 100 + (seed >> 32) % 4000);
        }
        ztk_builder_close(&b, EVENT_END, b.last_ns + (i == zones / 400 * 3 ? 2000000 : 100));
    }
    script_end_track(&b);
    script_track(s, &b, TRACK_THREAD, "saver");
    ztk_builder_open(&b, script_site(s, "save"), 0, at_us(zones));
    for (uint64_t i = 0; i < 50; i++)
        add_zone(&b, script_site(s, "write"), at_us(zones + 2 * i), at_us(zones + 2 * i + 1));
    ztk_builder_close(&b, EVENT_END, at_us(zones + zones / 2));
    script_end_track(&b);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*add)(script *s);
    } cases[] = {{"paths", add_paths}, {"holders", add_holders}, {"fiber", add_fiber},    {"names", add_names},
                 {"sites", add_sites}, {"deep", add_deep},       {"headers", add_headers}};
    script s;
    script_open(&s, STDOUT_FILENO, USUAL_INDEX_SHAPE);
    for (size_t i = 0; argc == 2 && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].add(&s);
    }
    if (argc == 3 && strcmp(argv[1], "long") == 0)
        add_long(&s, strtoull(argv[2], NULL, 10));
    return script_close(&s) != 0;
}
