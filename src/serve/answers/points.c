/* Answers about the firings of tracepoints. */
#include "query/scan/tracepoints.h"
#include "query/timeline/firings.h"
#include "serve/request.h"

enum { MOST_ROWS = 500 };

void reply_fields(page_request *r, tracepoint_book *book, const event *e)
{
    bytes spelt = {0};
    field_reader reader = fields_of_event(tracepoint_at(book, &r->trace->catalog, e->site), e);
    json_begin_array(&r->json, "fields");
    for (field_value value; next_field(&reader, &value);) {
        spelt.size = 0;
        format_field(&spelt, &value);
        json_object(&r->json, NULL, JSON("name", value.field->name), JSON("value", bytes_text(&spelt)));
    }
    json_end(&r->json);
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
    json_open(&r->json, NULL, JSON("more", page.more));
    json_begin_array(&r->json, "lines");
    vec_each (const firing, each, &page.firings) {
        const event *e = &each->event;
        json_open(&r->json, NULL, JSON("time", page_time(r, e->time_ns)), JSON("track", e->track),
                  JSON("site", e->site));
        reply_fields(r, &book, e);
        json_end(&r->json);
    }
    json_end(&r->json);
    json_end(&r->json);
    tracepoint_book_free(&book);
    firing_page_free(&page);
}
