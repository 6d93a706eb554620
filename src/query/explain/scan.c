/* The main pass of explain: follows each track through its calls, and adds up what they held by path. */
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"
#include "query/reports/samples.h"

/* Past twice this many paths, a light one counts as its parent's own time; or directly in the call, as "(all others)".
 */
enum { NODE_LIMIT = 100000 };

typedef struct {
    uint32_t site;
    tree_path path;
    uint64_t begin_ns;
    uint64_t counted_ns; /* of it, in earlier frames */
    bool continued;      /* it counts as a call in one of those */
} level;

/* What one node has had of the open call. */
typedef struct {
    uint32_t node;
    account_sums sums;
    uint64_t flawed;
} part;

typedef struct {
    uint32_t track;
    uint64_t next_sequence;
    VEC(level) stack;
    frame_series *series;
    uint64_t last_ns;
    uint32_t next_fiber_event;
    uint32_t next_frame; /* or the open one */
    uint32_t hosts;      /* how many of the open zones span some frame, and so are no frame's phases */

    bool in_call, cut;
    uint32_t base; /* how many levels lie outside the call's phases */
    uint64_t begin_ns, zones, events, event_tenths;
    uint64_t gap_ns; /* when the call began, or its last phase ended */
    VEC(part) parts;
    stretch_list waits;

    bool waiting;
    uint32_t wait_track, wait_site, wait_depth;
    uint64_t wait_ns, in_wait_ns; /* since when; how much of that was in zones, as when a fiber is suspended */
} lane;

typedef struct {
    explain_work *work;
    bool measuring; /* it only finds the zones that span a frame */
    map hosts;      /* those zones, by host_key */
    site_groups names, locks;
    block_list blocks;
    path_tree *tree;
} pass;

/* One worker's part. */
typedef struct {
    explain_work *work;
    pass *pass;
    bool measuring, overflowed;
    map lanes;
    path_tree tree;
    call_sums sums;
} scan;

/* ---- Paths ---- */

/* Gives a new node its sums. */
static tree_path enter_path(scan *s, tree_path p, excess_kind kind, uint32_t site)
{
    if (p.node == s->sums.nodes.count)
        *vec_add(&s->sums.nodes) = (path_sums){kind, s->tree.nodes.items[p.node].parent, .site = site};
    return p;
}

static tree_path child_of(scan *s, tree_path parent, excess_kind kind, uint32_t site)
{
    uint32_t group = group_of_site(kind == STEP_LOCK_WAIT ? &s->pass->locks : &s->pass->names, site);
    tree_path child = path_step(&s->tree, parent, group << 8 | kind);
    /* However light they are, stalls and phases count towards the totals. */
    if (child.node == NO_PATH.node && path_has_node(parent) && kind == STEP_STALL)
        child.node = path_tree_child(&s->tree, parent.node, group << 8 | kind);
    if (child.node == NO_PATH.node && parent.node == 0 && kind == STEP_IN_ZONE)
        return enter_path(s, (tree_path){0, path_tree_child(&s->tree, 0, STEP_OTHERS)}, STEP_OTHERS, SITE_UNKNOWN);
    return enter_path(s, child, kind, kind == STEP_LOCK_WAIT ? group : site);
}

static inline tree_path zone_path(scan *s, tree_path parent, uint32_t site)
{
    const path_sums *known = path_has_node(parent) ? &s->sums.nodes.items[parent.node] : NULL;
    if (known && known->last_site == site && known->last_child.node != 0)
        return known->last_child;
    if (parent.node == NO_PATH.node || (known && known->kind == STEP_OTHERS))
        return NO_PATH;
    bool stall = site_is_pause(catalog_site(&s->work->trace->catalog, site), PAUSE_STALL);
    tree_path child = child_of(s, parent, stall ? STEP_STALL : STEP_IN_ZONE, site);
    if (known) {
        s->sums.nodes.items[parent.node].last_site = site;
        s->sums.nodes.items[parent.node].last_child = child;
    }
    return child;
}

/* Of the zone at that depth, counted from 1. */
static inline tree_path path_at(const lane *l, uint32_t depth)
{
    return depth > l->base ? l->stack.items[depth - 1].path : (tree_path){0};
}

