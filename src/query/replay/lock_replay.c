#include "query/replay/lock_replay.h"

#include "query/scan/events.h"

/* Idle locks are forgotten when there are this many more than twice those that were in use the last time. A lock
 * remembers this many holds, and a few for each waiter. */
enum { IDLE_LOCKS = 4096, PAST_HOLDS = 4096, PAST_HOLDS_A_WAITER = 4 };

typedef struct {
    trace *trace;
    const lock_listener *to;
    map processes; /* for each, a map from addresses to locks */
    VEC(lock *) locks;
    uint32_t locks_kept;
    uint64_t locks_made;
    map parties; /* by party_key */
    known_holders known;
} replay;

static void free_lock(lock *l)
{
    vec_free(&l->past);
    vec_free(&l->clock);
    free(l);
}

static void forget_idle_locks(replay *r)
{
    r->locks_kept = 0;
    vec_each (lock *, each, &r->locks) {
        lock *l = *each;
        if (l->holders.count + l->waiters.count > 0) {
            r->locks.items[r->locks_kept++] = l;
        } else {
            map_remove(map_find(&r->processes, l->process), l->address);
            free_lock(l);
        }
    }
    r->locks.count = r->locks_kept;
}

static lock *lock_for(replay *r, const event *e)
{
    const catalog *c = &r->trace->catalog;
    uint32_t process = (uint32_t)catalog_track(c, e->track)->process;
    map *locks = map_find(&r->processes, process);
    if (!locks)
        map_put(&r->processes, process, locks = NEW(map));
    lock *l = map_find(locks, event_word(e, 0));
    if (!l) {
        if (r->locks.count >= 2 * r->locks_kept + IDLE_LOCKS)
            forget_idle_locks(r);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with room has items */
        map_put(locks, event_word(e, 0), l = *vec_add(&r->locks) = NEW(lock));
        *l =
            (lock){event_word(e, 0), process, lock_site_of(r->trace, e), .serial = r->locks_made++, .known = &r->known};
    }
    /* A name that is given, or a declaration, also tells when the address has come to be another lock's. */
    if (e->site != l->site && e->kind != EVENT_LOCK_MARK) {
        const site_record *site = catalog_site(c, e->site);
        if (site_style(site) == LOCK_BY_DECLARATION ||
            (site_style(site) == LOCK_BY_NAME && !text_equal(site->name, catalog_site(c, l->site)->name)))
            l->site = e->site;
    }
    return l;
}

/* ---- Holders and waiters ---- */

static uint64_t party_key(const lock *l, const party_list *list, uint32_t track)
{
    return (2 * l->serial + (list == &l->waiters)) * TRACK_LIMIT + track;
}

static lock_party *find_party(const replay *r, const lock *l, const party_list *list, uint32_t track)
{
    return list->count > 0 ? map_find(&r->parties, party_key(l, list, track)) : NULL;
}

static lock_party *add_party(replay *r, const lock *l, party_list *list, lock_party party)
{
    lock_party *added = ztk_heap_resize(NULL, 0, sizeof party);
    *added = party;
    added->earlier = list->last;
    added->later = NULL;
    list->last = *(list->last ? &list->last->later : &list->first) = added;
    list->count++;
    map_put(&r->parties, party_key(l, list, party.track), added);
    return added;
}

static void remove_party(replay *r, const lock *l, party_list *list, const lock_party *party)
{
    *(party->earlier ? &party->earlier->later : &list->first) = party->later;
    *(party->later ? &party->later->earlier : &list->last) = party->earlier;
    list->count--;
    map_remove(&r->parties, party_key(l, list, party->track));
}

static uint64_t held_until(const lock *l, uint64_t time_ns)
{
    return l->held_ns + (l->holders.count > 0 ? time_ns - min_u64(time_ns, l->changed_ns) : 0);
}

static void before_holders_change(lock *l, uint64_t time_ns)
{
    l->held_ns = held_until(l, time_ns);
    l->changed_ns = max_u64(l->changed_ns, time_ns);
}

static void tell_of_blocking(const replay *r, const lock *l, lock_party *waiter, uint64_t time_ns)
{
    if (r->to->blocked && time_ns > waiter->told_until_ns)
        r->to->blocked(r->to->context, l, waiter, waiter->told_until_ns, time_ns);
    waiter->told_until_ns = time_ns;
}

/* So that a thread which waits for ever does not make the lock remember for ever. */
static void forget_older_holds(const replay *r, lock *l)
{
    uint32_t half = l->past.count / 2;
    for (lock_party *waiter = l->waiters.first; waiter; waiter = waiter->later) {
        if (waiter->told_until_ns < l->past.items[half - 1].to_ns)
            tell_of_blocking(r, l, waiter, l->changed_ns);
    }
    forget_holds(l, half);
}

