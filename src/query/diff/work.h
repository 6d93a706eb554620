/* Between the steps of a comparison. */
#ifndef ZTK_QUERY_DIFF_WORK_H
#define ZTK_QUERY_DIFF_WORK_H

#include "query/diff/diff.h"
#include "query/diff/significance.h"

/* Stands in for a figure of 0, which has no logarithm. */
#define LEAST_NS 0.001

/* Runs that agree more closely than this do so by luck, or because a histogram's buckets have rounded them. */
#define LEAST_NOISE 0.001
#define LEAST_PERCENTILE_NOISE 0.01

/* Over the runs of one side. */
typedef struct {
    sample_sums logs; /* of each run's figure */
    double calls;
    double units;              /* how many times the figure is spent */
    double plain, least, most; /* the sum of the figures, and their extremes */
} figure_sums;

void add_figure(figure_sums *sums, double figure, double calls, double units);

/* Fills in a row's figures and verdict. */
void judge_row(diff_row *row, const figure_sums sides[SIDE_COUNT], double margin);

typedef struct {
    figure_sums side[SIDE_COUNT];
    uint32_t parent; /* one more than its place, or 0 */
} path_series;

typedef struct {
    compact_histogram side[SIDE_COUNT];
} item_durations;

struct diff {
    diff_rules rules;
    series_table table;
    VEC(item_durations) durations; /* of the table's series, place for place */
    intern_table path_keys;        /* the parent and the kind, and then the name with a NUL */
    VEC(path_series) paths;        /* by key, less 1 */
    diff_result result;
};

static inline diff_side side_of_run(const diff *d, uint32_t run)
{
    return run < d->result.runs[SIDE_BASE] ? SIDE_BASE : SIDE_NEW;
}

/* One figure of one series, to be tested. */
typedef struct {
    diff_row row;    /* its kind, figure, names and item are given */
    double least_ns; /* the smallest change that matters: 0 under a limit of its own */
    diff_row closer; /* if its finding is not NULL, what a closer look found where the row is within noise */
} diff_test;

typedef VEC(diff_test) test_list;

/* `run_ns` is the time of a run. What takes a good part of it is tested apart from the many that do not. */
void run_tests(const diff *d, test_list *tests, double run_ns);

void add_paths(diff *d, diff_side side, const run_figures *run);
void list_paths(diff *d);
int by_impact(const void *left, const void *right);

/* Each fills in its part of the result. */
void judge_rows(diff *d);
void compare_setups(diff *d);

void add_doubt(diff *d, const char *format, ...) __attribute__((format(printf, 2, 3)));
void add_remark(diff *d, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
