#include "query/timeline/marks.h"

#include "platform/clock.h"
#include "query/scan/events.h"

#define STALL_REACH_NS MILLISECONDS(10000)

enum { LOOK_BESIDE_EVENTS = 1 << 20, BLOCK_AS_EVENTS = 256, TRACKS_LOOKED_AROUND = 64, CROWD_EVENTS = 512 };

typedef enum { BEFORE, AFTER, SIDE_COUNT } side;

typedef struct {
    trace *trace;
    uint64_t from_ns, to_ns, grain_ns;
    uint32_t plot_count;
    mark_list *out;
    mark_list nearest[SIDE_COUNT]; /* of each plot, outside the range */
    map nearest_places[SIDE_COUNT];
    block_list beside[SIDE_COUNT]; /* outside the range, with kinds that the index did not answer for */
    site_groups plot_sites;
    map settled_until;    /* for a track, the offset of the last node whose runs were fine enough for it */
    uint64_t known_until; /* the offset of the last node of level 0 that had runs */
    mark_run_list runs;
    mark_run_maker maker;
    walker walker;
} marking;

static bool touches(const marking *work, uint64_t begin_ns, uint64_t end_ns)
{
    return end_ns >= work->from_ns && begin_ns < work->to_ns;
}

static mark mark_of(marking *work, const mark_run *run)
{
    switch (tag_kind(run->tag)) {
    case EVENT_PLOT:
        return (mark){MARK_PLOT, plot_site(&work->trace->catalog, &work->plot_sites, tag_site(run->tag)), *run};
    case EVENT_STALL:
        return (mark){MARK_STALL, run->track, *run};
    case EVENT_LOST:
        return (mark){MARK_GAP, run->track, *run};
    case EVENT_TRACEPOINT:
        return (mark){MARK_TRACEPOINT, run->track, *run};
    case EVENT_SAMPLE:
        return (mark){MARK_SAMPLE, run->track, *run};
    case EVENT_CRASH:
        return (mark){MARK_CRASH, run->track, *run};
    default:
        return (mark){MARK_MESSAGE, run->track, *run};
    }
}

static void keep_if_nearest(marking *work, const mark_run *run)
{
    if (tag_kind(run->tag) != EVENT_PLOT || work->plot_count == 0)
        return;
    mark m = mark_of(work, run);
    side s = run->end_ns < work->from_ns ? BEFORE : AFTER;
    uint64_t place = map_get(&work->nearest_places[s], m.owner);
    if (place == 0) {
        *vec_add(&work->nearest[s]) = m;
        map_set(&work->nearest_places[s], m.owner, work->nearest[s].count);
        return;
    }
    mark *kept = &work->nearest[s].items[place - 1];
    if (s == BEFORE ? run->end_ns >= kept->run.end_ns : run->begin_ns <= kept->run.begin_ns)
        *kept = m;
}

static bool is_fine(const marking *work, const mark_run *run)
{
    bool crowded = run->count >= CROWD_EVENTS || tag_kind(run->tag) == EVENT_STALL;
    return run->count == 1 || (run->end_ns - run->begin_ns) >> crowded <= work->grain_ns;
}

/* Takes the runs that touch the range only if all of them are fine enough. */
static bool take_runs(marking *work, const mark_run *run, const mark_run *end)
{
    uint32_t before = work->out->count;
    bool fine = true;
    for (; run < end; run++) {
        if (!touches(work, run->begin_ns, run->end_ns))
            keep_if_nearest(work, run);
        else if ((fine &= is_fine(work, run)))
            *vec_add(work->out) = mark_of(work, run);
    }
    work->out->count = fine ? work->out->count : before;
    return fine;
}

/* A stall or a gap is noted at one moment, which may lie outside a range that it covers. */
static kind_set kinds_beside(const marking *work, const extent *e)
{
    bool after = e->first_ns >= work->to_ns;
    bool near = (after ? e->first_ns - work->to_ns : work->from_ns - e->last_ns) < STALL_REACH_NS;
    return e->kinds & ((work->plot_count ? KIND_BIT(EVENT_PLOT) : 0) | (near ? KIND_BIT(EVENT_STALL) : 0) |
                       (after ? KIND_BIT(EVENT_LOST) : 0));
}

static bool read_runs(marking *work, uint64_t offset)
{
    trace_file *f = &work->trace->file;
    block_header header;
    columns body;
    work->runs.count = 0;
    if (offset == 0 || !trace_file_read(f, offset, BLOCK_TIMELINE, &header, &body) || body.count < 2)
        return false;
    scanner in = scanner_of(body.column[1]);
    if (!mark_runs_decode(&in, &work->runs))
        trace_file_note_damage(f, offset);
    return !in.failed;
}

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    marking *work = context;
    if (!touches(work, whole->first_ns, whole->last_ns) && !kinds_beside(work, whole))
        return false;
    if (!read_runs(work, node->timeline))
        return true;
    work->known_until = node->level == 0 ? whole->offset : work->known_until;
    bool go_down = false;
    const mark_run *runs = work->runs.items;
    for (uint32_t first = 0, end = 0; first < work->runs.count; first = end) {
        uint32_t track = runs[first].track;
        while (end < work->runs.count && runs[end].track == track)
            end++;
        if (map_get(&work->settled_until, track) >= whole->offset)
            continue;
        if (take_runs(work, runs + first, runs + end))
            map_set(&work->settled_until, track, whole->offset);
        else
            go_down = true;
    }
    return go_down;
}

