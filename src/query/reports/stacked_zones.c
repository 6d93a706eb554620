#include "query/reports/stacked_zones.h"

#include "query/scan/events.h"

typedef struct {
    stack_table *stacks;
    const stats_request *request;
    stacked_zone_list *rows;
    map open; /* the stack of the zone at each track and depth */
    map places;
} grouping;

static stacked_zone *row_for(grouping *g, uint32_t site, uint32_t stack)
{
    uint64_t key = (uint64_t)site << 32 | stack;
    uint64_t place = map_get(&g->places, key);
    if (place == 0) {
        *vec_add(g->rows) = (stacked_zone){.site = site, .stack = stack, .min_ns = UINT64_MAX};
        map_set(&g->places, key, place = g->rows->count);
    }
    return &g->rows->items[place - 1];
}

static void take_event(void *context, const event *e, text unused)
{
    (void)unused;
    grouping *g = context;
    uint64_t key = (uint64_t)e->track << 32 | e->depth;
    uint32_t stack = stack_of_event(g->stacks, e);
    if (e->kind == EVENT_BEGIN && stack != 0)
        map_set(&g->open, key, stack);
    if (!kind_closes(e->kind))
        return;
    stack = (uint32_t)map_get(&g->open, key);
    map_remove(&g->open, key);
    const catalog *c = &g->stacks->trace->catalog;
    if (e->kind != EVENT_END || e->time_ns < g->request->range.from_ns || !runs_code(catalog_track(c, e->track)) ||
        !text_contains_any_case(qualified_name(catalog_site(c, e->site)), g->request->name))
        return;
    stacked_zone *row = row_for(g, e->site, stack);
    uint64_t duration_ns = e->time_ns - e->begin_ns;
    row->count++;
    row->total_ns += duration_ns;
    row->self_ns += e->self_ns;
    row->min_ns = min_u64(row->min_ns, duration_ns);
    row->max_ns = max_u64(row->max_ns, duration_ns);
}

static int longest_first(const void *left, const void *right)
{
    const stacked_zone *a = left;
    const stacked_zone *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->stack, b->stack);
}

void stacked_zones_query(stack_table *stacks, const stats_request *request, stacked_zone_list *out)
{
    grouping g = {stacks, request, out, {0}, {0}};
    /* From the start, since a zone's stack lies at its begin. */
    each_event(stacks->trace, &(selection){0, request->range.to_ns, KINDS_ALL_EVENTS, request->range.tracks, false},
               false, take_event, &g);
    vec_sort(out, longest_first);
    map_free(&g.open);
    map_free(&g.places);
}
