#include "format/columns.h"

#include "format/deltas.h"
#include "platform/heap.h"

enum { FEWEST_SLOTS = 1024 };

/* Sites are numbered densely, so this leaves a block's tags almost free of collisions. */
static inline uint32_t tag_hash(uint32_t tag)
{
    return tag_site(tag) + (tag & 0xFF) * 61;
}

static tag_slot *probe(const column_encoder *e, uint32_t tag)
{
    uint32_t step = tag * 0x9E3779B1U >> 15 | 1;
    for (uint32_t i = tag_hash(tag);; i += step) {
        tag_slot *slot = &e->slots[i & (e->slot_count - 1)];
        if (slot->tag_plus_one == 0 || slot->tag_plus_one == tag + 1)
            return slot;
    }
}

static bool double_slots(column_encoder *e)
{
    if (!ARRAY_RESERVE(e->slots, e->slot_count, (size_t)max_u64(FEWEST_SLOTS, e->slot_count * UINT64_C(2))))
        return false;
    memset(e->slots, 0, e->slot_count * sizeof *e->slots);
    for (uint32_t i = 0; i < e->tag_count; i++)
        *probe(e, e->tags[i]) = (tag_slot){e->tags[i] + 1, i};
    return true;
}

/* NULL if memory ran out. */
static const tag_slot *find_or_add(column_encoder *e, uint32_t tag)
{
    if (e->tag_count >= e->slot_count / 2 && !double_slots(e))
        return NULL;
    tag_slot *slot = probe(e, tag);
    if (slot->tag_plus_one == 0) {
        if (!ARRAY_RESERVE(e->tags, e->tag_capacity, e->tag_count + 1))
            return NULL;
        *slot = (tag_slot){tag + 1, e->tag_count};
        e->tags[e->tag_count++] = tag;
    }
    return slot;
}

/* Newest first, so that each is still found along the slots that it was placed after. */
static void forget_tags(column_encoder *e)
{
    while (e->tag_count > 0)
        probe(e, e->tags[--e->tag_count])->tag_plus_one = 0;
}

static bool encode_tags(column_encoder *e, const batch *b)
{
    uint8_t *low = (uint8_t *)e->column[COLUMN_TAG_LOW].data;
    uint8_t *high = (uint8_t *)e->column[COLUMN_TAG_HIGH].data;
    const uint32_t *tags = b->tags;
    uint32_t count = b->count;
    for (uint32_t i = 0; i < count;) {
        const tag_slot *slot = find_or_add(e, tags[i]);
        if (!slot)
            return false;
        const tag_slot *slots = e->slots;
        uint32_t mask = e->slot_count - 1;
        do {
            uint32_t index = slot->index;
            low[i] = (uint8_t)index;
            high[i] = (uint8_t)(index >> 8);
            if (++i == count)
                break;
            slot = &slots[tag_hash(tags[i]) & mask];
        } while (LIKELY(slot->tag_plus_one == tags[i] + 1));
    }
    e->column[COLUMN_TAG_LOW].size = count;
    e->column[COLUMN_TAG_HIGH].size = e->tag_count > 256 ? count : 0;
    return true;
}

static void encode_head(column_encoder *e, const batch *b, block_header *header)
{
    bytes *head = &e->column[COLUMN_HEAD];
    ztk_bytes_varint(head, b->sequence);
    ztk_bytes_varint(head, b->opening_depth);
    uint64_t later_ns = header->first_ns;
    for (uint32_t i = b->opening_depth; i-- > 0;) {
        ztk_bytes_varint(head, b->opening[i].site);
        ztk_bytes_varint(head, later_ns - b->opening[i].begin_ns);
        ztk_bytes_varint(head, b->opening[i].child_ns);
        later_ns = b->opening[i].begin_ns;
    }
    ztk_bytes_varint(head, e->tag_count);
    for (uint32_t i = 0; i < e->tag_count; i++) {
        ztk_bytes_varint(head, e->tags[i]);
        header->kinds |= KIND_BIT(tag_kind(e->tags[i]));
    }
}

bool ztk_columns_encode(column_encoder *encoder, const batch *b, block_header *header, columns *out)
{
    bytes *column = encoder->column;
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++) {
        column[i].size = 0;
        if (!bytes_reserve(&column[i], i == COLUMN_DELTA_TAIL ? b->count * DELTA_TAIL_MAX_BYTES : b->count))
            return false;
    }
    forget_tags(encoder);
    if (!encode_tags(encoder, b))
        return false;

    *header = (block_header){
        .kind = BLOCK_EVENTS, .track = b->track, .first_ns = b->times_ns[0], .last_ns = b->times_ns[b->count - 1]};
    encode_head(encoder, b, header);
    uint8_t *tail = (uint8_t *)column[COLUMN_DELTA_TAIL].data;
    uint8_t *heads = (uint8_t *)column[COLUMN_DELTA_HEAD].data;
    column[COLUMN_DELTA_TAIL].size = (size_t)(ztk_deltas_encode(b->times_ns, b->count, header->first_ns, heads, tail) - tail);
    column[COLUMN_DELTA_HEAD].size = b->count;

    out->count = EVENT_COLUMN_COUNT;
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++)
        out->column[i] = bytes_text(&column[i]);
    out->column[COLUMN_PAYLOAD] = bytes_text(&b->payload);
    return !column[COLUMN_HEAD].failed;
}

void ztk_column_encoder_free(column_encoder *encoder)
{
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++)
        ztk_bytes_free(&encoder->column[i]);
    ztk_heap_free(encoder->slots, encoder->slot_count * sizeof *encoder->slots);
    ztk_heap_free(encoder->tags, encoder->tag_capacity * sizeof *encoder->tags);
    *encoder = (column_encoder){0};
}
