/* The tables of what the system saw: samples, and when threads ran. */
#include "query/reports/samples.h"
#include "query/replay/schedule.h"
#include "sql/tables.h"

enum {
    HOLDS_PERIOD = HOLDS_ITS_OWN,
    HOLDS_CORE,
    HOLDS_STATE,
    HOLDS_INNERMOST,
    HOLDS_SOURCE,
    HOLDS_SOURCE_LINE,
    HOLDS_MODULE,
    HOLDS_STACK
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

const sql_table_kind samples_table = {"samples",     sample_columns,   COUNT_OF(sample_columns),
                                      next_kept_row, give_system_fact, .replay = replay_samples};
const sql_table_kind schedule_table = {"schedule",    slice_columns,    COUNT_OF(slice_columns),
                                       next_kept_row, give_system_fact, .replay = replay_slices};
