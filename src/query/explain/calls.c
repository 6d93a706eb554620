/* The first pass of explain: which calls there are, and which of them are slow or typical. */
#include "query/explain/work.h"

typedef struct {
    explain_work *work;
    const walker *walker;
    frame_series *series; /* of the batch */
    uint64_t calls, recursive, cut_calls, open_calls, unended_calls;
    uint64_t first_ns, last_ns;
    histogram durations;
    /* The longest, which hold the p99. When they are twice as many as are needed, the rest are dropped. */
    VEC(uint64_t) longest;
    uint64_t needed, floor_ns;
} call_search;

static int longest_first(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

static void keep_if_long(call_search *s, uint64_t duration_ns)
{
    if (duration_ns < s->floor_ns || s->needed == 0)
        return;
    *vec_add(&s->longest) = duration_ns;
    if (s->longest.count == 2 * s->needed) {
        vec_sort(&s->longest, longest_first);
        s->longest.count = (uint32_t)s->needed;
        s->floor_ns = s->longest.items[s->needed - 1] + 1;
    }
}

static bool is_call(call_search *s, uint32_t site, uint32_t depth, uint64_t end_ns)
{
    if (!map_get(&s->work->sites, site) || !selects_time(&s->work->request->range, end_ns))
        return false;
    while (depth > 0 && !map_get(&s->work->sites, s->walker->stack[depth].site))
        depth--;
    s->recursive += depth > 0;
    return depth == 0;
}

static inline void count_call(void *context, const finished_zone *zone)
{
    call_search *s = context;
    explain_work *work = s->work;
    uint64_t begin_ns = zone->end_ns - zone->duration_ns;
    if (!is_call(s, zone->site, zone->depth, zone->end_ns))
        return;
    if (!call_is_whole(work->trace, begin_ns)) {
        s->cut_calls++;
        return;
    }
    s->calls++;
    histogram_add_one(&s->durations, duration_bucket(zone->duration_ns));
    keep_if_long(s, zone->duration_ns);
    s->first_ns = min_u64(s->first_ns, begin_ns);
    s->last_ns = max_u64(s->last_ns, zone->end_ns);
    if (s->series)
        *vec_add(&s->series->frames) = (stretch){s->series->thread, 0, begin_ns, zone->end_ns};
}

static void count_unfinished_call(void *context, const event *e)
{
    call_search *s = context;
    if ((kind_closes(e->kind) || e->kind == EVENT_SKIPPED_ZONE) && is_call(s, e->site, e->depth, e->time_ns))
        ++*(e->kind == EVENT_END_UNFINISHED ? &s->open_calls : &s->unended_calls);
}

static bool thread_is_taken(const explain_work *work, uint32_t thread)
{
    vec_each (const frame_series, series, &work->series) {
        if (series->thread == thread)
            return true;
    }
    return false;
}

/* The thread that is asked for; else the one that marked the frames, the main one, or the first. A thread that has had
 * several tracks marked them on the last before their own. */
static uint32_t thread_of_frames(const explain_work *work, uint32_t frames_track)
{
    const catalog *c = &work->trace->catalog;
    const track_record *frames = catalog_track(c, frames_track);
    uint32_t best = 0;
    int best_rank = -1;
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        bool eligible =
            work->request->range.tracks ? selects_track(&work->request->range, record->id) : runs_code(track);
        if (!eligible || track->process != frames->process)
            continue;
        bool is_thread = track->kind == TRACK_THREAD;
        bool marked = is_thread && track->system_id == frames->system_id;
        int rank = marked ? 3 : is_thread + (is_thread && track->system_id == catalog_process(c, track->process)->pid);
        if ((rank > best_rank || (marked && record->id < frames_track)) && !thread_is_taken(work, record->id)) {
            best = record->id;
            best_rank = rank;
        }
    }
    return best;
}

static frame_series *series_on(explain_work *work, uint32_t track)
{
    for (uint32_t i = 0; i < work->series.count; i++) {
        if (work->series.items[i].track == track)
            return &work->series.items[i];
    }
    frame_series series = {.track = track, .thread = thread_of_frames(work, track)};
    frame_series *added = vec_add(&work->series);
    *added = series;
    return added;
}

