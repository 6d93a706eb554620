/* The main pass of explain: follows each track through its calls, and adds up what they held by path. */
#include "format/intern.h"
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"
#include "query/reports/samples.h"

/* Past this many paths, a new one counts as its parent's own time; or directly in the call, as "(all others)". */
enum { NODE_LIMIT = 200000 };
#define NO_NODE UINT32_MAX

typedef struct {
    uint32_t site, node;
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
    uint64_t begin_ns, zones;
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
    map *hosts;     /* those zones, by host_key */
    walker walker;
    map lanes, children;
    intern_table names;
    VEC(uint32_t) first_sites; /* of each name */
    map name_sites;            /* for each site, one more than the first with its name */
} scan;

/* ---- Paths ---- */

static uint32_t first_site_like(scan *s, excess_kind kind, uint32_t site)
{
    uint64_t key = (uint64_t)kind << 32 | site;
    uint64_t known = map_get(&s->name_sites, key);
    if (known != 0)
        return (uint32_t)known - 1;
    const catalog *c = &s->work->trace->catalog;
    bytes name = {0};
    ztk_bytes_varint(&name, kind);
    bytes_add(&name, kind == STEP_LOCK_WAIT ? lock_name(c, site) : catalog_site(c, site)->name);
    uint32_t id = ztk_intern(&s->names, bytes_text(&name));
    ztk_bytes_free(&name);
    if (id > s->first_sites.count)
        *vec_add(&s->first_sites) = site;
    map_set(&s->name_sites, key, (uint64_t)s->first_sites.items[id - 1] + 1);
    return s->first_sites.items[id - 1];
}

static uint64_t child_key(uint32_t parent, excess_kind kind, uint32_t site)
{
    return (uint64_t)parent << 32 | (uint64_t)site << 8 | kind;
}

static uint32_t child_of(scan *s, uint32_t parent, excess_kind kind, uint32_t site)
{
    explain_work *work = s->work;
    if (parent == NO_NODE)
        return NO_NODE;
    site = first_site_like(s, kind, site);
    uint32_t child = (uint32_t)map_get(&s->children, child_key(parent, kind, site));
    if (child == 0 && work->nodes.count >= NODE_LIMIT) {
        if (parent != 0 || kind != STEP_IN_ZONE)
            return NO_NODE;
        child = (uint32_t)map_get(&s->children, child_key(0, kind = STEP_OTHERS, site = SITE_UNKNOWN));
    }
    if (child == 0) {
        map_set(&s->children, child_key(parent, kind, site), child = work->nodes.count);
        *vec_add(&work->nodes) = (path_node){.kind = kind, .parent = parent, .site = site};
    }
    return child;
}

static inline uint32_t zone_node(scan *s, uint32_t parent, uint32_t site)
{
    if (parent == NO_NODE)
        return NO_NODE;
    const path_node *known = &s->work->nodes.items[parent];
    if (known->last_site == site && known->last_child != 0)
        return known->last_child;
    bool stall = site_is_pause(catalog_site(&s->work->trace->catalog, site), PAUSE_STALL);
    uint32_t child = child_of(s, parent, stall ? STEP_STALL : STEP_IN_ZONE, site);
    s->work->nodes.items[parent].last_site = site;
    return s->work->nodes.items[parent].last_child = child;
}

/* Of the zone at that depth, counted from 1. */
static inline uint32_t node_at(const lane *l, uint32_t depth)
{
    return depth > l->base ? l->stack.items[depth - 1].node : 0;
}

static inline part *part_for(const scan *s, lane *l, uint32_t node)
{
    uint32_t *place = &s->work->nodes.items[node].part;
    if (*place >= l->parts.count || l->parts.items[*place].node != node) {
        *place = l->parts.count;
        *vec_add(&l->parts) = (part){.node = node};
    }
    return &l->parts.items[*place];
}

static inline void add_time(const scan *s, lane *l, uint32_t node, uint64_t duration_ns)
{
    if (node != NO_NODE)
        account_sample(&part_for(s, l, node)->sums, duration_ns, s->work->out->account.resolution_ns);
}

