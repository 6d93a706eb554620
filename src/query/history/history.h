/* How each zone's figure went over many runs: the steps in it, and the stretches over which it crept. */
#ifndef ZTK_QUERY_HISTORY_HISTORY_H
#define ZTK_QUERY_HISTORY_HISTORY_H

#include "query/diff/series.h"

enum { CONFIRMING_RUNS = 3 };

typedef struct {
    bool is_creep;
    uint32_t from_run, to_run; /* of a step: the last run before it, and the first after */
    double before, after;
    bool unconfirmed; /* only the last run shows it */
} history_change;

typedef struct {
    uint32_t run;
    double figure, fitted;
} history_point;

typedef struct {
    const figure_series *series;
    VEC(history_point) points; /* of the runs that have it */
    VEC(history_change) changes;
    const char *trend;      /* steady, step, creep, step and creep, too few runs, or culled */
    double change_percent;  /* of the fit, from its start to its end; NaN with too few runs */
    double lasting_percent; /* of a time, as much of that as each of the last CONFIRMING_RUNS shows */
    double impact_ns;       /* what that comes to in the last run; 0 for a count */
    bool culled;            /* in some run, so it has no trend */
    bool matters;           /* its change is of a count, or more than a thousandth of a run */
} history_row;

typedef VEC(history_row) history_rows;

/* A row for each chosen series: those that changed first, and then by impact. Changes below `least_percent` are passed
 * over. */
void history_query(const series_table *table, diff_figure figure, double least_percent, history_rows *out);
void history_rows_free(history_rows *rows);

static inline double percent_between(double before, double after)
{
    return before == after ? 0 : 100 * (after / before - 1);
}

#endif
