#include "query/replay/wait_replay.h"

#include "format/waits.h"
#include "query/scan/events.h"
#include "query/scan/scope.h"

enum { WAKES_KEPT = 64, OBJECTS_A_GENERATION = 1 << 16 };

#define CLOSING_KINDS (KIND_BIT(EVENT_FIRST_MARK) - 1 - KIND_BIT(EVENT_BEGIN))

typedef struct {
    wake wake;
    bool wakes_all, used;
} kept_wake;

/* The oldest first. */
typedef VEC(kept_wake) wake_list;

typedef struct thread_now {
    thread_wait wait; /* as far as it is known */
    bytes name;
    uint32_t zone;
    uint64_t last_ns;
    bool paused;                /* in a wait, or waiting for the recorder */
    struct thread_now *running; /* the fiber that this thread runs, or NULL */
    thread_wait block;          /* outside any wait; its track is 0 while there is none */
} thread_now;

typedef struct {
    trace *trace;
    const wait_listener *to;
    map wakes, older_wakes; /* by object. Once the first is full, the second is forgotten */
    map same_objects;
    map threads;       /* by track */
    map tracks_by_id;  /* by process and thread id */
    map tracks_by_pid; /* the first thread of the latest process that has it */
    map own_tracks;
} replaying;

text wait_call_name(const catalog *c, uint32_t site)
{
    return site == SITE_UNKNOWN ? text_of("(other calls)") : catalog_site(c, site)->function;
}

const char *wait_outcome_name(wait_outcome outcome)
{
    static const char *const names[] = {[ENDED_BY_UNKNOWN] = "(not recorded)",
                                        [ENDED_BY_THREAD] = "",
                                        [ENDED_BY_TIME] = "(its time ran out)",
                                        [ENDED_BY_DEVICE] = "(the system)",
                                        [NEVER_ENDED] = "(never ended)"};
    return names[outcome];
}

/* ---- Wakes ---- */

