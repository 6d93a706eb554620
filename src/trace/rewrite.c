#include "trace/rewrite.h"

#include "trace/walker.h"

#include <errno.h>

#define INCOMPLETE_NOTE "made from a trace that was cut short or damaged"

enum { SYMBOLS_FULL_BYTES = 256 << 10 };

/* Copies one trace's batches into a stream, under the stream's ids. */
typedef struct {
    trace *trace;
    stream *out;
    uint64_t shift_ns; /* wraps round for a shift back */
    uint64_t from_ns, to_ns;
    map processes, tracks, sites;
    map passed; /* the tracks that have been copied to the end of the range */
    map states; /* of the system's tracks, at its start */
    walker walker;
    batch copy;
    struct copied_symbols *symbols;
    bytes payloads;
} copier;

/* What has been written of them, from all the traces. */
typedef struct copied_symbols {
    map addresses;
    intern_table names;
} copied_symbols;

bool made_from_incomplete(const trace *t)
{
    return text_equal(t->catalog.recording.note, text_of(INCOMPLETE_NOTE));
}

static void copy_sites(copier *c)
{
    vec_each (const meta_record, record, &c->trace->catalog.sites.records) {
        site_record site = record->site;
        if (site.base != SITE_UNKNOWN)
            site = (site_record){.kind = site.kind, .base = map_get(&c->sites, site.base), .name = site.name};
        uint32_t id = ztk_stream_site(c->out, &site);
        if (id != SITE_UNKNOWN)
            map_set(&c->sites, record->id, id);
    }
}

static void copy_processes(copier *c)
{
    vec_each (const meta_record, record, &c->trace->catalog.processes.records) {
        meta_record copy = *record;
        copy.id = ztk_stream_new_process(c->out);
        copy.process.start_ns += c->shift_ns;
        copy.process.joined_late |= c->trace->from_ns != c->trace->start_ns;
        if (copy.id != 0)
            map_set(&c->processes, record->id, copy.id);
        ztk_stream_describe(c->out, &copy);
    }
}

/* Only tracks that have events are carried over. */
static uint32_t copied_track(copier *c, uint32_t track)
{
    uint32_t id = (uint32_t)map_get(&c->tracks, track);
    if (id != 0)
        return id;
    meta_record copy = {META_TRACK, ztk_stream_new_track(c->out), .track = *catalog_track(&c->trace->catalog, track)};
    copy.track.process = map_get(&c->processes, copy.track.process);
    ztk_stream_describe(c->out, &copy);
    if (copy.id != 0)
        map_set(&c->tracks, track, copy.id);
    return copy.id;
}

static uint32_t copied_tag(const copier *c, uint32_t tag)
{
    if (tag_site(tag) == SITE_UNKNOWN || tag_kind(tag) == EVENT_LOST)
        return tag;
    return tag_of(tag_kind(tag), (uint32_t)map_get(&c->sites, tag_site(tag)));
}

/* A zone that began before the trace did can fall before 1970, where the format has no times. */
static uint64_t shifted(const copier *c, uint64_t time_ns)
{
    return time_ns + c->shift_ns < TIME_LIMIT_NS ? time_ns + c->shift_ns : 0;
}

static void walk_until(walker *w, uint64_t time_ns)
{
    for (event e; w->next < w->batch->count && w->batch->times_ns[w->next] < time_ns;)
        walker_next(w, &e);
}

/* Only the symbols of addresses that are still in the trace are carried over. */
static code_address copied_address(const copier *c, code_address address)
{
    code_address copy = address_of((uint32_t)map_get(&c->sites, address_module(address)), address);
    const symbol *known =
        map_get(&c->symbols->addresses, copy) ? NULL : symbol_store_find(&c->trace->catalog.symbols, address);
    if (known) {
        map_set(&c->symbols->addresses, copy, 1);
        symbol_encode(&c->out->pending, &c->symbols->names, copy, known);
        if (c->out->pending.size >= SYMBOLS_FULL_BYTES)
            ztk_stream_flush_metadata(c->out);
    }
    return copy;
}

