/* The report of memory: each pool's use, where it was allocated, and what is still live. */
#include "query/reports/memory.h"

#include "query/replay/memory_replay.h"
#include "report/registry.h"

static const table_kind pool_table = {
    "rows", COLUMNS({"name", "Pool", CELL_SITE, 0}, GROUP_COLUMN, {"allocations", "Allocations", CELL_COUNT, SUMMED},
                    {"frees", "Frees", CELL_COUNT, SUMMED}, {"reallocations", "Reallocs", CELL_COUNT, 0},
                    {"unmatched_frees", "Unmatched frees", CELL_COUNT, 0},
                    {"allocated_bytes", "Allocated", CELL_SIZE, SUMMED}, {"live_blocks", "Live blocks", CELL_COUNT, 0},
                    {"live_bytes", "Live", CELL_SIZE, SUMMED}, {"peak_bytes", "Peak", CELL_SIZE, WITH_BAR},
                    {"peak_at_ns", "Peak at", CELL_TIME, OPTIONAL}, {"use", "Use over time", CELL_BARS, FOR_PEOPLE})};

/* The bars of the rows that are shown, for programs. */
static const table_kind usage_table = {"usage", "Use over time", .whole = true,
                                       COLUMNS({"row", NULL, CELL_ID, 0}, {"name", NULL, CELL_TEXT, 0},
                                               {"from_ns", NULL, CELL_TIME, 0}, {"peak_bytes", NULL, CELL_SIZE, 0})};

static const table_kind stacked_table = {
    "by_stack", "Allocations by call stack",
    COLUMNS({"name", "Pool", CELL_SITE, 0}, {"allocations", "Allocations", CELL_COUNT, SUMMED},
            {"frees", "Frees", CELL_COUNT, 0}, {"allocated_bytes", "Allocated", CELL_SIZE, SUMMED | WITH_BAR},
            {"live_blocks", "Live blocks", CELL_COUNT, 0}, {"live_bytes", "Live", CELL_SIZE, SUMMED},
            {"peak_bytes", "Peak", CELL_SIZE, 0}, STACK_COLUMN(0))};

static const table_kind live_table = {
    "live", "Live at the end of the range",
    COLUMNS({"name", "Pool", CELL_SITE, 0}, {"zone", "Zone", CELL_SITE, OPTIONAL}, SOURCE_COLUMNS,
            {"blocks", "Blocks", CELL_COUNT, SUMMED}, {"bytes", "Bytes", CELL_SIZE, SUMMED | WITH_BAR},
            {"oldest_ns", "Oldest", CELL_TIME, 0}, PLACE_COLUMN("Allocated at"), STACK_COLUMN(0))};

static void report_pools(report_job *job, const memory_result *result, stack_listing *stacks)
{
    row_numbers shown = {0};
    table *t = open_table(job, &pool_table);
    t->stacks = stacks;
    t->shown_rows = &shown;
    vec_each (const memory_row, row, &result->rows) {
        spelling group;
        table_add(t, (cell[]){site_cell(job->catalog, row->site),
                              group_of_number(job, row->group, &group),
                              COUNT_CELL(row->allocations),
                              COUNT_CELL(row->frees),
                              COUNT_CELL(row->reallocations),
                              COUNT_CELL(row->unmatched_frees),
                              SIZE_CELL(row->allocated_bytes),
                              COUNT_CELL(row->live_blocks),
                              SIZE_CELL(row->live_bytes),
                              SIZE_CELL(row->peak_bytes),
                              row->peak_bytes ? TIME_CELL(relative_time(job->trace, row->peak_ns)) : NO_CELL,
                              {CELL_BARS, .text = {(const char *)row->usage, sizeof row->usage}}});
    }
    if (table_close(t) == 0)
        report_note(job->out, "No memory was allocated here. A free counts for the thread that allocated its block.");

    t = open_table(job, &usage_table);
    for (uint32_t i = 0; i < shown.count; i++) {
        const memory_row *row = &result->rows.items[shown.items[i]];
        for (uint64_t step = 0; step < USAGE_STEPS; step++)
            table_add(t, (cell[]){ID_CELL(i), TEXT_CELL(catalog_site(job->catalog, row->site)->name),
                                  TIME_CELL(relative_time(job->trace, result->from_ns + step * result->step_ns)),
                                  SIZE_CELL(row->usage[step])});
    }
    table_close(t);
    vec_free(&shown);
}

static void report_stacked(report_job *job, const memory_result *result, stack_listing *stacks)
{
    table *t = open_table(job, &stacked_table);
    t->stacks = stacks;
    vec_each (const memory_row, row, &result->stacked) {
        table_add(t, (cell[]){site_cell(job->catalog, row->site), COUNT_CELL(row->allocations), COUNT_CELL(row->frees),
                              SIZE_CELL(row->allocated_bytes), COUNT_CELL(row->live_blocks), SIZE_CELL(row->live_bytes),
                              SIZE_CELL(row->peak_bytes), STACK_CELL((uint32_t)row->group)});
    }
    table_close(t);
}

static void report_live(report_job *job, const memory_result *result, stack_listing *stacks)
{
    table *t = open_table(job, &live_table);
    t->stacks = stacks;
    if (job->query.range.to_ns > job->trace->end_ns && job->trace->clean_end)
        t->heading = "Never freed";
    if (result->stacked.count == 0 && job->query.by != BY_STACK)
        column_named(t, "stack")->key = NULL;
    vec_each (const live_row, row, &result->live) {
        const site_record *site = catalog_site(job->catalog, row->site);
        table_add(t, (cell[]){site_cell(job->catalog, row->site), zone_cell(job->catalog, row->zone),
                              SOURCE_CELLS(site), COUNT_CELL(row->blocks), SIZE_CELL(row->bytes),
                              TIME_CELL(relative_time(job->trace, row->oldest_ns)), PLACE_OF(site),
                              STACK_CELL(row->stack)});
    }
    table_close(t);
}

static bool run(report_job *job)
{
    memory_result result;
    job->query.of = OF_MEMORY;
    memory_query(job->trace, &job->query, &result);
    stack_listing stacks = {.table = &result.stacks};
    report_pools(job, &result, &stacks);
    if (result.stacked.count > 0)
        report_stacked(job, &result, &stacks);
    report_live(job, &result, &stacks);
    end_stack_listing(job->out, &stacks);
    memory_result_free(&result);
    omit_from_earlier(&job->out->omitted, job->trace, &job->query.range);
    return true;
}

const report_kind memory_report = {"memory",
                                   "Memory",
                                   MEMORY_KINDS,
                                   BY(THREAD) | BY(PARENT) | BY(STACK),
                                   .tables = {&pool_table, &usage_table, &stacked_table, &live_table},
                                   .run = run};
