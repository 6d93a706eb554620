#include "query/scan/nesting.h"

#include "query/scan/block_store.h"

typedef struct {
    nested_zone zone;
    uint64_t true_begin_ns;
    bool told;
} walked_zone;

typedef struct {
    block_store store;
    const selection *range;
    const nesting_listener *to;
    VEC(walked_zone) open;
    uint32_t depth;
    bool track_has_zones;
    bytes notes;
} nesting;

static void close_to_depth(nesting *n, uint32_t depth)
{
    while (n->open.count > depth) {
        const walked_zone *last = &n->open.items[--n->open.count];
        n->depth -= last->told;
        if (last->told && n->to->close)
            n->to->close(n->to->context, &last->zone);
    }
}

static text notes_for(nesting *n, int64_t id)
{
    decoded_block *closing = store_take(&n->store, block_of_id(id));
    n->notes.size = 0;
    if (closing && closing_of_id(id) < closing->closed.count)
        notes_of_zone(&n->store, closing, closing->closed.items[closing_of_id(id)], &n->notes);
    store_let_go(closing);
    return bytes_text(&n->notes);
}

static void open_zone_at(nesting *n, decoded_block *b, uint32_t place)
{
    const selection *range = n->range;
    const block_zone *found = &b->zones.items[place];
    int64_t id = zone_id(&n->store, b, place);
    nested_zone zone = {b->track, found->site, n->depth, found->begin_ns, found->end_ns, found->ending, text_of("")};
    bool told =
        id != 0 && zone.end_ns >= range->from_ns && kind_has_duration(zone.ending) && zone.ending != EVENT_END_TWICE;
    /* A stall is time that the thread spent, so it stays a child. A fiber's suspension is not. */
    if (zone.ending == EVENT_END_SUSPENSION &&
        site_is_pause(catalog_site(&n->store.trace->catalog, zone.site), PAUSE_STALL))
        zone.ending = EVENT_END;
    if (n->to->clipped) {
        zone.begin_ns = max_u64(zone.begin_ns, range->from_ns);
        zone.end_ns = min_u64(zone.end_ns, range->to_ns);
    }
    *vec_add(&n->open) = (walked_zone){zone, found->begin_ns, told};
    if (!told)
        return;
    n->depth++;
    n->track_has_zones = true;
    if (n->to->with_notes && (!found->closes || place < b->opening_depth || found->first_note != NO_PLACE))
        zone.notes = notes_for(n, id);
    n->to->open(n->to->context, &zone);
}

static void walk_block(nesting *n, decoded_block *b)
{
    for (uint32_t i = 0; i < b->zones.count && b->zones.items[i].begin_ns < n->range->to_ns; i++) {
        const block_zone *zone = &b->zones.items[i];
        if (i < b->opening_depth && i < n->open.count && n->open.items[i].true_begin_ns == zone->begin_ns)
            continue;
        close_to_depth(n, zone->depth);
        open_zone_at(n, b, i);
    }
}

/* A block after the range is needed if none was in it, since it tells which zones were open throughout. */
static void walk_track(nesting *n, uint32_t first)
{
    const listed_block *list = n->store.list.items;
    bool has_read = false;
    n->track_has_zones = false;
    for (uint32_t at = first; at != NO_PLACE && !(has_read && list[at].extent.first_ns >= n->range->to_ns);
         at = list[at].later) {
        decoded_block *b = list[at].extent.last_ns >= n->range->from_ns ? store_take(&n->store, at) : NULL;
        if (b)
            walk_block(n, b);
        has_read |= b != NULL;
        store_let_go(b);
    }
    close_to_depth(n, 0);
    if (n->track_has_zones && n->to->track_done)
        n->to->track_done(n->to->context, list[first].extent.track);
}

void each_zone_nested(trace *t, const selection *range, const nesting_listener *to)
{
    nesting n = {.store.trace = t, .range = range, .to = to};
    store_list_blocks(&n.store);
    for (uint32_t i = 0; i < n.store.list.count; i++) {
        const listed_block *block = &n.store.list.items[i];
        uint64_t kind = catalog_track(&t->catalog, block->extent.track)->kind;
        if (block->earlier == NO_PLACE && selects_track(range, block->extent.track) && kind != TRACK_FRAMES &&
            kind != TRACK_SYSTEM && !(kind == TRACK_GPU ? to->without_gpu : to->without_threads))
            walk_track(&n, i);
    }
    store_free(&n.store);
    vec_free(&n.open);
    ztk_bytes_free(&n.notes);
}
