#include "sql/sql.h"

#include "cli/reading.h"
#include "format/intern.h"
#include "platform/clock.h"
#include "platform/tools/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

typedef struct {
    bytes statement;
    uint64_t timeout_ns, deadline_ns;
    report report;
    bool begun, too_wide;
    VEC(column) layout;
    VEC(cell) cells;
    arena names;
    omissions omitted;
} answer;

static volatile sig_atomic_t stopped_by;

static void note_signal(int number)
{
    stopped_by = number;
}

static bool is_cancelled(void *context)
{
    const answer *a = context;
    return stopped_by != 0 || (a->timeout_ns != 0 && ztk_os_monotonic_ns() > a->deadline_ns);
}

/* A column's name can be the same as another's. */
static const char *key_for(answer *a, intern_table *taken, const char *name)
{
    bytes unique = {0};
    bytes_printf(&unique, "%s", name);
    for (unsigned number = 2; ztk_intern_find(taken, bytes_text(&unique)); number++) {
        unique.size = 0;
        bytes_printf(&unique, "%s:%u", name, number);
    }
    ztk_intern(taken, bytes_text(&unique));
    const char *key = arena_copy(&a->names, bytes_text(&unique)).data;
    ztk_bytes_free(&unique);
    return key;
}

static void take_columns(void *context, const char *const *names, size_t count)
{
    answer *a = context;
    intern_table taken = {0};
    for (size_t i = 0; i < count; i++) {
        *vec_add(&a->layout) = (column){key_for(a, &taken, names[i]), arena_copy(&a->names, text_of(names[i])).data};
        *vec_add(&a->cells) = NO_CELL;
    }
    ztk_intern_free(&taken);
    a->too_wide = a->report.format == REPORT_TEXT && count > TABLE_COLUMN_LIMIT;
}

/* Not before there is something to say, so that a query which fails at once prints nothing. */
static void begin_table(answer *a)
{
    if (!a->begun) {
        report_begin(&a->report, a->report.format);
        report_table(&a->report, "rows", NULL, a->layout.items, a->layout.count);
    }
    a->begun = true;
}

static bool take_row(void *context, const sql_value *values, size_t count)
{
    answer *a = context;
    if (a->too_wide)
        return false;
    for (size_t i = 0; i < count; i++) {
        const sql_value *v = &values[i];
        a->cells.items[i] = v->type == SQL_INTEGER ? INTEGER_CELL(v->integer)
                            : v->type == SQL_REAL  ? REAL_CELL(v->real)
                            : v->type == SQL_TEXT  ? TEXT_CELL(v->text)
                                                   : NO_CELL;
    }
    begin_table(a);
    report_row(&a->report, a->cells.items);
    return !ferror(stdout);
}

static void end_table(answer *a, reading *in, bool whole)
{
    begin_table(a);
    report_table_end(&a->report);
    if (a->report.rows == 0 && a->report.format == REPORT_TEXT)
        report_note(&a->report, "No rows.");
    report_field(&a->report, "all_rows", NULL, FLAG_CELL(whole));
    a->report.omitted = a->omitted;
    report_omissions(&a->report, in->trace, &in->range, NULL);
    report_end(&a->report);
}

static int ask(const arguments *given, reading *in, void *context)
{
    answer *a = context;
    a->report.format = in->format;
    a->deadline_ns = ztk_os_monotonic_ns() + a->timeout_ns;
    on_first_interrupt(note_signal);
    error e;
    sql_outcome outcome = sql_query(in->trace, bytes_text(&a->statement),
                                    &(sql_listener){take_columns, take_row, is_cancelled, a, &a->omitted}, &e);
    if (a->too_wide)
        return usage_error(given, "as text, a table has at most %d columns; add --csv or --json", TABLE_COLUMN_LIMIT);
    if (outcome == SQL_DONE || a->begun)
        end_table(a, in, outcome == SQL_DONE);
    if (outcome == SQL_DONE)
        return EXIT_DONE;
    say("%s%s", e.message, outcome == SQL_CANCELLED && !stopped_by ? ": it took longer than --timeout" : "");
    return outcome == SQL_REFUSED ? EXIT_USAGE : stopped_by ? 128 + stopped_by : EXIT_INPUT;
}

static bool read_statement(bytes *out, const char *operand)
{
    char piece[4096];
    if (strcmp(operand, "-") != 0) {
        bytes_add(out, text_of(operand));
        return true;
    }
    while (!feof(stdin) && !ferror(stdin))
        ztk_bytes_append(out, piece, fread(piece, 1, sizeof piece, stdin));
    if (ferror(stdin))
        say("cannot read the query: %s", strerror(errno));
    return !ferror(stdin);
}

static int run(const arguments *given)
{
    answer a = {0};
    if (!option_seconds(given, "timeout", &a.timeout_ns))
        return EXIT_USAGE;
    int status = read_statement(&a.statement, given->operands[1]) ? with_reading(given, ask, &a) : EXIT_INPUT;
    ztk_bytes_free(&a.statement);
    vec_free(&a.layout);
    vec_free(&a.cells);
    arena_free(&a.names);
    return status;
}

const command sql_command = {
    .name = "sql",
    .operands = "FILE QUERY [OPTIONS]",
    .summary = "ask a trace a question in SQL",
    .description = "Runs one SQLite query on the trace, in place; - reads it from standard input. It can only read.\n\n"
                   "The tables are zones, frames, spans, gpu_zones, messages, plots, locks, allocations, counters,\n"
                   "samples, schedule, sites, threads, processes, omissions, PROVIDER_NAME for each tracepoint, and\n"
                   "stats_KIND for each report of `zonetick stats --of`.\n"
                   "SELECT * FROM schema describes their columns.",
    .example = "zonetick sql t.ztk \"SELECT name, percentile(duration_ns, 99) FROM zones GROUP BY name\"",
    .options =
        (const option[]){
            {"timeout", 0, "SECONDS", "cancel the query after this long"},
            FORMAT_OPTIONS,
            {0},
        },
    .fewest_operands = 2,
    .most_operands = 2,
    .needs = "a trace and a query",
    .run = run,
};
