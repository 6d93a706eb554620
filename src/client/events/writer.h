/* Writing records: the fast path, in line, and the general one that it falls back on. All of it is signal-safe. */
#ifndef ZTK_CLIENT_EVENTS_WRITER_H
#define ZTK_CLIENT_EVENTS_WRITER_H

#include "client/session/state.h"
#include "format/bytes.h"
#include "platform/cpu.h"

enum { PREFETCH_BYTES = 1024 };

/* Room for one record, and its time. Its words are written in halves, which spares the shifts that would join them. */
typedef struct {
    uint32_t *halves;
    uint32_t ticks_low;
    uint32_t end; /* the cursor after it */
} record;

ALWAYS_INLINE void record_set_head(const record *r, uint32_t kind_and_site)
{
    r->halves[0] = kind_and_site;
    r->halves[1] = r->ticks_low;
}

ALWAYS_INLINE void record_set_value(const record *r, uint64_t value)
{
    memcpy(&r->halves[2], &value, sizeof value);
}

/* It notes where on the stack the event is being written, so that a later one can tell whether that is still so. A
 * signal handler is all that can run on this thread in the meantime, so only the compiler needs holding back. */
ALWAYS_INLINE void writer_make_busy(pool_writer *w, uintptr_t stack)
{
    POKE(w->busy, (uint32_t)stack | 1);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Makes it idle, with that nesting. */
ALWAYS_INLINE void writer_set_nesting(pool_writer *w, uint64_t nesting)
{
    atomic_signal_fence(memory_order_seq_cst);
    POKE(w->nesting_and_busy, nesting);
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE void writer_leave(pool_writer *w)
{
    writer_set_nesting(w, PEEK(w->nesting));
}

/* How many zones are open, or NESTING_IN_FIBER, if the fast path may be taken. Otherwise it is more than that. */
ALWAYS_INLINE uint64_t fast_depth(uint64_t nesting_and_busy)
{
    return nesting_and_busy - PEEK(ztk_gate.fast);
}

/* Above the site_bits in a site's id: no zone is to begin there; and the trace has been told so. */
#define SITE_LEFT_OUT (UINT32_C(1) << 31)
#define SITE_DECIDED (UINT32_C(1) << 30)

ALWAYS_INLINE uint32_t site_id(const ztk_site *site)
{
    /* Acquire: the site's copy in the arena comes before any record that names it, whichever thread made the copy. */
    return atomic_load_explicit(AS_ATOMIC(uint32_t, site->id), memory_order_acquire);
}

/* The site as it stands in a word, above the kind; 0 before its first use. */
ALWAYS_INLINE uint32_t site_bits(const ztk_site *site)
{
    return site_id(site) & ~(SITE_LEFT_OUT | SITE_DECIDED);
}

/* Makes an idle writer busy and finds room in it. On false, it is as it was. */
ALWAYS_INLINE bool record_try(pool_writer *w, uint64_t nesting, uint32_t size, bool timed, record *r)
{
    writer_make_busy(w, stack_pointer());
    split_ticks ticks = timed ? counter_ticks_split() : (split_ticks){0, w->ticks_high};
    uint32_t cursor = PEEK(w->cursor);
    *r = (record){(void *)((char *)w + cursor), ticks.low, cursor + size};
    if (LIKELY(ticks.high == w->ticks_high) && LIKELY(r->end <= w->limit))
        return true;
    writer_set_nesting(w, nesting);
    return false;
}

/* The drain's core last had the chunk's lines. Without this, stores queue up behind the wait for each. */
ALWAYS_INLINE void record_fetch_ahead(const record *r)
{
    prefetch_to_write(r->halves, PREFETCH_BYTES);
}

ALWAYS_INLINE void record_commit(pool_writer *w, const record *r)
{
    /* Release: pairs with the drain's acquire of the cursor, so that it never sees half a record. */
    atomic_store_explicit(&w->cursor, r->end, memory_order_release);
}

/* No nesting reaches this bit, so a handle with it always takes the general path. */
#define HANDLE_SPECIAL (UINT64_C(1) << 63)

/* zones.c describes a handle. */
ALWAYS_INLINE ztk_zone handle_of(uint32_t nesting, uint32_t session, uint32_t low_half)
{
    return (uint64_t)(nesting + session) << 32 | low_half;
}

/* The session being recorded, as it stands in a writer's `nesting`, or 0. */
uint32_t ztk_current_session(void);

/* Enters the calling thread's writer for that session. NULL if the event cannot be written; it is then counted. */
pool_writer *ztk_writer_enter(uint32_t session, uintptr_t stack);

void ztk_writer_count_loss(loss_cause cause);

enum {
    RECORD_UNCOUNTED = 1, /* it is not one of the program's events, so dropping it loses none */
    RECORD_TIME_FIRST = 2 /* its time is taken before any wait for room, rather than after */
};

/* Finds room in an entered writer, waiting for it if that was asked for. False if the record is dropped. */
bool ztk_record_reserve(pool_writer *w, uint32_t size, unsigned flags, record *r);

/* To follow a record that had RECORD_TIME_FIRST: tells of its wait, if there was one. */
void ztk_write_stall(pool_writer *w);

/* Text as it will be stored. */
typedef struct {
    const char *data;
    uint32_t size, flags;
} stored_text;

ALWAYS_INLINE stored_text text_to_store(const char *data, size_t size)
{
    if (UNLIKELY(!data))
        return (stored_text){"", 0, TEXT_WAS_NULL};
    if (UNLIKELY(size > TEXT_LIMIT))
        return (stored_text){data, TEXT_LIMIT, TEXT_WAS_CUT};
    return (stored_text){data, (uint32_t)size, 0};
}

ALWAYS_INLINE void record_fill_text(const record *r, uint32_t kind_and_site, stored_text t)
{
    record_set_head(r, kind_and_site);
    record_set_value(r, (uint64_t)t.flags << 32 | t.size);
    char *to = (char *)&r->halves[4];
    /* Most text is short, and two copies that may overlap cost less than a call. */
    if (t.size >= 16 && t.size <= 32) {
        memcpy(to, t.data, 16);
        memcpy(to + t.size - 16, t.data + t.size - 16, 16);
    } else {
        memcpy(to, t.data, t.size);
    }
}

/* Orders what this thread wrote to its chunk before the next owner's writes. The drain does that anyway, but if it is
 * in another process, a race detector cannot see it. */
void ztk_writer_let_go_of_chunk(const pool_writer *w, const pool *p);

/* Writes a record of the client's own to an entered writer. False if there was no room. */
bool ztk_write_own_text(pool_writer *w, word_kind kind, text t);

static inline void writer_forget_gap(pool_writer *w)
{
    POKE(w->gap_ticks, 0);
    POKE(w->gap_waited_ms, 0);
    POKE(w->gap_ends, 0);
    POKE(w->gap_begins, 0);
}

static inline void writer_set_fiber(pool_writer *w, uint32_t site, uint64_t id)
{
    uint32_t nesting = PEEK(w->nesting);
    if (w->fiber_site == 0)
        w->thread_depth = nesting & NESTING_DEPTH_MASK;
    w->fiber_site = site;
    w->fiber_id = id;
    POKE(w->nesting, (nesting & ~(uint32_t)NESTING_DEPTH_MASK) + (site ? NESTING_IN_FIBER : w->thread_depth));
}

/* What the program has said once, and every session must be told, however much later it begins. From this call on,
 * entering a writer calls `write_news`, which writes what the session does not have yet. */
typedef enum { NEWS_APP_INFO, NEWS_COUNTERS, NEWS_KINDS } news_kind;
typedef void news_writer(pool_writer *w, uint32_t session);
void ztk_keep_sessions_told(news_kind kind, news_writer *write_news);

/* Tells the session now, and not at the next event that takes the general way. */
void ztk_write_news(void);

/* ---- chunks.c ---- */

/* Sets the lowest clear bit below `limit`, and returns its index, or UINT32_MAX. */
uint32_t ztk_pool_take_bit(const pool *p, uint32_t bitmap, uint32_t limit);
void ztk_raise_to(_Atomic uint32_t *high_water, uint32_t value);

/* The offset of a chunk that is now the caller's, or 0. It sets the writer's `stall_unwritten` if it had to wait. */
uint32_t ztk_chunk_take(client_state *state, pool_writer *w, bool busy);

#endif
