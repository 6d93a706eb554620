#include "trace/copier.h"

#include "trace/under_way.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { SYMBOLS_FULL_BYTES = 256 << 10 };

typedef struct {
    const copy_job *job;
    trace *trace;
    map sites;
    VEC(uint32_t) bases;
    map passed;  /* the tracks that have been copied to the end of the range */
    map states;  /* of the system's tracks, at its start */
    map last_ns; /* 1 more than the time of each track's last event before the end of the range, if late notes are to be
                    left out */
    beginning_list under_way;
    map next_under_way; /* for each track, one more than the place of its first that is still to be copied */
    walker walker;
    batch copy;
    bytes payloads;
} copier;

/* A zone that began before the trace did can fall before 1970, where the format has no times. */
static uint64_t shifted(const copier *c, uint64_t time_ns)
{
    return time_ns + c->job->shift_ns < TIME_LIMIT_NS ? time_ns + c->job->shift_ns : 0;
}

/* A site is described at its first use, after those that it is based on. */
static uint32_t copied_site(copier *c, uint32_t wanted)
{
    const catalog *old = &c->trace->catalog;
    uint32_t copy = (uint32_t)map_get(&c->sites, wanted);
    if (LIKELY(copy != SITE_UNKNOWN))
        return copy;
    for (uint32_t id = wanted; copy == SITE_UNKNOWN && map_get(&old->sites.places, id);) {
        *vec_add(&c->bases) = id;
        id = (uint32_t)catalog_site(old, id)->base;
        copy = (uint32_t)map_get(&c->sites, id);
    }
    while (c->bases.count > 0) {
        uint32_t id = c->bases.items[--c->bases.count];
        site_record site = *catalog_site(old, id);
        char digits[24];
        if (site.kind == SITE_CULLED)
            site.name =
                (text){digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, shifted(c, culled_from_ns(&site)))};
        if (site.base != SITE_UNKNOWN)
            site = (site_record){.kind = site.kind, .base = copy, .name = site.name};
        if ((copy = ztk_stream_site(&c->job->out->stream, &site)) != SITE_UNKNOWN)
            map_set(&c->sites, id, copy);
    }
    return copy;
}

static void copy_timeless_sites(copier *c)
{
    vec_each (const meta_record, record, &c->trace->catalog.sites.records) {
        if (copies_whole_trace(c->job) ||
            (site_is_declaration(&record->site) && culled_from_ns(&record->site) < c->job->to_ns))
            copied_site(c, record->id);
    }
}

static uint32_t copied_tag(copier *c, uint32_t tag)
{
    if (tag_site(tag) == SITE_UNKNOWN || tag_kind(tag) == EVENT_LOST)
        return tag;
    return tag_of(tag_kind(tag), copied_site(c, tag_site(tag)));
}

static void walk_until(walker *w, uint64_t time_ns)
{
    for (event e; w->next < w->batch->count && w->batch->times_ns[w->next] < time_ns;)
        walker_next(w, &e);
}

/* Only the symbols of addresses that are still in the trace are carried over. */
static code_address copied_address(copier *c, code_address address)
{
    copy_target *out = c->job->out;
    code_address copy = address_of(copied_site(c, address_module(address)), address);
    const symbol *known =
        map_get(&out->addresses, copy) ? NULL : symbol_store_find(&c->trace->catalog.symbols, address);
    if (known) {
        map_set(&out->addresses, copy, 1);
        symbol_encode(&out->stream.pending, &out->names, copy, known);
        if (out->stream.pending.size >= SYMBOLS_FULL_BYTES)
            ztk_stream_flush_metadata(&out->stream);
    }
    return copy;
}

/* A stack names its modules by their sites, and a link may get another label. */
static void rewrite_payloads(copier *c)
{
    batch *copy = &c->copy;
    scanner in = scanner_of(bytes_text(&copy->payload));
    c->payloads.size = 0;
    for (uint32_t i = 0; i < copy->count; i++) {
        event_kind kind = tag_kind(copy->tags[i]);
        if (kind < EVENT_FIRST_SIZED)
            continue;
        text payload = ztk_scan_sized(&in);
        char stored[2 * VARINT_MAX_BYTES + STORED_STACK_LIMIT * STORED_ADDRESS_MAX_BYTES];
        if (kind_has_stack(kind)) {
            stacked_payload parts = split_stacked(kind, payload);
            char *at = kind == EVENT_STACK ? stored : put_varint(put_varint(stored, parts.first), parts.second);
            scanner stack = scanner_of(parts.stack);
            code_address address;
            for (size_t depth = 0; depth < STORED_STACK_LIMIT && next_address(&stack, &address); depth++)
                at = put_address(at, copied_address(c, address));
            payload = (text){stored, (size_t)(at - stored)};
        } else if (kind == EVENT_LINK_TEXT && c->job->relabel) {
            payload = c->job->relabel(c->job->context, tag_site(copy->tags[i]), payload);
        }
        ztk_bytes_sized(&c->payloads, payload);
    }
    bytes old = copy->payload;
    copy->payload = c->payloads;
    c->payloads = old;
}

