/* Who held the locks that slow calls waited for, and what they were doing meanwhile. */
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"
#include "query/scan/events.h"

typedef struct {
    uint32_t next; /* the first of its stretches that is not over */
    uint64_t since_ns;
    bool waiting;
    uint32_t lock;
} holder_lane;

typedef struct {
    uint32_t holder; /* its place in the explanation */
    uint32_t waits;  /* that overlap it in just this time */
} hold_facts;

typedef struct {
    explain_work *work;
    map places;                      /* of the holders, plus one, by lock and number */
    VEC(const stretch *) last_waits; /* of each holder, so that a wait counts once */
    const stretch *wait;
    blame_list blames;
    stretch_list holds; /* `what` is a place among the facts */
    VEC(hold_facts) facts;
    map hold_places, lanes, doing_ns;
} blaming;

static uint64_t holder_key(const blaming *b, uint32_t number)
{
    return (uint64_t)b->wait->what << 32 | number;
}

static void add_holder(blaming *b, const lock_blame *blame)
{
    explanation *out = b->work->out;
    uint64_t place = map_get(&b->places, holder_key(b, blame->number));
    if (place == 0 || place > b->last_waits.count) {
        *vec_add(&out->holders) = (lock_holder){b->wait->what, blame->track, blame->zone, blame->place, .waits = 0};
        *vec_add(&b->last_waits) = NULL;
        map_set(&b->places, holder_key(b, blame->number), place = out->holders.count);
    }
    out->holders.items[place - 1].wait_ns += blame->ns;
    out->holders.items[place - 1].waits += b->last_waits.items[place - 1] != b->wait;
    b->last_waits.items[place - 1] = b->wait;
}

static void add_hold(void *context, const past_hold *hold)
{
    blaming *b = context;
    uint32_t holder = (uint32_t)map_get(&b->places, holder_key(b, hold->number)) - 1;
    uint64_t key = HASH_OF(holder, hold->from_ns, hold->to_ns);
    uint64_t place = map_get(&b->hold_places, key);
    if (place == 0 || place > b->facts.count) {
        *vec_add(&b->holds) =
            (stretch){b->work->out->holders.items[holder].track, b->facts.count, hold->from_ns, hold->to_ns};
        *vec_add(&b->facts) = (hold_facts){holder, 0};
        map_set(&b->hold_places, key, place = b->facts.count);
    }
    b->facts.items[place - 1].waits++;
}

static void blame_slow_waits(void *context, const lock *l, lock_party *waiter, uint64_t from_ns, uint64_t to_ns)
{
    blaming *b = context;
    const stretch_list *waits = &b->work->sums.slow_waits;
    for (b->wait = stretches_after(waits, waiter->track, from_ns); stretch_before(waits, b->wait, waiter->track, to_ns);
         b->wait++) {
        uint64_t begin_ns = max_u64(from_ns, b->wait->from_ns);
        uint64_t end_ns = min_u64(to_ns, b->wait->to_ns);
        b->blames.count = 0;
        blame_holders(l, begin_ns, end_ns, true, &b->blames);
        vec_each (const lock_blame, blame, &b->blames)
            add_holder(b, blame);
        each_hold(l, begin_ns, end_ns, add_hold, b);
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
        const hold_facts *facts = &b->facts.items[held->what];
        uint64_t ns = stretch_overlap_ns(held, lane->since_ns, e->time_ns);
        if (ns > 0)
            map_add(&b->doing_ns, (uint64_t)facts->holder << 32 | doing, ns * facts->waits);
        lane->next += i == lane->next && held->to_ns <= e->time_ns;
    }
    lane->since_ns = e->time_ns;
}

static void follow_holder(void *context, const event *e, text unused)
{
    (void)unused;
    blaming *b = context;
    holder_lane *lane = map_find(&b->lanes, e->track);
    credit(b, lane, e);
    if (e->kind == EVENT_LOST || (LOCK_KINDS & KIND_BIT(e->kind) && e->kind != EVENT_LOCK_MARK)) {
        lane->waiting = e->kind == EVENT_LOCK_WAIT || e->kind == EVENT_LOCK_ASK;
        lane->lock = lane->waiting ? lock_site_of(b->work->trace, e) : SITE_UNKNOWN;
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
    each_event(b->work->trace, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, &b->lanes, false}, false, follow_holder,
               b);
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
    if (work->sums.slow_waits.count == 0)
        return;
    blaming b = {.work = work};
    replay_locks(work->trace, work->last_ns + 1, &(lock_listener){.blocked = blame_slow_waits, .context = &b});
    find_what_they_did(&b);
    vec_sort(&work->out->holders, longest_first);
    map_each (entry, &b.lanes)
        free(entry->value.pointer);
    map_free(&b.lanes);
    map_free(&b.doing_ns);
    map_free(&b.places);
    map_free(&b.hold_places);
    vec_free(&b.last_waits);
    vec_free(&b.holds);
    vec_free(&b.facts);
    vec_free(&b.blames);
}
