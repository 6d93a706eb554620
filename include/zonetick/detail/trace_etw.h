/* The etw back end: TraceLogging events, each of which carries its own description. Not for programs to use. */
#ifndef ZTK_DETAIL_TRACE_ETW_H
#define ZTK_DETAIL_TRACE_ETW_H

#include "at_start.h"
#include "trace_spell.h"
#include "trace_values.h"

/* NOLINTBEGIN */
#include <windows.h>

#include <evntprov.h>
#include <stdlib.h>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

ZTK_I_HELPERS_BEGIN

typedef struct ztk_i_etw_provider {
    const char *name;
    GUID guid;
    uint32_t *listened;
    REGHANDLE handle;
} ztk_i_etw_provider;

enum {
    ZTK_I_ETW_CHANNEL = 11,
    ZTK_I_ETW_LEVEL = 5,           /* verbose */
    ZTK_I_ETW_KEYWORD = 1,         /* uncategorised; with 0, a session could not filter the events out */
    ZTK_I_ETW_EVENT_BYTES = 64000, /* Windows drops an event that has more than 64 KiB with its headers */
    ZTK_I_ETW_STACK_BYTES = 1024,
    ZTK_I_ETW_TRAITS_BYTES = 80,
    ZTK_I_ETW_STRING = 2,
    ZTK_I_ETW_FIXED_ARRAY = 0x20,
    ZTK_I_ETW_COUNTED_ARRAY = 0x40,
    ZTK_I_ETW_HAS_OUT_TYPE = 0x80,
    ZTK_I_ETW_UTF8 = 35
};

ZTK_I_HELPER void ztk_i_etw_put(ztk_i_buffer *out, uint64_t number, size_t width)
{
    ztk_i_put(out, &number, width);
}

/* Fills in a u16 that was left at that place. */
ZTK_I_HELPER void ztk_i_etw_patch(ztk_i_buffer *out, size_t at, uint64_t number)
{
    if (at + 2 <= out->capacity)
        memcpy(out->data + at, &number, 2);
}

ZTK_I_HELPER uint64_t ztk_i_etw_in_type(ztk_field_type type)
{
    /* In the order of their numbers, which begin at 3. */
    static const char in_order[] = "bBhHiIqQfd?y";
    const char *found = strchr(in_order, type);
    if (type == ZTK_FIELD_ADDRESS)
        return 21;
    return found ? ZTK_I_CAST(uint64_t, found - in_order + 3) : ZTK_I_CAST(uint64_t, ZTK_I_ETW_STRING);
}

ZTK_I_HELPER void ztk_i_etw_single(ztk_i_buffer *out, const ztk_field *field, ztk_value value, size_t share)
{
    if (field->type == ZTK_FIELD_BYTES) {
        size_t size = value.bits < share ? ZTK_I_NARROWED(size_t, value.bits) : share;
        ztk_i_etw_put(out, size, 2);
        ztk_i_put(out, value.data, size);
    } else if (ztk_i_etw_in_type(field->type) != ZTK_I_ETW_STRING) {
        ztk_i_etw_put(out, value.bits, field->type == ZTK_FIELD_BOOL ? 4 : ztk_i_width(field->type));
    } else {
        if (field->type == ZTK_FIELD_TEXT)
            ztk_i_put_text(out, value, share);
        else
            ztk_i_put_number(out, field, value.bits);
        ztk_i_etw_put(out, 0, 1);
    }
}

/* Bytes or an array that had to be cut get [cut] after their field's name. */
ZTK_I_HELPER void ztk_i_etw_field(ztk_i_buffer *names, ztk_i_buffer *out, const ztk_field *field, ztk_value value,
                                  size_t share)
{
    uint64_t in_type = ztk_i_etw_in_type(field->type);
    int is_string = in_type == ZTK_I_ETW_STRING;
    int is_fixed = field->fixed_count > 0 && value.data != ZTK_I_NULL;
    int was_cut = field->type == ZTK_FIELD_BYTES && value.bits > share;
    size_t start = out->size;
    size_t count = 0;
    if (field->is_array) {
        if (!is_fixed)
            ztk_i_etw_put(out, 0, 2);
        for (; value.data && count < value.bits && (count == 0 || out->size - start < share); count++)
            ztk_i_etw_single(out, field, ztk_i_element(field, &value, count), share);
        if (!is_fixed)
            ztk_i_etw_patch(out, start, count);
        was_cut = value.data && count < value.bits;
        in_type |=
            is_fixed ? ZTK_I_CAST(uint64_t, ZTK_I_ETW_FIXED_ARRAY) : ZTK_I_CAST(uint64_t, ZTK_I_ETW_COUNTED_ARRAY);
    } else {
        ztk_i_etw_single(out, field, value, share);
    }
    ztk_i_put_string(names, field->name);
    ztk_i_put_string(names, was_cut ? "[cut]" : "");
    ztk_i_etw_put(names, 0, 1);
    ztk_i_etw_put(names, is_string ? in_type | ZTK_I_ETW_HAS_OUT_TYPE | ZTK_I_ETW_UTF8 << 8 : in_type,
                  is_string ? 2 : 1);
    if (is_fixed)
        ztk_i_etw_put(names, count, 2);
}

