/* Writes the traces that the page's tests look at, to standard output.
 *
 *   fixture scene|crowd|across|reports|sampled|locks|stalled|empty
 *   fixture run RENDER_US      one run of a comparison */
#include "script.h"

#include "format/problems.h"
#include "format/stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARKUP "<img src=x onerror=alert(1)>"

enum { FRAMES = 100, SLOW_FRAME = 60, GRAINS = 200000, LOG_LINES = 450, CROWD = 1000 };

/* Frames of 10 ms, but for one of 50 ms that begins at 600 ms. */
static void add_frames(script *s)
{
    track_builder frames;
    track_builder thread;
    script_track(s, &thread, TRACK_THREAD, "main");
    script_track(s, &frames, TRACK_FRAMES, "frame");
    uint32_t frame = ztk_stream_site(&s->stream, &(site_record){.kind = SITE_FRAME, .name = text_of("frame")});
    for (uint64_t i = 0, us = 0; i < FRAMES; i++) {
        uint64_t extra_us = i == SLOW_FRAME ? 40000 : 0;
        ztk_builder_open(&thread, site_in(s, "tick", "../outside.c", 0), 0, at_us(us));
        add_words(&thread, tag_of(EVENT_PLOT, script_site(s, "load")), at_us(us), &(uint64_t){bits_of_real((double)i)},
                  1);
        add_zone(&thread, site_in(s, "update", "link.c", SITE_HAS_COLOR | 0x336699), at_us(us + 1000),
                 at_us(us + 3000));
        ztk_builder_open(&thread, site_in(s, "render", "render.c", 0), 0, at_us(us + 4000));
        if (extra_us) {
            ztk_builder_mark(&thread, EVENT_TEXT, at_us(us + 4000), text_of(MARKUP));
            add_words(&thread, tag_of(EVENT_VALUE_UNSIGNED, script_site(s, "bytes")), at_us(us + 4000),
                      &(uint64_t){UINT64_MAX}, 1);
            ztk_builder_mark(&thread, EVENT_MESSAGE, at_us(us + 20000), text_of("cache miss"));
        }
        add_zone(&thread, script_site(s, "tiny"), at_us(us + extra_us + 5000), at_us(us + extra_us + 5000) + 40);
        ztk_builder_close(&thread, EVENT_END, at_us(us + extra_us + 7000));
        ztk_builder_close(&thread, EVENT_END, at_us(us + extra_us + 8000));
        add_zone(&frames, frame, at_us(us), at_us(us + extra_us + 10000));
        us += extra_us + 10000;
    }
    script_end_track(&thread);
    script_end_track(&frames);
}

/* Zones of 1 us, and one of 4 us at 500 ms. */
static void add_grains(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "mill");
    for (uint64_t i = 0; i < GRAINS; i++) {
        bool spike = i == GRAINS / 2;
        add_zone(&b, script_site(s, spike ? "spike" : "grain"), at_us(i * 5), at_us(i * 5 + (spike ? 4 : 1)));
    }
    script_end_track(&b);
}

static void add_trouble(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "trouble " MARKUP);
    for (uint64_t i = 0; i < LOG_LINES; i++) {
        char line[40];
        snprintf(line, sizeof line, "line %u", (unsigned)i);
        ztk_builder_mark(&b, EVENT_MESSAGE, at_us(1000 + i * 100), text_of(i == 7 ? MARKUP : line));
    }
    add_words(&b, EVENT_STALL, at_us(200000), (uint64_t[]){100000000, 100000000}, 2);
    add_words(&b, tag_of(EVENT_LOST, LOSS_POOL_FULL), at_us(400000), (uint64_t[]){1234, 100000000}, 2);
    site_record problem = {
        .kind = SITE_PROBLEM, .base = site_in(s, "render", "render.c", 0), .name = text_of(PROBLEM_ENDED_TWICE)};
    ztk_builder_mark(&b, tag_of(EVENT_PROBLEM, ztk_stream_site(&s->stream, &problem)), at_us(450000), text_of(""));
    ztk_builder_open(&b, script_site(s, "stuck"), 0, at_us(840000));
    ztk_builder_close(&b, EVENT_END_UNFINISHED, at_us(1040000));
    script_end_track(&b);
}

static void add_crowd(script *s)
{
    for (uint64_t i = 0; i < CROWD; i++) {
        if (i == CROWD / 2)
            script_process(s, "second", 5000);
        char name[40];
        snprintf(name, sizeof name, "worker %u", (unsigned)i);
        track_builder b;
        script_track(s, &b, TRACK_THREAD, name);
        add_zone(&b, script_site(s, "job"), at_us(0), at_us(1000 + i));
        script_end_track(&b);
    }
}

