/* Makes LTTng-UST's probes of the events that a generated header has put in ZTK_I_LTTNG_EVENTS. LTTng reads this file
 * again for each of its passes, and each provider does. Not for programs to use. */

/* NOLINTBEGIN */

#ifndef ZTK_DETAIL_TRACE_LTTNG_H
#define ZTK_DETAIL_TRACE_LTTNG_H

#include "trace_spell.h"
#include "trace_values.h"

ZTK_I_HELPERS_BEGIN

enum { ZTK_I_SPELT_BYTES = 4096 };

ZTK_I_INLINE const char *ztk_i_text_data(ztk_value text)
{
    return text.data ? ZTK_I_CAST(const char *, text.data) : "(null)";
}

ZTK_I_INLINE size_t ztk_i_held_count(ztk_value array)
{
    return array.data ? ZTK_I_NARROWED(size_t, array.bits) : 0;
}

ZTK_I_INLINE size_t ztk_i_text_size(ztk_value text)
{
    return text.data ? ztk_i_held_count(text) : sizeof "(null)" - 1;
}

ZTK_I_INLINE double ztk_i_double_of(ztk_value value)
{
    double number;
    memcpy(&number, &value.bits, sizeof number);
    return number;
}

ZTK_I_INLINE float ztk_i_float_of(ztk_value value)
{
    float number;
    memcpy(&number, &value.bits, sizeof number);
    return number;
}

ZTK_I_INLINE int64_t ztk_i_integer_of(const ztk_field *field, ztk_value value)
{
    return field->type == ZTK_FIELD_TEXT || field->type == ZTK_FIELD_DOUBLE ? 0 : ZTK_I_CAST(int64_t, value.bits);
}

ZTK_I_HELPER void ztk_i_put_single(ztk_i_buffer *out, const ztk_field *field, ztk_value value)
{
    if (field->type == ZTK_FIELD_TEXT)
        ztk_i_put_text(out, value, ZTK_I_SPELT_BYTES);
    else
        ztk_i_put_number(out, field, value.bits);
}

/* Any value as a C string in `room`, with an array as [a, b]. */
ZTK_I_HELPER const char *ztk_i_spelt(const ztk_field *field, ztk_value value, char room[ZTK_I_SPELT_BYTES])
{
    ztk_i_buffer out = {room, 0, ZTK_I_SPELT_BYTES};
    size_t i;
    if (field->is_array && !value.data && value.bits > 0)
        return "(null)";
    if (field->is_array) {
        ztk_i_put_string(&out, "[");
        for (i = 0; i < value.bits && out.size < out.capacity; i++) {
            ztk_i_put_string(&out, i > 0 ? ", " : "");
            ztk_i_put_single(&out, field, ztk_i_element(field, &value, i));
        }
        ztk_i_put_string(&out, "]");
    } else {
        ztk_i_put_single(&out, field, value);
    }
    if (out.size >= out.capacity) {
        value = ztk_i_array(room, out.capacity, 0);
        out.size = ztk_i_cut_text(&value, ZTK_I_SPELT_BYTES - sizeof "[cut]");
        ztk_i_put_string(&out, "[cut]");
    }
    room[out.size] = '\0';
    return room;
}

ZTK_I_HELPERS_END

#endif

#ifdef LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ

ZTK_I_LTTNG_EVENTS

#else

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE <zonetick/detail/trace_lttng.h>
#ifndef LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_DEFINE
#endif
#ifndef LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#endif

/* In C99 each of LTTng's assertions is a typedef of the same name, and in C++ it narrows a negative enumerator. */
#pragma GCC diagnostic push
#if defined(__cplusplus)
#pragma GCC diagnostic ignored "-Wnarrowing"
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wtypedef-redefinition"
#endif

#include <errno.h>
#include <lttng/tracepoint.h>

/* LTTng would name a field by what such a macro stands for. */
#pragma push_macro("errno")
#pragma push_macro("linux")
#pragma push_macro("unix")
#undef errno
#undef linux
#undef unix

ZTK_I_LTTNG_EVENTS

#include <lttng/tracepoint-event.h>

#pragma pop_macro("errno")
#pragma pop_macro("linux")
#pragma pop_macro("unix")
#pragma GCC diagnostic pop

#endif

/* NOLINTEND */
