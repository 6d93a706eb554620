#include "format/builder.h"

#include "platform/heap.h"

/* Bounds the work that a program which makes the same mistake in a loop can cause. */
enum { RETRACT_REACH_EVENTS = 4096 };

void ztk_builder_init(track_builder *b, stream *s, uint32_t track)
{
    *b = (track_builder){.stream = s, .batch.track = track};
}

void ztk_builder_flush(track_builder *b)
{
    batch *full = &b->batch;
    if (full->count == 0)
        return;
    b->flushed_ns = full->times_ns[full->count - 1];
    ztk_stream_events(b->stream, full);
    full->sequence++;
    batch_clear_events(full);
    if (!ARRAY_RESERVE(full->opening, full->opening_capacity, b->depth)) {
        b->stream->failed = true;
        return;
    }
    full->opening_depth = b->depth;
    for (uint32_t i = 0; i < b->depth; i++) {
        building_zone *zone = &b->stack[i + 1];
        full->opening[i] = (open_zone){zone->begin_ns, zone->child_ns, zone->site};
        zone->index = NOT_IN_BATCH;
    }
}

bool ztk_builder_make_room(track_builder *b)
{
    if (b->batch.count == BATCH_LIMIT_EVENTS || b->batch.payload.size >= BATCH_FULL_PAYLOAD_BYTES)
        ztk_builder_flush(b);
    if ((b->batch.count < b->batch.capacity || ztk_batch_reserve(&b->batch, b->batch.count + 1)) &&
        ARRAY_RESERVE(b->stack, b->stack_capacity, b->depth + 2)) {
        b->stack[0].key = NO_KEY;
        return true;
    }
    b->stream->failed = true;
    return false;
}

static bool append(track_builder *b, uint32_t tag, uint64_t time_ns)
{
    if (!ztk_builder_make_room(b))
        return false;
    b->batch.tags[b->batch.count] = tag;
    b->batch.times_ns[b->batch.count++] = time_ns;
    b->last_ns = time_ns;
    return true;
}

void ztk_builder_open(track_builder *b, uint32_t site, uint64_t key, uint64_t time_ns)
{
    if (append(b, tag_of(EVENT_BEGIN, site), time_ns))
        b->stack[++b->depth] = (building_zone){time_ns, 0, b->batch.count - 1, site, key};
}

static void add_paused(track_builder *b, uint32_t depth, pause_kind kind, uint64_t ns)
{
    if (depth == 0 || !ARRAY_RESERVE(b->paused, b->paused_capacity, depth + 1))
        return;
    b->paused[depth].ns[kind] += ns;
    b->stack[depth].key |= KEY_WAS_PAUSED;
}

static void hand_down_pauses(track_builder *b, event_kind how, uint64_t time_ns)
{
    static const event_kind sums[PAUSE_KINDS] = {[PAUSE_SUSPENSION] = EVENT_SUSPENDED, [PAUSE_STALL] = EVENT_STALLED};
    for (pause_kind kind = 0; kind < PAUSE_KINDS; kind++) {
        uint64_t ns = b->paused[b->depth].ns[kind];
        if (ns == 0)
            continue;
        b->paused[b->depth].ns[kind] = 0;
        if (how == EVENT_END)
            ztk_builder_mark(b, tag_of(sums[kind], b->stack[b->depth].site), time_ns, (text){(char *)&ns, sizeof ns});
        add_paused(b, b->depth - 1, kind, ns);
    }
}

void ztk_builder_close(track_builder *b, event_kind how, uint64_t time_ns)
{
    if (b->depth < b->paused_capacity)
        hand_down_pauses(b, how, time_ns);
    building_zone zone = b->stack[b->depth];
    if (how == EVENT_END_SKIPPED && zone.index != NOT_IN_BATCH)
        b->batch.tags[zone.index] = tag_of(EVENT_SKIPPED_ZONE, zone.site);
    else
        append(b, tag_of(how, 0), time_ns);
    b->stack[--b->depth].child_ns += kind_has_duration(how) ? time_ns - zone.begin_ns : zone.child_ns;
}

uint32_t ztk_builder_pause(track_builder *b, pause_kind kind, uint64_t time_ns)
{
    static const char *const names[] = {
        [PAUSE_SUSPENSION] = "(suspended)", [PAUSE_STALL] = "(waiting for the recorder)"};
    uint32_t *site = &b->stream->pause_sites[kind];
    if (*site == SITE_UNKNOWN)
        *site = ztk_stream_site(b->stream, &(site_record){.kind = SITE_SUSPENSION,
                                                          .color = (uint64_t)kind << SITE_STYLE_SHIFT,
                                                          .name = text_of(names[kind])});
    uint32_t depth = b->depth;
    add_paused(b, depth, kind, time_ns - b->last_ns);
    if (depth < DEPTH_LIMIT)
        ztk_builder_open(b, *site, NO_KEY, b->last_ns);
    if (b->depth == depth)
        return SITE_UNKNOWN;
    ztk_builder_close(b, EVENT_END_SUSPENSION, time_ns);
    return *site;
}

/* The site of the zone that the event at `end` closes; SITE_UNKNOWN if the search uses up its reach. */
static uint32_t site_closed_at(const batch *b, uint32_t end, uint32_t *reach)
{
    uint32_t unmatched = 0;
    for (uint32_t i = end; i-- > 0;) {
        event_kind kind = tag_kind(b->tags[i]);
        if (*reach == 0)
            return SITE_UNKNOWN;
        --*reach;
        if (kind == EVENT_BEGIN && unmatched-- == 0)
            return tag_site(b->tags[i]);
        unmatched += kind_closes(kind);
    }
    uint32_t depth = b->opening_depth;
    for (uint32_t i = 0; i < end; i++)
        depth += (uint32_t)(tag_kind(b->tags[i]) == EVENT_BEGIN) - (uint32_t)kind_closes(tag_kind(b->tags[i]));
    return b->opening[depth - 1].site;
}

void ztk_builder_retract(track_builder *b, uint32_t site)
{
    uint32_t reach = RETRACT_REACH_EVENTS;
    for (uint32_t i = b->batch.count; i-- > 0 && reach > 0;) {
        event_kind kind = tag_kind(b->batch.tags[i]);
        reach--;
        if ((kind == EVENT_END || kind == EVENT_END_TWICE) && site_closed_at(&b->batch, i, &reach) == site) {
            b->batch.tags[i] = tag_of(EVENT_END_TWICE, 0);
            return;
        }
    }
}

void ztk_builder_mark(track_builder *b, uint32_t tag, uint64_t time_ns, text payload)
{
    if (!append(b, tag, time_ns) || tag_kind(tag) < EVENT_FIRST_NUMBER)
        return;
    bytes *column = tag_kind(tag) < EVENT_FIRST_SIZED ? &b->batch.numbers : &b->batch.payload;
    if (tag_kind(tag) >= EVENT_FIRST_SIZED)
        ztk_bytes_varint(column, payload.size);
    ztk_bytes_append(column, payload.data, payload.size);
    b->stream->failed |= column->failed;
}

void ztk_builder_free(track_builder *b)
{
    if (b->stream && b->stream->sink.track_ended) {
        ztk_stream_flush_metadata(b->stream);
        b->stream->sink.track_ended(b->stream->sink.context, b->batch.track);
    }
    ztk_batch_free(&b->batch);
    ztk_heap_free(b->stack, b->stack_capacity * sizeof *b->stack);
    ztk_heap_free(b->paused, b->paused_capacity * sizeof *b->paused);
    *b = (track_builder){0};
}
