#include "query/timeline/chain.h"

#include "query/scan/events.h"
#include "query/timeline/zone.h"

enum { SCAN_LIMIT_EVENTS = 16 << 20, ZONE_LIMIT = 100 };

static void add_zone(request_chain *out, zone_span zone)
{
    vec_each (const zone_span, known, &out->zones) {
        if (known->track == zone.track && known->depth == zone.depth && known->begin_ns == zone.begin_ns)
            return;
    }
    if (out->zones.count < ZONE_LIMIT)
        *vec_add(&out->zones) = zone;
    else
        out->partial = true;
}

static int by_reach(const void *a, const void *b)
{
    return COMPARE(((const extent *)a)->reach_ns, ((const extent *)b)->reach_ns);
}

static int by_begin(const void *left, const void *right)
{
    const zone_span *a = left;
    const zone_span *b = right;
    return a->begin_ns != b->begin_ns ? COMPARE(a->begin_ns, b->begin_ns) : COMPARE(b->end_ns, a->end_ns);
}

/* A number and its decimal text are one id. */
static bool is_number(text id, uint64_t *number)
{
    bytes spelt = {0};
    bytes_add(&spelt, id);
    *number = strtoull(bytes_c_string(&spelt), NULL, 10);
    spelt.size = 0;
    format_link(&spelt, &(event){.kind = EVENT_LINK, .payload = {(const char *)number, sizeof *number}});
    bool same = text_equal(bytes_text(&spelt), id);
    ztk_bytes_free(&spelt);
    return same;
}

void chain_query(trace *t, text id, uint64_t near_ns, request_chain *out)
{
    *out = (request_chain){0};
    uint64_t number;
    bool numbered = is_number(id, &number);
    event_cursor c;
    cursor_open(&c, t, &(selection){0, UINT64_MAX, LINK_KINDS, NULL, false}, CURSOR_AS_STORED);
    /* Reading a block does not need its reach, which stands here for its distance. */
    vec_each (extent, block, &c.blocks)
        block->reach_ns = max_u64(block->first_ns, near_ns) - min_u64(block->last_ns, near_ns);
    vec_sort(&c.blocks, by_reach);
    while (cursor_next_block(&c) && !(out->partial |= c.effort > SCAN_LIMIT_EVENTS)) {
        for (const event *e; (e = cursor_next_in_block(&c));) {
            if (e->depth > 0 &&
                (e->kind == EVENT_LINK ? numbered && event_word(e, 0) == number : text_equal(e->payload, id)))
                add_zone(out, (zone_span){.begin_ns = c.walker.stack[e->depth].begin_ns,
                                          .track = e->track,
                                          .depth = e->depth - 1});
        }
    }
    cursor_close(&c);
    uint32_t kept = 0;
    vec_each (const zone_span, zone, &out->zones)
        kept += zone_at(t, zone->track, zone->depth, zone->begin_ns, &out->zones.items[kept]);
    out->zones.count = kept;
    vec_sort(&out->zones, by_begin);
}
