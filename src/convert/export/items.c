#include "convert/export/items.h"

#include "format/stacks.h"
#include "query/scan/scope.h"

#include <math.h>

/* Above every id that a system gives out. */
enum { FIRST_MADE_UP_ID = 1 << 30 };

/* The arguments are those that were set since the last. */
void give_item(item_walk *w, item i)
{
    i.arguments = &w->arguments;
    w->take(w->context, &i);
    arguments_of_notes(&w->arguments, &w->trace->catalog, text_of(""));
}

static void give_instant(item_walk *w, const event *e, const char *category, text name)
{
    give_item(w, (item){ITEM_INSTANT, e->track, e->time_ns, .category = category, .name = name});
}

uint64_t gpu_flow_id(const catalog *c, uint32_t track, const event *either)
{
    return HASH_OF(catalog_track(c, track)->process, event_word(either, 0)) >> 11;
}

static void take_trouble(item_walk *w, const event *e)
{
    bool lost = e->kind == EVENT_LOST;
    bool of_system = lost && (e->site == LOSS_SAMPLES || e->site == LOSS_SWITCHES);
    set_argument(&w->arguments,
                 text_of(of_system ? "records"
                         : lost    ? "count"
                                   : "duration_ns"),
                 ARGUMENT_UNSIGNED, event_word(e, 0), text_of(""));
    give_instant(w, e, "zonetick",
                 text_of(of_system ? "lost samples"
                         : lost    ? "lost events"
                                   : "waited for the recorder"));
}

static void take_event(void *context, const event *e, text unused)
{
    (void)unused;
    item_walk *w = context;
    const catalog *c = &w->trace->catalog;
    const site_record *site = catalog_site(c, e->site);
    if (e->kind == EVENT_END || e->kind == EVENT_END_SUSPENSION) {
        if (!site_is_pause(site, PAUSE_STALL))
            give_item(w, (item){ITEM_STRETCH, e->track, e->begin_ns, e->time_ns,
                                .category = e->kind == EVENT_END ? "frame" : "fiber", .name = site->name});
    } else if (FLAWED_KINDS & KIND_BIT(e->kind)) {
        give_instant(w, e, e->kind == EVENT_END_LOST ? "lost" : "flagged", site->name);
    } else if (MESSAGE_KINDS & KIND_BIT(e->kind)) {
        set_argument(&w->arguments, text_of("severity"), ARGUMENT_TEXT, 0, text_of(severity_name(site)));
        give_instant(w, e, "message", message_text(w->trace, e));
    } else if (e->kind == EVENT_PLOT) {
        /* A counter takes only finite numbers. */
        set_argument(&w->arguments, text_of("value"), ARGUMENT_REAL, event_word(e, 0), text_of(""));
        give_item(w, (item){isfinite(real_of_bits(event_word(e, 0))) ? ITEM_COUNTER : ITEM_INSTANT, e->track,
                            e->time_ns, .category = "plot", .name = site->name});
    } else if (e->kind == EVENT_TRACEPOINT) {
        arguments_of_tracepoint(&w->arguments, c, e);
        w->name.size = 0;
        bytes_printf(&w->name, "%s:%s", site->function.data, site->name.data);
        give_instant(w, e, "tracepoint", bytes_text(&w->name));
    } else if (e->kind == EVENT_GPU_SUBMIT) {
        give_item(w, (item){ITEM_FLOW_OUT, e->track, e->time_ns, 0, gpu_flow_id(c, e->track, e), "gpu", site->name,
                            NULL, e->depth > 0});
    } else {
        take_trouble(w, e);
    }
}

void each_item(item_walk *w)
{
    map frame_tracks = {0};
    vec_each (const meta_record, record, &w->trace->catalog.tracks.records) {
        if (record->track.kind == TRACK_FRAMES && selects_track(w->range, record->id))
            map_set(&frame_tracks, record->id, 1);
    }
    selection wanted = {w->range->from_ns, w->range->to_ns, KIND_BIT(EVENT_END), &frame_tracks, true};
    each_event(w->trace, &wanted, false, take_event, w);
    map_free(&frame_tracks);

    wanted.tracks = w->range->tracks;
    wanted.kinds = FLAWED_KINDS | MESSAGE_KINDS | KIND_BIT(EVENT_END_SUSPENSION) | KIND_BIT(EVENT_PLOT) |
                   KIND_BIT(EVENT_TRACEPOINT) | KIND_BIT(EVENT_GPU_SUBMIT) | KIND_BIT(EVENT_LOST) |
                   KIND_BIT(EVENT_STALL);
    each_event(w->trace, &wanted, false, take_event, w);
    give_items_across_threads(w);
    give_items_of_system(w);
    argument_list_free(&w->arguments);
    ztk_bytes_free(&w->name);
}

/* ---- Ids ---- */

static uint64_t unique_id(map *taken, uint64_t scope, uint64_t wanted, uint32_t own_id)
{
    uint64_t id = wanted > 0 && wanted < FIRST_MADE_UP_ID && !map_get(taken, scope << 32 | wanted)
                      ? wanted
                      : FIRST_MADE_UP_ID + (uint64_t)own_id;
    map_set(taken, scope << 32 | id, 1);
    return id;
}

void find_shown_ids(const trace *t, shown_ids *ids)
{
    const catalog *c = &t->catalog;
    map taken = {0};
    map own_tracks = {0};
    own_tracks_of_system(t, &own_tracks);
    vec_each (const meta_record, record, &c->processes.records)
        map_set(&ids->pids, record->id, unique_id(&taken, 0, record->process.pid, record->id));
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        bool stands_in = track->kind == TRACK_SYSTEM && !map_get(&own_tracks, record->id);
        bool has_own = track->kind == TRACK_THREAD || stands_in;
        uint64_t pid = map_get(&ids->pids, track->process);
        map_set(&ids->tids, record->id, unique_id(&taken, pid + 1, has_own ? track->system_id : 0, record->id));
        if (runs_code(track) || stands_in)
            map_set(&ids->threads, record->id, 1);
    }
    map_free(&taken);
    map_free(&own_tracks);
}

void shown_ids_free(shown_ids *ids)
{
    map_free(&ids->pids);
    map_free(&ids->tids);
    map_free(&ids->threads);
}
