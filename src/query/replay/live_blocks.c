#include "query/replay/live_blocks.h"

#include "platform/recovery.h"

enum { PAGE_BLOCKS = 2048, FEWEST_CHAINS = 16, ORIGIN_BYTES = 5 * sizeof(uint32_t) };

_Static_assert(offsetof(memory_block, stack) + sizeof(uint32_t) - offsetof(memory_block, site) == ORIGIN_BYTES,
               "no gaps");

typedef struct stored_block {
    uint64_t address, size, since_ns;
    uint32_t origin;
    uint32_t next; /* in its chain, or among the free */
} stored_block;

static stored_block *stored(const block_room *room, uint32_t number)
{
    return &room->pages.items[(number - 1) / PAGE_BLOCKS][(number - 1) % PAGE_BLOCKS];
}

/* Neighbours in one page of memory get neighbouring chains, since programs allocate and free them together. */
static uint32_t *chain_of(const live_heap *heap, uint64_t address)
{
    uint64_t mixed = (address & ~UINT64_C(0xFF0)) * 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U;
    return &heap->chains[((mixed >> 32) + (address >> 4 & 0xFF)) & (heap->chain_count - 1)];
}

/* The link to the block with that address, or the 0 that ends its chain. */
static uint32_t *link_to(const block_room *room, const live_heap *heap, uint64_t address)
{
    uint32_t *link = chain_of(heap, address);
    while (*link != 0 && stored(room, *link)->address != address)
        link = &stored(room, *link)->next;
    return link;
}

uint64_t heap_block_since(const block_room *room, const live_heap *heap, uint64_t address)
{
    uint32_t number = heap->count > 0 ? *link_to(room, heap, address) : 0;
    return number != 0 ? stored(room, number)->since_ns : NOT_LIVE;
}

static void put_in_chain(const block_room *room, const live_heap *heap, uint32_t number)
{
    uint32_t *chain = chain_of(heap, stored(room, number)->address);
    stored(room, number)->next = *chain;
    *chain = number;
}

static void double_chains(const block_room *room, live_heap *heap)
{
    live_heap old = *heap;
    if (old.chain_count > UINT32_MAX / 2)
        heap_exhausted();
    heap->chain_count = old.chain_count ? 2 * old.chain_count : FEWEST_CHAINS;
    heap->chains = ztk_heap_zeroed(heap->chain_count * sizeof *heap->chains);
    for (uint32_t i = 0; i < old.chain_count; i++) {
        for (uint32_t number = old.chains[i], next; number != 0; number = next) {
            next = stored(room, number)->next;
            put_in_chain(room, heap, number);
        }
    }
    free(old.chains);
}

void heap_add_block(block_room *room, live_heap *heap, memory_block *block)
{
    text origin = {(const char *)block + offsetof(memory_block, site), ORIGIN_BYTES};
    if (room->last_origin == 0 || !text_equal(origin, ztk_intern_key(&room->origins, room->last_origin)))
        room->last_origin = ztk_intern(&room->origins, origin);
    block->origin = room->last_origin;
    if (heap->count == heap->chain_count)
        double_chains(room, heap);
    uint32_t number = room->first_free;
    if (number != 0) {
        room->first_free = stored(room, number)->next;
    } else {
        if (room->used % PAGE_BLOCKS == 0)
            *vec_add(&room->pages) = ztk_heap_zeroed(PAGE_BLOCKS * sizeof(stored_block));
        number = ++room->used;
    }
    *stored(room, number) = (stored_block){block->address, block->size, block->since_ns, room->last_origin, 0};
    put_in_chain(room, heap, number);
    heap->count++;
}

static bool unlink_block(block_room *room, live_heap *heap, uint32_t *link, memory_block *out)
{
    uint32_t number = *link;
    if (number == 0)
        return false;
    stored_block *block = stored(room, number);
    *out = (memory_block){block->address, block->size, .since_ns = block->since_ns, .origin = block->origin};
    memcpy((char *)out + offsetof(memory_block, site), ztk_intern_key(&room->origins, block->origin).data,
           ORIGIN_BYTES);
    *link = block->next;
    block->next = room->first_free;
    room->first_free = number;
    heap->count--;
    return true;
}

bool heap_remove_block(block_room *room, live_heap *heap, uint64_t address, memory_block *out)
{
    return heap->count > 0 && unlink_block(room, heap, link_to(room, heap, address), out);
}

bool heap_remove_next(block_room *room, live_heap *heap, uint32_t *position, memory_block *out)
{
    for (; *position < heap->chain_count; ++*position) {
        if (unlink_block(room, heap, &heap->chains[*position], out))
            return true;
    }
    free(heap->chains);
    *heap = (live_heap){0};
    return false;
}

void block_room_free(block_room *room)
{
    vec_each (stored_block *, page, &room->pages)
        free(*page);
    vec_free(&room->pages);
    ztk_intern_free(&room->origins);
}
