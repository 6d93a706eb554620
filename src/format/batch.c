#include "format/batch.h"

#include "platform/heap.h"

/* Both arrays share one allocation, times first. */
static size_t events_bytes(uint32_t capacity)
{
    return capacity * (sizeof(uint64_t) + sizeof(uint32_t));
}

bool ztk_batch_reserve(batch *b, uint32_t events)
{
    if (events <= b->capacity)
        return true;
    uint32_t capacity = b->capacity ? b->capacity : 16;
    while (capacity < events)
        capacity *= 4;
    uint64_t *times_ns = ztk_heap_resize(NULL, 0, events_bytes(capacity));
    if (!times_ns)
        return false;
    uint32_t *tags = (uint32_t *)(times_ns + capacity);
    if (b->count > 0) {
        memcpy(times_ns, b->times_ns, b->count * sizeof *times_ns);
        memcpy(tags, b->tags, b->count * sizeof *tags);
    }
    ztk_heap_free(b->times_ns, events_bytes(b->capacity));
    b->times_ns = times_ns;
    b->tags = tags;
    b->capacity = capacity;
    return true;
}

void ztk_batch_release_events(batch *b)
{
    ztk_heap_free(b->times_ns, events_bytes(b->capacity));
    ztk_bytes_free(&b->numbers);
    ztk_bytes_free(&b->payload);
    b->times_ns = NULL;
    b->tags = NULL;
    b->count = b->capacity = 0;
}

void ztk_batch_free(batch *b)
{
    ztk_batch_release_events(b);
    ztk_heap_free(b->opening, b->opening_capacity * sizeof *b->opening);
    *b = (batch){0};
}
