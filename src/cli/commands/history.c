#include "cli/diff_report.h"
#include "cli/gate_options.h"
#include "cli/history_page.h"
#include "cli/reading.h"
#include "cli/runs.h"
#include "query/history/trend.h"
#include "trace/labels.h"

#include <stdio.h>

enum { ROWS_FOR_PEOPLE = 50, BARS = 24 };

#define USUAL_LEAST_PERCENT 5

typedef struct {
    int status;
    series_table table;
    diff_figure figure;
    double least_percent, fail_above;
    VEC(const char *) files; /* of the table's runs */
    VEC(text) names, notes;
    uint32_t left_out;
    arena texts;
} studying;

static bool take_option(void *context, const char *word, const char *value, bool from_file, error *e)
{
    (void)from_file;
    studying *s = context;
    double *percent = strcmp(word, "above") == 0        ? &s->least_percent
                      : strcmp(word, "fail-above") == 0 ? &s->fail_above
                                                        : NULL;
    if (percent)
        return parse_percent(value, percent) || fail(e, "--%s \"%.200s\" is not a percentage, such as 10", word, value);
    return take_choice(&s->table.choice, &s->figure, word, value, e);
}

static void add_note(studying *s, bytes *words)
{
    *vec_add(&s->notes) = arena_copy(&s->texts, bytes_text(words));
    words->size = 0;
}

/* A run goes by its file, and by the label that was asked for or else its first. */
static void name_run(studying *s, const char *path, const run_figures *run, const char *key)
{
    bytes words = {0};
    scanner labels = scanner_of(run->labels);
    trace_label label = {text_of(key), key ? label_value(run->labels, text_of(key)) : (text){0}};
    if (!key)
        next_label(&labels, &label);
    bytes_printf(&words, "%s", path);
    if (label.value.data)
        bytes_printf(&words, " (%.*s=%.*s)", (int)label.key.size, label.key.data, (int)label.value.size,
                     label.value.data);
    *vec_add(&s->files) = path;
    text name = *vec_add(&s->names) = arena_copy(&s->texts, bytes_text(&words));
    words.size = 0;
    for (setup_part part = 0; part < SETUP_BUILD && s->table.runs.count > 0; part++) {
        text before = s->table.runs.items[s->table.runs.count - 1].setup[part];
        if ((part == SETUP_ZONES || (before.size > 0 && run->setup[part].size > 0)) &&
            !text_equal(before, run->setup[part])) {
            bytes_printf(&words,
                         "At %s the %s changed from %s to %s, so a change of time there may not be the program's.",
                         name.data, setup_part_names[part], before.size ? before.data : "all",
                         run->setup[part].size ? run->setup[part].data : "all");
            add_note(s, &words);
        }
    }
    ztk_bytes_free(&words);
}

/* One run that crashed long ago must not hide all the others, so an unsound one is left out, and named. */
static int read_runs(const arguments *given, studying *s)
{
    bytes words = {0};
    for (char **path = given->operands; *path && s->status == EXIT_DONE; path++) {
        run_figures run = {0};
        error e;
        if (!read_run(*path, &s->table.choice.range, false, &run)) {
            s->status = EXIT_INPUT;
        } else if (series_admit(&s->table, &run, *path, &e) &&
                   (s->figure != DIFF_CPU || run.has_cpu || fail(&e, "%s was not recorded with --sample", *path))) {
            name_run(s, *path, &run, option_value(given, "label"));
            series_add(&s->table, &run, s->table.runs.count, NULL);
        } else {
            bytes_printf(&words, "A run is left out: %s.", e.message);
            add_note(s, &words);
            s->left_out = (uint32_t)(path - given->operands) + 1;
        }
        run_figures_free(&run);
    }
    ztk_bytes_free(&words);
    return s->status;
}

static bool is_regression(const studying *s, const history_row *row)
{
    return row->changes.count > 0 && row->matters && row->lasting_percent > s->fail_above;
}

