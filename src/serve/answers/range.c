/* Answers about a range of time. */
#include "query/reports/call_tree.h"
#include "query/timeline/instances.h"
#include "query/timeline/log.h"
#include "serve/request.h"

enum { MOST_ROWS = 1000 };

void reply_histogram(page_request *r, const histogram *durations)
{
    json_begin_array(&r->json, NULL);
    for (uint32_t i = durations->first; i < histogram_end(durations); i++) {
        if (histogram_count(durations, i) > 0)
            json_object(&r->json, NULL, JSON("least", duration_bucket_floor(i)),
                        JSON("most", duration_bucket_floor(i + 1) - 1), JSON("count", histogram_count(durations, i)));
    }
    json_end(&r->json);
}

static bool asks_of_spans(const page_request *r)
{
    return text_equal(request_text(r, "of"), text_of("spans"));
}

void answer_durations(page_request *r)
{
    selection range = request_range(r);
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    if (r->status)
        return;
    histogram h = {0};
    (asks_of_spans(r) ? span_durations_query : durations_query)(r->trace, &range, site, &h);
    reply_histogram(r, &h);
    histogram_free(&h);
}

void answer_slowest(page_request *r)
{
    selection range = request_range(r);
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    uint64_t least_ns = request_number(r, "least", TIME_LIMIT_NS);
    uint64_t most_ns = request_number(r, "most", TIME_LIMIT_NS);
    uint32_t limit = (uint32_t)request_number(r, "limit", MOST_ROWS);
    if (r->status)
        return;
    instance_list found = {0};
    (asks_of_spans(r) ? slowest_spans_query : slowest_query)(r->trace, &range, site, least_ns, most_ns, limit, &found);
    if (!asks_of_spans(r))
        label_instances(r->trace, &found);
    json_begin_array(&r->json, NULL);
    vec_each (const instance, each, &found) {
        json_object(&r->json, NULL, JSON("track", each->track), JSON("depth", each->depth),
                    JSON("begin", page_time(r, each->begin_ns)), JSON("duration", each->duration_ns),
                    JSON("self", each->self_ns), JSON("label", each->label));
    }
    json_end(&r->json);
    vec_free(&found);
}

void reply_paths(page_request *r, const path_node *nodes, uint32_t count)
{
    json_begin_array(&r->json, "nodes");
    for (uint32_t i = 0; i < count; i++) {
        json_object(&r->json, NULL, JSON("parent", nodes[i].parent), JSON("site", nodes[i].site),
                    JSON("count", nodes[i].count), JSON("total", nodes[i].total_ns), JSON("self", nodes[i].self_ns));
    }
    json_end(&r->json);
}

void answer_tree(page_request *r)
{
    selection range = request_range(r);
    bool bottom_up = request_number(r, "up", 1);
    if (r->status)
        return;
    call_tree tree;
    call_tree_query(r->trace, &range, bottom_up, &tree);
    json_open(&r->json, NULL, JSON("cutAt", tree.to_ns < range.to_ns ? TIME_CELL(page_time(r, tree.to_ns)) : NO_CELL));
    reply_paths(r, tree.nodes.items, tree.nodes.count);
    omissions omitted = omissions_of(r->trace, &range, NULL);
    omitted.count[OMISSION_FOLDED_PATHS] = tree.pruned;
    json_omissions(&r->json, &omitted);
    json_end(&r->json);
    call_tree_free(&tree);
}

void reply_messages(page_request *r, const log_page *page)
{
    json_begin_array(&r->json, "lines");
    vec_each (const log_line, line, &page->lines) {
        json_object(&r->json, NULL, JSON("time", page_time(r, line->time_ns)), JSON("track", line->track),
                    JSON("site", line->site), JSON("text", bytes_text(&line->words)));
    }
    json_end(&r->json);
}

void answer_messages(page_request *r)
{
    selection range = request_range(r);
    bool last = request_number(r, "last", 1);
    uint32_t limit = (uint32_t)request_number(r, "limit", MOST_ROWS);
    if (r->status)
        return;
    log_page page;
    log_query(r->trace, &range, request_text(r, "filter"), last, limit, &page);
    json_open(&r->json, NULL, JSON("more", page.more));
    reply_messages(r, &page);
    reply_omissions(r, &range, NULL);
    json_end(&r->json);
    log_page_free(&page);
}