/* A zone that the edge of a frame cuts is still one call. */
static inline void add_zone(const scan *s, lane *l, level *zone, uint64_t time_ns)
{
    uint64_t duration_ns = time_ns - zone->begin_ns;
    zone->counted_ns += duration_ns;
    if (!zone->continued) {
        add_time(s, l, zone->node, duration_ns);
    } else if (zone->node != NO_NODE) {
        account_sums *sums = &part_for(s, l, zone->node)->sums;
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
    l->zones = l->parts.count = l->waits.count = 0;
    l->wait_ns = time_ns;
    l->in_wait_ns = 0;
}

static void add_wait(scan *s, lane *l, uint64_t time_ns)
{
    if (!l->waiting || !l->in_call || s->measuring || time_ns == l->wait_ns)
        return;
    uint64_t waited_ns = time_ns - l->wait_ns;
    add_time(s, l, child_of(s, node_at(l, l->wait_depth), STEP_LOCK_WAIT, l->wait_site),
             waited_ns - min_u64(waited_ns, l->in_wait_ns));
    *vec_add(&l->waits) =
        (stretch){l->wait_track, first_site_like(s, STEP_LOCK_WAIT, l->wait_site), l->wait_ns, time_ns};
}

static void keep_if_worst(const explain_work *work, const worst_call *call)
{
    explanation *out = work->out;
    uint32_t at = out->worst.count;
    if (at < work->request->worst)
        *vec_add(&out->worst) = *call;
    else if (at > 0 && out->worst.items[at - 1].duration_ns < call->duration_ns)
        at--;
    else
        return;
    for (; at > 0 && out->worst.items[at - 1].duration_ns < call->duration_ns; at--)
        out->worst.items[at] = out->worst.items[at - 1];
    out->worst.items[at] = *call;
}

static void enter_part(explain_work *work, const part *p, call_class class, worst_call *call)
{
    path_node *node = &work->nodes.items[p->node];
    account *a = &work->out->account;
    if (class != CALL_CLASSES) {
        node->ns[class] += p->sums.total_ns;
        node->count[class] += p->sums.calls;
    }
    work->stall_ns += node->kind == STEP_STALL ? p->sums.total_ns : 0;
    if (!is_phase(node))
        return;
    node->flawed += p->flawed;
    a->flaws[FLAW_UNENDED_PHASE] += p->flawed;
    if (account_part(&a->totals, &node->sums, &p->sums, call->duration_ns, class == CALL_SLOW)) {
        call->phase = node->site;
        call->phase_ns = p->sums.total_ns;
    }
}

static void finish_call(const scan *s, const lane *l, uint64_t end_ns)
{
    explain_work *work = s->work;
    account *a = &work->out->account;
    worst_call call = {l->begin_ns,
                       end_ns - l->begin_ns,
                       l->series ? l->series->track : l->track,
                       l->series ? 0 : l->base - 1,
                       SITE_UNKNOWN,
                       0};
    uint32_t bucket = duration_bucket(call.duration_ns);
    call_class class = bucket >= work->typical_from && bucket <= work->typical_to ? CALL_TYPICAL : CALL_CLASSES;
    if (account_call(&a->totals, call.duration_ns, a->resolution_ns, a->slow_ns))
        class = CALL_SLOW;
    if (class != CALL_CLASSES) {
        work->nodes.items[0].ns[class] += call.duration_ns;
        work->nodes.items[0].count[class]++;
    }
    vec_each (const part, p, &l->parts)
        enter_part(work, p, class, &call);
    work->out->zones_inside += l->zones;
    keep_if_worst(work, &call);
    if (class != CALL_SLOW)
        return;
    *vec_add(&work->slow_calls) = (stretch){l->track, 0, l->begin_ns, end_ns};
    vec_each (const stretch, wait, &l->waits)
        *vec_add(&work->slow_waits) = *wait;
}

/* ---- Frames ---- */

static void note_gap(const scan *s, const lane *l, uint64_t time_ns)
{
    if (l->in_call && !s->measuring && l->stack.count == l->base && has_samples(s->work->trace))
        *vec_add(&s->work->gaps) = (stretch){l->track, 0, l->gap_ns, time_ns};
}

static uint64_t host_key(const lane *l, uint32_t depth, uint64_t begin_ns)
{
    uint64_t parts[] = {l->track, depth, begin_ns};
    return ztk_hash((text){(const char *)parts, sizeof parts});
}

static void open_frame(scan *s, lane *l, const stretch *frame)
{
    begin_call(l, s->measuring ? l->stack.count : l->hosts, frame->from_ns, false);
    for (uint32_t depth = l->base; depth < l->stack.count; depth++) {
        level *zone = &l->stack.items[depth];
        zone->node = zone_node(s, node_at(l, depth), zone->site);
        zone->begin_ns = frame->from_ns;
    }
}

static void close_frame(scan *s, lane *l, const stretch *frame)
{
    if (s->measuring) {
        for (; l->hosts < l->base; l->hosts++)
            map_set(s->hosts, host_key(l, l->hosts, l->stack.items[l->hosts].begin_ns), 1);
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
        if (l->stack.count == l->hosts && !s->measuring && map_get(s->hosts, host_key(l, l->hosts, time_ns))) {
            l->base = ++l->hosts;
            l->gap_ns = time_ns;
        }
    }
    bool counts = l->in_call && !s->measuring && l->stack.count >= l->base;
    uint32_t node = counts ? zone_node(s, node_at(l, l->stack.count), site) : NO_NODE;
    *vec_add(&l->stack) = (level){site, node, time_ns, 0, false};
    if (!l->in_call && !l->series && map_get(&s->work->sites, site))
        begin_call(l, l->stack.count, time_ns, !call_is_whole(s->work->trace, time_ns));
    else
        l->zones++;
}

static void add_flaw(const scan *s, lane *l, uint32_t node)
{
    if (node != NO_NODE)
        part_for(s, l, node)->flawed++;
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
        add_flaw(s, l, zone.node);
    } else if (l->series) {
        l->base = l->stack.count;
    } else {
        l->in_call = false;
        if (how == EVENT_END && !l->cut && selects_time(&s->work->request->range, time_ns))
            finish_call(s, l, time_ns);
    }
}

