#include "query/scan/scope.h"

#include "query/scan/events.h"

static uint64_t thread_key(uint64_t process, uint64_t thread_id)
{
    return process << 32 | (uint32_t)thread_id;
}

uint32_t system_track_of(const trace *t, uint32_t track)
{
    const track_record *thread = catalog_track(&t->catalog, track);
    if (thread->kind != TRACK_THREAD)
        return thread->kind == TRACK_SYSTEM ? track : 0;
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        if (record->track.kind == TRACK_SYSTEM && record->track.process == thread->process &&
            record->track.system_id == thread->system_id)
            return record->id;
    }
    return 0;
}

static void index_tracks(const trace *t, track_kind kind, map *by_thread)
{
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        if (record->track.kind == kind && record->id != 0)
            map_set(by_thread, thread_key(record->track.process, record->track.system_id), record->id);
    }
}

void index_system_tracks(const trace *t, map *index)
{
    index_tracks(t, TRACK_SYSTEM, index);
}

uint32_t system_track_in(const map *index, uint64_t process, uint64_t thread_id)
{
    return (uint32_t)map_get(index, thread_key(process, thread_id));
}

void own_tracks_of_system(const trace *t, map *out)
{
    map threads = {0};
    index_tracks(t, TRACK_THREAD, &threads);
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        uint64_t own = map_get(&threads, thread_key(record->track.process, record->track.system_id));
        if (record->track.kind == TRACK_SYSTEM && own != 0)
            map_set(out, record->id, own);
    }
    map_free(&threads);
}

uint64_t lost_by_system(trace *t, const selection *range, loss_cause cause)
{
    uint64_t lost = 0;
    event_cursor c;
    cursor_open(&c, t, &(selection){range->from_ns, UINT64_MAX, KIND_BIT(EVENT_LOST), NULL, false}, CURSOR_AS_STORED);
    for (const event *e; (e = cursor_next(&c));)
        lost += e->site == cause && loss_begins_ns(e) < range->to_ns ? event_word(e, 0) : 0;
    cursor_close(&c);
    return lost;
}

/* ---- Windows ---- */

/* How far one thread's or fiber's track has been read. */
typedef struct {
    uint64_t since_ns; /* 0 before its first block */
    uint32_t system_track;
    bool passed;
} followed_track;

typedef struct {
    trace *trace;
    const code_scope *scope;
    uint64_t from_ns, to_ns;
    window_handler *handle;
    void *context;
    map system_tracks, whole_threads, followed;
    map sites; /* 1 for those of the scope's zone, 2 for suspensions */
    walker walker;
} window_scan;

enum { SITE_IN_SCOPE = 1, SITE_SUSPENDS = 2 };

static void hand_on(const window_scan *scan, uint32_t track, uint64_t from_ns, uint64_t to_ns)
{
    from_ns = max_u64(from_ns, scan->from_ns);
    to_ns = min_u64(to_ns, scan->to_ns);
    if (track != 0 && from_ns < to_ns)
        scan->handle(scan->context, track, from_ns, to_ns);
}

static bool enter_block(void *context, const extent *block)
{
    window_scan *scan = context;
    const track_record *track = catalog_track(&scan->trace->catalog, block->track);
    const followed_track *followed = map_find(&scan->followed, block->track);
    if (followed && followed->passed)
        return false;
    /* Which thread a fiber is on may have been said long before. */
    if (track->kind == TRACK_FIBER)
        return block->last_ns >= scan->from_ns || block->kinds & KIND_BIT(EVENT_RESUME);
    return track->kind == TRACK_THREAD && scope_has_zone(scan->scope) && block->last_ns >= scan->from_ns;
}

/* `open` counts the scope's zones among those that are open. */
static bool is_inside(const window_scan *scan, uint32_t open)
{
    const walker *w = &scan->walker;
    uint64_t innermost = w->depth > 0 ? map_get(&scan->sites, w->stack[w->depth].site) : 0;
    if (w->depth == 0 || innermost == SITE_SUSPENDS)
        return false;
    return !scope_has_zone(scan->scope) || (scan->scope->self_only ? innermost == SITE_IN_SCOPE : open > 0);
}

static uint32_t system_track_for(const window_scan *scan, const track_record *track, uint64_t thread_id)
{
    uint32_t found = system_track_in(&scan->system_tracks, track->process, thread_id);
    return map_get(&scan->whole_threads, found) ? 0 : found;
}

