#include "query/stats.h"

#include "base/units.h"
#include "cli/reading.h"

#include <inttypes.h>
#include <math.h>

/* Every row has all of these cells. Which of them are shown, and as what, depends on the subject. */
typedef enum {
    NAME,
    FUNCTION,
    FILE_NAME,
    LINE,
    GROUP,
    THREAD_ID,
    GROUP_SHOWN,
    COUNT,
    TOTAL,
    SELF,
    SHARE,
    MEAN,
    DEVIATION,
    MIN,
    P50,
    P90,
    P99,
    MAX,
    NOT_FINITE,
    PLACE,
    FIELD_COUNT
} field;

static const column duration_columns[FIELD_COUNT] = {
    [NAME] = {"name", "Zone"},    [FUNCTION] = {"function", NULL},
    [FILE_NAME] = {"file", NULL}, [LINE] = {"line", NULL},
    [COUNT] = {"count", "Count"}, [TOTAL] = {"total_ns", "Total"},
    [SELF] = {"self_ns", "Self"}, [SHARE] = {NULL, "Self%"},
    [MEAN] = {"mean_ns", "Mean"}, [DEVIATION] = {"stddev_ns", "Std dev"},
    [MIN] = {"min_ns", "Min"},    [P50] = {"p50_ns", "p50"},
    [P90] = {"p90_ns", "p90"},    [P99] = {"p99_ns", "p99"},
    [MAX] = {"max_ns", "Max"},    [PLACE] = {NULL, "Where"},
};

static const column plot_columns[FIELD_COUNT] = {
    [NAME] = {"name", "Plot"}, [COUNT] = {"count", "Count"},
    [MEAN] = {"mean", "Mean"}, [DEVIATION] = {"stddev", "Std dev"},
    [MIN] = {"min", "Min"},    [P50] = {"p50", "p50"},
    [P90] = {"p90", "p90"},    [P99] = {"p99", "p99"},
    [MAX] = {"max", "Max"},    [NOT_FINITE] = {"not_finite", "Not finite"},
};

static const char *const subjects[] = {[OF_ZONES] = "zones", [OF_FRAMES] = "frames", [OF_PLOTS] = "plots"};

static const column groupings[] = {
    [BY_THREAD] = {"thread", "Thread"},
    [BY_PARENT] = {"parent", "Parent"},
    [BY_TEXT] = {"text", "Text"},
    [BY_VALUE] = {"value", "Value"},
};

static const char *const sort_names[] = {"total", "self", "count", "mean", "stddev", "min",
                                         "p50",   "p90",  "p99",   "max",  "name"};
static const field sort_fields[] = {TOTAL, SELF, COUNT, MEAN, DEVIATION, MIN, P50, P90, P99, MAX, NAME};

typedef struct {
    stats_request request;
    field sort;
    bool reverse;
    uint64_t limit;
} stats_options;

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
                                             [MAX] = row->max_ns};
    return DURATION_CELL(durations[which]);
}

static int by_name(const stats_row *a, const stats_row *b)
{
    int order = text_compare(a->site->name, b->site->name);
    order = order ? order : text_compare(a->site->file, b->site->file);
    order = order ? order : COMPARE(a->site->line, b->site->line);
    order = order ? order : text_compare(a->group, b->group);
    return order || !a->thread ? order : COMPARE(a->thread->system_id, b->thread->system_id);
}

static long double sort_key(cell c)
{
    if (c.kind == CELL_NONE || (c.kind >= CELL_FINE_DURATION && isnan(c.real)))
        return -HUGE_VALL;
    return c.kind >= CELL_FINE_DURATION ? (long double)c.real : (long double)c.number;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const stats_options *options = context;
    int order = 0;
    if (options->sort != NAME)
        order = COMPARE(sort_key(figure(options->request.of, b, options->sort)),
                        sort_key(figure(options->request.of, a, options->sort)));
    order = order ? order : by_name(a, b);
    return options->reverse ? -order : order;
}

