#include "query/diff/diff.h"

#include "cli/reading.h"
#include "cli/runs.h"
#include "query/reports/counters.h"

#include <math.h>
#include <stdio.h>

enum { QUIET_ROWS_SHOWN = 25, PATHS_SHOWN = 10 };

typedef struct {
    report_format format;
    diff_figure figure;
    uint64_t limit;    /* UINT64_MAX unless it is asked for */
    double fail_above; /* HUGE_VAL likewise */
} diff_options;

static cell count_cell(const report *r, const diff_measure *m)
{
    if (m->runs == 0 && report_is_for_people(r))
        return m->unsound ? FIGURE_CELL(text_of("no sound end")) : NEVER_CELL;
    if (m->unsound)
        return NO_CELL;
    return report_is_for_people(r) ? COUNT_CELL((uint64_t)(m->count + 0.5)) : REAL_CELL(m->count);
}

static cell time_cell(const diff_measure *m)
{
    return m->unsound ? NO_CELL : if_ran(m->runs, FINE_DURATION_CELL(m->ns));
}

static void report_one(report *r, const diff_row *row, bool regressed)
{
    const diff_measure *base = &row->side[SIDE_BASE];
    const diff_measure *now = &row->side[SIDE_NEW];
    char interval[80];
    char verdict[80];
    snprintf(interval, sizeof interval, "%+.1f%% to %+.1f%%", row->low_percent, fmin(row->high_percent, 1e15));
    snprintf(verdict, sizeof verdict, "%s%s",
             row->median_percent > 0   ? "median slower"
             : row->median_percent < 0 ? "median faster"
                                       : diff_verdict_name(row->verdict),
             regressed ? ": REGRESSION" : "");
    bytes name = {0};
    bytes_add(&name, row->name);
    if (row->kind != TIMED_ZONE)
        bytes_printf(&name, " (%s)", timed_kind_names[row->kind]);
    report_row(r, (cell[]){TEXT_CELL(row->name),
                           TEXT_CELL(bytes_text(&name)),
                           WORD_CELL(timed_kind_names[row->kind]),
                           count_cell(r, base),
                           count_cell(r, now),
                           time_cell(base),
                           time_cell(now),
                           PERCENT_CHANGE_CELL(row->change_percent),
                           PERCENT_CELL(row->low_percent),
                           PERCENT_CELL(row->high_percent),
                           isnan(row->low_percent) ? NO_CELL : FIGURE_CELL(text_of(interval)),
                           base->unsound || now->unsound ? NO_CELL : DURATION_CHANGE_CELL(row->impact_ns),
                           WORD_CELL(diff_verdict_name(row->verdict)),
                           WORD_CELL(verdict),
                           COUNT_CELL(base->runs),
                           COUNT_CELL(now->runs),
                           FLAG_CELL(regressed),
                           text_if_any(row->function),
                           SOURCE_CELLS(row),
                           PLACE_OF(row)});
    ztk_bytes_free(&name);
}

/* A path has all but the last few. */
enum { ZONE_COLUMNS = 21, PATH_COLUMNS = 16, INTERVAL_COLUMN = 10, REGRESSION_COLUMN = 16 };

static void choose_columns(const diff_result *result, const char *title, column out[ZONE_COLUMNS])
{
    static const column layout[ZONE_COLUMNS] = {{"name", NULL},
                                                {NULL, "Zone"},
                                                {"kind", NULL},
                                                {"base_count", "Base calls"},
                                                {"new_count", "New calls"},
                                                {"base_ns", "Base"},
                                                {"new_ns", "New"},
                                                {"change_percent", "Change"},
                                                {"low_percent", NULL},
                                                {"high_percent", NULL},
                                                {NULL, "Interval"},
                                                {"impact_ns", "In a run"},
                                                {"verdict", NULL},
                                                {NULL, "Verdict"},
                                                {"base_runs", NULL},
                                                {"new_runs", NULL},
                                                {"regression", NULL},
                                                {"function", NULL},
                                                {"file", NULL},
                                                {"line", NULL},
                                                {NULL, "Where"}};
    memcpy(out, layout, sizeof layout);
    out[1].title = title;
    if (!result->noise_known)
        out[INTERVAL_COLUMN].title = NULL;
}