/* Two threads that share a lock, a pool, spans and a request. */
static void add_across(script *s)
{
    track_builder a;
    track_builder b;
    script_track(s, &a, TRACK_THREAD, "alpha");
    script_track(s, &b, TRACK_THREAD, "beta");
    uint32_t gate = site_in(s, "gate", "", styled(LOCK_BY_NAME));
    uint32_t heap = script_site(s, "heap");
    uint32_t trip = script_site(s, "trip");
    uint32_t stairs = site_in(s, "stairs", "", styled(UNIT_BYTES | PLOT_STEPPED) | SITE_HAS_COLOR | 0x008000);
    uint32_t ramp = site_in(s, "ramp", "", styled(UNIT_PERCENT));
    add_number(&a, EVENT_PLOT, stairs, 0, bits_of_real(2048));
    add_number(&a, EVENT_PLOT, ramp, 0, bits_of_real(0));
    ztk_builder_open(&a, script_site(s, "holding"), 0, at_ms(5));
    add_number(&a, EVENT_LOCK_OBTAIN, gate, 10, 0x100);
    add_number(&a, EVENT_SPAN_BEGIN, trip, 10, 7);
    add_words(&a, tag_of(EVENT_ALLOC, heap), at_ms(10), (uint64_t[]){0x1000, 1024}, 2);
    add_number(&a, EVENT_SPAN_BEGIN, trip, 20, 8);
    add_words(&a, tag_of(EVENT_ALLOC, heap), at_ms(30), (uint64_t[]){0x2000, 3072}, 2);
    add_number(&a, EVENT_LOCK_RELEASE, gate, 50, 0x100);
    ztk_builder_close(&a, EVENT_END, at_ms(55));
    ztk_builder_mark(&a, tag_of(EVENT_MESSAGE, site_in(s, "", "", styled(SEVERITY_ERROR))), at_ms(60),
                     text_of("disk full"));
    ztk_builder_open(&a, script_site(s, "accept"), 0, at_ms(66));
    add_number(&a, EVENT_LINK, 0, 66, 42);
    ztk_builder_close(&a, EVENT_END, at_ms(70));
    add_number(&a, EVENT_PLOT, stairs, 100, bits_of_real(4096));
    add_number(&a, EVENT_PLOT, ramp, 100, bits_of_real(100));

    ztk_builder_open(&b, script_site(s, "wanting"), 0, at_ms(15));
    add_number(&b, EVENT_LOCK_WAIT, gate, 20, 0x100);
    add_number(&b, EVENT_SPAN_END, trip, 40, 7);
    add_number(&b, EVENT_LOCK_OBTAIN, gate, 51, 0x100);
    add_number(&b, EVENT_LOCK_RELEASE, gate, 60, 0x100);
    add_number(&b, EVENT_SPAN_END, trip, 60, 8);
    ztk_builder_close(&b, EVENT_END, at_ms(62));
    add_number(&b, EVENT_FREE, heap, 70, 0x1000);
    ztk_builder_open(&b, script_site(s, "answer"), 0, at_ms(80));
    ztk_builder_mark(&b, EVENT_LINK_TEXT, at_ms(80), text_of("42"));
    ztk_builder_close(&b, EVENT_END, at_ms(90));
    script_end_track(&a);
    script_end_track(&b);
}

/* In a module that has no names, so that its functions go by their offsets. The stack ends at an offset of 0. */
static void add_stacked(track_builder *b, uint32_t tag, uint64_t time_ns, uint64_t first, uint32_t module,
                        const uint64_t *offsets)
{
    char payload[100];
    char *at = tag_kind(tag) == EVENT_STACK ? payload : put_varint(put_varint(payload, first), 0);
    for (; *offsets; offsets++)
        at = put_address(at, address_of(module, *offsets));
    ztk_builder_mark(b, tag, time_ns, (text){payload, (size_t)(at - payload)});
}

static void add_order(track_builder *b, uint32_t tag, uint64_t ms, uint8_t id, const char *customer)
{
    char payload[40] = {(char)id, (char)strlen(customer)};
    snprintf(payload + 3, sizeof payload - 3, "%s", customer);
    ztk_builder_mark(b, tag, at_ms(ms), (text){payload, 3 + strlen(customer)});
}

