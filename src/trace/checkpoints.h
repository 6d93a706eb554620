/* Checkpoints of the heap, so that a question about a range need not replay all that came before it.
 *
 * The writer gets each thread's batches in order, but not the threads' events among each other. So it keeps, for each
 * address, whichever event is latest, and a checkpoint is what that says is live. A reader makes it exact by replaying
 * the short stretch in which blocks before and after it overlap in time. docs/contributing/format.md specifies it.
 *
 * Only the pool of `record --heap` has checkpoints. They stop for good at an event of any other pool, and once so many
 * blocks are live that they would take more than about 128 MiB to keep. */
#ifndef ZTK_TRACE_CHECKPOINTS_H
#define ZTK_TRACE_CHECKPOINTS_H

#include "format/meta.h"
#include "trace/packing.h"

typedef struct checkpointer checkpointer;

checkpointer *checkpointer_open(void);
void checkpointer_describe(checkpointer *c, const meta_record *record);
void checkpointer_end_track(checkpointer *c, uint32_t track);

/* Returns whether a checkpoint is due. */
bool checkpointer_add(checkpointer *c, const batch *b);

/* All batches so far must be in the output. Gives the record that leads to the checkpoint, for the caller to write. */
checkpoint_record checkpointer_write(checkpointer *c, block_output *out);
void checkpointer_close(checkpointer *c);

/* Where some blocks were allocated. */
typedef struct {
    uint32_t site, track, zone;
    uint64_t latest_ns; /* the track's last allocation, whether that is live or not */
    text stack;         /* as an event holds it */
} checkpoint_origin;

typedef struct {
    uint32_t origin; /* counts them from 0, in the order in which they first come */
    bool origin_is_new;
    checkpoint_origin from; /* only then */
    uint64_t address, size, since_ns;
} checkpoint_block;

/* Reads the blocks from the checkpoint's joined columns. `block` starts zeroed, and `origins` at 0. */
bool next_checkpoint_block(scanner *in, uint64_t at_ns, uint32_t *origins, checkpoint_block *block);

#endif
