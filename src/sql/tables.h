/* What SQL's tables have in common. A table is data, and two functions; adding one is a row in module.c. */
#ifndef ZTK_SQL_TABLES_H
#define ZTK_SQL_TABLES_H

#include "query/reports/omissions.h"
#include "query/scan/arguments.h"
#include "query/scan/block_store.h"
#include "query/scan/stacks.h"

#include <sqlite3.h>

/* What a column holds. These come from a cursor's row, and the first ones narrow down what a cursor reads. */
enum {
    HOLDS_ID,
    HOLDS_PARENT_ID,
    HOLDS_BEGIN,
    HOLDS_END,
    HOLDS_TIME,
    HOLDS_NAME,
    HOLDS_SITE,
    HOLDS_TRACK,
    HOLDS_THREAD,
    HOLDS_THREAD_ID,
    HOLDS_PID,
    HOLDS_ZONE_ID,
    HOLDS_ZONE,
    HOLDS_DURATION,
    HOLDS_QUALIFIED_NAME,
    HOLDS_FUNCTION,
    HOLDS_FILE,
    HOLDS_LINE,
    HOLDS_ITS_OWN /* from here on, the table answers */
};

typedef struct {
    const char *name, *type;
    int holds;
    const char *description;
} sql_column;

/* clang-format off */
#define THREAD_COLUMNS \
    {"track_id", "INTEGER", HOLDS_TRACK, "threads.id"}, \
    {"thread", "TEXT", HOLDS_THREAD, "the thread's name"}, \
    {"thread_id", "INTEGER", HOLDS_THREAD_ID, "the system's id for the thread"}, \
    {"pid", "INTEGER", HOLDS_PID, "the system's id for the process"}
#define SITE_COLUMNS \
    {"site_id", "INTEGER", HOLDS_SITE, "sites.id"}, \
    {"function", "TEXT", HOLDS_FUNCTION, "where it is marked; of what was imported, the category"}, \
    {"file", "TEXT", HOLDS_FILE, "the source file"}, \
    {"line", "INTEGER", HOLDS_LINE, "the line there"}
#define STRETCH_COLUMNS(no_end) \
    {"begin_ns", "INTEGER", HOLDS_BEGIN, "from the trace's time 0"}, \
    {"end_ns", "INTEGER", HOLDS_END, no_end}, \
    {"duration_ns", "INTEGER", HOLDS_DURATION, no_end}
#define TIME_COLUMN {"time_ns", "INTEGER", HOLDS_TIME, "from the trace's time 0"}
#define ZONE_COLUMN {"zone", "TEXT", HOLDS_ZONE, "the name of the innermost zone then open"}
#define ZONE_ID_COLUMN {"zone_id", "INTEGER", HOLDS_ZONE_ID, "its zones.id"}
/* clang-format on */

/* All that can be told at once of the rows that are wanted. SQLite checks each row again. Times are both included. */
typedef struct {
    uint64_t begin_from_ns, begin_to_ns, end_from_ns, end_to_ns;
    int64_t id, parent_id;               /* 0 for any */
    uint32_t depth;                      /* that a parent's children have; 0 for any */
    uint32_t name;                       /* as the store numbers them; 0 for any */
    const bytes *names;                  /* for each of those numbers, whether a pattern takes it; or NULL */
    int64_t site, track, thread_id, pid; /* negative for any */
    map threads;                         /* hashes of their names; empty for any */
    bool impossible;
} sql_filter;

/* Times are the file's own. A point in time has the same begin and end. */
typedef struct {
    uint64_t begin_ns, end_ns;
    uint32_t site, track;
    uint32_t zone_site; /* of the zone round it, or NO_PLACE */
    bool has_end;
} sql_row;

typedef struct sql_cursor sql_cursor;
typedef struct sql_table sql_table;
typedef struct sql_session sql_session;

