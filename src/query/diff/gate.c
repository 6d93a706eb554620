/* Which changes are regressions: those of a zone's own figure, of its number of calls, of calls that have no sound end,
 * and of the run as a whole. */
#include "query/diff/work.h"

typedef struct {
    diff *diff;
    double run_ns;
    bool totals_compare;  /* the runs are whole, or else parts of about one length */
    bool leaves_some_out; /* of the zones, or gives them limits of their own */
    double busy_rise_ns;
} gating;

/* Of one of a series' sums, over the runs of a side. A run that lacks the series has 0. */
typedef struct {
    double least, most, mean;
} sum_spread;

static sum_spread spread_of(const diff *d, const figure_series *series, diff_side side, sum_kind which)
{
    sum_spread spread = {HUGE_VAL, 0, 0};
    uint32_t runs = 0;
    vec_each (const series_point, point, &series->points) {
        if (side_of_run(d, point->run) != side)
            continue;
        runs++;
        spread = (sum_spread){fmin(spread.least, point->sums[which]), fmax(spread.most, point->sums[which]),
                              spread.mean + point->sums[which] / d->result.runs[side]};
    }
    spread.least = runs < d->result.runs[side] ? 0 : spread.least;
    return spread;
}

static diff_test test_of(const diff *d, uint32_t item, diff_figure figure, double limit_percent)
{
    const figure_series *series = &d->table.series.items[item];
    const site_record *site = &series->site;
    return (diff_test){.row = {series->kind, figure, qualified_name(site), site->name, site->function, site->file,
                               site->line, .item = item, .limit_percent = limit_percent}};
}

static bool limit_applies(const diff_limit *limit, const figure_series *series)
{
    if (series->kind == MEASURED_VALUE && limit->is_counter) {
        const char *slash = strrchr(limit->pattern, '/');
        if (slash && text_equal(series->site.name, text_of(slash + 1)) &&
            name_ends_in(series->site.function, (text){limit->pattern, (size_t)(slash - limit->pattern)}))
            return true;
    }
    return limit->is_counter == (series->kind == MEASURED_COUNTER || series->kind == MEASURED_VALUE) &&
           site_matches(&series->site, limit->pattern);
}

static size_t exactness_of(const char *pattern)
{
    return strlen(pattern) + (strpbrk(pattern, "*?") ? 0 : SIZE_MAX / 2);
}

/* The series' limit for each figure, or NaN. Returns whether a rule of its own has given it any. */
static bool find_limits(const diff *d, const figure_series *series, double limits[DIFF_FIGURES])
{
    const diff_rules *rules = &d->rules;
    bool has_own = false;
    for (diff_figure figure = 0; figure < DIFF_FIGURES; figure++)
        limits[figure] = NAN;
    if (series->kind <= MEASURED_FUNCTION && site_is_chosen(&d->table.choice, &series->site))
        limits[rules->figure] = rules->above_percent;
    size_t best[DIFF_FIGURES] = {0};
    vec_each (const diff_limit, limit, &rules->limits) {
        diff_figure figure = limit->figure < DIFF_FIGURES ? limit->figure : rules->figure;
        if (!limit_applies(limit, series) || exactness_of(limit->pattern) < best[figure])
            continue;
        best[figure] = exactness_of(limit->pattern);
        limits[figure] = isnan(limit->above_percent) ? rules->above_percent : limit->above_percent;
        has_own = true;
    }
    return has_own;
}

/* ---- The run as a whole ---- */

/* The time in zones is that of the zones which the usual limit covers. */
static void narrow_busy_time(gating *g, series_point *busy)
{
    diff *d = g->diff;
    bool by_name = d->table.choice.names.count > 0;
    for (uint32_t run = 0; by_name && run < d->table.runs.count; run++)
        busy[run].sums[SUM_TOTAL] = 0;
    vec_each (const figure_series, series, &d->table.series) {
        double limits[DIFF_FIGURES];
        find_limits(d, series, limits);
        bool covered = limits[d->rules.figure] <= d->rules.above_percent;
        if (series->kind > MEASURED_FUNCTION || covered != by_name ||
            (!by_name && (series->kind == MEASURED_FRAME || series->kind == MEASURED_GPU)))
            continue;
        g->leaves_some_out = true;
        vec_each (const series_point, point, &series->points)
            busy[point->run].sums[SUM_TOTAL] += (by_name ? 1 : -1) * figure_of(series->kind, point->sums, DIFF_SPENT);
    }
    g->leaves_some_out |= by_name;
}

