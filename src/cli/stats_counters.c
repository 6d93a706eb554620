/* The report of reachability counters: on its own, or after the timings that they vouch for. */
#include "cli/stats.h"

#include "query/reports/counters.h"

static void report_list(report *r, const catalog *c, const counter_list *rows, uint32_t shown, bool by_thread,
                        const char *heading)
{
    column layout[] = {{"name", "Counter"},
                       {0},
                       {0},
                       {0},
                       {"count", NULL},
                       {NULL, "Count"},
                       {"reached", NULL},
                       {"may_be_short", NULL},
                       {"file", NULL},
                       {"line", NULL},
                       {0},
                       {NULL, "Where"}};
    group_columns(by_thread ? BY_THREAD : BY_NOTHING, &layout[1]);
    if (!by_thread)
        layout[10] = (column){"threads", "Threads"};
    bytes spaces[3] = {{0}};
    bool any_short = false;
    report_table(r, heading ? "counters" : "rows", heading, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < shown; i++) {
        const counter_row *row = &rows->items[i];
        spaces[0].size = 0;
        spell_counter(&spaces[0], row->count, row->may_be_short);
        any_short |= row->may_be_short;
        cell cells[] = {TEXT_CELL(row->site->name),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        COUNT_CELL(row->count),
                        FIGURE_CELL(bytes_text(&spaces[0])),
                        row->count == 0 && row->may_be_short ? NO_CELL : FLAG_CELL(row->count > 0),
                        FLAG_CELL(row->may_be_short),
                        TEXT_CELL(row->site->file),
                        ID_CELL(row->site->line),
                        COUNT_CELL(row->threads),
                        place_cell(&spaces[1], row->site, false)};
        numbered_group_cells(&spaces[2], c, row->track ? BY_THREAD : BY_NOTHING, row->track, &cells[1]);
        report_row(r, cells);
    }
    end_table_of(r, rows->count);
    if (any_short && !r->hidden)
        report_note(r, "Counts may be short, since this is not the whole of a sound recording.");
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        ztk_bytes_free(&spaces[i]);
}

int report_counters(report *r, trace *t, const stats_options *options, caveats *found)
{
    const stats_request *request = &options->request;
    counter_list rows;
    counters_query(t, &request->range, request->name, request->by == BY_THREAD, &rows);
    report_list(r, &t->catalog, &rows, main_rows(options, rows.count), request->by == BY_THREAD, NULL);
    if (rows.count == 0)
        report_note(r, "The trace has no %scounter.", request->name.size ? "such " : "");
    vec_free(&rows);
    *found = caveats_of_range(t, &request->range);
    return EXIT_DONE;
}

void report_counters_beside(report *r, trace *t, const stats_options *options)
{
    const stats_request *request = &options->request;
    counter_list rows;
    counters_query(t, &request->range, text_of(""), request->by == BY_THREAD, &rows);
    report_list(r, &t->catalog, &rows, rows.count, request->by == BY_THREAD, "Counters");
    vec_free(&rows);
}
