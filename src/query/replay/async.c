#include "query/replay/async.h"

#include "format/intern.h"
#include "format/problems.h"
#include "query/scan/range.h"

/* One half of a span. It is the end if that came first, as it can from another thread in the same tick of the clock. */
typedef struct {
    event half;
    uint64_t id;
    bytes notes;
} open_span;

typedef struct {
    trace *trace;
    const selection *wanted;
    finding_list *found;
    event_handler *handle;
    void *context;
    bool events_were_lost, with_flagged;
    intern_table names;
    map scopes; /* for each process and name, a map from ids to open spans */
} pairing;

static map *open_spans_for(pairing *p, const event *e)
{
    const catalog *c = &p->trace->catalog;
    uint64_t scope = catalog_track(c, e->track)->process << 32 | ztk_intern(&p->names, catalog_site(c, e->site)->name);
    map *open = map_find(&p->scopes, scope);
    if (!open)
        map_put(&p->scopes, scope, open = NEW(map));
    return open;
}

static void hand_on(const pairing *p, const event *begin, const open_span *open, event_kind how, uint64_t end_ns)
{
    event span = *begin;
    span.kind = how;
    span.begin_ns = begin->time_ns;
    span.time_ns = max_u64(end_ns, begin->time_ns);
    span.self_ns = span.time_ns - span.begin_ns;
    span.payload = (text){(const char *)&open->id, sizeof open->id};
    const selection *s = p->wanted;
    if (selects_track(s, span.track) && span.time_ns >= s->from_ns &&
        (s->overlapping ? span.begin_ns : span.time_ns) < s->to_ns)
        p->handle(p->context, &span, bytes_text(&open->notes));
}

static void give_up_on(const pairing *p, open_span *open, const event *again)
{
    const event *half = &open->half;
    if (half->kind == EVENT_SPAN_BEGIN && !again)
        hand_on(p, half, open, EVENT_END_UNFINISHED, p->trace->end_ns);
    else if (p->found && knows_whole_history(p->trace, half->track, p->events_were_lost))
        add_finding(p->found,
                    half->kind == EVENT_SPAN_BEGIN ? PROBLEM_SPAN_BEGUN_TWICE : PROBLEM_SPAN_END_WITHOUT_BEGIN,
                    half->site);
    if (half->kind == EVENT_SPAN_BEGIN && again && p->with_flagged)
        hand_on(p, half, open, EVENT_END_SKIPPED, again->time_ns);
    ztk_bytes_free(&open->notes);
}

static void take_half(void *context, const event *e, text unused)
{
    (void)unused;
    pairing *p = context;
    map *spans = open_spans_for(p, e);
    uint64_t id = event_word(e, 0);
    open_span *open = map_find(spans, id);
    if (e->kind == EVENT_SPAN_TEXT) {
        if (open && e->payload.size >= sizeof id && open->notes.size < NOTES_LIMIT_BYTES) {
            ztk_bytes_varint(&open->notes, tag_of(EVENT_TEXT, SITE_UNKNOWN));
            ztk_bytes_sized(&open->notes, (text){e->payload.data + sizeof id, e->payload.size - sizeof id});
        }
        return;
    }
    bool ends = open && open->half.kind == EVENT_SPAN_BEGIN && e->kind == EVENT_SPAN_END;
    bool ended_early = open && open->half.kind == EVENT_SPAN_END && e->kind == EVENT_SPAN_BEGIN &&
                       open->half.track != e->track && e->time_ns - open->half.time_ns <= SAME_MOMENT_NS;
    if (ends || ended_early) {
        hand_on(p, ends ? &open->half : e, open, EVENT_END, e->time_ns);
        ztk_bytes_free(&open->notes);
        map_remove(spans, id);
        free(open);
        return;
    }
    if (open)
        give_up_on(p, open, e);
    else
        map_put(spans, id, open = NEW(open_span));
    *open = (open_span){*e, id, {0}};
}

void each_span(trace *t, const selection *wanted, finding_list *found, event_handler *handle, void *context)
{
    pairing p = {t,      wanted,  found,
                 handle, context, .events_were_lost = found && caveats_of_range(t, &EVERYTHING).lost_events > 0};
    p.with_flagged = wanted->kinds == SPANS_WITH_FLAGGED;
    selection halves = EVERYTHING;
    halves.kinds = SPAN_KINDS | KIND_BIT(EVENT_SPAN_TEXT);
    each_event_in_order(t, &halves, take_half, &p);
    map_each (scope, &p.scopes) {
        map *spans = scope->value.pointer;
        map_each (entry, spans) {
            give_up_on(&p, entry->value.pointer, NULL);
            free(entry->value.pointer);
        }
        map_free(spans);
        free(spans);
    }
    map_free(&p.scopes);
    ztk_intern_free(&p.names);
}
