#include "query/scan/block_store.h"

#include "trace/index/statistics.h"

enum { FEWEST_KEPT = 6, MOST_KEPT = 1024, KEPT_LIMIT_BYTES = 128 << 20 };

#define KEPT_WITH_ZONE (NOTE_KINDS | KIND_BIT(EVENT_GPU_ORIGIN))

typedef struct {
    block_zone zone;
    uint32_t from;
} known_closing;

/* ---- The list ---- */

typedef struct {
    block_store *store;
    map last_of_track;
    extent node;
} listing;

static bool list_node(void *context, const index_node *node, const extent *whole)
{
    listing *l = context;
    if (node->level == 0 && node->statistics != 0) {
        *vec_add(&l->store->nodes) = (listed_node){.statistics = node->statistics};
        l->node = *whole;
    }
    return true;
}

static bool list_block(void *context, const extent *block)
{
    listing *l = context;
    block_store *s = l->store;
    uint32_t earlier = (uint32_t)map_get(&l->last_of_track, block->track) - 1;
    if (earlier != NO_PLACE)
        s->list.items[earlier].later = s->list.count;
    bool in_node = block->offset >= l->node.start && block->offset < l->node.offset;
    *vec_add(&s->list) = (listed_block){*block, earlier, NO_PLACE, in_node ? s->nodes.count - 1 : NO_PLACE, NULL, 0};
    map_set(&l->last_of_track, block->track, s->list.count);
    return false;
}

void store_list_blocks(block_store *s)
{
    if (s->listed)
        return;
    s->listed = true;
    listing l = {.store = s};
    trace_visit(s->trace, &EVERYTHING, &(visitor){list_node, list_block, NULL, &l});
    map_free(&l.last_of_track);

    const catalog *c = &s->trace->catalog;
    ztk_intern(&s->names, catalog_site(c, SITE_UNKNOWN)->name);
    vec_each (const meta_record, record, &c->sites.records) {
        while (s->name_of_site.count <= record->id)
            *vec_add(&s->name_of_site) = 1;
        s->name_of_site.items[record->id] = ztk_intern(&s->names, record->site.name);
    }
}