/* The thread runs on core 3 but for 20 to 30 ms, when it is preempted, and 30 to 35, when it is blocked. */
static void add_system(script *s, uint64_t thread_id, uint32_t module)
{
    track_builder b;
    uint32_t id = ztk_stream_new_track(&s->stream);
    track_record track = {s->process, TRACK_SYSTEM, thread_id, text_of("main")};
    ztk_stream_describe(&s->stream, &(meta_record){META_TRACK, id, .track = track});
    ztk_builder_init(&b, &s->stream, id);
    for (uint64_t ms = 0; ms <= 100; ms++) {
        thread_state now = ms == 100             ? THREAD_ENDED
                           : ms < 20 || ms >= 35 ? THREAD_RUNNING
                           : ms < 30             ? THREAD_PREEMPTED
                                                 : THREAD_BLOCKED;
        if (ms % 5 == 0)
            add_number(&b, EVENT_SWITCH, 0, ms, 3 << SWITCH_CORE_SHIFT | now);
        if (now == THREAD_RUNNING && ms % 5 == 2)
            add_stacked(&b, EVENT_SAMPLE, at_ms(ms), 5000000, module, (uint64_t[]){ms < 50 ? 0x10 : 0x20, 0x99, 0});
    }
    add_stacked(&b, EVENT_CRASH, at_ms(100), 11, module, (uint64_t[]){0x66, 0x99, 0});
    script_end_track(&b);
}

/* One thread with all that the later reports read, and a GPU's queue. */
static void add_reports(script *s)
{
    track_builder b;
    track_builder gpu;
    script_track(s, &b, TRACK_THREAD, "main");
    script_track(s, &gpu, TRACK_GPU, "graphics");
    uint32_t module = site_of_kind(s, SITE_MODULE, "app");
    uint32_t pass = site_of_kind(s, SITE_GPU, "shadows");
    ztk_stream_site(
        &s->stream,
        &(site_record){.kind = SITE_GPU_NOTE, .name = text_of("no timer queries"), .function = text_of("old card")});
    uint32_t draw = script_site(s, "draw");
    uint32_t warning = site_in(s, "", "", styled(SEVERITY_WARNING));
    site_record schema = {
        .kind = SITE_SCHEMA, .name = text_of("B 0 0 id\ns 0 0 customer\n"), .function = text_of("shop")};
    site_record point = {
        .kind = SITE_TRACEPOINT, .base = ztk_stream_site(&s->stream, &schema), .name = text_of("order")};
    uint32_t order = ztk_stream_site(&s->stream, &point);
    point.name = text_of("draw_entry");
    uint32_t entry = ztk_stream_site(&s->stream, &point);

    add_number(&b, EVENT_COUNT, site_of_kind(s, SITE_COUNTER, "slow_path"), 0, 0);
    add_words(&b, tag_of(EVENT_COUNT_EDGE, site_of_kind(s, SITE_COUNTER, "fast_path")), at_ms(0),
              (uint64_t[]){COUNT_BEGINS, 0}, 2);
    add_stacked(&b, tag_of(EVENT_STACK, draw), at_ms(10), 0, module, (uint64_t[]){0x44, 0x99, 0});
    ztk_builder_open(&b, draw, 0, at_ms(10));
    add_order(&b, tag_of(EVENT_ZONE_TRACEPOINT, entry), 10, 9, "Eve");
    add_number(&b, EVENT_GPU_SUBMIT, pass, 38, 1);
    ztk_builder_close(&b, EVENT_END, at_ms(50));
    add_order(&b, tag_of(EVENT_TRACEPOINT, order), 60, 1, "Ada");
    add_order(&b, tag_of(EVENT_TRACEPOINT, order), 70, 2, MARKUP);
    add_order(&b, tag_of(EVENT_TRACEPOINT, order), 80, 3, "Ada");
    add_stacked(&b, tag_of(EVENT_STACK, script_site(s, "heap")), at_ms(85), 0, module, (uint64_t[]){0x77, 0x99, 0});
    add_words(&b, tag_of(EVENT_ALLOC, script_site(s, "heap")), at_ms(85), (uint64_t[]){0x1000, 512}, 2);
    add_stacked(&b, tag_of(EVENT_STACK, warning), at_ms(90), 0, module, (uint64_t[]){0x55, 0});
    ztk_builder_mark(&b, tag_of(EVENT_MESSAGE, warning), at_ms(90), text_of("running low"));
    add_number(&b, EVENT_COUNT, site_of_kind(s, SITE_COUNTER, "fast_path"), 95, 1204);
    add_words(&b, tag_of(EVENT_COUNT_EDGE, site_of_kind(s, SITE_COUNTER, "fast_path")), at_ms(95),
              (uint64_t[]){COUNT_ENDS, 1204}, 2);

    ztk_builder_open(&gpu, pass, 0, at_ms(56));
    add_words(&gpu, tag_of(EVENT_GPU_ORIGIN, pass), at_ms(56), (uint64_t[]){1, 18000000}, 2);
    ztk_builder_close(&gpu, EVENT_END, at_ms(76));
    add_system(s, 100 + b.batch.track, module);
    script_end_track(&b);
    script_end_track(&gpu);
}