static void choose_columns(const stats_request *request, const stats_result *result, column shown[FIELD_COUNT])
{
    memcpy(shown, request->of == OF_PLOTS ? plot_columns : duration_columns, FIELD_COUNT * sizeof *shown);
    if (request->of == OF_FRAMES) {
        shown[NAME].title = "Frames";
        shown[SELF].title = shown[SHARE].title = NULL;
    }
    shown[GROUP].key = groupings[request->by].key;
    shown[GROUP_SHOWN].title = groupings[request->by].title;
    shown[THREAD_ID].key = request->by == BY_THREAD ? "thread_id" : NULL;
    bool all_finite = true;
    vec_each (const stats_row, row, &result->rows)
        all_finite &= row->finite == row->count;
    if (all_finite)
        shown[NOT_FINITE].title = NULL;
}

static void report_one_row(report *r, stats_subject of, const stats_row *row, double all_self_ns)
{
    bytes place = {0};
    bytes group = {0};
    bytes_add(&group, row->group.data ? row->group : text_of("(none)"));
    if (row->thread)
        bytes_printf(&group, " (%" PRIu64 ")", row->thread->system_id);
    cell cells[FIELD_COUNT];
    for (field i = COUNT; i <= MAX; i++)
        cells[i] = figure(of, row, i);
    cells[NAME] = TEXT_CELL(row->site->name);
    cells[FUNCTION] = TEXT_CELL(row->site->function);
    cells[FILE_NAME] = TEXT_CELL(row->site->file);
    cells[LINE] = ID_CELL(row->site->line);
    cells[GROUP] = row->group.data ? TEXT_CELL(row->group) : NO_CELL;
    cells[THREAD_ID] = row->thread ? ID_CELL(row->thread->system_id) : NO_CELL;
    cells[GROUP_SHOWN] = TEXT_CELL(bytes_text(&group));
    cells[SHARE] = all_self_ns > 0 ? PERCENT_CELL(100 * (double)row->self_ns / all_self_ns) : NO_CELL;
    cells[NOT_FINITE] = COUNT_CELL(row->count - row->finite);
    cells[PLACE] = place_cell(&place, row->site, false);
    report_row(r, cells);
    ztk_bytes_free(&place);
    ztk_bytes_free(&group);
}

static void report_rows(report *r, const stats_options *options, const stats_result *result)
{
    const stats_request *request = &options->request;
    column shown[FIELD_COUNT];
    choose_columns(request, result, shown);
    uint32_t count = (uint32_t)min_u64(result->rows.count, options->limit);
    double all_self_ns = 0;
    double other_self_ns = 0;
    for (uint32_t i = 0; i < result->rows.count; i++) {
        all_self_ns += (double)result->rows.items[i].self_ns;
        other_self_ns += i < count ? 0 : (double)result->rows.items[i].self_ns;
    }
    report_table(r, "rows", NULL, shown, FIELD_COUNT);
    for (uint32_t i = 0; i < count; i++)
        report_one_row(r, request->of, &result->rows.items[i], all_self_ns);
    report_table_end(r);

    uint32_t others = result->rows.count - count;
    report_field(r, "rows_not_shown", NULL, COUNT_CELL(others));
    if (others > 0)
        report_note(r, "%s more row%s not shown%s%s.", spell_count(others).chars, plural(others),
                    request->of == OF_ZONES ? ", with a self time of " : "",
                    request->of == OF_ZONES ? spell_duration(other_self_ns).chars : "");
    if (result->rows.count == 0)
        report_note(r, "No %s %s here.", subjects[request->of],
                    request->of == OF_PLOTS ? "have points" : "ran to their end");
}

