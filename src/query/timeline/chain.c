#include "query/timeline/chain.h"

#include "query/reports/requests.h"
#include "query/scan/blocks.h"
#include "query/scan/events.h"
#include "query/timeline/zone.h"

enum { SCAN_LIMIT_EVENTS = 16 << 20, BLOCK_AS_EVENTS = 256, ZONE_LIMIT = 100 };

typedef struct {
    text id;
    bool is_number;
    uint64_t number;
    request_chain *out;
    walker walker;
} chaining;

static inline void skip_zone(void *context, const finished_zone *zone)
{
    (void)context;
    (void)zone;
}

static inline void take_link(void *context, const event *e)
{
    chaining *work = context;
    bool matches = e->kind == EVENT_LINK ? work->is_number && event_word(e, 0) == work->number
                                         : e->kind == EVENT_LINK_TEXT && text_equal(e->payload, work->id);
    if (!matches || e->depth == 0)
        return;
    zone_span zone = {.begin_ns = work->walker.stack[e->depth].begin_ns, .track = e->track, .depth = e->depth - 1};
    for (uint32_t i = 0; i < work->out->zones.count; i++) {
        const zone_span *known = &work->out->zones.items[i];
        if (known->track == zone.track && known->depth == zone.depth && known->begin_ns == zone.begin_ns)
            return;
    }
    if (work->out->zones.count < ZONE_LIMIT)
        *vec_add(&work->out->zones) = zone;
    else
        work->out->partial = true;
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
static void read_id(chaining *work)
{
    bytes spelt = {0};
    bytes_add(&spelt, work->id);
    work->number = strtoull(bytes_c_string(&spelt), NULL, 10);
    spelt.size = 0;
    spell_link(&spelt, &(event){.kind = EVENT_LINK, .payload = {(const char *)&work->number, sizeof work->number}});
    work->is_number = text_equal(bytes_text(&spelt), work->id);
    ztk_bytes_free(&spelt);
}

void chain_query(trace *t, text id, uint64_t near_ns, request_chain *out)
{
    *out = (request_chain){0};
    chaining work = {.id = id, .out = out};
    read_id(&work);
    block_list blocks = {0};
    list_blocks(t, &(selection){0, UINT64_MAX, LINK_KINDS, NULL, false}, false, &blocks);
    /* Reading a block does not need its reach, which stands here for its distance. */
    vec_each (extent, block, &blocks)
        block->reach_ns = max_u64(block->first_ns, near_ns) - min_u64(block->last_ns, near_ns);
    vec_sort(&blocks, by_reach);
    uint64_t effort = 0;
    vec_each (const extent, block, &blocks) {
        if ((out->partial |= effort > SCAN_LIMIT_EVENTS))
            break;
        const batch *b = trace_read_batch(t, block);
        if (b) {
            effort += b->count + BLOCK_AS_EVENTS;
            walker_start(&work.walker, b);
            walker_run_without_texts(&work.walker, skip_zone, take_link, &work);
        }
    }
    uint32_t kept = 0;
    vec_each (const zone_span, zone, &out->zones)
        kept += zone_at(t, zone->track, zone->depth, zone->begin_ns, &out->zones.items[kept]);
    out->zones.count = kept;
    vec_sort(&out->zones, by_begin);
    walker_free(&work.walker);
    vec_free(&blocks);
}