/* What is slower or faster is shown, and of each other verdict the first few. Returns how many regressed. */
static uint32_t report_zones(report *r, const diff_options *options, const diff_result *result)
{
    column layout[ZONE_COLUMNS];
    choose_columns(result, "Zone", layout);
    uint64_t room = options->limit == UINT64_MAX && report_is_for_people(r) ? QUIET_ROWS_SHOWN : options->limit;
    uint64_t shown[VERDICT_VANISHED + 1] = {0};
    uint32_t regressions = 0;
    report_table(r, "rows", NULL, layout, ZONE_COLUMNS);
    vec_each (const diff_row, row, &result->rows) {
        bool regressed = diff_regressed(result, row, options->fail_above);
        regressions += regressed;
        if (regressed || row->verdict <= VERDICT_FASTER || row->median_percent != 0 || shown[row->verdict]++ < room)
            report_one(r, row, regressed);
    }
    report_table_end(r);
    report_not_shown(r, "rows_not_shown", result->rows.count - r->rows);
    return regressions;
}

static void report_medians(report *r, const diff_result *result)
{
    column layout[ZONE_COLUMNS];
    choose_columns(result, "Zone", layout);
    layout[REGRESSION_COLUMN].key = NULL;
    report_table(r, "medians", "Where the mean is too noisy to tell, but the median changed", layout, ZONE_COLUMNS);
    vec_each (const diff_row, row, &result->medians)
        report_one(r, row, false);
    report_table_end(r);
}

static void report_paths(report *r, const diff_options *options, const diff_result *result)
{
    column layout[ZONE_COLUMNS];
    choose_columns(result, "Path", layout);
    layout[0].key = "path";
    uint64_t room = options->limit == UINT64_MAX && report_is_for_people(r) ? PATHS_SHOWN : options->limit;
    report_table(r, "paths", "Where self time changed, for one call of the outermost zone", layout, PATH_COLUMNS);
    for (uint32_t i = 0; i < min_u64(result->paths.count, room); i++)
        report_one(r, &result->paths.items[i], false);
    report_table_end(r);
    report_not_shown(r, "paths_not_shown", result->paths_changed - r->rows);
}

static cell spelt_count(bytes *space, const diff_count *count)
{
    space->size = 0;
    if (count->runs == 0)
        bytes_printf(space, "not declared");
    else if (count->least == count->most)
        spell_counter(space, count->most, count->may_be_short);
    else
        bytes_printf(space, "%s%s to %s", count->may_be_short ? "at least " : "", spell_count(count->least).chars,
                     spell_count(count->most).chars);
    return FIGURE_CELL(bytes_text(space));
}

static void report_counts(report *r, const diff_result *result)
{
    static const column layout[] = {{"name", "Counter"}, {"base_count", NULL},   {"new_count", NULL}, {NULL, "Base"},
                                    {NULL, "New"},       {"may_be_short", NULL}, {"change", NULL},    {NULL, "Change"}};
    bytes spaces[SIDE_COUNT] = {{0}};
    report_table(r, "counters", "Counters, in a run", layout, COUNT_OF(layout));
    vec_each (const diff_counter, counter, &result->counters) {
        const diff_count *base = &counter->side[SIDE_BASE];
        const diff_count *now = &counter->side[SIDE_NEW];
        report_row(r, (cell[]){TEXT_CELL(counter->name), base->runs ? REAL_CELL(base->mean) : NO_CELL,
                               now->runs ? REAL_CELL(now->mean) : NO_CELL, spelt_count(&spaces[SIDE_BASE], base),
                               spelt_count(&spaces[SIDE_NEW], now), FLAG_CELL(base->may_be_short || now->may_be_short),
                               counter->change ? WORD_CELL(counter->change) : NO_CELL, WORD_CELL(counter->change)});
    }
    report_table_end(r);
    ztk_bytes_free(&spaces[SIDE_BASE]);
    ztk_bytes_free(&spaces[SIDE_NEW]);
}

