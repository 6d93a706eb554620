/* Writing records: the fast path, in line, and the general one that it falls back on. All of it is signal-safe. */
#ifndef ZTK_CLIENT_WRITER_H
#define ZTK_CLIENT_WRITER_H

#include "client/state.h"
#include "format/bytes.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

/* The stack pointer of the caller of the function that this stands in, which must be OUT_OF_LINE. */
#define CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa())

/* Room for one record, and its time. */
typedef struct {
    uint64_t *words;
    uint64_t ticks;
    uint32_t end; /* the cursor after it */
} record;

/* A signal handler is all that can run on this thread in the meantime, so only the compiler needs holding back. */
ALWAYS_INLINE void writer_set_busy(pool_writer *w, uint32_t mark)
{
    atomic_signal_fence(memory_order_seq_cst);
    POKE(w->busy, mark);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Where on the stack the event is being written, so that a later one can tell whether it is still being written. */
#define BUSY_MARK() ((uint32_t)CALLER_STACK())

ALWAYS_INLINE void writer_leave(pool_writer *w)
{
    writer_set_busy(w, 0);
}

ALWAYS_INLINE uint32_t site_id(const ztk_site *site)
{
    /* Acquire: the site's copy in the arena comes before any record that names it, whichever thread made the copy. */
    return __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
}

/* The calling thread's depth if its writer may take the fast path; else more than NESTING_DEPTH_MASK. */
ALWAYS_INLINE uint32_t fast_depth(uint32_t nesting)
{
    return nesting - PEEK(ztk_gate.fast);
}

/* Enters the writer and finds room, or changes nothing and returns false. */
ALWAYS_INLINE bool record_try(pool_writer *w, uint32_t size, record *r)
{
    if (UNLIKELY(PEEK(w->busy)))
        return false;
    writer_set_busy(w, BUSY_MARK());
    r->ticks = counter_ticks();
    uint32_t cursor = PEEK(w->cursor);
    r->words = (void *)((char *)w + cursor);
    r->end = cursor + size;
    if (LIKELY(r->end <= PEEK(w->limit)) && LIKELY((uint32_t)(r->ticks >> 32) == PEEK(w->ticks_high)))
        return true;
    writer_leave(w);
    return false;
}

ALWAYS_INLINE void record_commit(pool_writer *w, const record *r)
{
    /* Release: pairs with the drain's acquire of the cursor, so that it never sees half a record. */
    atomic_store_explicit(&w->cursor, r->end, memory_order_release);
}

/* The session being recorded, as it stands in a writer's `nesting`, or 0. */
uint32_t ztk_current_session(void);

/* Enters the calling thread's writer for that session. NULL if the event cannot be written; it is then counted. */
pool_writer *ztk_writer_enter(uint32_t session, uint32_t busy_mark);

void ztk_writer_count_loss(loss_cause cause);

enum {
    RECORD_UNCOUNTED = 1, /* it is not one of the program's events, so dropping it loses none */
    RECORD_TIME_FIRST = 2 /* its time is taken before any wait for room, rather than after */
};

/* Finds room in an entered writer, waiting for it if that was asked for. False if the record is dropped. */
bool ztk_record_reserve(pool_writer *w, uint32_t size, unsigned flags, record *r);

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

ALWAYS_INLINE void record_fill_text(const record *r, word_kind kind, uint32_t site, stored_text t)
{
    r->words[0] = word_of(kind, site, r->ticks);
    r->words[1] = (uint64_t)t.flags << 32 | t.size;
    char *to = (char *)&r->words[2];
    /* Most text is short, and two copies that may overlap cost less than a call. */
    if (t.size >= 16 && t.size <= 32) {
        memcpy(to, t.data, 16);
        memcpy(to + t.size - 16, t.data + t.size - 16, 16);
    } else {
        memcpy(to, t.data, t.size);
    }
}

/* ---- chunks.c ---- */

/* Sets the lowest clear bit below `limit`, and returns its index, or UINT32_MAX. */
uint32_t ztk_pool_take_bit(const pool *p, uint32_t bitmap, uint32_t limit);
void ztk_raise_to(_Atomic uint32_t *high_water, uint32_t value);

/* The offset of a chunk that is now the caller's, or 0. *stall_ns is how long it had to wait. */
uint32_t ztk_chunk_take(client_state *state, bool busy, uint64_t *stall_ns);

#endif
