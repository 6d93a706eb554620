#include "format/bytes.h"

#include "platform/heap.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

uint64_t ztk_hash(text data)
{
    uint64_t hash = data.size;
    size_t i = 0;
    for (; i + 8 <= data.size; i += 8)
        hash = mix(hash, load_u64(data.data + i));
    uint64_t rest = 0;
    /* As the loop below would, whose length the processor cannot foresee. Compilers make one load of it. */
    if (i > 0) {
        const uint8_t *b = (const uint8_t *)data.data + data.size - 8;
        rest = ((uint64_t)b[0] << 56 | (uint64_t)b[1] << 48 | (uint64_t)b[2] << 40 | (uint64_t)b[3] << 32 |
                (uint64_t)b[4] << 24 | (uint64_t)b[5] << 16 | (uint64_t)b[6] << 8 | b[7]) &
               ((UINT64_C(1) << data.size % 8 * 8) - 1);
    }
    for (; data.size < 8 && i < data.size; i++)
        rest = rest << 8 | (uint8_t)data.data[i];
    return mix(mix(hash, rest), 0);
}

bool ztk_array_grow(void *array, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = *capacity ? *capacity : 4;
    while (grown < needed && grown <= UINT32_MAX / 2)
        grown *= 2;
    if (grown < needed || grown > SIZE_MAX / item_size)
        return false;
    char *items;
    memcpy((void *)&items, array, sizeof items);
    items = ztk_heap_resize(items, *capacity * item_size, grown * item_size);
    if (!items)
        return false;
    memset(items + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(array, (void *)&items, sizeof items);
    *capacity = (uint32_t)grown;
    return true;
}

bool ztk_bytes_grow(bytes *b, size_t more)
{
    char *data = NULL;
    size_t capacity = b->capacity ? b->capacity : 64;
    if (more <= SIZE_MAX / 4 - b->size) {
        while (capacity < b->size + more)
            capacity *= 2;
        data = ztk_heap_resize(b->data, b->capacity, capacity);
    }
    if (!data) {
        b->failed = true;
        return false;
    }
    b->data = data;
    b->capacity = capacity;
    return true;
}

void ztk_bytes_append(bytes *b, const void *data, size_t size)
{
    if (size > 0 && bytes_reserve(b, size)) {
        memcpy(b->data + b->size, data, size);
        b->size += size;
    }
}

void ztk_bytes_varint(bytes *b, uint64_t value)
{
    if (bytes_reserve(b, VARINT_MAX_BYTES))
        b->size = (size_t)(put_varint(b->data + b->size, value) - b->data);
}

void ztk_bytes_sized(bytes *b, text data)
{
    ztk_bytes_varint(b, data.size);
    ztk_bytes_append(b, data.data, data.size);
}

void ztk_bytes_discard(bytes *b, size_t size)
{
    b->size -= size;
    if (size > 0)
        memmove(b->data, b->data + size, b->size);
}

void ztk_bytes_free(bytes *b)
{
    ztk_heap_free(b->data, b->capacity);
    *b = (bytes){0};
}

static uint64_t scan_fail(scanner *s)
{
    s->failed = true;
    s->at = s->end;
    return 0;
}

uint64_t ztk_scan_long_varint(scanner *s)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && s->at != s->end; shift += 7) {
        uint8_t byte = (uint8_t)*s->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    return scan_fail(s);
}

uint64_t ztk_scan_at_most(scanner *s, uint64_t limit)
{
    uint64_t value = scan_varint(s);
    return value <= limit ? value : scan_fail(s);
}

text ztk_scan_bytes(scanner *s, uint64_t size)
{
    if (size > scanner_left(s))
        size = scan_fail(s);
    if (size == 0)
        return (text){"", 0};
    s->at += size;
    return (text){s->at - size, (size_t)size};
}

text ztk_scan_sized(scanner *s)
{
    return ztk_scan_bytes(s, scan_varint(s));
}

uint64_t ztk_scan_u64(scanner *s)
{
    text word = ztk_scan_bytes(s, sizeof(uint64_t));
    return word.size ? load_u64(word.data) : 0;
}

size_t ztk_utf8_length(text t)
{
    const uint8_t *at = (const uint8_t *)t.data;
    if (t.size == 0 || at[0] < 0x80)
        return t.size != 0;
    size_t length = 2 + (size_t)(at[0] >= 0xE0) + (size_t)(at[0] >= 0xF0);
    if (at[0] < 0xC2 || at[0] > 0xF4 || length > t.size)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    }
    bool overlong = (at[0] == 0xE0 && at[1] < 0xA0) || (at[0] == 0xF0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xED && at[1] > 0x9F) || (at[0] == 0xF4 && at[1] > 0x8F);
    return overlong || no_character ? 0 : length;
}

bool ztk_utf8_valid(text t)
{
    for (size_t i = 0, length; i < t.size; i += length) {
        bool plain = t.size - i >= 8 && (load_u64(t.data + i) & 0x8080808080808080U) == 0;
        length = plain ? 8 : ztk_utf8_length((text){t.data + i, t.size - i});
        if (length == 0)
            return false;
    }
    return true;
}
