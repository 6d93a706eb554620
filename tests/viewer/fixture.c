/* Writes the traces that the page's tests look at, to standard output.
 *
 *   fixture scene|crowd|across|empty */
#include "script.h"

#include "format/problems.h"

#include <stdio.h>
#include <unistd.h>

#define MARKUP "<img src=x onerror=alert(1)>"

enum { FRAMES = 100, SLOW_FRAME = 60, GRAINS = 200000, LOG_LINES = 450, CROWD = 1000 };

static uint64_t at_us(uint64_t us)
{
    return SCRIPT_START_NS + us * 1000;
}

static void add_zone(track_builder *b, uint32_t site, uint64_t begin_ns, uint64_t end_ns)
{
    ztk_builder_open(b, site, 0, begin_ns);
    ztk_builder_close(b, EVENT_END, end_ns);
}

static void add_words(track_builder *b, uint32_t tag, uint64_t time_ns, const uint64_t *words, size_t count)
{
    ztk_builder_mark(b, tag, time_ns, (text){(const char *)words, count * sizeof *words});
}

static uint32_t site_in(script *s, const char *name, const char *file, uint64_t color)
{
    return ztk_stream_site(&s->stream,
                           &(site_record){.line = 3, .color = color, .name = text_of(name), .file = text_of(file)});
}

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

static uint64_t at_ms(uint64_t ms)
{
    return at_us(ms * 1000);
}

static void add_number(track_builder *b, event_kind kind, uint32_t site, uint64_t ms, uint64_t number)
{
    add_words(b, tag_of(kind, site), at_ms(ms), &number, 1);
}

static uint64_t styled(unsigned style)
{
    return (uint64_t)style << SITE_STYLE_SHIFT;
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
    ztk_builder_mark(&a, tag_of(EVENT_MESSAGE, site_in(s, "", "", styled(SEVERITY_ERROR))), at_ms(60), text_of("disk full"));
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
    }
    return script_close(&s) != 0;
}