static inline part *part_for(scan *s, lane *l, uint32_t node)
{
    uint32_t *place = &s->sums.nodes.items[node].part;
    if (*place >= l->parts.count || l->parts.items[*place].node != node) {
        *place = l->parts.count;
        *vec_add(&l->parts) = (part){.node = node};
    }
    return &l->parts.items[*place];
}

static inline void add_time(scan *s, lane *l, tree_path p, uint64_t duration_ns)
{
    if (path_has_node(p))
        account_sample(&part_for(s, l, p.node)->sums, duration_ns, s->work->out->account.resolution_ns);
    else
        path_add(&s->tree, p, 1, duration_ns);
}

/* A zone that the edge of a frame cuts is still one call. */
static inline void add_zone(scan *s, lane *l, level *zone, uint64_t time_ns)
{
    uint64_t duration_ns = time_ns - zone->begin_ns;
    zone->counted_ns += duration_ns;
    if (!zone->continued || !path_has_node(zone->path)) {
        add_time(s, l, zone->path, duration_ns);
    } else {
        account_sums *sums = &part_for(s, l, zone->path.node)->sums;
        sums->total_ns += duration_ns;
        sums->max_ns = max_u64(sums->max_ns, zone->counted_ns);
    }
    zone->continued = true;
}

/* ---- Calls ---- */

static void begin_call(lane *l, uint32_t base, uint64_t time_ns, bool cut)
{
    l->in_call = true;
    l->cut = cut;
    l->base = base;
    l->begin_ns = l->gap_ns = time_ns;
    l->zones = l->events = l->event_tenths = l->parts.count = l->waits.count = 0;
    l->wait_ns = time_ns;
    l->in_wait_ns = 0;
}

static void add_wait(scan *s, lane *l, uint64_t time_ns)
{
    if (!l->waiting || !l->in_call || s->measuring || time_ns == l->wait_ns)
        return;
    uint64_t waited_ns = time_ns - l->wait_ns;
    add_time(s, l, child_of(s, path_at(l, l->wait_depth), STEP_LOCK_WAIT, l->wait_site),
             waited_ns - min_u64(waited_ns, l->in_wait_ns));
    *vec_add(&l->waits) = (stretch){l->wait_track, group_of_site(&s->pass->locks, l->wait_site), l->wait_ns, time_ns};
}

static bool is_worse(const worst_call *a, const worst_call *b)
{
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns;
    return a->begin_ns != b->begin_ns ? a->begin_ns < b->begin_ns : a->track < b->track;
}

static void keep_if_worst(call_sums *sums, uint32_t most, const worst_call *call)
{
    uint32_t at = sums->worst.count;
    if (at < most)
        *vec_add(&sums->worst) = *call;
    else if (at > 0 && is_worse(call, &sums->worst.items[at - 1]))
        at--;
    else
        return;
    for (; at > 0 && is_worse(call, &sums->worst.items[at - 1]); at--)
        sums->worst.items[at] = sums->worst.items[at - 1];
    sums->worst.items[at] = *call;
}

static void enter_part(call_sums *sums, const part *p, call_class class, worst_call *call)
{
    path_sums *node = &sums->nodes.items[p->node];
    if (class != CALL_CLASSES) {
        node->ns[class] += p->sums.total_ns;
        node->count[class] += p->sums.calls;
    }
    sums->stall_ns += node->kind == STEP_STALL ? p->sums.total_ns : 0;
    if (!is_phase(node))
        return;
    node->flawed += p->flawed;
    sums->unended_phases += p->flawed;
    if (account_part(&sums->totals, &node->sums, &p->sums, call->duration_ns, class == CALL_SLOW)) {
        call->phase = node->site;
        call->phase_ns = p->sums.total_ns;
    }
}

