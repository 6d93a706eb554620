/* Growing and scanning little-endian byte strings. Failure is sticky, so that a caller checks once, at the end. */
#ifndef ZTK_FORMAT_BYTES_H
#define ZTK_FORMAT_BYTES_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

enum { VARINT_MAX_BYTES = 10 };

/* Bytes that someone else owns. They need not end in NUL, and may hold one. */
typedef struct {
    const char *data;
    size_t size;
} text;

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} bytes;

typedef struct {
    const char *at, *end;
    bool failed;
} scanner;

#define LITERAL_TEXT(chars) {chars, sizeof(chars) - 1}

static inline text text_of(const char *c_string)
{
    return (text){c_string ? c_string : "", c_string ? strlen(c_string) : 0};
}

static inline bool text_equal(text a, text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t load_u64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline double real_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t bits_of_real(double value)
{
    return load_u64(&value);
}

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

static inline char *put_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

uint64_t ztk_hash(text data);

/* Gives the array that `array` points to room for `needed` items, the new ones zeroed. */
bool ztk_array_grow(void *array, uint32_t *capacity, size_t needed, size_t item_size);
#define ARRAY_RESERVE(array, capacity, needed) \
    ((needed) <= (capacity) || ztk_array_grow((void *)&(array), &(capacity), (needed), sizeof *(array)))

bool ztk_bytes_grow(bytes *b, size_t more);

/* Makes room for `more` bytes after the present ones. */
static inline bool bytes_reserve(bytes *b, size_t more)
{
    return (b->data && more <= b->capacity - b->size) || ztk_bytes_grow(b, more);
}

static inline text bytes_text(const bytes *b)
{
    return (text){b->data ? b->data : "", b->size};
}

void ztk_bytes_append(bytes *b, const void *data, size_t size);
void ztk_bytes_varint(bytes *b, uint64_t value);
void ztk_bytes_sized(bytes *b, text data);     /* the size as a varint, then the bytes */
void ztk_bytes_discard(bytes *b, size_t size); /* from the front */
void ztk_bytes_free(bytes *b);

static inline scanner scanner_of(text data)
{
    return data.size ? (scanner){data.data, data.data + data.size, false} : (scanner){0};
}

static inline size_t scanner_left(const scanner *s)
{
    return (size_t)(s->end - s->at);
}

static inline bool scanner_more(const scanner *s)
{
    return !s->failed && s->at != s->end;
}

uint64_t ztk_scan_long_varint(scanner *s);

/* Each of these gives zero, or nothing, once the scanner has failed. */
static inline uint64_t scan_varint(scanner *s)
{
    if (LIKELY(s->at != s->end && (uint8_t)*s->at < 0x80))
        return (uint8_t)*s->at++;
    return ztk_scan_long_varint(s);
}

uint64_t ztk_scan_at_most(scanner *s, uint64_t limit);
text ztk_scan_bytes(scanner *s, uint64_t size);
text ztk_scan_sized(scanner *s);
uint64_t ztk_scan_u64(scanner *s);

/* The length of the well-formed UTF-8 character at the start of the text, or 0. */
size_t ztk_utf8_length(text t);
bool ztk_utf8_valid(text t);

#endif
