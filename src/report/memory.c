/* The report of memory: each pool's use, where it was allocated, and what is still live. */
#include "query/reports/memory.h"

#include "base/units.h"
#include "query/replay/memory_replay.h"
#include "report/registry.h"

static const table_kind pool_table = {
    "rows",
    COLUMNS({"name", "Pool", CELL_SITE, 0}, GROUP_COLUMN, {"allocations", "Allocations", CELL_COUNT, SUMMED},
            {"frees", "Frees", CELL_COUNT, SUMMED}, {"reallocations", "Reallocs", CELL_COUNT, 0},
            {"unmatched_frees", "Unmatched frees", CELL_COUNT, 0}, {"allocated_bytes", "Allocated", CELL_SIZE, SUMMED},
            {"live_blocks", "Live blocks", CELL_COUNT, 0}, {"live_bytes", "Live", CELL_SIZE, SUMMED},
            {"peak_bytes", "Peak", CELL_SIZE, WITH_BAR}, {"peak_at_ns", "Peak at", CELL_TIME, OPTIONAL},
            {"at_peak_bytes", "At pool's peak", CELL_SIZE, SUMMED}, {"short_lived", "Short-lived", CELL_COUNT, SUMMED},
            {"use", "Use over time", CELL_BARS, FOR_PEOPLE})};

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
    COLUMNS({"name", "Pool", CELL_SITE, 0}, {"zone", "Zone", CELL_SITE, OPTIONAL | OF_ZONE}, SOURCE_COLUMNS,
            {"blocks", "Blocks", CELL_COUNT, SUMMED}, {"bytes", "Bytes", CELL_SIZE, SUMMED | WITH_BAR},
            {"oldest_ns", "Oldest", CELL_TIME, 0}, PLACE_COLUMN("Allocated at"), STACK_COLUMN(0))};

static const table_kind peak_table = {"peak", "What made the peak",
                                      COLUMNS({"name", "Pool", CELL_SITE, 0},
                                              {"zone", "Zone", CELL_SITE, OPTIONAL | OF_ZONE},
                                              {"blocks", "Blocks", CELL_COUNT, SUMMED},
                                              {"bytes", "Bytes", CELL_SIZE, SUMMED | WITH_BAR}, STACK_COLUMN(0))};

static const table_kind short_lived_table = {
    "short_lived", "Short-lived: freed before their thread allocated again",
    COLUMNS({"name", "Pool", CELL_SITE, 0}, {"zone", "Zone", CELL_SITE, OPTIONAL | OF_ZONE},
            {"blocks", "Blocks", CELL_COUNT, SUMMED | WITH_BAR}, {"bytes", "Bytes", CELL_SIZE, SUMMED},
            {"allocations", "Of allocations", CELL_COUNT, 0}, STACK_COLUMN(0))};

static void report_pools(report_job *job, const memory_result *result, stack_listing *stacks)
{
    row_numbers shown = {0};
    table *t = open_table(job, &pool_table);
    t->stacks = stacks;
    t->shown_rows = &shown;
    if (job->query.by == BY_NOTHING)
        column_named(t, "at_peak_bytes")->title = NULL;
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
                              SIZE_CELL(row->bytes_at_peak),
                              COUNT_CELL(row->short_lived),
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

static void report_peak(report_job *job, const memory_result *result, stack_listing *stacks)
{
    table *t = open_table(job, &peak_table);
    t->stacks = stacks;
    vec_each (const memory_row, row, &result->placed) {
        if (row->blocks_at_peak > 0)
            table_add(t, (cell[]){site_cell(job->catalog, row->site), zone_cell(job->catalog, row->zone),
                                  COUNT_CELL(row->blocks_at_peak), SIZE_CELL(row->bytes_at_peak),
                                  STACK_CELL((uint32_t)row->group)});
    }
    table_close(t);
}

static void report_short_lived(report_job *job, const memory_result *result, stack_listing *stacks)
{
    table *t = open_table(job, &short_lived_table);
    t->stacks = stacks;
    t->view.sort = "blocks";
    vec_each (const memory_row, row, &result->placed) {
        if (row->short_lived > 0)
            table_add(t, (cell[]){site_cell(job->catalog, row->site), zone_cell(job->catalog, row->zone),
                                  COUNT_CELL(row->short_lived), SIZE_CELL(row->short_lived_bytes),
                                  COUNT_CELL(row->allocations), STACK_CELL((uint32_t)row->group)});
    }
    table_close(t);
}

static bool has_stacks(const memory_result *result)
{
    vec_each (const memory_row, row, &result->placed) {
        if (row->group != 0)
            return true;
    }
    return false;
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
    stack_listing stacks = {.table = &result.stacks, .skips_library = true};
    report_pools(job, &result, &stacks);
    if (result.stacked.count > 0)
        report_stacked(job, &result, &stacks);
    if (has_stacks(&result)) {
        report_peak(job, &result, &stacks);
        report_short_lived(job, &result, &stacks);
    }
    report_live(job, &result, &stacks);
    if (result.rows.count > 0 && job->trace->from_ns != job->trace->start_ns)
        report_note(job->out, "Blocks from before this part of the recording are not known, so what is live and the "
                              "peak may be too low.");
    if (result.checkpoint_ns != 0)
        report_note(job->out, "Replayed from the checkpoint at %s.",
                    format_time(relative_time(job->trace, result.checkpoint_ns)).chars);
    end_stack_listing(job->out, &stacks);
    memory_result_free(&result);
    omit_from_earlier(&job->out->omitted, job->trace, &job->query.range);
    return true;
}

const report_kind memory_report = {
    "memory",
    "Memory",
    MEMORY_KINDS,
    BY(THREAD) | BY(PROCESS) | BY(PARENT) | BY(STACK),
    .tables = {&pool_table, &usage_table, &stacked_table, &peak_table, &short_lived_table, &live_table},
    .run = run};
