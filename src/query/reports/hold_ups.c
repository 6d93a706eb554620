#include "query/reports/hold_ups.h"

#include "query/replay/lock_replay.h"
#include "query/reports/requests.h"
#include "query/scan/events.h"

/* A thread that blocks for a reason we cannot see, and goes on this soon after a GPU zone ends, waited for that. */
enum { GPU_WAKE_NS = 2000000 };

typedef struct {
    uint64_t tie;
    uint32_t cause;
} awaited_submission;

typedef struct {
    trace *trace;
    hold_ups *out;
    map releasers, release_times; /* of each lock's last hold, by its serial */
    map earlier_phases;           /* what a phase follows, by its track and begin */
    map last_times, idle_times;   /* by track: its last begin or end, and the one before */
    map submitters;               /* by process and tie */
    VEC(awaited_submission) awaited;
    stretch_list gpu_ends; /* by process in the place of a track; `what` is the GPU's track */
} finding_hold_ups;

static void add(const finding_hold_ups *f, uint32_t track, uint64_t from_ns, uint64_t to_ns, hold_up cause)
{
    if (from_ns >= to_ns)
        return;
    cause.by_ns = min_u64(cause.by_ns, to_ns - 1);
    *vec_add(&f->out->times) = (stretch){track, f->out->causes.count, from_ns, to_ns};
    *vec_add(&f->out->causes) = cause;
}

static uint32_t process_of(const finding_hold_ups *f, uint32_t track)
{
    return (uint32_t)catalog_track(&f->trace->catalog, track)->process;
}

/* ---- Waits and starts ---- */

static void add_start(void *context, uint32_t track, uint64_t time_ns, wake starter)
{
    add(context, track, 0, time_ns, (hold_up){HELD_UNBORN, .by_track = starter.track, .by_ns = starter.time_ns});
}

static void add_wait(void *context, const thread_wait *wait)
{
    const finding_hold_ups *f = context;
    hold_up cause = {HELD_IN_CALL, wait->site, wait->zone, wait->last.track, wait->last.time_ns};
    uint32_t process = process_of(f, wait->track);
    uint64_t soonest_ns = max_u64(wait->begin_ns, wait->end_ns - min_u64(wait->end_ns, GPU_WAKE_NS));
    for (const stretch *end = stretches_after(&f->gpu_ends, process, soonest_ns);
         wait->outcome == ENDED_BY_UNKNOWN && stretch_before(&f->gpu_ends, end, process, wait->end_ns); end++) {
        cause.by_track = end->what;
        cause.by_ns = end->to_ns;
    }
    add(f, wait->track, wait->begin_ns, wait->end_ns, cause);
}

/* ---- Marked locks ---- */

static void note_release(void *context, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    finding_hold_ups *f = context;
    if (l->waiters.count == 0)
        return;
    map_set(&f->releasers, l->serial, holder->track);
    map_set(&f->release_times, l->serial, end_ns + 1);
}

static void add_lock_wait(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    const finding_hold_ups *f = context;
    uint32_t releaser = how == WAIT_OBTAINED ? (uint32_t)map_get(&f->releasers, l->serial) : 0;
    if (waiter->contended || how != WAIT_OBTAINED)
        add(f, waiter->track, waiter->since_ns, end_ns,
            (hold_up){HELD_BY_LOCK, l->site, waiter->zone, releaser == waiter->track ? 0 : releaser,
                      map_get(&f->release_times, l->serial) - 1});
}

/* ---- Requests and GPU zones ---- */

static int by_end(const void *a, const void *b)
{
    return COMPARE((*(phase *const *)a)->end_ns, (*(phase *const *)b)->end_ns);
}

/* A phase follows the last of its request's to have ended; or if none has, the first, which handed it on. */
static void order_phases(finding_hold_ups *f, const request *r)
{
    VEC(const phase *) ends = {0};
    for (uint32_t i = 0; i < r->phase_count; i++)
        *vec_add(&ends) = &r->phases[i];
    vec_sort(&ends, by_end);
    for (uint32_t i = 1, ended = 0; i < ends.count; i++) {
        const phase *p = &r->phases[i];
        while (ended < ends.count && ends.items[ended]->end_ns <= p->begin_ns)
            ended++;
        const phase *earlier = ended > 0 ? ends.items[ended - 1] : r->phases;
        if (earlier->track != p->track)
            map_put(&f->earlier_phases, HASH_OF(p->track, p->begin_ns), (void *)earlier);
    }
    vec_free(&ends);
}

