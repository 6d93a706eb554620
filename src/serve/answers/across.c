/* Answers about what goes from thread to thread: the timeline's rows of locks, memory, spans and samples. */
#include "query/replay/lock_replay.h"
#include "serve/request.h"

#include <microhttpd.h>

static void reply_row(page_request *r, const replay_legend *legend, uint32_t place)
{
    const catalog *c = &r->trace->catalog;
    json_writer *j = &r->json;
    const replayed_row *row = &legend->rows.items[place];
    json_open(j, NULL, JSON("kind", (uint32_t)row->kind), JSON("process", row->process), JSON("site", row->site),
              JSON("name", row->kind == REPLAYED_LOCK ? lock_name(c, row->site) : catalog_site(c, row->site)->name),
              JSON("plot", site_of_pool(place)), JSON("count", row->count), JSON("amount", row->amount),
              JSON("leftOut", row->left_out));
    json_begin_array(j, "lanes");
    for (uint32_t i = 0; i < legend->lanes.count; i++) {
        const replayed_lane *lane = &legend->lanes.items[i];
        if (lane->row == place && lane->used)
            json_object(j, NULL, JSON("track", track_of_lane(i)), JSON("thread", lane->thread),
                        JSON("number", lane->number), JSON("depth", lane->depth));
    }
    json_end(j);
    json_end(j);
}

static void reply_legend(page_request *r, const replay_legend *legend)
{
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("version", exact_digits(r->edition.version).chars),
              JSON("to", page_time(r, r->trace->end_ns)), JSON("leftOut", legend->left_out));
    json_begin_array(j, "rows");
    for (uint32_t i = 0; i < legend->rows.count; i++)
        reply_row(r, legend, i);
    json_end(j);
    json_begin_array(j, "meanings");
    for (uint32_t i = 0; i < legend->meanings.count; i++) {
        const replayed_meaning *m = &legend->meanings.items[i];
        json_object(j, NULL, JSON("site", site_of_meaning(i)), JSON("state", (uint32_t)m->state), JSON("zone", m->zone),
                    JSON("other", m->other_track), JSON("otherZone", m->other_zone), JSON("core", m->core));
    }
    json_end(j);
    json_begin_array(j, "functions");
    for (uint32_t i = 1; i <= legend->functions.count; i++) {
        text key = ztk_intern_key(&legend->functions, i);
        text module = text_of(key.data);
        json_object(j, NULL, JSON("site", site_of_function(i)), JSON("module", module),
                    JSON("name", ((text){key.data + module.size + 1, key.size - module.size - 1})));
    }
    json_end(j);
    json_end(j);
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
