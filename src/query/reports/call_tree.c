#include "query/reports/call_tree.h"

enum { NODE_LIMIT = 50000, ZONE_LIMIT = 10 * 1000 * 1000 };

/* Each node is followed up through so many callers. Without a limit, deep recursion would take quadratic time. */
enum { MOST_CALLERS = 512 };

static void add_inverted(void *context, path_tree *inverted)
{
    path_tree *tree = context;
    vec_each (const path_node, leaf, &tree->nodes) {
        tree_path at = {0};
        path_add(inverted, at, 0, leaf->self_ns);
        uint32_t steps = 0;
        for (const path_node *up = leaf; up != tree->nodes.items && at.node != NO_PATH.node &&
                                         !path_tree_is_full(inverted) && steps++ < MOST_CALLERS;
             up = &tree->nodes.items[up->parent])
            path_add(inverted, at = path_step(inverted, at, up->site), leaf->count, leaf->self_ns);
        tree->pruned |= steps > MOST_CALLERS;
    }
}

static void count_zones(void *count, tally_row *row)
{
    *(uint64_t *)count += row->count;
}

static uint64_t zones_in(trace *t, selection wanted)
{
    uint64_t count = 0;
    wanted.kinds = KIND_BIT(EVENT_END);
    each_row(t, &wanted, &(row_sink){count_zones, &count, .sums_only = true});
    return count;
}

void call_tree_query(trace *t, const selection *range, bool bottom_up, call_tree *out)
{
    /* A GPU's time is not to be added to threads', unless it is asked for. */
    zone_paths_request request = {*range, range->tracks != NULL, NODE_LIMIT, DEPTH_LIMIT};
    selection *wanted = &request.range;
    wanted->from_ns = max_u64(wanted->from_ns, t->from_ns);
    wanted->to_ns = max_u64(min_u64(wanted->to_ns, t->end_ns + 1), wanted->from_ns);
    bool cut = false;
    for (uint64_t count; (count = zones_in(t, *wanted)) > ZONE_LIMIT; cut = true) {
        double share = 0.9 * (double)ZONE_LIMIT / (double)count;
        wanted->to_ns = wanted->from_ns + (uint64_t)((double)(wanted->to_ns - wanted->from_ns) * share);
    }
    path_tree tree;
    zone_paths(t, &request, &tree);
    bool pruned = tree.pruned;
    if (bottom_up) {
        path_tree top_down = tree;
        path_tree_build(&tree, NODE_LIMIT, add_inverted, &top_down);
        path_tree_finish(&tree);
        pruned = top_down.pruned;
        path_tree_free(&top_down);
    }
    *out = (call_tree){{tree.nodes.items, tree.nodes.count, tree.nodes.capacity},
                       cut ? wanted->to_ns : range->to_ns,
                       pruned || tree.pruned};
}

void call_tree_free(call_tree *tree)
{
    vec_free(&tree->nodes);
}
