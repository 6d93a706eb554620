/* A run of one track's events, as the drain makes it and as a block decodes to.
 *
 * It stands alone: it starts with the zones that were open before it. Its nesting is sound and its times never go
 * back, because the builder makes it so and the decoder refuses anything else. */
#ifndef ZTK_FORMAT_BATCH_H
#define ZTK_FORMAT_BATCH_H

#include "format/bytes.h"
#include "format/event.h"

enum { BATCH_LIMIT_EVENTS = 65536, BATCH_FULL_PAYLOAD_BYTES = 256 << 10 };

typedef struct {
    uint64_t begin_ns;
    uint64_t child_ns; /* spent in the children that have closed so far */
    uint32_t site;
} open_zone;

typedef struct {
    uint32_t track;
    uint64_t sequence; /* counts the track's batches, so that a missing one shows */
    uint32_t count, capacity;
    uint32_t *tags;
    uint64_t *times_ns;
    bytes numbers; /* for each event that has one */
    bytes payload; /* for each event of a sized kind: its size as a varint, then its bytes */
    open_zone *opening;
    uint32_t opening_depth, opening_capacity;
} batch;

bool ztk_batch_reserve(batch *b, uint32_t events);

static inline size_t batch_memory(const batch *b)
{
    return b->capacity * (sizeof *b->tags + sizeof *b->times_ns) + b->numbers.capacity + b->payload.capacity;
}

static inline void batch_clear_events(batch *b)
{
    b->count = 0;
    b->numbers.size = b->payload.size = 0;
}

/* Frees the memory of the events, but not the opening stack. */
void ztk_batch_release_events(batch *b);
void ztk_batch_free(batch *b);

#endif
