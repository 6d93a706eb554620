#include "record/net/intake.h"

#include "base/vec.h"

#define DAMAGED "the program sent a damaged block"

static bool read_preamble(intake *in, scanner *data, error *e)
{
    preamble start;
    if (scanner_left(data) < sizeof start)
        return true;
    memcpy(&start, ztk_scan_bytes(data, sizeof start).data, sizeof start);
    preamble_verdict verdict = ztk_preamble_check(&start);
    if (verdict == PREAMBLE_TOO_NEW)
        return fail(e,
                    "the program sends format version %u, and this zonetick reads up to version %d; upgrade zonetick",
                    start.version, FORMAT_VERSION);
    in->has_preamble = verdict == PREAMBLE_SOUND;
    return in->has_preamble || fail(e, "the program sent something other than a trace");
}

static bool read_metadata(intake *in, text records)
{
    scanner rest = scanner_of(records);
    for (meta_record record; ztk_meta_next(&rest, &record);) {
        if (record.kind == META_PROCESS && record.process.unrecorded)
            in->unrecorded = record.process.unrecorded;
    }
    return !rest.failed && records.size <= BLOCK_LIMIT_BYTES / 2;
}

static bool write_block(intake *in, const block_header *header, const char *body)
{
    columns parts;
    if (!in->symbolizer)
        in->symbolizer = symbolizer_open(trace_writer_sink(in->writer));
    stream_sink out = symbolizer_sink(in->symbolizer);
    switch (header->kind) {
    case BLOCK_EVENTS:
        if (!unpack_batch(&in->unpacker, header, body, &in->batch) || in->batch.payload.size > BLOCK_LIMIT_BYTES / 2)
            return false;
        out.events(out.context, &in->batch);
        return true;
    case BLOCK_METADATA:
        if (!unpack_block(&in->unpacker, header, body, &parts) || !read_metadata(in, parts.column[0]))
            return false;
        out.metadata(out.context, parts.column[0]);
        return true;
    case BLOCK_END:
        in->ended = unpack_block(&in->unpacker, header, body, &parts);
        return in->ended;
    default:
        return true;
    }
}

static bool read_blocks(intake *in, scanner *data, error *e)
{
    for (block_header header; !in->ended && scanner_left(data) >= sizeof header;) {
        memcpy(&header, data->at, sizeof header);
        if (!ztk_block_header_sound(&header))
            return fail(e, DAMAGED);
        if (scanner_left(data) - sizeof header < header.size)
            break;
        if (!write_block(in, &header, ztk_scan_bytes(data, sizeof header + header.size).data + sizeof header))
            return fail(e, DAMAGED);
    }
    return true;
}

bool intake_add(intake *in, text data, error *e)
{
    if (in->ended)
        return true;
    bytes_add(&in->pending, data);
    scanner pending = scanner_of(bytes_text(&in->pending));
    bool sound =
        (in->has_preamble || read_preamble(in, &pending, e)) && (!in->has_preamble || read_blocks(in, &pending, e));
    ztk_bytes_discard(&in->pending, in->pending.size - scanner_left(&pending));
    if (in->symbolizer)
        symbolizer_flush(in->symbolizer, in->ended);
    return sound;
}

void intake_settle(intake *in)
{
    if (in->symbolizer)
        symbolizer_flush(in->symbolizer, true);
}

void intake_free(intake *in)
{
    symbolizer_close(in->symbolizer);
    ztk_bytes_free(&in->pending);
    unpacker_free(&in->unpacker);
    ztk_batch_free(&in->batch);
}
