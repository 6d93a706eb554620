#include "trace/index/summary.h"

#include "platform/cpu.h"

/* A track's time is cut into slices, and no span of several zones is wider than a slice. So a view in which one is too
 * wide has at most about EVENTS_PER_SLICE events to decode for each pixel, whatever the zones' depths and lengths. */
enum { EVENTS_PER_SLICE = 2048, MOST_SLICES = 256, BLOCK_AS_EVENTS = 256 };

/* Each level up has at least four times the events in a slice, or with many threads it would only repeat the one below.
 */
static uint64_t grain_of(const track_load *load, uint32_t level)
{
    uint64_t weight = (load->events >> min_u64(2 * (uint64_t)level, 63)) + load->blocks * BLOCK_AS_EVENTS;
    return (load->last_ns - load->first_ns) / min_u64(max_u64(weight / EVENTS_PER_SLICE, 1), MOST_SLICES);
}

static uint64_t track_grain(void *context, uint32_t track)
{
    const summary *s = context;
    return grain_of(&s->tracks.items[map_get(&s->track_places, track) - 1], s->level);
}

static void add_load(summary *s, track_load load)
{
    uint64_t place = map_get(&s->track_places, load.track);
    if (place == 0) {
        *vec_add(&s->tracks) = load;
        map_set(&s->track_places, load.track, s->tracks.count);
        return;
    }
    track_load *sum = &s->tracks.items[place - 1];
    *sum = (track_load){load.track, sum->events + load.events, sum->blocks + load.blocks,
                        min_u64(sum->first_ns, load.first_ns), max_u64(sum->last_ns, load.last_ns)};
}

static void keep_within_bounds(summary *s)
{
    s->spans_given_up |= s->spans.count > SPAN_LIMIT || s->tracks.count > SPAN_LIMIT;
    s->marks_given_up |= s->spans_given_up || s->marks.count > MARK_RUN_LIMIT;
    if (s->marks_given_up)
        vec_free(&s->marks);
    if (s->spans_given_up) {
        vec_free(&s->spans);
        vec_free(&s->tracks);
        map_free(&s->track_places);
    }
}

typedef struct {
    tally *tally;
    uint32_t group;
    span_maker *spans;
    mark_run_maker *marks;
    batch_facts *facts;
} summarising;

static inline __attribute__((always_inline)) void add_zone(void *context, const finished_zone *zone)
{
    const summarising *work = context;
    row_add_duration(tally_row_for(work->tally, work->group, tag_of(EVENT_END, zone->site)), zone->duration_ns,
                     zone->self_ns);
    span_maker_add(work->spans, zone);
}

static inline __attribute__((always_inline)) void add_zones(void *context, const finished_zone *zones, size_t count)
{
    const summarising *work = context;
    tally_add_zones(work->tally, work->group, zones, count);
    for (size_t i = 0; i < count; i++)
        span_maker_add(work->spans, &zones[i]);
}

static inline __attribute__((always_inline)) void add_other(void *context, const event *e)
{
    const summarising *work = context;
    row_add_event(tally_row_for(work->tally, work->group, tag_of(e->kind, e->site)), e);
    batch_facts *facts = work->facts;
    if (MARK_RUN_KINDS & KIND_BIT(e->kind))
        mark_run_maker_add(work->marks, e);
    if (e->kind < EVENT_FIRST_NUMBER) {
        event copy = *e; /* so that the caller's own can stay in registers */
        span_maker_add_event(work->spans, &copy);
        facts->unfinished += e->kind == EVENT_END_UNFINISHED;
        facts->zones -= kind_closes(e->kind);
        facts->problems += e->kind == EVENT_PROBLEM;
    } else if (e->kind == EVENT_LOST || e->kind == EVENT_STALL) {
        *(e->kind == EVENT_LOST ? &facts->lost : &facts->stall_ns) += event_word(e, 0);
    }
}