static void report_summary(report *r, const diff_options *options, const diff_result *result)
{
    static const char *const figures[DIFF_FIGURES] = {"mean time", "mean self time", "total time", "p50", "p90", "p99"};
    uint32_t counts[VERDICT_VANISHED + 1] = {0};
    vec_each (const diff_row, row, &result->rows)
        counts[row->verdict]++;
    report_field(r, "base_runs", NULL, COUNT_CELL(result->runs[SIDE_BASE]));
    report_field(r, "new_runs", NULL, COUNT_CELL(result->runs[SIDE_NEW]));
    report_field(r, "statistic", NULL, WORD_CELL(diff_figure_names[options->figure]));
    report_field(r, "compared", NULL, COUNT_CELL(result->compared));
    report_field(r, "noise_known", NULL, FLAG_CELL(result->noise_known));
    report_field(r, "confidence_percent", NULL, result->noise_known ? COUNT_CELL(DIFF_CONFIDENCE_PERCENT) : NO_CELL);
    report_field(r, "complete", NULL, FLAG_CELL(true));
    report_field(r, "lost_events", NULL, COUNT_CELL(0));
    bytes words = {0};
    for (diff_verdict verdict = 0; verdict <= VERDICT_VANISHED; verdict++) {
        if (counts[verdict] > 0)
            bytes_printf(&words, "%s %s %s", words.size ? "," : ":", spell_count(counts[verdict]).chars,
                         verdict == VERDICT_NOISE_UNKNOWN ? "not tested" : diff_verdict_name(verdict));
    }
    if (result->medians.count > 0)
        bytes_printf(&words, "; the median of %s changed", spell_count(result->medians.count).chars);
    report_note(r, "The %s of each zone, in %u base run%s against %u new%s.", figures[options->figure],
                result->runs[SIDE_BASE], plural(result->runs[SIDE_BASE]), result->runs[SIDE_NEW],
                bytes_c_string(&words));
    ztk_bytes_free(&words);
}

static int print(const diff_options *options, const diff_result *result)
{
    report r;
    report_begin(&r, options->format);
    r.omitted = result->omitted;
    report_summary(&r, options, result);
    uint32_t regressions = report_zones(&r, options, result);
    report_medians(&r, result);
    report_paths(&r, options, result);
    report_counts(&r, result);
    if (result->noise_known)
        report_note(
            &r, "Intervals are from the spread across runs, and hold with %d%% confidence for all %s zone%s at once.",
            DIFF_CONFIDENCE_PERCENT, spell_count(result->compared).chars, plural(result->compared));
    else
        report_note(
            &r,
            "With one run on a side, noise is unknown: any of these changes may be chance. Give several runs a side.");
    uint64_t unfinished = result->omitted.count[OMISSION_UNFINISHED_ZONES];
    uint64_t flagged = result->omitted.count[OMISSION_FLAGGED_ZONES];
    report_field(&r, "unfinished_zones", NULL, COUNT_CELL(unfinished));
    report_field(&r, "flagged_zones", NULL, COUNT_CELL(flagged));
    if (unfinished + flagged > 0)
        report_note(&r, "%s unfinished and %s flagged zones are left out.", spell_count(unfinished).chars,
                    spell_count(flagged).chars);
    state_omissions(&r, OMISSION_BIT(OMISSION_UNFINISHED_ZONES) | OMISSION_BIT(OMISSION_FLAGGED_ZONES));
    bool gated = isfinite(options->fail_above);
    report_field(&r, "regressions", NULL, gated ? COUNT_CELL(regressions) : NO_CELL);
    uint32_t doubtful = 0;
    vec_each (const diff_row, row, &result->rows)
        doubtful += row->change_percent > options->fail_above && !diff_regressed(result, row, options->fail_above);
    report_field(&r, "inconclusive", NULL, gated ? COUNT_CELL(doubtful) : NO_CELL);
    if (doubtful > 0)
        report_note(
            &r, "%s zone%s read slower by more than %g%%, which these runs cannot tell from noise; more runs would.",
            spell_count(doubtful).chars, plural(doubtful), options->fail_above);
    if (gated && result->compared > 0)
        report_note(&r, "%s: %s regression%s above %g%%.", regressions ? "FAILED" : "Passed",
                    spell_count(regressions).chars, plural(regressions), options->fail_above);
    report_end(&r);
    if (result->compared > 0)
        return regressions ? EXIT_CHECK_FAILED : EXIT_DONE;
    bool counted = false;
    vec_each (const diff_counter, counter, &result->counters)
        counted |= counter->side[SIDE_BASE].reached + counter->side[SIDE_NEW].reached > 0;
    say("%s was compared: no zone or frame finished on both sides", counted && !gated ? "no time" : "nothing");
    return gated || (result->rows.count == 0 && !counted) ? EXIT_INPUT : EXIT_DONE;
}

