/* Answers about the comparison that the server was given. */
#include "query/diff/diff.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { MOST_ROWS = 2000, MOST_PATHS = 50 };

static void reply_rows(json_writer *j, const char *key, const diff_row *rows, uint64_t count)
{
    json_begin_array(j, key);
    for (uint64_t i = 0; i < count; i++) {
        const diff_row *row = &rows[i];
        json_open(j, NULL, JSON("kind", measured_kind_names[row->kind]), JSON("name", row->name),
                  JSON("file", row->file), JSON("line", row->line), JSON("verdict", diff_verdict_name(row->verdict)),
                  JSON("change", row->change_percent), JSON("low", row->low_percent), JSON("high", row->high_percent),
                  JSON("impact", row->impact_ns), JSON("median", row->median_percent));
        json_begin_array(j, "sides");
        for (const diff_measure *side = row->side; side < row->side + SIDE_COUNT; side++)
            json_object(j, NULL, JSON("runs", side->runs), JSON("unsound", side->unsound), JSON("count", side->count),
                        JSON("time", side->ns));
        json_end(j);
        json_end(j);
    }
    json_end(j);
}

static void reply_counter(json_writer *j, const diff_counter *counter)
{
    json_open(j, NULL, JSON("name", counter->name), JSON("change", counter->change));
    json_begin_array(j, "sides");
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        json_object(j, NULL, JSON("runs", counter->side[i].runs), JSON("least", counter->side[i].least),
                    JSON("most", counter->side[i].most), JSON("short", counter->side[i].may_be_short));
    }
    json_end(j);
    json_end(j);
}

void answer_diff(page_request *r)
{
    const diff_result *d = r->comparison;
    if (!d) {
        refuse(r, MHD_HTTP_NOT_FOUND, "there is nothing to compare with; run zonetick view BASE --vs NEW");
        return;
    }
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("noiseKnown", d->noise_known), JSON("confidence", (uint32_t)DIFF_CONFIDENCE_PERCENT),
              JSON("rowCount", d->rows.count));
    json_omissions(j, &d->omitted);
    json_begin_array(j, "runs");
    for (size_t i = 0; i < SIDE_COUNT; i++)
        json_put(j, NULL, COUNT_CELL(d->runs[i]));
    json_end(j);
    reply_rows(j, "rows", d->rows.items, min_u64(d->rows.count, MOST_ROWS));
    reply_rows(j, "paths", d->paths.items, min_u64(d->paths.count, MOST_PATHS));
    json_begin_array(j, "counters");
    vec_each (const diff_counter, counter, &d->counters)
        reply_counter(j, counter);
    json_end(j);
    json_end(j);
}

void answer_diff_durations(page_request *r)
{
    const diff_result *d = r->comparison;
    uint64_t row = request_number(r, "row", UINT32_MAX);
    if (!d || row >= d->rows.count)
        refuse(r, MHD_HTTP_NOT_FOUND, "the comparison has no such row");
    if (!d || r->status)
        return;
    json_begin_array(&r->json, NULL);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        reply_histogram(r, &d->rows.items[row].side[i].durations);
    json_end(&r->json);
}