static bool may_hold_calls(const void *context, const extent *block)
{
    const explain_work *work = context;
    const track_record *track = catalog_track(&work->trace->catalog, block->track);
    if (work->out->kind != TIMED_FRAME)
        return track->kind != TRACK_FRAMES;
    /* With a thread asked for, the frames of other processes are not. */
    bool asked = !work->request->range.tracks;
    for (map_entry *each = NULL; !asked && (each = map_next(work->request->range.tracks, each));)
        asked = catalog_track(&work->trace->catalog, (uint32_t)each->key)->process == track->process;
    return asked && track->kind == TRACK_FRAMES;
}

static void begin_search(scan_worker *w)
{
    const call_search *all = w->context;
    *(call_search *)w->part = (call_search){all->work, &w->walker, .first_ns = UINT64_MAX, .needed = all->needed};
}

static scan_verdict search_batch(scan_worker *w, const batch *b)
{
    call_search *s = w->part;
    if (s->work->out->kind == TIMED_FRAME) {
        uint32_t first_site = b->opening_depth ? b->opening[0].site : tag_site(b->tags[0]);
        if (!map_get(&s->work->sites, first_site))
            return SCAN_GO_ON;
        s->series = series_on(s->work, b->track);
    }
    walker_run_without_texts(&w->walker, count_call, count_unfinished_call, s);
    return SCAN_GO_ON;
}

static void merge_search(scan_worker *w)
{
    call_search *all = w->context;
    call_search *s = w->part;
    explain_work *work = all->work;
    all->calls += s->calls;
    histogram_merge(&all->durations, &s->durations);
    vec_each (const uint64_t, duration_ns, &s->longest)
        keep_if_long(all, *duration_ns);
    work->out->recursive += s->recursive;
    work->out->cut_calls += s->cut_calls;
    work->out->account.open_calls += s->open_calls;
    work->out->account.flaws[FLAW_UNENDED_CALL] += s->unended_calls;
    work->first_ns = min_u64(work->first_ns, s->first_ns);
    work->last_ns = max_u64(work->last_ns, s->last_ns);
    histogram_free(&s->durations);
    vec_free(&s->longest);
}

/* The shortest call above the p99, or else the longest. */
static uint64_t above_p99_ns(call_search *s)
{
    uint64_t above = s->calls / 100;
    vec_sort(&s->longest, longest_first);
    if (s->longest.count == 0)
        return 0;
    above = min_u64(above, s->longest.count - 1);
    uint64_t p99_ns = s->longest.items[above];
    while (above > 0 && s->longest.items[above] == p99_ns)
        above--;
    return s->longest.items[above];
}

static void find_typical(explain_work *work, const histogram *durations)
{
    /* The bucket that holds the threshold may hold calls on both sides of it. */
    uint32_t edge = duration_bucket(work->out->account.slow_ns);
    uint64_t not_slow = 0;
    for (uint32_t i = 0; i < durations->size && durations->first + i < edge; i++)
        not_slow += histogram_count(durations, durations->first + i);
    uint64_t below;
    work->typical_from = not_slow ? histogram_find(durations, not_slow / 4 + 1, &below) : edge;
    work->typical_to = not_slow ? histogram_find(durations, not_slow - not_slow / 4, &below) : edge;
}

void explain_find_calls(explain_work *work, uint64_t at_most)
{
    explanation *out = work->out;
    out->slow_is_p99 = work->request->slow_ns == 0;
    call_search s = {.work = work, .needed = out->slow_is_p99 ? at_most / 100 + 1 : 0};
    selection wanted = work->request->range;
    wanted.kinds = KIND_BIT(EVENT_END) | CAVEAT_KINDS | KIND_BIT(EVENT_END_LOST);
    wanted.tracks = out->kind == TIMED_FRAME ? NULL : wanted.tracks;
    work->first_ns = UINT64_MAX;
    block_list blocks = {0};
    list_blocks(work->trace, &wanted, &blocks);
    filter_blocks(&blocks, may_hold_calls, work);
    /* Frames are listed as they are found, so one worker has to find them all. */
    scan_blocks(work->trace, &blocks,
                &(scan_steps){begin_search, search_batch, NULL, merge_search, NULL, &s, sizeof s,
                              out->kind == TIMED_FRAME ? SCAN_IN_ORDER : SCAN_ANY_ORDER});
    vec_free(&blocks);
    out->account.slow_ns = out->slow_is_p99 ? above_p99_ns(&s) : work->request->slow_ns;
    find_typical(work, &s.durations);
    histogram_free(&s.durations);
    vec_free(&s.longest);
}
