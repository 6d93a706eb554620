/* The table stats_KIND of each report, and that of omissions. Each takes a range and a thread as arguments, which are
 * hidden columns: stats_locks(from_ns, to_ns, only_thread). A row is the packed cells of its other columns. */
#include "report/registry.h"
#include "sql/tables.h"

#include <math.h>

enum { ARGUMENT_FROM, ARGUMENT_TO, ARGUMENT_THREAD, ARGUMENT_EXACT, ARGUMENT_COUNT };

static const sql_column argument_columns[ARGUMENT_COUNT] = {
    {"from_ns", "INTEGER HIDDEN", 0, "the first argument, as --from"},
    {"to_ns", "INTEGER HIDDEN", 0, "the second argument, as --to"},
    {"only_thread", "HIDDEN", 0, "the third argument: a thread's name or id, as --thread"},
    {"exact", "INTEGER HIDDEN", 0, "the fourth argument: 1 for exact percentiles"},
};

static const sql_column omission_columns[] = {
    {"kind", "TEXT", 0, "what the figures leave out or bend"},
    {"count", "INTEGER", 0, "of such things; 1 if there is nothing to count"},
    {"duration_ns", "INTEGER", 0, "of stalls, and of earlier history"},
    {"chosen", "INTEGER", 0, "1 if the arguments left it out, and not the trace"},
    {"message", "TEXT", 0, "the same in words"},
};

static size_t own_column_count(const sql_table *of)
{
    return of->kind.column_count - ARGUMENT_COUNT;
}

/* A plan is a digit for each argument that is given. */
int plan_arguments(const sql_table *of, sqlite3_index_info *plan)
{
    char digits[ARGUMENT_COUNT + 1] = "";
    int count = 0;
    unsigned wanted = 0;
    unsigned taken = 0;
    for (int i = 0; i < plan->nConstraint; i++) {
        int which = plan->aConstraint[i].iColumn - (int)own_column_count(of);
        if (which < 0 || plan->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ || taken >> which & 1)
            continue;
        wanted |= 1U << which;
        if (!plan->aConstraint[i].usable)
            continue;
        taken |= 1U << which;
        digits[count++] = (char)('0' + which);
        plan->aConstraintUsage[i].argvIndex = count;
        plan->aConstraintUsage[i].omit = 1;
    }
    /* An argument from another table is not known in this order of joining. */
    if (taken != wanted)
        return SQLITE_CONSTRAINT;
    plan->estimatedRows = 100;
    plan->estimatedCost = 1000.0 / (1 + count);
    plan->idxStr = sqlite3_mprintf("%s", digits);
    plan->needToFreeIdxStr = 1;
    return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* ---- Running ---- */

static void begin_table(report *r, table *t)
{
    (void)r;
    flatten_columns(t);
}

static void keep_cells(report *r, table *t, const cell *cells)
{
    const cell *flat = t->heading ? NULL : flatten_row(t, cells);
    for (size_t i = 0; flat && i < t->flat.count; i++) {
        if (t->flat.columns[i].key)
            pack_cell(r->context, flat[i]);
    }
}

static void keep_omissions(bytes *rows, const omissions *o)
{
    bytes sentence = {0};
    for (omission_kind kind = 0; kind < OMISSION_KINDS; kind++) {
        sentence.size = 0;
        describe_omission(&sentence, o, kind);
        const cell cells[] = {WORD_CELL(omission_name(kind)), COUNT_CELL(o->count[kind]),
                              o->ns[kind] ? DURATION_CELL(o->ns[kind]) : NO_CELL, FLAG_CELL(omission_is_chosen(kind)),
                              TEXT_CELL(bytes_text(&sentence))};
        for (size_t i = 0; o->count[kind] > 0 && i < COUNT_OF(cells); i++)
            pack_cell(rows, cells[i]);
    }
    ztk_bytes_free(&sentence);
}

static text look_up(const void *kind, const char *name)
{
    return strcmp(name, "of") == 0 ? text_of(((const report_kind *)kind)->name) : (text){0};
}

static bool fill(sql_cursor *c, const selection *range, bool exact, error *e)
{
    sql_session *session = c->session;
    if (!c->table->report) {
        omissions found = omissions_of(session->trace, range, NULL);
        keep_omissions(&c->report.rows, &found);
        return true;
    }
    static const report_renderer renderer = {.begin_table = begin_table, .row = keep_cells};
    report r = {.renderer = &renderer, .context = &c->report.rows};
    report_job job;
    if (!report_prepare(&job, look_up, c->table->report, e))
        return false;
    job.query.range = *range;
    job.query.exact = exact;
    bool done = report_run(&job, session->trace, &r, e);
    /* Those were of its further tables, which SQL does not have. */
    r.omitted.count[OMISSION_ROWS_NOT_SHOWN] = 0;
    if (session->omitted)
        omissions_merge(session->omitted, &r.omitted);
    return done;
}

/* NULL is as if it were not given. A time between two nanoseconds is the later one, at either end of a range. */
static bool read_argument(int which, sqlite3_value *value, cell *out, error *e)
{
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return true;
    if (which == ARGUMENT_THREAD) {
        *out = WORD_CELL((const char *)sqlite3_value_text(value));
        return true;
    }
    int type = sqlite3_value_numeric_type(value);
    double real = fmax(fmin(ceil(sqlite3_value_double(value)), (double)TIME_LIMIT_NS), -(double)TIME_LIMIT_NS);
    bool whole = type == SQLITE_INTEGER && fabs(real) < (double)TIME_LIMIT_NS;
    *out = INTEGER_CELL(whole ? sqlite3_value_int64(value) : (int64_t)real);
    return type <= SQLITE_FLOAT || fail(e, "%s must be a number", argument_columns[which].name);
}

static bool run_with(sql_cursor *c, const cell given[ARGUMENT_COUNT], error *e)
{
    const trace *t = c->session->trace;
    map threads = {0};
    selection range = EVERYTHING;
    if (given[ARGUMENT_FROM].kind != CELL_NONE)
        range.from_ns = file_time(t, given[ARGUMENT_FROM].integer);
    if (given[ARGUMENT_TO].kind != CELL_NONE)
        range.to_ns = file_time(t, given[ARGUMENT_TO].integer);
    const char *thread = given[ARGUMENT_THREAD].text.data;
    range.tracks = thread ? &threads : NULL;
    bool exact = given[ARGUMENT_EXACT].kind != CELL_NONE && given[ARGUMENT_EXACT].integer != 0;
    bool done = (range.from_ns <= range.to_ns || fail(e, "to_ns lies before from_ns")) &&
                (!thread || select_threads(t, thread, &threads, e)) && fill(c, &range, exact, e);
    map_free(&threads);
    return done;
}

/* A join reads its inner table again and again, so the rows are kept for as long as the arguments stay the same. */
void run_report(sql_cursor *c, const char *plan, sqlite3_value **values)
{
    sql_session *session = c->session;
    cell given[ARGUMENT_COUNT] = {NO_CELL, NO_CELL, NO_CELL, NO_CELL};
    for (; plan && *plan; plan++, values++)
        session->failed |= !read_argument(*plan - '0', *values, &given[*plan - '0'], &session->error);
    bytes arguments = {0};
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        pack_cell(&arguments, given[i]);
    if (session->failed || text_equal(bytes_text(&arguments), bytes_text(&c->report.arguments))) {
        ztk_bytes_free(&arguments);
        return;
    }
    report_rows_free(&c->report);
    c->report.arguments = arguments;
    session->failed = !run_with(c, given, &session->error);
}

void report_rows_free(report_rows *rows)
{
    ztk_bytes_free(&rows->arguments);
    ztk_bytes_free(&rows->rows);
    *rows = (report_rows){0};
}

/* ---- Rows ---- */

static bool next_row(sql_cursor *c)
{
    const bytes *rows = &c->report.rows;
    if (c->place >= rows->size)
        return false;
    c->body = (text){rows->data + c->place, rows->size - c->place};
    scanner in = scanner_of(c->body);
    for (size_t i = 0; i < own_column_count(c->table); i++)
        unpack_cell(&in);
    /* Rows of different arguments are different rows, where SQLite joins the sides of an OR. */
    c->row_id = (int64_t)(HASH_OF(ztk_hash(bytes_text(&c->report.arguments)), c->place) >> 1);
    c->place = (size_t)(in.at - rows->data);
    return true;
}

static void give_cell(sql_cursor *c, sqlite3_context *out, int holds)
{
    size_t place = (size_t)(holds - HOLDS_ITS_OWN);
    size_t own = own_column_count(c->table);
    scanner in = scanner_of(place < own ? c->body : bytes_text(&c->report.arguments));
    cell value = unpack_cell(&in);
    for (size_t skipped = place < own ? place : place - own; skipped > 0; skipped--)
        value = unpack_cell(&in);
    bytes *spelt = &c->session->spelt;
    if (cell_is_missing(value))
        return;
    if (kind_holds_text(value.kind)) {
        spelt->size = 0;
        format_for_programs(spelt, value);
        give_text(out, bytes_text(spelt));
    } else if (kind_is_real(value.kind)) {
        sqlite3_result_double(out, rounded_real(value));
    } else if (value.kind == CELL_TIME || value.kind == CELL_INTEGER) {
        sqlite3_result_int64(out, value.integer);
    } else {
        give_unsigned(out, value.number);
    }
}

/* ---- Tables ---- */

static void add_columns(sql_table *to, const sql_column *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sql_column added = list[i];
        added.holds = HOLDS_ITS_OWN + (int)to->own_columns.count;
        *vec_add(&to->own_columns) = added;
    }
    to->kind.columns = to->own_columns.items;
    to->kind.column_count = to->own_columns.count;
}

