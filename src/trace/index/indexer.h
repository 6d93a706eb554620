/* Appends the index's nodes and their summaries to a file, as its blocks are written.
 *
 * Statistics take room in proportion to the sites, so the more of those there are, the more events one summary must
 * cover. While they do not pay for a node of level 0, they go on being gathered, and the node above it closes as soon
 * as they do. The last node covers the whole trace. */
#ifndef ZTK_TRACE_INDEX_INDEXER_H
#define ZTK_TRACE_INDEX_INDEXER_H

#include "base/team.h"
#include "trace/index/node.h"
#include "trace/index/summary.h"

typedef struct {
    index_node node;
    summary summary;
    statistics statistics;
} open_node;

/* Starts zeroed, but for the shape. */
typedef struct {
    index_shape shape;
    open_node levels[NODE_LEVEL_LIMIT];
    statistics gathered[TEAM_LIMIT]; /* by each worker, of the batches that are in no level's yet */
    bool gathered_before;            /* some of those are in earlier nodes of level 0 than the open one */
    uint64_t events, last_root;
    bytes encoded, encoded_marks;
} indexer;

/* Notes a block that has been written. Metadata has no summary. */
void indexer_add(indexer *x, extent block, const batch_summary *summarised);

/* Writes the nodes that are full, and returns whether there was one. Every batch in `gathered` must have been added. */
bool indexer_close_full_nodes(indexer *x, block_output *out);
void indexer_close_all(indexer *x, block_output *out);
void indexer_free(indexer *x);

#endif