static int parse_options(const arguments *given, diff_options *options)
{
    static const char *const formats[] = {[REPORT_CSV] = "csv", [REPORT_JSON] = "json", [REPORT_MARKDOWN] = "markdown"};
    for (report_format each = REPORT_CSV; each < COUNT_OF(formats); each++) {
        if (option_value(given, formats[each]) && options->format != REPORT_TEXT)
            return usage_error(given, "choose one of --json, --csv and --markdown");
        options->format = option_value(given, formats[each]) ? each : options->format;
    }
    size_t figure = DIFF_MEAN;
    if (!option_choice(given, "stat", diff_figure_names, DIFF_FIGURES, &figure))
        return EXIT_USAGE;
    options->figure = (diff_figure)figure;
    const char *limit = option_value(given, "limit");
    if (limit && !parse_count(limit, &options->limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", limit);
    const char *percent = option_value(given, "fail-above");
    if (percent && !parse_percent(percent, &options->fail_above))
        return usage_error(given, "--fail-above \"%s\" is not a percentage, such as 10", percent);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    diff_options options = {.limit = UINT64_MAX, .fail_above = HUGE_VAL};
    int status = parse_options(given, &options);
    if (status != EXIT_DONE)
        return status;
    diff *d = diff_open(options.figure);
    status = add_given_runs(given, d);
    if (status == EXIT_DONE)
        status = print(&options, diff_compare(d));
    diff_close(d);
    return status;
}

const command diff_command = {
    .name = "diff",
    .operands = "BASE... --vs NEW... [OPTIONS]",
    .summary = "compare runs, and tell real changes from noise",
    .description =
        "Compares the zones, frames and counters of two sides, and names the call paths whose self time changed.\n"
        "With several runs a side it tests each change against the spread across runs, allowing for the number\n"
        "of zones. Exits with 1 for a regression, and with 3 if a trace is incomplete or has lost events.",
    .example = "zonetick diff base-*.ztk --vs new-*.ztk --fail-above 10",
    .options =
        (const option[]){
            {"vs", 0, "FILE", "the new runs, from here on"},
            {"fail-above", 0, "PERCENT", "fail if a zone is slower by more than this, and beyond its noise"},
            {"stat", 0, "STATISTIC", "mean (the default), self, total, p50, p90 or p99"},
            {"limit", 'n', "ROWS", "how many paths to show, and zones of each verdict but slower and faster"},
            FORMAT_OPTIONS,
            {"markdown", 0, NULL, "write Markdown, for a pull request"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "the base runs, then --vs and the new runs",
    .run = run,
};
