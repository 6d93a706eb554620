/* The blocks of memory that are live, by address, in about 40 bytes each. Both structs start zeroed. */
#ifndef ZTK_QUERY_REPLAY_LIVE_BLOCKS_H
#define ZTK_QUERY_REPLAY_LIVE_BLOCKS_H

#include "base/vec.h"
#include "format/intern.h"

/* Its site's name is its pool's. */
typedef struct {
    uint64_t address, size, since_ns;
    uint32_t site, track;
    uint32_t zone;   /* the innermost when it was allocated, or SITE_UNKNOWN */
    uint32_t pool;   /* numbers the names of pools from 1 */
    uint32_t stack;  /* in the replay's table, if it has one; or 0 */
    uint32_t origin; /* once it has been added to a heap: numbers all from `site` to `stack`, from 1 */
} memory_block;

/* Room for the blocks of all heaps. They are numbered from 1. */
typedef struct {
    VEC(struct stored_block *) pages;
    uint32_t used, first_free;
    intern_table origins; /* all that a memory_block has from its site on */
    uint32_t last_origin;
} block_room;

/* The blocks of one pool in one process. */
typedef struct {
    uint32_t *chains;
    uint32_t chain_count, count;
} live_heap;

/* Since when the block at that address has been live; or NOT_LIVE. */
#define NOT_LIVE UINT64_MAX
uint64_t heap_block_since(const block_room *room, const live_heap *heap, uint64_t address);

/* Its address must not be live. Sets its origin. */
void heap_add_block(block_room *room, live_heap *heap, memory_block *block);

/* False if there is none. */
bool heap_remove_block(block_room *room, live_heap *heap, uint64_t address, memory_block *out);

/* Removes them all, one a call; `position` starts at 0. Then it frees the heap's own memory, and returns false. */
bool heap_remove_next(block_room *room, live_heap *heap, uint32_t *position, memory_block *out);

void block_room_free(block_room *room);

#endif