static void report_left_out(report *r, const stats_result *result)
{
    static const column layout[] = {{"name", "Zone"},       {"file", NULL},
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

static int print(const arguments *given, reading *in, void *context)
{
    (void)given;
    stats_options *options = context;
    options->request.range = in->range;
    stats_result result;
    stats_query(in->trace, &options->request, &result);
    if (result.rows.count > 1)
        qsort_r(result.rows.items, result.rows.count, sizeof *result.rows.items, compare_rows, options);

    report r;
    report_begin(&r, in->format);
    report_rows(&r, options, &result);
    report_left_out(&r, &result);
    report_field(&r, "percentiles", NULL, WORD_CELL(options->request.exact ? "exact" : "within 2%"));
    if (result.rows.count > 0)
        report_note(&r, options->request.exact ? "Percentiles are exact."
                                               : "Percentiles are within 2%%; --exact makes them exact.");
    report_caveats(&r, in, result.caveats);
    report_end(&r);
    stats_result_free(&result);
    return EXIT_DONE;
}

static bool parse_grouping(const char *by, stats_request *request)
{
    static const char value_prefix[] = "value:";
    if (strncmp(by, value_prefix, sizeof value_prefix - 1) == 0) {
        request->by = BY_VALUE;
        request->value_key = text_of(by + sizeof value_prefix - 1);
        return request->value_key.size > 0;
    }
    for (stats_grouping each = BY_THREAD; each < BY_VALUE; each++) {
        if (strcmp(by, groupings[each].key) == 0)
            request->by = each;
    }
    return request->by != BY_NOTHING;
}

static int run(const arguments *given)
{
    stats_options options = {
        .request = {.name = text_of(option_value(given, "name")), .exact = option_value(given, "exact") != NULL},
        .reverse = option_value(given, "reverse") != NULL,
        .limit = UINT64_MAX};
    stats_request *request = &options.request;
    size_t subject = OF_ZONES;
    if (!option_choice(given, "of", subjects, COUNT_OF(subjects), &subject))
        return EXIT_USAGE;
    request->of = (stats_subject)subject;
    size_t sort = request->of == OF_PLOTS ? COUNT_OF(sort_names) - 1 : 0;
    if (!option_choice(given, "sort", sort_names, COUNT_OF(sort_names), &sort))
        return EXIT_USAGE;
    options.sort = sort_fields[sort];

    const char *by = option_value(given, "by");
    const char *limit = option_value(given, "limit");
    if (by && !parse_grouping(by, request))
        return usage_error(given, "--by \"%s\" is not one of: thread, parent, text, value:KEY", by);
    if (limit && !parse_count(limit, &options.limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", limit);
    if (request->of == OF_FRAMES && (by || option_value(given, "thread")))
        return usage_error(given, "frames belong to no thread or zone, so they take neither --by nor --thread");
    if (request->of == OF_PLOTS && (request->by > BY_PARENT || options.sort == TOTAL || options.sort == SELF))
        return usage_error(given, "plots have no text or values to group by, and no total or self time to sort by");
    return with_reading(given, print, &options);
}

const command stats_command = {
    .name = "stats",
    .operands = "FILE [OPTIONS]",
    .summary = "tell where the time went",
    .description = "Statistics of each zone, frame set or plot. A zone's self time is what its children leave over.\n"
                   "A zone counts in the range in which it ends; unfinished and flagged zones are listed apart.",
    .example = "zonetick stats t.ztk --from 2s --to 3s --sort self --by thread",
    .options =
        (const option[]){
            {"of", 0, "KIND", "zones (the default), frames or plots"},
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"name", 0, "TEXT", "only names that contain this, in any case"},
            {"by", 0, "GROUP", "a row for each thread, parent, text or value:KEY"},
            {"sort", 0, "COLUMN", "total, self, count, mean, stddev, min, p50, p90, p99, max or name"},
            {"reverse", 0, NULL, "smallest first, or names from z to a"},
            {"limit", 'n', "ROWS", "show only the first rows"},
            {"exact", 0, NULL, "exact percentiles, which reads every event; else within 2%"},
            FORMAT_OPTIONS,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
