/* The tables of what the system saw: samples, when threads ran, and where they waited. */
#include "query/reports/samples.h"
#include "query/replay/schedule.h"
#include "query/replay/wait_replay.h"
#include "sql/tables.h"

enum {
    HOLDS_PERIOD = HOLDS_ITS_OWN,
    HOLDS_CORE,
    HOLDS_STATE,
    HOLDS_INNERMOST,
    HOLDS_SOURCE,
    HOLDS_SOURCE_LINE,
    HOLDS_MODULE,
    HOLDS_STACK,
    HOLDS_CALL,
    HOLDS_WAITED_ON,
    HOLDS_WAKER,
    HOLDS_WAKER_ID,
    HOLDS_WAKER_ZONE
};

typedef struct {
    uint64_t period_ns;
    uint32_t core;
    uint32_t stack_or_state;
} system_facts;

static void keep_sample(void *table, const sample *s)
{
    keep_row(table, (sql_row){s->time_ns, s->time_ns, SITE_UNKNOWN, s->track, NO_PLACE, true},
             &(system_facts){s->period_ns, s->core, s->stack}, sizeof(system_facts), text_of(""));
}

static void replay_samples(sql_table *to)
{
    if (has_samples(to->session->trace))
        each_sample(&to->session->stacks, &(code_scope){.range = EVERYTHING}, keep_sample, to);
}

static void keep_slice(void *table, const thread_slice *slice)
{
    keep_row(table, (sql_row){slice->from_ns, slice->to_ns, SITE_UNKNOWN, slice->track, NO_PLACE, true},
             &(system_facts){0, slice->core, slice->state}, sizeof(system_facts), text_of(""));
}

static void replay_slices(sql_table *to)
{
    if (has_schedule(to->session->trace))
        each_slice(to->session->trace, &(code_scope){.range = EVERYTHING}, keep_slice, to);
}

static void give_of_stack(sql_session *session, sqlite3_context *out, int holds, uint32_t stack)
{
    stack_frames(&session->stacks, stack, &session->frames);
    const stack_frame *innermost = session->frames.items;
    if (session->frames.count == 0)
        return;
    if (holds == HOLDS_INNERMOST) {
        give_text(out, innermost->function);
    } else if (holds == HOLDS_SOURCE && innermost->file.size > 0) {
        give_text(out, innermost->file);
    } else if (holds == HOLDS_SOURCE_LINE && innermost->line > 0) {
        give_unsigned(out, innermost->line);
    } else if (holds == HOLDS_MODULE && innermost->module != SITE_UNKNOWN) {
        give_text(out, catalog_site(&session->trace->catalog, innermost->module)->name);
    } else if (holds == HOLDS_STACK) {
        session->spelt.size = 0;
        for (uint32_t i = session->frames.count; i-- > 0;) {
            bytes_add(&session->spelt, innermost[i].function);
            bytes_add(&session->spelt, text_of(i > 0 ? ";" : ""));
        }
        give_text(out, bytes_text(&session->spelt));
    }
}

static void give_system_fact(sql_cursor *c, sqlite3_context *out, int holds)
{
    system_facts facts;
    memcpy(&facts, c->body.data, sizeof facts);
    if (holds == HOLDS_PERIOD || holds == HOLDS_CORE)
        give_unsigned(out, holds == HOLDS_PERIOD ? facts.period_ns : facts.core);
    else if (holds == HOLDS_STATE)
        give_word(out, thread_state_name((thread_state)facts.stack_or_state));
    else
        give_of_stack(c->session, out, holds, facts.stack_or_state);
}

typedef struct {
    uint32_t stack, outcome, waker, waker_zone;
} wait_facts;

static void keep_wait(void *table, const thread_wait *w)
{
    bool has_end = w->outcome != NEVER_ENDED;
    keep_row(table, (sql_row){w->begin_ns, w->end_ns, w->site, w->track, w->zone ? w->zone : NO_PLACE, has_end},
             &(wait_facts){w->stack, w->outcome, has_end ? w->waker.track : 0, w->waker.zone}, sizeof(wait_facts),
             w->name);
}

