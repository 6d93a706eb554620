#include "query/scan/paths.h"

enum { CELLS = 1 << PATH_HASH_BITS };

path_tree path_tree_new(void)
{
    path_tree tree = {.limit = UINT32_MAX};
    *vec_add(&tree.nodes) = (path_node){0};
    return tree;
}

void path_tree_free(path_tree *tree)
{
    vec_free(&tree->nodes);
    map_free(&tree->children);
    free(tree->weights);
    tree->weights = NULL;
}

uint32_t path_tree_child(path_tree *tree, uint32_t parent, uint32_t site)
{
    uint64_t key = (uint64_t)parent << 32 | site;
    uint32_t child = (uint32_t)map_get(&tree->children, key);
    if (child == 0) {
        map_set(&tree->children, key, child = tree->nodes.count);
        *vec_add(&tree->nodes) = (path_node){.parent = parent, .site = site};
    }
    return child;
}

path_tree path_tree_part(const path_tree *tree)
{
    path_tree part = path_tree_new();
    part.limit = tree->limit;
    part.heavy = tree->heavy;
    part.weights = tree->weights ? ztk_heap_zeroed(CELLS * sizeof *part.weights) : NULL;
    return part;
}

void path_tree_merge(path_tree *tree, path_tree *part, uint32_t *places)
{
    /* Each node's `parent` becomes its own place in the tree, for its children to look up. */
    path_node *nodes = part->nodes.items;
    for (uint32_t i = 0; i < part->nodes.count; i++) {
        if (i > 0)
            nodes[i].parent = path_tree_child(tree, nodes[nodes[i].parent].parent, nodes[i].site);
        if (places)
            places[i] = nodes[i].parent;
        path_add(tree, (tree_path){0, nodes[i].parent}, nodes[i].count, nodes[i].total_ns);
    }
    nodes[0] = (path_node){0};
    part->nodes.count = 1;
    map_free(&part->children);
    for (size_t i = 0; part->weights && i < CELLS; i++) {
        tree->weights[i] += part->weights[i];
        part->weights[i] = 0;
    }
}

/* ---- Choosing the heavy paths ---- */

/* A bit for each of the heaviest cells, of which there are no more than `most`. Paths that share a cell add to its
 * weight, so a light one may pass for heavy, but a heavy one never for light. */
static uint8_t *heaviest_cells(const uint64_t *weights, uint32_t most)
{
    uint64_t least = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < CELLS; i++)
        all |= weights[i];
    for (uint64_t bit = UINT64_C(1) << 63 >> __builtin_clzll(all | 1); bit != 0; bit >>= 1) {
        uint32_t count = 0;
        for (size_t i = 0; i < CELLS && count <= most; i++)
            count += weights[i] >= (least | bit);
        least |= count > most ? bit : 0;
    }
    uint8_t *heavy = ztk_heap_zeroed(CELLS / 8);
    for (size_t i = 0; i < CELLS; i++)
        heavy[i / 8] |= (uint8_t)((weights[i] > least) << i % 8);
    return heavy;
}

void path_tree_build(path_tree *tree, uint32_t limit, path_source *add_all, void *context)
{
    *tree = path_tree_new();
    tree->limit = limit;
    add_all(context, tree);
    if (!path_tree_is_full(tree))
        return;
    path_tree_free(tree);
    path_tree scales = path_tree_new();
    scales.weights = ztk_heap_zeroed(CELLS * sizeof *scales.weights);
    add_all(context, &scales);
    for (uint32_t cells = limit / 2; !tree->pruned || path_tree_is_full(tree); cells /= 4) {
        uint8_t *heavy = heaviest_cells(scales.weights, cells);
        path_tree_free(tree);
        *tree = path_tree_new();
        tree->limit = cells > 0 ? limit : UINT32_MAX;
        tree->pruned = true;
        tree->heavy = heavy;
        add_all(context, tree);
        tree->heavy = NULL;
        free(heavy);
    }
    path_tree_free(&scales);
}

/* ---- Finishing ---- */

typedef struct {
    uint64_t total_ns, hash;
    uint32_t depth, node;
    bool used; /* it or a path under it has a count */
} ranked_path;

