/* Answers about a range of time. */
#include "query/reports/call_tree.h"
#include "query/reports/stats.h"
#include "query/timeline/instances.h"
#include "query/timeline/log.h"
#include "serve/request.h"

enum { MOST_ROWS = 1000 };

uint32_t id_of_site(const trace *t, const site_record *site)
{
    if (site == catalog_site(&t->catalog, SITE_UNKNOWN))
        return SITE_UNKNOWN;
    const meta_record *records = t->catalog.sites.records.items;
    return records[((uintptr_t)site - (uintptr_t)&records->site) / sizeof *records].id;
}

void reply_timings(page_request *r, const stats_row *row)
{
    reply(r, "'count':%u,'total':%u,'self':%u,'mean':%r,'min':%u,'max':%u,'p50':%u,'p90':%u,'p99':%u},", row->count,
          row->total_ns, row->self_ns, row->mean, row->min_ns, row->max_ns, row->percentile_ns[0],
          row->percentile_ns[1], row->percentile_ns[2]);
}

void answer_stats(page_request *r)
{
    static const stats_subject subjects[] = {OF_ZONES, OF_FRAMES, OF_SPANS, OF_GPU};
    stats_request asked = {.range = request_range(r), .name = text_of("")};
    asked.of = subjects[request_number(r, "of", COUNT_OF(subjects) - 1)];
    if (r->status)
        return;
    stats_result result;
    stats_query(r->trace, &asked, &result);
    reply(r, "{'lost':%u,'unfinished':%u,'flagged':%u,'rows':[", result.caveats.lost_events,
          result.caveats.unfinished_zones, result.caveats.flagged_zones);
    vec_each (const stats_row, row, &result.rows) {
        reply(r, "{'site':%i,", id_of_site(r->trace, row->site));
        reply_timings(r, row);
    }
    reply(r, "]}");
    stats_result_free(&result);
}

void reply_histogram(page_request *r, const histogram *durations)
{
    reply(r, "[");
    for (uint32_t i = durations->first; i < histogram_end(durations); i++) {
        if (histogram_count(durations, i) > 0)
            reply(r, "{'least':%u,'most':%u,'count':%u},", duration_bucket_floor(i), duration_bucket_floor(i + 1) - 1,
                  histogram_count(durations, i));
    }
    reply(r, "]");
}

void answer_durations(page_request *r)
{
    selection range = request_range(r);
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    if (r->status)
        return;
    histogram h = {0};
    durations_query(r->trace, &range, site, &h);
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
    slowest_query(r->trace, &range, site, least_ns, most_ns, limit, &found);
    reply(r, "[");
    vec_each (const instance, each, &found) {
        reply(r, "{'track':%i,'depth':%i,'begin':%t,'duration':%u,'self':%u},", each->track, each->depth,
              each->begin_ns, each->duration_ns, each->self_ns);
    }
    reply(r, "]");
    vec_free(&found);
}

void answer_tree(page_request *r)
{
    selection range = request_range(r);
    bool bottom_up = request_number(r, "up", 1);
    if (r->status)
        return;
    call_tree tree;
    call_tree_query(r->trace, &range, bottom_up, &tree);
    reply(r, "{'cut':%b,'to':%t,'pruned':%b,'nodes':[", tree.to_ns < range.to_ns, tree.to_ns, tree.pruned);
    vec_each (const call_node, node, &tree.nodes) {
        reply(r, "{'parent':%i,'site':%i,'count':%u,'total':%u,'self':%u},", node->parent, node->site, node->count,
              node->total_ns, node->self_ns);
    }
    reply(r, "]}");
    call_tree_free(&tree);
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
    reply(r, "{'more':%b,'lines':[", page.more);
    vec_each (const log_line, line, &page.lines)
        reply(r, "{'time':%t,'track':%i,'site':%i,'text':%s},", line->time_ns, line->track, line->site,
              bytes_text(&line->words));
    reply(r, "]}");
    log_page_free(&page);
}
