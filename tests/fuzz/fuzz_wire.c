/* Any bytes as what a program sends to `zonetick capture`. */
#include "fuzz.h"

#include "record/net/intake.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bytes sent = with_sound_checksums(data, size);
    int fd = file_in_memory(text_of(""));
    intake in = {.writer = trace_writer_open(fd, (index_shape){20, 2, 2, 1000})};
    error e;
    size_t piece = 1 + size % 700;
    for (size_t at = 0; at < size && intake_add(&in, (text){sent.data + at, (size_t)min_u64(piece, size - at)}, &e);)
        at += piece;
    trace_writer_end(in.writer, TRACE_WHOLE_WITH_OPEN_ZONES);
    expect_sound_trace(fd);
    trace_writer_free(in.writer);
    intake_free(&in);
    ztk_bytes_free(&sent);
    return 0;
}