static bool enter_block(void *context, const extent *block)
{
    marking *work = context;
    if (map_get(&work->settled_until, block->track) >= block->offset)
        return false;
    if (touches(work, block->first_ns, block->last_ns))
        return true;
    extent beside = *block;
    beside.kinds = kinds_beside(work, block) & ~(block->offset < work->known_until ? KIND_BIT(EVENT_PLOT) : 0);
    if (beside.kinds)
        *vec_add(&work->beside[block->first_ns >= work->to_ns]) = beside;
    return false;
}

static inline void skip_zone(void *context, const finished_zone *zone)
{
    (void)context;
    (void)zone;
}

static inline void add_event(void *context, const event *e)
{
    if (MARK_RUN_KINDS & KIND_BIT(e->kind))
        mark_run_maker_add(&((marking *)context)->maker, e);
}

static void add_events(void *context, const batch *b)
{
    marking *work = context;
    work->runs.count = 0;
    mark_run_maker_start(&work->maker, work->grain_ns, &work->runs);
    walker_start(&work->walker, b);
    walker_run_without_texts(&work->walker, skip_zone, add_event, work);
    if (work->runs.count > 0)
        take_runs(work, work->runs.items, work->runs.items + work->runs.count);
}

static bool may_be_nearer(const marking *work, side s, const extent *block)
{
    vec_each (const mark, m, &work->nearest[s]) {
        if (s == BEFORE ? m->run.end_ns < block->last_ns : m->run.begin_ns > block->first_ns)
            return true;
    }
    return work->nearest[s].count < work->plot_count;
}

/* Reads each track's nearest block that has a stall or a gap, and as many with plots as may hold a nearest point. */
static void look_beside(marking *work, side s)
{
    map kinds_read = {0};
    uint64_t effort = 0;
    sort_blocks(&work->beside[s], s == BEFORE);
    vec_each (const extent, block, &work->beside[s]) {
        kind_set read = map_get(&kinds_read, block->track);
        bool for_trouble = block->kinds & ~KIND_BIT(EVENT_PLOT) & ~read && kinds_read.count < TRACKS_LOOKED_AROUND;
        bool for_plots =
            block->kinds & KIND_BIT(EVENT_PLOT) && effort < LOOK_BESIDE_EVENTS && may_be_nearer(work, s, block);
        const batch *b = for_trouble || for_plots ? trace_read_batch(work->trace, block) : NULL;
        if (!b)
            continue;
        effort += b->count + BLOCK_AS_EVENTS;
        if (for_trouble)
            map_set(&kinds_read, block->track, read | block->kinds);
        add_events(work, b);
    }
    map_free(&kinds_read);
}

static uint64_t series_of(const mark *m)
{
    return (uint64_t)m->kind << 32 | m->owner;
}

static int by_series_and_time(const void *left, const void *right)
{
    const mark *a = left;
    const mark *b = right;
    return series_of(a) != series_of(b) ? COMPARE(series_of(a), series_of(b))
                                        : COMPARE(a->run.begin_ns, b->run.begin_ns);
}

static unsigned gravity_of(const marking *work, const mark *m)
{
    unsigned style = site_style(catalog_site(&work->trace->catalog, tag_site(m->run.tag)));
    return m->kind != MARK_MESSAGE || style == SEVERITY_TRACE || style == SEVERITY_DEBUG ? 0 : style + 1;
}

static void join_neighbours(marking *work)
{
    mark_list *out = work->out;
    uint32_t kept = 0;
    vec_each (const mark, m, out) {
        mark *last = kept ? &out->items[kept - 1] : NULL;
        if (!last || series_of(last) != series_of(m) || last->run.end_ns < work->from_ns ||
            m->run.begin_ns >= work->to_ns || !mark_run_join(&last->run, &m->run, work->grain_ns))
            out->items[kept++] = *m;
        else if (gravity_of(work, m) > gravity_of(work, last))
            last->run.tag = m->run.tag;
    }
    out->count = kept;
}

void marks_query(trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t grain_ns, uint32_t plot_count, mark_list *out)
{
    if (!(t->kinds & MARK_RUN_KINDS))
        return;
    marking work = {t, from_ns, to_ns, grain_ns, plot_count, .out = out};
    trace_visit(t, &(selection){0, UINT64_MAX, MARK_RUN_KINDS, NULL, false},
                &(visitor){enter_node, enter_block, add_events, &work});
    look_beside(&work, BEFORE);
    look_beside(&work, AFTER);
    for (side s = BEFORE; s < SIDE_COUNT; s++) {
        vec_each (const mark, m, &work.nearest[s])
            *vec_add(out) = *m;
        vec_free(&work.nearest[s]);
        map_free(&work.nearest_places[s]);
        vec_free(&work.beside[s]);
    }
    vec_sort(out, by_series_and_time);
    join_neighbours(&work);
    site_groups_free(&work.plot_sites);
    map_free(&work.settled_until);
    vec_free(&work.runs);
    mark_run_maker_free(&work.maker);
    walker_free(&work.walker);
}
