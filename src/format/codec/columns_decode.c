#include "format/codec/columns.h"

#include "format/codec/deltas.h"
#include "platform/heap.h"

/* A tag, with what the check of nesting and payloads needs to know of it. */
typedef struct {
    uint32_t tag;
    uint8_t depth_change_plus_one;
    uint8_t numbers;
    bool has_payload;
} known_tag;

static bool decode_opening(scanner *head, uint64_t first_ns, batch *b)
{
    uint32_t depth = (uint32_t)ztk_scan_at_most(head, DEPTH_LIMIT);
    if (!ARRAY_RESERVE(b->opening, b->opening_capacity, depth))
        return false;
    b->opening_depth = depth;
    uint64_t begin_ns = first_ns;
    while (depth-- > 0) {
        uint32_t site = (uint32_t)ztk_scan_at_most(head, SITE_LIMIT - 1);
        uint64_t until_next_ns = ztk_scan_at_most(head, begin_ns);
        begin_ns -= until_next_ns;
        b->opening[depth] = (open_zone){begin_ns, ztk_scan_at_most(head, until_next_ns), site};
    }
    return !head->failed;
}

static kind_set decode_dictionary(scanner *head, known_tag *dictionary, uint32_t count)
{
    kind_set kinds = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t tag = (uint32_t)ztk_scan_at_most(head, UINT32_MAX);
        event_kind kind = tag_kind(tag);
        head->failed |= !tag_is_sound(tag);
        dictionary[i] = (known_tag){tag, (uint8_t)(1 + (kind == EVENT_BEGIN) - kind_closes(kind)),
                                    (uint8_t)kind_numbers(kind), kind >= EVENT_FIRST_SIZED};
        kinds |= KIND_BIT(kind);
    }
    return kinds;
}

static bool payloads_fit(text column, uint32_t count)
{
    scanner payload = scanner_of(column);
    for (; count > 0 && !payload.failed; count--)
        ztk_scan_sized(&payload);
    return !payload.failed && scanner_left(&payload) == 0;
}

static bool decode_numbers(text column, size_t count, bytes *numbers)
{
    if (column.size != count * sizeof(uint64_t) || !bytes_reserve(numbers, column.size))
        return false;
    char *to = numbers->data;
    for (size_t i = 0; i < count; i++) {
        for (size_t place = 0; place < sizeof(uint64_t); place++)
            *to++ = column.data[place * count + i];
    }
    numbers->size = column.size;
    return true;
}

bool ztk_columns_decode_values(const columns *in, uint32_t numbers, uint32_t payloads, batch *b)
{
    return decode_numbers(in->column[COLUMN_NUMBERS], numbers, &b->numbers) &&
           payloads_fit(in->column[COLUMN_PAYLOAD], payloads);
}

static bool decode_tags(const columns *in, const known_tag *dictionary, uint32_t tag_count, batch *b)
{
    const uint8_t *low = (const uint8_t *)in->column[COLUMN_TAG_LOW].data;
    const uint8_t *high = in->column[COLUMN_TAG_HIGH].size ? (const uint8_t *)in->column[COLUMN_TAG_HIGH].data : NULL;
    uint32_t *tags = b->tags;
    uint32_t depth = b->opening_depth;
    uint32_t numbers = 0;
    uint32_t payloads = 0;
    for (uint32_t i = 0, count = b->count; i < count; i++) {
        uint32_t index = high ? (uint32_t)high[i] << 8 | low[i] : low[i];
        if (UNLIKELY(index >= tag_count))
            return false;
        known_tag known = dictionary[index];
        tags[i] = known.tag;
        numbers += known.numbers;
        payloads += known.has_payload;
        depth += known.depth_change_plus_one - 1U;
        if (UNLIKELY(depth > DEPTH_LIMIT))
            return false;
    }
    return ztk_columns_decode_values(in, numbers, payloads, b);
}

/* Leaves `head` at the list of tags. */
static bool decode_untagged(const block_header *header, const columns *in, scanner *head, batch *b)
{
    batch_clear_events(b);
    if (in->count < EVENT_COLUMN_COUNT)
        return false;
    size_t count = in->column[COLUMN_TAG_LOW].size;
    if (count == 0 || count > BATCH_LIMIT_EVENTS || in->column[COLUMN_DELTA_HEAD].size != count ||
        !ztk_batch_reserve(b, (uint32_t)count))
        return false;
    b->track = header->track;
    b->count = (uint32_t)count;
    ztk_bytes_append(&b->payload, in->column[COLUMN_PAYLOAD].data, in->column[COLUMN_PAYLOAD].size);

    scanner tail = scanner_of(in->column[COLUMN_DELTA_TAIL]);
    ztk_deltas_decode((const uint8_t *)in->column[COLUMN_DELTA_HEAD].data, count, header->first_ns, &tail, b->times_ns);
    *head = scanner_of(in->column[COLUMN_HEAD]);
    b->sequence = scan_varint(head);
    return !tail.failed && b->times_ns[0] == header->first_ns && b->times_ns[count - 1] == header->last_ns &&
           !b->payload.failed && decode_opening(head, header->first_ns, b);
}

bool ztk_columns_decode_untagged(const block_header *header, const columns *in, batch *b)
{
    scanner head;
    return decode_untagged(header, in, &head, b);
}

bool ztk_columns_decode(const block_header *header, const columns *in, batch *b)
{
    scanner head;
    if (!decode_untagged(header, in, &head, b) ||
        (in->column[COLUMN_TAG_HIGH].size != 0 && in->column[COLUMN_TAG_HIGH].size != b->count))
        return false;
    uint32_t tag_count = (uint32_t)ztk_scan_at_most(&head, b->count);
    known_tag *dictionary = ztk_heap_zeroed(tag_count * sizeof *dictionary);
    bool sound = dictionary && decode_dictionary(&head, dictionary, tag_count) == header->kinds && !head.failed &&
                 decode_tags(in, dictionary, tag_count, b);
    ztk_heap_free(dictionary, tag_count * sizeof *dictionary);
    return sound;
}