static void begin_hold(replay *r, lock *l, lock_party party)
{
    before_holders_change(l, party.since_ns);
    lock_party *holder = add_party(r, l, &l->holders, party);
    if (r->to->blocked) {
        read_share_clock(l);
        holder->share_from = l->clock.items[l->clock.count - 1].share;
    }
}

static void end_hold(replay *r, lock *l, lock_party *holder, uint64_t time_ns)
{
    if (r->to->held)
        r->to->held(r->to->context, l, holder, time_ns);
    before_holders_change(l, time_ns);
    remove_party(r, l, &l->holders, holder);
    /* Nobody is kept waiting by their own hold. */
    lock_party *itself = find_party(r, l, &l->waiters, holder->track);
    if (itself)
        itself->held_before_ns = l->held_ns;
    if (r->to->blocked)
        read_share_clock(l);
    if (r->to->blocked && l->waiters.count > 0)
        remember_hold(l, holder);
    if (l->past.count > PAST_HOLDS + (uint64_t)PAST_HOLDS_A_WAITER * l->waiters.count)
        forget_older_holds(r, l);
    free(holder);
}

static lock_party end_wait(replay *r, lock *l, lock_party *waiter, uint64_t time_ns, wait_ending how)
{
    waiter->contended |=
        held_until(l, time_ns) > waiter->held_before_ns && !find_party(r, l, &l->holders, waiter->track);
    tell_of_blocking(r, l, waiter, time_ns);
    remove_party(r, l, &l->waiters, waiter);
    if (r->to->waited)
        r->to->waited(r->to->context, l, waiter, time_ns, how);
    vec_free(&waiter->blames);
    lock_party ended = *waiter;
    free(waiter);
    return ended;
}

/* There are never two owners. One that seems still to be there let go in the same tick, or where nothing marked it. */
static void displace_holders(replay *r, lock *l, const lock_party *next)
{
    for (lock_party *holder = l->holders.first, *later; holder && !(next->shared && holder->shared); holder = later) {
        later = holder->later;
        if (holder->since_ns == next->since_ns)
            l->displaced = *holder;
        end_hold(r, l, holder, next->since_ns);
    }
}

static void obtain(replay *r, lock *l, lock_party party)
{
    lock_party *waiter = find_party(r, l, &l->waiters, party.track);
    bool has_waited = waiter != NULL;
    lock_party waited = has_waited ? end_wait(r, l, waiter, party.since_ns, WAIT_OBTAINED) : party;
    lock_party *again = find_party(r, l, &l->holders, party.track);
    if (again) {
        again->depth++;
    } else {
        displace_holders(r, l, &party);
        begin_hold(r, l, party);
    }
    if (r->to->obtained)
        r->to->obtained(r->to->context, l, &party, has_waited ? &waited : NULL);
}

static void release(replay *r, lock *l, uint32_t track, uint64_t time_ns)
{
    lock_party *holder = find_party(r, l, &l->holders, track);
    bool settles_displaced = holder || l->displaced.track == track;
    if (holder && --holder->depth == 0) {
        end_hold(r, l, holder, time_ns);
        if (l->displaced.depth > 0 && l->displaced.since_ns == time_ns && l->holders.count == 0)
            begin_hold(r, l, l->displaced);
    }
    if (settles_displaced)
        l->displaced.depth = 0;
}

/* After lost events, nothing is known of what the track holds. */
static void forget_track(replay *r, uint32_t track, uint64_t time_ns)
{
    vec_each (lock *, each, &r->locks) {
        lock *l = *each;
        uint64_t end_ns = max_u64(time_ns, l->changed_ns);
        lock_party *party = find_party(r, l, &l->waiters, track);
        if (party)
            end_wait(r, l, party, max_u64(end_ns, party->since_ns), WAIT_UNFINISHED);
        if ((party = find_party(r, l, &l->holders, track)))
            end_hold(r, l, party, end_ns);
    }
}