/* Each bar is the largest of some neighbouring runs, above the least of all. */
static cell bars_of(const history_row *row, uint64_t sizes[BARS])
{
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    vec_each (const history_point, point, &row->points) {
        least = fmin(least, point->figure);
        most = fmax(most, point->figure);
    }
    size_t count = (size_t)min_u64(row->points.count, BARS);
    memset(sizes, 0, BARS * sizeof *sizes);
    double span = fmax(fmax(most - least, fabs(most) / 5), 1e-9);
    for (size_t i = 0; i < row->points.count; i++) {
        uint64_t *size = &sizes[i * count / row->points.count];
        *size = max_u64(*size, 1 + (uint64_t)(1000 * (row->points.items[i].figure - least) / span));
    }
    /* The tallest bar is always drawn full, so a steady figure gets bars of one height. */
    for (size_t i = 0; i < count && row->changes.count == 0; i++)
        sizes[i] += 1000;
    return (cell){CELL_BARS, .text = {(const char *)sizes, count * sizeof *sizes}};
}

static void report_rows(report *r, const studying *s, const history_view *view)
{
    static const column layout[] = {
        {"name", NULL},     {NULL, "Zone"},          {"qualified_name", NULL}, {"kind", NULL},
        {"runs", "Runs"},   {"first", "At first"},   {"last", "Now"},          {"change_percent", "Change"},
        {"trend", "Trend"}, {NULL, "Over the runs"}, {"regression", NULL},     {"function", NULL},
        {"file", NULL},     {"line", NULL}};
    bytes name = {0};
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (const history_row *row = view->rows->items; row && row < view->rows->items + view->shown;
         row++, name.size = 0) {
        const figure_series *series = row->series;
        uint64_t sizes[BARS];
        format_series_name(&name, series);
        report_row(r, (cell[]){TEXT_CELL(series->site.name), TEXT_CELL(bytes_text(&name)),
                               TEXT_CELL(qualified_name(&series->site)), WORD_CELL(measured_kind_names[series->kind]),
                               COUNT_CELL(row->points.count),
                               figure_cell(series->kind, s->figure, row->points.items[0].fitted),
                               figure_cell(series->kind, s->figure, row->points.items[row->points.count - 1].fitted),
                               PERCENT_CHANGE_CELL(row->change_percent), WORD_CELL(row->trend), bars_of(row, sizes),
                               FLAG_CELL(is_regression(s, row)), text_if_any(series->site.function),
                               SOURCE_CELLS(&series->site)});
    }
    report_table_end(r);
    report_not_shown(r, "rows_not_shown", view->rows->count - view->shown);
    ztk_bytes_free(&name);
}

static void report_changes(report *r, const studying *s, const history_view *view)
{
    static const column layout[] = {{"name", NULL},           {NULL, "Zone"},        {"row", NULL},
                                    {"kind", NULL},           {"from_run", NULL},    {"run", NULL},
                                    {"file", NULL},           {"before", NULL},      {"after", NULL},
                                    {"change_percent", NULL}, {"unconfirmed", NULL}, {"message", "What happened"}};
    bytes name = {0};
    bytes words = {0};
    report_table(r, "changes", "Changes", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < view->shown; i++) {
        const history_row *row = &view->rows->items[i];
        vec_each (const history_change, change, &row->changes) {
            name.size = words.size = 0;
            format_series_name(&name, row->series);
            format_history_change(&words, view, row, change);
            report_row(r, (cell[]){TEXT_CELL(row->series->site.name), TEXT_CELL(bytes_text(&name)), ID_CELL(i),
                                   WORD_CELL(change->is_creep ? "creep" : "step"), ID_CELL(change->from_run),
                                   ID_CELL(change->to_run), WORD_CELL(s->files.items[change->to_run]),
                                   FINE_DURATION_CELL(change->before), FINE_DURATION_CELL(change->after),
                                   PERCENT_CHANGE_CELL(percent_between(change->before, change->after)),
                                   FLAG_CELL(change->unconfirmed), TEXT_CELL(bytes_text(&words))});
        }
    }
    report_table_end(r);
    ztk_bytes_free(&name);
    ztk_bytes_free(&words);
}