static void walk_portably(walker *w, summarising work)
{
    walker_run_in_bulk(w, add_zones, add_zone, add_other, &work);
}

#if defined(__x86_64__)
__attribute__((target("bmi,bmi2,lzcnt"))) static void walk_with_bit_instructions(walker *w, summarising work)
{
    walker_run_in_bulk(w, add_zones, add_zone, add_other, &work);
}
#endif

static void walk(walker *w, summarising work)
{
#if defined(__x86_64__)
    if (ztk_cpu_has(CPU_BIT_INSTRUCTIONS)) {
        walk_with_bit_instructions(w, work);
        return;
    }
#endif
    walk_portably(w, work);
}

void summarise_batch(summariser *tools, const batch *b, statistics *counted, batch_summary *out)
{
    out->load = (track_load){b->track, b->count, 1, b->times_ns[0], b->times_ns[b->count - 1]};
    out->facts = (batch_facts){.reach_ns = b->times_ns[0]};
    out->spans.count = out->marks.count = 0;
    span_maker_start(&tools->spans, b->track, grain_of(&out->load, 0), &out->spans);
    mark_run_maker_start(&tools->marks, grain_of(&out->load, 0), &out->marks);
    walker_start(&tools->walker, b);
    walk(&tools->walker,
         (summarising){&counted->tally, counted->folded ? 0 : b->track, &tools->spans, &tools->marks, &out->facts});
    span_maker_finish(&tools->spans);
    vec_each (const zone_span, span, &out->spans) {
        out->facts.reach_ns = min_u64(out->facts.reach_ns, span->begin_ns);
        out->facts.zones += span->count;
    }
    if (out->facts.zones > 0)
        tally_add_recursion(&counted->tally, &tools->recursion, b, counted->folded ? 0 : b->track, 0, UINT64_MAX);
    statistics_keep_within_bounds(counted);
}

static void add_spans_and_marks(summary *s, const span_list *spans, const mark_run_list *marks)
{
    vec_each (const zone_span, span, spans)
        *vec_add(&s->spans) = *span;
    vec_each (const mark_run, run, marks)
        *vec_add(&s->marks) = *run;
    keep_within_bounds(s);
}

void summary_add(summary *s, const batch_summary *added)
{
    s->events += added->load.events;
    add_load(s, added->load);
    add_spans_and_marks(s, &added->spans, &added->marks);
}

bool summary_encode_timeline(summary *s, bytes *out, size_t budget)
{
    if (s->spans_given_up)
        return false;
    spans_sort(&s->spans);
    mark_runs_sort(&s->marks);
    if (s->level > 0) {
        spans_coarsen(&s->spans, track_grain, s);
        mark_runs_coarsen(&s->marks, track_grain, s);
    }
    out->size = 0;
    spans_encode(out, &s->spans);
    return out->size <= budget;
}

bool summary_encode_marks(const summary *s, bytes *out, size_t budget)
{
    out->size = 0;
    mark_runs_encode(out, &s->marks);
    return s->marks.count > 0 && out->size <= budget;
}

void summary_pass_up(summary *parent, summary *child)
{
    parent->level = child->level + 1;
    parent->events += child->events;
    parent->marks_given_up |= child->marks_given_up;
    parent->spans_given_up |= child->spans_given_up;
    vec_each (const track_load, load, &child->tracks)
        add_load(parent, *load);
    add_spans_and_marks(parent, &child->spans, &child->marks);
    summary_free(child);
}

void summary_free(summary *s)
{
    vec_free(&s->marks);
    vec_free(&s->spans);
    vec_free(&s->tracks);
    map_free(&s->track_places);
    memset(s, 0, sizeof *s);
}

void summariser_free(summariser *tools)
{
    walker_free(&tools->walker);
    recursion_finder_free(&tools->recursion);
    span_maker_free(&tools->spans);
    mark_run_maker_free(&tools->marks);
}