static void replay_event(void *context, const event *e, text unused)
{
    (void)unused;
    replay *r = context;
    if (e->kind == EVENT_LOST) {
        if (e->site == LOSS_POOL_FULL && r->parties.count > 0)
            forget_track(r, e->track, loss_begins_ns(e));
        return;
    }
    lock *l = lock_for(r, e);
    bool declared = site_style(catalog_site(&r->trace->catalog, e->site)) == LOCK_BY_DECLARATION;
    lock_party party = {e->track,
                        e->depth ? e->parent : SITE_UNKNOWN,
                        declared ? SITE_UNKNOWN : e->site,
                        e->time_ns,
                        1,
                        e->kind == EVENT_LOCK_OBTAIN_SHARED,
                        e->kind == EVENT_LOCK_WAIT,
                        .told_until_ns = e->time_ns,
                        .held_before_ns = held_until(l, e->time_ns)};
    lock_party *known = find_party(r, l, e->kind == EVENT_LOCK_MARK ? &l->holders : &l->waiters, e->track);
    if (e->kind == EVENT_LOCK_OBTAIN || e->kind == EVENT_LOCK_OBTAIN_SHARED) {
        obtain(r, l, party);
    } else if (e->kind == EVENT_LOCK_RELEASE) {
        release(r, l, e->track, e->time_ns);
    } else if (e->kind == EVENT_LOCK_GIVE_UP && known) {
        end_wait(r, l, known, e->time_ns, WAIT_GAVE_UP);
    } else if (e->kind == EVENT_LOCK_MARK && known) {
        known->place = e->site;
        known->number = 0;
    } else if (e->kind <= EVENT_LOCK_ASK && !known) {
        add_party(r, l, &l->waiters, party);
    }
}

/* ---- Cycles among those who are still waiting ---- */

typedef struct {
    const lock *lock;
    uint32_t track;
    const lock_party *holder; /* the one that the search has got to; NULL before the first */
} cycle_step;

enum { ON_PATH = 1, DONE = 2 };

static void search_from(const replay *r, uint32_t track, const map *waiting_for, map *seen, uint32_t *cycles)
{
    VEC(cycle_step) steps = {0};
    *vec_add(&steps) = (cycle_step){map_find(waiting_for, track), track, NULL};
    map_set(seen, track, ON_PATH);
    while (steps.count > 0) {
        cycle_step *last = &steps.items[steps.count - 1];
        if (!last->lock || !(last->holder = last->holder ? last->holder->later : last->lock->holders.first)) {
            map_set(seen, steps.items[--steps.count].track, DONE);
            continue;
        }
        uint32_t next = last->holder->track;
        if (map_get(seen, next) == 0) {
            *vec_add(&steps) = (cycle_step){map_find(waiting_for, next), next, NULL};
            map_set(seen, next, ON_PATH);
        } else if (map_get(seen, next) == ON_PATH) {
            bool in_cycle = false;
            ++*cycles;
            vec_each (const cycle_step, step, &steps) {
                if ((in_cycle |= step->track == next))
                    r->to->deadlocked(r->to->context, *cycles, step->lock,
                                      find_party(r, step->lock, &step->lock->waiters, step->track), step->holder);
            }
        }
    }
    vec_free(&steps);
}

static void find_deadlocks(const replay *r)
{
    map waiting_for = {0};
    map seen = {0};
    uint32_t cycles = 0;
    vec_each (lock *, l, &r->locks) {
        for (const lock_party *waiter = (*l)->waiters.first; waiter; waiter = waiter->later)
            map_put(&waiting_for, waiter->track, *l);
    }
    vec_each (lock *, l, &r->locks) {
        for (const lock_party *waiter = (*l)->waiters.first; waiter; waiter = waiter->later) {
            if (map_get(&seen, waiter->track) == 0)
                search_from(r, waiter->track, &waiting_for, &seen, &cycles);
        }
    }
    map_free(&waiting_for);
    map_free(&seen);
}

void replay_locks(trace *t, uint64_t to_ns, const lock_listener *to)
{
    if (!(t->kinds & LOCK_KINDS))
        return;
    find_lock_names(t);
    replay r = {.trace = t, .to = to};
    each_event_in_order(t, &(selection){to->from_ns, to_ns, LOCK_KINDS | KIND_BIT(EVENT_LOST), NULL, false},
                        replay_event, &r);
    if (to->deadlocked && to_ns > t->end_ns)
        find_deadlocks(&r);
    vec_each (lock *, each, &r.locks) {
        lock *l = *each;
        uint64_t end_ns = max_u64(min_u64(to_ns, t->end_ns), l->changed_ns);
        for (lock_party *holder = l->holders.first, *later; holder; holder = later) {
            later = holder->later;
            end_hold(&r, l, holder, end_ns);
        }
        for (lock_party *waiter = l->waiters.first, *later; waiter; waiter = later) {
            later = waiter->later;
            end_wait(&r, l, waiter, max_u64(end_ns, waiter->since_ns), WAIT_UNFINISHED);
        }
        free_lock(l);
    }
    map_each (entry, &r.processes) {
        map_free(entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&r.processes);
    map_free(&r.parties);
    ztk_intern_free(&r.known.numbers);
    vec_free(&r.known.holders);
    vec_free(&r.locks);
}
