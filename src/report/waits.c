/* The reports of waits, and of the critical path. */
#include "report/waits.h"

#include "query/replay/schedule.h"
#include "query/reports/critical_path.h"
#include "query/scan/site_groups.h"

extern const report_option zone_option;

/* Fails if the trace has no such zone. `*chosen` is NULL if none was asked for. */
static bool find_zones(report_job *job, stretch_list *zones, const stretch_list **chosen)
{
    text name = job_option(job, &zone_option);
    *chosen = name.data ? zones : NULL;
    return !name.data || stretches_of_zone(job->trace, &job->query.range, name, zones) ||
           fail(job->error, "the trace has no zone named \"%.200s\"", name.data);
}

static void say_what_is_not_known(const report_job *job)
{
    if (!has_waits(job->trace))
        report_note(job->out, "This trace does not have its waits; `zonetick record --waits` records them.");
    else if (!has_schedule(job->trace))
        report_note(job->out, "This trace has no scheduling, so the time blocked in other calls is not known.");
    omit_from_earlier(&job->out->omitted, job->trace,
                      &(selection){job->query.range.from_ns, job->query.range.to_ns, KINDS_ALL_EVENTS, NULL, false});
}

/* ---- Waits ---- */

static const table_kind call_table = {
    "rows",
    COLUMNS({"name", "Call", CELL_SITE, FILTERED}, GROUP_COLUMN, {"count", "Count", CELL_COUNT, SUMMED | OPTIONAL},
            {"total_ns", "Total", CELL_DURATION, SUMMED | WITH_BAR | OPTIONAL},
            {"mean_ns", "Mean", CELL_FINE_DURATION, OPTIONAL}, {"max_ns", "Max", CELL_DURATION, OPTIONAL},
            {"never_ended", "Never ended", CELL_COUNT, SUMMED | OPTIONAL})};

/* clang-format off */
#define WAITER_COLUMNS \
    {"name", "Call", CELL_SITE, FILTERED}, {"waiter", "Thread", CELL_TRACK, WITH_ID | OPTIONAL}, \
    {"waiter_zone", "In zone", CELL_SITE, OPTIONAL}, {"waited_on", "On", CELL_TEXT, OPTIONAL}
/* clang-format on */

const table_kind wait_party_table = {"ended_by", "Who ended the waits",
                                     COLUMNS(WAITER_COLUMNS, {"ended_by", "Ended by", CELL_TRACK, WITH_ID | OPTIONAL},
                                             {"ended_in_zone", "In zone", CELL_SITE, OPTIONAL},
                                             {"count", "Count", CELL_COUNT, SUMMED},
                                             {"total_ns", "Total", CELL_DURATION, SUMMED | WITH_BAR})};

static const table_kind unended_table = {"never_ended", "Waits that never ended",
                                         COLUMNS(WAITER_COLUMNS, {"since_ns", "Since", CELL_TIME, 0},
                                                 {"holder", "Held by", CELL_TRACK, WITH_ID | OPTIONAL},
                                                 STACK_COLUMN(0))};

static cell call_cell(const catalog *c, uint32_t site)
{
    return SITE_CELL(site, wait_call_name(c, site));
}

static cell name_cell(const waits_result *result, uint32_t name)
{
    return name ? TEXT_CELL(waited_name(result, name)) : ABSENT_CELL("");
}

#define WAITER_CELLS(c, result, row) \
    call_cell(c, (row)->key.call), track_cell(c, (row)->key.track), zone_cell(c, (row)->key.zone), \
        name_cell(result, (row)->key.name)

cell waker_cell(const catalog *c, wait_outcome outcome, uint32_t track)
{
    return track ? track_cell(c, track) : (cell){CELL_TRACK, .text = text_of(wait_outcome_name(outcome))};
}

void add_wait_parties(table *t, const waits_result *result)
{
    const catalog *c = t->catalog;
    vec_each (const wait_row, row, &result->parties.rows) {
        table_add(t,
                  (cell[]){WAITER_CELLS(c, result, row), waker_cell(c, (wait_outcome)row->key.outcome, row->key.waker),
                           row->key.waker ? zone_cell(c, row->key.waker_zone) : ABSENT_CELL(""), COUNT_CELL(row->count),
                           DURATION_CELL(row->total_ns)});
    }
}

static void report_calls(report_job *job, const waits_result *result, stack_listing *stacks)
{
    table *t = open_table(job, &call_table);
    t->stacks = stacks;
    vec_each (const wait_row, row, &result->calls.rows) {
        spelling space;
        cell group = job->query.by == BY_TEXT && row->key.group ? name_cell(result, row->key.group)
                                                                : group_of_number(job, row->key.group, &space);
        table_add(t,
                  (cell[]){call_cell(job->catalog, row->key.call), group, COUNT_CELL(row->count),
                           DURATION_CELL(row->total_ns), FINE_DURATION_CELL((double)row->total_ns / (double)row->count),
                           DURATION_CELL(row->max_ns), COUNT_CELL(row->never_ended)});
    }
    spelling space;
    if (has_waits(job->trace) && !has_schedule(job->trace))
        table_add(t, (cell[]){call_cell(job->catalog, SITE_UNKNOWN), group_of_number(job, 0, &space), NO_CELL, NO_CELL,
                              NO_CELL, NO_CELL, NO_CELL});
    if (table_close(t) == 0 && has_waits(job->trace))
        report_note(job->out, "Nothing waited here.");
}