/* A hold of 1 us in every 2 us; and from 100 ms to 500 ms one of another lock, which a second thread waits for. */
static void add_busy_locks(script *s)
{
    track_builder a;
    track_builder b;
    script_track(s, &a, TRACK_THREAD, "alpha");
    script_track(s, &b, TRACK_THREAD, "beta");
    uint32_t brief = site_in(s, "brief", "", styled(LOCK_BY_NAME));
    uint32_t gate = site_in(s, "gate", "", styled(LOCK_BY_NAME));
    for (uint64_t us = 0; us < 600000; us += 2) {
        if (us == 100000 || us == 500000)
            add_number(&a, us == 100000 ? EVENT_LOCK_OBTAIN : EVENT_LOCK_RELEASE, gate, us / 1000, 0x200);
        add_words(&a, tag_of(EVENT_LOCK_OBTAIN, brief), at_us(us), &(uint64_t){0x100}, 1);
        add_words(&a, tag_of(EVENT_LOCK_RELEASE, brief), at_us(us + 1), &(uint64_t){0x100}, 1);
    }
    add_number(&b, EVENT_LOCK_WAIT, gate, 200, 0x200);
    add_number(&b, EVENT_LOCK_OBTAIN, gate, 501, 0x200);
    add_number(&b, EVENT_LOCK_RELEASE, gate, 550, 0x200);
    script_end_track(&a);
    script_end_track(&b);
}

/* The longer zone spends 40 of its 50 ms waiting for the recorder. */
static void add_stalled(script *s)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "main");
    site_record pause = {.kind = SITE_SUSPENSION, .color = styled(PAUSE_STALL), .name = text_of("(stalled)")};
    ztk_builder_open(&b, script_site(s, "held_up"), 0, at_us(0));
    ztk_builder_open(&b, ztk_stream_site(&s->stream, &pause), 0, at_us(5000));
    ztk_builder_close(&b, EVENT_END_SUSPENSION, at_us(45000));
    add_words(&b, EVENT_STALL, at_us(45000), (uint64_t[]){40000000, 40000000}, 2);
    add_words(&b, tag_of(EVENT_STALLED, script_site(s, "held_up")), at_us(50000), &(uint64_t){40000000}, 1);
    ztk_builder_close(&b, EVENT_END, at_us(50000));
    add_zone(&b, script_site(s, "busy"), at_us(50000), at_us(70000));
    script_end_track(&b);
}

static void add_run(script *s, uint64_t render_us)
{
    track_builder b;
    script_track(s, &b, TRACK_THREAD, "main");
    for (uint64_t i = 0, us = 0; i < FRAMES; i++, us += 10000) {
        add_zone(&b, script_site(s, "update"), at_us(us), at_us(us + 1000));
        add_zone(&b, script_site(s, "render"), at_us(us + 1000), at_us(us + 1000 + render_us));
    }
    /* One stalled call, of a length that differs from run to run, drowns the change of this one's mean. */
    for (uint64_t i = 0; i < FRAMES; i++) {
        uint64_t stall_us = i == 0 ? render_us % 7 * 30000 : 0;
        add_zone(&b, script_site(s, "save"), b.last_ns, b.last_ns + (render_us / 2 + stall_us) * 1000);
    }
    script_end_track(&b);
}

int main(int argc, char **argv)
{
    script s;
    script_open(&s, STDOUT_FILENO, USUAL_INDEX_SHAPE);
    if (argc == 2 && strcmp(argv[1], "scene") == 0) {
        add_frames(&s);
        add_grains(&s);
        add_trouble(&s);
    } else if (argc == 2 && strcmp(argv[1], "crowd") == 0) {
        add_crowd(&s);
    } else if (argc == 2 && strcmp(argv[1], "across") == 0) {
        add_across(&s);
    } else if (argc == 2 && strcmp(argv[1], "reports") == 0) {
        add_reports(&s);
    } else if (argc == 2 && strcmp(argv[1], "locks") == 0) {
        add_busy_locks(&s);
    } else if (argc == 2 && strcmp(argv[1], "stalled") == 0) {
        add_stalled(&s);
    } else if (argc == 2 && strcmp(argv[1], "sampled") == 0) {
        add_system(&s, 101, site_of_kind(&s, SITE_MODULE, "app"));
    } else if (argc == 3 && strcmp(argv[1], "run") == 0) {
        add_run(&s, strtoull(argv[2], NULL, 10));
    }
    return script_close(&s) != 0;
}