/* A stack names its modules by their sites. */
static void renumber_stacks(copier *c)
{
    batch *copy = &c->copy;
    scanner in = scanner_of(bytes_text(&copy->payload));
    c->payloads.size = 0;
    for (uint32_t i = 0; i < copy->count; i++) {
        event_kind kind = tag_kind(copy->tags[i]);
        if (kind < EVENT_FIRST_SIZED)
            continue;
        text payload = ztk_scan_sized(&in);
        char stored[2 * VARINT_MAX_BYTES + STACK_LIMIT * STORED_ADDRESS_MAX_BYTES];
        if (kind_has_stack(kind)) {
            stacked_payload parts = split_stacked(kind, payload);
            char *at = kind == EVENT_STACK ? stored : put_varint(put_varint(stored, parts.first), parts.second);
            scanner stack = scanner_of(parts.stack);
            code_address address;
            for (size_t depth = 0; depth < STACK_LIMIT && next_address(&stack, &address); depth++)
                at = put_address(at, copied_address(c, address));
            payload = (text){stored, (size_t)(at - stored)};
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
    copy->track = copied_track(c, copy->track);
    if (c->trace->kinds & STACKED_KINDS)
        renumber_stacks(c);
    for (uint32_t i = 0; i < copy->opening_depth; i++) {
        copy->opening[i].begin_ns = shifted(c, copy->opening[i].begin_ns);
        copy->opening[i].site = (uint32_t)map_get(&c->sites, copy->opening[i].site);
    }
    for (uint32_t i = 0; i < copy->count; i++) {
        copy->tags[i] = copied_tag(c, copy->tags[i]);
        copy->times_ns[i] = shifted(c, copy->times_ns[i]);
    }
    ztk_stream_events(c->out, copy);
}

static void copy_events_in_range(copier *c, const batch *b)
{
    walker *w = &c->walker;
    batch *copy = &c->copy;
    uint32_t first = w->next;
    size_t first_number = w->numbers_taken;
    size_t payload_left = scanner_left(&w->payload);
    walker_begin_batch(w, copy);
    walk_until(w, c->to_ns);
    ztk_batch_reserve(copy, w->next - first);
    copy->count = w->next - first;
    memcpy(copy->tags, b->tags + first, copy->count * sizeof *b->tags);
    memcpy(copy->times_ns, b->times_ns + first, copy->count * sizeof *b->times_ns);
    ztk_bytes_append(&copy->numbers, bytes_text(&b->numbers).data + first_number, w->numbers_taken - first_number);
    ztk_bytes_append(&copy->payload, bytes_text(&b->payload).data + (b->payload.size - payload_left),
                     payload_left - scanner_left(&w->payload));
    send_copy(c);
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
    if (!walker_next(&c->walker, &loss) || loss_begins_ns(&loss) >= c->to_ns ||
        !ztk_batch_reserve(copy, copy->count + 1))
        return;
    uint64_t payload[2] = {event_word(&loss, 0), c->to_ns - loss_begins_ns(&loss)};
    copy->tags[copy->count] = tag_of(EVENT_LOST, loss.site);
    copy->times_ns[copy->count++] = c->to_ns;
    ztk_bytes_sized(&copy->payload, (text){(const char *)payload, sizeof payload});
}

static void copy_batch(void *context, const batch *b)
{
    copier *c = context;
    walker *w = &c->walker;
    walker_start(w, b);
    walk_until(w, c->from_ns);
    if (w->next < b->count && b->times_ns[w->next] < c->to_ns)
        copy_events_in_range(c, b);
    if (w->next == b->count)
        return;
    map_set(&c->passed, b->track, 1);
    /* The block before may be missing, and then this one can open with zones that began after the range. */
    while (w->depth > 0 && w->stack[w->depth].begin_ns >= c->to_ns)
        w->depth--;
    if (w->depth > 0)
        w->stack[w->depth].child_ns = min_u64(w->stack[w->depth].child_ns, c->to_ns - w->stack[w->depth].begin_ns);
    walker_close_zones(w, c->to_ns, &c->copy);
    if (tag_kind(b->tags[w->next]) == EVENT_LOST)
        add_loss_across_end(c);
    if (c->copy.count > 0)
        send_copy(c);
}

static void note_states(void *context, const batch *b)
{
    copier *c = context;
    walker_start(&c->walker, b);
    for (event e; walker_next(&c->walker, &e) && e.time_ns < c->from_ns;) {
        if (e.kind == EVENT_SWITCH && switch_state(event_word(&e, 0)) != THREAD_ENDED && event_word(&e, 0) != 0)
            map_set(&c->states, e.track, event_word(&e, 0));
        else if (e.kind == EVENT_SWITCH)
            map_remove(&c->states, e.track);
    }
}

/* What a thread is doing when the range begins was said before that, perhaps long before. */
static void restate_threads(copier *c)
{
    if (c->from_ns <= c->trace->from_ns || c->from_ns > c->trace->end_ns)
        return;
    trace_visit(c->trace, &(selection){0, c->from_ns, KIND_BIT(EVENT_SWITCH), NULL, false},
                &(visitor){.events = note_states, .context = c});
    batch *copy = &c->copy;
    map_each (entry, &c->states) {
        batch_clear_events(copy);
        ztk_batch_reserve(copy, 1);
        copy->track = (uint32_t)entry->key;
        copy->tags[0] = tag_of(EVENT_SWITCH, 0);
        copy->times_ns[copy->count++] = c->from_ns;
        ztk_bytes_append(&copy->numbers, &entry->value.number, sizeof(uint64_t));
        send_copy(c);
    }
    map_free(&c->states);
}

static void copy_trace(copier c)
{
    copy_sites(&c);
    copy_processes(&c);
    restate_threads(&c);
    selection from_then_on = EVERYTHING;
    from_then_on.from_ns = c.from_ns;
    trace_visit(c.trace, &from_then_on, &(visitor){NULL, wants_block, copy_batch, &c});
    map_free(&c.processes);
    map_free(&c.tracks);
    map_free(&c.sites);
    map_free(&c.passed);
    walker_free(&c.walker);
    ztk_batch_free(&c.copy);
    ztk_bytes_free(&c.payloads);
}

static int finish(stream *s, copied_symbols *symbols, recording_record recording, bool damaged, trace_writer *out)
{
    ztk_stream_describe(s, &(meta_record){META_RECORDING, 0, .recording = recording});
    ztk_stream_flush_metadata(s);
    bool failed = s->failed;
    ztk_stream_free(s);
    map_free(&symbols->addresses);
    ztk_intern_free(&symbols->names);
    return failed ? EOVERFLOW : trace_writer_end(out, damaged ? TRACE_FROM_DAMAGED : TRACE_WHOLE_WITH_OPEN_ZONES);
}

int trace_trim(trace *t, uint64_t from_ns, uint64_t to_ns, trace_writer *out)
{
    stream s = {.sink = trace_writer_sink(out)};
    copied_symbols symbols = {0};
    copy_trace((copier){.trace = t, .out = &s, .symbols = &symbols, .from_ns = from_ns, .to_ns = to_ns});
    recording_record recording = t->catalog.recording;
    recording.start_ns = t->start_ns;
    recording.end_ns = min_u64(t->end_ns, to_ns);
    recording.from_ns = min_u64(max_u64(t->from_ns, from_ns), recording.end_ns);
    if (t->file.damage.count > 0 || (!t->clean_end && to_ns > t->end_ns))
        recording.note = text_of(INCOMPLETE_NOTE);
    return finish(&s, &symbols, recording, t->file.damage.count > 0, out);
}

static uint64_t shift_to_wall(const merge_input *input)
{
    return input->trace->catalog.recording.start_wall_ns - input->trace->start_ns + (uint64_t)input->offset_ns;
}

bool trace_can_merge(const merge_input *input)
{
    const trace *t = input->trace;
    uint64_t shift_ns = shift_to_wall(input);
    return t->catalog.has_recording && min_u64(t->from_ns, t->start_ns) + shift_ns < TIME_LIMIT_NS &&
           max_u64(t->end_ns, t->start_ns) + shift_ns < TIME_LIMIT_NS;
}

int trace_merge(const merge_input *inputs, size_t count, trace_writer *out)
{
    stream s = {.sink = trace_writer_sink(out)};
    copied_symbols symbols = {0};
    recording_record recording = {.start_ns = UINT64_MAX};
    bool damaged = false;
    for (size_t i = 0; i < count; i++) {
        trace *t = inputs[i].trace;
        uint64_t shift_ns = shift_to_wall(&inputs[i]);
        copy_trace((copier){.trace = t, .out = &s, .symbols = &symbols, .shift_ns = shift_ns, .to_ns = UINT64_MAX});
        recording.start_ns = recording.start_wall_ns = min_u64(recording.start_ns, t->from_ns + shift_ns);
        damaged |= t->file.damage.count > 0;
        recording.end_ns = max_u64(recording.end_ns, t->end_ns + shift_ns);
        if (!trace_complete(t) || made_from_incomplete(t))
            recording.note = text_of(INCOMPLETE_NOTE);
    }
    return finish(&s, &symbols, recording, damaged, out);
}
