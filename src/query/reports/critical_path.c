#include "query/reports/critical_path.h"

#include "base/sorter.h"
#include "query/replay/schedule.h"
#include "query/scan/cursor.h"
#include "query/scan/site_groups.h"

/* From then on, one more or one fewer of the paths is at work on the track. */
typedef struct {
    uint64_t time_ns;
    int change;
} work_edge;

typedef struct {
    uint32_t track;
    uint64_t first_ns, last_ns; /* of its events */
    VEC(work_edge) edges;
    uint32_t next_edge;
    uint64_t counted_ns, paths; /* up to when its work is in the rows, and how many paths it is on then */
} path_track;

typedef struct {
    trace *trace;
    critical_path *out;
    hold_ups held;
    map tracks;
    site_groups zones;
    uint64_t until_ns; /* what lies later on a path is followed, but not counted */
} finding_path;

static void add_to_row(const finding_path *f, path_row like, uint64_t ns)
{
    critical_path *out = f->out;
    like.zone = group_of_site(&f->zones, like.zone);
    like.site = like.state == PATH_IN_CALL ? group_of_site(&f->zones, like.site) : like.site;
    uint32_t key[] = {like.state, like.track, like.zone, like.site};
    uint32_t number = ztk_intern(&out->keys, (text){(const char *)key, sizeof key});
    if (number > out->rows.count)
        *vec_add(&out->rows) = like;
    out->rows.items[number - 1].total_ns += ns;
}

/* ---- When each track lived ---- */

static path_track *track_of(finding_path *f, uint32_t track)
{
    path_track *each = map_find(&f->tracks, track);
    if (!each) {
        map_put(&f->tracks, track, each = NEW(path_track));
        *each = (path_track){.track = track, .first_ns = UINT64_MAX};
    }
    return each;
}

/* What is left open when a process exits is closed later, and is not what the exit waited for. */
static void find_lives(finding_path *f)
{
    const catalog *known = &f->trace->catalog;
    event_cursor c;
    cursor_open(&c, f->trace, &EVERYTHING, CURSOR_AS_STORED);
    for (const extent *block; (block = cursor_next_block(&c));) {
        const track_record *track = catalog_track(known, block->track);
        if (!runs_code(track) && track->kind != TRACK_GPU)
            continue;
        path_track *life = track_of(f, block->track);
        life->first_ns = min_u64(life->first_ns, block->reach_ns);
        uint64_t ending = catalog_process(known, track->process)->ending;
        if (!(block->kinds & KIND_BIT(EVENT_END_UNFINISHED)) || (ending != ENDING_EXITED && ending != ENDING_EXEC)) {
            life->last_ns = max_u64(life->last_ns, block->last_ns);
            continue;
        }
        for (const event *e; (e = cursor_next_in_block(&c));)
            life->last_ns = e->kind == EVENT_END_UNFINISHED ? life->last_ns : max_u64(life->last_ns, e->time_ns);
    }
    cursor_close(&c);
}

/* ---- Following a path ---- */

/* The track's last hold-up to have begun before that time, or NULL. */
static const stretch *hold_up_before(const finding_path *f, uint32_t track, uint64_t time_ns)
{
    const stretch_list *times = &f->held.times;
    const stretch *s = stretches_after(times, track, time_ns);
    if (stretch_before(times, s, track, time_ns))
        return s;
    uint32_t place = s ? (uint32_t)(s - times->items) : times->count;
    return place > 0 && times->items[place - 1].track == track ? &times->items[place - 1] : NULL;
}

/* Takes the path back to that time, or to its beginning. */
static void step_back(finding_path *f, stretch *left, uint64_t time_ns, path_row what)
{
    time_ns = max_u64(time_ns, left->from_ns);
    if (time_ns >= left->to_ns)
        return;
    uint64_t to_ns = min_u64(left->to_ns, f->until_ns);
    left->to_ns = time_ns;
    if (time_ns >= to_ns)
        return;
    what.track = what.state == PATH_UNKNOWN ? 0 : left->track;
    *vec_add(&f->out->steps) = (stretch){what.track, what.state, time_ns, to_ns};
    if (what.state == PATH_WORK) {
        path_track *on = track_of(f, left->track);
        *vec_add(&on->edges) = (work_edge){time_ns, 1};
        *vec_add(&on->edges) = (work_edge){to_ns, -1};
    } else {
        add_to_row(f, what, to_ns - time_ns);
    }
}

static void follow_path(finding_path *f, stretch left)
{
    static const path_state handed_over[] = {[HELD_IN_CALL] = PATH_WAKING,
                                             [HELD_BY_LOCK] = PATH_WAKING,
                                             [HELD_UNBORN] = PATH_STARTING,
                                             [HELD_FOR_WORK] = PATH_QUEUED};
    while (left.to_ns > left.from_ns) {
        const stretch *held = hold_up_before(f, left.track, left.to_ns);
        step_back(f, &left, held ? held->to_ns : track_of(f, left.track)->first_ns, (path_row){.state = PATH_WORK});
        const hold_up *cause = held ? &f->held.causes.items[held->what] : NULL;
        if (cause && cause->by_track && cause->by_ns > held->from_ns && cause->by_ns < left.to_ns) {
            step_back(f, &left, cause->by_ns, (path_row){.state = handed_over[cause->kind]});
            left.track = cause->by_track;
        } else if (cause && cause->kind <= HELD_BY_LOCK) {
            step_back(
                f, &left, held->from_ns,
                (path_row){cause->kind == HELD_IN_CALL ? PATH_IN_CALL : PATH_AT_LOCK, 0, cause->zone, cause->site, 0});
        } else {
            step_back(f, &left, held ? held->from_ns : 0, (path_row){.state = PATH_UNKNOWN});
        }
    }
}

