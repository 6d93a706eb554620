#include "synthetic.h"

#include "format/builder.h"
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

static void take_step(track_builder *b, const step *s, uint64_t time_ns)
{
    static const struct {
        char letter;
        event_kind kind;
    } kinds[] = {[STEP_BEGIN] = {'z', EVENT_BEGIN}, [STEP_END] = {'z', EVENT_END},
                 [STEP_TEXT] = {'t', EVENT_TEXT},   [STEP_VALUE] = {'v', EVENT_VALUE_UNSIGNED},
                 [STEP_PLOT] = {'p', EVENT_PLOT},   [STEP_MESSAGE] = {'m', EVENT_MESSAGE}};
    char name[16];
    snprintf(name, sizeof name, "%c%u", kinds[s->kind].letter, s->number);
    uint32_t site = ztk_stream_site(b->stream, &(site_record){.name = text_of(s->kind == STEP_VALUE ? "key" : name)});
    uint64_t number = s->kind == STEP_PLOT ? bits_of_real(s->real) : s->number;
    event_kind kind = kinds[s->kind].kind;
    if (kind == EVENT_BEGIN)
        ztk_builder_open(b, site, 0, time_ns);
    else if (kind == EVENT_END)
        ztk_builder_close(b, EVENT_END, time_ns);
    else
        ztk_builder_mark(b, tag_of(kind, site), time_ns,
                         kind < EVENT_FIRST_SIZED ? (text){(const char *)&number, 8} : text_of(name));
}

bytes synthesise(const step *steps, size_t count, uint64_t start_ns, uint64_t block_steps, index_shape shape)
{
    int fd = scratch_file();
    trace_writer *w = trace_writer_open(fd, shape);
    stream s = {.sink = trace_writer_sink(w)};
    ztk_stream_describe(
        &s, &(meta_record){META_RECORDING, 0, .recording = {.start_ns = start_ns, .start_wall_ns = start_ns}});
    ztk_stream_describe(&s, &(meta_record){META_PROCESS, ztk_stream_new_process(&s), .process = {.pid = 7}});
    track_builder builders[SCRIPT_THREADS];
    for (uint32_t i = 0; i < SCRIPT_THREADS; i++) {
        char name[16];
        snprintf(name, sizeof name, "thread%u", i);
        ztk_builder_init(&builders[i], &s, ztk_stream_new_track(&s));
        ztk_stream_describe(&s, &(meta_record){META_TRACK, i + 1, .track = {1, TRACK_THREAD, 7 + i, text_of(name)}});
    }
    uint64_t state = count;
    team *helpers = team_open(3);
    for (size_t i = 0; i < count; i++) {
        take_step(&builders[steps[i].thread], &steps[i], start_ns + steps[i].time_ns);
        if (dice_below(&state, block_steps) == 0)
            ztk_builder_flush(&builders[steps[i].thread]);
        if (count % 2 == 0 && i % 1000 == 0)
            trace_writer_share(w, dice_below(&state, 2) ? helpers : NULL);
    }
    for (track_builder *b = builders; b < builders + SCRIPT_THREADS; b++) {
        while (b->depth > 0)
            ztk_builder_close(b, EVENT_END_UNFINISHED, b->last_ns);
        ztk_builder_flush(b);
        ztk_builder_free(b);
    }
    assert_int_equal(trace_writer_end(w, TRACE_WHOLE), 0);
    trace_writer_free(w);
    team_close(helpers);
    ztk_stream_free(&s);
    bytes contents = contents_of(fd);
    close(fd);
    return contents;
}
