/* From a tracepoint's arguments to its values, in the file that defines ZTK_TRACE_DEFINE. Not for programs to use. */
#ifndef ZTK_DETAIL_TRACE_VALUES_H
#define ZTK_DETAIL_TRACE_VALUES_H

#include "trace_types.h"

/* NOLINTBEGIN */

ZTK_I_HELPERS_BEGIN

ZTK_I_INLINE ztk_value ztk_i_array(const void *elements, uint64_t count, size_t stride)
{
    ztk_value value = {count, elements, stride};
    return value;
}

ZTK_I_INLINE ztk_value ztk_i_unsigned(uint64_t number)
{
    return ztk_i_array(ZTK_I_NULL, number, 0);
}

ZTK_I_INLINE ztk_value ztk_i_signed(int64_t number)
{
    return ztk_i_unsigned(ZTK_I_CAST(uint64_t, number));
}

/* Flags of 32 bits may have come as a negative int. */
ZTK_I_INLINE ztk_value ztk_i_narrow_flags(uint64_t bits)
{
    return ztk_i_unsigned(bits >> 31 == UINT64_MAX >> 31 ? bits & UINT32_MAX : bits);
}

ZTK_I_INLINE ztk_value ztk_i_float(float number)
{
    return ztk_i_unsigned(ztk_i_float_bits(number));
}

ZTK_I_INLINE ztk_value ztk_i_double(double number)
{
    return ztk_i_unsigned(ztk_i_double_bits(number));
}

ZTK_I_INLINE ztk_value ztk_i_long_double(long double number)
{
    return ztk_i_double(ZTK_I_CAST(double, number));
}

ZTK_I_INLINE ztk_value ztk_i_c_string(const char *string)
{
    return ztk_i_array(string, string ? strlen(string) : 0, 0);
}

/* Up to the first NUL, if there is one. */
ZTK_I_HELPER ztk_value ztk_i_characters(const char *characters, uint64_t count)
{
    uint64_t size = 0;
    while (characters && size < count && characters[size])
        size++;
    return ztk_i_array(characters || count > 0 ? characters : "", size, 0);
}

/* Puts a number of that many bytes at that offset. With constants, the words stay in registers. */
ZTK_I_INLINE void ztk_i_pack(uint64_t words[4], unsigned offset, unsigned width, uint64_t bits)
{
    bits &= UINT64_MAX >> (64 - 8 * width);
    words[offset / 8] |= bits << offset % 8 * 8;
    if (offset % 8 + width > 8)
        words[offset / 8 + 1] |= bits >> (64 - offset % 8 * 8);
}

#ifdef __cplusplus

ZTK_I_HELPERS_END
#include "trace_values.hpp"

#else

#define ZTK_I_NARROWED(type, bits) ((type)(bits))
#define ZTK_I_LOCATION(pointer) ((uintptr_t)(pointer))
#define ZTK_I_LENGTH(length) ((length) > 0 ? (uint64_t)(length) : 0U)
#define ZTK_I_HELD(held) held

/* clang-format off */
#if defined(__GNUC__)
#define ZTK_I_IS_POINTER(type) (__builtin_classify_type(*(type *)0) == 5 && sizeof(type) == sizeof(void *))
#define ZTK_I_BY_TYPE __extension__ _Generic
#else
#define ZTK_I_IS_POINTER(type) 0
#define ZTK_I_BY_TYPE _Generic
#endif

#define ZTK_I_TYPE_OF(type) \
    (ZTK_I_BY_TYPE(*(type *)0, _Bool: ZTK_FIELD_U64, char: ZTK_FIELD_I64, signed char: ZTK_FIELD_I64, \
        short: ZTK_FIELD_I64, int: ZTK_FIELD_I64, long: ZTK_FIELD_I64, long long: ZTK_FIELD_I64, \
        unsigned char: ZTK_FIELD_U64, unsigned short: ZTK_FIELD_U64, unsigned: ZTK_FIELD_U64, \
        unsigned long: ZTK_FIELD_U64, unsigned long long: ZTK_FIELD_U64, \
        float: ZTK_FIELD_DOUBLE, double: ZTK_FIELD_DOUBLE, long double: ZTK_FIELD_DOUBLE, \
        default: ZTK_I_IS_POINTER(type) ? ZTK_FIELD_ADDRESS : ZTK_FIELD_TEXT))
/* clang-format on */

ZTK_I_HELPER ztk_value ztk_i_number_at(ztk_field_type type, const void *number, size_t size)
{
    ztk_field field = {"", type, 0, 0, 0, NULL};
    ztk_value array = ztk_i_array(number, 1, size);
    return ztk_i_element(&field, &array, 0);
}

#define ZTK_I_HOLD(held, type, pointer, text) \
    const ztk_value held = ZTK_I_TYPE_OF(type) == ZTK_FIELD_TEXT \
                               ? ztk_i_c_string(text) \
                               : ztk_i_number_at(ZTK_I_TYPE_OF(type), pointer, sizeof(type))
#define ZTK_I_HOLD_ARRAY(held, type, pointer, count, text) \
    const ztk_value held = ZTK_I_TYPE_OF(type) == ZTK_FIELD_TEXT ? ztk_i_array(&(const char *){text}, count, 0) \
                                                                 : ztk_i_array(pointer, count, sizeof(type))

ZTK_I_HELPERS_END

#endif

/* NOLINTEND */

#endif
