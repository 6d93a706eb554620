#include "trace/packing.h"

#include "format/codec/crc32c.h"

#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter; a library without it only packs more slowly */
#include <zstd.h>

enum { SMALLEST_WORTH_PACKING = 96, LARGE_COLUMN_BYTES = 16 << 10, BLOCKS_BETWEEN_TRIALS = 32, EASY_RATIO = 16 };

typedef enum { BY_FREQUENCIES, BY_REPEATS, BY_REPEATS_ALONE, WAY_COUNT } packing_way;

_Static_assert(WAY_COUNT == COUNT_OF((packer){0}.contexts), "one for each way");

/* For a column with common values but no long repeats, the search for repeats is all but turned off. Planes either
 * repeat or are noise, which is not worth the time of coding. */
static ZSTD_CCtx *context_for(packer *p, packing_way way)
{
    static const int levels[WAY_COUNT] = {[BY_FREQUENCIES] = -1000, [BY_REPEATS] = 1, [BY_REPEATS_ALONE] = -3};
    ZSTD_CCtx **context = &p->contexts[way];
    if (*context)
        return *context;
    *context = ZSTD_createCCtx();
    if (!*context)
        return NULL;
    ZSTD_CCtx_setParameter(*context, ZSTD_c_contentSizeFlag, 0);
    bool as_meant =
        way == BY_REPEATS_ALONE || !ZSTD_isError(ZSTD_CCtx_setParameter(*context, ZSTD_c_literalCompressionMode, 1));
    ZSTD_CCtx_setParameter(*context, ZSTD_c_compressionLevel, as_meant ? levels[way] : 1);
    ZSTD_CCtx_setParameter(*context, ZSTD_c_minMatch, 7);
    return *context;
}

/* Each of the equal pieces is coded by its own frequencies. Returns the size, or one of zstd's errors. */
static size_t compress_pieces(ZSTD_CCtx *context, ZSTD_outBuffer out, text column, size_t pieces)
{
    if (pieces == 1)
        return ZSTD_compress2(context, out.dst, out.size, column.data, column.size);
    for (size_t i = 0, piece = column.size / pieces; i < pieces; i++) {
        size_t size =
            ZSTD_compress2(context, (char *)out.dst + out.pos, out.size - out.pos, column.data + i * piece, piece);
        if (ZSTD_isError(size))
            return size;
        out.pos += size;
    }
    return out.pos;
}

static void pack_pieces(packer *p, bytes *out, text column, packing_way way, size_t pieces)
{
    ZSTD_CCtx *context = column.size >= SMALLEST_WORTH_PACKING ? context_for(p, way) : NULL;
    size_t prefix = 2 * (size_t)VARINT_MAX_BYTES;
    if (context && bytes_reserve(out, prefix + ZSTD_compressBound(column.size))) {
        char *packed = out->data + out->size + prefix;
        size_t size =
            compress_pieces(context, (ZSTD_outBuffer){packed, ZSTD_compressBound(column.size), 0}, column, pieces);
        if (!ZSTD_isError(size) && size + VARINT_MAX_BYTES < column.size) {
            char *at = put_varint(put_varint(out->data + out->size, column.size), size);
            memmove(at, packed, size);
            out->size = (size_t)(at - out->data) + size;
            return;
        }
    }
    ztk_bytes_varint(out, 0);
    ztk_bytes_sized(out, column);
}

static void pack_column(packer *p, bytes *out, text column, packing_way way)
{
    pack_pieces(p, out, column, way, 1);
}

/* A search for repeats is quick where it finds long ones, and takes most of the recorder's time where it finds only
 * short ones, which save little. So for tags it is kept up only while it pays well, and tried again now and then. */
static void pack_event_column(packer *p, bytes *out, text column, size_t index)
{
    bool times = index == COLUMN_DELTA_HEAD || index == COLUMN_DELTA_TAIL;
    if (times || column.size < LARGE_COLUMN_BYTES) {
        pack_column(p, out, column, times ? BY_FREQUENCIES : BY_REPEATS);
        return;
    }
    if (index < COLUMN_NUMBERS && p->without_search[index] > 0) {
        p->without_search[index]--;
        pack_column(p, out, column, BY_FREQUENCIES);
        return;
    }
    size_t start = out->size;
    pack_column(p, out, column, BY_REPEATS);
    p->without_search[index] = (out->size - start) * EASY_RATIO > column.size ? BLOCKS_BETWEEN_TRIALS : 0;
}

