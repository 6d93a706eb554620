#include "format/pool.h"

static uint32_t bitmap_bytes(uint32_t bits)
{
    return (bits + 511) / 512 * 64;
}

bool ztk_pool_layout(pool_shape shape, pool_layout *layout)
{
    if (shape.writers == 0 || shape.writers > POOL_LIMIT_WRITERS || shape.arena_bytes < SMALL_CHUNK_BYTES ||
        shape.arena_bytes > POOL_LIMIT_ARENA_BYTES || shape.large_chunks > POOL_LIMIT_BYTES / LARGE_CHUNK_BYTES ||
        shape.spare_chunks > POOL_LIMIT_BYTES / SMALL_CHUNK_BYTES)
        return false;
    uint32_t small_chunks = shape.writers + shape.spare_chunks;
    layout->writer_bits = sizeof(pool_header);
    layout->exiting_bits = layout->writer_bits + bitmap_bytes(shape.writers);
    layout->large_bits = layout->exiting_bits + bitmap_bytes(shape.writers);
    layout->small_bits = layout->large_bits + bitmap_bytes(shape.large_chunks);
    layout->writers = layout->small_bits + bitmap_bytes(small_chunks);
    layout->arena = layout->writers + shape.writers * (uint32_t)sizeof(pool_writer);
    layout->large_chunks = (layout->arena + shape.arena_bytes + SMALL_CHUNK_BYTES - 1) & ~(SMALL_CHUNK_BYTES - 1U);
    layout->small_chunks = layout->large_chunks + shape.large_chunks * LARGE_CHUNK_BYTES;
    layout->size = layout->small_chunks + small_chunks * SMALL_CHUNK_BYTES;
    return true;
}