static void finish_call(scan *s, const lane *l, uint64_t end_ns)
{
    explain_work *work = s->work;
    call_sums *sums = &s->sums;
    const account *a = &work->out->account;
    worst_call call = {l->begin_ns,
                       end_ns - l->begin_ns,
                       l->series ? l->series->track : l->track,
                       l->series ? 0 : l->base - 1,
                       SITE_UNKNOWN,
                       0};
    uint32_t bucket = duration_bucket(call.duration_ns);
    call_class class = bucket >= work->typical_from && bucket <= work->typical_to ? CALL_TYPICAL : CALL_CLASSES;
    if (account_call(&sums->totals, call.duration_ns, a->resolution_ns, a->slow_ns))
        class = CALL_SLOW;
    if (class != CALL_CLASSES) {
        sums->nodes.items[0].ns[class] += call.duration_ns;
        sums->nodes.items[0].count[class]++;
    }
    vec_each (const part, p, &l->parts)
        enter_part(sums, p, class, &call);
    sums->zones += l->zones;
    sums->events += l->events;
    sums->event_tenths += l->event_tenths;
    keep_if_worst(sums, work->request->worst, &call);
    if (has_waits(work->trace))
        *vec_add(&sums->calls) = (stretch){l->track, 0, l->begin_ns, end_ns};
    if (class != CALL_SLOW)
        return;
    *vec_add(&sums->slow_calls) = (stretch){l->track, 0, l->begin_ns, end_ns};
    vec_each (const stretch, wait, &l->waits)
        *vec_add(&sums->slow_waits) = *wait;
}

/* ---- Frames ---- */

static void note_gap(scan *s, const lane *l, uint64_t time_ns)
{
    if (l->in_call && !s->measuring && l->stack.count == l->base && has_samples(s->work->trace))
        *vec_add(&s->sums.gaps) = (stretch){l->track, 0, l->gap_ns, time_ns};
}

static uint64_t host_key(const lane *l, uint32_t depth, uint64_t begin_ns)
{
    return HASH_OF(l->track, depth, begin_ns);
}

static void open_frame(scan *s, lane *l, const stretch *frame)
{
    begin_call(l, s->measuring ? l->stack.count : l->hosts, frame->from_ns, false);
    for (uint32_t depth = l->base; depth < l->stack.count; depth++) {
        level *zone = &l->stack.items[depth];
        zone->path = zone_path(s, path_at(l, depth), zone->site);
        zone->begin_ns = frame->from_ns;
    }
}

static void close_frame(scan *s, lane *l, const stretch *frame)
{
    if (s->measuring) {
        for (; l->hosts < l->base; l->hosts++)
            map_set(&s->pass->hosts, host_key(l, l->hosts, l->stack.items[l->hosts].begin_ns), 1);
    } else {
        note_gap(s, l, frame->to_ns);
        add_wait(s, l, frame->to_ns);
        for (uint32_t depth = l->base; depth < l->stack.count; depth++)
            add_zone(s, l, &l->stack.items[depth], frame->to_ns);
        finish_call(s, l, frame->to_ns);
    }
    l->in_call = false;
    l->next_frame++;
}

/* Opens and closes the frames whose edges come before that time. */
static void pass_frames(scan *s, lane *l, uint64_t time_ns)
{
    while (l->next_frame < l->series->frames.count) {
        const stretch *frame = &l->series->frames.items[l->next_frame];
        if ((l->in_call ? frame->to_ns : frame->from_ns) >= time_ns)
            return;
        if (l->in_call)
            close_frame(s, l, frame);
        else
            open_frame(s, l, frame);
    }
}

/* ---- Events ---- */

static inline void begin_zone(scan *s, lane *l, uint32_t site, uint64_t time_ns)
{
    if (l->series) {
        note_gap(s, l, time_ns);
        if (l->stack.count == l->hosts && !s->measuring && map_get(&s->pass->hosts, host_key(l, l->hosts, time_ns))) {
            l->base = ++l->hosts;
            l->gap_ns = time_ns;
        }
    }
    bool counts = l->in_call && !s->measuring && l->stack.count >= l->base;
    tree_path p = counts ? zone_path(s, path_at(l, l->stack.count), site) : NO_PATH;
    *vec_add(&l->stack) = (level){site, p, time_ns, 0, false};
    if (!l->in_call && !l->series && map_get(&s->work->sites, site))
        begin_call(l, l->stack.count, time_ns, !call_is_whole(s->work->trace, time_ns));
    else
        l->zones++;
}

static void add_flaw(scan *s, lane *l, tree_path p)
{
    if (path_has_node(p))
        part_for(s, l, p.node)->flawed++;
}