static void replay_all_waits(sql_table *to)
{
    if (has_waits(to->session->trace))
        replay_waits(to->session->trace, 0, UINT64_MAX, &(wait_listener){NULL, keep_wait, to, &to->session->stacks});
}

static void give_wait_fact(sql_cursor *c, sqlite3_context *out, int holds)
{
    const catalog *known = &c->session->trace->catalog;
    wait_facts facts;
    memcpy(&facts, c->body.data, sizeof facts);
    const track_record *waker = catalog_track(known, facts.waker);
    if (holds == HOLDS_CALL)
        give_text(out, wait_call_name(known, c->row.site));
    else if (holds == HOLDS_WAITED_ON && c->body.size > sizeof facts)
        give_text(out, (text){c->body.data + sizeof facts, c->body.size - sizeof facts});
    else if (holds == HOLDS_WAKER)
        give_text(out, facts.waker ? waker->name : text_of(wait_outcome_name((wait_outcome)facts.outcome)));
    else if (holds == HOLDS_WAKER_ID && facts.waker)
        give_unsigned(out, waker->system_id);
    else if (holds == HOLDS_WAKER_ZONE && facts.waker && facts.waker_zone)
        give_text(out, catalog_site(known, facts.waker_zone)->name);
    else if (holds == HOLDS_STACK)
        give_of_stack(c->session, out, holds, facts.stack);
}

static const sql_column sample_columns[] = {
    TIME_COLUMN,
    {"function", "TEXT", HOLDS_INNERMOST, "the innermost"},
    {"file", "TEXT", HOLDS_SOURCE, "its source file"},
    {"line", "INTEGER", HOLDS_SOURCE_LINE, "the line there"},
    {"module", "TEXT", HOLDS_MODULE, "its program or library"},
    {"stack", "TEXT", HOLDS_STACK, "all the functions, from the outermost, with ; between them"},
    {"period_ns", "INTEGER", HOLDS_PERIOD, "the processor time that it stands for"},
    {"core", "INTEGER", HOLDS_CORE, "that it ran on"},
    THREAD_COLUMNS,
};

static const sql_column slice_columns[] = {
    {"state", "TEXT", HOLDS_STATE, "running, preempted, blocked or unknown"},
    STRETCH_COLUMNS("of the thread's stay in that state"),
    {"core", "INTEGER", HOLDS_CORE, "that it runs on, or last did"},
    THREAD_COLUMNS,
};

static const sql_column wait_columns[] = {
    {"call", "TEXT", HOLDS_CALL, "that it blocked in, or (other calls)"},
    {"waited_on", "TEXT", HOLDS_WAITED_ON, "a descriptor's name, or a lock's address"},
    STRETCH_COLUMNS("NULL if it never ended"),
    {"ended_by", "TEXT", HOLDS_WAKER, "the thread that ended it, or in brackets what did"},
    {"ended_by_id", "INTEGER", HOLDS_WAKER_ID, "that thread's id"},
    {"ended_in_zone", "TEXT", HOLDS_WAKER_ZONE, "the zone that it was in then"},
    {"stack", "TEXT", HOLDS_STACK, "all the functions, from the outermost, with ; between them"},
    ZONE_COLUMN,
    THREAD_COLUMNS,
};

const sql_table_kind waits_table = {"waits",       wait_columns,   COUNT_OF(wait_columns),
                                    next_kept_row, give_wait_fact, .replay = replay_all_waits};
const sql_table_kind samples_table = {"samples",     sample_columns,   COUNT_OF(sample_columns),
                                      next_kept_row, give_system_fact, .replay = replay_samples};
const sql_table_kind schedule_table = {"schedule",    slice_columns,    COUNT_OF(slice_columns),
                                       next_kept_row, give_system_fact, .replay = replay_slices};
