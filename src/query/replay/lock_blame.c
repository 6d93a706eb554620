#include "query/replay/lock_blame.h"

#include "query/scan/rows.h"

#include <assert.h>

static uint32_t number_of(known_holders *table, uint32_t track, uint32_t zone, uint32_t place)
{
    if (table->holders.count == 0)
        *vec_add(&table->holders) = (known_holder){0};
    uint32_t number = ROW_PLACE(&table->numbers, track, (uint64_t)zone << 32 | place) + 1;
    if (number == table->holders.count)
        *vec_add(&table->holders) = (known_holder){track, zone, place, 0, 0, 0};
    return number;
}

static past_hold hold_until(const lock *l, lock_party *holder, uint64_t to_ns, uint128 share_to)
{
    known_holders *table = l->known;
    if (holder->number == 0)
        holder->number = number_of(table, holder->track, holder->zone, holder->place);
    if (table->holders.items[holder->number].anonymous == 0) {
        uint32_t anonymous = number_of(table, MANY_THREADS, holder->zone, holder->place);
        uint32_t thread = number_of(table, holder->track, SITE_UNKNOWN, SITE_UNKNOWN);
        table->holders.items[holder->number].anonymous = anonymous;
        table->holders.items[holder->number].thread = thread;
    }
    return (past_hold){holder->share_from, share_to,
                       holder->since_ns,   to_ns,
                       holder->number,     table->holders.items[holder->number].anonymous};
}

/* ---- The clock of shares ---- */

/* The place of the last reading that is not after that time, or else of the first. */
static uint32_t reading_at(const lock *l, uint64_t time_ns)
{
    uint32_t low = 0;
    for (uint32_t high = l->clock.count - 1; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (l->clock.items[middle].time_ns <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static uint128 share_after(const share_reading *reading, uint64_t time_ns)
{
    uint128 passed = (uint128)(time_ns - min_u64(time_ns, reading->time_ns)) << 64;
    return reading->share + (reading->holders == 0 ? 0 : reading->holders == 1 ? passed : passed / reading->holders);
}

static uint128 share_at(const lock *l, uint64_t time_ns)
{
    return l->clock.count > 0 ? share_after(&l->clock.items[reading_at(l, time_ns)], time_ns) : 0;
}

void read_share_clock(lock *l)
{
    uint128 share = l->clock.count > 0 ? share_after(&l->clock.items[l->clock.count - 1], l->changed_ns) : 0;
    if (l->waiters.count == 0)
        l->clock.count = l->past.count = 0;
    *vec_add(&l->clock) = (share_reading){share, l->changed_ns, l->holders.count};
}

void remember_hold(lock *l, lock_party *holder)
{
    past_hold hold = hold_until(l, holder, l->changed_ns, l->clock.items[l->clock.count - 1].share);
    *vec_add(&l->past) = hold;
}

void forget_holds(lock *l, uint32_t count)
{
    uint32_t readings = reading_at(l, l->past.items[count - 1].to_ns);
    memmove(l->past.items, l->past.items + count, (l->past.count -= count) * sizeof *l->past.items);
    memmove(l->clock.items, l->clock.items + readings, (l->clock.count -= readings) * sizeof *l->clock.items);
}

/* ---- Sums ---- */

static inline __attribute__((always_inline)) void offer_hold(past_hold hold, const past_hold *wait,
                                                             hold_handler *handle, void *context)
{
    hold.from_ns = max_u64(hold.from_ns, wait->from_ns);
    hold.to_ns = min_u64(hold.to_ns, wait->to_ns);
    hold.share_from = hold.share_from > wait->share_from ? hold.share_from : wait->share_from;
    hold.share_to = hold.share_to < wait->share_to ? hold.share_to : wait->share_to;
    if (hold.share_from < hold.share_to)
        handle(context, &hold);
}

/* In line, so that the handler can be: with thousands of threads, a wait lasts for thousands of holds. */
static inline __attribute__((always_inline)) void offer_holds(const lock *l, uint64_t from_ns, uint64_t to_ns,
                                                              hold_handler *handle, void *context)
{
    const past_hold wait = {share_at(l, from_ns), share_at(l, to_ns), from_ns, to_ns, 0, 0};
    for (lock_party *holder = l->holders.last; holder; holder = holder->earlier)
        offer_hold(hold_until(l, holder, to_ns, wait.share_to), &wait, handle, context);
    for (uint32_t i = l->past.count; i > 0 && l->past.items[i - 1].to_ns > from_ns; i--)
        offer_hold(l->past.items[i - 1], &wait, handle, context);
}

void each_hold(const lock *l, uint64_t from_ns, uint64_t to_ns, hold_handler *handle, void *context)
{
    offer_holds(l, from_ns, to_ns, handle, context);
}

/* Meanwhile a holder's `scratch` is one more than its place in the list. */
typedef struct {
    known_holders *table;
    blame_list *sums;
    bool by_thread;
    uint128 shares; /* so far, plus a half, so that the rounded parts add up */
} summing;

static inline void add_blame(const summing *s, uint32_t number, uint64_t ns)
{
    known_holder *holder = &s->table->holders.items[number];
    if (holder->scratch == 0) {
        *vec_add(s->sums) = (lock_blame){holder->track, holder->zone, holder->place, number, 0};
        holder->scratch = s->sums->count;
    }
    s->sums->items[holder->scratch - 1].ns += ns;
}

static inline void add_hold(void *context, const past_hold *hold)
{
    summing *s = context;
    uint64_t before_ns = (uint64_t)(s->shares >> 64);
    s->shares += hold->share_to - hold->share_from;
    add_blame(s, s->by_thread ? hold->number : hold->anonymous, (uint64_t)(s->shares >> 64) - before_ns);
}

void blame_holders(const lock *l, uint64_t from_ns, uint64_t to_ns, bool by_thread, blame_list *sums)
{
    summing s = {l->known, sums, by_thread, (uint128)1 << 63};
    if (s.table->holders.count == 0)
        *vec_add(&s.table->holders) = (known_holder){0};
    for (uint32_t i = 0; i < sums->count; i++)
        s.table->holders.items[sums->items[i].number].scratch = i + 1;
    offer_holds(l, from_ns, to_ns, add_hold, &s);
    uint64_t held_ns = (uint64_t)(s.shares >> 64);
    assert(held_ns <= to_ns - from_ns);
    if (held_ns < to_ns - from_ns)
        add_blame(&s, 0, to_ns - from_ns - held_ns);
    vec_each (const lock_blame, each, sums)
        s.table->holders.items[each->number].scratch = 0;
}

lock_blame longest_holder(const lock *l, const blame_list *sums)
{
    known_holder *holders = l->known->holders.items;
    vec_each (const lock_blame, each, sums)
        holders[holders[each->number].thread].scratch += each->track != 0 ? each->ns : 0;
    lock_blame longest = {0};
    uint64_t longest_ns = 0;
    vec_each (const lock_blame, each, sums) {
        uint64_t thread_ns = holders[holders[each->number].thread].scratch;
        if (thread_ns > longest_ns || (each->track != 0 && each->track == longest.track && each->ns > longest.ns)) {
            longest = *each;
            longest_ns = thread_ns;
        }
    }
    vec_each (const lock_blame, each, sums)
        holders[holders[each->number].thread].scratch = 0;
    return longest;
}
