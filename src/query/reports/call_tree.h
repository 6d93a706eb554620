/* Time by path of nested zones, for flame graphs. Zones are clipped to the range, and unfinished ones count too. */
#ifndef ZTK_QUERY_REPORTS_CALL_TREE_H
#define ZTK_QUERY_REPORTS_CALL_TREE_H

#include "query/scan/paths.h"

typedef path_node call_node;

typedef struct {
    VEC(call_node) nodes; /* the first is the root, and parents come before their children */
    uint64_t to_ns;       /* before the range's end, if it held too many zones to read them all */
    bool pruned;          /* there were too many paths: the time of the lightest counts as their parents' own */
} call_tree;

/* Bottom-up, the root's children are the zones that the time was spent in, and theirs are their callers. */
void call_tree_query(trace *t, const selection *range, bool bottom_up, call_tree *out);
void call_tree_free(call_tree *tree);

#endif
