#include "trace/index/indexer.h"

#include <assert.h>

/* While it waits for its statistics to pay, a node of level 1 may have this many times the usual children. */
enum { MOST_FAN_OUTS = 32 };

static uint64_t budget_for(const indexer *x, uint64_t events)
{
    return (uint64_t)((double)events * x->shape.summary_bytes_per_event);
}

/* Each further worker's part counts a little too, since one thread must add them all up. */
static bool gathered_would_pay(const indexer *x, uint64_t events)
{
    uint64_t largest = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < TEAM_LIMIT; i++) {
        largest = max_u64(largest, statistics_cost(&x->gathered[i]));
        all += statistics_cost(&x->gathered[i]);
    }
    return largest + (all - largest) / 8 <= budget_for(x, events);
}

static void write_timeline(indexer *x, block_output *out, open_node *level)
{
    summary *s = &level->summary;
    size_t budget = (size_t)min_u64(budget_for(x, s->events), BLOCK_LIMIT_BYTES / 2);
    if (!summary_encode_timeline(s, &x->encoded, budget))
        return;
    size_t count = summary_encode_marks(s, &x->encoded_marks, budget - x->encoded.size) ? 2 : 1;
    level->node.timeline = append_block(out, (block_header){.kind = BLOCK_TIMELINE},
                                        &(columns){{bytes_text(&x->encoded), bytes_text(&x->encoded_marks)}, count});
}

/* The node takes the place of its children in the chain of roots, and becomes a child of the level above. `counted` is
 * the statistics of just its events, or NULL. */
static void close_node(indexer *x, block_output *out, uint32_t height, statistics *counted, bool is_top)
{
    open_node *level = &x->levels[height];
    open_node *above = level + 1;
    assert(height + 1 < NODE_LEVEL_LIMIT && level->node.children.count - 1 < NODE_CHILD_LIMIT);
    level->node.level = height;
    if (height == 0)
        level->node.previous = x->last_root;
    level->node.statistics = level->node.timeline = 0;
    if (counted && !counted->given_up && (is_top || statistics_cost(counted) <= budget_for(x, level->summary.events)))
        level->node.statistics = statistics_write(counted, out);
    write_timeline(x, out, level);
    level->node.offset = x->last_root = next_offset(out);
    x->encoded.size = 0;
    node_encode(&x->encoded, &level->node);
    append_block(out, (block_header){.kind = BLOCK_NODE}, &(columns){{bytes_text(&x->encoded)}, 1});

    if (above->node.children.count == 0)
        above->node.previous = level->node.previous;
    *vec_add(&above->node.children) = node_extent(&level->node);
    summary_pass_up(&above->summary, &level->summary);
    if (counted && !is_top)
        statistics_move(&above->statistics, counted);
    level->node.children.count = 0;
}

/* All that the workers have gathered, in one place. */
static statistics *collect(indexer *x)
{
    for (size_t i = 1; i < TEAM_LIMIT; i++)
        statistics_move(&x->gathered[0], &x->gathered[i]);
    x->gathered_before = false;
    return &x->gathered[0];
}

static statistics *statistics_of(indexer *x, uint32_t height)
{
    statistics *own = &x->levels[height].statistics;
    if (height != 1 || !x->gathered_before)
        return own;
    statistics_move(collect(x), own);
    return &x->gathered[0];
}

static void close_lowest(indexer *x, block_output *out)
{
    bool pays = !x->gathered_before && gathered_would_pay(x, x->levels[0].summary.events);
    x->gathered_before = !pays;
    close_node(x, out, 0, pays ? collect(x) : NULL, false);
}

static bool is_full(const indexer *x, uint32_t height)
{
    const open_node *level = &x->levels[height];
    uint32_t children = level->node.children.count;
    if (height == 0)
        return level->summary.events >= x->shape.node_events || children >= x->shape.node_blocks;
    if (height > 1 || !x->gathered_before)
        return children >= x->shape.fan_out;
    /* Where events are few, they are soon read one by one, and need no summary. */
    bool sparse = level->summary.events < children * (x->shape.node_events / 2);
    return (children >= x->shape.fan_out && gathered_would_pay(x, level->summary.events) && !sparse) ||
           children >= x->shape.fan_out * (sparse ? 1 : MOST_FAN_OUTS);
}

void indexer_add(indexer *x, extent block, const batch_summary *summarised)
{
    *vec_add(&x->levels[0].node.children) = block;
    if (summarised) {
        summary_add(&x->levels[0].summary, summarised);
        x->events += summarised->load.events;
    }
}

bool indexer_close_full_nodes(indexer *x, block_output *out)
{
    if (!is_full(x, 0))
        return false;
    close_lowest(x, out);
    for (uint32_t height = 1; height + 1 < NODE_LEVEL_LIMIT && is_full(x, height); height++)
        close_node(x, out, height, statistics_of(x, height), false);
    return true;
}

void indexer_close_all(indexer *x, block_output *out)
{
    if (x->levels[0].node.children.count > 0)
        close_lowest(x, out);
    if (x->events < x->shape.node_events)
        return;
    uint32_t top = NODE_LEVEL_LIMIT - 2;
    while (top > 1 && x->levels[top].node.children.count == 0)
        top--;
    for (uint32_t height = 1; height <= top; height++) {
        if (x->levels[height].node.children.count > 0)
            close_node(x, out, height, statistics_of(x, height), height == top);
    }
}

void indexer_free(indexer *x)
{
    for (size_t i = 0; i < NODE_LEVEL_LIMIT; i++) {
        vec_free(&x->levels[i].node.children);
        summary_free(&x->levels[i].summary);
        tally_free(&x->levels[i].statistics.tally);
    }
    for (size_t i = 0; i < TEAM_LIMIT; i++)
        tally_free(&x->gathered[i].tally);
    ztk_bytes_free(&x->encoded);
    ztk_bytes_free(&x->encoded_marks);
}
