#include "cli/diff_report.h"

#include "query/reports/counters.h"

#include <ctype.h>
#include <stdio.h>

/* A code host refuses a comment that is too long, so Markdown also limits the zones that changed. */
enum { QUIET_ROWS_SHOWN = 25, PATHS_SHOWN = 10, MARKDOWN_ROWS = 50, REGRESSIONS_FIRST = 5 };

typedef struct {
    report report;
    const diff_result *result;
    const diff_rules *rules;
    uint64_t limit;
} printing;

cell figure_cell(measured_kind kind, diff_figure figure, double value)
{
    return figure_is_time(kind, figure) ? FINE_DURATION_CELL(value) : REAL_CELL(round(value * 1000) / 1000);
}

static cell count_cell(const report *r, const diff_measure *m)
{
    if (m->runs == 0 && m->culled_ns > 0)
        return NO_CELL;
    if (m->runs == 0 && report_is_for_people(r))
        return m->unsound ? FIGURE_CELL(text_of("no sound end")) : NEVER_CELL;
    if (m->unsound)
        return NO_CELL;
    return report_is_for_people(r) ? COUNT_CELL((uint64_t)(m->count + 0.5)) : REAL_CELL(m->count);
}

static cell side_cell(const diff_row *row, diff_side side)
{
    const diff_measure *m = &row->side[side];
    return m->unsound || (m->runs == 0 && m->culled_ns > 0)
               ? NO_CELL
               : if_ran(m->runs, figure_cell(row->kind, row->figure, m->ns));
}

static const char *statistic_of(const diff_row *row)
{
    return row->kind >= MEASURED_FUNCTION && row->figure != DIFF_SELF
               ? "total"
               : diff_figure_names[row->figure == DIFF_SPENT ? DIFF_TOTAL : row->figure];
}

/* With its kind and its statistic, unless they are the usual ones. */
static void format_name(bytes *out, const diff_row *row, diff_figure usual)
{
    if (row->kind == MEASURED_VALUE)
        bytes_printf(out, "%s/", row->function.data);
    bytes_add(out, row->name);
    if (row->kind != MEASURED_ZONE && row->kind != MEASURED_FUNCTION && row->kind != MEASURED_RUN)
        bytes_printf(out, " (%s)", measured_kind_names[row->kind]);
    if (row->figure != usual && row->kind < MEASURED_FUNCTION)
        bytes_printf(out, " (%s)", statistic_of(row));
}

static void report_one(report *r, const diff_row *row, diff_figure usual)
{
    const diff_measure *base = &row->side[SIDE_BASE];
    const diff_measure *now = &row->side[SIDE_NEW];
    bool has_calls = row->kind <= MEASURED_FUNCTION;
    char interval[80];
    char verdict[80];
    snprintf(interval, sizeof interval, "%+.1f%% to %+.1f%%", row->low_percent, fmin(row->high_percent, 1e15));
    snprintf(verdict, sizeof verdict, "%s%s", row->finding,
             row->regression  ? ": REGRESSION"
             : row->too_small ? ", too small to matter"
                              : "");
    double culled_ns = now->culled_ns > 0 ? now->culled_ns : base->culled_ns;
    if (row_is_culled(row))
        snprintf(verdict, sizeof verdict, "culled from %.40s", format_time((int64_t)culled_ns).chars);
    bytes name = {0};
    format_name(&name, row, usual);
    report_row(r,
               (cell[]){TEXT_CELL(row->bare_name),
                        TEXT_CELL(bytes_text(&name)),
                        WORD_CELL(measured_kind_names[row->kind]),
                        has_calls ? count_cell(r, base) : NO_CELL,
                        has_calls ? count_cell(r, now) : NO_CELL,
                        side_cell(row, SIDE_BASE),
                        side_cell(row, SIDE_NEW),
                        PERCENT_CHANGE_CELL(row->change_percent),
                        PERCENT_CELL(row->low_percent),
                        PERCENT_CELL(row->high_percent),
                        isnan(row->low_percent) ? NO_CELL : FIGURE_CELL(text_of(interval)),
                        base->unsound || now->unsound || row_is_culled(row) || !figure_is_time(row->kind, row->figure)
                            ? NO_CELL
                            : DURATION_CHANGE_CELL(row->impact_ns),
                        WORD_CELL(row->finding),
                        WORD_CELL(verdict),
                        COUNT_CELL(base->runs),
                        COUNT_CELL(now->runs),
                        FLAG_CELL(row->regression),
                        text_if_any(row->function),
                        SOURCE_CELLS(row),
                        PLACE_OF(row),
                        TEXT_CELL(row->name),
                        WORD_CELL(statistic_of(row)),
                        PERCENT_CELL(row->limit_percent),
                        FLAG_CELL(row->too_small),
                        FLAG_CELL(row_is_culled(row))});
    ztk_bytes_free(&name);
}

