/* Blocks with their columns compressed, and back. Both structs start zeroed and serve one thread. */
#ifndef ZTK_TRACE_PACKING_H
#define ZTK_TRACE_PACKING_H

#include "trace/callees.h"
#include "trace/index/planes.h"
#include "trace/repeats.h"

typedef struct {
    struct ZSTD_CCtx_s *contexts[3];
    column_encoder encoder;
    plane_space planes;
    repeat_space repeats;
    callee_space callees;
    uint32_t without_search[EVENT_COLUMN_COUNT]; /* blocks to go before a search for repeats is tried again */
} packer;

/* A file as far as it is made: bytes that are written, and after them those that wait. */
typedef struct {
    uint64_t written;
    bytes waiting;
    packer packer;
} block_output;

/* Append a whole block, and return its header. */
block_header pack_block(packer *p, bytes *out, block_header header, const columns *body);
block_header pack_batch(packer *p, bytes *out, const batch *b);

/* The same, with its tags coded by a table of callees. `missed` gets the calls that the table lacks. */
block_header pack_batch_by_callees(packer *p, bytes *out, const batch *b, const callee_table *table, call_list *missed);
void packer_free(packer *p);

static inline uint64_t next_offset(const block_output *out)
{
    return out->written + out->waiting.size;
}

/* Returns the block's offset. */
uint64_t append_block(block_output *out, block_header header, const columns *body);

typedef struct {
    struct ZSTD_DCtx_s *zstd;
    bytes unpacked;
    plane_space planes;
    repeat_space repeats;
    callee_space callees;
} unpacker;

/* Checks the body against a sound header. The columns point into the body or the unpacker, until its next use. */
bool unpack_block(unpacker *u, const block_header *header, const char *body, columns *out);

/* For a block that stands alone, as all do that are not in a file. */
bool unpack_batch(unpacker *u, const block_header *header, const char *body, batch *out);
void unpacker_free(unpacker *u);

/* How much metadata a reader unpacks from a file of that size, so that a small file cannot fill its memory. */
static inline uint64_t metadata_limit(uint64_t file_bytes)
{
    return (16 << 20) + 64 * file_bytes;
}

#endif
