#include "platform/heap.h"
#include "platform/os.h"

#include <string.h>

/* Small blocks come in powers of two, cut from slabs that are never returned. Larger ones are mappings. */
enum { SMALLEST_BITS = 5, LARGEST_BITS = HEAP_LARGEST_BITS, SLAB_BYTES = 64 << 10 };

static page_heap *heap;

void ztk_heap_use(page_heap *shared)
{
    heap = shared;
}

static unsigned size_bits(size_t size)
{
    unsigned bits = SMALLEST_BITS;
    while (bits <= LARGEST_BITS && ((size_t)1 << bits) < size)
        bits++;
    return bits;
}

static void *take(size_t size)
{
    unsigned bits = size_bits(size);
    if (bits > LARGEST_BITS)
        return ztk_os_map_unlocked(size);

    void *block = heap->free_blocks[bits];
    if (block) {
        heap->free_blocks[bits] = *(void **)block;
        return block;
    }
    size_t rounded = (size_t)1 << bits;
    if (heap->slab_left < rounded) {
        char *slab = ztk_os_map_unlocked(SLAB_BYTES);
        if (!slab)
            return NULL;
        heap->slab = slab;
        heap->slab_left = SLAB_BYTES;
    }
    heap->slab_left -= rounded;
    return heap->slab + heap->slab_left;
}

void ztk_heap_free(void *block, size_t size)
{
    if (!block)
        return;
    unsigned bits = size_bits(size);
    if (bits > LARGEST_BITS) {
        ztk_os_unmap(block, size);
        return;
    }
    *(void **)block = heap->free_blocks[bits];
    heap->free_blocks[bits] = block;
}

void *ztk_heap_resize(void *block, size_t old_size, size_t new_size)
{
    void *moved = take(new_size);
    if (moved && block) {
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
        ztk_heap_free(block, old_size);
    }
    return moved;
}

void *ztk_heap_zeroed(size_t size)
{
    void *block = take(size);
    if (block && size_bits(size) <= LARGEST_BITS)
        memset(block, 0, size);
    return block;
}