block_header pack_block(packer *p, bytes *out, block_header header, const columns *body)
{
    size_t start = out->size;
    ztk_bytes_append(out, &header, sizeof header);
    for (size_t i = 0; i < body->count; i++) {
        /* The planes of addresses and sizes are each of a kind of their own. */
        if (i == COLUMN_NUMBERS && header.kinds & KIND_BIT(EVENT_ALLOC) && body->column[i].size >= LARGE_COLUMN_BYTES)
            pack_pieces(p, out, body->column[i], BY_REPEATS, sizeof(uint64_t));
        else if (i == COLUMN_REPEATS)
            pack_column(p, out, body->column[i], BY_REPEATS);
        else if (header.kind == BLOCK_EVENTS && i < EVENT_COLUMN_COUNT)
            pack_event_column(p, out, body->column[i], i);
        else if (header.kind == BLOCK_STATISTICS && i > 0)
            pack_column(p, out, body->column[i], BY_FREQUENCIES);
        else
            pack_column(p, out, body->column[i], header.kind == BLOCK_EVENTS ? BY_REPEATS_ALONE : BY_REPEATS);
    }
    header.codec = CODEC_ZSTD;
    ztk_block_seal(out, start, &header);
    return header;
}

uint64_t append_block(block_output *out, block_header header, const columns *body)
{
    uint64_t offset = next_offset(out);
    pack_block(&out->packer, &out->waiting, header, body);
    return offset;
}

static block_header pack_events(packer *p, bytes *out, const batch *b, block_header header, columns *body)
{
    if (header.kinds & (KIND_BIT(EVENT_TRACEPOINT) | KIND_BIT(EVENT_ZONE_TRACEPOINT)))
        split_planes(&p->planes, b, body);
    if (header.kinds & KIND_BIT(EVENT_STACK))
        split_repeats(&p->repeats, body);
    return pack_block(p, out, header, body);
}

block_header pack_batch(packer *p, bytes *out, const batch *b)
{
    block_header header = {0};
    columns body = {0};
    ztk_columns_encode(&p->encoder, b, &header, &body);
    return pack_events(p, out, b, header, &body);
}

block_header pack_batch_by_callees(packer *p, bytes *out, const batch *b, const callee_table *table, call_list *missed)
{
    block_header header = {0};
    columns body = {0};
    ztk_columns_encode_untagged(&p->encoder, b, &header, &body);
    header.kinds = callees_encode(&p->callees, table, b, &body, missed);
    return pack_events(p, out, b, header, &body);
}

void packer_free(packer *p)
{
    for (size_t way = 0; way < WAY_COUNT; way++)
        ZSTD_freeCCtx(p->contexts[way]);
    ztk_column_encoder_free(&p->encoder);
    plane_space_free(&p->planes);
    repeat_space_free(&p->repeats);
    callee_space_free(&p->callees);
    *p = (packer){0};
}

bool unpack_block(unpacker *u, const block_header *header, const char *body, columns *out)
{
    if (header->codec > CODEC_ZSTD || ztk_crc32c(body, header->size) != header->body_checksum)
        return false;
    size_t sizes[COLUMN_LIMIT];
    size_t total = 0;
    scanner in = scanner_of((text){body, header->size});
    for (out->count = 0; scanner_more(&in) && out->count < COLUMN_LIMIT; out->count++) {
        total += sizes[out->count] = (size_t)ztk_scan_at_most(&in, header->codec ? BLOCK_LIMIT_BYTES - total : 0);
        out->column[out->count] = ztk_scan_sized(&in);
    }
    if (in.failed || out->count == 0 || !bytes_reserve(&u->unpacked, total))
        return false;

    char *to = u->unpacked.data;
    for (size_t i = 0; i < out->count; to += sizes[i++]) {
        if (sizes[i] == 0)
            continue;
        if (!u->zstd)
            u->zstd = ZSTD_createDCtx();
        if (!u->zstd ||
            ZSTD_decompressDCtx(u->zstd, to, sizes[i], out->column[i].data, out->column[i].size) != sizes[i])
            return false;
        out->column[i] = (text){to, sizes[i]};
    }
    return header->kind != BLOCK_EVENTS || (join_repeats(&u->repeats, out) && join_planes(&u->planes, out));
}

bool unpack_batch(unpacker *u, const block_header *header, const char *body, batch *out)
{
    columns in;
    return unpack_block(u, header, body, &in) && ztk_columns_decode(header, &in, out);
}

void unpacker_free(unpacker *u)
{
    ZSTD_freeDCtx(u->zstd);
    ztk_bytes_free(&u->unpacked);
    plane_space_free(&u->planes);
    repeat_space_free(&u->repeats);
    callee_space_free(&u->callees);
    *u = (unpacker){0};
}
