#include "query/timeline/zone.h"

#include "query/scan/events.h"
#include "query/scan/tracepoints.h"
#include "query/timeline/timeline.h"

enum { SCAN_LIMIT_EVENTS = 8 << 20, NOTE_LIMIT = 200 };

typedef struct {
    trace *trace;
    zone_span zone;
    zone_details *out;
    bool ended;
    map child_places;
    bytes words;
    event_cursor cursor;
} zone_scan;

static void add_child(zone_scan *scan, const event *e)
{
    uint64_t place = map_get(&scan->child_places, e->site);
    if (place == 0) {
        *vec_add(&scan->out->children) = (zone_child){.site = e->site, .longest_begin_ns = e->begin_ns};
        map_set(&scan->child_places, e->site, place = scan->out->children.count);
    }
    zone_child *child = &scan->out->children.items[place - 1];
    child->count++;
    child->total_ns += e->time_ns - e->begin_ns;
    if (e->time_ns - e->begin_ns > child->longest_ns) {
        child->longest_ns = e->time_ns - e->begin_ns;
        child->longest_begin_ns = e->begin_ns;
    }
}

bool is_zone_note(const event *e)
{
    return e->kind == EVENT_TEXT || is_value(e) || is_tracepoint(e) || LINK_KINDS & KIND_BIT(e->kind);
}

zone_note zone_note_of(const trace *t, const event *e, bytes *words)
{
    event_kind kind = MESSAGE_KINDS & KIND_BIT(e->kind) ? EVENT_MESSAGE
                      : LINK_KINDS & KIND_BIT(e->kind)  ? EVENT_LINK
                                                        : e->kind;
    words->size = 0;
    if (kind == EVENT_MESSAGE)
        bytes_add(words, message_text(t, e));
    else if (kind == EVENT_TEXT || is_tracepoint(e))
        bytes_add(words, e->payload);
    else if (kind == EVENT_LINK)
        format_link(words, e);
    else
        format_value(words, e);
    return (zone_note){kind, e->site, e->time_ns, bytes_text(words)};
}

static void add_note(zone_scan *scan, const event *e)
{
    if (scan->out->notes.count == NOTE_LIMIT) {
        scan->out->notes_left_out++;
        return;
    }
    zone_note note = zone_note_of(scan->trace, e, &scan->words);
    note.words = arena_copy(&scan->out->texts, note.words);
    *vec_add(&scan->out->notes) = note;
}

static void add_event(zone_scan *scan, const event *e)
{
    const zone_span *zone = &scan->zone;
    const open_zone *open = &scan->cursor.walker.stack[zone->depth + 1];
    if (kind_closes(e->kind) && e->depth == zone->depth && e->begin_ns == zone->begin_ns &&
        e->time_ns == zone->end_ns) {
        scan->out->ending = e->kind;
        scan->out->self_ns = e->self_ns;
        scan->ended = true;
    }
    if (e->depth <= zone->depth || open->begin_ns != zone->begin_ns)
        return;
    bool own = e->depth == zone->depth + 1;
    if (own && kind_closes(e->kind) && kind_has_duration(e->kind))
        add_child(scan, e);
    else if (MESSAGE_KINDS & KIND_BIT(e->kind) || (own && is_zone_note(e)))
        add_note(scan, e);
}

static void read_zone(zone_scan *scan, const selection *wanted)
{
    event_cursor *c = &scan->cursor;
    cursor_open(c, scan->trace, wanted, CURSOR_AS_STORED);
    for (const extent *block; !scan->ended && (block = cursor_next_block(c));) {
        bool skip = c->effort > SCAN_LIMIT_EVENTS && block->last_ns < scan->zone.end_ns;
        scan->out->partial |= skip;
        for (const event *e; !skip && !scan->ended && (e = cursor_next_in_block(c));)
            add_event(scan, e);
    }
    cursor_close(c);
}

/* At each depth, the span that holds the zone; found from the innermost outwards. */
static bool find_stack(const span_list *spans, uint32_t depth, uint64_t begin_ns, span_list *stack)
{
    const zone_span *zone = NULL;
    vec_each (const zone_span, span, spans) {
        if (span->depth == depth && span->begin_ns == begin_ns && (!zone || span->end_ns > zone->end_ns))
            zone = span;
    }
    if (!zone)
        return false;
    vec_each (const zone_span, span, spans) {
        bool has_depth = stack->count > 0 && stack->items[stack->count - 1].depth == span->depth;
        if (span->depth < depth && span->end_ns >= zone->end_ns && !has_depth)
            *vec_add(stack) = *span;
    }
    *vec_add(stack) = *zone;
    return true;
}

void zones_at(trace *t, uint32_t track, uint64_t time_ns, span_list *out)
{
    map tracks = {0};
    map_set(&tracks, track, 1);
    timeline_spans(t, &(selection){time_ns, time_ns + 1, KINDS_ALL_EVENTS, &tracks, false}, 0, out);
    map_free(&tracks);
}

bool zone_at(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, zone_span *out)
{
    span_list spans = {0};
    span_list stack = {0};
    zones_at(t, track, begin_ns, &spans);
    bool found = find_stack(&spans, depth, begin_ns, &stack);
    if (found)
        *out = stack.items[stack.count - 1];
    vec_free(&stack);
    vec_free(&spans);
    return found;
}

uint32_t depth_of_zone(trace *t, uint32_t track, uint32_t site, uint64_t begin_ns)
{
    span_list spans = {0};
    zones_at(t, track, begin_ns, &spans);
    uint32_t depth = 0;
    for (uint32_t i = spans.count; i-- > 0;)
        depth =
            spans.items[i].begin_ns == begin_ns && spans.items[i].longest_site == site ? spans.items[i].depth : depth;
    vec_free(&spans);
    return depth;
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE(((const zone_child *)b)->total_ns, ((const zone_child *)a)->total_ns);
}

bool zone_query(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, zone_details *out)
{
    *out = (zone_details){0};
    map tracks = {0};
    map_set(&tracks, track, 1);
    span_list spans = {0};
    selection wanted = {begin_ns, begin_ns + 1, KINDS_ALL_EVENTS, &tracks, false};
    zones_at(t, track, begin_ns, &spans);
    zone_scan scan = {.trace = t, .out = out};
    if (find_stack(&spans, depth, begin_ns, &out->stack)) {
        scan.zone = out->stack.items[out->stack.count - 1];
        wanted.to_ns = scan.zone.end_ns + 1;
        read_zone(&scan, &wanted);
        vec_sort(&out->children, longest_first);
    }
    map_free(&scan.child_places);
    ztk_bytes_free(&scan.words);
    vec_free(&spans);
    map_free(&tracks);
    return scan.ended;
}

void zone_details_free(zone_details *details)
{
    vec_free(&details->stack);
    vec_free(&details->children);
    vec_free(&details->notes);
    arena_free(&details->texts);
}