static bool run_waits(report_job *job)
{
    const catalog *c = job->catalog;
    stretch_list zones = {0};
    const stretch_list *within;
    if (!find_zones(job, &zones, &within))
        return false;
    waits_result result;
    waits_query(job->trace, &job->query, within, &result);
    stack_listing stacks = {.table = &result.stacks};
    report_calls(job, &result, &stacks);

    table *t = open_table(job, &wait_party_table);
    add_wait_parties(t, &result);
    table_close(t);

    t = open_table(job, &unended_table);
    t->stacks = &stacks;
    vec_each (const wait_row, row, &result.unended.rows) {
        table_add(
            t, (cell[]){WAITER_CELLS(c, &result, row), TIME_CELL(relative_time(job->trace, row->longest_begin_ns)),
                        row->key.waker ? track_cell(c, row->key.waker) : ABSENT_CELL(""), STACK_CELL(row->key.stack)});
    }
    table_close(t);
    end_stack_listing(job->out, &stacks);
    say_what_is_not_known(job);
    waits_result_free(&result);
    vec_free(&zones);
    return true;
}

const report_kind waits_report = {"waits",
                                  "Waits",
                                  WAIT_KINDS,
                                  BY(THREAD) | BY(PROCESS) | BY(PARENT) | BY(TEXT) | BY(STACK),
                                  .options = {&zone_option},
                                  .tables = {&call_table, &wait_party_table, &unended_table},
                                  .run = run_waits};

/* ---- The critical path ---- */

static const table_kind path_table = {
    "rows",
    COLUMNS({"name", "Work", CELL_SITE, FILTERED | OF_ZONE}, {"thread", "Thread", CELL_TRACK, WITH_ID | OPTIONAL},
            {"process", "Process", CELL_TEXT, OPTIONAL}, {"pid", NULL, CELL_ID, OPTIONAL},
            {"blocked_in", "Blocked in", CELL_TEXT, OPTIONAL}, {"total_ns", "Total", CELL_DURATION, SUMMED | WITH_BAR},
            {"share_percent", "Share", CELL_PERCENT, OPTIONAL})};

static cell work_cell(const catalog *c, const path_row *row)
{
    static const char *const names[] = {
        [PATH_UNKNOWN] = "(unknown)",       [PATH_WORK] = "(outside zones)", [PATH_IN_CALL] = "(outside zones)",
        [PATH_AT_LOCK] = "(outside zones)", [PATH_WAKING] = "(waking up)",   [PATH_STARTING] = "(starting up)",
        [PATH_QUEUED] = "(queued)"};
    return row->zone != SITE_UNKNOWN ? site_cell(c, row->zone) : SITE_CELL(SITE_UNKNOWN, text_of(names[row->state]));
}

static bool run_critical_path(report_job *job)
{
    const catalog *c = job->catalog;
    stretch_list zones = {0};
    const stretch_list *results;
    if (!find_zones(job, &zones, &results))
        return false;
    critical_path path;
    critical_path_query(job->trace, &job->query.range, results, &path);
    table *t = open_table(job, &path_table);
    vec_each (const path_row, row, &path.rows) {
        cell thread = row->track ? track_cell(c, row->track) : ABSENT_CELL("");
        const process_record *process = catalog_process(c, catalog_track(c, row->track)->process);
        cell blocked = row->state == PATH_IN_CALL   ? TEXT_CELL(wait_call_name(c, row->site))
                       : row->state == PATH_AT_LOCK ? TEXT_CELL(lock_name(c, row->site))
                                                    : ABSENT_CELL("");
        table_add(t, (cell[]){work_cell(c, row), thread, row->track ? TEXT_CELL(process->name) : thread,
                              row->track ? ID_CELL(process->pid) : NO_CELL, blocked, DURATION_CELL(row->total_ns),
                              share_cell(row->total_ns, path.elapsed_ns)});
    }
    table_close(t);
    report_field(job->out, "elapsed_ns", "Elapsed", DURATION_CELL(path.elapsed_ns));
    say_what_is_not_known(job);
    critical_path_free(&path);
    vec_free(&zones);
    return true;
}

const report_kind critical_path_report = {"critical-path",
                                          "Critical path",
                                          WAIT_KINDS | LOCK_KINDS | LINK_KINDS | KIND_BIT(EVENT_GPU_ORIGIN),
                                          .options = {&zone_option},
                                          .tables = {&path_table},
                                          .run = run_critical_path};