typedef struct {
    const char *name;
    const sql_column *columns;
    size_t column_count;
    bool (*next)(sql_cursor *c); /* sets the row; false after the last */
    void (*column)(sql_cursor *c, sqlite3_context *out, int holds);

    kind_set kinds;                                 /* for a table that is read from the blocks */
    bool (*takes_track)(const track_record *track); /* likewise; NULL for all */
    void (*replay)(sql_table *to);                  /* for one whose rows are kept with keep_row */
} sql_table_kind;

/* Some rows that were kept one after another, so that a condition on time can pass over them together. */
typedef struct {
    size_t end; /* of its bytes */
    uint64_t first_ns, last_ns;
    uint32_t count;
} kept_stretch;

/* A report's main table, for some arguments. */
typedef struct {
    bytes arguments, rows; /* packed cells */
} report_rows;

struct sql_table {
    sql_table_kind kind;
    sql_session *session;
    text provider, point; /* of a tracepoint's */
    VEC(sql_column) own_columns;
    VEC(text) fields;
    bool takes_arguments;
    const struct report_kind *report; /* of a report's; NULL for that of omissions */
    report_rows spare;                /* what its last cursor had, for the next to use if it asks the same */

    /* Rows from a replay: in memory while they are few, then in a scratch file that is mapped. */
    bool replayed;
    VEC(kept_stretch) stretches;
    bytes rows;
    int fd;
    size_t written;
    text kept;
};

struct sql_session {
    trace *trace;
    block_store store;
    VEC(sql_table *) tables;
    argument_list arguments;
    stack_table stacks;
    frame_list frames;
    bytes notes, spelt;
    arena texts;
    omissions *omitted;
    bool cancelled, failed;
    error error;
};

struct sql_cursor {
    sqlite3_vtab_cursor base;
    sql_session *session;
    sql_table *table;
    sql_filter filter;
    bytes pattern, matches;
    sql_row row;
    bool at_end;
    int64_t row_id; /* the same whatever the filter */

    /* Each starts as 0. */
    size_t place;
    uint32_t at, until;
    decoded_block *block;
    uint32_t item, zone; /* in the block: the row's own zone or mark, and the zone round it */
    bool by_begin;
    text body; /* of a row that was kept */
    report_rows report;
};

extern const sql_table_kind zones_table, frames_table, gpu_zones_table, messages_table, plots_table, spans_table,
    locks_table, allocations_table, counters_table, samples_table, schedule_table, waits_table, sites_table,
    threads_table, processes_table, schema_table;

/* ---- module.c ---- */

sql_table *add_table(sql_session *session, const sql_table_kind *kind);
bool create_tables(sql_session *session, sqlite3 *db);
void free_tables(sql_session *session);

void give_text(sqlite3_context *out, text t);
void give_word(sqlite3_context *out, const char *word);

/* Past SQLite's integers, as text, so that it stays exact. */
void give_unsigned(sqlite3_context *out, uint64_t number);

/* The lines of text among the notes, or NULL. */
void give_texts(sql_session *session, sqlite3_context *out, text notes);

/* ---- filter.c ---- */

int plan_filter(const sql_table *table, sqlite3_index_info *plan);
void read_filter(sql_cursor *c, const char *plan, sqlite3_value **values);
bool wants_row(const sql_cursor *c, const sql_row *row);

/* Takes the next block, from the cursor's place on, that may have rows. False if there is none. */
bool next_block(sql_cursor *c);

/* ---- marks.c ---- */

void add_tracepoint_tables(sql_session *session);

/* ---- reports.c ---- */

void add_report_tables(sql_session *session);
int plan_arguments(const sql_table *of, sqlite3_index_info *plan);
void run_report(sql_cursor *c, const char *plan, sqlite3_value **values);
void report_rows_free(report_rows *rows);

/* ---- kept.c ---- */

void keep_row(sql_table *to, sql_row row, const void *facts, size_t size, text rest);
bool next_kept_row(sql_cursor *c);
void free_kept_rows(sql_table *table);

#endif
