/* Writing one event that does not nest. The kind is always a constant, so each use folds to its own fast path. */
#ifndef ZTK_CLIENT_EVENTS_EMIT_H
#define ZTK_CLIENT_EVENTS_EMIT_H

#include "client/events/writer.h"

/* What a record holds is told by its kind: nothing more, one number, two, or text. */
ALWAYS_INLINE uint32_t record_size(word_kind kind, stored_text t)
{
    if (kind >= WORD_FIRST_SIZED)
        return sized_record_bytes(t.size);
    return 8U * (1U + (kind >= WORD_FIRST_OF_TWO) + (kind >= WORD_FIRST_OF_THREE));
}

ALWAYS_INLINE void fill_and_commit(pool_writer *w, const record *r, word_kind kind, uint32_t id, uint64_t first,
                                   uint64_t second, stored_text t)
{
    if (kind >= WORD_FIRST_SIZED) {
        record_fill_text(r, id + kind, t);
    } else {
        record_set_head(r, id + kind);
        if (kind >= WORD_FIRST_OF_TWO)
            record_set_value(r, first);
        if (kind >= WORD_FIRST_OF_THREE)
            memcpy(&r->halves[4], &second, sizeof second);
    }
    record_commit(w, r);
}

void ztk_emit_slow(word_kind kind, ztk_site *site, uint64_t first, uint64_t second, stored_text t);

ALWAYS_INLINE void emit(word_kind kind, ztk_site *site, uint64_t first, uint64_t second, stored_text t)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = site_bits(site);
    uint64_t nesting = PEEK(w->nesting_and_busy);
    record r;
    if (UNLIKELY(id == 0) || UNLIKELY(fast_depth(nesting) > NESTING_IN_FIBER) ||
        (word_is_timeless(kind) && UNLIKELY((uint32_t)nesting == ztk_thread.skipped_in)) ||
        UNLIKELY(!record_try(w, nesting, record_size(kind, t), !word_is_timeless(kind), &r))) {
        ztk_emit_slow(kind, site, first, second, t);
        return;
    }
    record_fetch_ahead(&r);
    fill_and_commit(w, &r, kind, id, first, second, t);
    writer_set_nesting(w, nesting);
}

#define NO_TEXT ((stored_text){"", 0, 0})

ALWAYS_INLINE void emit_mark(word_kind kind, ztk_site *site)
{
    emit(kind, site, 0, 0, NO_TEXT);
}

ALWAYS_INLINE void emit_numbers(event_kind kind, ztk_site *site, uint64_t first, uint64_t second)
{
    emit(word_for_event(kind), site, first, second, NO_TEXT);
}

ALWAYS_INLINE void emit_text(word_kind kind, ztk_site *site, stored_text t)
{
    emit(kind, site, 0, 0, t);
}

#endif
