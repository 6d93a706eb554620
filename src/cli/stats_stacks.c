/* Zones by call stack. */
#include "cli/stack_listing.h"
#include "cli/stats.h"
#include "query/reports/stacked_zones.h"

enum { FIGURE_COLUMNS = 10 };

int report_stacked_zones(report *r, trace *t, const stats_options *options, caveats *found)
{
    column layout[FIGURE_COLUMNS + STACK_COLUMNS] = {
        {"name", "Zone"},      {"function", NULL},  {"file", NULL},      {"line", NULL},    {"count", "Count"},
        {"total_ns", "Total"}, {"self_ns", "Self"}, {"mean_ns", "Mean"}, {"min_ns", "Min"}, {"max_ns", "Max"}};
    stack_columns(true, &layout[FIGURE_COLUMNS]);
    stack_table table = {.trace = t};
    stack_listing stacks = {.table = &table};
    stacked_zone_list rows = {0};
    stacked_zones_query(&table, &options->request, &rows);
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, rows.count); i++) {
        const stacked_zone *row = &rows.items[i];
        const site_record *site = catalog_site(&t->catalog, row->site);
        cell cells[COUNT_OF(layout)] = {
            TEXT_CELL(site->name),       TEXT_CELL(site->function),
            TEXT_CELL(site->file),       ID_CELL(site->line),
            COUNT_CELL(row->count),      DURATION_CELL(row->total_ns),
            DURATION_CELL(row->self_ns), FINE_DURATION_CELL((double)row->total_ns / (double)row->count),
            DURATION_CELL(row->min_ns),  DURATION_CELL(row->max_ns)};
        stack_cells(&stacks, row->stack, &cells[FIGURE_COLUMNS]);
        report_row(r, cells);
    }
    end_table_of(r, rows.count);
    if (stacks.listed.count == 0)
        report_note(r, "No zone here recorded its call stack; ZTK_ZONE_STACK does.");
    end_stack_listing(r, &stacks);
    vec_free(&rows);
    stack_table_free(&table);
    *found = caveats_of_range(t, &options->request.range);
    return EXIT_DONE;
}
