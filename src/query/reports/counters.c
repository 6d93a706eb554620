#include "query/reports/counters.h"

#include "base/units.h"
#include "query/scan/events.h"
#include "query/scan/rows.h"
#include "trace/rewrite.h"

/* A thread's count begins and ends with an edge, and the last has its total. So it shows when a part is missing. */
typedef struct {
    uint32_t begun, ended;
    uint64_t total;
} edges;

typedef struct {
    const catalog *catalog;
    bool by_thread;
    intern_table names, places;
    VEC(const site_record *) first_sites; /* of each name */
    counter_list *rows;
    VEC(edges) edges; /* of each row */
} counting;

/* False for a counter that is not asked for. */
static bool place_of(counting *c, uint32_t site, uint32_t track, uint32_t *place)
{
    const site_record *record = catalog_site(c->catalog, site);
    uint32_t name = record->kind == SITE_COUNTER ? ztk_intern_find(&c->names, record->name) : 0;
    if (name == 0 || name > c->first_sites.count)
        return false;
    track = c->by_thread ? track : 0;
    *place = ROW_PLACE(&c->places, name, track);
    if (*place >= c->rows->count) {
        *vec_add(c->rows) = (counter_row){.site = c->first_sites.items[name - 1], .track = track};
        *vec_add(&c->edges) = (edges){0};
    }
    return true;
}

static void take_edge(void *context, const event *e, text unused)
{
    (void)unused;
    counting *c = context;
    uint32_t place;
    if (!place_of(c, e->site, e->track, &place) || place >= c->edges.count)
        return;
    edges *seen = &c->edges.items[place];
    if (event_word(e, 0) == COUNT_BEGINS) {
        seen->begun++;
    } else {
        seen->ended++;
        seen->total += event_word(e, 1);
    }
}

static void add_unreached(counting *c)
{
    map reached = {0};
    for (uint32_t i = 0; i < c->rows->count; i++)
        map_set(&reached, (uintptr_t)c->rows->items[i].site, 1);
    for (uint32_t i = 0; i < c->first_sites.count; i++) {
        if (!map_get(&reached, (uintptr_t)c->first_sites.items[i])) {
            *vec_add(c->rows) = (counter_row){.site = c->first_sites.items[i]};
            *vec_add(&c->edges) = (edges){0};
        }
    }
    map_free(&reached);
}

static void count(trace *t, const selection *range, counting *c)
{
    selection wanted = *range;
    wanted.kinds = KIND_BIT(EVENT_COUNT) | CAVEAT_KINDS;
    tally all = {0};
    tally_range(t, &wanted, c->by_thread, &all);
    vec_each (tally_row *, each, &all.rows) {
        const tally_row *row = *each;
        uint32_t place;
        if (tag_kind(row->tag) == EVENT_COUNT && row->whole.total > 0 &&
            place_of(c, tag_site(row->tag), row->group, &place))
            c->rows->items[place].count += row->whole.total;
    }
    uint64_t lost_events = caveats_in(t, range, &all).lost_events;
    tally_free(&all);
    wanted.kinds = KIND_BIT(EVENT_COUNT_EDGE);
    each_event(t, &wanted, false, take_edge, c);
    add_unreached(c);

    /* Ticks enter the trace some time after they happen, so any edge of a range may cut some off. */
    bool has_all = trace_complete(t) && !made_from_incomplete(t) && lost_events == 0 && t->from_ns == t->start_ns &&
                   range->from_ns <= t->start_ns && range->to_ns > t->end_ns;
    for (uint32_t i = 0; i < c->edges.count; i++) {
        counter_row *row = &c->rows->items[i];
        const edges *seen = &c->edges.items[i];
        row->threads = (uint32_t)max_u64(max_u64(seen->begun, seen->ended), row->count > 0);
        row->threads = c->by_thread ? row->threads > 0 : row->threads;
        row->may_be_short = !has_all || seen->begun != seen->ended || seen->total != row->count;
    }
}

static int by_name(const void *left, const void *right)
{
    const counter_row *a = left;
    const counter_row *b = right;
    int order = text_compare(a->site->name, b->site->name);
    return order ? order : COMPARE(a->track, b->track);
}

void counters_query(trace *t, const selection *range, text name, bool by_thread, counter_list *out)
{
    *out = (counter_list){0};
    counting c = {.catalog = &t->catalog, .by_thread = by_thread, .rows = out};
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (record->site.kind == SITE_COUNTER && text_contains_any_case(record->site.name, name) &&
            ztk_intern(&c.names, record->site.name) > c.first_sites.count)
            *vec_add(&c.first_sites) = &record->site;
    }
    if (c.first_sites.count > 0)
        count(t, range, &c);
    vec_sort(out, by_name);
    ztk_intern_free(&c.names);
    ztk_intern_free(&c.places);
    vec_free(&c.first_sites);
    vec_free(&c.edges);
}

void spell_counter(bytes *out, uint64_t count, bool may_be_short)
{
    if (count == 0)
        bytes_add(out, text_of(may_be_short ? "not seen" : "never reached"));
    else
        bytes_printf(out, "%s%s", may_be_short ? "at least " : "", spell_count(count).chars);
}
