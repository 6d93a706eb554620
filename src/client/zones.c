/* Beginning and ending zones.
 *
 * A handle's low half is the low half of the word that will end the zone, and its high half is the writer's nesting
 * while the zone is the innermost. So one comparison tells that an end is the expected one, in the same session. */
#include "client/writer.h"

/* No nesting has this bit, so a handle with it always takes the general path. */
#define HANDLE_SPECIAL (UINT64_C(1) << 63)

/* In a special handle, beside WORD_END_AGAIN: the begin was dropped for the loss_cause in the site's place. */
enum { HANDLE_DROPPED = 0xFF };

/* How far below the stack pointer a handle is still taken to be on the same stack. */
enum { DEAD_STACK_BYTES = 64 << 10 };

ALWAYS_INLINE ztk_zone handle_of(uint32_t nesting, uint32_t site)
{
    return word_of(WORD_END, site, nesting);
}

ALWAYS_INLINE ztk_zone handle_once_ended(ztk_zone zone)
{
    return zone | HANDLE_SPECIAL | WORD_END_AGAIN;
}

static ztk_zone dropped_handle(uint32_t session, loss_cause cause)
{
    return HANDLE_SPECIAL | handle_of(session, cause) | HANDLE_DROPPED;
}

/* An open zone's handle cannot lie below the stack pointer, nor where a new zone's handle does. */
ALWAYS_INLINE bool holder_is_dead(uintptr_t open_holder, uintptr_t new_holder, uintptr_t stack)
{
    return stack - open_holder - 1 < DEAD_STACK_BYTES || open_holder == new_holder;
}

/* Stands for a holder that is not known, and equals none that is. */
ALWAYS_INLINE uintptr_t holder_to_keep(const void *holder)
{
    return holder ? (uintptr_t)holder : 1;
}

static uint32_t depth_of(const pool_writer *w)
{
    return PEEK(w->nesting) & NESTING_DEPTH_MASK;
}

static void leave_zones(pool_writer *w, uint32_t count, bool recorded)
{
    POKE(w->nesting, PEEK(w->nesting) - count);
    if (recorded)
        return;
    uint32_t begun_in_gap = (uint32_t)min_u64(count, PEEK(w->gap_begins));
    POKE(w->gap_begins, PEEK(w->gap_begins) - begun_in_gap);
    POKE(w->gap_ends, PEEK(w->gap_ends) + count - begun_in_gap);
}

/* Ends, as skipped, the innermost zones whose handles are no longer on the stack. */
static void unwind_dead_zones(pool_writer *w, uintptr_t holder, uintptr_t stack)
{
    uint32_t depth = depth_of(w);
    uint32_t dead = 0;
    while (depth < WRITER_HOLDERS && dead < depth && holder_is_dead(PEEK(w->holders[depth - dead]), holder, stack))
        dead++;
    if (dead == 0 || ztk_os_on_signal_stack())
        return;
    record r;
    bool recorded = ztk_record_reserve(w, sizeof(uint64_t), RECORD_UNCOUNTED, &r);
    if (recorded) {
        r.words[0] = word_of(WORD_UNWIND, dead, r.ticks);
        record_commit(w, &r);
    }
    leave_zones(w, dead, recorded);
}

static OUT_OF_LINE ztk_zone begin_generally(ztk_site *site, void *holder, uintptr_t stack, const stored_text *name)
{
    uint32_t session = ztk_current_session();
    if (session == 0)
        return 0;
    pool_writer *w = ztk_writer_enter(session, (uint32_t)stack);
    if (!w)
        return dropped_handle(session, LOSS_INTERRUPTED);
    unwind_dead_zones(w, (uintptr_t)holder, stack);
    uint32_t depth = depth_of(w) + 1;
    if (depth > DEPTH_LIMIT) {
        ztk_writer_count_loss(LOSS_TOO_DEEP);
        writer_leave(w);
        return dropped_handle(session, LOSS_TOO_DEEP);
    }

    uint32_t id = ztk_site_register(client(), site);
    record r;
    if (ztk_record_reserve(w, name ? sized_record_bytes(name->size) : sizeof(uint64_t), 0, &r)) {
        if (name)
            record_fill_text(&r, WORD_BEGIN_NAMED, id, *name);
        else
            r.words[0] = word_of(WORD_BEGIN, id, r.ticks);
        record_commit(w, &r);
    } else {
        POKE(w->gap_begins, PEEK(w->gap_begins) + 1);
    }
    if (depth < WRITER_HOLDERS)
        POKE(w->holders[depth], holder_to_keep(holder));
    POKE(w->nesting, session + depth);
    writer_leave(w);
    return handle_of(session + depth, id);
}

