/* Answers about counters and tracepoints. */
#include "query/reports/counters.h"
#include "query/reports/tracepoint_counts.h"
#include "query/scan/tracepoints.h"
#include "query/timeline/firings.h"
#include "serve/request.h"

enum { MOST_ROWS = 500 };

void answer_counters(page_request *r)
{
    selection range = request_range(r);
    if (r->status)
        return;
    counter_list rows = {0};
    bytes spelt = {0};
    counters_query(r->trace, &range, text_of(""), false, &rows);
    reply(r, "[");
    vec_each (const counter_row, row, &rows) {
        spelt.size = 0;
        spell_counter(&spelt, row->count, row->may_be_short);
        reply(r, "{'site':%i,'count':%u,'threads':%i,'spelt':%s},", id_of_site(r->trace, row->site), row->count,
              row->threads, bytes_text(&spelt));
    }
    reply(r, "]");
    ztk_bytes_free(&spelt);
    vec_free(&rows);
}

/* How often each fired; or given a site and a field, how often that one did with each value. */
void answer_tracepoints(page_request *r)
{
    stats_request asked = {.of = OF_TRACEPOINTS, .range = request_range(r), .value_key = request_text(r, "field")};
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    if (r->status)
        return;
    const site_record *only = site == SITE_UNKNOWN ? NULL : catalog_site(&r->trace->catalog, site);
    asked.name = only ? only->name : text_of("");
    asked.by = only ? BY_VALUE : BY_NOTHING;
    stats_result result;
    tracepoint_counts(r->trace, &asked, &result);
    uint32_t count = 0;
    reply(r, "{'lost':%u,'rows':[", result.caveats.lost_events);
    vec_each (const stats_row, row, &result.rows) {
        bool wanted =
            !only || (text_equal(row->site->name, only->name) && text_equal(row->site->function, only->function));
        if (wanted && count++ < MOST_ROWS)
            reply(r, "{'site':%i,'value':%s,'count':%u},", id_of_site(r->trace, row->site),
                  row->group.data ? row->group : text_of(""), row->count);
    }
    reply(r, "],'rowCount':%i}", count);
    stats_result_free(&result);
}

void reply_fields(page_request *r, tracepoint_book *book, const event *e)
{
    bytes spelt = {0};
    field_reader reader = fields_of_event(tracepoint_at(book, &r->trace->catalog, e->site), e);
    reply(r, "[");
    for (field_value value; next_field(&reader, &value);) {
        spelt.size = 0;
        spell_field(&spelt, &value);
        reply(r, "[%s,%s],", text_of(value.field->name), bytes_text(&spelt));
    }
    reply(r, "]");
    ztk_bytes_free(&spelt);
}

void answer_firings(page_request *r)
{
    selection range = request_range(r);
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    uint32_t limit = (uint32_t)request_number(r, "limit", MOST_ROWS);
    if (r->status)
        return;
    firing_page page;
    tracepoint_book book = {0};
    firings_query(r->trace, &range, site, limit, &page);
    reply(r, "{'more':%b,'lines':[", page.more);
    vec_each (const firing, each, &page.firings) {
        reply(r, "{'time':%t,'track':%i,'site':%i,'fields':", each->event.time_ns, each->event.track, each->event.site);
        reply_fields(r, &book, &each->event);
        reply(r, "},");
    }
    reply(r, "]}");
    tracepoint_book_free(&book);
    firing_page_free(&page);
}