static void follow_batch(void *context, const batch *b)
{
    window_scan *scan = context;
    walker *w = &scan->walker;
    const track_record *track = catalog_track(&scan->trace->catalog, b->track);
    followed_track *f = map_find(&scan->followed, b->track);
    if (!f) {
        map_put(&scan->followed, b->track, f = NEW(followed_track));
        f->system_track = track->kind == TRACK_THREAD ? system_track_for(scan, track, track->system_id) : 0;
    }
    walker_start(w, b);
    uint32_t open = 0;
    for (uint32_t depth = 1; depth <= w->depth; depth++)
        open += map_get(&scan->sites, w->stack[depth].site) == SITE_IN_SCOPE;
    bool inside = is_inside(scan, open);
    uint64_t since_ns = max_u64(f->since_ns, w->depth > 0 ? w->stack[w->depth].begin_ns : 0);
    for (event e; walker_next(w, &e);) {
        if (e.kind >= EVENT_FIRST_MARK && e.kind != EVENT_RESUME)
            continue;
        if (e.kind != EVENT_RESUME && map_get(&scan->sites, e.site) == SITE_IN_SCOPE)
            open += e.kind == EVENT_BEGIN ? 1 : UINT32_MAX;
        if (inside == is_inside(scan, open) && e.kind != EVENT_RESUME)
            continue;
        if (inside)
            hand_on(scan, f->system_track, since_ns, e.time_ns);
        if (e.kind == EVENT_RESUME)
            f->system_track = system_track_for(scan, track, event_word(&e, 1));
        inside = is_inside(scan, open);
        since_ns = e.time_ns;
    }
    f->since_ns = b->times_ns[b->count - 1];
    f->passed = f->since_ns >= scan->to_ns;
    if (inside)
        hand_on(scan, f->system_track, since_ns, f->since_ns);
}

static void mark_sites(window_scan *scan)
{
    const code_scope *scope = scan->scope;
    vec_each (const meta_record, record, &scan->trace->catalog.sites.records) {
        if (record->site.kind == SITE_SUSPENSION)
            map_set(&scan->sites, record->id, SITE_SUSPENDS);
        else if (scope->sites ? map_get(scope->sites, record->id) != 0
                              : scope->zone.size > 0 && site_is_named(&record->site, scope->zone))
            map_set(&scan->sites, record->id, SITE_IN_SCOPE);
    }
}

static void take_whole_threads(window_scan *scan, const map *own)
{
    const selection *range = &scan->scope->range;
    vec_each (const meta_record, record, &scan->trace->catalog.tracks.records) {
        if (record->track.kind == TRACK_SYSTEM &&
            (selects_track(range, record->id) || selects_track(range, (uint32_t)map_get(own, record->id)))) {
            map_set(&scan->whole_threads, record->id, 1);
            hand_on(scan, record->id, 0, UINT64_MAX);
        }
    }
}

static void free_scan(window_scan *scan)
{
    map_each (entry, &scan->followed)
        free(entry->value.pointer);
    map *maps[] = {&scan->system_tracks, &scan->whole_threads, &scan->followed, &scan->sites};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    walker_free(&scan->walker);
}

void each_fiber_run(trace *t, window_handler *handle, void *context)
{
    window_scan scan = {t, &(code_scope){.range = EVERYTHING}, t->from_ns, t->end_ns + 1, handle, .context = context};
    index_tracks(t, TRACK_THREAD, &scan.system_tracks);
    map fibers = {0};
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        if (record->track.kind == TRACK_FIBER)
            map_set(&fibers, record->id, 1);
    }
    mark_sites(&scan);
    if (fibers.count > 0)
        trace_visit(t, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, &fibers, false},
                    &(visitor){NULL, enter_block, follow_batch, &scan});
    map_free(&fibers);
    free_scan(&scan);
}

void each_window(trace *t, const code_scope *scope, window_handler *handle, void *context)
{
    const selection *range = &scope->range;
    window_scan scan = {t,
                        scope,
                        max_u64(range->from_ns, t->from_ns),
                        min_u64(range->to_ns, t->end_ns + 1),
                        handle,
                        .context = context};
    map own = {0};
    map tracks = {0};
    index_system_tracks(t, &scan.system_tracks);
    own_tracks_of_system(t, &own);
    if (!scope_has_zone(scope))
        take_whole_threads(&scan, &own);
    if (scan.system_tracks.count > 0 && (scope_has_zone(scope) || range->tracks)) {
        vec_each (const meta_record, record, &t->catalog.tracks.records) {
            if (selects_track(range, record->id))
                map_set(&tracks, map_get(&own, record->id) ? map_get(&own, record->id) : record->id, 1);
        }
        mark_sites(&scan);
        uint64_t from_ns = t->kinds & KIND_BIT(EVENT_RESUME) ? 0 : scan.from_ns;
        trace_visit(t, &(selection){from_ns, UINT64_MAX, KINDS_ALL_EVENTS, &tracks, false},
                    &(visitor){NULL, enter_block, follow_batch, &scan});
    }
    map_free(&own);
    map_free(&tracks);
    free_scan(&scan);
}

