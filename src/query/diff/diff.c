#include "query/diff/work.h"

#include <math.h>

/* Runs that agree more closely than this do so by luck, or because a histogram's buckets have rounded them. */
#define LEAST_NOISE 0.001
#define LEAST_PERCENTILE_NOISE 0.01
#define ROUNDING 1e-12

enum { PATHS_LISTED = 1000 };

const char *const diff_figure_names[DIFF_FIGURES] = {"mean", "self", "total", "p50", "p90", "p99"};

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
    d->figure = figure;
    return d;
}

/* With no figures yet. Its texts last until another item is added. */
static diff_row row_of(const item_table *table, uint32_t place)
{
    scanner in = scanner_of(ztk_intern_key(&table->keys, place + 1));
    diff_row row = {(timed_kind)(scan_varint(&in) % TIMED_KINDS), .line = table->items.items[place].line,
                    .item = place};
    text *parts[] = {&row.name, &row.function, &row.file};
    for (size_t i = 0; i < COUNT_OF(parts); i++, in.at++)
        *parts[i] = ztk_scan_sized(&in);
    return row;
}

/* ---- Sides that were built in different folders ---- */

static text last_part(text path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return (text){path.data + start, path.size - start};
}

typedef struct {
    uint32_t only[SIDE_COUNT]; /* one more than a place, or 0 */
    bool ambiguous;
} lookalikes;

static void move_base(item_list *items, uint32_t from, uint32_t to)
{
    items->items[to].side[SIDE_BASE] = items->items[from].side[SIDE_BASE];
    items->items[from] = (diff_item){0};
}

/* Joins a zone that only the base has to one that only the new side has, if nothing but their folders differs. */
static void match_across_folders(diff *d)
{
    intern_table keys = {0};
    VEC(lookalikes) found = {0};
    bytes key = {0};
    for (uint32_t i = 0; i < d->zones.items.count; i++) {
        const figure_sums *sides = d->zones.items.items[i].side;
        if (sides[SIDE_BASE].logs.count > 0 && sides[SIDE_NEW].logs.count > 0)
            continue;
        diff_row row = row_of(&d->zones, i);
        key.size = 0;
        ztk_bytes_varint(&key, row.kind);
        ztk_bytes_sized(&key, row.name);
        ztk_bytes_sized(&key, row.function);
        bytes_add(&key, last_part(row.file));
        uint32_t id = ztk_intern(&keys, bytes_text(&key));
        while (id > found.count || found.count == 0)
            *vec_add(&found) = (lookalikes){0};
        uint32_t *place = &found.items[id - 1].only[sides[SIDE_NEW].logs.count > 0];
        found.items[id - 1].ambiguous |= *place != 0;
        *place = i + 1;
    }
    vec_each (const lookalikes, pair, &found) {
        if (!pair->only[SIDE_BASE] || !pair->only[SIDE_NEW] || pair->ambiguous)
            continue;
        uint32_t old = pair->only[SIDE_BASE] - 1;
        uint32_t now = pair->only[SIDE_NEW] - 1;
        move_base(&d->zones.items, old, now);
        if (d->medians.count > 0)
            move_base(&d->medians, old, now);
        d->durations.items[now].side[SIDE_BASE] = d->durations.items[old].side[SIDE_BASE];
        d->durations.items[old] = (item_durations){0};
    }
    ztk_intern_free(&keys);
    ztk_bytes_free(&key);
    vec_free(&found);
}

/* ---- Verdicts ---- */

