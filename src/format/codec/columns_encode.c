#include "format/codec/columns.h"

#include "format/codec/deltas.h"
#include "platform/heap.h"

#if ON_X86_64
#include <emmintrin.h>
#endif

enum { FEWEST_SLOTS = 1024 };
#define NO_TAG UINT32_MAX

static tag_slot slot_for(uint32_t tag, uint32_t index)
{
    return (tag_slot){tag, {(uint8_t)index, (uint8_t)(index >> 8)}};
}

/* Sites are numbered densely, so this leaves a block's tags almost free of collisions. */
static inline uint32_t tag_hash(uint32_t tag)
{
    return (tag * 0x3D01) >> 8;
}

static tag_slot *probe_tag(const column_encoder *e, uint32_t tag)
{
    uint32_t step = tag * 0x9E3779B1U >> 15 | 1;
    for (uint32_t i = tag_hash(tag);; i += step) {
        tag_slot *slot = &e->slots[i & (e->slot_count - 1)];
        if (slot->tag == NO_TAG || slot->tag == tag)
            return slot;
    }
}

static bool double_tag_slots(column_encoder *e)
{
    if (!ARRAY_RESERVE(e->slots, e->slot_count, (size_t)max_u64(FEWEST_SLOTS, e->slot_count * UINT64_C(2))))
        return false;
    memset(e->slots, 0xFF, e->slot_count * sizeof *e->slots);
    for (uint32_t i = 0; i < e->tag_count; i++)
        *probe_tag(e, e->tags[i]) = slot_for(e->tags[i], i);
    return true;
}

/* NULL if memory ran out. */
static const tag_slot *find_or_add(column_encoder *e, uint32_t tag)
{
    if (e->tag_count >= e->slot_count / 2 && !double_tag_slots(e))
        return NULL;
    tag_slot *slot = probe_tag(e, tag);
    if (slot->tag == NO_TAG) {
        if (!ARRAY_RESERVE(e->tags, e->tag_capacity, e->tag_count + 1))
            return NULL;
        *slot = slot_for(tag, e->tag_count);
        e->tags[e->tag_count++] = tag;
    }
    return slot;
}

/* Newest first, so that each is still found along the slots that it was placed after. */
static void forget_tags(column_encoder *e)
{
    while (e->tag_count > 0)
        probe_tag(e, e->tags[--e->tag_count])->tag = NO_TAG;
}

/* Writes a byte of the index of each tag from `i` on, as far as the first that is not at its own slot. */
static inline size_t encode_known_tags(const column_encoder *e, const batch *b, size_t i, uint8_t *out, size_t byte)
{
    const uint32_t *tags = b->tags;
    const tag_slot *slots = e->slots;
    const uint32_t mask = e->slot_count - 1;
    const size_t count = b->count;
    UNROLL(4)
    for (; i < count; i++) {
        const tag_slot *slot = &slots[tag_hash(tags[i]) & mask];
        if (UNLIKELY(slot->tag != tags[i]))
            break;
        out[i] = slot->index[byte];
    }
    return i;
}

static bool encode_tags(column_encoder *e, const batch *b, size_t byte)
{
    bytes *column = &e->column[COLUMN_TAG_LOW + byte];
    uint8_t *out = (uint8_t *)column->data;
    for (size_t i = 0; i < b->count; i = encode_known_tags(e, b, i + 1, out, byte)) {
        const tag_slot *slot = find_or_add(e, b->tags[i]);
        if (!slot)
            return false;
        out[i] = slot->index[byte];
    }
    column->size = b->count;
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

/* The bytes at one place in a series of numbers are much alike, and compress far better side by side. */
static void encode_numbers(bytes *column, const bytes *numbers)
{
    size_t count = numbers->size / sizeof(uint64_t);
    size_t done = 0;
    column->size = numbers->size;
#if ON_X86_64
    for (; done + 8 <= count; done += 8) {
        const __m128i *from = (const void *)(numbers->data + done * sizeof(uint64_t));
        __m128i rows[4] = {_mm_loadu_si128(from), _mm_loadu_si128(from + 1), _mm_loadu_si128(from + 2),
                           _mm_loadu_si128(from + 3)};
        /* Three perfect shuffles of 64 bytes transpose them as 8 by 8. */
        UNROLL(3)
        for (int round = 0; round < 3; round++) {
            __m128i shuffled[4] = {_mm_unpacklo_epi8(rows[0], rows[2]), _mm_unpackhi_epi8(rows[0], rows[2]),
                                   _mm_unpacklo_epi8(rows[1], rows[3]), _mm_unpackhi_epi8(rows[1], rows[3])};
            memcpy(rows, shuffled, sizeof rows);
        }
        UNROLL(8)
        for (size_t place = 0; place < 8; place++)
            memcpy(column->data + place * count + done, (const char *)rows + 8 * place, 8);
    }
#endif
    for (; done < count; done++) {
        for (size_t place = 0; place < sizeof(uint64_t); place++)
            column->data[place * count + done] = numbers->data[done * sizeof(uint64_t) + place];
    }
}

static bool encode(column_encoder *encoder, const batch *b, bool tagged, block_header *header, columns *out)
{
    bytes *column = encoder->column;
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++) {
        column[i].size = 0;
        if (!bytes_reserve(&column[i], i == COLUMN_NUMBERS
                                           ? b->numbers.size
                                           : (size_t)b->count * (i == COLUMN_DELTA_TAIL ? DELTA_TAIL_MAX_BYTES : 1)))
            return false;
    }
    forget_tags(encoder);
    if (tagged && (!encode_tags(encoder, b, 0) || (encoder->tag_count > 256 && !encode_tags(encoder, b, 1))))
        return false;

    *header = (block_header){
        .kind = BLOCK_EVENTS, .track = b->track, .first_ns = b->times_ns[0], .last_ns = b->times_ns[b->count - 1]};
    encode_head(encoder, b, header);
    uint8_t *tail = (uint8_t *)column[COLUMN_DELTA_TAIL].data;
    uint8_t *heads = (uint8_t *)column[COLUMN_DELTA_HEAD].data;
    column[COLUMN_DELTA_TAIL].size =
        (size_t)(ztk_deltas_encode(b->times_ns, b->count, header->first_ns, heads, tail) - tail);
    column[COLUMN_DELTA_HEAD].size = b->count;

    encode_numbers(&column[COLUMN_NUMBERS], &b->numbers);

    out->count = EVENT_COLUMN_COUNT;
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++)
        out->column[i] = bytes_text(&column[i]);
    out->column[COLUMN_PAYLOAD] = bytes_text(&b->payload);
    return !column[COLUMN_HEAD].failed;
}

bool ztk_columns_encode(column_encoder *encoder, const batch *b, block_header *header, columns *out)
{
    return encode(encoder, b, true, header, out);
}

bool ztk_columns_encode_untagged(column_encoder *encoder, const batch *b, block_header *header, columns *out)
{
    return encode(encoder, b, false, header, out);
}

void ztk_column_encoder_free(column_encoder *encoder)
{
    for (size_t i = 0; i < COLUMN_PAYLOAD; i++)
        ztk_bytes_free(&encoder->column[i]);
    ztk_heap_free(encoder->slots, encoder->slot_count * sizeof *encoder->slots);
    ztk_heap_free(encoder->tags, encoder->tag_capacity * sizeof *encoder->tags);
    *encoder = (column_encoder){0};
}
