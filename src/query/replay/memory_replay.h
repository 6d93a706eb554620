/* Replays a trace's memory events in order, holding only the blocks that are live. */
#ifndef ZTK_QUERY_REPLAY_MEMORY_REPLAY_H
#define ZTK_QUERY_REPLAY_MEMORY_REPLAY_H

#include "query/replay/findings.h"
#include "query/replay/live_blocks.h"
#include "query/scan/stacks.h"

typedef enum {
    MEMORY_ALLOCATED,
    MEMORY_REALLOCATED, /* as the last; the old block's MEMORY_FREED comes just before */
    MEMORY_FREED,
    MEMORY_REPLACED,   /* its address was allocated again, so it must have been freed where nothing marked it */
    MEMORY_UNMATCHED,  /* a free of an address that is not live; the block is the free's own, and has no size */
    MEMORY_STILL_LIVE, /* at the end of the replay */

    /* Only replay_memory_range tells of these. */
    MEMORY_FREED_AT_ONCE, /* as MEMORY_FREED, before the thread that allocated it had allocated another */
    MEMORY_LEAKED         /* its process has ended. One that called exec has its blocks MEMORY_REPLACED */
} memory_change;

typedef void memory_handler(void *context, memory_change change, const memory_block *block, uint64_t time_ns);

/* From the trace's start. `found` may be NULL. */
void replay_memory(trace *t, uint64_t to_ns, finding_list *found, memory_handler *handle, void *context);

/* Gives blocks their call stacks. It starts at a checkpoint if there is one before the range, so of the changes before
 * the range, only what they leave live is right. Returns that checkpoint's time, or 0. */
uint64_t replay_memory_range(stack_table *stacks, const selection *range, memory_handler *handle, void *context);

#endif
