#include "query/reports/counters.h"

#include "base/units.h"
#include "query/scan/events.h"
#include "query/scan/rows.h"
#include "query/scan/site_groups.h"
#include "trace/rewrite.h"

/* A thread's count begins and ends with an edge, and the last has its total. So it shows when a part is missing. */
typedef struct {
    uint32_t begun, ended;
    uint64_t total;
} edges;

typedef struct {
    const catalog *catalog;
    bool by_thread;
    site_groups names;
    intern_table places;
    counter_list *rows;
    VEC(edges) edges; /* of each row */
} counting;

/* False for a counter that is not asked for. */
static bool place_of(counting *c, uint32_t site, uint32_t track, uint32_t *place)
{
    uint32_t name = group_of_site(&c->names, site);
    if (name == NO_GROUP)
        return false;
    track = c->by_thread ? track : 0;
    *place = ROW_PLACE(&c->places, name, track);
    if (*place >= c->rows->count) {
        *vec_add(c->rows) =
            (counter_row){.site = catalog_site(c->catalog, site_to_show(&c->names, name)), .track = track};
        *vec_add(&c->edges) = (edges){0};
    }
    return true;
}

static void count_edge_event(void *context, const event *e, text unused)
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
    vec_each (const meta_record, record, &c->catalog->sites.records) {
        uint32_t name = group_of_site(&c->names, record->id);
        uint32_t place;
        if (name != NO_GROUP && site_to_show(&c->names, name) == record->id &&
            !map_get(&reached, (uintptr_t)&record->site))
            place_of(c, record->id, 0, &place);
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
    each_event(t, &wanted, false, count_edge_event, c);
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

static bool is_counter_named(const void *name, const catalog *c, uint32_t id)
{
    const site_record *site = catalog_site(c, id);
    return site->kind == SITE_COUNTER && text_contains_any_case(site->name, *(const text *)name);
}

void counters_query(trace *t, const selection *range, text name, bool by_thread, counter_list *out)
{
    *out = (counter_list){0};
    counting c = {.catalog = &t->catalog, .by_thread = by_thread, .rows = out};
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (record->site.kind != SITE_COUNTER || !is_counter_named(&name, c.catalog, record->id))
            continue;
        if (!c.names.groups)
            c.names = group_sites(c.catalog, SAME_NAME);
        meet_site(&c.names, record->id);
    }
    if (c.names.groups) {
        filter_sites(&c.names, c.catalog, is_counter_named, &name);
        count(t, range, &c);
    }
    vec_sort(out, by_name);
    site_groups_free(&c.names);
    ztk_intern_free(&c.places);
    vec_free(&c.edges);
}

void format_counter(bytes *out, uint64_t count, bool may_be_short)
{
    if (count == 0)
        bytes_add(out, text_of(may_be_short ? "not seen" : "never reached"));
    else
        bytes_printf(out, "%s%s", may_be_short ? "at least " : "", format_count(count).chars);
}
