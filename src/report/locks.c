/* The report of locks: their waits and holds, who blocked whom, and a deadlock. */
#include "query/reports/locks.h"

#include "query/replay/lock_replay.h"
#include "report/registry.h"

static const table_kind lock_table = {
    "rows",
    COLUMNS({"name", "Lock", CELL_SITE, 0}, GROUP_COLUMN, SOURCE_COLUMNS,
            {"acquisitions", "Acquisitions", CELL_COUNT, SUMMED}, {"contended", "Contended", CELL_COUNT, SUMMED},
            {"gave_up", "Gave up", CELL_COUNT, 0}, {"waits", "Waits", CELL_COUNT, 0},
            {"wait_ns", "Wait", CELL_DURATION, SUMMED | WITH_BAR}, {"max_wait_ns", "Max wait", CELL_DURATION, OPTIONAL},
            {"holds", NULL, CELL_COUNT, 0}, {"hold_ns", "Hold", CELL_DURATION, SUMMED | OPTIONAL},
            {"max_hold_ns", "Max hold", CELL_DURATION, OPTIONAL}, PLACE_COLUMN("Where"))};

static const table_kind blocking_table = {
    "blocking", "Who blocked whom",
    COLUMNS({"name", "Lock", CELL_SITE, 0}, {"holder", "Holder", CELL_TRACK, WITH_ID | OPTIONAL},
            {"holder_zone", "In zone", CELL_SITE, OPTIONAL}, {"held_at", "Held at", CELL_PLACE, 0},
            {"waiter", "Waiter", CELL_TRACK, WITH_ID | OPTIONAL}, {"waiter_zone", "In zone", CELL_SITE, OPTIONAL},
            {"waits", "Waits", CELL_COUNT, 0}, {"wait_ns", "Wait", CELL_DURATION, SUMMED | WITH_BAR})};

static const table_kind deadlock_table = {
    "deadlocks", "The trace ends in a deadlock", .whole = true,
    COLUMNS({"cycle", "Cycle", CELL_ID, 0}, {"waiter", "Thread", CELL_TRACK, WITH_ID | OPTIONAL},
            {"waiter_zone", "In zone", CELL_SITE, OPTIONAL}, {"since_ns", "Since", CELL_TIME, 0},
            {"lock", "Waits for", CELL_SITE, 0}, {"holder", "Held by", CELL_TRACK, WITH_ID | OPTIONAL})};

static cell lock_cell(const catalog *c, uint32_t site)
{
    return SITE_CELL(site, lock_name(c, site));
}

cell party_cell(const catalog *c, uint32_t track)
{
    if (track == MANY_THREADS)
        return (cell){CELL_TRACK, .text = text_of("(other threads)")};
    return track ? track_cell(c, track) : ABSENT_CELL("(nobody: being handed over)");
}

static bool run(report_job *job)
{
    const catalog *c = job->catalog;
    locks_result result;
    job->query.of = OF_LOCKS;
    locks_query(job->trace, &job->query, &result);

    table *t = open_table(job, &lock_table);
    vec_each (const lock_row, row, &result.rows) {
        const site_record *site = catalog_site(c, row->site);
        spelling group;
        table_add(t, (cell[]){lock_cell(c, row->site), group_of_number(job, row->group, &group), SOURCE_CELLS(site),
                              COUNT_CELL(row->acquisitions), COUNT_CELL(row->contended), COUNT_CELL(row->gave_up),
                              COUNT_CELL(row->waits), DURATION_CELL(row->wait_ns),
                              row->waits ? DURATION_CELL(row->longest_wait_ns) : NO_CELL, COUNT_CELL(row->holds),
                              if_ran(row->holds, DURATION_CELL(row->hold_ns)),
                              if_ran(row->holds, DURATION_CELL(row->longest_hold_ns)), PLACE_OF(site)});
    }
    if (table_close(t) == 0)
        report_note(job->out, "No locks were taken here.");

    t = open_table(job, &blocking_table);
    vec_each (const blocking_row, row, &result.blocking) {
        table_add(t, (cell[]){lock_cell(c, row->site), party_cell(c, row->holder_track), zone_cell(c, row->holder_zone),
                              place_cell(c, row->holder_place), party_cell(c, row->waiter_track),
                              zone_cell(c, row->waiter_zone), COUNT_CELL(row->waits), DURATION_CELL(row->wait_ns)});
    }
    table_close(t);

    t = open_table(job, &deadlock_table);
    vec_each (const deadlock_step, step, &result.deadlocks) {
        table_add(t, (cell[]){ID_CELL(step->cycle), party_cell(c, step->waiter_track), zone_cell(c, step->waiter_zone),
                              TIME_CELL(relative_time(job->trace, step->since_ns)), lock_cell(c, step->site),
                              party_cell(c, step->holder_track)});
    }
    if (table_close(t) > 0 && job->out->format == REPORT_CSV)
        report_hint(job->out, "The trace ends in a deadlock; without --csv, this names its cycle.");
    locks_result_free(&result);
    return true;
}

const report_kind locks_report = {"locks",
                                  "Locks",
                                  LOCK_KINDS,
                                  BY(THREAD) | BY(PARENT) | BY(ADDRESS),
                                  .tables = {&lock_table, &blocking_table, &deadlock_table},
                                  .run = run};
