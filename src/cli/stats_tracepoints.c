/* The report of tracepoints. */
#include "cli/stats.h"

#include "query/reports/tracepoint_counts.h"

int report_tracepoints(report *r, trace *t, const stats_options *options, caveats *found)
{
    enum { GROUP = 2, COUNT = GROUP + GROUP_COLUMNS };
    column layout[] = {{"provider", "Provider"}, {"name", "Tracepoint"}, [COUNT] = {"count", "Count"},
                       {"file", NULL},           {"line", NULL},         {NULL, "Where"}};
    group_columns(options->request.by, &layout[GROUP]);
    stats_result result;
    tracepoint_counts(t, &options->request, &result);

    bytes group = {0};
    bytes place = {0};
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, result.rows.count); i++) {
        const stats_row *row = &result.rows.items[i];
        cell cells[] = {
            TEXT_CELL(row->site->function), TEXT_CELL(row->site->name), [COUNT] = COUNT_CELL(row->count),
            TEXT_CELL(row->site->file),     ID_CELL(row->site->line),   place_cell(&place, row->site, false)};
        group_cells(&group, row->group, row->thread, &cells[GROUP]);
        report_row(r, cells);
    }
    end_table_of(r, result.rows.count);
    if (result.rows.count == 0)
        report_note(r, "No tracepoint fired here.");
    *found = result.caveats;
    ztk_bytes_free(&group);
    ztk_bytes_free(&place);
    stats_result_free(&result);
    return EXIT_DONE;
}
