/* The tables of what happens at one moment: messages, plots and each tracepoint. */
#include "sql/tables.h"

enum { HOLDS_WORDS = HOLDS_ITS_OWN, HOLDS_SEVERITY, HOLDS_VALUE, HOLDS_FIRST_FIELD };

/* So that a trace cannot make each query slow to start. */
enum { TRACEPOINT_TABLE_LIMIT = 4096, FIELD_LIMIT = 500 };

static event mark_of(const sql_cursor *c)
{
    return event_of_mark(c->block, &c->block->marks.items[c->item]);
}

static void enter_block(sql_cursor *c)
{
    const block_mark *marks = c->block->marks.items;
    c->at = 0;
    c->until = c->block->marks.count;
    for (uint32_t high = c->until; c->at < high;) {
        uint32_t middle = c->at + (high - c->at) / 2;
        if (marks[middle].time_ns < c->filter.begin_from_ns)
            c->at = middle + 1;
        else
            high = middle;
    }
}

static bool take_mark(sql_cursor *c)
{
    const block_mark *mark = &c->block->marks.items[c->item = c->at++];
    c->row = (sql_row){mark->time_ns, mark->time_ns, tag_site(mark->tag), c->block->track, .has_end = true};
    c->zone = mark->zone;
    c->row_id = (int64_t)c->block->place * BATCH_LIMIT_EVENTS + c->at;
    if (mark->time_ns > c->filter.end_to_ns)
        c->at = c->until;
    return c->table->kind.kinds & KIND_BIT(tag_kind(mark->tag)) && wants_row(c, &c->row);
}

static bool next_mark(sql_cursor *c)
{
    for (;; enter_block(c)) {
        while (c->at < c->until) {
            if (take_mark(c))
                return true;
        }
        if (!next_block(c))
            return false;
    }
}

static void give_mark(sql_cursor *c, sqlite3_context *out, int holds)
{
    const trace *t = c->session->trace;
    event e = mark_of(c);
    if (holds == HOLDS_WORDS)
        give_text(out, message_text(t, &e));
    else if (holds == HOLDS_SEVERITY)
        give_word(out, severity_name(catalog_site(&t->catalog, e.site)));
    else
        sqlite3_result_double(out, real_of_bits(event_word(&e, 0)));
}

static const sql_column message_columns[] = {
    TIME_COLUMN,
    {"text", "TEXT", HOLDS_WORDS, "the message"},
    {"severity", "TEXT", HOLDS_SEVERITY, "trace, debug, info, warning, error or fatal"},
    ZONE_COLUMN,
    ZONE_ID_COLUMN,
    THREAD_COLUMNS,
    SITE_COLUMNS,
};

static const sql_column plot_columns[] = {
    TIME_COLUMN,
    {"name", "TEXT", HOLDS_NAME, "the plot's name"},
    {"value", "REAL", HOLDS_VALUE, "NULL if it is not a number"},
    ZONE_COLUMN,
    ZONE_ID_COLUMN,
    THREAD_COLUMNS,
};

const sql_table_kind messages_table = {
    "messages", message_columns, COUNT_OF(message_columns), next_mark, give_mark, MESSAGE_KINDS, NULL, NULL};
const sql_table_kind plots_table = {
    "plots", plot_columns, COUNT_OF(plot_columns), next_mark, give_mark, KIND_BIT(EVENT_PLOT), NULL, NULL};

/* ---- Tracepoints ---- */

static bool next_tracepoint(sql_cursor *c)
{
    c->filter.name = ztk_intern_find(&c->session->store.names, c->table->point);
    while (next_mark(c)) {
        if (text_equal(catalog_site(&c->session->trace->catalog, c->row.site)->function, c->table->provider))
            return true;
    }
    return false;
}

static void give_field(sql_cursor *c, sqlite3_context *out, int holds)
{
    sql_session *session = c->session;
    event e = mark_of(c);
    field_value value;
    if (!find_field(tracepoint_at(&session->arguments.book, &session->trace->catalog, e.site), &e,
                    c->table->fields.items[holds - HOLDS_FIRST_FIELD], &value) ||
        value.is_null)
        return;
    field_form form = value.is_array ? FORM_SPELT : form_of_field(value.field);
    if (form == FORM_SIGNED) {
        sqlite3_result_int64(out, (int64_t)value.bits);
    } else if (form == FORM_UNSIGNED || form == FORM_BOOL) {
        give_unsigned(out, form == FORM_BOOL ? value.bits != 0 : value.bits);
    } else if (form == FORM_REAL) {
        sqlite3_result_double(out, value.real);
    } else if (form == FORM_BYTES) {
        sqlite3_result_blob64(out, value.data.size ? value.data.data : "", value.data.size, SQLITE_TRANSIENT);
    } else {
        session->spelt.size = 0;
        (value.is_array ? format_field_json : format_field)(&session->spelt, &value);
        give_text(out, bytes_text(&session->spelt));
    }
}

