/* Values as text, for the back ends that cannot carry them otherwise and for reports. Not for programs to use. */
#ifndef ZTK_DETAIL_TRACE_SPELL_H
#define ZTK_DETAIL_TRACE_SPELL_H

#include "trace_types.h"

/* NOLINTBEGIN */
#include <stdio.h>
#include <stdlib.h>

ZTK_I_HELPERS_BEGIN

/* What does not fit is counted in `size` all the same. */
typedef struct ztk_i_buffer {
    char *data;
    size_t size, capacity;
} ztk_i_buffer;

ZTK_I_HELPER void ztk_i_put(ztk_i_buffer *out, const void *data, size_t size)
{
    if (size > 0 && out->size < out->capacity)
        memcpy(out->data + out->size, data, size < out->capacity - out->size ? size : out->capacity - out->size);
    out->size += size;
}

ZTK_I_HELPER void ztk_i_put_string(ztk_i_buffer *out, const char *string)
{
    ztk_i_put(out, string, strlen(string));
}

ZTK_I_HELPER void ztk_i_put_digits(ztk_i_buffer *out, const char *before, uint64_t number, unsigned base)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = "0123456789abcdef"[number % base];
    while ((number /= base) != 0);
    ztk_i_put_string(out, before);
    ztk_i_put(out, digits + at, sizeof digits - at);
}

/* A text up to its first NUL, for formats whose strings end there. Past `most` bytes it is cut and marked. */
ZTK_I_HELPER void ztk_i_put_text(ztk_i_buffer *out, ztk_value text, size_t most)
{
    const void *end = text.data ? memchr(text.data, 0, ztk_i_cut_text(&text, most)) : ZTK_I_NULL;
    size_t size = end ? ZTK_I_CAST(size_t, ZTK_I_CAST(const char *, end) - ZTK_I_CAST(const char *, text.data))
                      : ztk_i_cut_text(&text, most);
    if (!text.data) {
        ztk_i_put_string(out, "(null)");
        return;
    }
    ztk_i_put(out, text.data, size);
    if (size < text.bits)
        ztk_i_put_string(out, "[cut]");
}

/* With as few digits as read back the same, and a point whatever the locale. */
ZTK_I_HELPER void ztk_i_put_real(ztk_i_buffer *out, ztk_field_type type, uint64_t bits)
{
    char digits[40];
    char *comma;
    int is_float = type == ZTK_FIELD_FLOAT;
    int precision = is_float ? 6 : 15;
    uint32_t low_bits = ZTK_I_CAST(uint32_t, bits);
    double number;
    float narrow;
    memcpy(&number, &bits, sizeof number);
    memcpy(&narrow, &low_bits, sizeof narrow);
    do
        snprintf(digits, sizeof digits, "%.*g", precision, is_float ? ZTK_I_CAST(double, narrow) : number);
    while (++precision <= 17 && bits != (is_float ? ztk_i_float_bits(strtof(digits, ZTK_I_NULL))
                                                  : ztk_i_double_bits(strtod(digits, ZTK_I_NULL))));
    if ((comma = strchr(digits, ',')) != ZTK_I_NULL)
        *comma = '.';
    ztk_i_put_string(out, digits);
}

/* The first label of just that value; else the first whose range holds it; else NULL. */
ZTK_I_HELPER const ztk_label *ztk_i_label_of(const ztk_field *field, uint64_t bits)
{
    const ztk_label *range = ZTK_I_NULL;
    uint32_t i;
    for (i = 0; i < field->label_count; i++) {
        const ztk_label *label = &field->labels[i];
        if (label->first == bits && label->last == bits)
            return label;
        if (!range && bits - label->first <= label->last - label->first)
            range = label;
    }
    return range;
}

/* Gift|Express, with bits that have no name last: Gift|0x40. */
ZTK_I_HELPER void ztk_i_put_flags(ztk_i_buffer *out, const ztk_field *field, uint64_t bits)
{
    const char *between = "";
    uint64_t left = bits;
    uint32_t i;
    for (i = 0; i < field->label_count; i++) {
        uint64_t mask = field->labels[i].first;
        if (mask != 0 && (left & mask) == mask) {
            ztk_i_put_string(out, between);
            ztk_i_put_string(out, field->labels[i].name);
            between = "|";
            left &= ~mask;
        }
    }
    if (left != 0 || bits == 0) {
        ztk_i_put_string(out, between);
        ztk_i_put_digits(out, bits == 0 ? "" : "0x", left, 16);
    }
}

/* Any value that has a width. One in a range is Custom(150), and one with no name is its number. */
ZTK_I_HELPER void ztk_i_put_number(ztk_i_buffer *out, const ztk_field *field, uint64_t bits)
{
    const ztk_label *label = ztk_i_label_of(field, bits);
    int negative = ztk_i_is_signed(field->type) && bits >> 63 != 0;
    if (label && label->first == label->last) {
        ztk_i_put_string(out, label->name);
    } else if (field->type == ZTK_FIELD_FLAGS) {
        ztk_i_put_flags(out, field, bits);
    } else if (field->type == ZTK_FIELD_FLOAT || field->type == ZTK_FIELD_DOUBLE) {
        ztk_i_put_real(out, field->type, bits);
    } else if (field->type == ZTK_FIELD_BOOL) {
        ztk_i_put_string(out, bits ? "true" : "false");
    } else if (field->type == ZTK_FIELD_ADDRESS) {
        ztk_i_put_digits(out, "0x", bits, 16);
    } else {
        ztk_i_put_string(out, label ? label->name : "");
        ztk_i_put_string(out, label ? "(" : "");
        ztk_i_put_digits(out, negative ? "-" : "", negative ? 0 - bits : bits, 10);
        ztk_i_put_string(out, label ? ")" : "");
    }
}

ZTK_I_HELPERS_END

/* NOLINTEND */

#endif
