#include "query/diff/work.h"

/* Of a run. A change below it is listed, and fails nothing. */
#define USUAL_LEAST_PERCENT 0.1

const char *diff_verdict_name(diff_verdict verdict)
{
    static const char *const names[] = {[VERDICT_SLOWER] = "slower",
                                        [VERDICT_FASTER] = "faster",
                                        [VERDICT_NOISE_UNKNOWN] = "noise unknown",
                                        [VERDICT_WITHIN_NOISE] = "within noise",
                                        [VERDICT_APPEARED] = "appeared",
                                        [VERDICT_VANISHED] = "vanished"};
    return names[verdict];
}

diff *diff_open(diff_figure figure)
{
    diff *d = NEW(diff);
    d->rules = (diff_rules){figure, HUGE_VAL, .least_percent = USUAL_LEAST_PERCENT};
    d->table.choice.range = WHOLE_RUN;
    return d;
}

diff_rules *diff_rules_of(diff *d)
{
    return &d->rules;
}

run_choice *diff_choice_of(diff *d)
{
    return &d->table.choice;
}

bool diff_add_figures(diff *d, diff_side side, const run_figures *run, const char *name, error *e)
{
    if (!series_admit(&d->table, run, name, e))
        return false;
    uint32_t *places = ztk_heap_zeroed((run->items.count + 1) * sizeof *places);
    series_add(&d->table, run, side, places);
    while (d->durations.count < d->table.series.count)
        *vec_add(&d->durations) = (item_durations){0};
    for (uint32_t i = 0; i < run->items.count; i++)
        compact_histogram_add(&d->durations.items[places[i]].side[side], &run->items.items[i].durations);
    free(places);
    add_paths(d, side, run);
    d->result.runs[side]++;
    for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
        d->result.omitted.count[kind] += run->omitted.count[kind];
        d->result.omitted.ns[kind] += run->omitted.ns[kind];
    }
    return true;
}

bool diff_add_run(diff *d, diff_side side, trace *t, const char *name, error *e)
{
    run_figures run = {0};
    bool added =
        figures_of_trace(t, name, &d->table.choice.range, true, &run, e) && diff_add_figures(d, side, &run, name, e);
    run_figures_free(&run);
    return added;
}

int by_impact(const void *left, const void *right)
{
    const diff_row *a = left;
    const diff_row *b = right;
    int order = COMPARE(fabs(b->impact_ns), fabs(a->impact_ns));
    order = order ? order : text_compare(a->name, b->name);
    order = order ? order : COMPARE(a->figure, b->figure);
    return order ? order : COMPARE(a->item, b->item);
}

static int by_verdict(const void *left, const void *right)
{
    const diff_row *a = left;
    const diff_row *b = right;
    if (a->regression != b->regression)
        return COMPARE(b->regression, a->regression);
    return a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict) : by_impact(a, b);
}

static void count_rows(diff *d)
{
    diff_result *result = &d->result;
    vec_sort(&result->medians, by_verdict);
    vec_sort(&result->rows, by_verdict);
    vec_each (diff_row, row, &result->rows) {
        result->compared += row->verdict < VERDICT_APPEARED && row->kind != MEASURED_RUN && !row_is_culled(row);
        result->regressions += row->regression;
        result->too_small += row->too_small;
        result->inconclusive += row->inconclusive;
        for (diff_side side = 0;
             row - result->rows.items < DIFF_ROWS_WITH_DURATIONS && row->item < d->durations.count && side < SIDE_COUNT;
             side++) {
            compact_histogram *durations = &d->durations.items[row->item].side[side];
            compact_histogram_expand(durations);
            row->side[side].durations = *durations;
        }
    }
}

static const char *change_of(const diff_count *base, const diff_count *now)
{
    if ((base->reached > 0) != (now->reached > 0))
        return now->reached ? "appeared" : "vanished";
    if ((base->runs > 0) != (now->runs > 0))
        return now->runs ? "appeared" : "vanished";
    return base->most < now->least || now->most < base->least ? "changed" : NULL;
}

static int counters_by_name(const void *left, const void *right)
{
    const diff_counter *a = left;
    const diff_counter *b = right;
    int order = text_compare(a->name, b->name);
    return order ? order : text_compare(a->zone, b->zone);
}

static void list_counters(diff *d)
{
    vec_each (const figure_series, series, &d->table.series) {
        if (series->kind != MEASURED_COUNTER && series->kind != MEASURED_VALUE)
            continue;
        diff_counter counter = {series->kind, series->site.name, .zone = series->site.function};
        vec_each (const series_point, point, &series->points) {
            diff_count *count = &counter.side[side_of_run(d, point->run)];
            double total = point->sums[SUM_TOTAL];
            count->least = count->runs == 0 ? total : fmin(count->least, total);
            count->most = count->runs++ == 0 ? total : fmax(count->most, total);
            count->mean += (total - count->mean) / count->runs;
            count->reached += total != 0 || series->kind == MEASURED_VALUE;
            count->may_be_short |= point->sums[SUM_FLAGGED] > 0;
        }
        counter.change = change_of(&counter.side[SIDE_BASE], &counter.side[SIDE_NEW]);
        *vec_add(&d->result.counters) = counter;
    }
    vec_sort(&d->result.counters, counters_by_name);
}

const diff_result *diff_compare(diff *d)
{
    diff_result *result = &d->result;
    result->noise_known = result->runs[SIDE_BASE] > 1 && result->runs[SIDE_NEW] > 1;
    result->gated = isfinite(d->rules.above_percent) || d->rules.limits.count > 0;
    result->omitted.count[OMISSION_OTHER_NAMES] = d->table.choice.names.count + d->table.choice.skipped.count > 0;
    list_counters(d);
    judge_rows(d);
    count_rows(d);
    list_paths(d);
    compare_setups(d);
    if (result->gated && result->compared == 0)
        add_doubt(d, "nothing was compared: no zone or frame finished on both sides");
    return result;
}

void diff_close(diff *d)
{
    if (!d)
        return;
    vec_each (item_durations, durations, &d->durations) {
        for (diff_side side = 0; side < SIDE_COUNT; side++)
            histogram_free(&durations->side[side]);
    }
    diff_row_list *lists[] = {&d->result.rows, &d->result.medians, &d->result.wholes, &d->result.paths};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_free(lists[i]);
    vec_free(&d->result.counters);
    vec_free(&d->result.doubts);
    vec_free(&d->result.notes);
    vec_free(&d->durations);
    vec_free(&d->paths);
    vec_free(&d->rules.limits);
    ztk_intern_free(&d->path_keys);
    series_table_free(&d->table);
    free(d);
}
