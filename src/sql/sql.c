#include "sql/sql.h"

#include "base/scratch_file.h"
#include "sql/tables.h"

#include <errno.h>
#include <math.h>

enum { STEPS_BETWEEN_ASKING = 20000, VALUE_LIMIT_BYTES = 64 << 20 };

#define REFUSAL "the query is refused: it may only read, and only this trace"

typedef struct {
    sql_session session;
    const sql_listener *to;
    sqlite3 *db;
    bool forbidden;
} query;

/* ---- percentile(value, percent): by nearest rank, as `stats --exact` ---- */

typedef struct {
    union {
        int64_t integer;
        double real;
    } *values;
    size_t count, capacity;
    double percent;
    bool are_real;
} ranked;

static void percentile_step(sqlite3_context *context, int count, sqlite3_value **given)
{
    (void)count;
    ranked *r = sqlite3_aggregate_context(context, sizeof *r);
    int type = sqlite3_value_numeric_type(given[0]);
    int percent_type = sqlite3_value_numeric_type(given[1]);
    double percent = sqlite3_value_double(given[1]);
    if (percent_type > SQLITE_FLOAT || percent < 0 || percent > 100 || type == SQLITE_TEXT || type == SQLITE_BLOB) {
        sqlite3_result_error(context, "percentile(value, percent) takes numbers, and a percent from 0 to 100", -1);
        return;
    }
    if (!r || type == SQLITE_NULL)
        return;
    if (r->count == r->capacity) {
        void *grown = realloc(r->values, (r->capacity * 2 + 16) * sizeof *r->values);
        if (!grown) {
            sqlite3_result_error_nomem(context);
            return;
        }
        r->values = grown;
        r->capacity = r->capacity * 2 + 16;
    }
    for (size_t i = 0; type == SQLITE_FLOAT && !r->are_real && i < r->count; i++)
        r->values[i].real = (double)r->values[i].integer;
    r->are_real |= type == SQLITE_FLOAT;
    r->percent = percent;
    if (r->are_real)
        r->values[r->count++].real = sqlite3_value_double(given[0]);
    else
        r->values[r->count++].integer = sqlite3_value_int64(given[0]);
}