static inline void end_zone(scan *s, lane *l, event_kind how, uint64_t time_ns)
{
    if (l->series)
        note_gap(s, l, time_ns);
    level zone = l->stack.items[--l->stack.count];
    l->hosts -= l->hosts > l->stack.count;
    l->gap_ns = time_ns;
    l->waiting &= l->stack.count >= l->wait_depth;
    if (!l->in_call)
        return;
    if (s->measuring) {
        l->base -= l->base > l->stack.count;
    } else if (l->stack.count >= l->base && kind_has_duration(how) && how != EVENT_END_TWICE) {
        l->zones -= how == EVENT_END_SUSPENSION && !zone.continued && l->zones > 0;
        add_zone(s, l, &zone, time_ns);
        l->in_wait_ns += l->stack.count == l->wait_depth ? time_ns - zone.begin_ns : 0;
    } else if (l->stack.count >= l->base) {
        add_flaw(s, l, zone.path);
    } else if (l->series) {
        l->base = l->stack.count;
    } else {
        l->in_call = false;
        if (how == EVENT_END && !l->cut && selects_time(&s->work->request->range, time_ns))
            finish_call(s, l, time_ns);
    }
}

/* What an event costs the program, in tenths of a zone, by the figures in docs/performance.md. Those that wait for a
 * fence before their one clock read cost as much as a zone's two. The recorder's own cost nothing. */
static unsigned tenths_of_a_zone(event_kind kind)
{
    kind_set bit = KIND_BIT(kind);
    if (bit & (LOCK_KINDS | MEMORY_KINDS | SPAN_KINDS | KIND_BIT(EVENT_STACK) | KIND_BIT(EVENT_RESUME) |
               KIND_BIT(EVENT_GPU_SUBMIT)))
        return 10;
    if (bit & (MESSAGE_KINDS | TRACEPOINT_KINDS | KIND_BIT(EVENT_PLOT)))
        return 7;
    return bit & NOTE_KINDS & ~PAUSE_SUM_KINDS ? 2 : 0;
}

static void follow_mark(scan *s, lane *l, const event *e)
{
    unsigned tenths = tenths_of_a_zone(e->kind);
    l->events += tenths > 0;
    l->event_tenths += tenths;
    if ((e->kind == EVENT_LOCK_WAIT || e->kind == EVENT_LOCK_ASK) && !l->waiting) {
        l->waiting = true;
        l->wait_track = e->track;
        l->wait_site = lock_site_of(s->work->trace, e);
        l->wait_depth = l->stack.count;
        l->wait_ns = e->time_ns;
        l->in_wait_ns = 0;
    } else if (e->kind == EVENT_LOCK_OBTAIN || e->kind == EVENT_LOCK_OBTAIN_SHARED || e->kind == EVENT_LOCK_GIVE_UP) {
        add_wait(s, l, e->time_ns);
        l->waiting = false;
    } else if (e->kind == EVENT_LOST) {
        l->waiting = false;
    } else if (e->kind == EVENT_SKIPPED_ZONE && l->in_call && !s->measuring) {
        add_flaw(s, l, zone_path(s, path_at(l, l->stack.count), e->site));
    } else if (e->kind == EVENT_STALL && e->site == SITE_UNKNOWN && l->in_call && !s->measuring) {
        /* It is no zone of its own, as in format version 1. A wait that lies after its event is for the end of the
         * innermost zone, and so outside that. */
        uint32_t after_end = event_word(e, 1) == 0 && l->stack.count > 0;
        if (l->stack.count - after_end >= l->base)
            add_time(s, l, child_of(s, path_at(l, l->stack.count - after_end), STEP_STALL, SITE_UNKNOWN),
                     event_word(e, 0));
    }
}

static inline void follow_event(scan *s, lane *l, uint32_t track, uint32_t tag, uint64_t time_ns, text payload)
{
    event_kind kind = tag_kind(tag);
    if (l->series) {
        /* A thread's times and its fibers' may disagree by a little. */
        time_ns = l->last_ns = max_u64(time_ns, l->last_ns);
        /* On the edge of a frame, what begins is the later frame's and what ends the earlier one's. */
        pass_frames(s, l, time_ns + (kind == EVENT_BEGIN));
    }
    if (kind == EVENT_BEGIN)
        begin_zone(s, l, tag_site(tag), time_ns);
    else if (kind_closes(kind))
        end_zone(s, l, kind, time_ns);
    else
        follow_mark(s, l, &(event){kind, tag_site(tag), track, .time_ns = time_ns, .payload = payload});
}