/* A path has only the first of them. */
enum { ZONE_COLUMNS = 26, PATH_COLUMNS = 16, CALLS_COLUMN = 3, INTERVAL_COLUMN = 10 };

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
                                                {NULL, "Where"},
                                                {"qualified_name", NULL},
                                                {"statistic", NULL},
                                                {"limit_percent", NULL},
                                                {"too_small", NULL},
                                                {"culled", NULL}};
    memcpy(out, layout, sizeof layout);
    out[1].title = title;
    if (!result->noise_known)
        out[INTERVAL_COLUMN].title = NULL;
}

static uint64_t room_for(const printing *p, uint64_t usual)
{
    return p->limit == UINT64_MAX && report_is_for_people(&p->report) ? usual : p->limit;
}

static uint64_t room_for_changes(const printing *p)
{
    return p->report.format == REPORT_MARKDOWN && p->limit == UINT64_MAX ? MARKDOWN_ROWS : UINT64_MAX;
}

static bool has_functions(const diff_result *result)
{
    return result->wholes.count > 0 && text_equal(result->wholes.items[0].name, text_of("(all samples)"));
}

/* What changed is shown, and of each other verdict the first few. */
static void report_zones(printing *p)
{
    report *r = &p->report;
    column layout[ZONE_COLUMNS];
    choose_columns(p->result, has_functions(p->result) ? "Function" : "Zone", layout);
    if (has_functions(p->result)) {
        layout[CALLS_COLUMN].title = "Base samples";
        layout[CALLS_COLUMN + 1].title = "New samples";
    }
    uint64_t shown[VERDICT_VANISHED + 1] = {0};
    report_table(r, "rows", NULL, layout, ZONE_COLUMNS);
    vec_each (const diff_row, row, &p->result->rows) {
        bool changed = row->regression || row->verdict <= VERDICT_FASTER ||
                       (!row_is_culled(row) && strcmp(row->finding, diff_verdict_name(row->verdict)) != 0);
        if (changed ? shown[VERDICT_SLOWER]++ < room_for_changes(p)
                    : shown[row->verdict]++ < room_for(p, QUIET_ROWS_SHOWN))
            report_one(r, row, p->rules->figure);
    }
    report_table_end(r);
    report_not_shown(r, "rows_not_shown", p->result->rows.count - r->rows);
}

static void report_further(printing *p, const char *key, const char *heading, const diff_row_list *rows)
{
    column layout[ZONE_COLUMNS];
    bool of_run = rows == &p->result->wholes;
    choose_columns(p->result, of_run ? "Time" : "Zone", layout);
    if (of_run)
        layout[CALLS_COLUMN] = layout[CALLS_COLUMN + 1] = (column){0};
    report_table(&p->report, key, heading, layout, of_run ? PATH_COLUMNS + 1 : ZONE_COLUMNS);
    for (uint32_t i = 0; i < min_u64(rows->count, room_for_changes(p)); i++)
        report_one(&p->report, &rows->items[i], p->rules->figure);
    report_table_end(&p->report);
}

static void report_paths(printing *p)
{
    report *r = &p->report;
    column layout[ZONE_COLUMNS];
    choose_columns(p->result, "Path", layout);
    layout[0].key = "path";
    report_table(r, "paths", "Where self time changed, for one call of the outermost zone", layout, PATH_COLUMNS);
    for (uint32_t i = 0; i < min_u64(p->result->paths.count, room_for(p, PATHS_SHOWN)); i++)
        report_one(r, &p->result->paths.items[i], DIFF_SELF);
    report_table_end(r);
    report_not_shown(r, "paths_not_shown", p->result->paths_changed - r->rows);
}

static cell spelt_count(bytes *space, measured_kind kind, const diff_count *count)
{
    space->size = 0;
    if (count->runs == 0)
        bytes_printf(space, kind == MEASURED_VALUE ? "none" : "not declared");
    else if (kind == MEASURED_VALUE)
        bytes_printf(space, count->least == count->most ? "%.15g" : "%.15g to %.15g", count->least, count->most);
    else if (count->least == count->most)
        format_counter(space, (uint64_t)count->most, count->may_be_short);
    else
        bytes_printf(space, "%s%s to %s", count->may_be_short ? "at least " : "",
                     format_count((uint64_t)count->least).chars, format_count((uint64_t)count->most).chars);
    return FIGURE_CELL(bytes_text(space));
}