static void take_other(scan *s, lane *l, const event *e)
{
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
        add_flaw(s, l, zone_node(s, node_at(l, l->stack.count), e->site));
    } else if (e->kind == EVENT_STALL && e->site == SITE_UNKNOWN && l->in_call && !s->measuring) {
        /* It is no zone of its own, as in format version 1. A wait that lies after its event is for the end of the
         * innermost zone, and so outside that. */
        uint32_t after_end = event_word(e, 1) == 0 && l->stack.count > 0;
        if (l->stack.count - after_end >= l->base)
            add_time(s, l, child_of(s, node_at(l, l->stack.count - after_end), STEP_STALL, SITE_UNKNOWN),
                     event_word(e, 0));
    }
}

static inline void take_event(scan *s, lane *l, uint32_t track, uint32_t tag, uint64_t time_ns, text payload)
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
        take_other(s, l, &(event){kind, tag_site(tag), track, .time_ns = time_ns, .payload = payload});
}

/* Takes whole each run of a fiber that began before that time. */
static void pass_fibers(scan *s, lane *l, uint64_t time_ns)
{
    for (; l->next_fiber_event < s->work->fiber_events.count; l->next_fiber_event++) {
        const fiber_event *e = &s->work->fiber_events.items[l->next_fiber_event];
        if (e->thread > l->track || (e->thread == l->track && e->resumed_ns >= time_ns))
            return;
        if (e->thread == l->track)
            take_event(s, l, e->fiber, e->tag, e->time_ns, text_of(""));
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

static void scan_batch(void *context, const batch *b)
{
    scan *s = context;
    lane *l = lane_of(s, b->track);
    for (uint32_t i = 0; i < l->parts.count; i++)
        s->work->nodes.items[l->parts.items[i].node].part = i;
    if (b->sequence != l->next_sequence || b->opening_depth != l->stack.count)
        start_afresh(s, l, b);
    l->next_sequence = b->sequence + 1;
    walker_start(&s->walker, b);
    for (uint32_t i = 0; i < b->count; i++) {
        event_kind kind = tag_kind(b->tags[i]);
        text payload = kind >= EVENT_FIRST_NUMBER ? walker_take_payload(&s->walker, kind) : (text){"", 0};
        if (l->series)
            pass_fibers(s, l, b->times_ns[i]);
        take_event(s, l, b->track, b->tags[i], b->times_ns[i], payload);
    }
}

static bool may_hold_phases(void *context, const extent *block)
{
    const scan *s = context;
    if (s->work->out->kind == TIMED_FRAME)
        return map_find(&s->lanes, block->track) != NULL;
    return catalog_track(&s->work->trace->catalog, block->track)->kind != TRACK_FRAMES;
}

static void scan_all(explain_work *work, bool measuring, map *hosts)
{
    scan s = {.work = work, .measuring = measuring, .hosts = hosts};
    vec_each (frame_series, series, &work->series)
        lane_of(&s, series->thread ? series->thread : TRACK_LIMIT + series->track)->series = series;
    selection wanted = {work->first_ns, work->last_ns + 1, KINDS_ALL_EVENTS, work->request->range.tracks, false};
    trace_visit(work->trace, &wanted, &(visitor){NULL, may_hold_phases, scan_batch, &s});
    map_each (entry, &s.lanes) {
        lane *l = entry->value.pointer;
        for (uint32_t i = 0; i < l->parts.count; i++)
            work->nodes.items[l->parts.items[i].node].part = i;
        if (l->series) {
            pass_fibers(&s, l, UINT64_MAX);
            pass_frames(&s, l, UINT64_MAX);
        }
        vec_free(&l->stack);
        vec_free(&l->parts);
        vec_free(&l->waits);
        free(l);
    }
    walker_free(&s.walker);
    map_free(&s.lanes);
    map_free(&s.children);
    map_free(&s.name_sites);
    ztk_intern_free(&s.names);
    vec_free(&s.first_sites);
}

void explain_add_up(explain_work *work)
{
    *vec_add(&work->nodes) = (path_node){.parent = NO_NODE};
    if (work->first_ns > work->last_ns)
        return;
    map hosts = {0};
    if (work->out->kind == TIMED_FRAME)
        scan_all(work, true, &hosts);
    scan_all(work, false, &hosts);
    map_free(&hosts);
    stretches_sort(&work->slow_calls);
    stretches_sort(&work->slow_waits);
    stretches_sort(&work->gaps);
}