static void test_wholes(gating *g, test_list *wholes)
{
    diff *d = g->diff;
    uint32_t busy = series_add_wholes(&d->table);
    uint32_t elapsed = busy + 1;
    figure_series *all = d->table.series.items;
    narrow_busy_time(g, all[busy].points.items);
    double busy_ns = spread_of(d, &all[busy], SIDE_BASE, SUM_TOTAL).mean;
    double elapsed_ns = spread_of(d, &all[elapsed], SIDE_BASE, SUM_TOTAL).mean;
    g->run_ns = busy_ns > 0 ? fmin(busy_ns, elapsed_ns) : elapsed_ns;
    g->busy_rise_ns = spread_of(d, &all[busy], SIDE_NEW, SUM_TOTAL).mean - busy_ns;
    d->result.least_ns = fmax(d->rules.least_ns, g->run_ns * d->rules.least_percent / 100);

    double limit = d->rules.figure == DIFF_COUNT || d->rules.figure == DIFF_CPU ? HUGE_VAL : d->rules.above_percent;
    bool of_parts = is_part_of_a_run(&d->result.omitted);
    g->totals_compare = !of_parts || fabs(spread_of(d, &all[elapsed], SIDE_NEW, SUM_TOTAL).mean - elapsed_ns) <=
                                         elapsed_ns * fmin(d->rules.above_percent, 10) / 200;
    if (!g->totals_compare)
        add_remark(
            d,
            "The runs are parts of recordings, and differ in length, so only single calls are judged, and no totals.");
    bool is_whole = !of_parts && !g->leaves_some_out && d->table.runs.items[0].range.size == 0 && d->result.noise_known;
    *vec_add(wholes) =
        test_of(d, busy, DIFF_TOTAL, g->totals_compare && d->table.choice.names.count == 0 ? limit : HUGE_VAL);
    *vec_add(wholes) = test_of(d, elapsed, DIFF_TOTAL, is_whole ? limit : HUGE_VAL);
    run_tests(d, wholes, g->run_ns);
}

/* ---- Verdicts ---- */

/* The row or its closer look, if that shows a rise beyond both the limit and the noise; else NULL. */
static const diff_row *proof_of_rise(const diff *d, const diff_test *test)
{
    const diff_row *row = &test->row;
    if (row->change_percent > row->limit_percent &&
        (row->verdict == VERDICT_SLOWER || (row->verdict == VERDICT_NOISE_UNKNOWN && !d->result.noise_known)))
        return row;
    return test->closer.finding && test->closer.change_percent > row->limit_percent &&
                   !(row->high_percent <= row->limit_percent)
               ? &test->closer
               : NULL;
}

static void judge_figure(const gating *g, diff_test *test)
{
    double least_ns = test->least_ns;
    diff_row *row = &test->row;
    const diff_row *proof = proof_of_rise(g->diff, test);
    bool is_time = figure_is_time(row->kind, row->figure);
    row->finding = test->closer.finding ? test->closer.finding : diff_verdict_name(row->verdict);
    if (!is_time && row->verdict <= VERDICT_FASTER)
        row->finding = row->verdict == VERDICT_SLOWER ? "higher" : "lower";
    row->median_percent = test->closer.finding && test->closer.figure != row->figure ? test->closer.change_percent : 0;
    /* Else each new zone would fail a gate on all counts. */
    bool is_new = row->figure == DIFF_COUNT && row->kind < MEASURED_FUNCTION && row->side[SIDE_BASE].count == 0;
    row->too_small =
        proof &&
        (is_time ? proof->impact_ns < least_ns
                 : is_new && spread_of(g->diff, &g->diff->table.series.items[row->item], SIDE_NEW, SUM_OUTERMOST).mean <
                                 least_ns);
    row->regression = proof && !row->too_small;
    row->inconclusive = !proof && row->change_percent > row->limit_percent && (!is_time || row->impact_ns >= least_ns);
}

static void blame(diff_test *test, const diff_row *figures, const char *finding)
{
    test->closer = *figures;
    test->closer.finding = test->row.finding = finding;
    test->row.regression = true;
    test->row.too_small = test->row.inconclusive = false;
    test->row.median_percent = 0;
}