/* Takes whole each run of a fiber that began before that time. */
static void pass_fibers(scan *s, lane *l, uint64_t time_ns)
{
    for (; l->next_fiber_event < s->work->fiber_events.count; l->next_fiber_event++) {
        const fiber_event *e = &s->work->fiber_events.items[l->next_fiber_event];
        if (e->thread > l->track || (e->thread == l->track && e->resumed_ns >= time_ns))
            return;
        if (e->thread == l->track)
            follow_event(s, l, e->fiber, e->tag, e->time_ns, text_of(""));
    }
}

/* At a track's first block, or after a missing one, only its open zones are known. */
static void start_afresh(scan *s, lane *l, const batch *b)
{
    bool in_frame = l->series && l->in_call;
    l->in_call = l->waiting = false;
    l->stack.count = l->hosts = 0;
    for (uint32_t i = 0; i < b->opening_depth; i++) {
        begin_zone(s, l, b->opening[i].site, b->opening[i].begin_ns);
        l->cut = true;
    }
    /* Its phases so far are forgotten, and so count as unexplained. */
    if (in_frame)
        begin_call(l, s->measuring ? 0 : l->stack.count, l->begin_ns, false);
}

static lane *lane_of(scan *s, uint32_t track)
{
    lane *l = map_find(&s->lanes, track);
    if (!l) {
        map_put(&s->lanes, track, l = NEW(lane));
        *l = (lane){.track = track, .next_sequence = UINT64_MAX};
    }
    return l;
}

/* A node's `part` is of the lane that was followed last. */
static void return_to(scan *s, const lane *l)
{
    for (uint32_t i = 0; i < l->parts.count; i++)
        s->sums.nodes.items[l->parts.items[i].node].part = i;
}

static scan_verdict follow_batch(scan_worker *w, const batch *b)
{
    scan *s = w->part;
    lane *l = lane_of(s, b->track);
    return_to(s, l);
    if (b->sequence != l->next_sequence || b->opening_depth != l->stack.count)
        start_afresh(s, l, b);
    l->next_sequence = b->sequence + 1;
    for (uint32_t i = 0; i < b->count; i++) {
        event_kind kind = tag_kind(b->tags[i]);
        text payload = kind >= EVENT_FIRST_NUMBER ? walker_take_payload(&w->walker, kind) : (text){"", 0};
        if (l->series)
            pass_fibers(s, l, b->times_ns[i]);
        follow_event(s, l, b->track, b->tags[i], b->times_ns[i], payload);
    }
    return s->overflowed || path_tree_is_full(&s->tree) ? SCAN_STOP : SCAN_GO_ON;
}

/* ---- The scan: a track at a time on all cores, or all the threads of frames on one ---- */

void call_sums_free(call_sums *sums)
{
    vec_free(&sums->nodes);
    vec_free(&sums->worst);
    vec_free(&sums->calls);
    vec_free(&sums->slow_calls);
    vec_free(&sums->slow_waits);
    vec_free(&sums->gaps);
}

static void restart_sums(call_sums *sums)
{
    call_sums_free(sums);
    *sums = (call_sums){0};
    *vec_add(&sums->nodes) = (path_sums){.parent = UINT32_MAX};
}

static void begin_scan(scan_worker *w)
{
    pass *p = w->context;
    scan *s = w->part;
    *s = (scan){p->work, p, p->measuring, .tree = path_tree_part(p->tree)};
    restart_sums(&s->sums);
    vec_each (frame_series, series, &p->work->series)
        lane_of(s, series->thread ? series->thread : TRACK_LIMIT + series->track)->series = series;
}

static void end_lanes(scan *s)
{
    map_each (entry, &s->lanes) {
        lane *l = entry->value.pointer;
        return_to(s, l);
        if (l->series) {
            pass_fibers(s, l, UINT64_MAX);
            pass_frames(s, l, UINT64_MAX);
        }
        vec_free(&l->stack);
        vec_free(&l->parts);
        vec_free(&l->waits);
        free(l);
    }
    map_free(&s->lanes);
}

static void merge_node(path_sums *into, const path_sums *from)
{
    into->site = (uint32_t)min_u64(into->site, from->site);
    into->flawed += from->flawed;
    account_merge(&into->sums, &from->sums);
    for (call_class class = 0; class < CALL_CLASSES; class ++) {
        into->ns[class] += from->ns[class];
        into->count[class] += from->count[class];
    }
}

