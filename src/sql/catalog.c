/* The tables of a trace's metadata, and the one that describes the tables. */
#include "sql/tables.h"

#include <stdio.h>

enum {
    HOLDS_KIND = HOLDS_ITS_OWN,
    HOLDS_COLOR,
    HOLDS_PROCESS_ID,
    HOLDS_PROCESS,
    HOLDS_OWN_PID,
    HOLDS_PARENT_PID,
    HOLDS_HOST,
    HOLDS_INFO
};

/* `id` is the only one that is wanted, or negative. */
static const meta_record *next_record(sql_cursor *c, const record_list *list, int64_t id)
{
    size_t place = id < 0 ? c->place : c->place == 0 ? (size_t)map_get(&list->places, (uint64_t)id) - 1 : SIZE_MAX;
    const meta_record *record = place < list->records.count ? &list->records.items[place] : NULL;
    c->place++;
    c->row_id = record ? record->id : 0;
    return record;
}

static void give_kind(sqlite3_context *out, uint64_t kind, const char *const *names, size_t count)
{
    give_word(out, kind < count && names[kind] ? names[kind] : "other");
}

/* ---- Sites ---- */

static bool next_site(sql_cursor *c)
{
    const meta_record *record;
    do {
        record = next_record(c, &c->session->trace->catalog.sites, c->filter.site);
    } while (record && (record->site.kind == SITE_SCHEMA || site_tells_of_absence(&record->site)));
    c->row.site = (uint32_t)c->row_id;
    return record != NULL;
}

static void give_site(sql_cursor *c, sqlite3_context *out, int holds)
{
    static const char *const kinds[] = {[SITE_PLAIN] = "plain",
                                        [SITE_FRAME] = "frame",
                                        [SITE_PROBLEM] = "problem",
                                        [SITE_SUSPENSION] = "suspension",
                                        [SITE_TRACEPOINT] = "tracepoint",
                                        [SITE_ARGUMENT] = "argument",
                                        [SITE_COUNTER] = "counter",
                                        [SITE_GPU] = "gpu",
                                        [SITE_MODULE] = "module",
                                        [SITE_FLOW_START] = "flow start",
                                        [SITE_FLOW_STEP] = "flow step",
                                        [SITE_FLOW_FINISH] = "flow finish",
                                        [SITE_WAIT] = "wait"};
    const site_record *site = catalog_site(&c->session->trace->catalog, c->row.site);
    char color[8];
    if (holds == HOLDS_KIND)
        give_kind(out, site->kind, kinds, COUNT_OF(kinds));
    else if (site->color & SITE_HAS_COLOR)
        give_text(out, (text){color, (size_t)snprintf(color, sizeof color, "#%06X", (unsigned)site->color & 0xFFFFFF)});
}

static const sql_column site_columns[] = {
    {"id", "INTEGER", HOLDS_SITE, "unique in this file"},
    {"name", "TEXT", HOLDS_NAME, "of the zone, plot, key or whatever else is marked there"},
    {"function", "TEXT", HOLDS_FUNCTION, "where it is marked; of what was imported, the category"},
    {"file", "TEXT", HOLDS_FILE, "the source file"},
    {"line", "INTEGER", HOLDS_LINE, "the line there"},
    {"color", "TEXT", HOLDS_COLOR, "#RRGGBB, if it was given one"},
    {"kind", "TEXT", HOLDS_KIND, "plain for most; else such as frame, problem or tracepoint"},
    {"qualified_name", "TEXT", HOLDS_QUALIFIED_NAME, "the name, with the class of a method: Audio::update"},
};

const sql_table_kind sites_table = {"sites", site_columns, COUNT_OF(site_columns), next_site, .column = give_site};

/* ---- Threads and processes ---- */

static const char *const thread_kinds[] = {[TRACK_THREAD] = "thread",
                                           [TRACK_FIBER] = "fiber",
                                           [TRACK_GPU] = "gpu",
                                           [TRACK_LANE] = "lane",
                                           [TRACK_SYSTEM] = "system"};

static bool next_thread(sql_cursor *c)
{
    const meta_record *record;
    do {
        record = next_record(c, &c->session->trace->catalog.tracks, c->filter.track);
    } while (record && (record->track.kind >= COUNT_OF(thread_kinds) || !thread_kinds[record->track.kind]));
    c->row.track = (uint32_t)c->row_id;
    return record != NULL;
}

