/* Writes a trace whose every time is chosen, so that tests know the answers. */
#ifndef ZTK_TESTS_SCRIPT_H
#define ZTK_TESTS_SCRIPT_H

#include "format/builder.h"
#include "trace/writer.h"

#define SCRIPT_START_NS UINT64_C(7000000000)

typedef struct {
    trace_writer *writer;
    stream stream;
    uint32_t process;
} script;

static inline void script_process(script *s, const char *name, uint64_t pid)
{
    s->process = ztk_stream_new_process(&s->stream);
    process_record process = {.pid = pid, .resolution_ps = 2000, .zone_cost_ps = 20000, .ending = ENDING_EXITED};
    process.name = text_of(name);
    ztk_stream_describe(&s->stream, &(meta_record){META_PROCESS, s->process, .process = process});
}

static inline void script_open(script *s, int fd, index_shape shape)
{
    *s = (script){.writer = trace_writer_open(fd, shape)};
    s->stream.sink = trace_writer_sink(s->writer);
    ztk_stream_describe(&s->stream, &(meta_record){META_RECORDING, 0, .recording = {.start_ns = SCRIPT_START_NS}});
    script_process(s, "scripted", 101);
}

static inline void script_track(script *s, track_builder *b, track_kind kind, const char *name)
{
    uint32_t id = ztk_stream_new_track(&s->stream);
    ztk_stream_describe(&s->stream,
                        &(meta_record){META_TRACK, id, .track = {s->process, kind, 100 + id, text_of(name)}});
    ztk_builder_init(b, &s->stream, id);
}

static inline uint32_t script_site(script *s, const char *name)
{
    return ztk_stream_site(&s->stream, &(site_record){.name = text_of(name)});
}

static inline uint64_t at_us(uint64_t us)
{
    return SCRIPT_START_NS + us * 1000;
}

static inline void add_zone(track_builder *b, uint32_t site, uint64_t begin_ns, uint64_t end_ns)
{
    ztk_builder_open(b, site, 0, begin_ns);
    ztk_builder_close(b, EVENT_END, end_ns);
}

static inline void add_words(track_builder *b, uint32_t tag, uint64_t time_ns, const uint64_t *words, size_t count)
{
    ztk_builder_mark(b, tag, time_ns, (text){(const char *)words, count * sizeof *words});
}

static inline uint32_t site_in(script *s, const char *name, const char *file, uint64_t color)
{
    return ztk_stream_site(&s->stream,
                           &(site_record){.line = 3, .color = color, .name = text_of(name), .file = text_of(file)});
}

static inline uint64_t at_ms(uint64_t ms)
{
    return at_us(ms * 1000);
}

static inline void add_number(track_builder *b, event_kind kind, uint32_t site, uint64_t ms, uint64_t number)
{
    add_words(b, tag_of(kind, site), at_ms(ms), &number, 1);
}

static inline uint64_t styled(unsigned style)
{
    return (uint64_t)style << SITE_STYLE_SHIFT;
}

static inline uint32_t site_of_kind(script *s, site_kind kind, const char *name)
{
    return ztk_stream_site(&s->stream, &(site_record){.kind = kind, .name = text_of(name)});
}

static inline void script_end_track(track_builder *b)
{
    ztk_builder_flush(b);
    ztk_builder_free(b);
}

/* Returns the errno value of a failed write, or 0. */
static inline int script_close(script *s)
{
    ztk_stream_flush_metadata(&s->stream);
    int code = trace_writer_end(s->writer, TRACE_WHOLE);
    trace_writer_free(s->writer);
    ztk_stream_free(&s->stream);
    return code;
}

#endif
