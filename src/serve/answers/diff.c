/* Answers about the comparison that the server was given. */
#include "query/diff/diff.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { MOST_ROWS = 100000 };

/* Where a closer look made the finding, the figures are that look's. */
static const diff_row *row_to_show(const diff_result *d, const diff_row *row)
{
    vec_each (const diff_row, closer, &d->medians) {
        if (closer->item == row->item && closer->finding == row->finding)
            return closer;
    }
    return row;
}

/* Returns how many have the name that was asked for. */
static uint32_t reply_rows(page_request *r, const diff_result *d, const char *key, const diff_row *rows, uint32_t count)
{
    json_writer *j = &r->json;
    text name = request_text(r, "name");
    uint32_t matching = 0;
    json_begin_array(j, key);
    for (uint32_t i = 0; i < count; i++) {
        if (!text_contains_any_case(rows[i].name, name) || matching++ >= MOST_ROWS)
            continue;
        const diff_row *row = row_to_show(d, &rows[i]);
        json_open(j, NULL, JSON("kind", measured_kind_names[row->kind]), JSON("place", i), JSON("name", row->name),
                  JSON("file", row->file), JSON("line", row->line), JSON("verdict", diff_verdict_name(row->verdict)),
                  JSON("change", row->change_percent), JSON("low", row->low_percent), JSON("high", row->high_percent),
                  JSON("impact", row->impact_ns), JSON("finding", row->finding),
                  JSON("statistic", diff_figure_names[row->figure]), JSON("closer", (bool)(row != &rows[i])));
        json_begin_array(j, "sides");
        for (const diff_measure *side = row->side; side < row->side + SIDE_COUNT; side++)
            json_object(j, NULL, JSON("runs", side->runs), JSON("unsound", side->unsound), JSON("count", side->count),
                        JSON("time", side->ns));
        json_end(j);
        json_end(j);
    }
    json_end(j);
    return matching;
}

static void reply_counter(json_writer *j, const diff_counter *counter)
{
    json_open(j, NULL, JSON("name", counter->name), JSON("zone", counter->zone), JSON("change", counter->change));
    json_begin_array(j, "sides");
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        json_object(j, NULL, JSON("runs", counter->side[i].runs), JSON("least", counter->side[i].least),
                    JSON("most", counter->side[i].most), JSON("short", counter->side[i].may_be_short));
    }
    json_end(j);
    json_end(j);
}

static void reply_diff(page_request *r, const diff_result *d)
{
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("noiseKnown", d->noise_known), JSON("confidence", (uint32_t)DIFF_CONFIDENCE_PERCENT));
    json_omissions(j, &d->omitted);
    json_begin_array(j, "runs");
    for (size_t i = 0; i < SIDE_COUNT; i++)
        json_put(j, NULL, COUNT_CELL(d->runs[i]));
    json_end(j);
    uint32_t matching = reply_rows(r, d, "rows", d->rows.items, d->rows.count);
    reply_rows(r, d, "paths", d->paths.items, d->paths.count);
    reply_rows(r, d, "wholes", d->wholes.items, d->wholes.count);
    json_members(j, JSON("rowCount", matching), JSON("pathsChanged", d->paths_changed));
    json_begin_array(j, "counters");
    vec_each (const diff_counter, counter, &d->counters)
        reply_counter(j, counter);
    json_end(j);
    json_end(j);
}

static void reply_durations(page_request *r, const diff_result *d)
{
    uint64_t row = request_number(r, "row", UINT32_MAX);
    if (row >= d->rows.count)
        refuse(r, MHD_HTTP_NOT_FOUND, "the comparison has no such row");
    else if (row >= DIFF_ROWS_WITH_DURATIONS)
        refuse(r, MHD_HTTP_NOT_FOUND, "only the first %d rows have a histogram", DIFF_ROWS_WITH_DURATIONS);
    if (r->status)
        return;
    json_begin_array(&r->json, NULL);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        reply_histogram(r, &d->rows.items[row].side[i].durations);
    json_end(&r->json);
}

static void answer_about_runs(page_request *r, void (*tell)(page_request *r, const diff_result *d))
{
    if (!r->comparison) {
        refuse(r, MHD_HTTP_NOT_FOUND, "there is nothing to compare with; run zonetick view BASE --vs NEW");
        return;
    }
    pthread_mutex_lock(&r->comparison->making);
    const diff_result *d = comparison_result(r->comparison);
    if (d)
        tell(r, d);
    else
        refuse(r, MHD_HTTP_CONFLICT, "a run has changed, and they cannot be compared as they are now");
    pthread_mutex_unlock(&r->comparison->making);
}

void answer_diff(page_request *r)
{
    answer_about_runs(r, reply_diff);
}

void answer_diff_durations(page_request *r)
{
    answer_about_runs(r, reply_durations);
}