static void add_stretches(stretch_list *into, const stretch_list *from)
{
    vec_each (const stretch, each, from)
        *vec_add(into) = *each;
}

static void merge_scan(scan_worker *w)
{
    scan *s = w->part;
    path_tree *tree = s->pass->tree;
    call_sums *all = &s->work->sums;
    const call_sums *own = &s->sums;
    end_lanes(s);
    /* Weights are many, and can wait for the end. */
    if (w->track_done && tree->weights)
        return;
    uint32_t *places = ztk_heap_zeroed(own->nodes.count * sizeof *places);
    path_tree_merge(tree, &s->tree, places);
    for (uint32_t i = 0; i < own->nodes.count; i++) {
        const path_sums *node = &own->nodes.items[i];
        if (places[i] == all->nodes.count)
            *vec_add(&all->nodes) = (path_sums){node->kind, places[node->parent], .site = node->site};
        merge_node(&all->nodes.items[places[i]], node);
    }
    free(places);
    account_merge(&all->totals.whole, &own->totals.whole);
    all->totals.accounted_ns += own->totals.accounted_ns;
    all->totals.slow_total_ns += own->totals.slow_total_ns;
    all->totals.slow_dominated += own->totals.slow_dominated;
    all->unended_phases += own->unended_phases;
    all->zones += own->zones;
    all->events += own->events;
    all->event_tenths += own->event_tenths;
    all->stall_ns += own->stall_ns;
    vec_each (const worst_call, call, &own->worst)
        keep_if_worst(all, s->work->request->worst, call);
    add_stretches(&all->calls, &own->calls);
    add_stretches(&all->slow_calls, &own->slow_calls);
    add_stretches(&all->slow_waits, &own->slow_waits);
    add_stretches(&all->gaps, &own->gaps);
    restart_sums(&s->sums);
    s->overflowed = path_tree_is_full(tree);
}

static void end_scan(scan_worker *w)
{
    scan *s = w->part;
    path_tree_free(&s->tree);
    call_sums_free(&s->sums);
}

static void add_all_calls(void *context, path_tree *tree)
{
    pass *p = context;
    p->tree = tree;
    restart_sums(&p->work->sums);
    scan_blocks(p->work->trace, &p->blocks,
                &(scan_steps){begin_scan, follow_batch, NULL, merge_scan, end_scan, p, sizeof(scan),
                              p->work->out->kind == TIMED_FRAME ? SCAN_IN_ORDER : SCAN_BY_TRACK});
}

static bool may_hold_phases(const void *context, const extent *block)
{
    const explain_work *work = context;
    vec_each (const frame_series, series, &work->series) {
        if (series->thread == block->track)
            return true;
    }
    return work->out->kind != TIMED_FRAME && catalog_track(&work->trace->catalog, block->track)->kind != TRACK_FRAMES;
}

void explain_add_up(explain_work *work)
{
    call_sums *sums = &work->sums;
    explanation *out = work->out;
    restart_sums(sums);
    if (work->first_ns > work->last_ns)
        return;
    const catalog *c = &work->trace->catalog;
    pass p = {work, out->kind == TIMED_FRAME, .names = group_sites(c, SAME_NAME), .locks = group_sites(c, SAME_LOCK)};
    list_blocks(work->trace,
                &(selection){work->first_ns, work->last_ns + 1, KINDS_ALL_EVENTS, work->request->range.tracks, false},
                &p.blocks);
    filter_blocks(&p.blocks, may_hold_phases, work);
    path_tree tree = path_tree_new();
    if (p.measuring)
        add_all_calls(&p, &tree);
    path_tree_free(&tree);
    p.measuring = false;
    path_tree_build(&tree, NODE_LIMIT, add_all_calls, &p);
    path_tree_free(&tree);
    map_free(&p.hosts);
    site_groups_free(&p.names);
    site_groups_free(&p.locks);
    vec_free(&p.blocks);

    out->account.totals = sums->totals;
    out->account.flaws[FLAW_UNENDED_PHASE] = sums->unended_phases;
    out->zones_inside = sums->zones;
    out->events_inside = sums->events;
    vec_each (const worst_call, call, &sums->worst)
        *vec_add(&out->worst) = *call;
    stretches_sort(&sums->calls);
    stretches_sort(&sums->slow_calls);
    stretches_sort(&sums->slow_waits);
    stretches_sort(&sums->gaps);
}
