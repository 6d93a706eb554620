/* Zones and sections. */
#define ZTK_I_TRACY_ZONES_DEFINED_HERE
#include "bindings/tracy.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Places that are made at run time ----
 *
 * One without a name is the address of its site. A name may be new every time, so it is not kept: it is copied to the
 * heap for its one zone, and the address of that has the lowest bit set. */

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size, const char *function,
                               size_t function_size, uint32_t color)
{
    return ztk_i_tracy_on() ? (uintptr_t)ztk_tracy_site_at(line, file, file_size, function, function_size, color) : 0;
}

/* NOLINTBEGIN(performance-no-int-to-ptr,clang-analyzer-unix.Malloc): Tracy's API has these as numbers */
uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size, const char *function,
                                    size_t function_size, const char *name, size_t name_size, uint32_t color)
{
    uint64_t site = ___tracy_alloc_srcloc(line, file, file_size, function, function_size, color);
    size_t kept = name_size > ZTK_TEXT_LIMIT ? ZTK_TEXT_LIMIT + 1 : name_size;
    tracy_made_place *made = site && name && kept > 0 ? malloc(sizeof *made + kept) : NULL;
    if (!made)
        return site;
    *made = (tracy_made_place){(ztk_site *)(uintptr_t)site, kept, memcpy(made + 1, name, kept)};
    return (uintptr_t)made + 1;
}

tracy_made_place ztk_tracy_open_place(uint64_t place)
{
    return place & 1 ? *(tracy_made_place *)(uintptr_t)(place - 1)
                     : (tracy_made_place){(ztk_site *)(uintptr_t)place, 0, NULL};
}

void ztk_tracy_free_place(uint64_t place)
{
    if (place & 1)
        free((void *)(uintptr_t)(place - 1));
}
/* NOLINTEND(performance-no-int-to-ptr,clang-analyzer-unix.Malloc) */

/* ---- Zones. A context is a value that may be copied anywhere, so none has a holder. ---- */

/* In on-demand mode, Tracy 0.14's context has a third field of 8 bytes, and so has that of a binding which was built
 * for it. Where that travels in a second register, one function serves both kinds of caller. A begin fills it with a
 * number that is no address and no colour, and if that follows a context, the true arguments come one place later. */
#if (ON_X86_64 && !defined(_WIN32)) || ON_ARM64
#define WIDE_MARK UINT64_C(0xA76F3C59D2E48B17)
#define FOLLOWS_WIDE_CONTEXT(argument) ((uintptr_t)(argument) == WIDE_MARK)
typedef struct {
    TracyCZoneCtx context;
    uint64_t mark;
} begun_zone;
#define BEGUN(zone) ((begun_zone){ztk_i_tracy_context(zone), WIDE_MARK})
#else
#define FOLLOWS_WIDE_CONTEXT(argument) false
typedef TracyCZoneCtx begun_zone;
#define BEGUN(zone) ztk_i_tracy_context(zone)
#endif

ztk_site *ztk_tracy_with_stack(ztk_site *site, int32_t depth)
{
    with_stack(site, depth);
    return site; /* not that call's result: as a tail call it would give up this frame */
}

ALWAYS_INLINE begun_zone begin(const tracy_place *place, int32_t depth, bool active)
{
    if (!active || !ztk_i_tracy_on())
        return BEGUN(0);
    return BEGUN(ztk_zone_begin(with_stack(ztk_tracy_site_of(place), depth), NULL));
}

ALWAYS_INLINE begun_zone begin_made(uint64_t place, int32_t depth, bool active)
{
    tracy_made_place made = ztk_tracy_open_place(place);
    ztk_zone zone = 0;
    if (active && made.site && ztk_i_tracy_on()) {
        with_stack(made.site, depth);
        zone = made.name ? ztk_zone_begin_dynamic(made.site, NULL, made.name, made.name_size)
                         : ztk_zone_begin(made.site, NULL);
    }
    ztk_tracy_free_place(place);
    return BEGUN(zone);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr): Tracy's names */
ZTK_I_TRACY_API begun_zone ___tracy_emit_zone_begin(const tracy_place *place, int32_t active)
{
    return begin(place, 0, active);
}

ZTK_I_TRACY_API begun_zone ___tracy_emit_zone_begin_callstack(const tracy_place *place, int32_t depth, int32_t active)
{
    return begin(place, depth, active);
}

ZTK_I_TRACY_API begun_zone ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active)
{
    return begin_made(place, 0, active);
}

