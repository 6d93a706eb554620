/* Blocks with their columns compressed, and back. Both structs start zeroed and serve one thread. */
#ifndef ZTK_TRACE_PACKING_H
#define ZTK_TRACE_PACKING_H

#include "trace/planes.h"

typedef struct {
    struct ZSTD_CCtx_s *contexts[3];
    column_encoder encoder;
    plane_space planes;
    uint32_t without_search[EVENT_COLUMN_COUNT]; /* blocks to go before a search for repeats is tried again */
} packer;

/* Append a whole block, and return its header. */
block_header pack_block(packer *p, bytes *out, block_header header, const columns *body);
block_header pack_batch(packer *p, bytes *out, const batch *b);
void packer_free(packer *p);

typedef struct {
    struct ZSTD_DCtx_s *zstd;
    bytes unpacked;
    plane_space planes;
} unpacker;

/* Checks the body against a sound header. The columns point into the body or the unpacker, until its next use. */
bool unpack_block(unpacker *u, const block_header *header, const char *body, columns *out);
bool unpack_batch(unpacker *u, const block_header *header, const char *body, batch *out);
void unpacker_free(unpacker *u);

/* How much metadata a reader unpacks from a file of that size, so that a small file cannot fill its memory. */
static inline uint64_t metadata_limit(uint64_t file_bytes)
{
    return (16 << 20) + 64 * file_bytes;
}

#endif
