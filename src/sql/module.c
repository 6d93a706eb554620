/* SQLite's side of the tables, and the columns that many of them have. */
#include "query/scan/range.h"
#include "sql/tables.h"

#include <inttypes.h>
#include <stdio.h>

static const sql_table_kind *const fixed_tables[] = {
    &zones_table, &frames_table,      &spans_table,     &gpu_zones_table, &messages_table, &plots_table,
    &locks_table, &allocations_table, &counters_table,  &samples_table,   &schedule_table, &waits_table,
    &sites_table, &threads_table,     &processes_table, &schema_table,
};

typedef struct {
    sqlite3_vtab base;
    sql_table *table;
} connected_table;

/* ---- Values ---- */

void give_text(sqlite3_context *out, text t)
{
    sqlite3_result_text64(out, t.size ? t.data : "", t.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

/* The catalog's texts outlive the query, and end in a NUL. */
static void give_lasting(sqlite3_context *out, text t)
{
    sqlite3_result_text(out, t.data, memchr(t.data, '\0', t.size) ? (int)t.size : -1, SQLITE_STATIC);
}

void give_word(sqlite3_context *out, const char *word)
{
    sqlite3_result_text(out, word, -1, SQLITE_STATIC);
}

void give_unsigned(sqlite3_context *out, uint64_t number)
{
    char digits[24];
    if (number <= INT64_MAX)
        sqlite3_result_int64(out, (int64_t)number);
    else
        give_text(out, (text){digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, number)});
}

void give_texts(sql_session *session, sqlite3_context *out, text notes)
{
    bytes *lines = &session->spelt;
    bool found = false;
    lines->size = 0;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (note.kind != EVENT_TEXT)
            continue;
        bytes_add(lines, text_of(found ? "\n" : ""));
        bytes_add(lines, note.payload);
        found = true;
    }
    if (found)
        give_text(out, bytes_text(lines));
}

static void give_of_site(const sql_cursor *c, sqlite3_context *out, int holds)
{
    const site_record *site = catalog_site(&c->session->trace->catalog, c->row.site);
    if (holds == HOLDS_NAME)
        give_lasting(out, site->name);
    else if (holds == HOLDS_QUALIFIED_NAME)
        give_lasting(out, qualified_name(site));
    else if (holds == HOLDS_FUNCTION && site->function.size > 0)
        give_lasting(out, site->function);
    else if (holds == HOLDS_FILE && site->file.size > 0)
        give_lasting(out, site->file);
    else if (holds == HOLDS_LINE && site->line > 0)
        give_unsigned(out, site->line);
    else if (holds == HOLDS_SITE && c->row.site != SITE_UNKNOWN)
        sqlite3_result_int64(out, c->row.site);
}

static void give_of_track(const sql_cursor *c, sqlite3_context *out, int holds)
{
    const catalog *all = &c->session->trace->catalog;
    const track_record *track = catalog_track(all, c->row.track);
    if (holds == HOLDS_THREAD)
        give_lasting(out, track->name);
    else
        give_unsigned(out, holds == HOLDS_TRACK       ? c->row.track
                           : holds == HOLDS_THREAD_ID ? track->system_id
                                                      : catalog_process(all, track->process)->pid);
}

static void give_of_time(const sql_cursor *c, sqlite3_context *out, int holds)
{
    const sql_row *row = &c->row;
    if (holds == HOLDS_BEGIN || holds == HOLDS_TIME)
        sqlite3_result_int64(out, relative_time(c->session->trace, row->begin_ns));
    else if (row->has_end)
        sqlite3_result_int64(out, holds == HOLDS_END ? relative_time(c->session->trace, row->end_ns)
                                                     : (int64_t)(row->end_ns - row->begin_ns));
}

static void give_of_zone_round(const sql_cursor *c, sqlite3_context *out, int holds)
{
    block_store *store = &c->session->store;
    uint32_t zone = c->block ? sound_zone(store, c->block, c->zone) : NO_PLACE;
    uint32_t site = !c->block ? c->row.zone_site : zone != NO_PLACE ? c->block->zones.items[zone].site : NO_PLACE;
    if (holds == HOLDS_ZONE && site != NO_PLACE)
        give_lasting(out, catalog_site(&store->trace->catalog, site)->name);
    else if (holds != HOLDS_ZONE && zone != NO_PLACE && zone_id(store, c->block, zone) != 0)
        sqlite3_result_int64(out, zone_id(store, c->block, zone));
}

/* A column that is given nothing is NULL. */
static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *out, int index)
{
    sql_cursor *c = (sql_cursor *)cursor;
    int holds = c->table->kind.columns[index].holds;
    if (holds == HOLDS_ID || holds >= HOLDS_ITS_OWN)
        c->table->kind.column(c, out, holds);
    else if ((holds >= HOLDS_BEGIN && holds <= HOLDS_TIME) || holds == HOLDS_DURATION)
        give_of_time(c, out, holds);
    else if (holds == HOLDS_PARENT_ID || holds == HOLDS_ZONE_ID || holds == HOLDS_ZONE)
        give_of_zone_round(c, out, holds);
    else if (holds < HOLDS_TRACK || holds > HOLDS_PID)
        give_of_site(c, out, holds);
    else if (c->row.track != 0)
        give_of_track(c, out, holds);
    return SQLITE_OK;
}

