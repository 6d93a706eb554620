/* Who held the locks that slow calls waited for, and what they were doing meanwhile. */
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"
#include "query/scan/rows.h"

typedef struct {
    uint32_t next; /* the first of its stretches that is not over */
    uint64_t since_ns;
    bool waiting;
    uint32_t lock;
} holder_lane;

typedef struct {
    explain_work *work;
    intern_table places;
    VEC(const stretch *) last_waits; /* of each holder, so that a wait counts once */
    stretch_list holds;              /* `what` is a holder's place */
    map lanes, doing_ns;
    walker walker;
} blaming;

static void add_holder(blaming *b, const stretch *wait, const lock_party *party, stretch held, uint64_t share_ns)
{
    explanation *out = b->work->out;
    held.what = ROW_PLACE(&b->places, wait->what, party->track, party->zone, party->place);
    if (held.what >= out->holders.count || held.what >= b->last_waits.count) {
        *vec_add(&out->holders) = (lock_holder){wait->what, party->track, party->zone, party->place, .waits = 0};
        *vec_add(&b->last_waits) = NULL;
    }
    out->holders.items[held.what].wait_ns += share_ns;
    out->holders.items[held.what].waits += b->last_waits.items[held.what] != wait;
    b->last_waits.items[held.what] = wait;
    if ((held.track = party->track) != 0)
        *vec_add(&b->holds) = held;
}

/* Shared holders split the time. */
static void blame(void *context, const lock *l, const lock_party *waiter, uint64_t from_ns, uint64_t to_ns)
{
    blaming *b = context;
    const stretch_list *waits = &b->work->slow_waits;
    const stretch *wait = stretches_after(waits, waiter->track, from_ns);
    for (; stretch_before(waits, wait, waiter->track, to_ns); wait++) {
        stretch held = {0, 0, max_u64(from_ns, wait->from_ns), min_u64(to_ns, wait->to_ns)};
        uint64_t left_ns = held.to_ns - held.from_ns;
        if (l->holders.count == 0)
            add_holder(b, wait, &(lock_party){0}, held, left_ns);
        for (uint32_t i = l->holders.count; i > 0; left_ns -= left_ns / i, i--)
            add_holder(b, wait, &l->holders.items[i - 1], held, left_ns / i);
    }
}

static void credit(blaming *b, holder_lane *lane, const event *e)
{
    uint32_t site = kind_closes(e->kind) ? e->site : e->depth > 0 ? e->parent : SITE_UNKNOWN;
    uint64_t doing = lane->waiting ? (uint64_t)lane->lock << 1 | 1 : (uint64_t)site << 1;
    for (uint32_t i = lane->next; i < b->holds.count; i++) {
        const stretch *held = &b->holds.items[i];
        if (held->track != e->track || held->from_ns >= e->time_ns)
            break;
        uint64_t key = (uint64_t)held->what << 32 | doing;
        uint64_t ns = stretch_overlap_ns(held, lane->since_ns, e->time_ns);
        if (ns > 0)
            map_set(&b->doing_ns, key, map_get(&b->doing_ns, key) + ns);
        lane->next += i == lane->next && held->to_ns <= e->time_ns;
    }
    lane->since_ns = e->time_ns;
}

static void follow_holder(void *context, const batch *events)
{
    blaming *b = context;
    holder_lane *lane = map_find(&b->lanes, events->track);
    walker_start(&b->walker, events);
    for (event e; walker_next(&b->walker, &e);) {
        credit(b, lane, &e);
        if (e.kind == EVENT_LOST || (LOCK_KINDS & KIND_BIT(e.kind) && e.kind != EVENT_LOCK_MARK)) {
            lane->waiting = e.kind == EVENT_LOCK_WAIT || e.kind == EVENT_LOCK_ASK;
            lane->lock = lane->waiting ? lock_site_of(b->work->trace, &e) : SITE_UNKNOWN;
        }
    }
}

static void find_what_they_did(blaming *b)
{
    stretches_sort(&b->holds);
    for (uint32_t i = 0; i < b->holds.count; i++) {
        holder_lane *lane = map_find(&b->lanes, b->holds.items[i].track) ? NULL : NEW(holder_lane);
        if (lane) {
            lane->next = i;
            map_put(&b->lanes, b->holds.items[i].track, lane);
        }
    }
    /* From the start, since a holder may have begun to wait long before. */
    trace_visit(b->work->trace, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, &b->lanes, false},
                &(visitor){.events = follow_holder, .context = b});
    map_each (entry, &b->doing_ns) {
        lock_holder *holder = &b->work->out->holders.items[entry->key >> 32];
        if (entry->value.number > holder->doing_ns) {
            holder->doing = (uint32_t)entry->key >> 1;
            holder->doing_waits = entry->key & 1;
            holder->doing_ns = entry->value.number;
        }
    }
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE(((const lock_holder *)b)->wait_ns, ((const lock_holder *)a)->wait_ns);
}

void explain_find_holders(explain_work *work)
{
    if (work->slow_waits.count == 0)
        return;
    blaming b = {.work = work};
    replay_locks(work->trace, work->last_ns + 1, &(lock_listener){.blocked = blame, .context = &b});
    find_what_they_did(&b);
    vec_sort(&work->out->holders, longest_first);
    map_each (entry, &b.lanes)
        free(entry->value.pointer);
    map_free(&b.lanes);
    map_free(&b.doing_ns);
    ztk_intern_free(&b.places);
    vec_free(&b.last_waits);
    vec_free(&b.holds);
    walker_free(&b.walker);
}
