/* Tells changes from noise.
 *
 * The plain test takes every run as it is, so one disturbed run can drown a real change. Where it finds nothing, closer
 * looks follow, each of which is blind to one kind of disturbance. */
#include "query/diff/work.h"

#define ROUNDING 1e-12

/* The share of a run from which a zone is tested among the few that count most. */
#define HEAVY_SHARE 0.01

/* The fastest three of five values spread less than all five; this restores the variance. */
#define BEST_RUNS_VARIANCE 1.8

enum { FEWEST_FOR_BEST_RUNS = 4, FEWEST_TO_TELL_SPEED = 5 };

typedef enum {
    ALL_RUNS,
    BEST_RUNS,  /* the fastest three fifths of each side: another program took the machine for a while */
    SAME_SPEED, /* less what all zones of a run have in common: the machine's speed changes from run to run */
} run_view;

typedef struct {
    bool of_medians; /* in place of means: a few calls were held up */
    run_view view;
    double risk;
    const char *slower, *faster;
} look;

static const look looks[] = {
    {false, ALL_RUNS, 1 - DIFF_CONFIDENCE_PERCENT / 100.0, NULL, NULL},
    {true, ALL_RUNS, 0.01, "median slower", "median faster"},
    {false, SAME_SPEED, 0.005, "slower than the rest", NULL},
    {true, SAME_SPEED, 0.005, "median slower than the rest", NULL},
    {false, BEST_RUNS, 0.005, "best runs slower", NULL},
    {true, BEST_RUNS, 0.005, "best medians slower", NULL},
};

void add_figure(figure_sums *sums, double figure, double calls, double units)
{
    sums->least = sums->logs.count > 0 ? fmin(sums->least, figure) : figure;
    sums->most = sums->logs.count > 0 ? fmax(sums->most, figure) : figure;
    sums->plain += figure;
    sample_add(&sums->logs, log(fmax(figure, LEAST_NS)));
    sums->calls += calls;
    sums->units += units;
}

/* Counts of 0 have no logarithm. Such sides go by their plain means, and differ if they do not overlap. */
static void judge_counts_with_zeros(diff_row *row, const figure_sums sides[SIDE_COUNT], double margin)
{
    double base = row->side[SIDE_BASE].ns = sides[SIDE_BASE].plain / sides[SIDE_BASE].logs.count;
    double now = row->side[SIDE_NEW].ns = sides[SIDE_NEW].plain / sides[SIDE_NEW].logs.count;
    row->change_percent = base == now ? 0 : 100 * (now - base) / fabs(base);
    row->impact_ns = now - base;
    row->verdict = isnan(margin)                                   ? VERDICT_NOISE_UNKNOWN
                   : sides[SIDE_NEW].least > sides[SIDE_BASE].most ? VERDICT_SLOWER
                   : sides[SIDE_NEW].most < sides[SIDE_BASE].least ? VERDICT_FASTER
                                                                   : VERDICT_WITHIN_NOISE;
}

