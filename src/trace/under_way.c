#include "trace/under_way.h"

#include "trace/walker.h"

/* A span may end on a track that is read before the one that began it, so begins and ends are counted in any order. */
typedef struct {
    beginning latest;
    int64_t open;
} balance;

typedef struct {
    const catalog *catalog;
    uint64_t until_ns;
    walker walker;
    map balances;
} search;

static void count(search *s, uint64_t key, const event *e, bool begins, bool nests)
{
    balance *b = map_find(&s->balances, key);
    if (!b && !begins && e->kind != EVENT_SPAN_END)
        return;
    if (!b)
        map_put(&s->balances, key, b = NEW(balance));
    if (begins && e->time_ns >= b->latest.time_ns && !(nests && b->open > 0))
        b->latest = (beginning){e->track, tag_of(e->kind, e->site), e->time_ns, event_word(e, 0)};
    b->open += begins ? 1 : -1;
    if (b->open == 0 && (nests || e->time_ns >= b->latest.time_ns)) {
        map_remove(&s->balances, key);
        free(b);
    }
}

static void count_batch(void *context, const batch *b)
{
    search *s = context;
    walker_start(&s->walker, b);
    for (event e; walker_next(&s->walker, &e) && e.time_ns < s->until_ns;) {
        uint64_t number = event_word(&e, 0);
        bool obtains = e.kind == EVENT_LOCK_OBTAIN || e.kind == EVENT_LOCK_OBTAIN_SHARED;
        bool waits = e.kind == EVENT_LOCK_WAIT || e.kind == EVENT_LOCK_ASK;
        if (waits || obtains || e.kind == EVENT_LOCK_GIVE_UP)
            count(s, HASH_OF(EVENT_LOCK_WAIT, e.track, number), &e, waits, true);
        if (obtains || e.kind == EVENT_LOCK_RELEASE)
            count(s, HASH_OF(EVENT_LOCK_OBTAIN, e.track, number), &e, obtains, true);
        if (e.kind == EVENT_SPAN_BEGIN || e.kind == EVENT_SPAN_END)
            count(s,
                  HASH_OF(catalog_track(s->catalog, e.track)->process, ztk_hash(catalog_site(s->catalog, e.site)->name),
                          number),
                  &e, e.kind == EVENT_SPAN_BEGIN, false);
    }
}

static int by_track_and_time(const void *left, const void *right)
{
    const beginning *a = left;
    const beginning *b = right;
    return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->time_ns, b->time_ns);
}

void find_under_way(trace *t, uint64_t time_ns, beginning_list *out)
{
    kind_set locks = KIND_BIT(EVENT_LOCK_MARK) - KIND_BIT(EVENT_LOCK_WAIT);
    search s = {&t->catalog, .until_ns = time_ns};
    trace_visit(t, &(selection){0, time_ns, locks | KIND_BIT(EVENT_SPAN_BEGIN) | KIND_BIT(EVENT_SPAN_END), NULL, false},
                &(visitor){.events = count_batch, .context = &s});
    map_each (entry, &s.balances) {
        balance *b = entry->value.pointer;
        /* A recursive lock is let go as often as it was taken. */
        for (int64_t i = 0; i < b->open && (i == 0 || tag_kind(b->latest.tag) != EVENT_SPAN_BEGIN); i++)
            *vec_add(out) = b->latest;
        free(b);
    }
    vec_sort(out, by_track_and_time);
    map_free(&s.balances);
    walker_free(&s.walker);
}
