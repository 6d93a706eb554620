#include "query/history/history.h"

#include "query/history/trend.h"

/* That noise makes a change in any zone. */
#define RISK 0.01

/* Logarithms are of the figure plus this, so that 0 has one. */
#define OFFSET 0.001

#define SHARE_THAT_MATTERS 0.001

static double least_noise_of(measured_kind kind, diff_figure figure)
{
    return !figure_is_time(kind, figure) ? 1e-6 : figure >= DIFF_P50 ? 0.01 : 0.003;
}

static double figure_from_log(double value)
{
    return exp(value) < 2 * OFFSET ? 0 : exp(value) - OFFSET;
}

/* A creep may be fitted in several stretches, which are told as one. */
static void add_change(history_row *row, history_change change)
{
    *vec_add(&row->changes) = change;
    if (row->changes.count == 1)
        return;
    history_change *last = &row->changes.items[row->changes.count - 2];
    if (last->is_creep && change.is_creep && (last->after > last->before) == (change.after > change.before) &&
        change.from_run <= last->to_run + 1) {
        last->to_run = change.to_run;
        last->after = change.after;
        row->changes.count--;
    }
}

static void list_changes(history_row *row, const stretch_fit *fit, double least_percent)
{
    history_point *points = row->points.items;
    double least = log1p(least_percent / 100);
    vec_each (const trend_stretch, s, fit) {
        for (uint32_t i = s->first; i <= s->last; i++)
            points[i].fitted =
                figure_from_log(s->from + (s->to - s->from) * (i - s->first) / fmax(s->last - s->first, 1));
        if (s > fit->items && fabs(s->from - s[-1].to) > least)
            add_change(row, (history_change){false, points[s->first - 1].run, points[s->first].run,
                                             points[s->first - 1].fitted, points[s->first].fitted,
                                             s->first + 1 == row->points.count});
        if (s->from != s->to)
            add_change(row, (history_change){true, points[s->first].run, points[s->last].run, points[s->first].fitted,
                                             points[s->last].fitted, false});
    }
    uint32_t kept = 0;
    double told = 0;
    for (uint32_t i = 0; i < row->changes.count; i++) {
        const history_change *change = &row->changes.items[i];
        double size = log((change->after + OFFSET) / (change->before + OFFSET));
        told += fabs(size) > least ? size : 0;
        if (fabs(size) > least)
            row->changes.items[kept++] = *change;
    }
    row->changes.count = kept;
    /* Steps that are each too small to list can add up too. */
    const history_point *last = &points[row->points.count - 1];
    if (fabs(fit->items[fit->count - 1].to - fit->items[0].from - told) > least)
        *vec_add(&row->changes) = (history_change){
            true, points[0].run, last->run, points[0].fitted, (last->fitted + OFFSET) / exp(told) - OFFSET, false};
}

static void find_trend(history_row *row, diff_figure figure, double risk, double least_percent)
{
    static const char *const trends[] = {"steady", "step", "creep", "step and creep"};
    double *logs = ztk_heap_zeroed(row->points.count * sizeof *logs);
    for (uint32_t i = 0; i < row->points.count; i++)
        logs[i] = log(row->points.items[i].figure + OFFSET);
    stretch_fit fit = {0};
    fit_trend(logs, row->points.count, least_noise_of(row->series->kind, figure), risk, &fit);
    list_changes(row, &fit, least_percent);
    unsigned kinds = 0;
    vec_each (const history_change, change, &row->changes)
        kinds |= change->is_creep ? 2 : 1;
    row->trend = trends[kinds];
    vec_free(&fit);
    free(logs);
}

static int changed_first(const void *left, const void *right)
{
    const history_row *a = left;
    const history_row *b = right;
    const int orders[] = {COMPARE(b->changes.count > 0 && b->matters, a->changes.count > 0 && a->matters),
                          COMPARE(b->changes.count > 0, a->changes.count > 0),
                          COMPARE(fabs(b->impact_ns), fabs(a->impact_ns))};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return COMPARE(a->series, b->series);
}

void history_query(const series_table *table, diff_figure figure, double least_percent, history_rows *out)
{
    vec_each (const figure_series, series, &table->series) {
        history_row row = {series, .trend = "too few runs", .change_percent = NAN};
        for (uint32_t i = 0; i < series->points.count && (i > 0 || site_is_chosen(&table->choice, &series->site));
             i++) {
            double value = figure_of(series->kind, series->points.items[i].sums, figure);
            row.culled |= series->points.items[i].sums[SUM_CULLED] > 0;
            if (!isnan(value))
                *vec_add(&row.points) = (history_point){series->points.items[i].run, value, value};
        }
        if (row.points.count > 0)
            *vec_add(out) = row;
    }
    vec_each (history_row, row, out) {
        bool negative = false;
        vec_each (const history_point, point, &row->points)
            negative |= point->figure < 0;
        row->trend = negative ? "below 0, so not fitted" : row->culled ? "culled" : row->trend;
        if (row->points.count < FEWEST_FOR_A_TREND || negative || row->culled)
            continue;
        find_trend(row, figure, RISK / out->count, least_percent);
        const series_point *last = &row->series->points.items[row->series->points.count - 1];
        const run_figures *run = &table->runs.items[last->run];
        double before = row->points.items[0].fitted;
        double after = row->points.items[row->points.count - 1].fitted;
        bool is_time = figure_is_time(row->series->kind, figure);
        row->change_percent = percent_between(before, after);
        row->lasting_percent = row->change_percent;
        for (uint32_t i = row->points.count - CONFIRMING_RUNS; is_time && i < row->points.count; i++)
            row->lasting_percent = fmin(row->lasting_percent, percent_between(before, row->points.items[i].figure));
        row->impact_ns = is_time ? (after - before) * units_of(row->series->kind, last->sums, figure) : 0;
        row->matters = !is_time || table->choice.names.count > 0 ||
                       fabs(row->impact_ns) >= SHARE_THAT_MATTERS * fmin(run->busy_ns, run->elapsed_ns);
    }
    vec_sort(out, changed_first);
}

void history_rows_free(history_rows *rows)
{
    vec_each (history_row, row, rows) {
        vec_free(&row->points);
        vec_free(&row->changes);
    }
    vec_free(rows);
}
