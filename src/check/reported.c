#include "check/reported.h"

#include "format/intern.h"
#include "report/registry.h"

#include <math.h>
#include <strings.h>

static const struct {
    const char *report, *one;
} subjects[] = {
    {"locks", "lock"}, {"memory", "memory pool"}, {"plots", "plot"}, {"values", "value"}, {"spans", "span"}};

typedef struct {
    row_numbers rows;
    uint64_t unsound; /* its points or values that are not finite, or its spans that have no end */
} named_rows;

/* The figures of a report's main table. */
typedef struct {
    bool has_run;
    const table_kind *table;
    VEC(cell) cells;
    intern_table names;
    VEC(named_rows) named; /* by the number of the name, less 1 */
} held_report;

struct reported_checks {
    trace *trace;
    const selection *range;
    omission_set accepted;
    held_report reports[COUNT_OF(subjects)];
};

static bool is_figure(const table_column *c)
{
    return c->key && !(c->flags & FOR_PEOPLE) &&
           (c->kind == CELL_COUNT || c->kind == CELL_SIZE || c->kind == CELL_DURATION ||
            c->kind == CELL_FINE_DURATION || c->kind == CELL_REAL);
}

/* The unit at the end of its key may be left out. */
static const table_column *figure_named(const table_kind *t, const char *name)
{
    size_t size = strlen(name);
    for (const table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (is_figure(c) && strncasecmp(c->key, name, size) == 0 &&
            (!c->key[size] || strcmp(c->key + size, "_ns") == 0 || strcmp(c->key + size, "_bytes") == 0))
            return c;
    }
    return NULL;
}

static const report_kind *report_of(size_t subject)
{
    const report_kind *const *kind = report_kinds;
    while (strcmp((*kind)->name, subjects[subject].report) != 0)
        kind++;
    return *kind;
}

bool is_reported_statistic(const char *name)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        found |= figure_named(report_of(i)->tables[0], name) != NULL;
    return found;
}

/* A real may be of any unit, since values have none. */
static bool parse_limit(const char *given, cell like, long double *limit)
{
    bool of_time = like.kind == CELL_DURATION || like.kind == CELL_FINE_DURATION;
    bool may_be_size = like.kind == CELL_SIZE || (like.kind == CELL_REAL && like.id <= UNIT_BYTES);
    char *rest;
    int64_t ns;
    uint64_t whole;
    *limit = (long double)read_real(given, &rest);
    if (like.kind == CELL_REAL && rest != given && isfinite(*limit) && (!*rest || strcmp(rest, "%") == 0))
        return true;
    if ((of_time || (like.kind == CELL_REAL && like.id == UNIT_NANOSECONDS)) && parse_duration(given, &ns))
        return *limit = (long double)ns, true;
    bool sound = !of_time && (parse_count(given, &whole) || (may_be_size && parse_size(given, &whole)));
    *limit = sound ? (long double)whole : 0;
    return sound;
}

bool is_reported_limit(const char *limit)
{
    return parse_limit(limit, REAL_CELL(0), &(long double){0});
}

/* ---- Holding a report ---- */

static named_rows *rows_named(held_report *held, text name)
{
    uint32_t number = ztk_intern(&held->names, name);
    if (number > held->named.count)
        *vec_add(&held->named) = (named_rows){0};
    return &held->named.items[number - 1];
}

static cell cell_named(table *t, const cell *cells, const char *key)
{
    const table_column *c = column_named(t, key);
    return c ? cells[c - t->columns] : (cell){CELL_NONE, .number = 0};
}

/* A value goes by its key, and by ZONE/KEY. */
static void hold_row(report *r, table *t, const cell *cells)
{
    held_report *held = r->context;
    if (strcmp(t->kind->key, "left_out") == 0)
        rows_named(held, cells[0].text)->unsound +=
            cell_named(t, cells, "unfinished").number + cell_named(t, cells, "flagged").number;
    if (t->kind != held->table)
        return;
    cell key = cell_named(t, cells, "key");
    bytes name = {0};
    for (text zone = cells[0].text;;) {
        name.size = 0;
        bytes_add(&name, zone);
        bytes_add(&name, text_of(key.kind != CELL_NONE && zone.size > 0 ? "/" : ""));
        bytes_add(&name, key.kind != CELL_NONE ? key.text : text_of(""));
        named_rows *named = rows_named(held, bytes_text(&name));
        *vec_add(&named->rows) = held->cells.count;
        named->unsound += cell_named(t, cells, "not_finite").number;
        if (key.kind == CELL_NONE || zone.size == 0)
            break;
        const char *next = memmem(zone.data, zone.size, "::", 2);
        zone = next ? (text){next + 2, (size_t)(zone.data + zone.size - next - 2)} : text_of("");
    }
    for (size_t i = 0; i < held->table->column_count; i++)
        *vec_add(&held->cells) = cells[i];
    ztk_bytes_free(&name);
}

static text look_up(const void *kind, const char *name)
{
    return strcmp(name, "of") == 0      ? text_of(((const report_kind *)kind)->name)
           : strcmp(name, "exact") == 0 ? text_of("")
                                        : (text){0};
}

static const named_rows *find_rows(reported_checks *c, size_t subject, text name)
{
    static const report_renderer renderer = {.row = hold_row};
    const report_kind *kind = report_of(subject);
    held_report *held = &c->reports[subject];
    report_job job;
    error e;
    held->table = kind->tables[0];
    if (!held->has_run && c->trace->kinds & kind->needs && report_prepare(&job, look_up, kind, &e)) {
        job.query.range = *c->range;
        report_run(&job, c->trace, &(report){.renderer = &renderer, .context = held}, &e);
    }
    held->has_run = true;
    uint32_t number = ztk_intern_find(&held->names, name);
    return number ? &held->named.items[number - 1] : NULL;
}

