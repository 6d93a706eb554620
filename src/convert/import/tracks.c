/* Plays the records, in order of time, onto tracks. A zone goes on the first of its thread's lanes where it nests. */
#include "convert/import/importer.h"
#include "query/scan/events.h"

enum {
    LANE_LIMIT = 4096, /* of one thread */
    ALL_LANES_LIMIT = 200000,
    OPEN_ZONE_LIMIT = 1 << 19,
    /* All lanes are flushed together, so that each stretch of the file is one of time, as its index wants. */
    HELD_LIMIT_EVENTS = 512 << 10,
    HELD_LIMIT_BYTES = 16 << 20,
    WAITING_LIMIT_BYTES = 16 << 20,
};

static uint64_t innermost_end(const lane *l)
{
    return l->builder.stack[l->builder.depth].key;
}

static void use_lane(importer *im, lane *l)
{
    if (!l->in_use)
        *vec_add(&im->lanes_in_use) = l;
    l->in_use = true;
    im->held_events++;
}

static void close_before(importer *im, lane *l, uint64_t time_ns)
{
    for (; l->builder.depth > 0 && innermost_end(l) < time_ns; im->open_zones--) {
        bool finished = innermost_end(l) != NEVER_NS;
        use_lane(im, l);
        ztk_builder_close(&l->builder, finished ? EVENT_END : EVENT_END_UNFINISHED,
                          finished ? innermost_end(l) : im->last_ns);
    }
}

static void flush_lanes(importer *im, uint64_t now_ns)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < im->lanes_in_use.count; i++) {
        lane *l = im->lanes_in_use.items[i];
        close_before(im, l, now_ns);
        ztk_builder_flush(&l->builder);
        ztk_batch_release_events(&l->builder.batch);
        l->in_use = l->builder.depth > 0;
        if (l->in_use)
            im->lanes_in_use.items[kept++] = l;
    }
    im->lanes_in_use.count = kept;
    im->held_events = im->held_bytes = 0;
}

static lane *lane_of(importer *im, imported_thread *thread, uint32_t index)
{
    if (index == thread->lanes.count) {
        lane *made = *vec_add(&thread->lanes) = NEW(lane);
        ztk_builder_init(&made->builder, &im->stream, ztk_stream_new_track(&im->stream));
    }
    return thread->lanes.items[index];
}

static void put_on_lane(importer *im, lane *l, uint32_t tag, uint64_t time_ns, text payload)
{
    close_before(im, l, time_ns);
    use_lane(im, l);
    im->held_bytes += payload.size;
    ztk_builder_mark(&l->builder, tag, time_ns, payload);
}

void put_mark(importer *im, uint32_t thread, uint32_t tag, uint64_t time_ns, text payload)
{
    put_on_lane(im, lane_of(im, thread_at(im, thread), 0), tag, time_ns, payload);
}

/* ---- Zones ---- */

/* Whether the zone nests on the lane, once an end that is late by a rounding error is moved: its own, past that of its
 * parent; or that of the zone before it, past its begin. */
static bool fit_on_lane(importer *im, lane *l, uint64_t begin_ns, uint64_t *end_ns)
{
    track_builder *b = &l->builder;
    uint32_t depth = b->depth;
    for (; depth > 0 && *end_ns > b->stack[depth].key; depth--) {
        const building_zone *open = &b->stack[depth];
        bool is_child = is_rounding_error(im, *end_ns - open->key, *end_ns - begin_ns);
        bool follows = is_rounding_error(im, open->key - begin_ns, open->key - open->begin_ns);
        if (!is_child && !follows)
            return false;
        if (is_child)
            break;
    }
    if (depth + 1 >= DEPTH_LIMIT)
        return false;
    for (; b->depth > depth; im->open_zones--) {
        count_change(im, REPAIR_ROUNDING);
        ztk_builder_close(b, EVENT_END, begin_ns);
    }
    if (depth > 0 && *end_ns > innermost_end(l)) {
        count_change(im, REPAIR_ROUNDING);
        *end_ns = innermost_end(l);
    }
    return true;
}

static lane *lane_for_zone(importer *im, imported_thread *thread, uint64_t begin_ns, uint64_t *end_ns)
{
    for (uint32_t i = 0; i < LANE_LIMIT; i++) {
        if (i > 0 && i == thread->lanes.count && im->stream.track_count >= ALL_LANES_LIMIT)
            break;
        lane *l = lane_of(im, thread, i);
        close_before(im, l, begin_ns + 1);
        if (fit_on_lane(im, l, begin_ns, end_ns)) {
            im->report->changes[REPAIR_LANE] += i > 0;
            return l;
        }
    }
    return NULL;
}

static void put_notes(importer *im, lane *l, uint64_t time_ns, text notes)
{
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (note.kind != EVENT_LINK)
            put_on_lane(im, l, tag_of(note.kind, note.site), time_ns, note.payload);
    }
}

