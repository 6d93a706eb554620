/* The report of zones, frames, spans and plots. */
#include "cli/stats.h"

#include "base/units.h"
#include "cli/info_gpu.h"

#include <math.h>

/* Every row has all of these cells. Which of them are shown, and as what, depends on the subject. */
/* NOLINTNEXTLINE(cert-int09-c): the group takes several columns */
typedef enum {
    NAME,
    FUNCTION,
    FILE_NAME,
    LINE,
    GROUP,
    COUNT = GROUP + GROUP_COLUMNS,
    TOTAL,
    SELF,
    MEAN,
    DEVIATION,
    MIN,
    P50,
    P90,
    P99,
    MAX,
    RUNNING,
    SUSPENDED,
    STALLED,
    SHARE,
    NOT_FINITE,
    UNIT,
    STEPPED,
    COLOR,
    PLACE,
    FIELD_COUNT
} field;

_Static_assert((size_t)FIELD_COUNT <= TABLE_COLUMN_LIMIT, "a table can hold them");

static const column duration_columns[FIELD_COUNT] = {
    [NAME] = {"name", "Zone"},
    [FUNCTION] = {"function", NULL},
    [FILE_NAME] = {"file", NULL},
    [LINE] = {"line", NULL},
    [COUNT] = {"count", "Count"},
    [TOTAL] = {"total_ns", "Total"},
    [SELF] = {"self_ns", "Self"},
    [SHARE] = {NULL, "Self%"},
    [MEAN] = {"mean_ns", "Mean"},
    [DEVIATION] = {"stddev_ns", "Std dev"},
    [MIN] = {"min_ns", "Min"},
    [P50] = {"p50_ns", "p50"},
    [P90] = {"p90_ns", "p90"},
    [P99] = {"p99_ns", "p99"},
    [MAX] = {"max_ns", "Max"},
    [RUNNING] = {"running_ns", "Running"},
    [SUSPENDED] = {"suspended_ns", "Suspended"},
    [STALLED] = {"stalled_ns", "Stalled"},
    [PLACE] = {NULL, "Where"},
};

static const column plot_columns[FIELD_COUNT] = {
    [NAME] = {"name", "Plot"}, [COUNT] = {"count", "Count"},
    [MEAN] = {"mean", "Mean"}, [DEVIATION] = {"stddev", "Std dev"},
    [MIN] = {"min", "Min"},    [P50] = {"p50", "p50"},
    [P90] = {"p90", "p90"},    [P99] = {"p99", "p99"},
    [MAX] = {"max", "Max"},    [NOT_FINITE] = {"not_finite", "Not finite"},
    [UNIT] = {"unit", NULL},   [STEPPED] = {"stepped", NULL},
    [COLOR] = {"color", NULL},
};

/* Plots do not have the first two. */
const char *const timing_sort_names[] = {"total", "self", "count", "mean", "stddev", "min",
                                         "p50",   "p90",  "p99",   "max",  "name"};
const size_t timing_sort_count = COUNT_OF(timing_sort_names);
static const field sort_fields[] = {TOTAL, SELF, COUNT, MEAN, DEVIATION, MIN, P50, P90, P99, MAX, NAME};

static cell figure(stats_subject of, const stats_row *row, field which)
{
    if (which == COUNT)
        return COUNT_CELL(row->count);
    if (of == OF_PLOTS) {
        const double reals[FIELD_COUNT] = {
            [MEAN] = row->mean,         [DEVIATION] = row->deviation, [MIN] = row->min, [P50] = row->percentile[0],
            [P90] = row->percentile[1], [P99] = row->percentile[2],   [MAX] = row->max};
        return row->finite ? REAL_CELL(reals[which]) : NO_CELL;
    }
    if (which == MEAN || which == DEVIATION)
        return FINE_DURATION_CELL(which == MEAN ? row->mean : row->deviation);
    const uint64_t durations[FIELD_COUNT] = {[TOTAL] = row->total_ns,
                                             [SELF] = row->self_ns,
                                             [MIN] = row->min_ns,
                                             [P50] = row->percentile_ns[0],
                                             [P90] = row->percentile_ns[1],
                                             [P99] = row->percentile_ns[2],
                                             [MAX] = row->max_ns,
                                             [RUNNING] = row->total_ns - row->suspended_ns,
                                             [SUSPENDED] = row->suspended_ns,
                                             [STALLED] = row->stalled_ns};
    return DURATION_CELL(durations[which]);
}

/* People get a plot's figures in its unit. */
static cell in_unit(cell c, unsigned unit)
{
    if (c.kind == CELL_REAL && unit == UNIT_BYTES && c.real >= 0 && c.real < 1e18)
        return SIZE_CELL((uint64_t)(c.real + 0.5));
    if (c.kind == CELL_REAL && (unit == UNIT_PERCENT || unit == UNIT_NANOSECONDS))
        c.kind = unit == UNIT_PERCENT ? CELL_PERCENT : CELL_FINE_DURATION;
    return c;
}

