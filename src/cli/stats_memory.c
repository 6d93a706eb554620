#include "cli/stats.h"

#include "cli/stack_listing.h"
#include "query/reports/memory.h"

/* One bar for each step, as a share of the peak. */
static cell usage_bars(bytes *space, const memory_row *row)
{
    static const char *const bars[] = {"\xC2\xB7",     "\xE2\x96\x81", "\xE2\x96\x82", "\xE2\x96\x83", "\xE2\x96\x84",
                                       "\xE2\x96\x85", "\xE2\x96\x86", "\xE2\x96\x87", "\xE2\x96\x88"};
    space->size = 0;
    for (size_t i = 0; i < USAGE_STEPS; i++)
        bytes_add(space, text_of(bars[row->usage[i] ? 1 + (size_t)(7 * (double)min_u64(row->usage[i], row->peak_bytes) /
                                                                   (double)max_u64(row->peak_bytes, 1))
                                                    : 0]));
    return TEXT_CELL(bytes_text(space));
}

static void report_rows(report *r, const trace *t, const stats_options *options, const memory_result *result,
                        stack_listing *stacks)
{
    column layout[] = {{"name", "Pool"},
                       {0},
                       {0},
                       {0},
                       {"allocations", "Allocations"},
                       {"frees", "Frees"},
                       {"reallocations", "Reallocs"},
                       {"unmatched_frees", "Unmatched frees"},
                       {"allocated_bytes", "Allocated"},
                       {"live_blocks", "Live blocks"},
                       {"live_bytes", "Live"},
                       {"peak_bytes", "Peak"},
                       {"peak_at_ns", "Peak at"},
                       {NULL, "Use over time"}};
    bool by_stack = options->request.by == BY_STACK;
    if (by_stack)
        stack_columns(true, &layout[1]);
    else
        group_columns(options->request.by, &layout[1]);
    bytes group = {0};
    bytes bars = {0};
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, result->rows.count); i++) {
        const memory_row *row = &result->rows.items[i];
        cell cells[] = {TEXT_CELL(catalog_site(&t->catalog, row->site)->name),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        COUNT_CELL(row->allocations),
                        COUNT_CELL(row->frees),
                        COUNT_CELL(row->reallocations),
                        COUNT_CELL(row->unmatched_frees),
                        SIZE_CELL(row->allocated_bytes),
                        COUNT_CELL(row->live_blocks),
                        SIZE_CELL(row->live_bytes),
                        SIZE_CELL(row->peak_bytes),
                        row->peak_bytes ? TIME_CELL(relative_time(t, row->peak_ns)) : NO_CELL,
                        usage_bars(&bars, row)};
        if (by_stack)
            stack_cells(stacks, (uint32_t)row->group, &cells[1]);
        else
            numbered_group_cells(&group, &t->catalog, options->request.by, row->group, &cells[1]);
        report_row(r, cells);
    }
    end_table_of(r, result->rows.count);
    if (result->rows.count == 0)
        report_note(r, "No memory was marked here.");
    ztk_bytes_free(&group);
    ztk_bytes_free(&bars);
}

static void report_usage(report *r, const trace *t, const stats_options *options, const memory_result *result)
{
    static const column layout[] = {{"row", NULL}, {"name", NULL}, {"from_ns", NULL}, {"peak_bytes", NULL}};
    report_table(r, "usage", "Use over time", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < main_rows(options, result->rows.count); i++) {
        const memory_row *row = &result->rows.items[i];
        for (uint64_t step = 0; step < USAGE_STEPS; step++)
            report_row(r, (cell[]){ID_CELL(i), TEXT_CELL(catalog_site(&t->catalog, row->site)->name),
                                   TIME_CELL(relative_time(t, result->from_ns + step * result->step_ns)),
                                   SIZE_CELL(row->usage[step])});
    }
    report_table_end(r);
}

static void report_stacked(report *r, const trace *t, const stats_options *options, const memory_result *result,
                           stack_listing *stacks)
{
    column layout[7 + STACK_COLUMNS] = {{"name", "Pool"},
                                        {"allocations", "Allocations"},
                                        {"frees", "Frees"},
                                        {"allocated_bytes", "Allocated"},
                                        {"live_blocks", "Live blocks"},
                                        {"live_bytes", "Live"},
                                        {"peak_bytes", "Peak"}};
    stack_columns(true, &layout[7]);
    report_table(r, "by_stack", "Allocations by call stack", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < further_rows(r, options, result->stacked.count); i++) {
        const memory_row *row = &result->stacked.items[i];
        cell cells[COUNT_OF(layout)] = {TEXT_CELL(catalog_site(&t->catalog, row->site)->name),
                                        COUNT_CELL(row->allocations),
                                        COUNT_CELL(row->frees),
                                        SIZE_CELL(row->allocated_bytes),
                                        COUNT_CELL(row->live_blocks),
                                        SIZE_CELL(row->live_bytes),
                                        SIZE_CELL(row->peak_bytes)};
        stack_cells(stacks, (uint32_t)row->group, &cells[7]);
        report_row(r, cells);
    }
    end_table_of(r, result->stacked.count);
}

static void report_live(report *r, const trace *t, const stats_options *options, const memory_result *result,
                        stack_listing *stacks)
{
    column layout[8 + STACK_COLUMNS] = {{"name", "Pool"},        {"zone", "Zone"},      {"file", NULL},
                                        {"line", NULL},          {"blocks", "Blocks"},  {"bytes", "Bytes"},
                                        {"oldest_ns", "Oldest"}, {NULL, "Allocated at"}};
    stack_columns(result->stacked.count > 0 || options->request.by == BY_STACK, &layout[8]);
    bytes place = {0};
    report_table(r, "live", options->request.range.to_ns > t->end_ns ? "Never freed" : "Live at the end of the range",
                 layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < further_rows(r, options, result->live.count); i++) {
        const live_row *row = &result->live.items[i];
        const site_record *site = catalog_site(&t->catalog, row->site);
        cell cells[COUNT_OF(layout)] = {TEXT_CELL(site->name),
                                        zone_cell(r, &t->catalog, row->zone),
                                        TEXT_CELL(site->file),
                                        ID_CELL(site->line),
                                        COUNT_CELL(row->blocks),
                                        SIZE_CELL(row->bytes),
                                        TIME_CELL(relative_time(t, row->oldest_ns)),
                                        place_cell(&place, site, false)};
        stack_cells(stacks, row->stack, &cells[8]);
        report_row(r, cells);
    }
    end_table_of(r, result->live.count);
    ztk_bytes_free(&place);
}

int report_memory(report *r, trace *t, const stats_options *options, caveats *found)
{
    memory_result result;
    memory_query(t, &options->request, &result);
    stack_listing stacks = {.table = &result.stacks};
    report_rows(r, t, options, &result, &stacks);
    if (r->format == REPORT_JSON)
        report_usage(r, t, options, &result);
    if (result.stacked.count > 0)
        report_stacked(r, t, options, &result, &stacks);
    report_live(r, t, options, &result, &stacks);
    end_stack_listing(r, &stacks);
    memory_result_free(&result);
    /* What was lost before the range bears on what is live in it. */
    selection so_far = options->request.range;
    so_far.from_ns = 0;
    *found = caveats_of_range(t, &so_far);
    return EXIT_DONE;
}