/* ---- The cursor ---- */

/* Windows go back and forth between blocks, as each fiber's do, so blocks are kept until they take this much. */
enum { LOADED_LIMIT_BYTES = 16 << 20 };

typedef struct {
    uint64_t offset, first_ns;
    bool loaded;
    VEC(system_event) events;
    bytes payloads;
} system_block;

typedef VEC(system_block) system_blocks;

struct system_cursor {
    trace *trace;
    event_kind kind;
    map tracks;
    VEC(system_block *) loaded;
    size_t loaded_bytes;
    system_blocks *track;
    system_block *block;
    uint32_t next;
    batch batch;
    walker walker;
};

static bool list_block(void *context, const extent *block)
{
    system_cursor *c = context;
    system_blocks *track = map_find(&c->tracks, block->track);
    if (!track)
        map_put(&c->tracks, block->track, track = NEW(system_blocks));
    *vec_add(track) = (system_block){.offset = block->offset, .first_ns = block->first_ns};
    return false;
}

system_cursor *system_cursor_open(trace *t, event_kind kind, uint64_t from_ns, uint64_t to_ns)
{
    system_cursor *c = NEW(system_cursor);
    c->trace = t;
    c->kind = kind;
    trace_visit(t, &(selection){from_ns, to_ns, KIND_BIT(kind), NULL, false},
                &(visitor){.enter_block = list_block, .context = c});
    return c;
}

static void unload_all(system_cursor *c)
{
    vec_each (system_block *, each, &c->loaded) {
        vec_free(&(*each)->events);
        ztk_bytes_free(&(*each)->payloads);
        (*each)->loaded = false;
    }
    vec_free(&c->loaded);
    c->loaded_bytes = 0;
}

/* Into a batch of its own, since the trace's may be in the middle of a visit. */
static void go_to_block(system_cursor *c, system_block *block)
{
    c->block = block;
    if (block->loaded)
        return;
    if (c->loaded_bytes > LOADED_LIMIT_BYTES)
        unload_all(c);
    *vec_add(&c->loaded) = block;
    block->loaded = true;
    if (!trace_file_read_batch(&c->trace->file, block->offset, &c->batch))
        return;
    walker_start(&c->walker, &c->batch);
    for (event e; walker_next(&c->walker, &e);) {
        if (e.kind == c->kind) {
            *vec_add(&block->events) = (system_event){e.time_ns, e.payload};
            bytes_add(&block->payloads, e.payload);
        }
    }
    const char *at = bytes_text(&block->payloads).data;
    vec_each (system_event, e, &block->events) {
        e->payload.data = at;
        at += e->payload.size;
    }
    c->loaded_bytes += block->events.capacity * sizeof(system_event) + block->payloads.capacity;
}

/* How many of the items lie before that time, given where in each its own is. */
static uint32_t count_before(const void *items, uint32_t count, size_t item_size, size_t time_offset, uint64_t time_ns)
{
    uint32_t before = 0;
    while (before < count) {
        uint32_t middle = before + (count - before) / 2;
        if (load_u64((const char *)items + middle * item_size + time_offset) < time_ns)
            before = middle + 1;
        else
            count = middle;
    }
    return before;
}

const system_event *system_cursor_seek(system_cursor *c, uint32_t track, uint64_t time_ns)
{
    system_blocks *found = c->track = map_find(&c->tracks, track);
    if (!found)
        return NULL;
    uint32_t blocks =
        count_before(found->items, found->count, sizeof(system_block), offsetof(system_block, first_ns), time_ns);
    go_to_block(c, &found->items[blocks - (blocks > 0)]);
    uint32_t events = count_before(c->block->events.items, c->block->events.count, sizeof(system_event),
                                   offsetof(system_event, time_ns), time_ns);
    /* A block may start with events of other kinds. Only a switch holds on from before, so only that is looked for. */
    if (events == 0 && blocks > 1 && c->kind == EVENT_SWITCH) {
        go_to_block(c, c->block - 1);
        events = c->block->events.count;
    }
    c->next = events - (events > 0);
    return system_cursor_next(c);
}

const system_event *system_cursor_next(system_cursor *c)
{
    for (; c->next == c->block->events.count; c->next = 0) {
        if (c->block + 1 == c->track->items + c->track->count)
            return NULL;
        go_to_block(c, c->block + 1);
    }
    return &c->block->events.items[c->next++];
}

void system_cursor_close(system_cursor *c)
{
    unload_all(c);
    map_each (entry, &c->tracks) {
        vec_free((system_blocks *)entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&c->tracks);
    ztk_batch_free(&c->batch);
    walker_free(&c->walker);
    free(c);
}
