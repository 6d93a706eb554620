/* Between taking a diff's runs and comparing them. */
#ifndef ZTK_QUERY_DIFF_WORK_H
#define ZTK_QUERY_DIFF_WORK_H

#include "format/intern.h"
#include "query/diff/diff.h"
#include "query/diff/significance.h"

/* Stands in for a figure of 0, which has no logarithm. */
#define LEAST_NS 0.001

/* A zone, a set of frames or a path, over all the runs so far. */
typedef struct {
    diff_row row;                 /* its counts are sums as yet */
    sample_sums logs[SIDE_COUNT]; /* of each run's figure */
    double units[SIDE_COUNT];     /* how many times the figure is spent, summed over the runs */
    uint32_t parent;              /* of a path: one more than its place, or 0 */
} diff_item;

typedef struct {
    intern_table keys;
    VEC(diff_item) items; /* by key, less 1 */
} item_table;

struct diff {
    diff_figure figure;
    item_table zones, paths;
    item_table medians;               /* of `zones`, place for place; only when means are compared */
    intern_table unsound[SIDE_COUNT]; /* the names of zones that were unfinished or flagged */
    intern_table counter_names;
    arena texts;
    diff_result result;
};

#endif