/* Gives the copy the stream's ids and times, and hands it over. */
static void send_copy(copier *c)
{
    batch *copy = &c->copy;
    if (c->trace->kinds & STACKED_KINDS || c->job->relabel)
        rewrite_payloads(c);
    for (uint32_t i = 0; i < copy->opening_depth; i++) {
        copy->opening[i].begin_ns = shifted(c, copy->opening[i].begin_ns);
        copy->opening[i].site = copied_site(c, copy->opening[i].site);
    }
    for (uint32_t i = 0; i < copy->count; i++) {
        copy->tags[i] = copied_tag(c, copy->tags[i]);
        copy->times_ns[i] = shifted(c, copy->times_ns[i]);
    }
    c->job->send(c->job->context, copy);
}

/* A zone's texts and values have the time of the event before them, so only a later event proves that they were written
 * before the range ended. */
static bool may_be_late(const copier *c, const batch *b, uint32_t place)
{
    event_kind kind = tag_kind(b->tags[place]);
    return (kind == EVENT_TEXT || kind == EVENT_LINK_TEXT || (kind >= EVENT_VALUE_SIGNED && kind <= EVENT_LINK)) &&
           b->times_ns[place] + 1 == map_get(&c->last_ns, b->track);
}

static void copy_events_in_range(copier *c, const batch *b)
{
    walker *w = &c->walker;
    batch *copy = &c->copy;
    uint32_t first = w->next;
    size_t first_number = w->numbers_taken;
    size_t payload_left = scanner_left(&w->payload);
    walker_begin_batch(w, copy);
    uint32_t end = first;
    while (end < b->count && b->times_ns[end] < c->job->to_ns)
        end++;
    while (end > first && may_be_late(c, b, end - 1))
        end--;
    for (event e; w->next < end;)
        walker_next(w, &e);
    ztk_batch_reserve(copy, w->next - first);
    copy->count = w->next - first;
    memcpy(copy->tags, b->tags + first, copy->count * sizeof *b->tags);
    memcpy(copy->times_ns, b->times_ns + first, copy->count * sizeof *b->times_ns);
    ztk_bytes_append(&copy->numbers, bytes_text(&b->numbers).data + first_number, w->numbers_taken - first_number);
    ztk_bytes_append(&copy->payload, bytes_text(&b->payload).data + (b->payload.size - payload_left),
                     payload_left - scanner_left(&w->payload));
    if (copy->count > 0)
        send_copy(c);
    walk_until(w, c->job->to_ns);
}

/* Of a track's blocks after the range, only the first is needed: it tells which zones were open at the range's end. */
static bool wants_block(void *context, const extent *block)
{
    return map_get(&((copier *)context)->passed, block->track) == 0;
}

/* A loss is recorded when its gap ends, which may be after the range that it began in. */
static void add_loss_across_end(copier *c)
{
    event loss;
    batch *copy = &c->copy;
    if (!walker_next(&c->walker, &loss) || loss_begins_ns(&loss) >= c->job->to_ns ||
        !ztk_batch_reserve(copy, copy->count + 1))
        return;
    uint64_t payload[2] = {event_word(&loss, 0), c->job->to_ns - loss_begins_ns(&loss)};
    copy->tags[copy->count] = tag_of(EVENT_LOST, loss.site);
    copy->times_ns[copy->count++] = c->job->to_ns;
    ztk_bytes_sized(&copy->payload, (text){(const char *)payload, sizeof payload});
}

/* Each is a batch of its own, inside those of the walker's open zones that began before it. */
static void copy_under_way(copier *c, uint32_t track, const walker *w)
{
    batch *copy = &c->copy;
    uint64_t place = map_get(&c->next_under_way, track);
    map_remove(&c->next_under_way, track);
    for (; place > 0 && place <= c->under_way.count && c->under_way.items[place - 1].track == track; place++) {
        const beginning *begun = &c->under_way.items[place - 1];
        batch_clear_events(copy);
        copy->opening_depth = 0;
        if (w)
            walker_begin_batch(w, copy);
        while (copy->opening_depth > 0 && copy->opening[copy->opening_depth - 1].begin_ns > begun->time_ns)
            copy->opening_depth--;
        for (uint32_t i = 0; i < copy->opening_depth; i++)
            copy->opening[i].child_ns = 0;
        ztk_batch_reserve(copy, 1);
        copy->track = track;
        copy->tags[0] = begun->tag;
        copy->times_ns[copy->count++] = begun->time_ns;
        ztk_bytes_append(&copy->numbers, &begun->number, sizeof begun->number);
        send_copy(c);
    }
}

