/* Replays a trace's memory events from its start, holding only the blocks that are live. */
#ifndef ZTK_QUERY_REPLAY_MEMORY_REPLAY_H
#define ZTK_QUERY_REPLAY_MEMORY_REPLAY_H

#include "query/replay/findings.h"
#include "query/replay/live_blocks.h"
#include "query/scan/stacks.h"

typedef enum {
    MEMORY_ALLOCATED,
    MEMORY_REALLOCATED, /* as the last; the old block's MEMORY_FREED comes just before */
    MEMORY_FREED,
    MEMORY_REPLACED,  /* its address was allocated again, so it must have been freed where nothing marked it */
    MEMORY_UNMATCHED, /* a free of an address that is not live; the block is the free's own, and has no size */
    MEMORY_STILL_LIVE /* at the end of the replay */
} memory_change;

typedef void memory_handler(void *context, memory_change change, const memory_block *block, uint64_t time_ns);

/* `found` may be NULL. */
void replay_memory(trace *t, uint64_t to_ns, finding_list *found, memory_handler *handle, void *context);

/* The same, and gives blocks their call stacks. */
void replay_memory_with_stacks(stack_table *stacks, uint64_t to_ns, memory_handler *handle, void *context);

#endif