uint32_t store_name_of(const block_store *s, uint32_t site)
{
    return site < s->name_of_site.count ? s->name_of_site.items[site] : 1;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

const listed_node *store_names_near(block_store *s, const listed_block *block)
{
    if (block->node == NO_PLACE)
        return NULL;
    listed_node *node = &s->nodes.items[block->node];
    if (!node->read) {
        tally counted = {0};
        node->read = true;
        node->sound = statistics_read(&s->trace->file, node->statistics, NULL, 0, &counted);
        vec_each (tally_row *, row, &counted.rows)
            *vec_add(&node->names) = store_name_of(s, tag_site((*row)->tag));
        vec_sort(&node->names, ascending);
        tally_free(&counted);
    }
    return node->sound ? node : NULL;
}

/* ---- Decoding ---- */

static uint32_t innermost(const decoded_block *b)
{
    return b->open.count > 0 ? b->open.items[b->open.count - 1] : NO_PLACE;
}

static void add_zone(decoded_block *b, uint32_t site, uint64_t begin_ns)
{
    *vec_add(&b->zones) = (block_zone){
        .begin_ns = begin_ns, .site = site, .depth = b->open.count, .parent = innermost(b), .first_note = NO_PLACE};
    *vec_add(&b->open) = b->zones.count - 1;
}

static void close_zone(decoded_block *b, const event *e)
{
    uint32_t place = *vec_add(&b->closed) = b->open.items[--b->open.count];
    block_zone *zone = &b->zones.items[place];
    zone->end_ns = e->time_ns;
    zone->self_ns = e->self_ns;
    zone->id = (int64_t)b->place * BATCH_LIMIT_EVENTS + b->closed.count;
    zone->ending = e->kind;
    zone->closes = true;
}

static void add_mark(decoded_block *b, const event *e)
{
    uint32_t place = b->marks.count;
    *vec_add(&b->marks) = (block_mark){e->time_ns, tag_of(e->kind, e->site),   innermost(b),
                                       NO_PLACE,   (uint32_t)b->payloads.size, (uint32_t)e->payload.size};
    bytes_add(&b->payloads, e->payload);
    if (b->open.count == 0 || !(KEPT_WITH_ZONE & KIND_BIT(e->kind)))
        return;
    block_zone *zone = &b->zones.items[innermost(b)];
    *(zone->first_note == NO_PLACE ? &zone->first_note : &b->marks.items[zone->last_note].next_note) = place;
    zone->last_note = place;
}

static void decode(block_store *s, const batch *from, uint32_t place, decoded_block *b)
{
    b->place = place;
    b->track = from->track;
    b->opening_depth = from->opening_depth;
    b->zones.count = b->closed.count = b->open.count = b->marks.count = 0;
    b->payloads.size = 0;
    for (uint32_t i = 0; i < from->opening_depth; i++)
        add_zone(b, from->opening[i].site, from->opening[i].begin_ns);
    walker_start(&s->walker, from);
    for (event e; walker_next(&s->walker, &e);) {
        if (e.kind == EVENT_BEGIN)
            add_zone(b, e.site, e.time_ns);
        else if (kind_closes(e.kind))
            close_zone(b, &e);
        else
            add_mark(b, &e);
        /* It encloses nothing, but is a zone like the others that were never ended. */
        if (e.kind == EVENT_SKIPPED_ZONE) {
            add_zone(b, e.site, e.time_ns);
            close_zone(b, &e);
        }
    }
}

static size_t memory_of(const decoded_block *b)
{
    return b->zones.capacity * (sizeof(block_zone) + 2 * sizeof(uint32_t)) + b->marks.capacity * sizeof(block_mark) +
           b->payloads.capacity + sizeof *b;
}

/* A scan needs only a few blocks. More are kept once some are asked for again, as by a join over many threads. */
static decoded_block *room_for(block_store *s, const listed_block *wanted)
{
    decoded_block *stalest = NULL;
    size_t memory = 0;
    for (uint32_t i = 0; i < s->kept.count; i++) {
        decoded_block *each = s->kept.items[i];
        memory += memory_of(each);
        if (each->users == 0 && (!stalest || each->last_used < stalest->last_used))
            stalest = each;
    }
    bool was_just_dropped = wanted->dropped_at != 0 && s->dropped - wanted->dropped_at < MOST_KEPT;
    if (!stalest || s->kept.count < FEWEST_KEPT ||
        (was_just_dropped && s->kept.count < MOST_KEPT && memory < KEPT_LIMIT_BYTES))
        return *vec_add(&s->kept) = NEW(decoded_block);
    s->list.items[stalest->place].decoded = NULL;
    s->list.items[stalest->place].dropped_at = ++s->dropped;
    return stalest;
}

decoded_block *store_take(block_store *s, uint32_t place)
{
    if (place >= s->list.count)
        return NULL;
    listed_block *listed = &s->list.items[place];
    if (!listed->decoded) {
        const batch *b = trace_read_batch(s->trace, &listed->extent);
        if (!b)
            return NULL;
        listed->decoded = room_for(s, listed);
        decode(s, b, place, listed->decoded);
    }
    listed->decoded->users++;
    listed->decoded->last_used = ++s->uses;
    return listed->decoded;
}

void store_let_go(decoded_block *b)
{
    if (b)
        b->users--;
}

/* ---- Zones that lie in several blocks ---- */

/* The zone as it is in the block where it closes, which has its last name. Its id is 0 if that is missing. */
static block_zone find_closing(block_store *s, uint32_t after, const block_zone *zone)
{
    for (uint32_t place = after; (place = s->list.items[place].later) != NO_PLACE;) {
        if (s->list.items[place].extent.reach_ns > zone->begin_ns)
            continue;
        decoded_block *b = store_take(s, place);
        const block_zone *there = b && zone->depth < b->opening_depth ? &b->zones.items[zone->depth] : NULL;
        store_let_go(b);
        if (!there || there->begin_ns != zone->begin_ns)
            break;
        if (there->closes)
            return *there;
    }
    return *zone;
}

int64_t zone_id(block_store *s, decoded_block *b, uint32_t place)
{
    block_zone *zone = &b->zones.items[place];
    if (zone->id != 0)
        return zone->id;
    /* What was last found at this depth of the track holds for all the blocks between there and the zone's end. */
    uint64_t key = (uint64_t)b->track << 32 | zone->depth;
    known_closing *known = map_find(&s->closings, key);
    if (!known || known->zone.begin_ns != zone->begin_ns || b->place < known->from ||
        (known->zone.id != 0 && b->place >= block_of_id(known->zone.id))) {
        block_zone found = find_closing(s, b->place, zone);
        if (!known)
            map_put(&s->closings, key, known = NEW(known_closing));
        *known = (known_closing){found, b->place};
    }
    zone->end_ns = known->zone.end_ns;
    zone->site = known->zone.site;
    zone->ending = known->zone.ending;
    return zone->id = known->zone.id;
}

uint32_t sound_zone(block_store *s, decoded_block *b, uint32_t zone)
{
    while (zone != NO_PLACE && zone_id(s, b, zone) != 0 && b->zones.items[zone].ending == EVENT_END_SKIPPED)
        zone = b->zones.items[zone].parent;
    return zone;
}

static void add_notes(const decoded_block *b, const block_zone *zone, bytes *notes)
{
    for (uint32_t i = zone->first_note; i != NO_PLACE && notes->size < NOTES_LIMIT_BYTES;
         i = b->marks.items[i].next_note) {
        event note = event_of_mark(b, &b->marks.items[i]);
        keep_note(notes, 0, &note);
    }
}

void notes_of_zone(block_store *s, const decoded_block *b, uint32_t place, bytes *notes)
{
    const block_zone *zone = &b->zones.items[place];
    const listed_block *list = s->list.items;
    uint32_t at = b->place;
    while (place < b->opening_depth && list[at].earlier != NO_PLACE &&
           list[list[at].earlier].extent.last_ns >= zone->begin_ns)
        at = list[at].earlier;
    for (notes->size = 0; at != b->place && notes->size < NOTES_LIMIT_BYTES; at = list[at].later) {
        decoded_block *earlier = list[at].extent.kinds & KEPT_WITH_ZONE ? store_take(s, at) : NULL;
        if (earlier && zone->depth < earlier->open.count) {
            const block_zone *there = &earlier->zones.items[earlier->open.items[zone->depth]];
            if (there->begin_ns == zone->begin_ns)
                add_notes(earlier, there, notes);
        }
        store_let_go(earlier);
    }
    add_notes(b, zone, notes);
}

void store_free(block_store *s)
{
    vec_each (decoded_block *, each, &s->kept) {
        vec_free(&(*each)->zones);
        vec_free(&(*each)->closed);
        vec_free(&(*each)->open);
        vec_free(&(*each)->marks);
        ztk_bytes_free(&(*each)->payloads);
        free(*each);
    }
    vec_each (listed_node, node, &s->nodes)
        vec_free(&node->names);
    vec_free(&s->kept);
    vec_free(&s->nodes);
    vec_free(&s->list);
    vec_free(&s->name_of_site);
    ztk_intern_free(&s->names);
    map_each (known, &s->closings)
        free(known->value.pointer);
    map_free(&s->closings);
    walker_free(&s->walker);
}