static void play_zone(importer *im, uint64_t begin_ns, uint64_t end_ns, const record *zone)
{
    imported_thread *thread = thread_at(im, zone->head.thread);
    lane *l = lane_for_zone(im, thread, begin_ns, &end_ns);
    if (!l || im->open_zones >= OPEN_ZONE_LIMIT) {
        count_change(im, SKIP_LIMIT);
        im->held_events++; /* so that zones which have ended are closed in the end, and make room */
        return;
    }
    use_lane(im, l);
    im->open_zones++;
    ztk_builder_open(&l->builder, zone->head.site, end_ns, begin_ns);
    put_notes(im, l, begin_ns, zone->body);
    scanner notes = scanner_of(zone->body);
    for (event note; next_note(&notes, &note);) {
        if (note.kind == EVENT_LINK) {
            record flow = record_of(note.payload);
            follow_flow(im, begin_ns, &flow, &im->scratch);
            put_notes(im, l, begin_ns, bytes_text(&im->scratch));
        }
    }
    put_notes(im, l, begin_ns, bytes_text(&thread->waiting));
    im->waiting_bytes -= thread->waiting.size;
    ztk_bytes_free(&thread->waiting);
}

/* ---- Flows ---- */

/* The lane of the zone that began last of those that hold the time, their ends included. */
static lane *lane_at(importer *im, const imported_thread *thread, uint64_t time_ns)
{
    lane *found = NULL;
    vec_each (lane *const, each, &thread->lanes) {
        const track_builder *b = &(*each)->builder;
        close_before(im, *each, time_ns);
        if (b->depth > 0 &&
            (!found || b->stack[b->depth].begin_ns > found->builder.stack[found->builder.depth].begin_ns))
            found = *each;
    }
    return found;
}

static void play_flow(importer *im, uint64_t time_ns, const record *flow)
{
    imported_thread *thread = thread_at(im, flow->head.thread);
    lane *l = lane_at(im, thread, time_ns);
    follow_flow(im, time_ns, flow, &im->scratch);
    bool waits = flow->head.flags & RECORD_BINDS_NEXT && !(l && l->builder.stack[l->builder.depth].begin_ns == time_ns);
    if (waits && im->waiting_bytes < WAITING_LIMIT_BYTES) {
        bytes_add(&thread->waiting, bytes_text(&im->scratch));
        im->waiting_bytes += im->scratch.size;
    } else if (!waits && l) {
        put_notes(im, l, time_ns, bytes_text(&im->scratch));
    } else {
        count_change(im, SKIP_FLOW_NO_ZONE);
    }
}

static void count_waiting_flows(importer *im)
{
    vec_each (const imported_thread, thread, &im->threads) {
        scanner notes = scanner_of(bytes_text(&thread->waiting));
        for (event note; next_note(&notes, &note);)
            im->report->changes[SKIP_FLOW_NO_ZONE] += note.kind == EVENT_LINK_TEXT;
    }
}

/* ---- All in order ---- */

static void play_mark(importer *im, uint64_t time_ns, const record *r)
{
    if (r->head.kind == RECORD_MARK)
        put_mark(im, r->head.thread, r->head.site, time_ns, r->body);
    else if (r->head.kind == RECORD_POINT)
        put_mark(im, r->head.thread, tag_of(EVENT_PLOT, site_of_series(im, r->head.site)), time_ns, r->body);
    else if (r->head.kind == RECORD_SPAN_BEGIN || r->head.kind == RECORD_SPAN_END)
        play_span(im, time_ns, r);
    else
        play_flow(im, time_ns, r);
}

/* Nothing tells when they were, so the loss lies over the whole trace. */
static void put_loss(importer *im)
{
    uint64_t loss[2] = {0, im->last_ns - im->first_ns};
    for (import_change change = SKIP_UNREADABLE; change <= SKIP_LIMIT; change++)
        loss[0] += im->report->changes[change];
    if (loss[0] == 0)
        return;
    uint32_t thread = 1;
    while (thread <= im->threads.count && thread_at(im, thread)->lanes.count == 0)
        thread++;
    if (thread > im->threads.count)
        thread = im->threads.count > 0 ? 1 : thread_of(im, &(chrome_event){0});
    put_mark(im, thread, tag_of(EVENT_LOST, LOSS_IMPORTED), im->last_ns, (text){(const char *)loss, sizeof loss});
}

static void play_record(importer *im, sort_key key, const record *r)
{
    if (im->held_events > HELD_LIMIT_EVENTS || im->held_bytes > HELD_LIMIT_BYTES)
        flush_lanes(im, key.first);
    if (r->head.kind == RECORD_ZONE)
        play_zone(im, key.first, ~key.second, r);
    else
        play_mark(im, key.first, r);
}

void play_records(importer *im)
{
    each_record_in_order(im, play_record);
    count_waiting_flows(im);
    end_ids(im);
    put_loss(im);
    flush_lanes(im, UINT64_MAX);
}

void free_tracks(importer *im)
{
    im->stream.sink.track_ended = NULL;
    vec_each (imported_thread, thread, &im->threads) {
        vec_each (lane *, each, &thread->lanes) {
            ztk_builder_free(&(*each)->builder);
            free(*each);
        }
        vec_free(&thread->lanes);
        vec_free(&thread->written);
        ztk_bytes_free(&thread->waiting);
    }
    vec_free(&im->lanes_in_use);
}
