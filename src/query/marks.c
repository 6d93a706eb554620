#include "query/marks.h"

#include "query/blocks.h"
#include "query/events.h"

#define POINT_KINDS (KIND_BIT(EVENT_PLOT) | MESSAGE_KINDS)
#define STRETCH_KINDS (KIND_BIT(EVENT_STALL) | KIND_BIT(EVENT_LOST))

enum { NODE_GRAINS = 16, LOOK_BACK_EVENTS = 1 << 20, LOOK_BACK_BLOCKS = 2048, BLOCKS_AHEAD = 64 };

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

static void add_point(void *context, const event *e)
{
    marking *work = context;
    if (!selects_time(&work->wanted, e->time_ns))
        return;
    if (e->kind == EVENT_PLOT && isfinite(real_of_bits(event_word(e, 0))))
        add_mark(work, point_of(work, e));
    else if (MESSAGE_KINDS & KIND_BIT(e->kind))
        add_mark(work, (mark){MARK_MESSAGE, e->track, e->time_ns, e->time_ns, 1, 0, 0, 0});
}

static void add_points(void *context, const batch *b)
{
    marking *work = context;
    walker_start(&work->walker, b);
    walker_run(&work->walker, skip_zone, add_point, work);
}

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    marking *work = context;
    if ((whole->last_ns - whole->first_ns) / NODE_GRAINS > work->grain_ns)
        return true;
    tally stored = {0};
    bool by_track = false;
    bool usable = node_tally(work->trace, node, &stored, &by_track) && (by_track || !(whole->kinds & MESSAGE_KINDS));
    vec_each (tally_row *, each, &stored.rows) {
        const tally_row *row = *each;
        mark m = {MARK_MESSAGE, row->group, whole->first_ns, whole->last_ns, row->count, 0, 0, 0};
        if (usable && tag_kind(row->tag) == EVENT_PLOT && row->real.count > 0) {
            uint32_t site = plot_site(&work->trace->catalog, &work->plot_sites, tag_site(row->tag));
            add_mark(work, (mark){MARK_PLOT, site, m.begin_ns, m.end_ns, row->real.count, row->real.min, row->real.max,
                                  (double)NAN});
        } else if (usable && MESSAGE_KINDS & KIND_BIT(tag_kind(row->tag))) {
            add_mark(work, m);
        }
    }
    tally_free(&stored);
    return !usable;
}

static void add_stretch(void *context, const event *e)
{
    marking *work = context;
    if (!(STRETCH_KINDS & KIND_BIT(e->kind)))
        return;
    bool stall = e->kind == EVENT_STALL;
    uint64_t begin_ns = e->time_ns - min_u64(event_word(e, 1), e->time_ns);
    uint64_t end_ns = stall ? begin_ns + min_u64(event_word(e, 0), TIME_LIMIT_NS) : e->time_ns;
    if (end_ns >= work->wanted.from_ns && begin_ns < work->wanted.to_ns)
        add_mark(work, (mark){stall ? MARK_STALL : MARK_GAP, e->track, begin_ns, end_ns, event_word(e, 0), 0, 0, 0});
}

/* A stall or a gap is noted at one moment, which may lie outside a range that it covers. So each track's nearest block
 * on either side is read too. */
static void add_stretches(marking *work)
{
    block_list blocks = {0};
    map sides_read = {0};
    for (int after = 0; after < 2; after++) {
        selection side = {after ? work->wanted.to_ns : 0, after ? UINT64_MAX : work->wanted.to_ns, STRETCH_KINDS, NULL,
                          false};
        list_blocks(work->trace, &side, !after, &blocks);
        vec_each (const extent, block, &blocks) {
            bool outside = after || block->last_ns < work->wanted.from_ns;
            uint64_t key = (uint64_t)block->track << 1 | (uint64_t)after;
            if ((after && block->first_ns < work->wanted.to_ns) ||
                (outside && (map_get(&sides_read, key) || sides_read.count >= (size_t)BLOCKS_AHEAD << after)))
                continue;
            if (outside)
                map_set(&sides_read, key, 1);
            const batch *b = trace_read_batch(work->trace, block);
            if (b) {
                walker_start(&work->walker, b);
                walker_run(&work->walker, skip_zone, add_stretch, work);
            }
        }
    }
    map_free(&sides_read);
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

static void add_earlier_points(marking *work, uint32_t plot_count)
{
    block_list blocks = {0};
    list_blocks(work->trace, &(selection){0, work->wanted.from_ns, KIND_BIT(EVENT_PLOT), NULL, false}, true, &blocks);
    uint64_t events = 0;
    for (uint32_t i = 0; i < blocks.count && i < LOOK_BACK_BLOCKS && events < LOOK_BACK_EVENTS; i++) {
        if (work->out->count >= plot_count && all_later_than(work->out, blocks.items[i].last_ns))
            break;
        const batch *b = trace_read_batch(work->trace, &blocks.items[i]);
        if (b) {
            events += b->count;
            walker_start(&work->walker, b);
            walker_run(&work->walker, skip_zone, keep_if_latest, work);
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
    marking work = {.trace = t, .wanted = {from_ns, to_ns, POINT_KINDS, NULL, false}, .grain_ns = grain_ns, .out = out};
    if (plot_count > 0)
        add_earlier_points(&work, plot_count);
    trace_visit(t, &work.wanted, &(visitor){enter_node, NULL, add_points, &work});
    add_stretches(&work);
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