/* `figures` has a list for each row, with a figure for each run. */
static void report_runs(json_writer *j, const studying *s, const history_view *view)
{
    json_begin_array(j, "runs");
    for (uint32_t i = 0; i < view->run_count; i++) {
        json_open(j, NULL, JSON("file", s->files.items[i]));
        json_labels(j, s->table.runs.items[i].labels);
        for (setup_part part = 0; part < SETUP_PARTS; part++)
            json_put(j, setup_part_names[part], text_if_any(s->table.runs.items[i].setup[part]));
        json_end(j);
    }
    json_end(j);
    json_begin_array(j, "figures");
    for (const history_row *row = view->rows->items; row && row < view->rows->items + view->shown; row++) {
        json_begin_array(j, NULL);
        for (uint32_t run = 0, next = 0; run < view->run_count; run++)
            json_put(j, NULL,
                     next < row->points.count && row->points.items[next].run == run
                         ? FINE_DURATION_CELL(row->points.items[next++].figure)
                         : NO_CELL);
        json_end(j);
    }
    json_end(j);
    json_begin_array(j, "notes");
    vec_each (const text, note, &s->notes)
        json_put(j, NULL, TEXT_CELL(*note));
    json_end(j);
}

static void print(const studying *s, const history_view *view, report_format format, const char *verdict)
{
    report r;
    report_begin(&r, format);
    report_field(&r, "statistic", NULL, WORD_CELL(diff_figure_names[s->figure]));
    report_note(&r, "The %s of each zone, over %u run%s.", diff_figure_titles[s->figure], view->run_count,
                plural(view->run_count));
    report_rows(&r, s, view);
    report_changes(&r, s, view);
    if (format == REPORT_JSON)
        report_runs(&r.json, s, view);
    vec_each (const text, note, &s->notes)
        report_note(&r, "%s", note->data);
    report_field(&r, "passed", NULL, verdict ? FLAG_CELL(s->status == EXIT_DONE) : NO_CELL);
    report_end(&r);
}

/* Returns the verdict of the gate, or NULL if there is none. */
static const char *judge(const arguments *given, studying *s, const history_rows *rows)
{
    bytes words = {0};
    uint32_t regressions = 0;
    uint32_t unconfirmed = 0;
    bool has_trend = false;
    const history_row *culled = NULL;
    vec_each (const history_row, row, rows) {
        regressions += is_regression(s, row);
        unconfirmed += row->changes.count > 0 && row->matters && row->change_percent > s->fail_above;
        has_trend |= !isnan(row->change_percent);
        culled = row->culled ? row : culled;
    }
    bool gated = isfinite(s->fail_above);
    if (rows->count == 0)
        bytes_printf(&words, "There is nothing to show: no run has a zone or a counter%s.",
                     s->table.choice.names.count ? " of that name" : "");
    else if (gated && culled && !(s->table.choice.accepted & OMISSION_BIT(OMISSION_CULLED_ZONES)))
        bytes_printf(&words,
                     "FAILED: \"%s\" was culled, and partial figures cannot pass; record with --no-cull, or give "
                     "--accept culled_zones to judge only the rest.",
                     qualified_name(&culled->series->site).data);
    else if (!has_trend)
        bytes_printf(&words, "%sA trend takes %d runs or more; `zonetick diff` compares fewer.",
                     gated ? "FAILED. " : "", FEWEST_FOR_A_TREND);
    else if (gated && s->left_out == given->operand_count)
        bytes_printf(&words, "FAILED: the last run is left out.");
    if (words.size > 0 && (gated || rows->count == 0))
        s->status = EXIT_INPUT;
    else if (gated)
        bytes_printf(&words, "%s: %s zone%s more than %g%% above where %s began.", regressions ? "FAILED" : "Passed",
                     format_count(regressions).chars, regressions == 1 ? " is" : "s are", s->fail_above,
                     regressions == 1 ? "it" : "they");
    if (s->status == EXIT_DONE && regressions == 0 && unconfirmed > 0)
        bytes_printf(&words, " %s more may be, but a time must stay there for %d runs.",
                     format_count(unconfirmed).chars, CONFIRMING_RUNS);
    s->status = s->status == EXIT_DONE && regressions > 0 ? EXIT_CHECK_FAILED : s->status;
    if (words.size > 0)
        add_note(s, &words);
    ztk_bytes_free(&words);
    return gated ? s->notes.items[s->notes.count - 1].data : NULL;
}

