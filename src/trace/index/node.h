/* The index is a forest of nodes, each written after all that it covers, which is one stretch of the file.
 * The children of a node of level 0 are blocks of events and metadata; those of any other are nodes of the level below.
 */
#ifndef ZTK_TRACE_INDEX_NODE_H
#define ZTK_TRACE_INDEX_NODE_H

#include "base/vec.h"
#include "format/block.h"

enum { NODE_LEVEL_LIMIT = 40, NODE_CHILD_LIMIT = 4096 };

typedef struct {
    uint64_t node_events; /* a node of level 0 is closed at this many events, or this many blocks */
    uint32_t node_blocks;
    uint32_t fan_out;
    double summary_bytes_per_event; /* a summary that would take more is left out */
} index_shape;

#define USUAL_INDEX_SHAPE ((index_shape){512 << 10, 512, 4, 0.25})

/* Enough of a block, or of all under a node, to tell whether a query needs it. */
typedef struct {
    uint64_t offset;
    uint64_t start;    /* of the stretch that it covers; for a block that is no node, its offset */
    uint64_t reach_ns; /* the earliest begin of a zone that closes in it, if that is before first_ns */
    uint64_t first_ns, last_ns;
    kind_set kinds;
    uint32_t track;
    block_kind kind;
} extent;

typedef struct {
    uint64_t level;
    uint64_t offset;
    uint64_t previous;             /* the root before this one, when it was written; or 0 */
    uint64_t statistics, timeline; /* the offsets of its summaries, or 0 where one would not have paid */
    VEC(extent) children;
} index_node;

extent node_extent(const index_node *node);
void node_encode(bytes *out, const index_node *node);

/* Refuses a node whose children do not lie in order before it, so that no walk of the index visits anything twice. */
bool node_decode(text encoded, index_node *node);

#endif