/* Neither needs a test: one run that hangs is enough. */
static const char *find_unsound_calls(const diff *d, const figure_series *series, double limit_percent, double least_ns)
{
    sum_spread sums[SUM_KINDS][SIDE_COUNT];
    for (sum_kind which = 0; which < SUM_KINDS; which++) {
        for (diff_side side = 0; side < SIDE_COUNT; side++)
            sums[which][side] = spread_of(d, series, side, which);
    }
    omission_set accepted = d->table.choice.accepted;
    const sum_spread *open = sums[SUM_UNFINISHED];
    const sum_spread *flagged = sums[SUM_FLAGGED];
    double longest_ns = fmax(sums[SUM_MAX][SIDE_BASE].most, sums[SUM_LONGEST_UNFINISHED][SIDE_BASE].most);
    bool hung =
        sums[SUM_LONGEST_UNFINISHED][SIDE_NEW].most > longest_ns + fmax(longest_ns * limit_percent / 100, least_ns);
    bool always_open = d->result.noise_known && open[SIDE_NEW].least > open[SIDE_BASE].most;
    /* A worker may end each run inside a call, waiting for more. If it hangs, it gets there sooner. */
    bool stuck = open[SIDE_NEW].least > 0 &&
                 sums[SUM_COUNT][SIDE_NEW].most * (1 + limit_percent / 100) < sums[SUM_COUNT][SIDE_BASE].least &&
                 sums[SUM_UNFINISHED_NS][SIDE_NEW].least > sums[SUM_UNFINISHED_NS][SIDE_BASE].mean;
    if (sums[SUM_COUNT][SIDE_BASE].most > 0 &&
        (stuck || (open[SIDE_NEW].most > open[SIDE_BASE].most && (hung || always_open))) &&
        !(accepted & OMISSION_BIT(OMISSION_UNFINISHED_ZONES)))
        return "never ended";
    bool more_flagged = flagged[SIDE_NEW].least > flagged[SIDE_BASE].most ||
                        (flagged[SIDE_BASE].most == 0 && flagged[SIDE_NEW].most > 0);
    return more_flagged && !(accepted & OMISSION_BIT(OMISSION_FLAGGED_ZONES)) ? "more flagged calls" : NULL;
}

/* A zone whose calls are no slower can still take more of the run. That counts unless the rest makes up for it, as in a
 * benchmark that runs for a fixed time. */
static void judge_totals(const gating *g, test_list *tests)
{
    diff *d = g->diff;
    test_list totals = {0};
    VEC(uint32_t) places = {0};
    for (uint32_t i = 0; i < tests->count; i++) {
        const diff_row *row = &tests->items[i].row;
        const figure_series *series = &d->table.series.items[row->item];
        if (row->regression || row->kind > MEASURED_GPU || !isfinite(row->limit_percent))
            continue;
        bool more_calls = row->side[SIDE_NEW].count > row->side[SIDE_BASE].count * (1 + row->limit_percent / 200);
        if (more_calls || spread_of(d, series, SIDE_NEW, SUM_UNFINISHED).most > 0 ||
            spread_of(d, series, SIDE_NEW, SUM_FLAGGED).most > 0) {
            *vec_add(&totals) = test_of(d, row->item, DIFF_SPENT, row->limit_percent);
            *vec_add(&places) = i;
        }
    }
    run_tests(d, &totals, g->run_ns);
    for (uint32_t i = 0; i < places.count; i++) {
        diff_test *test = &tests->items[places.items[i]];
        const figure_series *series = &d->table.series.items[test->row.item];
        const diff_row *proof =
            g->totals_compare && test->row.figure != DIFF_COUNT ? proof_of_rise(d, &totals.items[i]) : NULL;
        const char *unsound = find_unsound_calls(d, series, test->row.limit_percent, test->least_ns);
        bool made_up =
            proof && (series->kind == MEASURED_FRAME ||
                      (series->kind == MEASURED_ZONE && !g->leaves_some_out && g->busy_rise_ns < proof->impact_ns / 2));
        if (unsound)
            blame(test, &totals.items[i].row, unsound);
        else if (proof && !made_up && proof->impact_ns >= test->least_ns)
            blame(test, proof,
                  proof->side[SIDE_NEW].count > proof->side[SIDE_BASE].count * (1 + test->row.limit_percent / 200)
                      ? "more calls"
                      : "total slower");
    }
    vec_free(&totals);
    vec_free(&places);
}

