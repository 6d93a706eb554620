/* The report of how often each tracepoint fired. */
#include "query/scan/tracepoints.h"

#include "query/reports/tracepoint_counts.h"
#include "report/registry.h"

static const table_kind count_table = {
    "rows", COLUMNS({"provider", "Provider", CELL_TEXT, 0}, {"name", "Tracepoint", CELL_SITE, 0}, GROUP_COLUMN,
                    {"count", "Count", CELL_COUNT, SUMMED | WITH_BAR}, SOURCE_COLUMNS, PLACE_COLUMN("Where"))};

static bool run(report_job *job)
{
    stats_result result;
    job->query.of = OF_TRACEPOINTS;
    tracepoint_counts(job->trace, &job->query, &result);
    table *t = open_table(job, &count_table);
    vec_each (const stats_row, row, &result.rows) {
        const site_record *site = row->site;
        table_add(t, (cell[]){TEXT_CELL(site->function), SITE_CELL(id_of_site(job->catalog, site), site->name),
                              group_of_row(job, row), COUNT_CELL(row->count), SOURCE_CELLS(site), PLACE_OF(site)});
    }
    if (table_close(t) == 0)
        report_note(job->out, "No tracepoint fired here.");
    job->caveats = result.caveats;
    job->has_caveats = true;
    stats_result_free(&result);
    return true;
}

const report_kind tracepoints_report = {
    "tracepoints", "Tracepoints", TRACEPOINT_KINDS, BY(THREAD) | BY(PARENT) | BY(VALUE), .tables = {&count_table},
    .run = run};
