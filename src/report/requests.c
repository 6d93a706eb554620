/* The report of requests: their time from end to end and the slowest, or one of them phase by phase. */
#include "query/reports/requests.h"

#include "query/timeline/zone.h"
#include "report/registry.h"

enum { PHASES_DRAWN = 50 };

static const report_option request_option = {"request", "ID", "print one request, phase by phase", true};

static const table_kind part_table = {"rows", COLUMNS({"name", "Requests", CELL_TEXT, 0}, GROUP_COLUMN,
                                                      {"count", "Count", CELL_COUNT, 0},
                                                      {"total_ns", "Total", CELL_DURATION, 0}, SPREAD_COLUMNS)};

static const table_kind slowest_table = {
    "slowest", "The slowest",
    COLUMNS({"id", "Request", CELL_TEXT, 0}, {"first_phase", "First phase", CELL_SITE, 0},
            {"begin_ns", "Begins", CELL_TIME, 0}, {"phases", "Phases", CELL_COUNT, 0},
            {"latency_ns", "End to end", CELL_DURATION, 0}, {"between_ns", "Between phases", CELL_DURATION, 0},
            {"finished", "Finished", CELL_FLAG, 0})};

/* The first phases of each of the slowest, for the page to draw them and to go to the first. */
static const table_kind drawn_table = {
    "drawn", "Phases", .whole = true,
    COLUMNS({"row", NULL, CELL_ID, FOR_PEOPLE}, {"site", NULL, CELL_ID, FOR_PEOPLE},
            {"track", NULL, CELL_ID, FOR_PEOPLE}, {"depth", NULL, CELL_ID, FOR_PEOPLE},
            {"begin", NULL, CELL_TIME, FOR_PEOPLE}, {"end", NULL, CELL_TIME, FOR_PEOPLE})};

static const table_kind phase_table = {
    "rows", .whole = true,
    COLUMNS({"name", "Phase", CELL_SITE, 0}, {"pid", "Pid", CELL_ID, 0}, {"thread", "Thread", CELL_TRACK, 0},
            {"begin_ns", "Begins", CELL_TIME, 0}, {"gap_ns", "Gap before", CELL_DURATION, 0},
            {"duration_ns", "Duration", CELL_DURATION, 0}, {"finished", "Finished", CELL_FLAG, 0})};

static void report_parts(report_job *job, const requests_result *result)
{
    table *t = open_table(job, &part_table);
    t->view.limited = false;
    vec_each (const stats_row, row, &result->rows) {
        cell cells[4 + SPREAD_CELLS] = {TEXT_CELL(row->site->name), group_of_row(job, row), COUNT_CELL(row->count),
                                        DURATION_CELL(row->total_ns)};
        spread_cells(row, &cells[4]);
        table_add(t, cells);
    }
    if (table_close(t) == 0)
        report_note(job->out, "There is nothing to show: it never ran, or never finished.");
}

static void report_drawn(report_job *job, const request *slowest, uint64_t count)
{
    table *t = open_table(job, &drawn_table);
    for (uint64_t i = 0; i < count; i++) {
        const phase *first = slowest[i].phases;
        uint32_t depth = depth_of_zone(job->trace, first->track, first->site, first->begin_ns);
        for (const phase *p = first; p < first + min_u64(slowest[i].phase_count, PHASES_DRAWN); p++)
            table_add(t, (cell[]){ID_CELL(i), ID_CELL(p->site), ID_CELL(p->track), ID_CELL(p == first ? depth : 0),
                                  TIME_CELL(relative_time(job->trace, p->begin_ns)),
                                  TIME_CELL(relative_time(job->trace, p->end_ns))});
    }
    table_close(t);
}

static void report_slowest(report_job *job, const requests_result *result)
{
    table *t = open_table(job, &slowest_table);
    uint32_t shown = 0;
    for (; shown < result->requests.count && table_has_room(t); shown++) {
        const request *each = &result->requests.items[shown];
        table_add(t, (cell[]){TEXT_CELL(ztk_intern_key(&result->ids, each->id)),
                              site_cell(job->catalog, each->phases->site),
                              TIME_CELL(relative_time(job->trace, each->phases->begin_ns)),
                              COUNT_CELL(each->phase_count), DURATION_CELL(each->latency_ns),
                              DURATION_CELL(each->between_ns), FLAG_CELL(request_is_finished(each))});
    }
    table_skip(t, result->requests.count - shown);
    if (table_close(t) > 0 && job->out->format == REPORT_TEXT)
        report_hint(job->out, "--request ID prints one phase by phase.");
    if (job->for_page)
        report_drawn(job, result->requests.items, shown);
}

static bool report_one(report_job *job, const requests_result *result, text id)
{
    const request *one = NULL;
    uint32_t number = ztk_intern_find(&result->ids, id);
    vec_each (const request, each, &result->requests)
        one = each->id == number ? each : one;
    if (!one)
        return fail(job->error, "no request here has the id \"%s\"", id.data);
    if (job->view.sort || job->view.reverse)
        return fail(job->error, "a request's phases cannot be sorted");
    const catalog *c = job->catalog;
    table *t = open_table(job, &phase_table);
    for (const phase *p = one->phases; p < one->phases + one->phase_count; p++) {
        table_add(t,
                  (cell[]){site_cell(c, p->site), ID_CELL(catalog_process(c, catalog_track(c, p->track)->process)->pid),
                           track_cell(c, p->track), TIME_CELL(relative_time(job->trace, p->begin_ns)),
                           DURATION_CELL(p->gap_ns), DURATION_CELL(p->end_ns - p->begin_ns), FLAG_CELL(p->finished)});
    }
    table_close(t);
    report_field(job->out, "latency_ns", NULL, DURATION_CELL(one->latency_ns));
    report_field(job->out, "between_ns", NULL, DURATION_CELL(one->between_ns));
    report_note(job->out, "%s end to end, of which %s between phases.", format_duration((double)one->latency_ns).chars,
                format_duration((double)one->between_ns).chars);
    return true;
}

static bool run(report_job *job)
{
    requests_result result;
    job->query.of = OF_REQUESTS;
    requests_query(job->trace, &job->query, &result);
    text id = job_option(job, &request_option);
    bool done = !id.data || report_one(job, &result, id);
    if (!id.data) {
        report_parts(job, &result);
        report_slowest(job, &result);
        report_field(job->out, "unfinished_requests", NULL, COUNT_CELL(result.unfinished));
        job->out->omitted.count[OMISSION_UNFINISHED_REQUESTS] = result.unfinished;
    }
    requests_result_free(&result);
    return done;
}

const report_kind requests_report = {"requests",
                                     "Requests",
                                     LINK_KINDS,
                                     BY(THREAD),
                                     .options = {&request_option},
                                     .tables = {&part_table, &slowest_table, &drawn_table},
                                     .run = run};