/* A parent is never lighter than its child. Nothing here depends on the order in which the nodes were made. */
static int heaviest_first(const void *left, const void *right)
{
    const ranked_path *a = left;
    const ranked_path *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->hash, b->hash);
}

void path_tree_finish(path_tree *tree)
{
    map_free(&tree->children);
    path_node *nodes = tree->nodes.items;
    uint32_t count = tree->nodes.count;
    ranked_path *ranked = ztk_heap_zeroed(count * sizeof *ranked);
    for (uint32_t i = 1; i < count; i++) {
        const ranked_path *parent = &ranked[nodes[i].parent];
        ranked[i] = (ranked_path){0, path_hash(parent->hash, nodes[i].site), parent->depth + 1, i, false};
    }
    /* Until its turn, a node's rank has its children's time. Zones that lie in damaged blocks may lack their own. */
    for (uint32_t i = count; i-- > 0;) {
        ranked[i].total_ns = max_u64(ranked[i].total_ns, nodes[i].total_ns);
        ranked[i].used |= i == 0 || nodes[i].count > 0 || ranked[i].total_ns > 0;
        if (i > 0) {
            ranked[nodes[i].parent].total_ns += ranked[i].total_ns;
            ranked[nodes[i].parent].used |= ranked[i].used;
        }
    }
    qsort(ranked + 1, count - 1, sizeof *ranked, heaviest_first);

    path_tree kept = {.pruned = tree->pruned};
    uint32_t *places = ztk_heap_zeroed(count * sizeof *places);
    for (const ranked_path *r = ranked; r < ranked + count; r++) {
        kept.pruned |= r->used && kept.nodes.count == tree->limit;
        if (!r->used || kept.nodes.count == tree->limit)
            continue;
        const path_node *node = &nodes[r->node];
        places[r->node] = kept.nodes.count;
        *vec_add(&kept.nodes) = (path_node){places[node->parent], node->site, node->count, r->total_ns, r->total_ns};
        if (r > ranked)
            kept.nodes.items[places[node->parent]].self_ns -= r->total_ns;
    }
    free(places);
    free(ranked);
    path_tree_free(tree);
    *tree = kept;
}

/* ---- The paths of zones ---- */

typedef struct {
    trace *trace;
    const zone_paths_request *request;
    event_cursor cursor;
    path_tree *tree;
    uint32_t most_nodes;
} zone_scan;

typedef struct {
    path_tree tree;
    uint32_t known;                  /* the depth up to which `open` is right */
    bool overflowed;                 /* the whole tree has */
    tree_path open[DEPTH_LIMIT + 2]; /* of the open zones, from [1]. One that was never ended has its parent's */
} zone_part;

static void begin_part(scan_worker *w)
{
    ((zone_part *)w->part)->tree = path_tree_part(((zone_scan *)w->context)->tree);
}

static inline tree_path step_into(const scan_worker *w, uint32_t depth, uint32_t site, uint64_t begin_ns)
{
    const zone_paths_request *request = ((const zone_scan *)w->context)->request;
    zone_part *part = w->part;
    return depth < request->depth_limit && begin_ns < request->range.to_ns
               ? path_step(&part->tree, part->open[depth], site)
               : NO_PATH;
}

/* Takes the zones that the walker has just closed. Backwards, each comes after its parent, unless that is still open.
 * For one with no duration, `self_ns` is the time that its children leave over, which is nobody's. */