static void give_thread(sql_cursor *c, sqlite3_context *out, int holds)
{
    const catalog *all = &c->session->trace->catalog;
    const track_record *track = catalog_track(all, c->row.track);
    if (holds == HOLDS_KIND)
        give_kind(out, track->kind, thread_kinds, COUNT_OF(thread_kinds));
    else if (holds == HOLDS_PROCESS_ID)
        give_unsigned(out, track->process);
    else
        give_text(out, catalog_process(all, track->process)->name);
}

static const sql_column thread_columns[] = {
    {"id", "INTEGER", HOLDS_TRACK, "unique in this file, as the system's ids need not be"},
    {"name", "TEXT", HOLDS_THREAD, "the thread's name"},
    {"kind", "TEXT", HOLDS_KIND,
     "thread, fiber, gpu, lane (imported zones that cross their thread's) or system (samples)"},
    {"thread_id", "INTEGER", HOLDS_THREAD_ID, "the system's id for the thread"},
    {"pid", "INTEGER", HOLDS_PID, "the system's id for the process"},
    {"process_id", "INTEGER", HOLDS_PROCESS_ID, "processes.id"},
    {"process", "TEXT", HOLDS_PROCESS, "the process's name"},
};

const sql_table_kind threads_table = {"threads", thread_columns, COUNT_OF(thread_columns), next_thread,
                                      .column = give_thread};

static bool next_process(sql_cursor *c)
{
    return next_record(c, &c->session->trace->catalog.processes, -1) != NULL;
}

static void give_process(sql_cursor *c, sqlite3_context *out, int holds)
{
    const process_record *process = catalog_process(&c->session->trace->catalog, (uint64_t)c->row_id);
    text words = holds == HOLDS_PROCESS ? process->name : holds == HOLDS_HOST ? process->host : process->info;
    if (holds == HOLDS_PROCESS_ID)
        sqlite3_result_int64(out, c->row_id);
    else if (holds == HOLDS_OWN_PID || holds == HOLDS_PARENT_PID)
        give_unsigned(out, holds == HOLDS_OWN_PID ? process->pid : process->parent_pid);
    else if (words.size > 0)
        give_text(out, words);
}

static const sql_column process_columns[] = {
    {"id", "INTEGER", HOLDS_PROCESS_ID, "unique in this file, as the system's ids need not be"},
    {"name", "TEXT", HOLDS_PROCESS, "the process's name"},
    {"pid", "INTEGER", HOLDS_OWN_PID, "the system's id for the process"},
    {"parent_pid", "INTEGER", HOLDS_PARENT_PID, "and for its parent, or 0"},
    {"host", "TEXT", HOLDS_HOST, "the machine's name"},
    {"info", "TEXT", HOLDS_INFO, "what the application says of itself, or an imported file's metadata; a line each"},
};

const sql_table_kind processes_table = {"processes", process_columns, COUNT_OF(process_columns), next_process,
                                        .column = give_process};

/* ---- The tables themselves ---- */

static bool next_column(sql_cursor *c)
{
    const sql_session *session = c->session;
    if (c->place < session->tables.count && c->at == session->tables.items[c->place]->kind.column_count) {
        c->place++;
        c->at = 0;
    }
    c->item = c->at++;
    c->row_id = (int64_t)c->place << 32 | c->item;
    return c->place < session->tables.count;
}

static void give_column(sql_cursor *c, sqlite3_context *out, int holds)
{
    const sql_table_kind *table = &c->session->tables.items[c->place]->kind;
    const sql_column *column = &table->columns[c->item];
    const char *const words[] = {table->name, column->name, column->type, column->description};
    give_word(out, words[holds - HOLDS_ITS_OWN]);
}

static const sql_column schema_columns[] = {
    {"table_name", "TEXT", HOLDS_ITS_OWN, "the table"},
    {"column_name", "TEXT", HOLDS_ITS_OWN + 1, "one of its columns"},
    {"type", "TEXT", HOLDS_ITS_OWN + 2, "INTEGER, REAL, TEXT or BLOB; and HIDDEN for an argument"},
    {"description", "TEXT", HOLDS_ITS_OWN + 3, "what it holds"},
};

const sql_table_kind schema_table = {"schema", schema_columns, COUNT_OF(schema_columns), next_column,
                                     .column = give_column};