/* SQL does not tell cases apart, so a name that is taken in any case gets underscores after it. */
static const char *unused_name(sql_session *session, map *taken, text first, text second)
{
    bytes *name = &session->spelt;
    name->size = 0;
    bytes_printf(name, "%.*s%s%.*s", (int)first.size, first.data, first.size ? "_" : "", (int)second.size, second.data);
    for (;; bytes_add(name, text_of("_"))) {
        bytes lower = {0};
        for (size_t i = 0; i < name->size; i++)
            bytes_printf(&lower, "%c",
                         name->data[i] >= 'A' && name->data[i] <= 'Z' ? name->data[i] | 0x20 : name->data[i]);
        uint64_t key = ztk_hash(bytes_text(&lower));
        ztk_bytes_free(&lower);
        if (!map_get(taken, key)) {
            map_set(taken, key, 1);
            return arena_copy(&session->texts, bytes_text(name)).data;
        }
    }
}

static void add_fields(sql_session *session, sql_table *table, const tracepoint *point)
{
    static const char *const types[] = {
        [FORM_SIGNED] = "INTEGER", [FORM_UNSIGNED] = "INTEGER", [FORM_REAL] = "REAL", [FORM_BOOL] = "INTEGER",
        [FORM_TEXT] = "TEXT",      [FORM_BYTES] = "BLOB",       [FORM_SPELT] = "TEXT"};
    map taken = {0};
    for (uint32_t i = 0; i < table->own_columns.count; i++)
        unused_name(session, &taken, text_of(""), text_of(table->own_columns.items[i].name));
    vec_each (const ztk_field, field, &point->fields) {
        bool known = table->fields.count == FIELD_LIMIT;
        for (uint32_t i = 0; i < table->fields.count; i++)
            known |= text_equal(table->fields.items[i], text_of(field->name));
        if (known)
            continue;
        *vec_add(&table->own_columns) =
            (sql_column){unused_name(session, &taken, text_of(""), text_of(field->name)), types[form_of_field(field)],
                         HOLDS_FIRST_FIELD + (int)table->fields.count, "a field of the tracepoint"};
        *vec_add(&table->fields) = text_of(field->name);
    }
    map_free(&taken);
    table->kind.columns = table->own_columns.items;
    table->kind.column_count = table->own_columns.count;
}

static sql_table *add_tracepoint_table(sql_session *session, map *taken, const site_record *site)
{
    static const sql_column first_columns[] = {TIME_COLUMN, ZONE_COLUMN, ZONE_ID_COLUMN, THREAD_COLUMNS};
    text provider = site->function;
    /* SQLite keeps that prefix for itself. */
    session->notes.size = 0;
    bytes_printf(&session->notes, "%s%s",
                 sqlite3_strnicmp(provider.size ? provider.data : site->name.data, "sqlite", 6) ? "" : "_",
                 provider.data);
    sql_table *table = add_table(
        session, &(sql_table_kind){.name = unused_name(session, taken, bytes_text(&session->notes), site->name),
                                   .next = next_tracepoint,
                                   .column = give_field,
                                   .kinds = TRACEPOINT_KINDS});
    table->provider = provider;
    table->point = site->name;
    for (size_t i = 0; i < COUNT_OF(first_columns); i++)
        *vec_add(&table->own_columns) = first_columns[i];
    return table;
}

/* Builds that differ in a tracepoint's fields share a table, with the fields of all. */
void add_tracepoint_tables(sql_session *session)
{
    const catalog *c = &session->trace->catalog;
    map taken = {0};
    map tables = {0};
    vec_each (sql_table *const, fixed, &session->tables)
        unused_name(session, &taken, text_of(""), text_of((*fixed)->kind.name));
    vec_each (const meta_record, record, &c->sites.records) {
        if (record->site.kind != SITE_TRACEPOINT)
            continue;
        uint64_t key = ztk_hash(record->site.function) * 31 + ztk_hash(record->site.name);
        if (!map_find(&tables, key) && tables.count < TRACEPOINT_TABLE_LIMIT)
            map_put(&tables, key, add_tracepoint_table(session, &taken, &record->site));
        if (map_find(&tables, key))
            add_fields(session, map_find(&tables, key), tracepoint_at(&session->arguments.book, c, record->id));
    }
    map_free(&taken);
    map_free(&tables);
}