ALWAYS_INLINE ztk_zone begin(ztk_site *site, void *holder, uintptr_t stack, const stored_text *name)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = site_id(site);
    if (UNLIKELY(!w) || UNLIKELY(id == 0))
        return begin_generally(site, holder, stack, name);
    uint32_t nesting = PEEK(w->nesting);
    uint32_t depth = fast_depth(nesting);
    record r;
    if (UNLIKELY(depth >= WRITER_HOLDERS - 1) ||
        UNLIKELY(holder_is_dead(PEEK(w->holders[depth]), (uintptr_t)holder, stack)) ||
        UNLIKELY(!record_try(w, name ? sized_record_bytes(name->size) : sizeof(uint64_t), &r)))
        return begin_generally(site, holder, stack, name);

    if (name)
        record_fill_text(&r, WORD_BEGIN_NAMED, id, *name);
    else
        r.words[0] = word_of(WORD_BEGIN, id, r.ticks);
    record_commit(w, &r);
    POKE(w->holders[depth + 1], holder_to_keep(holder));
    POKE(w->nesting, nesting + 1);
    writer_leave(w);
    return handle_of(nesting + 1, id);
}

OUT_OF_LINE ztk_zone ztk_zone_begin(ztk_site *site, void *holder)
{
    return begin(site, holder, CALLER_STACK(), NULL);
}

OUT_OF_LINE ztk_zone ztk_zone_begin_dynamic(ztk_site *site, void *holder, const char *data, size_t size)
{
    stored_text name = text_to_store(data, size);
    return begin(site, holder, CALLER_STACK(), &name);
}

static void write_end(pool_writer *w, ztk_zone zone)
{
    uint32_t site = tag_site((uint32_t)zone);
    uint32_t depth = (uint32_t)(zone >> 32) & NESTING_DEPTH_MASK;
    /* A zone deeper than the thread now is was ended out of turn, or on another thread. The drain sorts that out. */
    uint32_t leaving = zone & HANDLE_SPECIAL || depth > depth_of(w) ? 0 : depth_of(w) - depth + 1;
    record r;
    bool recorded = ztk_record_reserve(w, leaving > 1 ? 16 : 8, RECORD_TIME_FIRST, &r);
    if (recorded) {
        r.words[0] = word_of(leaving > 1 ? WORD_END_OUTER : (word_kind)(zone & 0xFF), site, r.ticks);
        if (leaving > 1)
            r.words[1] = leaving - 1;
        record_commit(w, &r);
    }
    leave_zones(w, leaving, recorded);
}

static OUT_OF_LINE ztk_zone end_generally(ztk_zone zone, uint32_t busy_mark)
{
    uint32_t session = ztk_current_session();
    if (session == 0 || ((uint32_t)((zone & ~HANDLE_SPECIAL) >> 32) & ~(uint32_t)NESTING_DEPTH_MASK) != session)
        return 0;
    if ((zone & 0xFF) == HANDLE_DROPPED) {
        ztk_writer_count_loss(tag_site((uint32_t)zone) == LOSS_TOO_DEEP ? LOSS_TOO_DEEP : LOSS_INTERRUPTED);
        return 0;
    }
    pool_writer *w = ztk_writer_enter(session, busy_mark);
    if (w) {
        write_end(w, zone);
        writer_leave(w);
    }
    return handle_once_ended(zone);
}

OUT_OF_LINE ztk_zone ztk_zone_end(ztk_zone zone)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t nesting = (uint32_t)(zone >> 32);
    record r;
    if (UNLIKELY(!w) || UNLIKELY(PEEK(w->nesting) != nesting) || UNLIKELY(fast_depth(nesting) > NESTING_DEPTH_MASK) ||
        UNLIKELY(!record_try(w, sizeof(uint64_t), &r)))
        return end_generally(zone, BUSY_MARK());
    r.words[0] = r.ticks << 32 | (uint32_t)zone;
    record_commit(w, &r);
    POKE(w->nesting, nesting - 1);
    writer_leave(w);
    return handle_once_ended(zone);
}