static void copy_batch(void *context, const batch *b)
{
    copier *c = context;
    walker *w = &c->walker;
    walker_start(w, b);
    walk_until(w, c->job->from_ns);
    copy_under_way(c, b->track, w);
    if (w->next < b->count && b->times_ns[w->next] < c->job->to_ns)
        copy_events_in_range(c, b);
    if (w->next == b->count)
        return;
    map_set(&c->passed, b->track, 1);
    if (c->job->leaves_open)
        return;
    /* The block before may be missing, and then this one can open with zones that began after the range. */
    while (w->depth > 0 && w->stack[w->depth].begin_ns >= c->job->to_ns)
        w->depth--;
    if (w->depth > 0)
        w->stack[w->depth].child_ns = min_u64(w->stack[w->depth].child_ns, c->job->to_ns - w->stack[w->depth].begin_ns);
    walker_close_zones(w, c->job->to_ns, &c->copy);
    if (tag_kind(b->tags[w->next]) == EVENT_LOST)
        add_loss_across_end(c);
    if (c->copy.count > 0)
        send_copy(c);
}

static void note_states(void *context, const batch *b)
{
    copier *c = context;
    walker_start(&c->walker, b);
    for (event e; walker_next(&c->walker, &e) && e.time_ns < c->job->from_ns;) {
        if (e.kind == EVENT_SWITCH && switch_state(event_word(&e, 0)) != THREAD_ENDED && event_word(&e, 0) != 0)
            map_set(&c->states, e.track, event_word(&e, 0));
        else if (e.kind == EVENT_SWITCH)
            map_remove(&c->states, e.track);
    }
}

/* What a thread is doing when the range begins was said before that, perhaps long before. */
static void restate_threads(copier *c)
{
    if (c->job->from_ns <= c->trace->from_ns || c->job->from_ns > c->trace->end_ns)
        return;
    trace_visit(c->trace, &(selection){0, c->job->from_ns, KIND_BIT(EVENT_SWITCH), c->job->tracks, false},
                &(visitor){.events = note_states, .context = c});
    batch *copy = &c->copy;
    map_each (entry, &c->states) {
        batch_clear_events(copy);
        ztk_batch_reserve(copy, 1);
        copy->track = (uint32_t)entry->key;
        copy->tags[0] = tag_of(EVENT_SWITCH, 0);
        copy->times_ns[copy->count++] = c->job->from_ns;
        ztk_bytes_append(&copy->numbers, &entry->value.number, sizeof(uint64_t));
        send_copy(c);
    }
    map_free(&c->states);
}

static bool note_last_of_block(void *context, const extent *block)
{
    copier *c = context;
    if (block->last_ns < c->job->to_ns)
        map_set(&c->last_ns, block->track, block->last_ns + 1);
    return block->last_ns >= c->job->to_ns;
}

static void note_last_of_events(void *context, const batch *b)
{
    copier *c = context;
    uint32_t end = 1;
    while (end < b->count && b->times_ns[end] < c->job->to_ns)
        end++;
    map_set(&c->last_ns, b->track, b->times_ns[end - 1] + 1);
}

void copy_events(const copy_job *job)
{
    copier c = {.job = job, .trace = job->trace};
    copy_timeless_sites(&c);
    restate_threads(&c);
    if (job->stands_alone && job->to_ns <= c.trace->end_ns)
        trace_visit(c.trace, &(selection){job->from_ns, job->to_ns, KINDS_ALL_EVENTS, NULL, false},
                    &(visitor){NULL, note_last_of_block, note_last_of_events, &c});
    if (job->stands_alone && job->from_ns > 0 && job->from_ns <= c.trace->end_ns)
        find_under_way(c.trace, job->from_ns, &c.under_way);
    for (uint32_t i = c.under_way.count; i-- > 0;)
        map_set(&c.next_under_way, c.under_way.items[i].track, i + 1);
    selection from_then_on = EVERYTHING;
    from_then_on.from_ns = job->from_ns;
    from_then_on.tracks = job->tracks;
    trace_visit(c.trace, &from_then_on, &(visitor){NULL, wants_block, copy_batch, &c});
    vec_each (const beginning, begun, &c.under_way) {
        if (!job->tracks || map_get(job->tracks, begun->track))
            copy_under_way(&c, begun->track, NULL);
    }
    vec_free(&c.under_way);
    map_free(&c.next_under_way);
    map_free(&c.sites);
    vec_free(&c.bases);
    map_free(&c.passed);
    map_free(&c.last_ns);
    walker_free(&c.walker);
    ztk_batch_free(&c.copy);
    ztk_bytes_free(&c.payloads);
}

int copy_target_end(copy_target *target, recording_record recording, bool damaged, trace_writer *out)
{
    stream *s = &target->stream;
    ztk_stream_describe(s, &(meta_record){META_RECORDING, 0, .recording = recording});
    ztk_stream_flush_metadata(s);
    bool failed = s->failed;
    ztk_stream_free(s);
    map_free(&target->addresses);
    ztk_intern_free(&target->names);
    return failed ? EOVERFLOW : trace_writer_end(out, damaged ? TRACE_FROM_DAMAGED : TRACE_WHOLE_WITH_OPEN_ZONES);
}