static int by_integer(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int by_real(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void percentile_final(sqlite3_context *context)
{
    ranked *r = sqlite3_aggregate_context(context, 0);
    if (!r || r->count == 0)
        return;
    qsort(r->values, r->count, sizeof *r->values, r->are_real ? by_real : by_integer);
    /* A percent such as 99.9 is not exact as a double, and must not tip the rank over. */
    double rank = ceil((double)r->count * r->percent / 100 * (1 - 1e-14));
    size_t place = rank < 1 ? 0 : (size_t)rank - 1;
    if (r->are_real)
        sqlite3_result_double(context, r->values[place].real);
    else
        sqlite3_result_int64(context, r->values[place].integer);
    free(r->values);
}

/* ---- A database that holds nothing, and can reach nothing but the trace ---- */

static int authorise(void *context, int action, const char *first, const char *second, const char *database,
                     const char *trigger)
{
    (void)database, (void)trigger;
    bool allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    if (action == SQLITE_FUNCTION)
        allowed = sqlite3_stricmp(second, "load_extension") != 0 && sqlite3_stricmp(second, "fts3_tokenizer") != 0;
    else if (action == SQLITE_PRAGMA)
        allowed = sqlite3_stricmp(first, "table_info") == 0;
    else if (action == SQLITE_UPDATE) /* SQLite asks that for itself, as it sets up a table such as json_each */
        allowed = strcmp(first, "sqlite_master") == 0;
    ((query *)context)->forbidden |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static bool is_cancelled(void *context)
{
    query *q = context;
    q->session.cancelled = q->session.cancelled || (q->to->cancelled && q->to->cancelled(q->to->context));
    return q->session.cancelled;
}

static int should_stop(void *q)
{
    return is_cancelled(q);
}

static bool open_database(query *q)
{
    if (sqlite3_open_v2(":memory:", &q->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        !create_tables(&q->session, q->db))
        return false;
    sqlite3_limit(q->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(q->db, SQLITE_LIMIT_LENGTH, VALUE_LIMIT_BYTES);
    sqlite3_progress_handler(q->db, STEPS_BETWEEN_ASKING, should_stop, q);
    return sqlite3_db_config(q->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) == SQLITE_OK &&
           sqlite3_db_config(q->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL) == SQLITE_OK &&
           sqlite3_create_function(q->db, "percentile", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, NULL,
                                   percentile_step, percentile_final) == SQLITE_OK &&
           sqlite3_exec(q->db, "PRAGMA query_only = 1; PRAGMA cache_size = -32768", NULL, NULL, NULL) == SQLITE_OK &&
           sqlite3_set_authorizer(q->db, authorise, q) == SQLITE_OK;
}

static bool prepare(query *q, text statement, sqlite3_stmt **out, error *e)
{
    if (statement.size > VALUE_LIMIT_BYTES)
        return fail(e, "the query is too long");
    const char *rest = NULL;
    int status = sqlite3_prepare_v2(q->db, statement.size ? statement.data : "", (int)statement.size, out, &rest);
    const char *why = sqlite3_errmsg(q->db);
    if (q->forbidden || strstr(why, "may not be") || (*out && !sqlite3_stmt_readonly(*out)))
        return fail(e, REFUSAL);
    if (status != SQLITE_OK)
        return fail(e, "the query is wrong: %s%s", why,
                    strstr(why, "no such table") || strstr(why, "no such column")
                        ? "; SELECT * FROM schema lists the tables and their columns"
                        : "");
    if (!*out)
        return fail(e, "the query is empty");
    sqlite3_stmt *second = NULL;
    status = sqlite3_prepare_v2(q->db, rest, (int)(statement.data + statement.size - rest), &second, NULL);
    sqlite3_finalize(second);
    return (status == SQLITE_OK && !second) || fail(e, "the query is more than one statement");
}

/* ---- Rows ---- */

static sql_value value_of(sqlite3_stmt *statement, int i, arena *blobs)
{
    int type = sqlite3_column_type(statement, i);
    if (type == SQLITE_INTEGER)
        return (sql_value){SQL_INTEGER, .integer = sqlite3_column_int64(statement, i)};
    if (type == SQLITE_FLOAT)
        return (sql_value){SQL_REAL, .real = sqlite3_column_double(statement, i)};
    const char *data = sqlite3_column_blob(statement, i);
    text value = {data ? data : "", data ? (size_t)sqlite3_column_bytes(statement, i) : 0};
    if (type == SQLITE_BLOB) {
        bytes digits = {0};
        for (size_t at = 0; at < value.size; at++)
            bytes_printf(&digits, "%02x", (uint8_t)value.data[at]);
        value = arena_copy(blobs, bytes_text(&digits));
        ztk_bytes_free(&digits);
    }
    return (sql_value){type == SQLITE_NULL ? SQL_NULL : SQL_TEXT, .text = value};
}

static sql_outcome give_rows(query *q, sqlite3_stmt *statement, error *e)
{
    const sql_listener *to = q->to;
    size_t count = (size_t)sqlite3_column_count(statement);
    const char **names = (const char **)ztk_heap_zeroed(count * sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = text_of(sqlite3_column_name(statement, (int)i)).data;
    to->columns(to->context, names, count);
    free((void *)names);

    sql_value *values = ztk_heap_zeroed(count * sizeof *values);
    int status;
    /* A row that was made while the query was being cancelled may lack what could no longer be read. */
    while ((status = sqlite3_step(statement)) == SQLITE_ROW && !q->session.cancelled) {
        arena blobs = {0};
        for (size_t i = 0; i < count; i++)
            values[i] = value_of(statement, (int)i, &blobs);
        bool wants_more = to->row(to->context, values, count);
        arena_free(&blobs);
        if (!wants_more)
            break;
    }
    free(values);
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return SQL_DONE;
    if (q->forbidden)
        fail(e, REFUSAL);
    else if (status == SQLITE_FULL && !q->session.failed)
        scratch_file_failed(ENOSPC, e);
    else
        fail(e, "the query failed: %s", q->session.failed ? q->session.error.message : sqlite3_errmsg(q->db));
    return q->forbidden ? SQL_REFUSED : SQL_FAILED;
}

sql_outcome sql_query(trace *t, text statement, const sql_listener *to, error *e)
{
    query q = {.session = {.trace = t, .store.trace = t, .stacks.trace = t, .omitted = to->omitted}, .to = to};
    trace_canceller before = t->canceller;
    t->canceller = (trace_canceller){is_cancelled, &q};
    sqlite3_stmt *prepared = NULL;
    sql_outcome outcome = SQL_FAILED;
    if (!open_database(&q))
        fail(e, "cannot set up the tables: %s", sqlite3_errmsg(q.db));
    else
        outcome = prepare(&q, statement, &prepared, e) ? give_rows(&q, prepared, e) : SQL_REFUSED;
    if (q.session.cancelled) {
        fail(e, "the query was cancelled");
        outcome = SQL_CANCELLED;
    }

    sqlite3_finalize(prepared);
    sqlite3_close(q.db);
    free_tables(&q.session);
    store_free(&q.session.store);
    stack_table_free(&q.session.stacks);
    vec_free(&q.session.frames);
    argument_list_free(&q.session.arguments);
    ztk_bytes_free(&q.session.notes);
    ztk_bytes_free(&q.session.spelt);
    arena_free(&q.session.texts);
    t->canceller = before;
    return outcome;
}
