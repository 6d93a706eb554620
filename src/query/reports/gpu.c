#include "query/reports/gpu.h"

#include "platform/clock.h"
#include "query/scan/cursor.h"

/* How far before its submission the drain can put a zone, and how long after it one is still looked for. */
#define EARLIEST_NS MILLISECONDS(10000)
#define LATEST_NS MILLISECONDS(600000)

typedef struct {
    event_cursor cursor;
    uint64_t process;
    zone_place from; /* the zone that was asked about */
    uint64_t end_ns;
    gpu_link_list links;
    uint32_t limit;
    uint64_t count;
    map sought; /* from the number of a link whose other end is not yet found, to one more than its place */
} link_scan;

/* With a track of 0 it reads all of them, until nothing more is sought. */
static void scan_for(trace *t, link_scan *scan, event_kind kind, uint32_t track, uint64_t from_ns, uint64_t last_ns,
                     void (*handle)(link_scan *, const event *))
{
    map tracks = {0};
    map_set(&tracks, track, 1);
    event_cursor *c = &scan->cursor;
    cursor_open(c, t, &(selection){from_ns, last_ns + 1, KIND_BIT(kind), track ? &tracks : NULL, false},
                CURSOR_AS_STORED);
    for (const extent *block; (track != 0 || scan->sought.count > 0) && (block = cursor_next_block(c));) {
        bool of_process = catalog_track(&t->catalog, block->track)->process == scan->process;
        for (const event *e; of_process && (e = cursor_next_in_block(c));)
            handle(scan, e);
    }
    cursor_close(c);
    map_free(&tracks);
}

static zone_place enclosing_zone(const link_scan *scan, const event *e)
{
    if (e->depth == 0)
        return (zone_place){0};
    return (zone_place){e->track, e->depth - 1, e->parent, scan->cursor.walker.stack[e->depth].begin_ns};
}

static void fill_in(const link_scan *scan, const event *e, gpu_link *link)
{
    link->site = e->site;
    if (e->kind == EVENT_GPU_SUBMIT) {
        link->cpu = enclosing_zone(scan, e);
        link->cpu_track = e->track;
        link->submit_ns = e->time_ns;
    } else {
        link->gpu = enclosing_zone(scan, e);
        link->delay_ns = origin_delay_ns(e);
        link->submit_ns = e->time_ns - (uint64_t)link->delay_ns;
    }
}

static void add_link(link_scan *scan, const event *e)
{
    const zone_place *from = &scan->from;
    bool inside = e->depth > from->depth && scan->cursor.walker.stack[from->depth + 1].begin_ns == from->begin_ns &&
                  e->time_ns <= scan->end_ns && (e->kind == EVENT_GPU_SUBMIT || e->depth == from->depth + 1);
    if (!inside || scan->count++ >= scan->limit)
        return;
    gpu_link *link = vec_add(&scan->links);
    *link = (gpu_link){0};
    fill_in(scan, e, link);
    map_set(&scan->sought, event_word(e, 0), scan->links.count);
}

static void complete_link(link_scan *scan, const event *e)
{
    uint64_t place = map_get(&scan->sought, event_word(e, 0));
    if (place == 0)
        return;
    fill_in(scan, e, &scan->links.items[place - 1]);
    map_remove(&scan->sought, event_word(e, 0));
}

static link_scan start_scan(const trace *t, zone_place from, uint64_t end_ns, uint32_t limit)
{
    return (link_scan){
        .process = catalog_track(&t->catalog, from.track)->process, .from = from, .end_ns = end_ns, .limit = limit};
}

static void free_scan(link_scan *scan)
{
    vec_free(&scan->links);
    map_free(&scan->sought);
}

bool gpu_link_of(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, gpu_link *out)
{
    if (track == 0 || !(t->kinds & KIND_BIT(EVENT_GPU_ORIGIN)))
        return false;
    link_scan scan = start_scan(t, (zone_place){track, depth, 0, begin_ns}, begin_ns, UINT32_MAX);
    scan_for(t, &scan, EVENT_GPU_ORIGIN, track, begin_ns, begin_ns, add_link);
    bool found = scan.links.count > 0;
    if (found) {
        /* Any before the last have no length. */
        const gpu_link *last = &scan.links.items[scan.links.count - 1];
        scan_for(t, &scan, EVENT_GPU_SUBMIT, 0, last->submit_ns, last->submit_ns, complete_link);
        *out = *last;
    }
    free_scan(&scan);
    return found;
}

uint64_t gpu_links_from(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, uint64_t end_ns, uint32_t limit,
                        gpu_link_list *out)
{
    if (track == 0 || !(t->kinds & KIND_BIT(EVENT_GPU_SUBMIT)))
        return 0;
    link_scan scan = start_scan(t, (zone_place){track, depth, 0, begin_ns}, end_ns, limit);
    scan_for(t, &scan, EVENT_GPU_SUBMIT, track, begin_ns, end_ns, add_link);
    if (scan.links.count > 0)
        scan_for(t, &scan, EVENT_GPU_ORIGIN, 0, begin_ns - min_u64(begin_ns, EARLIEST_NS), end_ns + LATEST_NS,
                 complete_link);
    vec_each (const gpu_link, link, &scan.links)
        *vec_add(out) = *link;
    free_scan(&scan);
    return scan.count;
}
