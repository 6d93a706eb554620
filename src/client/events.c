/* Events that do not nest: text, values, frames, plots and messages. */
#include "client/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

_Static_assert(ZTK_TEXT_LIMIT == TEXT_LIMIT, "the header states the format's limit");

/* What a record holds is told by its kind: nothing more, `value`, or `t`. */
ALWAYS_INLINE uint32_t record_size(word_kind kind, stored_text t)
{
    if (kind >= WORD_FIRST_SIZED)
        return sized_record_bytes(t.size);
    return kind >= WORD_FIRST_OF_TWO ? 16 : 8;
}

ALWAYS_INLINE void fill_and_commit(pool_writer *w, const record *r, word_kind kind, uint32_t id, uint64_t value,
                                   stored_text t)
{
    if (kind >= WORD_FIRST_SIZED) {
        record_fill_text(r, id + kind, t);
    } else {
        record_set_head(r, id + kind);
        if (kind >= WORD_FIRST_OF_TWO)
            record_set_value(r, value);
    }
    record_commit(w, r);
}

static OUT_OF_LINE void emit_generally(word_kind kind, ztk_site *site, uint64_t value, stored_text t)
{
    uint32_t session = ztk_current_session();
    pool_writer *w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (!w)
        return;
    uint32_t id = ztk_site_register(client(), site);
    record r;
    if (ztk_record_reserve(w, record_size(kind, t), 0, &r))
        fill_and_commit(w, &r, kind, id, value, t);
    writer_leave(w);
}

ALWAYS_INLINE void emit(word_kind kind, ztk_site *site, uint64_t value, stored_text t)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = site_bits(site);
    uint32_t nesting = PEEK(w->nesting);
    record r;
    if (UNLIKELY(id == 0) || UNLIKELY(nesting - PEEK(ztk_gate.fast) > DEPTH_LIMIT) ||
        UNLIKELY(!record_try(w, nesting, record_size(kind, t), !word_is_timeless(kind), &r))) {
        emit_generally(kind, site, value, t);
        return;
    }
    fill_and_commit(w, &r, kind, id, value, t);
    writer_set_nesting(w, nesting);
}

#define NO_TEXT ((stored_text){"", 0, 0})

OUT_OF_LINE void ztk_zone_text(ztk_site *site, const char *data, size_t size)
{
    if (size > 0)
        emit(WORD_TEXT, site, 0, text_to_store(data, size));
}

OUT_OF_LINE void ztk_message(ztk_site *site, const char *data, size_t size)
{
    emit(WORD_MESSAGE, site, 0, text_to_store(size > 0 ? data : "", size));
}

__attribute__((format(printf, 3, 0))) static void format_and_emit(void (*emit_text)(ztk_site *, const char *, size_t),
                                                                  ztk_site *site, const char *format, va_list arguments)
{
    char buffer[TEXT_LIMIT + 1];
    int saved_errno = errno;
    int size = format ? vsnprintf(buffer, sizeof buffer, format, arguments) : -1;
    errno = saved_errno;
    /* A size past the limit marks the text as cut; no more than the limit is read. */
    emit_text(site, size < 0 ? NULL : buffer, size < 0 ? 1 : (size_t)size);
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

OUT_OF_LINE void ztk_zone_value_signed(ztk_site *site, int64_t value)
{
    emit(WORD_VALUE_SIGNED, site, (uint64_t)value, NO_TEXT);
}

OUT_OF_LINE void ztk_zone_value_unsigned(ztk_site *site, uint64_t value)
{
    emit(WORD_VALUE_UNSIGNED, site, value, NO_TEXT);
}

OUT_OF_LINE void ztk_zone_value_real(ztk_site *site, double value)
{
    emit(WORD_VALUE_REAL, site, bits_of_real(value), NO_TEXT);
}

OUT_OF_LINE void ztk_plot(ztk_site *site, double value)
{
    emit(WORD_PLOT, site, bits_of_real(value), NO_TEXT);
}

OUT_OF_LINE void ztk_frame(ztk_site *site)
{
    emit(WORD_FRAME, site, 0, NO_TEXT);
}

OUT_OF_LINE void ztk_message_literal(ztk_site *site)
{
    emit(WORD_MESSAGE_LITERAL, site, 0, NO_TEXT);
}

void ztk_snapshot(ztk_site *site)
{
    emit_generally(WORD_SNAPSHOT, site, 0, NO_TEXT);
}