static void report_counts(printing *p, measured_kind kind)
{
    bool of_values = kind == MEASURED_VALUE;
    const column layout[] = {{of_values ? "name" : NULL, of_values ? "Zone" : NULL},
                             {of_values ? "key" : "name", of_values ? "Key" : "Counter"},
                             {of_values ? "base_total" : "base_count", NULL},
                             {of_values ? "new_total" : "new_count", NULL},
                             {NULL, "Base"},
                             {NULL, "New"},
                             {of_values ? NULL : "may_be_short", NULL},
                             {"change", NULL},
                             {NULL, "Change"}};
    report *r = &p->report;
    bytes spaces[SIDE_COUNT] = {{0}};
    report_table(r, of_values ? "values" : "counters", of_values ? "Values, added up over a run" : "Counters, in a run",
                 layout, COUNT_OF(layout));
    vec_each (const diff_counter, counter, &p->result->counters) {
        const diff_count *base = &counter->side[SIDE_BASE];
        const diff_count *now = &counter->side[SIDE_NEW];
        if (counter->kind == kind)
            report_row(
                r, (cell[]){TEXT_CELL(counter->zone), TEXT_CELL(counter->name),
                            base->runs ? REAL_CELL(base->mean) : NO_CELL, now->runs ? REAL_CELL(now->mean) : NO_CELL,
                            spelt_count(&spaces[SIDE_BASE], kind, base), spelt_count(&spaces[SIDE_NEW], kind, now),
                            FLAG_CELL(base->may_be_short || now->may_be_short),
                            counter->change ? WORD_CELL(counter->change) : NO_CELL, WORD_CELL(counter->change)});
    }
    report_table_end(r);
    ztk_bytes_free(&spaces[SIDE_BASE]);
    ztk_bytes_free(&spaces[SIDE_NEW]);
}

static void report_summary(printing *p)
{
    report *r = &p->report;
    const diff_result *result = p->result;
    uint32_t counts[VERDICT_VANISHED + 1] = {0};
    vec_each (const diff_row, row, &result->rows)
        counts[row->verdict]++;
    report_field(r, "base_runs", NULL, COUNT_CELL(result->runs[SIDE_BASE]));
    report_field(r, "new_runs", NULL, COUNT_CELL(result->runs[SIDE_NEW]));
    report_field(r, "statistic", NULL, WORD_CELL(diff_figure_names[p->rules->figure]));
    report_field(r, "compared", NULL, COUNT_CELL(result->compared));
    report_field(r, "noise_known", NULL, FLAG_CELL(result->noise_known));
    report_field(r, "confidence_percent", NULL, result->noise_known ? COUNT_CELL(DIFF_CONFIDENCE_PERCENT) : NO_CELL);
    report_field(r, "complete", NULL,
                 FLAG_CELL(!is_part_of_a_run(&result->omitted) &&
                           !omissions_beyond(&result->omitted, ~(OMISSION_BIT(OMISSION_POOL_OVERWRITTEN) -
                                                                 OMISSION_BIT(OMISSION_DAMAGED_BLOCKS)))));
    report_field(r, "lost_events", NULL, COUNT_CELL(result->omitted.count[OMISSION_LOST_EVENTS]));
    bytes words = {0};
    for (diff_verdict verdict = 0; verdict <= VERDICT_VANISHED; verdict++) {
        if (counts[verdict] > 0)
            bytes_printf(&words, "%s %s %s", words.size ? "," : ":", format_count(counts[verdict]).chars,
                         verdict == VERDICT_NOISE_UNKNOWN ? "not tested" : diff_verdict_name(verdict));
    }
    if (result->medians.count > 0)
        bytes_printf(&words, "; a closer look found a change in %s", format_count(result->medians.count).chars);
    report_note(r, "The %s of each %s, in %u base run%s against %u new%s.",
                has_functions(result) ? "sampled time" : diff_figure_titles[p->rules->figure],
                has_functions(result) ? "function" : "zone", result->runs[SIDE_BASE], plural(result->runs[SIDE_BASE]),
                result->runs[SIDE_NEW], bytes_c_string(&words));
    ztk_bytes_free(&words);
}

