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

/* ---- Sides that were built in different folders ---- */

static text last_part(text path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return (text){path.data + start, path.size - start};
}

typedef struct {
    diff_item *only[SIDE_COUNT];
    bool ambiguous;
} lookalikes;

/* Joins a zone that only the base has to one that only the new side has, if nothing but their folders differs. */
static void match_across_folders(item_table *zones)
{
    intern_table keys = {0};
    VEC(lookalikes) found = {0};
    bytes key = {0};
    vec_each (diff_item, item, &zones->items) {
        if (item->logs[SIDE_BASE].count > 0 && item->logs[SIDE_NEW].count > 0)
            continue;
        key.size = 0;
        ztk_bytes_varint(&key, item->row.kind);
        ztk_bytes_sized(&key, item->row.name);
        ztk_bytes_sized(&key, item->row.function);
        bytes_add(&key, last_part(item->row.file));
        uint32_t id = ztk_intern(&keys, bytes_text(&key));
        while (id > found.count || found.count == 0)
            *vec_add(&found) = (lookalikes){0};
        diff_item **place = &found.items[id - 1].only[item->logs[SIDE_NEW].count > 0];
        found.items[id - 1].ambiguous |= *place != NULL;
        *place = item;
    }
    vec_each (const lookalikes, pair, &found) {
        diff_item *old = pair->only[SIDE_BASE];
        diff_item *now = pair->only[SIDE_NEW];
        if (!old || !now || pair->ambiguous)
            continue;
        now->row.side[SIDE_BASE] = old->row.side[SIDE_BASE];
        now->logs[SIDE_BASE] = old->logs[SIDE_BASE];
        now->units[SIDE_BASE] = old->units[SIDE_BASE];
        *old = (diff_item){0};
    }
    ztk_intern_free(&keys);
    ztk_bytes_free(&key);
    vec_free(&found);
}

/* ---- Verdicts ---- */

static void judge_item(diff_item *item, double margin)
{
    diff_row *row = &item->row;
    double spent_ns[SIDE_COUNT] = {0};
    for (diff_side side = 0; side < SIDE_COUNT; side++) {
        diff_measure *m = &row->side[side];
        m->runs = item->logs[side].count;
        if (m->runs == 0)
            continue;
        m->count /= m->runs;
        m->ns = item->logs[side].mean > log(LEAST_NS) + ROUNDING ? exp(item->logs[side].mean) : 0;
        item->units[side] /= m->runs;
        spent_ns[side] = m->ns * item->units[side];
    }
    row->change_percent = row->low_percent = row->high_percent = NAN;
    if (row->side[SIDE_BASE].runs == 0 || row->side[SIDE_NEW].runs == 0) {
        row->verdict = row->side[SIDE_NEW].runs ? VERDICT_APPEARED : VERDICT_VANISHED;
        row->impact_ns = spent_ns[SIDE_NEW] - spent_ns[SIDE_BASE];
        return;
    }
    double change = item->logs[SIDE_NEW].mean - item->logs[SIDE_BASE].mean;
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
    row->impact_ns = (row->side[SIDE_NEW].ns - row->side[SIDE_BASE].ns) * item->units[SIDE_NEW];
    if (isnan(margin))
        row->verdict = VERDICT_NOISE_UNKNOWN;
    else if (fabs(change) <= margin)
        row->verdict = VERDICT_WITHIN_NOISE;
    else
        row->verdict = change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static void judge(item_table *table, double least_noise)
{
    uint32_t count = table->items.count;
    sample_pair *pairs = ztk_heap_zeroed((count + 1) * sizeof *pairs);
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (sample_pair){table->items.items[i].logs[SIDE_BASE], table->items.items[i].logs[SIDE_NEW], 0};
    find_margins(pairs, count, 1 - DIFF_CONFIDENCE_PERCENT / 100.0, least_noise);
    for (uint32_t i = 0; i < count; i++)
        judge_item(&table->items.items[i], pairs[i].margin);
    free(pairs);
}

static bool ran(const diff_row *row)
{
    return row->side[SIDE_BASE].runs + row->side[SIDE_NEW].runs > 0;
}

static int by_impact(const diff_row *a, const diff_row *b)
{
    int order = COMPARE(fabs(b->impact_ns), fabs(a->impact_ns));
    return order ? order : text_compare(a->name, b->name);
}

static int by_verdict(const void *left, const void *right)
{
    const diff_row *a = left;
    const diff_row *b = right;
    return a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict) : by_impact(a, b);
}

static int items_by_impact(const void *a, const void *b)
{
    return by_impact(&(*(const diff_item *const *)a)->row, &(*(const diff_item *const *)b)->row);
}

