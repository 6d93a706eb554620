/* Answers about the comparison that the server was given. */
#include "query/diff/diff.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { MOST_ROWS = 2000, MOST_PATHS = 50 };

static void reply_row(page_request *r, const diff_row *row)
{
    reply(r,
          "{'kind':%s,'name':%s,'file':%s,'line':%u,'verdict':%s,'change':%r,'low':%r,'high':%r,'impact':%r,'median':%"
          "r,'sides':[",
          text_of(timed_kind_names[row->kind < TIMED_KINDS ? row->kind : TIMED_ZONE]), row->name,
          row->file.data ? row->file : text_of(""), row->line, text_of(diff_verdict_name(row->verdict)),
          row->change_percent, row->low_percent, row->high_percent, row->impact_ns, row->median_percent);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        reply(r, "{'runs':%i,'unsound':%b,'count':%r,'time':%r},", row->side[i].runs, row->side[i].unsound,
              row->side[i].count, row->side[i].ns);
    reply(r, "]},");
}

static void reply_counter(page_request *r, const diff_counter *counter)
{
    reply(r, "{'name':%s,'change':%s,'sides':[", counter->name, text_of(counter->change));
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        reply(r, "{'runs':%i,'least':%u,'most':%u,'short':%b},", counter->side[i].runs, counter->side[i].least,
              counter->side[i].most, counter->side[i].may_be_short);
    }
    reply(r, "]},");
}

void answer_diff(page_request *r)
{
    const diff_result *d = r->comparison;
    if (!d) {
        refuse(r, MHD_HTTP_NOT_FOUND, "there is nothing to compare with; run zonetick view BASE --vs NEW");
        return;
    }
    reply(r, "{'runs':[%i,%i],'noiseKnown':%b,'confidence':%i,'rowCount':%i,'rows':[", d->runs[SIDE_BASE],
          d->runs[SIDE_NEW], d->noise_known, (uint32_t)DIFF_CONFIDENCE_PERCENT, d->rows.count);
    for (uint32_t i = 0; i < d->rows.count && i < MOST_ROWS; i++)
        reply_row(r, &d->rows.items[i]);
    reply(r, "],'paths':[");
    for (uint32_t i = 0; i < d->paths.count && i < MOST_PATHS; i++)
        reply_row(r, &d->paths.items[i]);
    reply(r, "],'counters':[");
    vec_each (const diff_counter, counter, &d->counters)
        reply_counter(r, counter);
    reply(r, "]}");
}

void answer_diff_durations(page_request *r)
{
    const diff_result *d = r->comparison;
    uint64_t row = request_number(r, "row", UINT32_MAX);
    if (!d || row >= d->rows.count)
        refuse(r, MHD_HTTP_NOT_FOUND, "the comparison has no such row");
    if (!d || r->status)
        return;
    reply(r, "[");
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        reply_histogram(r, &d->rows.items[row].side[i].durations);
        reply(r, ",");
    }
    reply(r, "]");
}
