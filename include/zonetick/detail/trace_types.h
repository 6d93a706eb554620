/* How a generated header describes its tracepoints, and hands their arguments to a back end. Not for programs to use.
 */
#ifndef ZTK_DETAIL_TRACE_TYPES_H
#define ZTK_DETAIL_TRACE_TYPES_H

#include "core.h"

/* NOLINTBEGIN */
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These letters stand in traces. */
typedef enum ztk_field_type {
    ZTK_FIELD_I8 = 'b',
    ZTK_FIELD_U8 = 'B',
    ZTK_FIELD_I16 = 'h',
    ZTK_FIELD_U16 = 'H',
    ZTK_FIELD_I32 = 'i',
    ZTK_FIELD_U32 = 'I',
    ZTK_FIELD_I64 = 'q',
    ZTK_FIELD_U64 = 'Q',
    ZTK_FIELD_BOOL = '?',
    ZTK_FIELD_FLOAT = 'f',
    ZTK_FIELD_DOUBLE = 'd',
    ZTK_FIELD_ADDRESS = 'x',
    ZTK_FIELD_ENUM = 'e',
    ZTK_FIELD_UNSIGNED_ENUM = 'E',
    ZTK_FIELD_FLAGS = 'm',
    ZTK_FIELD_TEXT = 's',
    ZTK_FIELD_BYTES = 'y'
} ztk_field_type;

/* A name for the values from `first` to `last`, or for the bits of `first`. */
typedef struct ztk_label {
    const char *name;
    uint64_t first, last;
} ztk_label;

typedef struct ztk_field {
    const char *name;
    ztk_field_type type;
    int is_array;
    uint32_t fixed_count; /* of an array that always has that many elements; else 0 */
    uint32_t label_count;
    const ztk_label *labels;
} ztk_field;

/* A number is its bits, with its sign extended. Text, bytes and an array are a count, and where they lie or NULL. An
 * array's elements are as the program has them, `stride` bytes apart; those of text are pointers to C strings. */
typedef struct ztk_value {
    uint64_t bits;
    const void *data;
    size_t stride;
} ztk_value;

enum { ZTK_I_ALONE, ZTK_I_ENTRY, ZTK_I_EXIT };
enum { ZTK_I_FIELD_LIMIT = 128 };

/* The first three are the back end's, and start as 0. */
typedef struct ztk_tracepoint {
    uint32_t on, off; /* the last recording in which it was found to be enabled, and not to be */
    uint32_t id;
    uint32_t line;
    const char *provider, *name, *file;
    const ztk_field *fields;
    uint32_t field_count;
    int role;
    struct ztk_tracepoint *partner; /* of an entry or an exit, the other one */
    ztk_site *zone;                 /* and the zone that they make */
} ztk_tracepoint;

/* Finds whether the recording wants the point, and notes the answer in it. */
ZTK_API int ztk_tracepoint_ask(ztk_tracepoint *point) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_tracepoint_write(ztk_tracepoint *point, const ztk_value *values) ZTK_I_NOEXCEPT;

/* The same for a point that is no entry or exit, and has only numbers: packed, they are the first `size` bytes. */
ZTK_I_EVENT void ztk_tracepoint_write_packed(ztk_tracepoint *point, uint32_t size, uint64_t a, uint64_t b, uint64_t c,
                                             uint64_t d) ZTK_I_NOEXCEPT;

/* These two are in the library zonetick-ctf. */
ZTK_API int ztk_ctf_ask(ztk_tracepoint *point) ZTK_I_NOEXCEPT;
ZTK_API void ztk_ctf_write(ztk_tracepoint *point, const ztk_value *values) ZTK_I_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#if defined(__GNUC__)
#define ZTK_I_PEEK_WORD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define ZTK_I_HELPER static inline __attribute__((unused))
/* Around helpers, whose locals may be named as the program's globals are. */
#define ZTK_I_HELPERS_BEGIN _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define ZTK_I_HELPERS_END _Pragma("GCC diagnostic pop")
#else
#define ZTK_I_PEEK_WORD(word) (*ZTK_I_CAST(const volatile uint32_t *, &(word)))
#define ZTK_I_HELPER static inline
#define ZTK_I_HELPERS_BEGIN
#define ZTK_I_HELPERS_END
#endif

