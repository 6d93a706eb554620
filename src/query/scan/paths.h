/* A tree of paths, such as those of nested zones or of a stack's functions, with the time that was spent in each.
 *
 * Where there are too many, the lightest are folded: their time counts as their parents' own, so none is lost. A path
 * that is kept has all its figures, whatever the order in which they were added. */
#ifndef ZTK_QUERY_SCAN_PATHS_H
#define ZTK_QUERY_SCAN_PATHS_H

#include "query/scan/range.h"

typedef struct {
    uint32_t parent;
    uint32_t site; /* or whatever else tells a parent's children apart */
    uint64_t count, total_ns, self_ns;
} path_node;

typedef struct {
    VEC(path_node) nodes; /* the first is the root, and parents come before their children */
    bool pruned;          /* some paths were folded */

    map children;
    uint32_t limit;
    uint64_t *weights;    /* by a hash of the path, while paths are only being weighed */
    const uint8_t *heavy; /* by the same hash, whether a path may have a node; NULL if all may */
} path_tree;

/* A place in the tree. Zeroed, it is the root. */
typedef struct {
    uint64_t hash;
    uint32_t node;
} tree_path;

enum { PATH_FOLDED = -1, PATH_WEIGHED = -2, PATH_HASH_BITS = 19 };

#define NO_PATH ((tree_path){0, (uint32_t)PATH_FOLDED})

static inline bool path_has_node(tree_path p)
{
    return p.node < (uint32_t)PATH_WEIGHED;
}

/* A tree with only its root, that is never full. */
path_tree path_tree_new(void);
void path_tree_free(path_tree *tree);

/* Finds or makes the node, however light it is. */
uint32_t path_tree_child(path_tree *tree, uint32_t parent, uint32_t site);

static inline uint64_t path_hash(uint64_t parent, uint32_t site)
{
    return ((parent ^ parent >> 29) + site + 1) * 0x9E3779B97F4A7C15U;
}

static inline tree_path path_step(path_tree *tree, tree_path from, uint32_t site)
{
    uint64_t hash = path_hash(from.hash, site);
    size_t bucket = hash >> (64 - PATH_HASH_BITS);
    if (from.node == (uint32_t)PATH_FOLDED || (tree->heavy && !(tree->heavy[bucket / 8] >> bucket % 8 & 1)))
        return NO_PATH;
    if (!tree->weights)
        return (tree_path){hash, path_tree_child(tree, from.node, site)};
    __builtin_prefetch(&tree->weights[bucket], 1);
    return (tree_path){hash, (uint32_t)PATH_WEIGHED};
}

/* The time is that of the path with all under it. */
static inline void path_add(path_tree *tree, tree_path p, uint64_t count, uint64_t total_ns)
{
    if (path_has_node(p)) {
        tree->nodes.items[p.node].count += count;
        tree->nodes.items[p.node].total_ns += total_ns;
    } else if (p.node == (uint32_t)PATH_WEIGHED) {
        tree->weights[p.hash >> (64 - PATH_HASH_BITS)] += total_ns;
    }
}

/* Adds every path and its time. It should stop once the tree is full. */
typedef void path_source(void *context, path_tree *tree);

static inline bool path_tree_is_full(const path_tree *tree)
{
    return tree->nodes.count / 2 > tree->limit;
}

/* Makes a tree of at most twice `limit` nodes. It calls the source once if that is room enough. Else it calls it to
 * weigh the paths, and again, with an empty tree, for the heavy ones. */
void path_tree_build(path_tree *tree, uint32_t limit, path_source *add_all, void *context);

/* Keeps the heaviest `limit` nodes, in that order, and works out self times. No more can be added. */
void path_tree_finish(path_tree *tree);

/* For the workers of a scan. A merge leaves the part empty; `places`, if not NULL, gets where each of its nodes went.
 */
path_tree path_tree_part(const path_tree *tree);
void path_tree_merge(path_tree *tree, path_tree *part, uint32_t *places);

typedef struct {
    selection range; /* its kinds are ignored */
    bool with_gpu;
    uint32_t node_limit, depth_limit;
} zone_paths_request;

/* The finished tree of nested zones, read on all cores. They are clipped to the range, and unfinished ones count too.
 * One whose own time is unknown is taken to have lasted as long as its children. */
void zone_paths(trace *t, const zone_paths_request *request, path_tree *out);

#endif
