#include "query/marks.h"

#include "platform/clock.h"
#include "query/blocks.h"
#include "query/events.h"

#define TRACK_MARK_KINDS (MESSAGE_KINDS | KIND_BIT(EVENT_STALL) | KIND_BIT(EVENT_LOST))
#define STALL_REACH_NS MILLISECONDS(10000)
#define FIRST_LOOK_BACK_NS MILLISECONDS(250)

enum { NODE_GRAINS = 16, LOOK_BACK_EVENTS = 1 << 20, BLOCK_AS_EVENTS = 256, TRACKS_LOOKED_AROUND = 64 };

typedef struct {
    trace *trace;
    selection wanted;
    uint64_t grain_ns;
    mark_list *out;
    map plot_sites;
    map places; /* one more than the place of each series' newest mark */
    walker walker;
} marking;

static uint64_t series_of(const mark *m)
{
    return (uint64_t)m->kind << 32 | m->owner;
}

static bool join(mark *into, const mark *next, uint64_t grain_ns)
{
    if (series_of(into) != series_of(next) || next->begin_ns < into->begin_ns ||
        next->end_ns - into->begin_ns > grain_ns)
        return false;
    into->last = next->end_ns >= into->end_ns ? next->last : into->last;
    into->end_ns = max_u64(into->end_ns, next->end_ns);
    into->amount += next->amount;
    into->min = fmin(into->min, next->min);
    into->max = fmax(into->max, next->max);
    return true;
}

static void add_mark(marking *work, mark m)
{
    uint64_t place = map_get(&work->places, series_of(&m));
    if (place == 0 || !join(&work->out->items[place - 1], &m, work->grain_ns)) {
        *vec_add(work->out) = m;
        map_set(&work->places, series_of(&m), work->out->count);
    }
}

static mark point_of(marking *work, const event *e)
{
    double value = real_of_bits(event_word(e, 0));
    uint32_t site = plot_site(&work->trace->catalog, &work->plot_sites, e->site);
    return (mark){MARK_PLOT, site, e->time_ns, e->time_ns, 1, value, value, value};
}

static inline void skip_zone(void *context, const finished_zone *zone)
{
    (void)context;
    (void)zone;
}

static mark_kind mark_kind_of(event_kind kind)
{
    if (kind == EVENT_STALL || kind == EVENT_LOST)
        return kind == EVENT_STALL ? MARK_STALL : MARK_GAP;
    return kind == EVENT_PLOT ? MARK_PLOT : MARK_MESSAGE;
}

static void add_event(void *context, const event *e)
{
    marking *work = context;
    if (!(work->wanted.kinds & KIND_BIT(e->kind)))
        return;
    mark m = {mark_kind_of(e->kind), e->track, e->time_ns, e->time_ns, 1, 0, 0, 0};
    if (m.kind == MARK_PLOT) {
        m = point_of(work, e);
    } else if (m.kind != MARK_MESSAGE) {
        m.amount = event_word(e, 0);
        m.begin_ns -= min_u64(event_word(e, 1), e->time_ns);
        m.end_ns = m.kind == MARK_STALL ? m.begin_ns + min_u64(m.amount, TIME_LIMIT_NS) : e->time_ns;
    }
    if (m.end_ns >= work->wanted.from_ns && m.begin_ns < work->wanted.to_ns && isfinite(m.last))
        add_mark(work, m);
}

static void add_events(void *context, const batch *b)
{
    marking *work = context;
    walker_start(&work->walker, b);
    walker_run(&work->walker, skip_zone, add_event, work);
}

static void add_row(marking *work, const tally_row *row, const extent *whole)
{
    mark m = {mark_kind_of(tag_kind(row->tag)), row->group, whole->first_ns, whole->last_ns, row->count, 0, 0, 0};
    if (m.kind == MARK_PLOT) {
        uint32_t site = plot_site(&work->trace->catalog, &work->plot_sites, tag_site(row->tag));
        m = (mark){MARK_PLOT, site, m.begin_ns, m.end_ns, row->real.count, row->real.min, row->real.max, (double)NAN};
    } else if (m.kind != MARK_MESSAGE) {
        m.amount = row->whole.total;
    }
    if (m.amount > 0)
        add_mark(work, m);
}

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    marking *work = context;
    if ((whole->last_ns - whole->first_ns) / NODE_GRAINS > work->grain_ns)
        return true;
    tally stored = {0};
    bool by_track = false;
    bool usable = node_tally(work->trace, node, &stored, &by_track) && (by_track || !(whole->kinds & TRACK_MARK_KINDS));
    vec_each (tally_row *, row, &stored.rows) {
        if (usable && work->wanted.kinds & KIND_BIT(tag_kind((*row)->tag)))
            add_row(work, *row, whole);
    }
    tally_free(&stored);
    return !usable;
}

