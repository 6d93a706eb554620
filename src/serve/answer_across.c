/* Answers about what goes from thread to thread: the timeline's rows of locks, memory and spans; and requests. */
#include "query/replay/lock_replay.h"
#include "query/reports/requests.h"
#include "query/timeline/chain.h"
#include "query/timeline/zone.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { REQUESTS_LISTED = 50 };

static void reply_legend(page_request *r, const replay_legend *legend)
{
    const catalog *c = &r->trace->catalog;
    reply(r, "{'version':'%u','to':%t,'leftOut':%u,'rows':[", r->edition.version, r->trace->end_ns, legend->left_out);
    for (uint32_t i = 0; i < legend->rows.count; i++) {
        const replayed_row *row = &legend->rows.items[i];
        reply(r, "{'kind':%i,'process':%i,'site':%i,'name':%s,'plot':%i,'count':%u,'amount':%u,'leftOut':%u,'lanes':[",
              (uint32_t)row->kind, row->process, row->site,
              row->kind == REPLAYED_LOCK ? lock_name(c, row->site) : catalog_site(c, row->site)->name, site_of_pool(i),
              row->count, row->amount, row->left_out);
        for (uint32_t lane = 0; lane < legend->lanes.count; lane++) {
            if (legend->lanes.items[lane].row == i && legend->lanes.items[lane].used)
                reply(r, "{'track':%i,'thread':%i,'number':%i},", track_of_lane(lane), legend->lanes.items[lane].thread,
                      legend->lanes.items[lane].number);
        }
        reply(r, "]},");
    }
    reply(r, "],'meanings':[");
    for (uint32_t i = 0; i < legend->meanings.count; i++) {
        const replayed_meaning *m = &legend->meanings.items[i];
        reply(r, "{'site':%i,'state':%i,'zone':%i,'other':%i,'otherZone':%i,'core':%i},", site_of_meaning(i),
              (uint32_t)m->state, m->zone, m->other_track, m->other_zone, m->core);
    }
    reply(r, "]}");
}

void answer_replay(page_request *r)
{
    pthread_mutex_lock(&r->replays->making);
    if (replays_update(r->replays, r->trace, &r->edition, &r->why))
        reply_legend(r, &r->replays->legend);
    else
        r->status = MHD_HTTP_INSUFFICIENT_STORAGE;
    pthread_mutex_unlock(&r->replays->making);
}

void reply_chain(page_request *r, text id, uint64_t near_ns)
{
    request_chain chain;
    chain_query(r->trace, id, near_ns, &chain);
    reply(r, "{'id':%s,'partial':%b,'zones':[", id, chain.partial);
    vec_each (const zone_span, zone, &chain.zones)
        reply_zone(r, zone);
    reply(r, "]}");
    vec_free(&chain.zones);
}

void answer_requests(page_request *r)
{
    stats_request asked = {.of = OF_REQUESTS, .range = request_range(r), .name = text_of("")};
    if (r->status)
        return;
    requests_result result;
    requests_query(r->trace, &asked, &result);
    reply(r, "{'count':%i,'unfinished':%u,'parts':[", result.requests.count, result.unfinished);
    vec_each (const stats_row, row, &result.rows) {
        reply(r, "{'name':%s,", row->site->name);
        reply_timings(r, row);
    }
    reply(r, "],'slowest':[");
    for (uint32_t i = 0; i < result.requests.count && i < REQUESTS_LISTED; i++) {
        const request *each = &result.requests.items[i];
        const phase *first = each->phases;
        reply(r, "{'id':%s,'latency':%u,'between':%u,'finished':%b,'track':%i,'depth':%i,'begin':%t,'phases':[",
              ztk_intern_key(&result.ids, each->id), each->latency_ns, each->between_ns, request_is_finished(each),
              first->track, depth_of_zone(r->trace, first->track, first->site, first->begin_ns), first->begin_ns);
        for (uint32_t j = 0; j < each->phase_count && j < REQUESTS_LISTED; j++)
            reply(r, "{'site':%i,'begin':%t,'end':%t},", first[j].site, first[j].begin_ns, first[j].end_ns);
        reply(r, "]},");
    }
    reply(r, "]}");
    requests_result_free(&result);
}