static void report_setups(printing *p)
{
    static const column layout[] = {{"name", NULL}, {"base", NULL}, {"new", NULL}, {"differs", NULL}};
    const diff_result *result = p->result;
    report *r = &p->report;
    vec_each (const text, note, &result->notes)
        report_note(r, "%c%s%s", toupper(note->data[0]), note->data + 1, note->data[note->size - 1] == '.' ? "" : ".");
    if (r->format != REPORT_JSON)
        return;
    report_table(r, "setup", "", layout, COUNT_OF(layout));
    for (setup_part part = 0; part < SETUP_PARTS; part++)
        report_row(r, (cell[]){WORD_CELL(setup_part_names[part]), text_if_any(result->setups[part][SIDE_BASE]),
                               text_if_any(result->setups[part][SIDE_NEW]), FLAG_CELL(result->setup_differs[part])});
    report_table_end(r);
    json_begin_array(&r->json, "notes");
    vec_each (const text, note, &result->notes)
        json_put(&r->json, NULL, TEXT_CELL(*note));
    json_end(&r->json);
    json_begin_array(&r->json, "doubts");
    vec_each (const text, doubt, &result->doubts)
        json_put(&r->json, NULL, TEXT_CELL(*doubt));
    json_end(&r->json);
}

static void report_caveats(printing *p)
{
    report *r = &p->report;
    const diff_result *result = p->result;
    if (result->noise_known)
        report_note(r,
                    "Intervals are from the spread across runs. They allow for the number of zones, and hold with %d%% "
                    "confidence.",
                    DIFF_CONFIDENCE_PERCENT);
    else
        report_note(r, "With one run on a side, noise is unknown, so this cannot support a sound verdict on time: any "
                       "of these changes may be chance. Give several runs a side.");
    report_setups(p);
    uint64_t unfinished = result->omitted.count[OMISSION_UNFINISHED_ZONES];
    uint64_t flagged = result->omitted.count[OMISSION_FLAGGED_ZONES];
    report_field(r, "unfinished_zones", NULL, COUNT_CELL(unfinished));
    report_field(r, "flagged_zones", NULL, COUNT_CELL(flagged));
    if (unfinished + flagged > 0)
        report_note(r, "%s unfinished and %s flagged zones are left out of the means and percentiles.",
                    format_count(unfinished).chars, format_count(flagged).chars);
    state_omissions(r, OMISSION_BIT(OMISSION_UNFINISHED_ZONES) | OMISSION_BIT(OMISSION_FLAGGED_ZONES));
}

/* ---- The verdict ---- */

static void format_change(bytes *out, const diff_row *row)
{
    bytes_add(out, text_of("from "));
    format_for_people(out, side_cell(row, SIDE_BASE), bytes_add);
    bytes_add(out, text_of(" to "));
    format_for_people(out, side_cell(row, SIDE_NEW), bytes_add);
    if (isfinite(row->change_percent))
        bytes_printf(out, " (%+.1f%%)", row->change_percent);
}

/* Takes the middle out of a line that a name or a path has made long. The tables have it whole. */
static void shorten_line(bytes *line)
{
    enum { END_BYTES = 100 };
    if (line->size / 3 < END_BYTES)
        return;
    size_t head = END_BYTES;
    size_t tail = line->size - END_BYTES;
    while (head > 0 && (line->data[head] & 0xC0) == 0x80)
        head--;
    while (tail < line->size && (line->data[tail] & 0xC0) == 0x80)
        tail++;
    memset(line->data + head, '.', 3);
    memmove(line->data + head + 3, line->data + tail, line->size - tail);
    line->size -= tail - head - 3;
}

static void format_regression(bytes *out, const printing *p, const diff_row *row)
{
    const diff_row *figures = row;
    vec_each (const diff_row, closer, &p->result->medians) {
        if (closer->item == row->item && closer->finding == row->finding)
            figures = closer;
    }
    format_name(out, row, row->figure);
    shorten_line(out);
    bytes_printf(out, ": %s; its %s went ", row->finding, statistic_of(figures));
    format_change(out, figures);
}

static void format_verdict(bytes *out, const printing *p)
{
    const diff_result *result = p->result;
    if (result->doubts.count > 0) {
        bytes_printf(out, "%s: the runs cannot be judged.", result->gated ? "FAILED" : "No comparison");
    } else if (result->gated) {
        bytes_printf(out, "%s: %s regression%s above ", result->regressions ? "FAILED" : "Passed",
                     format_count(result->regressions).chars, plural(result->regressions));
        if (p->rules->limits.count == 0)
            bytes_printf(out, "%g%%.", p->rules->above_percent);
        else
            bytes_add(out, text_of(result->regressions == 1 ? "its limit." : "their limits."));
    }
}