static void judge(diff_row *row, const diff_item *item, double margin)
{
    double spent_ns[SIDE_COUNT] = {0};
    double units[SIDE_COUNT] = {0};
    for (diff_side side = 0; side < SIDE_COUNT; side++) {
        const figure_sums *sums = &item->side[side];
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
    double change = item->side[SIDE_NEW].logs.mean - item->side[SIDE_BASE].logs.mean;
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

/* One for each item; free them. */
static double *margins_of(const item_list *list, double least_noise)
{
    sample_pair *pairs = ztk_heap_zeroed((list->count + 1) * sizeof *pairs);
    double *margins = ztk_heap_zeroed((list->count + 1) * sizeof *margins);
    for (uint32_t i = 0; i < list->count; i++)
        pairs[i] = (sample_pair){list->items[i].side[SIDE_BASE].logs, list->items[i].side[SIDE_NEW].logs, 0};
    find_margins(pairs, list->count, 1 - DIFF_CONFIDENCE_PERCENT / 100.0, least_noise);
    for (uint32_t i = 0; i < list->count; i++)
        margins[i] = pairs[i].margin;
    free(pairs);
    return margins;
}

static bool ran(const diff_row *row)
{
    return row->side[SIDE_BASE].runs + row->side[SIDE_NEW].runs > 0;
}

static int by_impact(const void *left, const void *right)
{
    const diff_row *a = left;
    const diff_row *b = right;
    int order = COMPARE(fabs(b->impact_ns), fabs(a->impact_ns));
    order = order ? order : text_compare(a->name, b->name);
    return order ? order : COMPARE(a->item, b->item);
}

static int by_verdict(const void *left, const void *right)
{
    const diff_row *a = left;
    const diff_row *b = right;
    return a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict) : by_impact(a, b);
}

/* NOLINTNEXTLINE(misc-no-recursion): a path's depth is bounded */
static void format_path(bytes *out, const item_table *paths, uint32_t place)
{
    if (paths->items.items[place].parent != 0) {
        format_path(out, paths, paths->items.items[place].parent - 1);
        bytes_add(out, text_of(" > "));
    }
    bytes_add(out, row_of(paths, place).name);
}

static void mark_unsound(const diff *d, diff_row *row)
{
    for (diff_side side = 0; side < SIDE_COUNT; side++)
        row->side[side].unsound = row->side[side].runs == 0 && ztk_intern_find(&d->unsound[side], row->name) != 0;
}

static void compare_median(diff *d, diff_row *mean, double margin)
{
    diff_row median = *mean;
    judge(&median, &d->medians.items[mean->item], margin);
    if (median.verdict > VERDICT_FASTER || mean->change_percent * median.change_percent <= 0)
        return;
    mean->median_percent = median.change_percent;
    *vec_add(&d->result.medians) = median;
}

static void list_zones(diff *d)
{
    diff_result *result = &d->result;
    double *margins = margins_of(&d->zones.items, d->figure >= DIFF_P50 ? LEAST_PERCENTILE_NOISE : LEAST_NOISE);
    double *median_margins = margins_of(&d->medians, LEAST_PERCENTILE_NOISE);
    for (uint32_t i = 0; i < d->zones.items.count; i++) {
        diff_row row = row_of(&d->zones, i);
        judge(&row, &d->zones.items.items[i], margins[i]);
        if (row.verdict == VERDICT_WITHIN_NOISE && d->medians.count > 0)
            compare_median(d, &row, median_margins[i]);
        mark_unsound(d, &row);
        if (ran(&row))
            *vec_add(&result->rows) = row;
        result->compared += row.verdict < VERDICT_APPEARED;
    }
    free(margins);
    free(median_margins);
    vec_sort(&result->medians, by_verdict);
    vec_sort(&result->rows, by_verdict);
    for (uint32_t i = 0; i < result->rows.count && i < DIFF_ROWS_WITH_DURATIONS; i++) {
        for (diff_side side = 0; side < SIDE_COUNT; side++) {
            compact_histogram *durations = &d->durations.items[result->rows.items[i].item].side[side];
            compact_histogram_expand(durations);
            result->rows.items[i].side[side].durations = *durations;
        }
    }
}

/* Whether the path makes up most of what the median of some zone on it has changed by. `names` are those medians'. */
static bool explains_a_median(const diff *d, const intern_table *names, const double *impacts_ns, const diff_row *path)
{
    for (uint32_t step = path->item + 1; step != 0 && names->count > 0; step = d->paths.items.items[step - 1].parent) {
        uint32_t id = ztk_intern_find(names, row_of(&d->paths, step - 1).name);
        if (id != 0 && path->impact_ns / impacts_ns[id] > 0.5)
            return true;
    }
    return false;
}

static void keep_largest_paths(diff_result *result)
{
    vec_sort(&result->paths, by_impact);
    result->paths.count = (uint32_t)min_u64(result->paths.count, PATHS_LISTED);
}

static void list_paths(diff *d)
{
    diff_result *result = &d->result;
    intern_table moved = {0};
    double *impacts_ns = ztk_heap_zeroed((result->medians.count + 1) * sizeof *impacts_ns);
    vec_each (const diff_row, median, &result->medians)
        impacts_ns[ztk_intern(&moved, median->name)] += median->impact_ns;
    double *margins = margins_of(&d->paths.items, LEAST_NOISE);
    for (uint32_t i = 0; i < d->paths.items.count; i++) {
        diff_row row = row_of(&d->paths, i);
        judge(&row, &d->paths.items.items[i], margins[i]);
        if (!ran(&row) || (row.verdict == VERDICT_WITHIN_NOISE && !explains_a_median(d, &moved, impacts_ns, &row)) ||
            (row.verdict == VERDICT_NOISE_UNKNOWN && (result->noise_known || row.impact_ns == 0)))
            continue;
        result->paths_changed++;
        *vec_add(&result->paths) = row;
        if (result->paths.count == 4 * PATHS_LISTED)
            keep_largest_paths(result);
    }
    keep_largest_paths(result);
    bytes name = {0};
    vec_each (diff_row, row, &result->paths) {
        mark_unsound(d, row);
        name.size = 0;
        format_path(&name, &d->paths, row->item);
        row->name = arena_copy(&d->texts, bytes_text(&name));
    }
    ztk_bytes_free(&name);
    ztk_intern_free(&moved);
    free(impacts_ns);
    free(margins);
}

static const char *change_of(const diff_count *base, const diff_count *now)
{
    if ((base->reached > 0) != (now->reached > 0))
        return now->reached ? "appeared" : "vanished";
    if ((base->runs > 0) != (now->runs > 0))
        return now->runs ? "appeared" : "vanished";
    return base->most < now->least || now->most < base->least ? "changed" : NULL;
}

static int counters_by_name(const void *a, const void *b)
{
    return text_compare(((const diff_counter *)a)->name, ((const diff_counter *)b)->name);
}

const diff_result *diff_compare(diff *d)
{
    diff_result *result = &d->result;
    result->noise_known = result->runs[SIDE_BASE] > 1 && result->runs[SIDE_NEW] > 1;
    match_across_folders(d);
    list_zones(d);
    list_paths(d);
    vec_each (diff_counter, counter, &result->counters)
        counter->change = change_of(&counter->side[SIDE_BASE], &counter->side[SIDE_NEW]);
    vec_sort(&result->counters, counters_by_name);
    return result;
}

bool diff_regressed(const diff_result *result, const diff_row *row, double above_percent)
{
    return row->change_percent > above_percent &&
           (row->verdict == VERDICT_SLOWER || row->median_percent > above_percent ||
            (row->verdict == VERDICT_NOISE_UNKNOWN && !result->noise_known));
}

static void free_table(item_table *table)
{
    vec_free(&table->items);
    ztk_intern_free(&table->keys);
}

void diff_close(diff *d)
{
    if (!d)
        return;
    free_table(&d->zones);
    free_table(&d->paths);
    for (diff_side side = 0; side < SIDE_COUNT; side++) {
        ztk_intern_free(&d->unsound[side]);
        vec_each (item_durations, durations, &d->durations)
            histogram_free(&durations->side[side]);
    }
    vec_free(&d->durations);
    vec_free(&d->medians);
    ztk_intern_free(&d->counter_names);
    vec_free(&d->result.rows);
    vec_free(&d->result.medians);
    vec_free(&d->result.paths);
    vec_free(&d->result.counters);
    arena_free(&d->texts);
    free(d);
}
