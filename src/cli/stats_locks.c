#include "cli/stats.h"

#include "query/replay/lock_replay.h"
#include "query/reports/locks.h"

static void report_rows(report *r, const catalog *c, const stats_options *options, const locks_result *result)
{
    column layout[] = {{"name", "Lock"},
                       {0},
                       {0},
                       {0},
                       {"file", NULL},
                       {"line", NULL},
                       {"acquisitions", "Acquisitions"},
                       {"contended", "Contended"},
                       {"gave_up", "Gave up"},
                       {"waits", "Waits"},
                       {"wait_ns", "Wait"},
                       {"max_wait_ns", "Max wait"},
                       {"holds", NULL},
                       {"hold_ns", "Hold"},
                       {"max_hold_ns", "Max hold"},
                       {NULL, "Where"}};
    group_columns(options->request.by, &layout[1]);
    bytes group = {0};
    bytes place = {0};
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, result->rows.count); i++) {
        const lock_row *row = &result->rows.items[i];
        const site_record *site = catalog_site(c, row->site);
        cell cells[] = {TEXT_CELL(lock_name(c, row->site)),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        TEXT_CELL(site->file),
                        ID_CELL(site->line),
                        COUNT_CELL(row->acquisitions),
                        COUNT_CELL(row->contended),
                        COUNT_CELL(row->gave_up),
                        COUNT_CELL(row->waits),
                        DURATION_CELL(row->wait_ns),
                        row->waits ? DURATION_CELL(row->longest_wait_ns) : NO_CELL,
                        COUNT_CELL(row->holds),
                        if_ran(row->holds, DURATION_CELL(row->hold_ns)),
                        if_ran(row->holds, DURATION_CELL(row->longest_hold_ns)),
                        place_cell(&place, site, false)};
        numbered_group_cells(&group, c, options->request.by, row->group, &cells[1]);
        report_row(r, cells);
    }
    end_table_of(r, result->rows.count);
    if (result->rows.count == 0)
        report_note(r, "No locks were taken here.");
    ztk_bytes_free(&group);
    ztk_bytes_free(&place);
}

static void party_cells(bytes *space, const catalog *c, uint32_t track, cell out[GROUP_COLUMNS])
{
    if (track == 0 || track == MANY_THREADS)
        group_cells(space, track ? text_of("(other threads)") : (text){0}, NULL, out);
    else
        numbered_group_cells(space, c, BY_THREAD, track, out);
    if (track == 0)
        out[2] = WORD_CELL("(nobody: being handed over)");
}

static cell place_of(bytes *space, const catalog *c, uint32_t site)
{
    return place_cell(space, site == SITE_UNKNOWN ? NULL : catalog_site(c, site), false);
}

static void report_blocking(report *r, const catalog *c, const stats_options *options, const locks_result *result)
{
    static const column layout[] = {{"name", "Lock"},           {"holder", NULL},           {"holder_id", NULL},
                                    {NULL, "Holder"},           {"holder_zone", "In zone"}, {"held_at", "Held at"},
                                    {"waiter", NULL},           {"waiter_id", NULL},        {NULL, "Waiter"},
                                    {"waiter_zone", "In zone"}, {"waits", "Waits"},         {"wait_ns", "Wait"}};
    bytes spaces[3] = {{0}};
    report_table(r, "blocking", "Who blocked whom", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < further_rows(r, options, result->blocking.count); i++) {
        const blocking_row *row = &result->blocking.items[i];
        cell cells[] = {TEXT_CELL(lock_name(c, row->site)),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        zone_cell(r, c, row->holder_zone),
                        place_of(&spaces[0], c, row->holder_place),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        zone_cell(r, c, row->waiter_zone),
                        COUNT_CELL(row->waits),
                        DURATION_CELL(row->wait_ns)};
        party_cells(&spaces[1], c, row->holder_track, &cells[1]);
        party_cells(&spaces[2], c, row->waiter_track, &cells[6]);
        report_row(r, cells);
    }
    end_table_of(r, result->blocking.count);
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        ztk_bytes_free(&spaces[i]);
}

static void report_deadlocks(report *r, const trace *t, const locks_result *result)
{
    static const column layout[] = {{"cycle", "Cycle"},    {"waiter", NULL},           {"waiter_id", NULL},
                                    {NULL, "Thread"},      {"waiter_zone", "In zone"}, {"since_ns", "Since"},
                                    {"lock", "Waits for"}, {"holder", NULL},           {"holder_id", NULL},
                                    {NULL, "Held by"}};
    const catalog *c = &t->catalog;
    bytes waiter = {0};
    bytes holder = {0};
    report_table(r, "deadlocks", "The trace ends in a deadlock", layout, COUNT_OF(layout));
    vec_each (const deadlock_step, step, &result->deadlocks) {
        cell cells[] = {ID_CELL(step->cycle),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        zone_cell(r, c, step->waiter_zone),
                        TIME_CELL(relative_time(t, step->since_ns)),
                        TEXT_CELL(lock_name(c, step->site)),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL};
        party_cells(&waiter, c, step->waiter_track, &cells[1]);
        party_cells(&holder, c, step->holder_track, &cells[7]);
        report_row(r, cells);
    }
    report_table_end(r);
    if (r->format == REPORT_CSV && result->deadlocks.count > 0)
        report_note(r, "The trace ends in a deadlock; without --csv, this names its cycle.");
    ztk_bytes_free(&waiter);
    ztk_bytes_free(&holder);
}

int report_locks(report *r, trace *t, const stats_options *options, caveats *found)
{
    locks_result result;
    locks_query(t, &options->request, &result);
    report_rows(r, &t->catalog, options, &result);
    report_blocking(r, &t->catalog, options, &result);
    report_deadlocks(r, t, &result);
    locks_result_free(&result);
    *found = caveats_of_range(t, &options->request.range);
    return EXIT_DONE;
}