static void add_closed(const scan_worker *w, const finished_zone *zones, size_t count, bool have_durations)
{
    const zone_scan *scan = w->context;
    const selection *range = &scan->request->range;
    zone_part *part = w->part;
    uint32_t lowest = w->walker.depth;
    for (size_t i = 0; i < count; i++)
        lowest = zones[i].depth < lowest ? zones[i].depth : lowest;
    for (uint32_t depth = (uint32_t)min_u64(part->known, lowest); depth < w->walker.depth; depth++) {
        const open_zone *open = &w->walker.stack[depth + 1];
        part->open[depth + 1] = cursor_zone_is_skipped(&scan->cursor, w->walker.batch->track, depth, open->begin_ns)
                                    ? part->open[depth]
                                    : step_into(w, depth, open->site, open->begin_ns);
    }
    part->known = lowest;
    /* The times are added afterwards, so that the fetches of their places overlap. */
    struct {
        tree_path path;
        uint64_t ns;
    } found[ZONE_RUN_LIMIT];
    size_t found_count = 0;
    uint64_t outermost_ns = 0;
    for (size_t i = count; i > 0 && zones[i - 1].end_ns >= range->from_ns; i--) {
        const finished_zone *zone = &zones[i - 1];
        uint64_t begin_ns = zone->end_ns - zone->duration_ns;
        uint64_t end_ns = min_u64(zone->end_ns, range->to_ns);
        uint64_t ns = end_ns - min_u64(end_ns, max_u64(begin_ns, range->from_ns));
        ns = have_durations ? ns : min_u64(ns, zone->duration_ns - zone->self_ns);
        part->open[zone->depth + 1] = step_into(w, zone->depth, zone->site, begin_ns);
        found[found_count].path = part->open[zone->depth + 1];
        found[found_count].ns = ns;
        found_count += part->open[zone->depth + 1].node != NO_PATH.node;
        outermost_ns += part->open[zone->depth].node == 0 ? ns : 0;
    }
    for (size_t i = 0; i < found_count; i++)
        path_add(&part->tree, found[i].path, have_durations, found[i].ns);
    part->tree.nodes.items[0].total_ns += outermost_ns;
}

static scan_verdict add_zones(scan_worker *w, const batch *b)
{
    const zone_scan *scan = w->context;
    zone_part *part = w->part;
    for (part->known = 0; w->walker.next < b->count;) {
        finished_zone zones[ZONE_RUN_LIMIT];
        size_t count = walker_take_zones(&w->walker, zones);
        if (count > 0)
            add_closed(w, zones, count, true);
        for (event e; w->walker.next < b->count && tag_kind(b->tags[w->walker.next]) > EVENT_BEGIN;) {
            walker_next(&w->walker, &e);
            if (kind_closes(e.kind))
                add_closed(w, &(finished_zone){e.time_ns, e.time_ns - e.begin_ns, e.self_ns, e.site, e.depth},
                           e.kind != EVENT_END_SKIPPED, kind_has_duration(e.kind));
        }
    }
    if (path_tree_is_full(&part->tree) || part->overflowed)
        return SCAN_STOP;
    return part->tree.nodes.count > scan->most_nodes ? SCAN_MERGE : SCAN_GO_ON;
}

static void merge_part(scan_worker *w)
{
    path_tree *tree = ((zone_scan *)w->context)->tree;
    zone_part *part = w->part;
    if (!path_tree_is_full(tree))
        path_tree_merge(tree, &part->tree, NULL);
    part->overflowed = path_tree_is_full(tree);
}

static void end_part(scan_worker *w)
{
    path_tree_free(&((zone_part *)w->part)->tree);
}

static void add_all_zones(void *context, path_tree *tree)
{
    zone_scan *scan = context;
    scan->tree = tree;
    scan_blocks(
        scan->trace, &scan->cursor.blocks,
        &(scan_steps){begin_part, add_zones, NULL, merge_part, end_part, scan, sizeof(zone_part), SCAN_ANY_ORDER});
}

static bool holds_paths(const void *context, const extent *block)
{
    const zone_scan *scan = context;
    uint64_t kind = catalog_track(&scan->trace->catalog, block->track)->kind;
    return kind != TRACK_FRAMES && (kind != TRACK_GPU || scan->request->with_gpu);
}

void zone_paths(trace *t, const zone_paths_request *request, path_tree *out)
{
    const selection *range = &request->range;
    zone_scan scan = {t, .request = request};
    cursor_open(&scan.cursor, t, &(selection){range->from_ns, range->to_ns, KINDS_ALL_EVENTS, range->tracks, true},
                CURSOR_BY_TRACK);
    filter_blocks(&scan.cursor.blocks, holds_paths, &scan);
    scan.most_nodes = rows_of_a_part(&scan.cursor.blocks);
    path_tree_build(out, request->node_limit, add_all_zones, &scan);
    path_tree_finish(out);
    cursor_close(&scan.cursor);
}