/* Calls that were joined into fewer are each slower, and the better for it. A limit of the zone's own still holds. */
static void excuse_batches(const gating *g, diff_test *test)
{
    diff_row *row = &test->row;
    const figure_series *series = &g->diff->table.series.items[row->item];
    double more = 1 + row->limit_percent / 100;
    if (!row->regression || row->kind != MEASURED_ZONE || !figure_is_time(row->kind, row->figure) ||
        !g->totals_compare || row->limit_percent != g->diff->rules.above_percent ||
        test->least_ns != g->diff->result.least_ns)
        return;
    if (row->side[SIDE_NEW].count * more < row->side[SIDE_BASE].count &&
        spread_of(g->diff, series, SIDE_NEW, SUM_OUTERMOST).most * more <
            spread_of(g->diff, series, SIDE_BASE, SUM_OUTERMOST).least) {
        row->regression = false;
        row->finding = "fewer calls, less in all";
    }
}

/* A zone that appeared is taken for the one that vanished with as many calls, if there is just one. The whole run may
 * not show it, where threads spend most of that waiting in zones. */
static void judge_new_names(const gating *g, test_list *tests)
{
    const diff *d = g->diff;
    const figure_series *all = d->table.series.items;
    map gone = {0};
    vec_each (diff_test, test, tests) {
        uint64_t calls = 1 + (uint64_t)test->row.side[SIDE_BASE].count;
        if (test->row.verdict == VERDICT_VANISHED && test->row.kind == MEASURED_ZONE &&
            test->row.figure == d->rules.figure)
            map_put(&gone, calls, map_find(&gone, calls) ? (void *)tests : &test->row);
    }
    vec_each (diff_test, test, tests) {
        diff_row *row = &test->row;
        const diff_row *old = map_find(&gone, 1 + (uint64_t)row->side[SIDE_NEW].count);
        if (row->verdict != VERDICT_APPEARED || row->kind != MEASURED_ZONE || !old || (const void *)old == tests ||
            !g->totals_compare || row->figure != d->rules.figure)
            continue;
        double before_ns = spread_of(d, &all[old->item], SIDE_BASE, SUM_OUTERMOST).most;
        double rise_ns = spread_of(d, &all[row->item], SIDE_NEW, SUM_OUTERMOST).least - before_ns;
        if (rise_ns > fmax(before_ns * row->limit_percent / 100, d->result.least_ns) && g->busy_rise_ns > rise_ns / 2) {
            diff_row both = *row;
            both.side[SIDE_BASE] = old->side[SIDE_BASE];
            both.change_percent = 100 * (row->side[SIDE_NEW].ns / old->side[SIDE_BASE].ns - 1);
            both.impact_ns += old->impact_ns;
            blame(test, &both, "slower under a new name");
        }
    }
    map_free(&gone);
}

/* Partial figures can neither show a regression nor rule one out. */
static void judge_culled(diff *d, test_list *tests)
{
    uint32_t gated = 0;
    text example = {0};
    vec_each (diff_test, test, tests) {
        diff_row *row = &test->row;
        vec_each (const series_point, point, &d->table.series.items[row->item].points) {
            double *earliest_ns = &row->side[side_of_run(d, point->run)].culled_ns;
            if (point->sums[SUM_CULLED] > 0 && (*earliest_ns == 0 || point->sums[SUM_CULLED] < *earliest_ns))
                *earliest_ns = point->sums[SUM_CULLED];
        }
        if (!row_is_culled(row))
            continue;
        row->finding = "culled";
        row->verdict = VERDICT_NOISE_UNKNOWN;
        row->regression = row->too_small = row->inconclusive = false;
        row->change_percent = row->low_percent = row->high_percent = NAN;
        row->impact_ns = row->median_percent = 0;
        test->closer.finding = NULL;
        if (isfinite(row->limit_percent) && gated++ == 0)
            example = row->name;
    }
    if (gated > 0 && !(d->table.choice.accepted & OMISSION_BIT(OMISSION_CULLED_ZONES)))
        add_doubt(
            d,
            "\"%s\"%s culled, and partial figures cannot pass; record with --no-cull, or give --accept culled_zones "
            "to judge only the rest",
            example.data, gated > 1 ? " and other zones were" : " was");
}

