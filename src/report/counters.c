/* The report of reachability counters: on its own, or after the timings that they vouch for. */
#include "query/reports/counters.h"

#include "report/registry.h"

static const table_column counter_columns[] = {
    {"name", "Counter", CELL_SITE, 0},
    GROUP_COLUMN,
    {"spelt", "Count", CELL_FIGURE, FOR_PEOPLE | RANKED_BY_NEXT},
    {"count", NULL, CELL_COUNT, SUMMED},
    {"reached", NULL, CELL_FLAG, OPTIONAL},
    {"may_be_short", NULL, CELL_FLAG, 0},
    SOURCE_COLUMNS,
    {"threads", "Threads", CELL_COUNT, 0},
    PLACE_COLUMN("Where"),
};

static const table_kind counter_table = {"rows", NULL, counter_columns, COUNT_OF(counter_columns), false};
const table_kind counters_beside_table = {"counters", "Counters", counter_columns, COUNT_OF(counter_columns), false};

static uint64_t fill(report_job *job, table *t, text name)
{
    bool by_thread = job->query.by == BY_THREAD;
    /* Beside timings that are grouped in another way, the group's column is not for them. */
    (by_thread ? column_named(t, "threads") : &t->columns[1])->key = NULL;
    counter_list rows;
    counters_query(job->trace, &job->query.range, name, by_thread, &rows);
    bytes spelt = {0};
    vec_each (const counter_row, row, &rows) {
        spelling unused;
        spelt.size = 0;
        format_counter(&spelt, row->count, row->may_be_short);
        if (!t->heading || job->out->format != REPORT_CSV)
            job->out->omitted.count[OMISSION_SHORT_COUNTS] += row->may_be_short;
        table_add(t, (cell[]){SITE_CELL(id_of_site(job->catalog, row->site), row->site->name),
                              group_of_number(job, row->track, &unused), FIGURE_CELL(bytes_text(&spelt)),
                              COUNT_CELL(row->count),
                              row->count == 0 && row->may_be_short ? NO_CELL : FLAG_CELL(row->count > 0),
                              FLAG_CELL(row->may_be_short), SOURCE_CELLS(row->site), COUNT_CELL(row->threads),
                              PLACE_OF(row->site)});
    }
    ztk_bytes_free(&spelt);
    vec_free(&rows);
    return table_close(t);
}

void report_counters_beside(report_job *job)
{
    table *t = open_table(job, &counters_beside_table);
    t->view.limited = false;
    fill(job, t, text_of(""));
}

static bool run(report_job *job)
{
    if (fill(job, open_table(job, &counter_table), job->query.name) == 0)
        report_note(job->out, "The trace has no %scounter.", job->query.name.size ? "such " : "");
    return true;
}

const report_kind counters_report = {
    "counters", "Counters", KIND_BIT(EVENT_COUNT), BY(THREAD), .tables = {&counter_table}, .run = run};