/* NOLINTNEXTLINE(misc-no-recursion): a path's depth is bounded */
static void spell_path(bytes *out, const item_table *paths, const diff_item *item)
{
    if (item->parent != 0) {
        spell_path(out, paths, &paths->items.items[item->parent - 1]);
        bytes_add(out, text_of(" > "));
    }
    bytes_add(out, item->row.name);
}

static void mark_unsound(const diff *d, diff_row *row)
{
    for (diff_side side = 0; side < SIDE_COUNT; side++)
        row->side[side].unsound = row->side[side].runs == 0 && ztk_intern_find(&d->unsound[side], row->name) != 0;
}

static void list_medians(diff *d)
{
    match_across_folders(&d->medians);
    judge(&d->medians, LEAST_PERCENTILE_NOISE);
    for (uint32_t i = 0; i < d->medians.items.count; i++) {
        diff_row *mean = &d->zones.items.items[i].row;
        diff_row *median = &d->medians.items.items[i].row;
        if (mean->verdict != VERDICT_WITHIN_NOISE || median->verdict > VERDICT_FASTER ||
            mean->change_percent * median->change_percent <= 0)
            continue;
        mean->median_percent = median->change_percent;
        median->line = mean->line;
        *vec_add(&d->result.medians) = *median;
    }
    vec_sort(&d->result.medians, by_verdict);
}

/* Whether the path makes up most of what the median of some zone on it has changed by. `names` are those medians'. */
static bool explains_a_median(const diff *d, const intern_table *names, const double *impacts_ns, const diff_item *path)
{
    for (const diff_item *step = path;; step = &d->paths.items.items[step->parent - 1]) {
        uint32_t id = ztk_intern_find(names, step->row.name);
        if (id != 0 && path->row.impact_ns / impacts_ns[id] > 0.5)
            return true;
        if (step->parent == 0)
            return false;
    }
}

static void list_paths(diff *d)
{
    intern_table moved = {0};
    double *impacts_ns = ztk_heap_zeroed((d->result.medians.count + 1) * sizeof *impacts_ns);
    vec_each (const diff_row, median, &d->result.medians)
        impacts_ns[ztk_intern(&moved, median->name)] += median->impact_ns;
    VEC(const diff_item *) changed = {0};
    vec_each (const diff_item, item, &d->paths.items) {
        diff_verdict verdict = item->row.verdict;
        if (ran(&item->row) && (verdict != VERDICT_WITHIN_NOISE || explains_a_median(d, &moved, impacts_ns, item)) &&
            (verdict != VERDICT_NOISE_UNKNOWN || (!d->result.noise_known && item->row.impact_ns != 0)))
            *vec_add(&changed) = item;
    }
    ztk_intern_free(&moved);
    free(impacts_ns);
    vec_sort(&changed, items_by_impact);
    d->result.paths_changed = changed.count;
    bytes name = {0};
    for (uint32_t i = 0; i < changed.count && i < PATHS_LISTED; i++) {
        diff_row *row = vec_add(&d->result.paths);
        *row = changed.items[i]->row;
        mark_unsound(d, row);
        name.size = 0;
        spell_path(&name, &d->paths, changed.items[i]);
        row->name = arena_copy(&d->texts, bytes_text(&name));
    }
    ztk_bytes_free(&name);
    vec_free(&changed);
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
    match_across_folders(&d->zones);
    judge(&d->zones, d->figure >= DIFF_P50 ? LEAST_PERCENTILE_NOISE : LEAST_NOISE);
    judge(&d->paths, LEAST_NOISE);
    list_medians(d);
    vec_each (diff_item, item, &d->zones.items) {
        mark_unsound(d, &item->row);
        if (ran(&item->row))
            *vec_add(&result->rows) = item->row;
        result->compared += item->row.verdict < VERDICT_APPEARED;
    }
    vec_sort(&result->rows, by_verdict);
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
    vec_each (diff_item, item, &table->items) {
        for (diff_side side = 0; side < SIDE_COUNT; side++)
            histogram_free(&item->row.side[side].durations);
    }
    vec_free(&table->items);
    ztk_intern_free(&table->keys);
}

void diff_close(diff *d)
{
    if (!d)
        return;
    free_table(&d->zones);
    free_table(&d->paths);
    free_table(&d->medians);
    for (diff_side side = 0; side < SIDE_COUNT; side++)
        ztk_intern_free(&d->unsound[side]);
    ztk_intern_free(&d->counter_names);
    vec_free(&d->result.rows);
    vec_free(&d->result.medians);
    vec_free(&d->result.paths);
    vec_free(&d->result.counters);
    arena_free(&d->texts);
    free(d);
}
