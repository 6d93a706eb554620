/* Between taking a diff's runs and comparing them. */
#ifndef ZTK_QUERY_DIFF_WORK_H
#define ZTK_QUERY_DIFF_WORK_H

#include "format/intern.h"
#include "query/diff/diff.h"
#include "query/diff/significance.h"
#include "query/scan/compact_histogram.h"

/* Stands in for a figure of 0, which has no logarithm. */
#define LEAST_NS 0.001

/* Over all the runs of one side so far. */
typedef struct {
    sample_sums logs; /* of each run's figure */
    double calls;
    double units; /* how many times the figure is spent */
} figure_sums;

/* A zone, a set of frames or a path. */
typedef struct {
    figure_sums side[SIDE_COUNT];
    uint32_t parent; /* of a path: one more than its place, or 0 */
    uint32_t line;
} diff_item;

typedef VEC(diff_item) item_list;

typedef struct {
    intern_table
        keys;        /* the parent and the kind; then the name, the function and the file, each sized and with a NUL */
    item_list items; /* by key, less 1 */
} item_table;

typedef struct {
    compact_histogram side[SIDE_COUNT];
} item_durations;

struct diff {
    diff_figure figure;
    item_table zones, paths;
    item_list medians;                /* of `zones`, place for place; only when means are compared */
    VEC(item_durations) durations;    /* likewise */
    intern_table unsound[SIDE_COUNT]; /* the names of zones that were unfinished or flagged */
    intern_table counter_names;
    arena texts;
    diff_result result;
};

#endif
