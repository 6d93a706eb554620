#include "query/replay/lock_names.h"

#include "query/scan/events.h"
#include "query/scan/range.h"

/* The trace keeps these, in order. */
typedef struct {
    uint64_t lock; /* a hash of its process and address, and whether the site is only an expression */
    uint64_t since_ns;
    uint32_t site;
} naming;

typedef struct {
    const catalog *catalog;
    VEC(naming) found;
    map latest; /* for each lock, one more than its last place among those */
} name_search;

static bool is_expression(const catalog *c, uint32_t site)
{
    return site_style(catalog_site(c, site)) == LOCK_BY_EXPRESSION;
}

static uint64_t key_of_lock(const catalog *c, const event *e, bool by_expression)
{
    return HASH_OF(catalog_track(c, e->track)->process, event_word(e, 0), by_expression);
}

static void take_event(void *context, const event *e, text unused)
{
    (void)unused;
    name_search *s = context;
    const catalog *c = s->catalog;
    bool by_expression = is_expression(c, e->site);
    naming given = {key_of_lock(c, e, by_expression), e->time_ns, e->site};
    uint64_t place = map_get(&s->latest, given.lock);
    if (place == 0 ||
        !(by_expression || text_equal(lock_name(c, s->found.items[place - 1].site), lock_name(c, e->site)))) {
        *vec_add(&s->found) = given;
        map_set(&s->latest, given.lock, s->found.count);
    } else if (given.since_ns < s->found.items[place - 1].since_ns) {
        s->found.items[place - 1] = given;
    }
}

static int by_lock_and_time(const void *left, const void *right)
{
    const naming *a = left;
    const naming *b = right;
    return a->lock != b->lock ? COMPARE(a->lock, b->lock) : COMPARE(a->since_ns, b->since_ns);
}

static bool has_expressions(trace *t, const selection *wanted)
{
    tally counted = {0};
    bool found = false;
    tally_range(t, wanted, false, &counted);
    vec_each (tally_row *, row, &counted.rows)
        found |= wanted->kinds & KIND_BIT(tag_kind((*row)->tag)) && is_expression(&t->catalog, tag_site((*row)->tag));
    tally_free(&counted);
    return found;
}

void find_lock_names(trace *t)
{
    selection wanted = EVERYTHING;
    wanted.kinds = LOCK_KINDS & ~KIND_BIT(EVENT_LOCK_MARK);
    if (t->lock_names.data || !(t->kinds & wanted.kinds))
        return;
    name_search s = {.catalog = &t->catalog};
    if (has_expressions(t, &wanted))
        each_event(t, &wanted, false, take_event, &s);
    vec_sort(&s.found, by_lock_and_time);
    if (!trace_cancelled(t) && bytes_reserve(&t->lock_names, 1) && s.found.count > 0)
        ztk_bytes_append(&t->lock_names, s.found.items, s.found.count * sizeof(naming));
    vec_free(&s.found);
    map_free(&s.latest);
}

static uint32_t site_at(const trace *t, naming wanted)
{
    const naming *all = (const void *)t->lock_names.data;
    size_t count = t->lock_names.size / sizeof *all;
    size_t next = 0;
    for (size_t end = count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (by_lock_and_time(&all[middle], &wanted) <= 0)
            next = middle + 1;
        else
            end = middle;
    }
    if (next > 0 && all[next - 1].lock == wanted.lock)
        return all[next - 1].site;
    return next < count && all[next].lock == wanted.lock ? all[next].site : SITE_UNKNOWN;
}

uint32_t lock_site_of(const trace *t, const event *e)
{
    const catalog *c = &t->catalog;
    uint32_t site = e->kind == EVENT_LOCK_MARK || is_expression(c, e->site) ? SITE_UNKNOWN : e->site;
    for (int by_expression = 0; by_expression < 2 && site == SITE_UNKNOWN; by_expression++)
        site = site_at(t, (naming){key_of_lock(c, e, by_expression), e->time_ns, SITE_UNKNOWN});
    return site == SITE_UNKNOWN ? e->site : site;
}