/* In Markdown the lines come first, under the verdict; elsewhere they come last, above it. */
static void report_line(printing *p, bytes *line)
{
    if (p->report.format == REPORT_MARKDOWN)
        report_point(&p->report, bytes_text(line));
    else
        report_note(&p->report, "%s", bytes_c_string(line));
    line->size = 0;
}

static void report_reasons(printing *p)
{
    const diff_result *result = p->result;
    bytes line = {0};
    if (result->cause) {
        bytes_printf(&line, "The cause %s in ", result->cause->verdict == VERDICT_WITHIN_NOISE ? "may be" : "is");
        bytes_add(&line, result->cause->name);
        shorten_line(&line);
        bytes_add(&line, text_of(", whose self time went "));
        format_change(&line, result->cause);
        bytes_printf(&line, ", which is %s in a run.", format_duration(result->cause->impact_ns).chars);
        report_line(p, &line);
    }
    for (uint32_t i = 0; p->report.format == REPORT_MARKDOWN && i < min_u64(result->regressions, REGRESSIONS_FIRST);
         i++) {
        format_regression(&line, p, &result->rows.items[i]);
        bytes_add(
            &line,
            text_of(i + 1 == REGRESSIONS_FIRST && result->regressions > REGRESSIONS_FIRST ? ". More are below." : "."));
        report_line(p, &line);
    }
    vec_each (const text, doubt, &result->doubts) {
        bytes_printf(&line, "%c%s.", toupper(doubt->data[0]), doubt->data + 1);
        report_line(p, &line);
    }
    if (result->too_small > 0) {
        bytes_printf(
            &line,
            "%s zone%s slower by more than the limit, but by less than %s in a run, which is too small to matter.",
            format_count(result->too_small).chars, result->too_small == 1 ? " is" : "s are",
            format_duration(result->least_ns).chars);
        report_line(p, &line);
    }
    if (result->inconclusive > 0) {
        bytes_printf(&line, "%s zone%s read slower by more than ", format_count(result->inconclusive).chars,
                     plural(result->inconclusive));
        bytes_printf(&line, p->rules->limits.count ? "the limit" : "%g%%", p->rules->above_percent);
        bytes_printf(&line, ", which these runs cannot tell from noise; more runs would.");
        report_line(p, &line);
    }
    ztk_bytes_free(&line);
}

static void report_gate_fields(printing *p)
{
    report *r = &p->report;
    const diff_result *result = p->result;
    report_field(r, "passed", NULL,
                 result->gated ? FLAG_CELL(result->regressions + result->doubts.count == 0) : NO_CELL);
    report_field(r, "regressions", NULL, result->gated ? COUNT_CELL(result->regressions) : NO_CELL);
    report_field(r, "inconclusive", NULL, result->gated ? COUNT_CELL(result->inconclusive) : NO_CELL);
    report_field(r, "too_small", NULL, result->gated ? COUNT_CELL(result->too_small) : NO_CELL);
    report_field(r, "least_impact_ns", NULL, result->gated ? FINE_DURATION_CELL(result->least_ns) : NO_CELL);
    report_field(r, "cause", NULL, result->cause ? TEXT_CELL(result->cause->name) : NO_CELL);
}

void report_comparison(const diff_result *result, const diff_rules *rules, report_format format, uint64_t limit)
{
    printing p = {.result = result, rules, limit};
    report *r = &p.report;
    bytes verdict = {0};
    format_verdict(&verdict, &p);
    bool folds = format == REPORT_MARKDOWN && verdict.size > 0;
    report_begin(r, format);
    r->omitted = result->omitted;
    if (folds) {
        report_headline(r, bytes_c_string(&verdict));
        report_reasons(&p);
        report_fold(r, "All figures");
    }
    report_summary(&p);
    report_zones(&p);
    report_further(&p, "medians", "Changes that the noise in the figures above had hidden", &result->medians);
    report_further(&p, "run", "In all", &result->wholes);
    report_paths(&p);
    report_counts(&p, MEASURED_COUNTER);
    report_counts(&p, MEASURED_VALUE);
    report_caveats(&p);
    report_gate_fields(&p);
    if (folds) {
        report_fold_end(r);
    } else if (verdict.size > 0) {
        report_reasons(&p);
        report_note(r, "%s", bytes_c_string(&verdict));
    }
    report_end(r);
    ztk_bytes_free(&verdict);
}