ZTK_I_HELPERS_BEGIN

ZTK_I_PART int ztk_i_is_enabled(ztk_tracepoint *point, uint32_t recording, int (*ask)(ztk_tracepoint *))
{
    return recording != 0 &&
           (ZTK_I_PEEK_WORD(point->on) == recording || (ZTK_I_PEEK_WORD(point->off) != recording && ask(point) != 0));
}

/* In bytes, as recorded; 0 for text and bytes, and for what is no type. */
ZTK_I_HELPER unsigned ztk_i_width(ztk_field_type type)
{
    switch (ZTK_I_CAST(int, type)) {
    case ZTK_FIELD_I8:
    case ZTK_FIELD_U8:
    case ZTK_FIELD_BOOL:
        return 1;
    case ZTK_FIELD_I16:
    case ZTK_FIELD_U16:
        return 2;
    case ZTK_FIELD_I32:
    case ZTK_FIELD_U32:
    case ZTK_FIELD_FLOAT:
        return 4;
    case ZTK_FIELD_I64:
    case ZTK_FIELD_U64:
    case ZTK_FIELD_DOUBLE:
    case ZTK_FIELD_ADDRESS:
    case ZTK_FIELD_ENUM:
    case ZTK_FIELD_UNSIGNED_ENUM:
    case ZTK_FIELD_FLAGS:
        return 8;
    default:
        return 0;
    }
}

ZTK_I_HELPER int ztk_i_is_signed(ztk_field_type type)
{
    return type == ZTK_FIELD_I8 || type == ZTK_FIELD_I16 || type == ZTK_FIELD_I32 || type == ZTK_FIELD_I64 ||
           type == ZTK_FIELD_ENUM;
}

ZTK_I_HELPER uint64_t ztk_i_sign_extended(uint64_t bits, size_t width)
{
    uint64_t sign = ZTK_I_CAST(uint64_t, 1) << (8 * width - 1);
    return (bits ^ sign) - sign;
}

ZTK_I_INLINE uint64_t ztk_i_double_bits(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

ZTK_I_INLINE uint64_t ztk_i_float_bits(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* An array's element as a lone value of its type would be. */
ZTK_I_HELPER ztk_value ztk_i_element(const ztk_field *field, const ztk_value *array, size_t index)
{
    const char *at = ZTK_I_CAST(const char *, array->data) + index * array->stride;
    ztk_value element = {0, ZTK_I_NULL, 0};
    if (field->type == ZTK_FIELD_TEXT) {
        memcpy(&element.data, at, sizeof element.data);
        element.bits = element.data ? strlen(ZTK_I_CAST(const char *, element.data)) : 0;
    } else if (field->type == ZTK_FIELD_DOUBLE && array->stride != sizeof(double)) {
        long double wide = 0;
        float narrow = 0;
        if (array->stride == sizeof narrow)
            memcpy(&narrow, at, sizeof narrow);
        else
            memcpy(&wide, at, sizeof wide);
        element.bits =
            ztk_i_double_bits(array->stride == sizeof narrow ? ZTK_I_CAST(double, narrow) : ZTK_I_CAST(double, wide));
    } else {
        size_t width = array->stride < 8 ? array->stride : 8;
        int is_signed = ztk_i_is_signed(field->type) && field->type != ZTK_FIELD_ENUM;
        uint32_t i;
        memcpy(&element.bits, at, width);
        /* An enumeration is stored with a sign if it has a negative value. */
        for (i = 0; field->type == ZTK_FIELD_ENUM && element.bits >> (8 * width - 1) && i < field->label_count; i++)
            is_signed |= field->labels[i].first >> 63 != 0;
        if (is_signed)
            element.bits = ztk_i_sign_extended(element.bits, width);
    }
    return element;
}

/* As much of a text as `most` bytes hold, with no part of a character. */
ZTK_I_HELPER size_t ztk_i_cut_text(const ztk_value *text, size_t most)
{
    size_t size = most;
    if (text->bits <= most)
        return ZTK_I_CAST(size_t, text->bits);
    while (size > 0 && most - size < 3 && (ZTK_I_CAST(const char *, text->data)[size] & 0xC0) == 0x80)
        size--;
    return size;
}

ZTK_I_HELPERS_END

/* NOLINTEND */

#endif