static void free_wakes(map *wakes)
{
    map_each (entry, wakes) {
        vec_free((wake_list *)entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(wakes);
    *wakes = (map){0};
}

static uint64_t bare_object(uint64_t number)
{
    return number & ~(uint64_t)WAKE_RULE_MASK;
}

/* A socket of a pair names what it writes by its own end. This gives what its peer reads. */
static uint64_t true_object(const replaying *r, uint64_t number)
{
    uint64_t same = map_get(&r->same_objects, number >> OBJECT_SHIFT << OBJECT_SHIFT);
    return same ? same | (number & (OBJECT_ROOM | OBJECT_END)) : bare_object(number);
}

static wake_list *wakes_of(const replaying *r, uint64_t object)
{
    wake_list *list = map_find(&r->wakes, object);
    return list ? list : map_find(&r->older_wakes, object);
}

static void keep_wake(replaying *r, const event *e)
{
    uint64_t object = true_object(r, event_word(e, 0));
    wake_list *list = map_find(&r->wakes, object);
    if (!list) {
        list = map_find(&r->older_wakes, object);
        map_remove(&r->older_wakes, object);
        if (r->wakes.count == OBJECTS_A_GENERATION) {
            free_wakes(&r->older_wakes);
            r->older_wakes = r->wakes;
            r->wakes = (map){0};
        }
        map_put(&r->wakes, object, list = list ? list : NEW(wake_list));
    }
    if (list->count == 2 * WAKES_KEPT)
        memmove(list->items, list->items + WAKES_KEPT, (list->count = WAKES_KEPT) * sizeof *list->items);
    *vec_add(list) = (kept_wake){{e->track, e->parent, e->time_ns}, event_word(e, 0) & WAKES_ALL, false};
}

/* A thread does not end its own wait. */
static wake find_wake(const replaying *r, uint64_t number, uint32_t waiter, uint64_t since_ns)
{
    wake_rule rule = (wake_rule)(number & WAKE_RULE_MASK);
    const wake_list *list = wakes_of(r, true_object(r, number));
    kept_wake *found = NULL;
    for (uint32_t i = list ? list->count : 0; i-- > 0;) {
        kept_wake *each = &list->items[i];
        bool early = each->wake.time_ns < since_ns;
        if (early && (found || rule != BY_TRANSFER))
            break;
        if (each->wake.track == waiter || (each->used && rule == BY_FIRST_WAKE))
            continue;
        found = each;
        if (early || rule == BY_LAST_WAKE || rule == BY_START)
            break;
    }
    if (found && rule == BY_FIRST_WAKE)
        found->used = !found->wakes_all;
    return found ? found->wake : (wake){0};
}

/* ---- Threads ---- */

static thread_now *thread_of(replaying *r, uint32_t track)
{
    thread_now *thread = map_find(&r->threads, track);
    if (!thread) {
        map_put(&r->threads, track, thread = NEW(thread_now));
        thread->wait.track = track;
    }
    return thread;
}

static uint32_t track_beside(const replaying *r, uint32_t track, uint64_t thread_id)
{
    return (uint32_t)map_get(&r->tracks_by_id, HASH_OF(catalog_track(&r->trace->catalog, track)->process, thread_id));
}

/* A program was started by the process's earlier program, if it had one; or by the child of a vfork that called exec;
 * or else by its parent. */
static wake find_starter(replaying *r, const event *e)
{
    const catalog *c = &r->trace->catalog;
    const process_record *process = catalog_process(c, catalog_track(c, e->track)->process);
    bool is_program = event_word(e, 1) != 0;
    uint32_t earlier = (uint32_t)map_get(&r->tracks_by_pid, process->pid);
    if (catalog_track(c, e->track)->system_id == process->pid)
        map_set(&r->tracks_by_pid, process->pid, e->track);
    wake starter = find_wake(r, event_word(e, 0), e->track, 0);
    wake_list *used = wakes_of(r, bare_object(event_word(e, 0)));
    if (used)
        used->count = 0;
    if (starter.track || !is_program)
        return starter;
    if (earlier && catalog_process(c, catalog_track(c, earlier)->process)->ending == ENDING_EXEC)
        return (wake){earlier, thread_of(r, earlier)->zone, thread_of(r, earlier)->last_ns};
    starter = find_wake(r, event_word(e, 1), e->track, 0);
    return starter.track ? starter : (wake){(uint32_t)map_get(&r->tracks_by_pid, process->parent_pid), 0, e->time_ns};
}

static void find_waker(const replaying *r, thread_wait *wait, const event *e)
{
    uint64_t object = event_word(e, 0);
    wake holder = wait->waker;
    wait->waker = find_wake(r, object, wait->track, wait->begin_ns);
    if ((object & WAKE_RULE_MASK) == BY_TRANSFER && wait->waker.time_ns < wait->begin_ns) {
        wake closer = find_wake(r, bare_object(object) | OBJECT_END, wait->track, wait->begin_ns);
        wait->waker = closer.track ? closer : wait->waker;
    }
    /* The holder may have been past our look at its waiters when this one came. */
    if (!wait->waker.track && object > WOKEN_BY_DEVICE && holder.track != wait->track)
        wait->waker = holder;
    wait->outcome = wait->waker.track           ? ENDED_BY_THREAD
                    : object == WOKEN_BY_TIME   ? ENDED_BY_TIME
                    : object == WOKEN_BY_DEVICE ? ENDED_BY_DEVICE
                                                : ENDED_BY_UNKNOWN;
    wait->last = wait->waker.track ? find_wake(r, event_word(e, 1), wait->track, wait->waker.time_ns) : (wake){0};
    if (!wait->last.track)
        wait->last = wait->waker;
}

static void close_wait(const replaying *r, thread_now *thread, const event *e)
{
    thread_wait *wait = &thread->wait;
    if (e->kind == EVENT_END_UNFINISHED)
        wait->outcome = NEVER_ENDED;
    else if (wait->outcome != ENDED_BY_THREAD)
        wait->waker = (wake){0};
    wait->site = e->site;
    wait->zone = e->parent;
    wait->name = bytes_text(&thread->name);
    wait->begin_ns = e->begin_ns;
    wait->end_ns = e->time_ns;
    if (kind_has_duration(e->kind))
        r->to->waited(r->to->context, wait);
    *wait = (thread_wait){.track = e->track};
    thread->name.size = 0;
}

/* The two clocks may disagree by a little, so a wait at either end of a block accounts for it. */
static void follow_switch(replaying *r, uint32_t system_track, thread_state state, uint64_t time_ns)
{
    uint32_t own = (uint32_t)map_get(&r->own_tracks, system_track);
    thread_now *thread = thread_of(r, own ? own : system_track);
    const thread_now *running = thread->running ? thread->running : thread;
    if (thread->block.track && state == THREAD_BLOCKED)
        return;
    thread->block.end_ns = time_ns;
    if (thread->block.track && !running->paused)
        r->to->waited(r->to->context, &thread->block);
    thread->block = (thread_wait){.track = state == THREAD_BLOCKED && !running->paused ? running->wait.track : 0,
                                  .zone = running->zone,
                                  .name = text_of(""),
                                  .begin_ns = time_ns};
}

static void follow_event(void *context, const event *e, text unused)
{
    (void)unused;
    replaying *r = context;
    if (e->kind == EVENT_SWITCH) {
        follow_switch(r, e->track, switch_state(event_word(e, 0)), e->time_ns);
        return;
    }
    thread_now *thread = thread_of(r, e->track);
    const site_record *site = catalog_site(&r->trace->catalog, e->site);
    thread->last_ns = e->time_ns;
    thread->running = NULL;
    if (e->kind == EVENT_BEGIN || kind_closes(e->kind)) {
        thread->paused = e->kind == EVENT_BEGIN && (site->kind == SITE_WAIT || site_is_pause(site, PAUSE_STALL));
        thread->zone = e->kind == EVENT_BEGIN && !thread->paused ? e->site : e->parent;
    }
    if (e->kind == EVENT_WAKE) {
        keep_wake(r, e);
    } else if (e->kind == EVENT_RESUME) {
        thread_of(r, track_beside(r, e->track, event_word(e, 1)))->running = thread;
    } else if (site->kind != SITE_WAIT) {
        if (e->kind == EVENT_WOKEN && r->to->started)
            r->to->started(r->to->context, e->track, e->time_ns, find_starter(r, e));
    } else if (e->kind == EVENT_BEGIN) {
        thread->wait.begin_ns = e->time_ns;
    } else if (e->kind == EVENT_STACK && r->to->stacks) {
        thread->wait.stack = stack_by_source(r->to->stacks, stack_number(r->to->stacks, e->payload));
    } else if (e->kind == EVENT_TEXT && thread->name.size == 0) {
        bytes_add(&thread->name, e->payload);
    } else if (e->kind == EVENT_HELD_BY) {
        thread->wait.waker = (wake){track_beside(r, e->track, event_word(e, 0)), 0, e->time_ns};
        thread->wait.waker.zone = thread_of(r, thread->wait.waker.track)->zone;
    } else if (e->kind == EVENT_WOKEN) {
        find_waker(r, &thread->wait, e);
    } else if (kind_closes(e->kind)) {
        close_wait(r, thread, e);
    }
}

static void keep_same_object(void *context, const event *e, text unused)
{
    (void)unused;
    if (event_word(e, 1) != 0)
        map_set(&((replaying *)context)->same_objects, event_word(e, 0), event_word(e, 1));
}

void replay_waits(trace *t, uint64_t from_ns, uint64_t to_ns, const wait_listener *to)
{
    bool scheduled = t->kinds & KIND_BIT(EVENT_SWITCH);
    if (!has_waits(t) && !scheduled)
        return;
    replaying r = {t, to, .wakes = {0}};
    own_tracks_of_system(t, &r.own_tracks);
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        if (record->track.kind == TRACK_THREAD)
            map_set(&r.tracks_by_id, HASH_OF(record->track.process, record->track.system_id), record->id);
    }
    each_event(t, &(selection){0, to_ns, KIND_BIT(EVENT_SAME_OBJECT), NULL, false}, false, keep_same_object, &r);
    kind_set kinds = WAIT_KINDS | CLOSING_KINDS | KIND_BIT(EVENT_BEGIN) | KIND_BIT(EVENT_TEXT) |
                     KIND_BIT(EVENT_HELD_BY) | KIND_BIT(EVENT_SWITCH) | KIND_BIT(EVENT_RESUME) |
                     (to->stacks ? KIND_BIT(EVENT_STACK) : 0);
    each_event_in_order(t, &(selection){from_ns, to_ns, kinds, NULL, false}, follow_event, &r);

    map_each (entry, &r.threads) {
        thread_now *thread = entry->value.pointer;
        thread->block.end_ns = max_u64(thread->block.begin_ns, min_u64(to_ns, t->end_ns));
        thread->block.outcome = NEVER_ENDED;
        if (thread->block.track && to_ns > t->end_ns)
            to->waited(to->context, &thread->block);
        ztk_bytes_free(&thread->name);
        free(thread);
    }
    free_wakes(&r.wakes);
    free_wakes(&r.older_wakes);
    map *maps[] = {&r.same_objects, &r.threads, &r.tracks_by_id, &r.tracks_by_pid, &r.own_tracks};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}