typedef struct {
    stats_subject of;
    field by;
    bool reverse;
} ordering;

static int by_name(const stats_row *a, const stats_row *b)
{
    int order = text_compare(a->site->name, b->site->name);
    order = order ? order : text_compare(a->site->file, b->site->file);
    order = order ? order : COMPARE(a->site->line, b->site->line);
    order = order ? order : text_compare(a->group, b->group);
    return order || !a->thread ? order : COMPARE(a->thread->system_id, b->thread->system_id);
}

/* The recorder's delays are not to decide which zone comes first. */
static long double sort_key(const ordering *o, const stats_row *row)
{
    if (o->by == TOTAL || (o->by == MEAN && row->stalled_ns > 0))
        return (long double)(row->total_ns - row->stalled_ns) / (o->by == MEAN ? (long double)row->count : 1);
    cell c = figure(o->of, row, o->by);
    if (c.kind == CELL_NONE || (c.kind >= CELL_FINE_DURATION && isnan(c.real)))
        return -HUGE_VALL;
    return c.kind >= CELL_FINE_DURATION ? (long double)c.real : (long double)c.number;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const ordering *o = context;
    int order = o->by == NAME ? 0 : COMPARE(sort_key(o, b), sort_key(o, a));
    order = order ? order : by_name(a, b);
    return o->reverse ? -order : order;
}

static void sort_rows(const stats_options *options, stats_result *result)
{
    ordering order = {options->request.of, options->request.of == OF_PLOTS ? NAME : TOTAL, options->reverse};
    for (size_t i = 0; options->sort && i < timing_sort_count; i++)
        order.by = strcmp(options->sort, timing_sort_names[i]) == 0 ? sort_fields[i] : order.by;
    if (result->rows.count > 1)
        qsort_r(result->rows.items, result->rows.count, sizeof *result->rows.items, compare_rows, &order);
}

static void choose_columns(const stats_request *request, const stats_row *rows, uint32_t count,
                           column shown[FIELD_COUNT])
{
    static const char *const titles[] = {[OF_FRAMES] = "Frames", [OF_SPANS] = "Span", [OF_REQUESTS] = "Requests"};
    memcpy(shown, request->of == OF_PLOTS ? plot_columns : duration_columns, FIELD_COUNT * sizeof *shown);
    if (request->of == OF_GPU) {
        shown[NAME].title = "GPU zone";
        shown[RUNNING] = shown[SUSPENDED] = shown[STALLED] = (column){0};
    } else if (titles[request->of]) {
        shown[NAME].title = titles[request->of];
        shown[SELF].title = shown[SHARE].title = NULL;
        shown[RUNNING] = shown[SUSPENDED] = shown[STALLED] = (column){0};
    }
    if (request->of == OF_REQUESTS)
        shown[FUNCTION] = shown[FILE_NAME] = shown[LINE] = shown[SELF] = shown[PLACE] = (column){0};
    group_columns(request->by, &shown[GROUP]);
    bool all_finite = true;
    bool all_running = true;
    bool any_stalled = false;
    for (uint32_t i = 0; i < count; i++) {
        all_finite &= rows[i].finite == rows[i].count;
        all_running &= rows[i].suspended_ns == 0;
        any_stalled |= rows[i].stalled_ns > 0;
    }
    if (all_finite)
        shown[NOT_FINITE].title = NULL;
    if (!any_stalled)
        shown[STALLED].title = NULL;
    if (all_running)
        shown[RUNNING].title = shown[SUSPENDED].title = NULL;
}

static void report_one_row(report *r, stats_subject of, const stats_row *row, double all_self_ns)
{
    static const char *const units[PLOT_UNIT_MASK + 1] = {"number", "bytes", "percent", "nanoseconds"};
    unsigned unit = site_style(row->site) & PLOT_UNIT_MASK;
    bytes place = {0};
    bytes group = {0};
    spelling color;
    cell cells[FIELD_COUNT];
    for (field i = COUNT; i <= STALLED; i++)
        cells[i] = r->format == REPORT_TEXT ? in_unit(figure(of, row, i), unit) : figure(of, row, i);
    group_cells(&group, row->group, row->thread, &cells[GROUP]);
    cells[NAME] = TEXT_CELL(row->site->name);
    cells[FUNCTION] = TEXT_CELL(row->site->function);
    cells[FILE_NAME] = TEXT_CELL(row->site->file);
    cells[LINE] = ID_CELL(row->site->line);
    cells[SHARE] = all_self_ns > 0 ? PERCENT_CELL(100 * (double)row->self_ns / all_self_ns) : NO_CELL;
    cells[NOT_FINITE] = COUNT_CELL(row->count - row->finite);
    cells[UNIT] = units[unit] ? WORD_CELL(units[unit]) : NO_CELL;
    cells[STEPPED] = FLAG_CELL((site_style(row->site) & PLOT_STEPPED) != 0);
    cells[COLOR] = color_cell(&color, row->site);
    cells[PLACE] = place_cell(&place, row->site, false);
    report_row(r, cells);
    ztk_bytes_free(&place);
    ztk_bytes_free(&group);
}

