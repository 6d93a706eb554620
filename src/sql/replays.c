/* The tables that are put together from several threads' events: spans, locks, allocations and counters. */
#include "query/replay/async.h"
#include "query/replay/lock_replay.h"
#include "query/replay/memory_replay.h"
#include "query/reports/counters.h"
#include "sql/tables.h"
#include "table/cell.h"

/* Each row keeps these, which mean what its table makes of them. */
enum { HOLDS_FIRST = HOLDS_ITS_OWN, HOLDS_SECOND, HOLDS_STATE, HOLDS_FLAG, HOLDS_REST, HOLDS_LOCK_NAME };

typedef struct {
    uint64_t first, second;
    const char *state;
    uint64_t flag;
} row_facts;

static void keep(sql_table *table, sql_row row, row_facts facts, text rest)
{
    keep_row(table, row, &facts, sizeof facts, rest);
}

static void give_fact(sql_cursor *c, sqlite3_context *out, int holds)
{
    row_facts facts;
    memcpy(&facts, c->body.data, sizeof facts);
    if (holds == HOLDS_STATE)
        give_word(out, facts.state);
    else if (holds == HOLDS_REST)
        give_texts(c->session, out, (text){c->body.data + sizeof facts, c->body.size - sizeof facts});
    else if (holds == HOLDS_LOCK_NAME)
        give_text(out, lock_name(&c->session->trace->catalog, (uint32_t)load_u64(c->body.data + sizeof facts)));
    else
        give_unsigned(out, holds == HOLDS_FIRST ? facts.first : holds == HOLDS_SECOND ? facts.second : facts.flag);
}

static uint32_t zone_or_none(uint32_t site)
{
    return site == SITE_UNKNOWN ? NO_PLACE : site;
}

/* ---- Spans ---- */

static void keep_span(void *table, const event *span, text notes)
{
    bool finished = span->kind == EVENT_END;
    keep(table, (sql_row){span->begin_ns, span->time_ns, span->site, span->track, zone_or_none(span->parent), finished},
         (row_facts){.first = event_word(span, 0), .state = finished ? "finished" : "unfinished"}, notes);
}

static void replay_spans(sql_table *to)
{
    each_span(to->session->trace, &EVERYTHING, NULL, keep_span, to);
}

static const sql_column span_columns[] = {
    {"name", "TEXT", HOLDS_NAME, "the span's name"},
    {"span_id", "INTEGER", HOLDS_FIRST, "the id that the program gave it"},
    STRETCH_COLUMNS("NULL unless it is finished"),
    {"text", "TEXT", HOLDS_REST, "the arguments of one that was imported, a line each"},
    {"state", "TEXT", HOLDS_STATE, "finished or unfinished"},
    ZONE_COLUMN,
    THREAD_COLUMNS,
    SITE_COLUMNS,
};

const sql_table_kind spans_table = {"spans",       span_columns, COUNT_OF(span_columns),
                                    next_kept_row, give_fact,    .replay = replay_spans};

/* ---- Locks ---- */

static void keep_lock_time(sql_table *table, const lock *l, const lock_party *party, uint64_t end_ns, const char *state)
{
    uint64_t named_at = l->site;
    keep(table, (sql_row){party->since_ns, end_ns, party->place, party->track, zone_or_none(party->zone), true},
         (row_facts){l->address, party->shared, state, party->contended},
         (text){(const char *)&named_at, sizeof named_at});
}

static void keep_wait(void *table, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    (void)how;
    keep_lock_time(table, l, waiter, end_ns, "wait");
}

static void keep_hold(void *table, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    keep_lock_time(table, l, holder, end_ns, "hold");
}

static void replay_lock_times(sql_table *to)
{
    replay_locks(to->session->trace, UINT64_MAX,
                 &(lock_listener){.waited = keep_wait, .held = keep_hold, .context = to});
}

static const sql_column lock_columns[] = {
    {"name", "TEXT", HOLDS_LOCK_NAME, "the lock's name"},
    {"address", "INTEGER", HOLDS_FIRST, "tells apart a process's locks of one name"},
    {"kind", "TEXT", HOLDS_STATE, "wait or hold"},
    STRETCH_COLUMNS("one that is still going on ends with the trace"),
    {"shared", "INTEGER", HOLDS_SECOND, "1 for a shared hold"},
    ZONE_COLUMN,
    THREAD_COLUMNS,
    SITE_COLUMNS,
};

const sql_table_kind locks_table = {"locks",       lock_columns, COUNT_OF(lock_columns),
                                    next_kept_row, give_fact,    .replay = replay_lock_times};

/* ---- Allocations ---- */

static void keep_allocation(void *table, memory_change change, const memory_block *block, uint64_t time_ns)
{
    if (change != MEMORY_FREED && change != MEMORY_REPLACED && change != MEMORY_STILL_LIVE)
        return;
    const char *state = change == MEMORY_FREED ? "freed" : change == MEMORY_REPLACED ? "replaced" : "live";
    keep(table,
         (sql_row){block->since_ns, max_u64(time_ns, block->since_ns), block->site, block->track,
                   zone_or_none(block->zone), change == MEMORY_FREED},
         (row_facts){block->address, block->size, state, 0}, text_of(""));
}

static void replay_allocations(sql_table *to)
{
    replay_memory(to->session->trace, UINT64_MAX, NULL, keep_allocation, to);
}

static const sql_column allocation_columns[] = {
    {"name", "TEXT", HOLDS_NAME, "the pool's name"},
    {"address", "INTEGER", HOLDS_FIRST, "of the block"},
    {"size", "INTEGER", HOLDS_SECOND, "in bytes"},
    STRETCH_COLUMNS("NULL unless it was freed"),
    {"state", "TEXT", HOLDS_STATE, "freed, live, or replaced if its address was allocated again with no free between"},
    ZONE_COLUMN,
    THREAD_COLUMNS,
    SITE_COLUMNS,
};

const sql_table_kind allocations_table = {"allocations", allocation_columns, COUNT_OF(allocation_columns),
                                          next_kept_row, give_fact,          .replay = replay_allocations};

/* ---- Counters ---- */

static void replay_counters(sql_table *to)
{
    counter_list rows = {0};
    counters_query(to->session->trace, &EVERYTHING, text_of(""), true, &rows);
    vec_each (const counter_row, row, &rows) {
        keep(to, (sql_row){.site = id_of_site(&to->session->trace->catalog, row->site), .track = row->track},
             (row_facts){.first = row->count, .flag = row->may_be_short}, text_of(""));
    }
    vec_free(&rows);
}

static const sql_column counter_columns[] = {
    {"name", "TEXT", HOLDS_NAME, "the counter's name"},
    {"count", "INTEGER", HOLDS_FIRST, "on this thread; one that was never reached has one row, with 0 and no thread"},
    {"may_be_short", "INTEGER", HOLDS_FLAG, "1 if the trace may not have all of its ticks"},
    THREAD_COLUMNS,
    SITE_COLUMNS,
};

const sql_table_kind counters_table = {"counters",    counter_columns, COUNT_OF(counter_columns),
                                       next_kept_row, give_fact,       .replay = replay_counters};
