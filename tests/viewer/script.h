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
