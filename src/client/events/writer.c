#include "client/events/writer.h"

#include <errno.h>

enum {
    /* A thread is busy, and gets large chunks, if it fills a chunk in fewer ticks than this for each of its bytes. */
    BUSY_TICKS_PER_BYTE = 4096,
};

void ztk_writer_count_loss(loss_cause cause)
{
    pool_writer *w = own_writer();
    atomic_fetch_add_explicit(w ? &w->lost[cause] : &client()->pool.header->lost_without_writer, 1,
                              memory_order_relaxed);
}

static record record_at(pool_writer *w, uint32_t cursor, uint32_t size, uint64_t ticks)
{
    return (record){(void *)((char *)w + cursor), (uint32_t)ticks, cursor + size};
}

void ztk_writer_let_go_of_chunk(const pool_writer *w, const pool *p)
{
    uint32_t bitmap;
    uint32_t index = pool_chunk_index(p, (uint32_t)((const char *)w - (char *)p->header) + PEEK(w->cursor), &bitmap);
    if (PEEK(w->cursor) != 0)
        atomic_fetch_or_explicit((_Atomic uint32_t *)pool_at(p, bitmap) + index / 32, 0, memory_order_release);
}

/* Starts the chunk with all that the drain needs to know, and links the last one to it. */
static void start_chunk(pool_writer *w, const pool *p, uint32_t chunk, uint64_t ticks)
{
    chunk_start start;
    uint32_t cursor = chunk - (uint32_t)((char *)w - (char *)p->header);
    start.ticks_high = (uint32_t)(ticks >> 32);
    uint32_t session = (PEEK(w->nesting) & NESTING_SESSION_MASK) >> NESTING_SESSION_SHIFT;
    start.lost = PEEK(w->lost[LOSS_POOL_FULL]);
    start.gap_ticks = PEEK(w->gap_ticks);
    start.gap_ends = (uint16_t)PEEK(w->gap_ends);
    start.gap_begins = (uint16_t)PEEK(w->gap_begins);
    record first = record_at(w, cursor, sized_record_bytes(sizeof start), ticks);
    record_fill_text(&first, tag_of(0, session) + WORD_CHUNK_START,
                     (stored_text){(const char *)&start, sizeof start, PEEK(w->gap_waited_ms)});
    if (w->fiber_site != 0 && (start.gap_ticks != 0 || PEEK(w->chunk_ticks) == 0)) {
        first = record_at(w, first.end, 2 * sizeof(uint64_t), ticks);
        record_set_head(&first, w->fiber_site + WORD_FIBER_ENTER);
        record_set_value(&first, w->fiber_id);
    }

    record link = record_at(w, PEEK(w->cursor), sizeof(uint64_t), chunk);
    if (PEEK(w->cursor) != 0) {
        uint32_t old = pool_chunk_of(p, (uint32_t)((char *)link.halves - (char *)p->header));
        record_set_head(&link, WORD_LINK);
        link.halves = pool_at(p, old + pool_chunk_size(p, old) - (uint32_t)sizeof(uint64_t));
        record_set_head(&link, WORD_LINK);
        ztk_writer_let_go_of_chunk(w, p);
    } else {
        POKE(w->drained, cursor);
    }
    /* Before the commit, so that a drain which reads the writer of a killed thread cannot apply the gap twice. */
    writer_forget_gap(w);
    w->ticks_high = start.ticks_high;
    POKE(w->chunk_ticks, ticks);
    record_commit(w, &first);
    /* The last word is kept for the link. */
    w->limit = cursor + pool_chunk_size(p, chunk) - (uint32_t)sizeof(uint64_t);
}

/* There must be room for a word more than its size. */
static record next_record(pool_writer *w, uint32_t size, uint64_t ticks)
{
    if ((uint32_t)(ticks >> 32) != w->ticks_high) {
        record high = record_at(w, PEEK(w->cursor), sizeof(uint64_t), ticks >> 32);
        record_set_head(&high, WORD_CLOCK_HIGH);
        record_commit(w, &high);
        w->ticks_high = high.ticks_low;
    }
    return record_at(w, PEEK(w->cursor), size, ticks);
}

static void write_stall_until(pool_writer *w, uint64_t ticks)
{
    if (!w->stall_unwritten || PEEK(w->cursor) + 2 * sizeof(uint64_t) > w->limit)
        return;
    w->stall_unwritten = false;
    record r = next_record(w, sizeof(uint64_t), ticks);
    record_set_head(&r, WORD_STALL);
    record_commit(w, &r);
    POKE(w->chunk_ticks, ticks);
}

void ztk_write_stall(pool_writer *w)
{
    if (w->stall_unwritten)
        write_stall_until(w, clock_ticks(client()->clock));
}

static bool swap_chunk(pool_writer *w, client_state *state, unsigned flags, uint64_t *ticks)
{
    const pool *p = &state->pool;
    uint32_t last_size = pool_chunk_size(p, (uint32_t)((char *)w - (char *)p->header) + PEEK(w->cursor) - 1);
    bool busy = PEEK(w->chunk_ticks) != 0 && *ticks - PEEK(w->chunk_ticks) < (uint64_t)last_size * BUSY_TICKS_PER_BYTE;

    w->limit = 0;
    int saved_errno = errno;
    uint32_t chunk = ztk_chunk_take(state, w, busy);
    errno = saved_errno;
    if (chunk == 0)
        return false;
    for (uintptr_t ahead = 0; ahead < PREFETCH_BYTES; ahead += 64)
        prefetch_to_write(pool_at(p, chunk), ahead);
    start_chunk(w, p, chunk, *ticks);
    if (!(flags & RECORD_TIME_FIRST)) {
        *ticks = clock_ticks(state->clock);
        write_stall_until(w, *ticks);
    }
    return true;
}

bool ztk_record_reserve(pool_writer *w, uint32_t size, unsigned flags, record *r)
{
    client_state *state = client();
    uint64_t ticks = clock_ticks(state->clock);
    bool fits = PEEK(w->cursor) + (uint32_t)sizeof(uint64_t) + size <= w->limit;
    if (!fits && !swap_chunk(w, state, flags, &ticks)) {
        /* An event that comes after the recording's end is not lost from it. */
        if (!(flags & RECORD_UNCOUNTED) && PEEK(ztk_gate.session) != 0) {
            if (PEEK(w->gap_ticks) == 0)
                POKE(w->gap_ticks, ticks);
            POKE(w->lost[LOSS_POOL_FULL], PEEK(w->lost[LOSS_POOL_FULL]) + 1);
        }
        return false;
    }
    *r = next_record(w, size, ticks);
    return true;
}

bool ztk_write_own_text(pool_writer *w, word_kind kind, text t)
{
    stored_text stored = text_to_store(t.data, t.size);
    record r;
    if (!ztk_record_reserve(w, sized_record_bytes(stored.size), RECORD_UNCOUNTED, &r))
        return false;
    record_fill_text(&r, kind, stored);
    record_commit(w, &r);
    return true;
}
