#include "trace/summary.h"

#include "platform/cpu.h"
#include "trace/node.h"

/* A track's time is cut into slices, and no span of several zones is wider than a slice. So a view in which one is too
 * wide has at most about EVENTS_PER_SLICE events to decode for each pixel, whatever the zones' depths and lengths. */
enum { EVENTS_PER_SLICE = 2048, MOST_SLICES = 256, BLOCK_AS_EVENTS = 256 };

enum { FOLD_ABOVE_BYTES = 2 << 20, GIVE_UP_ABOVE_BYTES = 6 << 20 };

typedef struct track_load {
    uint32_t track;
    uint64_t weight; /* the work of decoding it, in events */
    uint64_t first_ns, last_ns;
} track_load;

static uint64_t grain_of(const track_load *load)
{
    return (load->last_ns - load->first_ns) / min_u64(max_u64(load->weight / EVENTS_PER_SLICE, 1), MOST_SLICES);
}

static uint64_t track_grain(void *context, uint32_t track)
{
    const summary *s = context;
    return grain_of(&s->tracks.items[map_get(&s->track_places, track) - 1]);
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
    *sum = (track_load){load.track, sum->weight + load.weight, min_u64(sum->first_ns, load.first_ns),
                        max_u64(sum->last_ns, load.last_ns)};
}

static void fold_tracks(summary *s)
{
    tally folded = {0};
    tally_merge(&folded, &s->tally, false);
    tally_free(&s->tally);
    s->tally = folded;
    s->tracks_folded = true;
}

static void keep_within_bounds(summary *s)
{
    if (!s->tracks_folded && tally_memory(&s->tally) > FOLD_ABOVE_BYTES)
        fold_tracks(s);
    s->tally_given_up |= s->tracks_folded && tally_memory(&s->tally) > GIVE_UP_ABOVE_BYTES;
    if (s->tally_given_up)
        tally_free(&s->tally);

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
    walker_run_without_texts(w, add_zone, add_other, &work);
}

#if defined(__x86_64__)
__attribute__((target("bmi,bmi2,lzcnt"))) static void walk_with_bit_instructions(walker *w, summarising work)
{
    walker_run_without_texts(w, add_zone, add_other, &work);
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

batch_facts summary_add_batch(summary *s, summariser *tools, const batch *b)
{
    track_load load = {b->track, b->count, b->times_ns[0], b->times_ns[b->count - 1]};
    batch_facts facts = {.reach_ns = load.first_ns};
    uint32_t first_span = s->spans.count;
    uint32_t rows_before = s->tally.rows.count;
    span_maker_start(&tools->spans, b->track, grain_of(&load), &s->spans);
    mark_run_maker_start(&tools->marks, grain_of(&load), &s->marks);
    walker_start(&tools->walker, b);
    walk(&tools->walker,
         (summarising){&s->tally, s->tracks_folded ? 0 : b->track, &tools->spans, &tools->marks, &facts});
    span_maker_finish(&tools->spans);

    for (uint32_t i = first_span; i < s->spans.count; i++) {
        facts.reach_ns = min_u64(facts.reach_ns, s->spans.items[i].begin_ns);
        facts.zones += s->spans.items[i].count;
    }
    s->events += b->count;
    load.weight += BLOCK_AS_EVENTS;
    add_load(s, load);
    /* Measuring takes a look at every row, so a batch that is small beside the tally goes unmeasured. */
    if (b->count >= rows_before / 8 || s->tally.rows.count / 1024 != rows_before / 1024 ||
        s->spans.count > SPAN_LIMIT || s->marks.count > MARK_RUN_LIMIT)
        keep_within_bounds(s);
    return facts;
}

static bool encode_tally(bytes *out, const tally *t, uint64_t grouping, size_t budget)
{
    out->size = 0;
    ztk_bytes_varint(out, grouping);
    tally_encode(out, t);
    return out->size <= budget;
}

bool summary_encode_statistics(summary *s, bytes *out, size_t budget)
{
    keep_within_bounds(s);
    if (s->tally_given_up)
        return false;
    if (!s->tracks_folded && encode_tally(out, &s->tally, STATISTICS_BY_TRACK, budget))
        return true;
    tally folded = {0};
    tally_merge(&folded, &s->tally, false);
    bool fits = encode_tally(out, &folded, STATISTICS_ALL_TRACKS, budget);
    tally_free(&folded);
    return fits;
}

bool summary_encode_timeline(summary *s, bytes *out, size_t budget, bool coarsen)
{
    keep_within_bounds(s);
    if (s->spans_given_up)
        return false;
    spans_sort(&s->spans);
    mark_runs_sort(&s->marks);
    if (coarsen) {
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
    parent->marks_given_up |= child->marks_given_up;
    parent->events += child->events;
    parent->tally_given_up |= child->tally_given_up;
    parent->spans_given_up |= child->spans_given_up;
    if (child->tracks_folded && !parent->tracks_folded)
        fold_tracks(parent);
    tally_merge(&parent->tally, &child->tally, !parent->tracks_folded);
    vec_each (const zone_span, span, &child->spans)
        *vec_add(&parent->spans) = *span;
    vec_each (const mark_run, run, &child->marks)
        *vec_add(&parent->marks) = *run;
    vec_each (const track_load, load, &child->tracks)
        add_load(parent, *load);
    keep_within_bounds(parent);
    summary_free(child);
}

void summary_free(summary *s)
{
    tally_free(&s->tally);
    vec_free(&s->marks);
    vec_free(&s->spans);
    vec_free(&s->tracks);
    map_free(&s->track_places);
    memset(s, 0, sizeof *s);
}

void summariser_free(summariser *tools)
{
    walker_free(&tools->walker);
    span_maker_free(&tools->spans);
    mark_run_maker_free(&tools->marks);
}
