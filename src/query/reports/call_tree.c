#include "query/reports/call_tree.h"

enum { NODE_LIMIT = 50000, ZONE_LIMIT = 10 * 1000 * 1000 };

#define NO_NODE UINT32_MAX

static uint32_t child_of(call_tree *tree, uint32_t parent, uint32_t site)
{
    if (parent == NO_NODE)
        return NO_NODE;
    uint64_t key = (uint64_t)parent << 32 | site;
    uint32_t place = (uint32_t)map_get(&tree->places, key);
    if (place != 0)
        return place;
    if (tree->nodes.count == NODE_LIMIT) {
        tree->pruned = true;
        return NO_NODE;
    }
    map_set(&tree->places, key, tree->nodes.count);
    *vec_add(&tree->nodes) = (call_node){.parent = parent, .site = site};
    return tree->nodes.count - 1;
}

typedef struct {
    trace *trace;
    selection wanted;
    call_tree *tree;
    walker walker;
    uint32_t path[DEPTH_LIMIT + 2]; /* the node of each open zone, up to depth `known` */
    uint32_t known;
} tree_scan;

static bool enter_block(void *context, const extent *block)
{
    const tree_scan *scan = context;
    uint64_t kind = catalog_track(&scan->trace->catalog, block->track)->kind;
    /* A GPU's time is not to be added to threads', unless it is asked for. */
    return kind != TRACK_FRAMES && (kind != TRACK_GPU || scan->wanted.tracks);
}

/* Nodes are made only for zones in the range, so that those outside it use up none. */
static void add_zone(tree_scan *scan, const event *e)
{
    for (; scan->known < e->depth; scan->known++) {
        scan->path[scan->known + 1] =
            child_of(scan->tree, scan->path[scan->known], scan->walker.stack[scan->known + 1].site);
    }
    uint32_t place = child_of(scan->tree, scan->path[e->depth], e->site);
    if (place == NO_NODE)
        return;
    call_node *node = &scan->tree->nodes.items[place];
    node->count++;
    node->total_ns += min_u64(e->time_ns, scan->wanted.to_ns) - max_u64(e->begin_ns, scan->wanted.from_ns);
}

static void scan_batch(void *context, const batch *b)
{
    tree_scan *scan = context;
    scan->known = 0;
    walker_start(&scan->walker, b);
    for (event e; walker_next(&scan->walker, &e);) {
        if (!kind_closes(e.kind))
            continue;
        scan->known = (uint32_t)min_u64(scan->known, e.depth);
        if (kind_has_duration(e.kind) && e.time_ns >= scan->wanted.from_ns && e.begin_ns < scan->wanted.to_ns)
            add_zone(scan, &e);
    }
}

/* A zone whose own time is unknown is taken to have lasted as long as its children. */
static void find_self_times(call_tree *tree)
{
    for (uint32_t i = tree->nodes.count; i-- > 0;) {
        call_node *node = &tree->nodes.items[i];
        uint64_t children_ns = node->self_ns;
        node->total_ns = max_u64(node->total_ns, children_ns);
        node->self_ns = node->total_ns - children_ns;
        if (i > 0)
            tree->nodes.items[node->parent].self_ns += node->total_ns;
    }
}

static void invert(call_tree *tree)
{
    call_tree inverted = {.to_ns = tree->to_ns, .pruned = tree->pruned};
    *vec_add(&inverted.nodes) = (call_node){0};
    vec_each (const call_node, leaf, &tree->nodes) {
        uint32_t place = 0;
        for (const call_node *up = leaf; up != tree->nodes.items; up = &tree->nodes.items[up->parent]) {
            if ((place = child_of(&inverted, place, up->site)) == NO_NODE)
                break;
            inverted.nodes.items[place].count += leaf->count;
            inverted.nodes.items[place].total_ns += leaf->self_ns;
        }
    }
    find_self_times(&inverted);
    call_tree_free(tree);
    *tree = inverted;
}

static uint64_t zones_in(trace *t, selection wanted)
{
    wanted.kinds = KIND_BIT(EVENT_END);
    tally all = {0};
    tally_range(t, &wanted, false, &all);
    uint64_t count = 0;
    vec_each (tally_row *, row, &all.rows)
        count += tag_kind((*row)->tag) == EVENT_END ? (*row)->count : 0;
    tally_free(&all);
    return count;
}

void call_tree_query(trace *t, const selection *range, bool bottom_up, call_tree *out)
{
    *out = (call_tree){0};
    *vec_add(&out->nodes) = (call_node){0};
    tree_scan *scan = NEW(tree_scan);
    selection *wanted = &scan->wanted;
    scan->trace = t;
    scan->tree = out;
    *wanted = *range;
    wanted->from_ns = max_u64(wanted->from_ns, t->from_ns);
    wanted->to_ns = max_u64(min_u64(wanted->to_ns, t->end_ns + 1), wanted->from_ns);
    bool cut = false;
    for (uint64_t count; (count = zones_in(t, *wanted)) > ZONE_LIMIT; cut = true) {
        double share = 0.9 * (double)ZONE_LIMIT / (double)count;
        wanted->to_ns = wanted->from_ns + (uint64_t)((double)(wanted->to_ns - wanted->from_ns) * share);
    }
    out->to_ns = cut ? wanted->to_ns : range->to_ns;
    wanted->kinds = KINDS_ALL_EVENTS;
    wanted->overlapping = true;
    trace_visit(t, wanted, &(visitor){NULL, enter_block, scan_batch, scan});
    find_self_times(out);
    if (bottom_up)
        invert(out);
    walker_free(&scan->walker);
    free(scan);
}

void call_tree_free(call_tree *tree)
{
    vec_free(&tree->nodes);
    map_free(&tree->places);
}