static void show(const arguments *given, studying *s, report_format format, uint64_t limit)
{
    history_rows rows = {0};
    if (s->table.series.count > 0 && s->table.choice.names.count + s->table.choice.skipped.count == 0 &&
        s->figure != DIFF_COUNT && s->figure != DIFF_CPU)
        series_add_wholes(&s->table);
    history_query(&s->table, s->figure, fmin(s->least_percent, s->fail_above), &rows);
    const char *verdict = judge(given, s, &rows);
    history_view view = {
        &rows, min_u64(rows.count, limit), s->figure, s->names.items, s->names.count, s->notes.items, s->notes.count};
    if (option_value(given, "html")) {
        bytes page = {0};
        format_history_page(&page, &view);
        fwrite(page.data, 1, page.size, stdout);
        ztk_bytes_free(&page);
    } else {
        print(s, &view, format, verdict);
    }
    history_rows_free(&rows);
}

static int run(const arguments *given)
{
    static const rule_word words[] = {
        {"above", true}, {"fail-above", true}, {"name", true}, {"skip", true}, {"stat", true}, SHARED_RULE_WORDS, {0}};
    report_format format;
    if (!option_format(given, &format))
        return EXIT_USAGE;
    if (option_value(given, "html") && format != REPORT_TEXT)
        return usage_error(given, "choose one of --html, --json and --csv");
    uint64_t limit = format == REPORT_TEXT ? ROWS_FOR_PEOPLE : UINT64_MAX;
    const char *rows = option_value(given, "limit");
    if (rows && !parse_count(rows, &limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", rows);
    studying s = {.table.choice.range = WHOLE_RUN, .least_percent = USUAL_LEAST_PERCENT, .fail_above = HUGE_VAL};
    read_rules(given, &(rule_reader){words, take_option, say_complaint, &s, &s.table.choice.range,
                                     &s.table.choice.accepted, &s.texts});
    if (read_runs(given, &s) == EXIT_DONE)
        show(given, &s, format, limit);
    series_table_free(&s.table);
    vec_free(&s.files);
    vec_free(&s.names);
    vec_free(&s.notes);
    arena_free(&s.texts);
    return s.status;
}

const command history_command = {
    .name = "history",
    .operands = "FILE... [OPTIONS]",
    .summary = "show each zone's trend over many runs, and where it changed",
    .description =
        "Takes traces or summaries, the oldest first. Names the run at which each zone or counter changed, and\n"
        "finds a slow creep that no single run shows.",
    .example = "zonetick history runs/*.json --label commit",
    .options =
        (const option[]){
            CHOICE_OPTIONS,
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"label", 0, "KEY", "name the runs by this label (default: their first)"},
            {"above", 0, "PERCENT", "ignore smaller changes (default: 5)"},
            {"fail-above", 0, "PERCENT", "fail if a zone is now this much above where it began"},
            ACCEPT_OPTION,
            {"limit", 'n', "ROWS", "show only the first zones"},
            FORMAT_OPTIONS,
            {"html", 0, NULL, "write a page with plots"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "traces or summaries",
    .run = run,
};
