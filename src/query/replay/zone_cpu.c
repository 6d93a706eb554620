#include "query/replay/zone_cpu.h"

/* Each track has a clock for each state, which runs while its thread is in that. A zone reads them at both ends. */
typedef struct {
    cpu_split clocks;
    VEC(cpu_split) begins; /* of the open zones */
    uint64_t now_ns, known_until_ns;
    thread_state state;
    uint32_t system_track;
} clocked_track;

typedef struct {
    const catalog *catalog;
    const selection *range;
    bool by_track;
    system_cursor *switches;
    map system_tracks, tracks, places;
    walker walker;
    site_cpu_list *rows;
} cpu_scan;

static void look_up_state(const cpu_scan *s, clocked_track *t)
{
    const system_event *e = system_cursor_seek(s->switches, t->system_track, t->now_ns + 1);
    t->state = THREAD_UNKNOWN;
    for (; e && e->time_ns <= t->now_ns; e = system_cursor_next(s->switches))
        t->state = switch_state(load_u64(e->payload.data));
    t->state = t->state < THREAD_ENDED ? t->state : THREAD_UNKNOWN;
    t->known_until_ns = e ? e->time_ns : UINT64_MAX;
}

static void advance(const cpu_scan *s, clocked_track *t, uint64_t to_ns)
{
    while (t->now_ns < to_ns) {
        if (t->now_ns >= t->known_until_ns)
            look_up_state(s, t);
        uint64_t until_ns = min_u64(to_ns, t->known_until_ns);
        t->clocks.ns[t->state] += until_ns - t->now_ns;
        t->now_ns = until_ns;
    }
}

static void move_to_thread(const cpu_scan *s, clocked_track *t, uint32_t track, uint64_t thread_id)
{
    t->system_track = system_track_in(&s->system_tracks, catalog_track(s->catalog, track)->process, thread_id);
    t->known_until_ns = 0;
}

static void add_zone(cpu_scan *s, const event *end, const cpu_split *at_begin, const cpu_split *at_end)
{
    uint32_t track = s->by_track ? end->track : 0;
    uint64_t place = map_get(&s->places, (uint64_t)track << 32 | end->site);
    if (place == 0) {
        *vec_add(s->rows) = (site_cpu){track, .site = end->site};
        map_set(&s->places, (uint64_t)track << 32 | end->site, place = s->rows->count);
    }
    for (size_t state = 0; state < THREAD_ENDED; state++)
        s->rows->items[place - 1].split.ns[state] += at_end->ns[state] - at_begin->ns[state];
}

static clocked_track *track_of(cpu_scan *s, const batch *b)
{
    const track_record *track = catalog_track(s->catalog, b->track);
    clocked_track *t = map_find(&s->tracks, b->track);
    if (!t) {
        map_put(&s->tracks, b->track, t = NEW(clocked_track));
        t->now_ns = b->times_ns[0];
        if (track->kind == TRACK_THREAD)
            move_to_thread(s, t, b->track, track->system_id);
    }
    /* At the start of a trimmed trace, or after a damaged block. */
    if (t->begins.count != b->opening_depth) {
        t->begins.count = 0;
        t->now_ns = b->opening_depth > 0 ? b->opening[0].begin_ns : t->now_ns;
        t->known_until_ns = 0;
        for (uint32_t i = 0; i < b->opening_depth; i++) {
            advance(s, t, b->opening[i].begin_ns);
            *vec_add(&t->begins) = t->clocks;
        }
    }
    return t;
}

static void follow_batch(void *context, const batch *b)
{
    cpu_scan *s = context;
    clocked_track *t = track_of(s, b);
    walker_start(&s->walker, b);
    for (event e; walker_next(&s->walker, &e);) {
        if (e.kind == EVENT_END_SUSPENSION && site_is_pause(catalog_site(s->catalog, e.site), PAUSE_SUSPENSION))
            t->now_ns = e.time_ns;
        else if (e.kind < EVENT_FIRST_MARK)
            advance(s, t, e.time_ns);
        if (e.kind == EVENT_RESUME)
            move_to_thread(s, t, b->track, event_word(&e, 1));
        else if (e.kind == EVENT_BEGIN)
            *vec_add(&t->begins) = t->clocks;
        else if (kind_closes(e.kind))
            t->begins.count--;
        if (e.kind == EVENT_END && selects_time(s->range, e.time_ns))
            add_zone(s, &e, &t->begins.items[t->begins.count], &t->clocks);
    }
}

static bool is_of_code(void *context, const extent *block)
{
    return runs_code(catalog_track(((const cpu_scan *)context)->catalog, block->track));
}

void zone_cpu_query(trace *t, const selection *range, bool by_track, site_cpu_list *out)
{
    cpu_scan s = {&t->catalog, range, by_track, system_cursor_open(t, EVENT_SWITCH, 0, range->to_ns), .rows = out};
    index_system_tracks(t, &s.system_tracks);
    /* Which thread a fiber is on may have been said long before. */
    uint64_t from_ns = t->kinds & KIND_BIT(EVENT_RESUME) ? 0 : range->from_ns;
    trace_visit(t, &(selection){from_ns, range->to_ns, KINDS_ALL_EVENTS, range->tracks, false},
                &(visitor){NULL, is_of_code, follow_batch, &s});
    map_each (entry, &s.tracks) {
        vec_free(&((clocked_track *)entry->value.pointer)->begins);
        free(entry->value.pointer);
    }
    map_free(&s.tracks);
    map_free(&s.places);
    map_free(&s.system_tracks);
    walker_free(&s.walker);
    system_cursor_close(s.switches);
}