void report_timing_rows(report *r, const stats_options *options, const stats_row *rows, uint32_t count)
{
    stats_subject of = options->request.of;
    column shown[FIELD_COUNT];
    choose_columns(&options->request, rows, count, shown);
    double all_self_ns = 0;
    double other_self_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        all_self_ns += (double)rows[i].self_ns;
        other_self_ns += i < options->limit ? 0 : (double)rows[i].self_ns;
    }
    report_table(r, "rows", NULL, shown, FIELD_COUNT);
    for (uint32_t i = 0; i < main_rows(options, count); i++)
        report_one_row(r, of, &rows[i], all_self_ns);
    end_table_of(r, count);
    if (count > options->limit && (of == OF_ZONES || of == OF_GPU))
        report_note(r, "Their self time is %s.", spell_duration(other_self_ns).chars);
    if (count == 0)
        report_note(r, of == OF_PLOTS ? "No plots have points here."
                                      : "Nothing of that kind is here: it never ran, or never finished.");
}

/* Their sense is Tracy's too: a share of the range's time, a whole mean, and the deviation of a sample. */
static void report_tracy_rows(report *r, const trace *t, const stats_options *options, const stats_result *result)
{
    static const column layout[] = {
        {"name", "Name"},    {"src_file", "File"}, {"src_line", "Line"}, {"total_ns", "Total"}, {"total_perc", "Share"},
        {"counts", "Count"}, {"mean_ns", "Mean"},  {"min_ns", "Min"},    {"max_ns", "Max"},     {"std_ns", "Std dev"}};
    uint64_t to_ns = min_u64(options->request.range.to_ns, t->end_ns);
    uint64_t range_ns = to_ns - min_u64(to_ns, max_u64(options->request.range.from_ns, t->from_ns));
    r->few_quotes = true;
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, result->rows.count); i++) {
        const stats_row *row = &result->rows.items[i];
        double count = (double)row->count;
        if (row->count == 0)
            continue;
        report_row(r, (cell[]){TEXT_CELL(row->site->name), TEXT_CELL(row->site->file), ID_CELL(row->site->line),
                               DURATION_CELL(row->total_ns),
                               range_ns ? PERCENT_CELL(100 * (double)row->total_ns / (double)range_ns) : NO_CELL,
                               COUNT_CELL(row->count), DURATION_CELL(row->total_ns / row->count),
                               DURATION_CELL(row->min_ns), DURATION_CELL(row->max_ns),
                               FINE_DURATION_CELL(count > 1 ? row->deviation * sqrt(count / (count - 1)) : 0)});
    }
    end_table_of(r, result->rows.count);
}

static void report_left_out(report *r, const stats_result *result)
{
    static const column layout[] = {{"name", "Name"},       {"file", NULL},
                                    {"line", NULL},         {"unfinished", "Unfinished"},
                                    {"flagged", "Flagged"}, {NULL, "Where"}};
    bytes place = {0};
    report_table(r, "left_out", "Left out, for want of a sound duration", layout, COUNT_OF(layout));
    vec_each (const left_out_row, row, &result->left_out) {
        report_row(r, (cell[]){TEXT_CELL(row->site->name), TEXT_CELL(row->site->file), ID_CELL(row->site->line),
                               COUNT_CELL(row->unfinished), COUNT_CELL(row->flagged),
                               place_cell(&place, row->site, false)});
    }
    report_table_end(r);
    ztk_bytes_free(&place);
}

int report_timings(report *r, trace *t, const stats_options *options, caveats *found)
{
    stats_result result;
    stats_query(t, &options->request, &result);
    sort_rows(options, &result);
    if (options->tracy_columns)
        report_tracy_rows(r, t, options, &result);
    else
        report_timing_rows(r, options, result.rows.items, result.rows.count);
    if (options->request.of == OF_ZONES)
        point_to_gpu_zones(r, &t->catalog);
    report_left_out(r, &result);
    if (options->request.of != OF_PLOTS)
        report_counters_beside(r, t, options);
    report_field(r, "percentiles", NULL, WORD_CELL(options->request.exact ? "exact" : "within 2%"));
    if (result.rows.count > 0 && !options->tracy_columns)
        report_note(r, options->request.exact ? "Percentiles are exact."
                                              : "Percentiles are within 2%%; --exact makes them exact.");
    *found = result.caveats;
    stats_result_free(&result);
    return EXIT_DONE;
}