void judge_row(diff_row *row, const figure_sums sides[SIDE_COUNT], double margin)
{
    double spent_ns[SIDE_COUNT] = {0};
    double units[SIDE_COUNT] = {0};
    for (diff_side side = 0; side < SIDE_COUNT; side++) {
        const figure_sums *sums = &sides[side];
        diff_measure *m = &row->side[side];
        *m = (diff_measure){.runs = sums->logs.count};
        if (m->runs == 0)
            continue;
        m->count = sums->calls / m->runs;
        m->ns = sums->logs.mean > log(LEAST_NS) + ROUNDING ? exp(sums->logs.mean) : 0;
        units[side] = sums->units / m->runs;
        spent_ns[side] = m->ns * units[side];
    }
    row->change_percent = row->low_percent = row->high_percent = NAN;
    if (row->side[SIDE_BASE].runs == 0 || row->side[SIDE_NEW].runs == 0) {
        row->verdict = row->side[SIDE_NEW].runs ? VERDICT_APPEARED : VERDICT_VANISHED;
        row->impact_ns = spent_ns[SIDE_NEW] - spent_ns[SIDE_BASE];
        return;
    }
    if (!figure_is_time(row->kind, row->figure) && fmin(sides[SIDE_BASE].least, sides[SIDE_NEW].least) <= 0) {
        judge_counts_with_zeros(row, sides, margin);
        return;
    }
    double change = sides[SIDE_NEW].logs.mean - sides[SIDE_BASE].logs.mean;
    /* Equal figures, added up in another order. */
    if (fabs(change) < ROUNDING) {
        change = 0;
        row->side[SIDE_NEW].ns = row->side[SIDE_BASE].ns;
    }
    row->change_percent = 100 * expm1(change);
    row->low_percent = 100 * expm1(change - margin);
    row->high_percent = 100 * expm1(change + margin);
    /* A ratio to the stand-in for 0 would be made up. */
    if (change != 0 && (row->side[SIDE_BASE].ns == 0 || row->side[SIDE_NEW].ns == 0)) {
        row->change_percent = change > 0 ? INFINITY : -100;
        row->low_percent = row->high_percent = NAN;
    }
    row->impact_ns = (row->side[SIDE_NEW].ns - row->side[SIDE_BASE].ns) * units[SIDE_NEW];
    if (isnan(margin))
        row->verdict = VERDICT_NOISE_UNKNOWN;
    else if (fabs(change) <= margin)
        row->verdict = VERDICT_WITHIN_NOISE;
    else
        row->verdict = change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

/* ---- One look at one series ---- */

typedef struct {
    double figure, calls, units;
} run_value;

typedef struct {
    const diff *diff;
    const look *look;
    double run_ns;
    double *speeds; /* for each run, how much slower all its zones were than in others; NULL if that is not known */
    VEC(run_value) values;
} looking;

static diff_figure figure_in_look(const look *how, diff_figure figure)
{
    return how->of_medians ? DIFF_P50 : figure;
}

static int fastest_first(const void *a, const void *b)
{
    return COMPARE(((const run_value *)a)->figure, ((const run_value *)b)->figure);
}

/* Returns the side's fastest figure, as it was measured. */
static double sum_side(looking *l, const diff_row *row, diff_side side, figure_sums *out)
{
    const figure_series *series = &l->diff->table.series.items[row->item];
    diff_figure figure = figure_in_look(l->look, row->figure);
    double best = HUGE_VAL;
    l->values.count = 0;
    vec_each (const series_point, point, &series->points) {
        double value = figure_of(series->kind, point->sums, figure);
        if (side_of_run(l->diff, point->run) != side || isnan(value))
            continue;
        best = fmin(best, value);
        value /= l->look->view == SAME_SPEED ? exp(l->speeds[point->run]) : 1;
        *vec_add(&l->values) =
            (run_value){value, point->sums[SUM_COUNT] + (figure == DIFF_SPENT ? point->sums[SUM_UNFINISHED] : 0),
                        units_of(series->kind, point->sums, figure)};
    }
    while (series->kind < MEASURED_FUNCTION && figure == DIFF_COUNT && l->values.count < l->diff->result.runs[side])
        *vec_add(&l->values) = (run_value){0, 0, 1};
    /* A function that no sample of a run fell in took less than one. */
    while (series->kind == MEASURED_FUNCTION && l->values.count > 0 && l->values.count < l->diff->result.runs[side])
        *vec_add(&l->values) =
            (run_value){series->points.items[0].sums[SUM_TOTAL] / series->points.items[0].sums[SUM_COUNT] / 2, 0, 1};
    if (l->look->view == BEST_RUNS) {
        vec_sort(&l->values, fastest_first);
        l->values.count = l->values.count < FEWEST_FOR_BEST_RUNS ? 0 : l->values.count - 2 * l->values.count / 5;
    }
    *out = (figure_sums){0};
    vec_each (const run_value, value, &l->values)
        add_figure(out, value->figure, value->calls, value->units);
    out->logs.squares *= l->look->view == BEST_RUNS ? BEST_RUNS_VARIANCE : 1;
    return best;
}

static bool is_heavy(const figure_series *series, double run_ns)
{
    bool heavy = series->kind >= MEASURED_COUNTER;
    vec_each (const series_point, point, &series->points)
        heavy |= figure_of(series->kind, point->sums, DIFF_SPENT) >= HEAVY_SHARE * run_ns;
    return heavy;
}

/* The median, over the zones that every run has and that are heavy, of each one's distance from its own average. */
static double *find_speeds(const diff *d, diff_figure figure, double run_ns)
{
    uint32_t runs = d->table.runs.count;
    VEC(double) distances = {0};
    vec_each (const figure_series, series, &d->table.series) {
        sample_sums logs = {0};
        for (uint32_t i = 0; series->kind == MEASURED_ZONE && i < series->points.count; i++)
            sample_add(&logs, log(figure_of(series->kind, series->points.items[i].sums, figure)));
        for (uint32_t i = 0;
             logs.count == runs && isfinite(logs.mean) && i < runs && (i > 0 || is_heavy(series, run_ns)); i++)
            *vec_add(&distances) = log(figure_of(series->kind, series->points.items[i].sums, figure)) - logs.mean;
    }
    size_t zones = runs > 0 ? distances.count / runs : 0;
    double *speeds = zones >= FEWEST_TO_TELL_SPEED ? ztk_heap_zeroed((runs + zones) * sizeof *speeds) : NULL;
    for (uint32_t run = 0; speeds && run < runs; run++) {
        double *of_run = speeds + runs;
        for (size_t zone = 0; zone < zones; zone++)
            of_run[zone] = distances.items[zone * runs + run];
        speeds[run] = median_of(of_run, zones);
    }
    vec_free(&distances);
    return speeds;
}

static double least_noise_of(const diff_row *row, diff_figure figure, const figure_sums sides[SIDE_COUNT])
{
    if (row->kind == MEASURED_FUNCTION) {
        double samples = (sides[SIDE_BASE].calls + sides[SIDE_NEW].calls) /
                         fmax(1, sides[SIDE_BASE].logs.count + sides[SIDE_NEW].logs.count);
        return 1 / sqrt(fmax(samples, 1));
    }
    return !figure_is_time(row->kind, figure)         ? 0
           : figure >= DIFF_P50 && figure <= DIFF_P99 ? LEAST_PERCENTILE_NOISE
                                                      : LEAST_NOISE;
}

static bool look_suits(const looking *l, const diff_row *row)
{
    const look *how = l->look;
    bool of_calls = row->kind < MEASURED_FUNCTION;
    return how == looks ||
           (figure_is_time(row->kind, row->figure) && (!how->of_medians || (of_calls && row->figure == DIFF_MEAN)) &&
            (how->view != SAME_SPEED ||
             (l->speeds && row->kind <= MEASURED_FRAME && row->figure == l->diff->rules.figure)));
}

static void take_look(const looking *l, diff_test *test, const figure_sums sides[SIDE_COUNT], double best_ratio,
                      double margin)
{
    if (l->look == looks) {
        judge_row(&test->row, sides, margin);
        return;
    }
    diff_row row = test->row;
    row.figure = figure_in_look(l->look, row.figure);
    judge_row(&row, sides, margin);
    row.finding = row.verdict == VERDICT_SLOWER   ? l->look->slower
                  : row.verdict == VERDICT_FASTER ? l->look->faster
                                                  : NULL;
    /* Beside the rest, a zone also seems slower when it is they that got faster. */
    if (l->look->view == SAME_SPEED && best_ratio < 1 + row.change_percent / 200)
        return;
    bool says_more = !test->closer.finding ||
                     (test->closer.change_percent <= row.limit_percent && row.change_percent > row.limit_percent);
    if (row.finding && test->row.verdict == VERDICT_WITHIN_NOISE && says_more)
        test->closer = row;
}

static void test_family(looking *l, test_list *tests, bool heavy)
{
    VEC(sample_pair) pairs = {0};
    VEC(diff_test *) members = {0};
    figure_sums sides[SIDE_COUNT];
    vec_each (diff_test, test, tests) {
        if (is_heavy(&l->diff->table.series.items[test->row.item], l->run_ns) != heavy || !look_suits(l, &test->row))
            continue;
        sum_side(l, &test->row, SIDE_BASE, &sides[SIDE_BASE]);
        sum_side(l, &test->row, SIDE_NEW, &sides[SIDE_NEW]);
        *vec_add(&members) = test;
        *vec_add(&pairs) =
            (sample_pair){sides[SIDE_BASE].logs, sides[SIDE_NEW].logs,
                          least_noise_of(&test->row, figure_in_look(l->look, test->row.figure), sides), 0};
    }
    find_margins(pairs.items, pairs.count, l->look->risk);
    for (uint32_t i = 0; i < members.count; i++) {
        double base = sum_side(l, &members.items[i]->row, SIDE_BASE, &sides[SIDE_BASE]);
        double now = sum_side(l, &members.items[i]->row, SIDE_NEW, &sides[SIDE_NEW]);
        take_look(l, members.items[i], sides, now / base, pairs.items[i].margin);
    }
    vec_free(&pairs);
    vec_free(&members);
}

void run_tests(const diff *d, test_list *tests, double run_ns)
{
    for (const look *how = looks; how < looks + (d->result.noise_known ? COUNT_OF(looks) : 1); how++) {
        looking l = {d, how, .run_ns = run_ns};
        if (how->view == SAME_SPEED)
            l.speeds = find_speeds(d, figure_in_look(how, d->rules.figure), run_ns);
        test_family(&l, tests, true);
        test_family(&l, tests, false);
        free(l.speeds);
        vec_free(&l.values);
    }
}
