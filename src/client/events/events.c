/* Events that do not nest: text, values, links, frames, plots and messages. */
#include "client/events/choosing.h"
#include "client/events/emit.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

_Static_assert(ZTK_TEXT_LIMIT == TEXT_LIMIT, "the header states the format's limit");

OUT_OF_LINE void ztk_emit_slow(word_kind kind, ztk_site *site, uint64_t first, uint64_t second, stored_text t)
{
    uint32_t session = word_is_timeless(kind) && ztk_in_skipped_zone(stack_pointer()) ? 0 : ztk_current_session();
    pool_writer *w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (!w)
        return;
    uint32_t id = ztk_site_register(client(), site);
    record r;
    if (ztk_record_reserve(w, record_size(kind, t), 0, &r))
        fill_and_commit(w, &r, kind, id, first, second, t);
    writer_leave(w);
}

OUT_OF_LINE void ztk_zone_text(ztk_site *site, const char *data, size_t size)
{
    if (size > 0)
        emit_text(WORD_TEXT, site, text_to_store(data, size));
}

OUT_OF_LINE void ztk_message(ztk_site *site, const char *data, size_t size)
{
    emit_text(WORD_MESSAGE, site, text_to_store(size > 0 ? data : "", size));
}

ZTK_I_PRINTF(3, 0)
static void format_and_emit(void (*take_text)(ztk_site *, const char *, size_t), ztk_site *site, const char *format,
                            va_list arguments)
{
    char buffer[TEXT_LIMIT + 1];
    int saved_errno = errno;
    int size = format ? vsnprintf(buffer, sizeof buffer, format, arguments) : -1;
    errno = saved_errno;
    /* A size past the limit marks the text as cut; no more than the limit is read. */
    take_text(site, size < 0 ? NULL : buffer, size < 0 ? 1 : (size_t)size);
}

void ztk_zone_textf(ztk_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_and_emit(ztk_zone_text, site, format, arguments);
    va_end(arguments);
}

void ztk_messagef(ztk_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_and_emit(ztk_message, site, format, arguments);
    va_end(arguments);
}

#if defined(_WIN32)

/* The functions that format, as a program of MSVC's calls them in the DLL. Its long double is a double, but the DLL may
 * have been built by mingw, whose printf would take the argument of %Lf for a pointer to a wider one. */

/* Leaves out the L of each conversion. False if the result does not fit. */
static bool narrow_format(const char *format, char narrow[TEXT_LIMIT])
{
    size_t size = 0;
    for (bool converting = false; *format && size < TEXT_LIMIT - 1; format++) {
        if (!converting || *format != 'L')
            narrow[size++] = *format;
        converting = converting ? strchr("-+ #0123456789.*", *format) != NULL : *format == '%';
    }
    narrow[size] = '\0';
    return *format == '\0';
}

ZTK_I_PRINTF(3, 0)
static void emit_narrowly(void (*take_text)(ztk_site *, const char *, size_t), ztk_site *site, const char *format,
                          va_list arguments)
{
    char narrow[TEXT_LIMIT];
    format_and_emit(take_text, site, format && narrow_format(format, narrow) ? narrow : format, arguments);
}

void ztk_zone_textf_msvc(ztk_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_narrowly(ztk_zone_text, site, format, arguments);
    va_end(arguments);
}

void ztk_messagef_msvc(ztk_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_narrowly(ztk_message, site, format, arguments);
    va_end(arguments);
}

#endif

OUT_OF_LINE void ztk_zone_value_signed(ztk_site *site, int64_t value)
{
    emit_numbers(EVENT_VALUE_SIGNED, site, (uint64_t)value, 0);
}

OUT_OF_LINE void ztk_zone_value_unsigned(ztk_site *site, uint64_t value)
{
    emit_numbers(EVENT_VALUE_UNSIGNED, site, value, 0);
}

OUT_OF_LINE void ztk_zone_value_real(ztk_site *site, double value)
{
    emit_numbers(EVENT_VALUE_REAL, site, bits_of_real(value), 0);
}

OUT_OF_LINE void ztk_plot(ztk_site *site, double value)
{
    emit_numbers(EVENT_PLOT, site, bits_of_real(value), 0);
}

OUT_OF_LINE void ztk_frame(ztk_site *site)
{
    emit_mark(WORD_FRAME, site);
}

OUT_OF_LINE void ztk_message_literal(ztk_site *site)
{
    emit_mark(WORD_MESSAGE_LITERAL, site);
}

void ztk_snapshot(ztk_site *site)
{
    emit_mark(WORD_SNAPSHOT, site);
}

void ztk_frame_begin(ztk_site *site)
{
    emit_mark(WORD_FRAME_BEGIN, site);
}

void ztk_frame_end(ztk_site *site)
{
    emit_mark(WORD_FRAME_END, site);
}

void ztk_link(ztk_site *site, uint64_t id)
{
    emit_numbers(EVENT_LINK, site, id, 0);
}

void ztk_link_text(ztk_site *site, const char *data, size_t size)
{
    if (size > 0)
        ztk_emit_slow(WORD_LINK_TEXT, site, 0, 0, text_to_store(data, size));
}