/* A stall or a gap is noted at one moment, which may lie outside a range that it covers. So this reads each track's
 * nearest block that has one, on one side of the range. */
static void look_beside(marking *work, event_kind kind, uint64_t from_ns, uint64_t to_ns)
{
    block_list blocks = {0};
    map tracks_read = {0};
    work->wanted.kinds = KIND_BIT(kind);
    list_blocks(work->trace, &(selection){from_ns, to_ns, KIND_BIT(kind), NULL, false}, to_ns <= work->wanted.from_ns,
                &blocks);
    vec_each (const extent, block, &blocks) {
        bool outside = block->last_ns < work->wanted.from_ns || block->first_ns >= work->wanted.to_ns;
        if (!outside || map_get(&tracks_read, block->track) || tracks_read.count == TRACKS_LOOKED_AROUND)
            continue;
        map_set(&tracks_read, block->track, 1);
        const batch *b = trace_read_batch(work->trace, block);
        if (b)
            add_events(work, b);
    }
    map_free(&tracks_read);
    vec_free(&blocks);
}

static void keep_if_latest(void *context, const event *e)
{
    marking *work = context;
    if (e->kind != EVENT_PLOT || e->time_ns >= work->wanted.from_ns || !isfinite(real_of_bits(event_word(e, 0))))
        return;
    mark point = point_of(work, e);
    uint64_t place = map_get(&work->places, point.owner);
    if (place == 0) {
        *vec_add(work->out) = point;
        map_set(&work->places, point.owner, work->out->count);
    } else if (point.end_ns >= work->out->items[place - 1].end_ns) {
        work->out->items[place - 1] = point;
    }
}

static bool all_later_than(const mark_list *marks, uint64_t time_ns)
{
    vec_each (const mark, m, marks) {
        if (m->end_ns < time_ns)
            return false;
    }
    return true;
}

/* In windows that widen, since the points are nearly always close by and listing all earlier blocks is slow. */
static void add_earlier_points(marking *work, uint32_t plot_count)
{
    block_list blocks = {0};
    uint64_t effort = 0;
    selection window = {work->wanted.from_ns, 0, KIND_BIT(EVENT_PLOT), NULL, false};
    for (uint64_t width_ns = FIRST_LOOK_BACK_NS; window.from_ns > 0 && effort < LOOK_BACK_EVENTS;
         width_ns = min_u64(width_ns, TIME_LIMIT_NS / 8) * 8) {
        window.to_ns = window.from_ns;
        window.from_ns -= min_u64(width_ns, window.from_ns);
        list_blocks(work->trace, &window, true, &blocks);
        vec_each (const extent, block, &blocks) {
            if (work->out->count >= plot_count && all_later_than(work->out, block->last_ns))
                effort = LOOK_BACK_EVENTS;
            const batch *b = effort < LOOK_BACK_EVENTS ? trace_read_batch(work->trace, block) : NULL;
            if (b) {
                effort += b->count + BLOCK_AS_EVENTS;
                walker_start(&work->walker, b);
                walker_run(&work->walker, skip_zone, keep_if_latest, work);
            }
        }
    }
    vec_free(&blocks);
    map_free(&work->places);
}

static int by_series_and_time(const void *left, const void *right)
{
    const mark *a = left;
    const mark *b = right;
    return series_of(a) != series_of(b) ? COMPARE(series_of(a), series_of(b)) : COMPARE(a->begin_ns, b->begin_ns);
}

void marks_query(trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t grain_ns, uint32_t plot_count, mark_list *out)
{
    marking work = {.trace = t, .grain_ns = grain_ns, .out = out};
    work.wanted = (selection){from_ns, to_ns, KIND_BIT(EVENT_PLOT) | TRACK_MARK_KINDS, NULL, false};
    if (plot_count > 0)
        add_earlier_points(&work, plot_count);
    trace_visit(t, &work.wanted, &(visitor){enter_node, NULL, add_events, &work});
    look_beside(&work, EVENT_STALL, from_ns - min_u64(from_ns, STALL_REACH_NS), from_ns);
    look_beside(&work, EVENT_STALL, to_ns, to_ns + STALL_REACH_NS);
    look_beside(&work, EVENT_LOST, to_ns, UINT64_MAX);
    vec_sort(out, by_series_and_time);
    uint32_t kept = 0;
    vec_each (const mark, m, out) {
        if (kept == 0 || out->items[kept - 1].end_ns < from_ns || !join(&out->items[kept - 1], m, grain_ns))
            out->items[kept++] = *m;
    }
    out->count = kept;
    map_free(&work.plot_sites);
    map_free(&work.places);
    walker_free(&work.walker);
}
