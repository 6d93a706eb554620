/* The GPU records of a program that says anything.
 *
 * The input is steps, each a byte for its kind, one for its slot and serial, one for the time since the last, and three
 * numbers: a byte with how far to shift the next one, and that. */
#include "fuzz.h"

#include "drain/drain.h"
#include "format/pool_gpu.h"
#include "platform/heap.h"
#include "trace/writer.h"

enum { STEP_BYTES = 9, DRAIN_SETTLES = 14, DRAIN_FLUSHES = 15 };

static void take_step(source *s, thread_reader *r, const uint8_t step[STEP_BYTES], uint64_t time_ns)
{
    gpu_record record = {
        .context = step[0] >> 7, .serial = step[1], .slot = (uint16_t)(step[1] % 16), .step = (uint16_t)(step[0] % 16)};
    for (size_t i = 0; i < COUNT_OF(record.numbers); i++)
        record.numbers[i] = ((uint64_t)step[4 + 2 * i] << step[3 + 2 * i] % 64) + (step[3 + 2 * i] & 64 ? time_ns : 0);
    if (record.step == DRAIN_SETTLES)
        ztk_gpu_settle(s, time_ns);
    else if (record.step == DRAIN_FLUSHES)
        ztk_gpu_flush(s);
    else
        ztk_gpu_take(s, r, POOL_SITE_OVERFLOW, (text){(const char *)&record, sizeof record}, 0, time_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static drain d;
    int fd = file_in_memory(text_of(""));
    trace_writer *w = trace_writer_open(fd, (index_shape){20, 2, 2, 1000});
    ztk_drain_open(&d, trace_writer_sink(w), 1, false);
    source s = {.drain = &d, .process = ztk_stream_new_process(&d.stream), .start_ns = 1};
    thread_reader r = {0};
    ztk_source_describe(&s, ENDING_UNKNOWN, 0);
    ztk_reader_need_track(&s, &r);
    uint64_t time_ns = 1;
    for (size_t at = 0; at + STEP_BYTES <= size; at += STEP_BYTES)
        take_step(&s, &r, data + at, time_ns += (uint64_t)1 << data[at + 2] % 36);
    ztk_gpu_finish(&s);
    ztk_builder_flush(&r.builder);
    ztk_builder_free(&r.builder);
    ztk_source_forget_sites(&s);
    ztk_drain_end(&d, d.recording.start_ns);
    ztk_drain_free(&d);
    trace_writer_end(w, TRACE_WHOLE);
    trace_writer_free(w);
    expect_sound_trace(fd);
    return 0;
}