static void add_arguments(sql_table *to)
{
    to->takes_arguments = true;
    add_columns(to, argument_columns, ARGUMENT_COUNT);
}

static void add_columns_of_report(sql_table *to)
{
    report_job job = {to->report, .lookup = look_up, .options = to->report, .trace = to->session->trace};
    table *t = open_table(&job, to->report->tables[0]);
    flatten_columns(t);
    for (size_t i = 0; i < t->flat.count; i++) {
        const column *c = &t->flat.columns[i];
        cell_kind kind = t->flat.kinds[i];
        const char *type = kind_holds_text(kind) ? "TEXT" : kind_is_real(kind) ? "REAL" : "INTEGER";
        if (c->key)
            add_columns(to,
                        &(sql_column){arena_copy(&to->session->texts, text_of(c->key)).data, type, 0,
                                      "as in the rows of `zonetick stats --json`"},
                        1);
    }
    table_discard(t);
}

void add_report_tables(sql_session *session)
{
    sql_table_kind kind = {"omissions", .next = next_row, .column = give_cell};
    sql_table *added = add_table(session, &kind);
    add_columns(added, omission_columns, COUNT_OF(omission_columns));
    add_arguments(added);
    for (size_t i = 0; i < report_kind_count; i++) {
        session->spelt.size = 0;
        bytes_printf(&session->spelt, "stats_%s", report_kinds[i]->name);
        for (char *dash; (dash = memchr(session->spelt.data, '-', session->spelt.size));)
            *dash = '_';
        kind.name = arena_copy(&session->texts, bytes_text(&session->spelt)).data;
        added = add_table(session, &kind);
        added->report = report_kinds[i];
        add_columns_of_report(added);
        add_arguments(added);
    }
}