/* Only a thread that had nothing else to do was held up by the earlier phase. */
static void add_phase(const finding_hold_ups *f, const event *begin, uint64_t idle_ns)
{
    const phase *earlier = map_find(&f->earlier_phases, HASH_OF(begin->track, begin->time_ns));
    bool has_ended = earlier && earlier->end_ns <= begin->time_ns;
    if (earlier && (has_ended ? earlier->end_ns : earlier->begin_ns) > idle_ns)
        add(f, begin->track, idle_ns, begin->time_ns,
            (hold_up){HELD_FOR_WORK, SITE_UNKNOWN, begin->parent, earlier->track, earlier->end_ns});
}

static void follow_event(void *context, const event *e, text unused)
{
    (void)unused;
    finding_hold_ups *f = context;
    uint64_t tie = HASH_OF(process_of(f, e->track), event_word(e, 0));
    if (e->kind == EVENT_GPU_SUBMIT) {
        map_set(&f->submitters, tie, e->track);
    } else if (e->kind == EVENT_GPU_ORIGIN) {
        uint64_t idle_ns = map_get(&f->idle_times, e->track) - 1;
        uint64_t submitted_ns = e->time_ns - event_word(e, 1);
        if (e->depth != 1 || submitted_ns <= idle_ns || idle_ns >= e->time_ns)
            return;
        *vec_add(&f->awaited) = (awaited_submission){tie, f->out->causes.count};
        add(f, e->track, idle_ns, e->time_ns, (hold_up){HELD_FOR_WORK, .by_ns = submitted_ns});
    } else {
        uint64_t idle_ns = map_get(&f->last_times, e->track);
        map_set(&f->idle_times, e->track, idle_ns + 1);
        map_set(&f->last_times, e->track, max_u64(e->time_ns, 1));
        if (e->kind == EVENT_BEGIN)
            add_phase(f, e, idle_ns);
        else if (e->depth == 0 && catalog_track(&f->trace->catalog, e->track)->kind == TRACK_GPU)
            *vec_add(&f->gpu_ends) = (stretch){process_of(f, e->track), e->track, e->time_ns, e->time_ns};
    }
}

static void add_handed_work(finding_hold_ups *f)
{
    requests_result requests;
    requests_query(f->trace, &(stats_request){.range = EVERYTHING, .name = text_of("")}, &requests);
    vec_each (const request, r, &requests.requests)
        order_phases(f, r);
    kind_set kinds =
        KIND_BIT(EVENT_BEGIN) | KIND_BIT(EVENT_END) | KIND_BIT(EVENT_GPU_SUBMIT) | KIND_BIT(EVENT_GPU_ORIGIN);
    each_event(f->trace, &(selection){0, UINT64_MAX, kinds, NULL, false}, false, follow_event, f);
    vec_each (const awaited_submission, each, &f->awaited)
        f->out->causes.items[each->cause].by_track = (uint32_t)map_get(&f->submitters, each->tie);
    stretches_sort(&f->gpu_ends);
    requests_result_free(&requests);
}

void find_hold_ups(trace *t, hold_ups *out)
{
    *out = (hold_ups){0};
    finding_hold_ups f = {.trace = t, .out = out};
    if (t->kinds & (LINK_KINDS | KIND_BIT(EVENT_GPU_ORIGIN)))
        add_handed_work(&f);
    replay_waits(t, 0, UINT64_MAX, &(wait_listener){add_start, add_wait, &f, NULL});
    replay_locks(t, UINT64_MAX, &(lock_listener){.waited = add_lock_wait, .held = note_release, .context = &f});
    /* A marked lock's wait holds the wrapped call's, and a thread's idle time may hold either. */
    stretches_keep_outermost(&out->times);
    map *maps[] = {&f.releasers, &f.release_times, &f.earlier_phases, &f.last_times, &f.idle_times, &f.submitters};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    vec_free(&f.awaited);
    vec_free(&f.gpu_ends);
}

void hold_ups_free(hold_ups *all)
{
    vec_free(&all->times);
    vec_free(&all->causes);
}
