/* The report of the numbers that zones carry. */
#include "query/reports/values.h"

#include "report/registry.h"

static const table_kind value_table = {
    "rows",
    COLUMNS(SITE_NAME_COLUMN("Zone"), {"key", "Key", CELL_TEXT, 0}, {"count", "Count", CELL_COUNT, SUMMED},
            {"total", "Total", CELL_REAL, OPTIONAL}, {"mean", "Mean", CELL_REAL, OPTIONAL},
            {"min", "Min", CELL_REAL, OPTIONAL}, {"max", "Max", CELL_REAL, OPTIONAL},
            {"time_ns", "Time", CELL_DURATION, WITH_BAR}, {"per_unit_ns", "Per unit", CELL_FINE_DURATION, OPTIONAL},
            {"not_finite", "Not finite", CELL_COUNT, SUMMED}, QUALIFIED_COLUMN, {"function", NULL, CELL_TEXT, OPTIONAL},
            SOURCE_COLUMNS, PLACE_COLUMN("Where"))};

static cell figure(const value_row *row, long double value)
{
    return row->count > 0 ? REAL_CELL((double)value) : NO_CELL;
}

static bool run(report_job *job)
{
    values_result result;
    values_query(job->trace, &job->query.range, &result);
    table *t = open_table(job, &value_table);
    bool any_not_finite = false;
    vec_each (const value_row, row, &result.rows)
        any_not_finite |= row->not_finite > 0;
    if (!any_not_finite)
        column_named(t, "not_finite")->title = NULL;
    vec_each (const value_row, row, &result.rows) {
        const site_record *site = catalog_site(job->catalog, row->site);
        if (!text_contains_any_case(qualified_name(site), job->query.name) &&
            !text_contains_any_case(row->key, job->query.name))
            continue;
        table_add(t, (cell[]){site_cell(job->catalog, row->site), TEXT_CELL(row->key), COUNT_CELL(row->count),
                              figure(row, row->total), figure(row, row->total / (long double)max_u64(row->count, 1)),
                              figure(row, row->min), figure(row, row->max), DURATION_CELL(row->total_ns),
                              row->total > 0 ? FINE_DURATION_CELL((double)row->total_ns / (double)row->total) : NO_CELL,
                              COUNT_CELL(row->not_finite), TEXT_CELL(qualified_name(site)), text_if_any(site->function),
                              SOURCE_CELLS(site), PLACE_OF(site)});
    }
    if (table_close(t) == 0)
        report_note(job->out, "No zone that finished here has a value; ZTK_VALUE attaches one.");
    values_result_free(&result);
    return true;
}

const report_kind values_report = {"values",       "Values",  NUMBER_NOTE_KINDS, .tables = {&value_table},
                                   .sort = "name", .run = run};