static void add_rows(diff *d, test_list *tests, diff_row_list *rows)
{
    diff_result *result = &d->result;
    vec_each (diff_test, test, tests) {
        diff_row *row = &test->row;
        const figure_series *series = &d->table.series.items[row->item];
        for (diff_side side = 0; side < SIDE_COUNT && row->kind <= MEASURED_GPU; side++)
            row->side[side].unsound =
                row->side[side].runs == 0 &&
                spread_of(d, series, side, SUM_UNFINISHED).most + spread_of(d, series, side, SUM_FLAGGED).most > 0;
        if (row->side[SIDE_BASE].runs + row->side[SIDE_NEW].runs == 0 && !row->regression && !row_is_culled(row))
            continue;
        *vec_add(rows) = *row;
        test->closer.regression = row->regression;
        if (test->closer.finding && rows == &result->rows)
            *vec_add(&result->medians) = test->closer;
    }
}

/* A zone that is new may only mark old code, so the time in zones then proves nothing unless the run is longer too. */
static void judge_wholes(const gating *g, test_list *wholes)
{
    diff_result *result = &g->diff->result;
    double appeared_ns = 0;
    bool explained = false;
    vec_each (const diff_row, row, &result->rows) {
        appeared_ns += row->verdict == VERDICT_APPEARED ? row->impact_ns : 0;
        explained |= row->regression && figure_is_time(row->kind, row->figure);
    }
    vec_each (diff_test, test, wholes) {
        test->least_ns = result->least_ns;
        judge_figure(g, test);
        double rise_ns = test->row.impact_ns;
        bool only_marked =
            test == wholes->items && appeared_ns >= rise_ns / 2 && wholes->items[1].row.impact_ns < rise_ns / 2;
        test->row.regression &= !explained && !only_marked;
        explained |= test->row.regression;
        if (test->row.regression)
            add_rows(g->diff, &(test_list){test, 1, 1}, &result->rows);
    }
    add_rows(g->diff, wholes, &result->wholes);
}

/* ---- What was asked for, and is not there ---- */

static void check_name(diff *d, const diff_limit *limit)
{
    bool has[SIDE_COUNT] = {false};
    bool unsound = false;
    vec_each (const figure_series, series, &d->table.series) {
        for (uint32_t i = 0; i < series->points.count && (i > 0 || limit_applies(limit, series)); i++) {
            const series_point *point = &series->points.items[i];
            has[side_of_run(d, point->run)] = true;
            unsound |= limit->is_counter && (point->sums[SUM_FLAGGED] > 0 || point->sums[SUM_TOTAL] < 0);
        }
    }
    if (!has[SIDE_BASE] || !has[SIDE_NEW])
        add_doubt(d, "no %s \"%s\" is %s", limit->is_counter ? "counter or value" : "zone", limit->pattern,
                  has[SIDE_BASE]  ? "on the new side"
                  : has[SIDE_NEW] ? "in the base"
                                  : "on either side");
    else if (unsound && !(d->table.choice.accepted & OMISSION_BIT(OMISSION_SHORT_COUNTS)))
        add_doubt(d, "\"%s\" has no reliable total in some run: it may be too low, or is negative or not finite",
                  limit->pattern);
}

static void check_names(diff *d)
{
    vec_each (const char *const, name, &d->table.choice.names)
        check_name(d, &(diff_limit){.pattern = *name});
    vec_each (const diff_limit, limit, &d->rules.limits)
        check_name(d, limit);
}

void judge_rows(diff *d)
{
    gating g = {.diff = d};
    test_list wholes = {0};
    test_list tests = {0};
    check_names(d);
    uint32_t count = d->table.series.count;
    test_wholes(&g, &wholes);
    for (uint32_t item = 0; item < count; item++) {
        double limits[DIFF_FIGURES];
        bool has_own = find_limits(d, &d->table.series.items[item], limits);
        for (diff_figure figure = 0; figure < DIFF_FIGURES; figure++) {
            if (isnan(limits[figure]))
                continue;
            *vec_add(&tests) = test_of(d, item, figure, limits[figure]);
            tests.items[tests.count - 1].least_ns = has_own ? 0 : d->result.least_ns;
        }
    }
    run_tests(d, &tests, g.run_ns);
    vec_each (diff_test, test, &tests) {
        judge_figure(&g, test);
        excuse_batches(&g, test);
    }
    judge_totals(&g, &tests);
    judge_new_names(&g, &tests);
    judge_culled(d, &tests);
    add_rows(d, &tests, &d->result.rows);
    judge_wholes(&g, &wholes);
    vec_free(&wholes);
    vec_free(&tests);
}