/* Of several that are still at work at the range's end, it takes the one that was held up last. */
static void follow_range(finding_path *f, const selection *range, stretch whole)
{
    sort_key best = {0};
    map_each (entry, &f->tracks) {
        const path_track *life = entry->value.pointer;
        if (!selects_track(range, life->track) || life->first_ns >= whole.to_ns)
            continue;
        uint64_t until_ns = min_u64(life->last_ns, whole.to_ns);
        const stretch *held = hold_up_before(f, life->track, until_ns);
        sort_key key = {held && held->to_ns >= until_ns ? held->from_ns : until_ns, held ? held->to_ns : 0,
                        life->track};
        if (key.first != best.first     ? key.first > best.first
            : key.second != best.second ? key.second > best.second
                                        : key.third < best.third)
            best = key;
    }
    whole.track = best.third;
    step_back(f, &whole, whole.track ? track_of(f, whole.track)->last_ns : 0, (path_row){.state = PATH_UNKNOWN});
    follow_path(f, whole);
}

/* ---- Giving the work to zones ---- */

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const work_edge *)a)->time_ns, ((const work_edge *)b)->time_ns);
}

static void count_work(const finding_path *f, path_track *on, uint64_t until_ns, bool known, uint32_t zone)
{
    uint64_t ns = 0;
    for (; on->next_edge < on->edges.count && on->edges.items[on->next_edge].time_ns <= until_ns; on->next_edge++) {
        const work_edge *edge = &on->edges.items[on->next_edge];
        ns += on->paths * (edge->time_ns - on->counted_ns);
        on->counted_ns = edge->time_ns;
        on->paths += (uint64_t)edge->change;
    }
    ns += on->paths * (until_ns - min_u64(until_ns, on->counted_ns));
    on->counted_ns = max_u64(on->counted_ns, until_ns);
    /* Outside zones, only its waits or its switches tell that a thread was at work. */
    known &= zone != SITE_UNKNOWN || has_waits(f->trace) || has_schedule(f->trace);
    if (ns > 0)
        add_to_row(f, known ? (path_row){PATH_WORK, on->track, zone, 0, 0} : (path_row){.state = PATH_UNKNOWN}, ns);
}

static void give_work_to_zones(finding_path *f, uint64_t from_ns)
{
    map_each (entry, &f->tracks)
        vec_sort(&((path_track *)entry->value.pointer)->edges, by_time);
    event_cursor c;
    cursor_open(&c, f->trace, &(selection){from_ns, UINT64_MAX, KINDS_ALL_EVENTS, NULL, false}, CURSOR_BY_TRACK);
    for (const extent *block; (block = cursor_next_block(&c));) {
        path_track *on = map_find(&f->tracks, block->track);
        for (const event *e; on && on->next_edge < on->edges.count && (e = cursor_next_in_block(&c));) {
            bool in_own = kind_closes(e->kind) && e->kind != EVENT_END_SKIPPED;
            uint32_t zone = in_own ? e->site : e->depth > 0 ? e->parent : SITE_UNKNOWN;
            bool known = zone != SITE_UNKNOWN || !(in_own || e->depth > 0);
            bool ends_gap = e->kind == EVENT_LOST && e->site == LOSS_POOL_FULL;
            if (ends_gap)
                count_work(f, on, loss_begins_ns(e), known, zone);
            count_work(f, on, e->time_ns, known && !ends_gap, zone);
        }
    }
    cursor_close(&c);
    map_each (entry, &f->tracks)
        count_work(f, entry->value.pointer, UINT64_MAX, true, SITE_UNKNOWN);
}

static int longest_first(const void *left, const void *right)
{
    const path_row *a = left;
    const path_row *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : memcmp(a, b, sizeof *a);
}

void critical_path_query(trace *t, const selection *range, const stretch_list *results, critical_path *out)
{
    *out = (critical_path){0};
    finding_path f = {t, out, .zones = group_sites(&t->catalog, SAME_FUNCTION), .until_ns = UINT64_MAX};
    add_to_row(&f, (path_row){.state = PATH_UNKNOWN}, 0);
    find_hold_ups(t, &f.held);
    find_lives(&f);
    stretch whole = {0, 0, max_u64(range->from_ns, t->from_ns), min_u64(range->to_ns, t->end_ns)};
    if (results) {
        vec_each (const stretch, result, results)
            follow_path(&f, *result);
    } else {
        /* Whoever happens to be at work at the range's end may be one that nothing waits for. */
        f.until_ns = whole.to_ns;
        if (has_waits(t) && !range->tracks)
            whole.to_ns = t->end_ns;
        follow_range(&f, range, whole);
    }
    vec_each (const stretch, step, &out->steps)
        out->elapsed_ns += step->to_ns - step->from_ns;
    hold_ups_free(&f.held);
    give_work_to_zones(&f, whole.from_ns);
    vec_sort(&out->rows, longest_first);
    map_each (entry, &f.tracks) {
        vec_free(&((path_track *)entry->value.pointer)->edges);
        free(entry->value.pointer);
    }
    map_free(&f.tracks);
    site_groups_free(&f.zones);
}

void critical_path_free(critical_path *path)
{
    vec_free(&path->rows);
    vec_free(&path->steps);
    ztk_intern_free(&path->keys);
}