/* ---- Cursors ---- */

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out)
{
    sql_cursor *c = NEW(sql_cursor);
    c->table = ((connected_table *)vtab)->table;
    c->session = c->table->session;
    if (!c->table->takes_arguments)
        store_list_blocks(&c->session->store);
    c->report = c->table->spare;
    c->table->spare = (report_rows){0};
    *out = &c->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    sql_cursor *c = (sql_cursor *)cursor;
    store_let_go(c->block);
    map_free(&c->filter.threads);
    ztk_bytes_free(&c->pattern);
    ztk_bytes_free(&c->matches);
    report_rows_free(&c->table->spare);
    c->table->spare = c->report;
    free(c);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    sql_cursor *c = (sql_cursor *)cursor;
    c->at_end = c->filter.impossible || !c->table->kind.next(c);
    return c->session->cancelled ? SQLITE_INTERRUPT : c->session->failed ? SQLITE_ERROR : SQLITE_OK;
}

static int first_row(sqlite3_vtab_cursor *cursor, int unused, const char *plan, int count, sqlite3_value **values)
{
    (void)unused, (void)count;
    sql_cursor *c = (sql_cursor *)cursor;
    store_let_go(c->block);
    c->block = NULL;
    c->place = c->at = c->until = 0;
    (c->table->takes_arguments ? run_report : read_filter)(c, plan, values);
    return next_row(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return ((sql_cursor *)cursor)->at_end;
}

/* SQLite tells rows apart by it when it reads the sides of an OR one after another. */
static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = ((sql_cursor *)cursor)->row_id;
    return SQLITE_OK;
}

/* ---- Tables ---- */

static int connect_table(sqlite3 *db, void *context, int count, const char *const *words, sqlite3_vtab **out,
                         char **message)
{
    (void)message;
    sql_session *session = context;
    unsigned long index = count == 4 ? strtoul(words[3], NULL, 10) : session->tables.count;
    if (index >= session->tables.count)
        return SQLITE_ERROR;
    const sql_table_kind *kind = &session->tables.items[index]->kind;
    sqlite3_str *declaration = sqlite3_str_new(db);
    for (size_t i = 0; i < kind->column_count; i++)
        sqlite3_str_appendf(declaration, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(", kind->columns[i].name,
                            kind->columns[i].type);
    sqlite3_str_appendall(declaration, ")");
    char *statement = sqlite3_str_finish(declaration);
    int status = statement ? sqlite3_declare_vtab(db, statement) : SQLITE_NOMEM;
    sqlite3_free(statement);
    if (status != SQLITE_OK)
        return status;
    connected_table *connected = NEW(connected_table);
    *connected = (connected_table){.table = session->tables.items[index]};
    *out = &connected->base;
    return SQLITE_OK;
}

/* Were it the same function, the module would be a table itself. */
static int create_table(sqlite3 *db, void *context, int count, const char *const *words, sqlite3_vtab **out,
                        char **message)
{
    return connect_table(db, context, count, words, out, message);
}

static int disconnect_table(sqlite3_vtab *vtab)
{
    free(vtab);
    return SQLITE_OK;
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *plan)
{
    const sql_table *of = ((connected_table *)vtab)->table;
    return (of->takes_arguments ? plan_arguments : plan_filter)(of, plan);
}

static const sqlite3_module module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = choose_plan,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = first_row,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
};

sql_table *add_table(sql_session *session, const sql_table_kind *kind)
{
    sql_table *table = *vec_add(&session->tables) = NEW(sql_table);
    *table = (sql_table){.kind = *kind, .session = session, .fd = -1};
    return table;
}

bool create_tables(sql_session *session, sqlite3 *db)
{
    for (size_t i = 0; i < COUNT_OF(fixed_tables); i++)
        add_table(session, fixed_tables[i]);
    add_report_tables(session);
    add_tracepoint_tables(session);
    bool done = sqlite3_create_module(db, "zonetick", &module, session) == SQLITE_OK;
    for (uint32_t i = 0; done && i < session->tables.count; i++) {
        char *statement =
            sqlite3_mprintf("CREATE VIRTUAL TABLE \"%w\" USING zonetick(%u)", session->tables.items[i]->kind.name, i);
        done = statement && sqlite3_exec(db, statement, NULL, NULL, NULL) == SQLITE_OK;
        sqlite3_free(statement);
    }
    return done;
}

void free_tables(sql_session *session)
{
    vec_each (sql_table *, each, &session->tables) {
        free_kept_rows(*each);
        report_rows_free(&(*each)->spare);
        vec_free(&(*each)->own_columns);
        vec_free(&(*each)->fields);
        free(*each);
    }
    vec_free(&session->tables);
}