ZTK_I_TRACY_API begun_zone ___tracy_emit_zone_begin_alloc_callstack(uint64_t place, int32_t depth, int32_t active)
{
    return begin_made(place, depth, active);
}

ZTK_I_TRACY_API void ___tracy_emit_zone_end(TracyCZoneCtx zone)
{
    if (zone.active)
        ztk_zone_end(ztk_i_tracy_zone(zone));
}

static void give_text(TracyCZoneCtx zone, bool as_name, const char *text, size_t size, size_t next)
{
    static ztk_site site = {.name = "ZoneText"};
    if (FOLLOWS_WIDE_CONTEXT(text)) {
        text = (const char *)size;
        size = next;
    }
    if (zone.active && as_name)
        ztk_zone_rename(ztk_i_tracy_zone(zone), text, size);
    else if (zone.active)
        ztk_zone_text(&site, text, size);
}

ZTK_I_TRACY_API void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size, size_t next)
{
    give_text(zone, false, text, size, next);
}

ZTK_I_TRACY_API void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size, size_t next)
{
    give_text(zone, true, text, size, next);
}

ZTK_I_TRACY_API void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value, uint64_t next)
{
    static ztk_site site = {.name = "value"};
    if (zone.active)
        ztk_zone_value_unsigned(&site, FOLLOWS_WIDE_CONTEXT(value) ? next : value);
}

ZTK_I_TRACY_API void ___tracy_emit_zone_color(TracyCZoneCtx zone, uintptr_t color, uint32_t next)
{
    if (zone.active)
        ztk_zone_recolor(ztk_i_tracy_zone(zone), ZTK_I_TRACY_COLOR(FOLLOWS_WIDE_CONTEXT(color) ? next : color));
}

/* A size past the limit marks the text as cut; no more than the limit is read. */
enum { FORMAT_BYTES = ZTK_TEXT_LIMIT + 2 };

ZTK_I_PRINTF(2, 0) static size_t format_text(char out[FORMAT_BYTES], const char *format, va_list arguments)
{
    int saved_errno = errno;
    int size = format ? vsnprintf(out, FORMAT_BYTES, format, arguments) : 0;
    errno = saved_errno;
    return size < 0 ? 0 : (size_t)size;
}

void ztk_tracy_zone_format(TracyCZoneCtx zone, int as_name, const char *format, va_list arguments)
{
    char text[FORMAT_BYTES];
    if (zone.active)
        give_text(zone, as_name, text, format_text(text, format, arguments), 0);
}

ZTK_I_PRINTF(2, 3) ZTK_I_TRACY_API void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (FOLLOWS_WIDE_CONTEXT(format))
        format = va_arg(arguments, const char *);
    ztk_tracy_zone_format(zone, false, format, arguments);
    va_end(arguments);
}

ZTK_I_PRINTF(2, 3) ZTK_I_TRACY_API void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (FOLLOWS_WIDE_CONTEXT(format))
        format = va_arg(arguments, const char *);
    ztk_tracy_zone_format(zone, true, format, arguments);
    va_end(arguments);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */

/* ---- Sections. One is left by its number alone, so the site of each open one is kept. ---- */

enum { OPEN_SECTION_LIMIT = 4096 };

static ztk_site *_Atomic open_sections[OPEN_SECTION_LIMIT];

/* 0 if too many are open. */
static uint32_t number_section(ztk_site *site)
{
    static _Atomic uint32_t last;
    for (size_t i = 0; i <= OPEN_SECTION_LIMIT; i++) {
        uint32_t section = ++last;
        ztk_site *none = NULL;
        if (section != 0 && atomic_compare_exchange_strong(&open_sections[section % OPEN_SECTION_LIMIT], &none, site))
            return section;
    }
    return 0;
}

uint32_t ztk_tracy_section_enter(const char *format, ...)
{
    if (!ztk_i_tracy_on())
        return 0;
    char name[FORMAT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    ztk_site *site = ztk_tracy_site_named(name, format_text(name, format, arguments), 0);
    va_end(arguments);
    /* One that has no number is never left, and so shows in the trace as unfinished. */
    uint32_t section = number_section(site);
    ztk_span_begin(site, section);
    return section;
}

void ztk_tracy_section_leave(uint32_t section)
{
    ztk_site *site = section ? atomic_exchange(&open_sections[section % OPEN_SECTION_LIMIT], NULL) : NULL;
    if (site)
        ztk_span_end(site, section);
}