ZTK_I_HELPER void ztk_i_etw_event(ztk_i_buffer *names, ztk_i_buffer *out, const ztk_tracepoint *point,
                                  const ztk_value *values, size_t share)
{
    uint32_t i;
    names->size = out->size = 0;
    ztk_i_etw_put(names, 0, 3); /* its size, and no tags */
    ztk_i_put(names, point->name, strlen(point->name) + 1);
    for (i = 0; i < point->field_count; i++)
        ztk_i_etw_field(names, out, &point->fields[i], values[i], share);
    ztk_i_etw_patch(names, 0, names->size);
}

ZTK_I_HELPER void ztk_i_etw_traits(const ztk_i_etw_provider *provider, ztk_i_buffer *traits)
{
    ztk_i_etw_put(traits, strlen(provider->name) + 3, 2);
    ztk_i_put(traits, provider->name, strlen(provider->name) + 1);
}

ZTK_I_HELPER void ztk_i_etw_describe(EVENT_DATA_DESCRIPTOR *to, const ztk_i_buffer *part, ULONG kind)
{
    to->Ptr = ZTK_I_ADDRESS(part->data);
    to->Size = ZTK_I_CAST(ULONG, part->size);
    to->Reserved = kind;
}

ZTK_I_HELPER void ztk_i_etw_write(const ztk_i_etw_provider *provider, const ztk_tracepoint *point,
                                  const ztk_value *values)
{
    char traits_room[ZTK_I_ETW_TRAITS_BYTES], names_room[ZTK_I_ETW_STACK_BYTES], room[ZTK_I_ETW_STACK_BYTES];
    ztk_i_buffer traits = {traits_room, 0, sizeof traits_room};
    ztk_i_buffer names = {names_room, 0, sizeof names_room};
    ztk_i_buffer out = {room, 0, sizeof room};
    /* An entry and an exit have the opcodes of start and stop. */
    EVENT_DESCRIPTOR event = {
        0, 0, ZTK_I_ETW_CHANNEL, ZTK_I_ETW_LEVEL, ZTK_I_CAST(UCHAR, point->role), 0, ZTK_I_ETW_KEYWORD};
    EVENT_DATA_DESCRIPTOR parts[3];
    DWORD last_error = GetLastError();
    size_t share = ZTK_I_ETW_EVENT_BYTES;
    char *more = ZTK_I_NULL;
    ztk_i_etw_event(&names, &out, point, values, share);
    while (names.size + out.size > ZTK_I_ETW_EVENT_BYTES && share > 0)
        ztk_i_etw_event(&names, &out, point, values, share -= (share + 15) / 16);
    if (names.size > names.capacity || out.size > out.capacity) {
        names.data = more = ZTK_I_CAST(char *, HeapAlloc(GetProcessHeap(), 0, names.size + out.size));
        if (!more)
            return;
        names.capacity = names.size;
        out.data = more + names.size;
        out.capacity = out.size;
        ztk_i_etw_event(&names, &out, point, values, share);
    }
    ztk_i_etw_traits(provider, &traits);
    ztk_i_etw_describe(&parts[0], &traits, 2);
    ztk_i_etw_describe(&parts[1], &names, 1);
    ztk_i_etw_describe(&parts[2], &out, 0);
    EventWriteTransfer(provider->handle, &event, ZTK_I_NULL, ZTK_I_NULL, out.size > 0 ? 3 : 2, parts);
    if (more)
        HeapFree(GetProcessHeap(), 0, more);
    SetLastError(last_error);
}

/* Windows calls it with what all sessions together want. A level or a mask of 0 stands for all. Codes above 1 ask for
 * something else. */
static void NTAPI ztk_i_etw_notified(LPCGUID source, ULONG code, UCHAR level, ULONGLONG any, ULONGLONG all,
                                     PEVENT_FILTER_DESCRIPTOR filter, PVOID context)
{
    volatile uint32_t *listened = ZTK_I_CAST(ztk_i_etw_provider *, context)->listened;
    (void)source;
    (void)filter;
    if (code <= 1)
        *listened = code == 1 && (level == 0 || level >= ZTK_I_ETW_LEVEL) && (any == 0 || any & ZTK_I_ETW_KEYWORD) &&
                    all <= ZTK_I_ETW_KEYWORD;
}

ZTK_I_HELPER void ztk_i_etw_open(ztk_i_etw_provider *provider)
{
    char room[ZTK_I_ETW_TRAITS_BYTES];
    ztk_i_buffer traits = {room, 0, sizeof room};
    ztk_i_etw_traits(provider, &traits);
    if (EventRegister(&provider->guid, ztk_i_etw_notified, provider, &provider->handle) != ERROR_SUCCESS)
        return;
#if WINVER >= 0x0602
    {
        /* EventProviderSetTraits, which not every copy of the header names. */
        int set_traits = 2;
        EventSetInformation(provider->handle, ZTK_I_CAST(EVENT_INFO_CLASS, set_traits), room,
                            ZTK_I_CAST(ULONG, traits.size));
    }
#endif
}

ZTK_I_HELPER void ztk_i_etw_close(ztk_i_etw_provider *provider)
{
    EventUnregister(provider->handle);
    provider->handle = 0;
    *provider->listened = 0;
}

ZTK_I_HELPERS_END

/* Before main, or as the DLL is loaded; and undone before it is unloaded. */
#define ZTK_I_ETW_REGISTER(provider) \
    static void provider##_close(void) \
    { \
        ztk_i_etw_close(&provider); \
    } \
    ZTK_I_AT_START(provider##_open) \
    { \
        ztk_i_etw_open(&provider); \
        atexit(provider##_close); \
    }

/* NOLINTEND */

#endif