reported_checks *reported_checks_open(trace *t, const selection *range, omission_set accepted)
{
    reported_checks *c = NEW(reported_checks);
    *c = (reported_checks){t, range, .accepted = accepted};
    return c;
}

void reported_checks_free(reported_checks *c)
{
    for (held_report *held = c->reports; held < c->reports + COUNT_OF(subjects); held++) {
        vec_each (named_rows, named, &held->named)
            vec_free(&named->rows);
        vec_free(&held->named);
        vec_free(&held->cells);
        ztk_intern_free(&held->names);
    }
    free(c);
}

const char *reported_kind_of(reported_checks *c, text name)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (find_rows(c, i, name))
            return subjects[i].one;
    }
    return NULL;
}

/* ---- Judging ---- */

/* What is missing is the longest of no waits or holds. */
static long double number_of(cell c)
{
    return cell_is_missing(c) ? 0 : kind_is_real(c.kind) ? (long double)c.real : (long double)c.number;
}

/* Several rows may have the name. What can be added up is; otherwise each must meet the budget, and the one that is
 * shown is the first that does not, or the largest. */
static cell figure_to_judge(const held_report *held, const named_rows *named, const table_column *of, const rule *r,
                            long double limit)
{
    bool adds_up =
        of->flags & SUMMED || strncmp(of->key, "total", 5) == 0 || of->kind == CELL_COUNT || of->kind == CELL_SIZE;
    cell judged = {of->kind, .number = 0};
    for (uint32_t i = 0; i < named->rows.count; i++) {
        cell c = held->cells.items[named->rows.items[i] + (size_t)(of - held->table->columns)];
        if (cell_is_missing(c))
            continue;
        if (!adds_up && !comparison_holds(r->comparison, number_of(c), limit))
            return c;
        if (i == 0 || (!adds_up && number_of(c) > number_of(judged)))
            judged = c;
        else if (adds_up && kind_is_real(c.kind))
            judged.real += c.real;
        else if (adds_up)
            judged.number += c.number;
    }
    return judged;
}

static const char *judge_rows(const reported_checks *c, const held_report *held, const named_rows *named, const rule *r,
                              bytes *message)
{
    const table_column *of = figure_named(held->table, r->column);
    long double limit;
    if (named->rows.count == 0) {
        bytes_printf(message, "never ran to a sound end");
        return "never_finished";
    }
    cell first = held->cells.items[named->rows.items[0] + (size_t)(of - held->table->columns)];
    if (!parse_limit(r->limit_text, (cell){of->kind, first.id, .number = 0}, &limit)) {
        bytes_printf(message, "has a %s that cannot be compared with \"%s\"; give %s", of->key, r->limit_text,
                     of->kind == CELL_SIZE                             ? "a size"
                     : of->kind == CELL_COUNT || of->kind == CELL_REAL ? "a number"
                                                                       : "a time with a unit");
        return "unreadable_rule";
    }
    cell judged = figure_to_judge(held, named, of, r, limit);
    bool met = comparison_holds(r->comparison, number_of(judged), limit);
    bytes_printf(message, "has %.*s ", (int)r->statistic_name.size, r->statistic_name.data);
    format_for_people(message, judged, bytes_add);
    bytes_printf(message, ", %s", met ? "within budget" : "which breaks the budget");
    if (met && c->trace->from_ns != c->trace->start_ns && figure_named(held->table, "live") &&
        (strstr(of->key, "live_") == of->key || strstr(of->key, "peak")) &&
        !(c->accepted & OMISSION_BIT(OMISSION_EARLIER_HISTORY))) {
        bytes_printf(message, ", but that leaves out the blocks from before this part of the recording");
        return "flagged_calls";
    }
    bool of_reals = figure_named(held->table, "not_finite") != NULL;
    if (!met || named->unsound == 0 ||
        (of_reals ? of->kind != CELL_REAL : c->accepted & OMISSION_BIT(OMISSION_UNFINISHED_SPANS)))
        return met ? NULL : "over_budget";
    bytes_printf(message, ", but that leaves out %s that %s", format_count(named->unsound).chars,
                 of_reals ? "are not finite" : "have no end");
    return "flagged_calls";
}

static void list_figures(bytes *out, const table_kind *t)
{
    const char *before = "";
    for (const table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (is_figure(c))
            bytes_printf(out, "%s%s", before, c->key);
        before = is_figure(c) ? ", " : before;
    }
}

bool judge_reported(reported_checks *c, const rule *r, check_result *result)
{
    uint32_t before = result->outcomes.count;
    /* The second time round, for what has the name but not the statistic. */
    for (size_t turn = 0; turn < 2 * COUNT_OF(subjects); turn++) {
        size_t subject = turn % COUNT_OF(subjects);
        bool has_figure = figure_named(report_of(subject)->tables[0], r->column) != NULL;
        const named_rows *named =
            (turn == subject ? has_figure : result->outcomes.count == before) ? find_rows(c, subject, r->name) : NULL;
        if (!named)
            continue;
        bytes message = {0};
        bytes_printf(&message, "the %s \"%.*s\" ", subjects[subject].one, (int)r->name.size, r->name.data);
        if (!has_figure) {
            bytes_printf(&message, "has no %.*s; its statistics are ", (int)r->statistic_name.size,
                         r->statistic_name.data);
            list_figures(&message, c->reports[subject].table);
        }
        check_conclude(result, r,
                       has_figure ? judge_rows(c, &c->reports[subject], named, r, &message) : "wrong_statistic",
                       &message);
    }
    return result->outcomes.count > before;
}
