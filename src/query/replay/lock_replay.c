#include "query/replay/lock_replay.h"

#include "query/scan/events.h"

typedef struct {
    trace *trace;
    const lock_listener *to;
    map processes; /* for each, a map from addresses to locks */
    VEC(lock *) locks;
    map busy; /* by address in memory, the locks that are held or waited for */
} replay;

static lock *lock_for(replay *r, const event *e)
{
    const catalog *c = &r->trace->catalog;
    uint32_t process = (uint32_t)catalog_track(c, e->track)->process;
    map *locks = map_find(&r->processes, process);
    if (!locks)
        map_put(&r->processes, process, locks = NEW(map));
    lock *l = map_find(locks, event_word(e, 0));
    if (!l) {
        map_put(locks, event_word(e, 0), l = *vec_add(&r->locks) = NEW(lock));
        *l = (lock){.address = event_word(e, 0), .process = process, .site = lock_site_of(r->trace, e)};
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

#define FIND_PARTY(list, wanted_track) find_party((list)->items, (list)->count, wanted_track)

static lock_party *find_party(lock_party *parties, uint32_t count, uint32_t track)
{
    for (uint32_t i = 0; i < count; i++) {
        if (parties[i].track == track)
            return &parties[i];
    }
    return NULL;
}

static void settle_waiter(const replay *r, const lock *l, lock_party *waiter, uint64_t time_ns)
{
    uint64_t from_ns = max_u64(l->changed_ns, waiter->since_ns);
    waiter->contended |= l->holders.count > 0 && time_ns > from_ns && !FIND_PARTY(&l->holders, waiter->track);
    if (r->to->blocked && time_ns > from_ns)
        r->to->blocked(r->to->context, l, waiter, from_ns, time_ns);
}

static void before_holders_change(const replay *r, lock *l, uint64_t time_ns)
{
    vec_each (lock_party, waiter, &l->waiters)
        settle_waiter(r, l, waiter, time_ns);
    l->changed_ns = time_ns;
}

static void end_hold(const replay *r, lock *l, lock_party *holder, uint64_t time_ns)
{
    before_holders_change(r, l, time_ns);
    if (r->to->held)
        r->to->held(r->to->context, l, holder, time_ns);
    *holder = l->holders.items[--l->holders.count];
}

static lock_party end_wait(const replay *r, lock *l, lock_party *waiter, uint64_t time_ns, wait_ending how)
{
    settle_waiter(r, l, waiter, time_ns);
    lock_party ended = *waiter;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the waiter is one of them */
    *waiter = l->waiters.items[--l->waiters.count];
    if (r->to->waited)
        r->to->waited(r->to->context, l, &ended, time_ns, how);
    return ended;
}

/* There are never two owners. One that seems still to be there let go in the same tick, or where nothing marked it. */
static void displace_holders(const replay *r, lock *l, const lock_party *next)
{
    while (l->holders.count > 0 && !(next->shared && l->holders.items[0].shared)) {
        if (l->holders.items[0].since_ns == next->since_ns)
            l->displaced = l->holders.items[0];
        end_hold(r, l, &l->holders.items[0], next->since_ns);
    }
}

static void obtain(const replay *r, lock *l, lock_party party)
{
    lock_party *waiter = FIND_PARTY(&l->waiters, party.track);
    lock_party waited = waiter ? end_wait(r, l, waiter, party.since_ns, WAIT_OBTAINED) : party;
    lock_party *again = FIND_PARTY(&l->holders, party.track);
    if (again) {
        again->depth++;
    } else {
        displace_holders(r, l, &party);
        before_holders_change(r, l, party.since_ns);
        *vec_add(&l->holders) = party;
    }
    if (r->to->obtained)
        r->to->obtained(r->to->context, l, &party, waiter ? &waited : NULL);
}

static void release(const replay *r, lock *l, uint32_t track, uint64_t time_ns)
{
    lock_party *holder = FIND_PARTY(&l->holders, track);
    if (holder && --holder->depth == 0) {
        end_hold(r, l, holder, time_ns);
        if (l->displaced.depth > 0 && l->displaced.since_ns == time_ns && l->holders.count == 0)
            *vec_add(&l->holders) = l->displaced;
    }
    if (holder || l->displaced.track == track)
        l->displaced.depth = 0;
}

/* After lost events, nothing is known of what the track holds. */
static void forget_track(replay *r, uint32_t track, uint64_t time_ns)
{
    map_each (entry, &r->busy) {
        lock *l = entry->value.pointer;
        uint64_t end_ns = max_u64(time_ns, l->changed_ns);
        lock_party *party = FIND_PARTY(&l->waiters, track);
        if (party)
            end_wait(r, l, party, max_u64(end_ns, party->since_ns), WAIT_UNFINISHED);
        if ((party = FIND_PARTY(&l->holders, track)))
            end_hold(r, l, party, end_ns);
    }
}

static void take_event(void *context, const event *e, text unused)
{
    (void)unused;
    replay *r = context;
    if (e->kind == EVENT_LOST) {
        if (e->site == LOSS_POOL_FULL)
            forget_track(r, e->track, loss_begins_ns(e));
        return;
    }
    lock *l = lock_for(r, e);
    bool declared = site_style(catalog_site(&r->trace->catalog, e->site)) == LOCK_BY_DECLARATION;
    lock_party party = {e->track, e->depth ? e->parent : SITE_UNKNOWN, declared ? SITE_UNKNOWN : e->site, e->time_ns,
                        1,        e->kind == EVENT_LOCK_OBTAIN_SHARED, e->kind == EVENT_LOCK_WAIT};
    lock_party *known =
        e->kind == EVENT_LOCK_MARK ? FIND_PARTY(&l->holders, e->track) : FIND_PARTY(&l->waiters, e->track);
    if (e->kind == EVENT_LOCK_OBTAIN || e->kind == EVENT_LOCK_OBTAIN_SHARED)
        obtain(r, l, party);
    else if (e->kind == EVENT_LOCK_RELEASE)
        release(r, l, e->track, e->time_ns);
    else if (e->kind == EVENT_LOCK_GIVE_UP && known)
        end_wait(r, l, known, e->time_ns, WAIT_GAVE_UP);
    else if (e->kind == EVENT_LOCK_MARK && known)
        known->place = e->site;
    else if (e->kind <= EVENT_LOCK_ASK && !known)
        *vec_add(&l->waiters) = party;

    if (l->holders.count + l->waiters.count > 0)
        map_put(&r->busy, (uintptr_t)l, l);
    else
        map_remove(&r->busy, (uintptr_t)l);
}

/* ---- Cycles among those who are still waiting ---- */

typedef struct {
    lock *lock;
    uint32_t track, next_holder;
} path_step;

enum { ON_PATH = 1, DONE = 2 };

static void search_from(const replay *r, uint32_t track, const map *waiting_for, map *seen, uint32_t *cycles)
{
    VEC(path_step) path = {0};
    *vec_add(&path) = (path_step){map_find(waiting_for, track), track, 0};
    map_set(seen, track, ON_PATH);
    while (path.count > 0) {
        path_step *last = &path.items[path.count - 1];
        if (!last->lock || last->next_holder == last->lock->holders.count) {
            map_set(seen, path.items[--path.count].track, DONE);
            continue;
        }
        uint32_t next = last->lock->holders.items[last->next_holder++].track;
        if (map_get(seen, next) == 0) {
            *vec_add(&path) = (path_step){map_find(waiting_for, next), next, 0};
            map_set(seen, next, ON_PATH);
        } else if (map_get(seen, next) == ON_PATH) {
            bool in_cycle = false;
            ++*cycles;
            vec_each (const path_step, step, &path) {
                if ((in_cycle |= step->track == next))
                    r->to->deadlocked(r->to->context, *cycles, step->lock,
                                      FIND_PARTY(&step->lock->waiters, step->track),
                                      &step->lock->holders.items[step->next_holder - 1]);
            }
        }
    }
    vec_free(&path);
}

static void find_deadlocks(const replay *r)
{
    map waiting_for = {0};
    map seen = {0};
    uint32_t cycles = 0;
    vec_each (lock *, l, &r->locks) {
        vec_each (const lock_party, waiter, &(*l)->waiters)
            map_put(&waiting_for, waiter->track, *l);
    }
    vec_each (lock *, l, &r->locks) {
        vec_each (const lock_party, waiter, &(*l)->waiters) {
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
    each_event_in_order(t, &(selection){to->from_ns, to_ns, LOCK_KINDS | KIND_BIT(EVENT_LOST), NULL, false}, take_event,
                        &r);
    if (to->deadlocked && to_ns > t->end_ns)
        find_deadlocks(&r);
    vec_each (lock *, each, &r.locks) {
        lock *l = *each;
        uint64_t end_ns = max_u64(min_u64(to_ns, t->end_ns), l->changed_ns);
        while (l->waiters.count > 0)
            end_wait(&r, l, &l->waiters.items[0], max_u64(end_ns, l->waiters.items[0].since_ns), WAIT_UNFINISHED);
        while (l->holders.count > 0)
            end_hold(&r, l, &l->holders.items[0], end_ns);
        vec_free(&l->holders);
        vec_free(&l->waiters);
        free(l);
    }
    map_each (entry, &r.processes) {
        map_free(entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&r.processes);
    map_free(&r.busy);
    vec_free(&r.locks);
}
