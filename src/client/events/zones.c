/* Beginning and ending zones. Every instruction on these two fast paths counts against the cost of a zone.
 *
 * A handle's low half is the low half of the word that will end the zone. Its high half is the writer's nesting while
 * the zone is the innermost, plus the gate. So one comparison tells that an end is the expected one, that the session
 * is the same, and that the writer is idle. */
#include "client/events/zones.h"

#include "client/events/choosing.h"
#include "client/events/emit.h"
#include "zonetick/detail/script.h"

/* In a special handle, beside WORD_END_AGAIN: the begin was dropped, for the loss_cause in the site's place. */
enum { HANDLE_DROPPED = 0xFF };

static ztk_zone dropped_handle(uint32_t session, loss_cause cause)
{
    return HANDLE_SPECIAL | handle_of(session, session, tag_of(0, cause) + HANDLE_DROPPED);
}

/* An open zone's handle cannot lie below the stack pointer, nor where a new zone's handle does. */
ALWAYS_INLINE bool holder_is_dead(uintptr_t open_holder, uintptr_t new_holder, uintptr_t stack)
{
    return UNLIKELY(open_holder <= new_holder) &&
           (stack - open_holder - 1 < DEAD_STACK_BYTES || (open_holder == new_holder && new_holder != 0));
}

/* A handle that lies above the stack pointer is dead too, if later frames have been written over it. */
NO_ADDRESS_SANITIZER static bool holder_is_overwritten(const pool_writer *w, uint32_t depth, uintptr_t stack)
{
    uintptr_t holder = PEEK(w->holders[depth]);
    if (holder - stack >= DEAD_STACK_BYTES || holder & HOLDER_OF_FUNCTION)
        return false;
    uint32_t session = PEEK(w->nesting) & NESTING_SESSION_MASK;
    ztk_zone held = *(const volatile ztk_zone *)holder; /* NOLINT(performance-no-int-to-ptr) */
    return (held & ~HANDLE_SPECIAL) >> 32 != 2 * session + depth;
}

/* Before the writer is idle again, so that a signal handler never finds the holder of an open zone still unwritten. */
ALWAYS_INLINE void keep_holder(pool_writer *w, size_t depth, void *holder, ztk_zone zone)
{
    POKE(w->holders[depth], (uintptr_t)holder);
    if (LIKELY(holder))
        *(ztk_zone *)holder = zone;
}

/* Nothing is written for it, but its texts must not go to the zone around it. In a fiber, whose depth is not known
 * here, they do. Whether it lies in another is hard to predict, so that takes no branch. */
ALWAYS_INLINE ztk_zone begin_skipped(const pool_writer *w, void *holder, uintptr_t stack)
{
    if (UNLIKELY(w->fiber_site != 0))
        return 0;
    uint32_t apart = (uint32_t)(ztk_thread.skipped_holder != (uintptr_t)holder) | (uint32_t)(holder == NULL);
    uint32_t outer = ztk_thread.skipped_in & (0 - (apart & skipped_zone_is_open(stack)));
    ztk_zone zone = HANDLE_SPECIAL | (uint64_t)outer << 32 | HANDLE_SKIPPED;
    ztk_thread.skipped_in = PEEK(w->nesting);
    ztk_thread.skipped_holder = (uintptr_t)holder;
    if (holder)
        *(ztk_zone *)holder = zone;
    return zone;
}

/* False for any other zone. */
ALWAYS_INLINE bool end_skipped(ztk_zone zone)
{
    if ((zone & 0xFF) != HANDLE_SKIPPED)
        return false;
    ztk_thread.skipped_in = (uint32_t)((zone & ~HANDLE_SPECIAL) >> 32);
    ztk_thread.skipped_holder = 0;
    return true;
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

bool ztk_write_word(pool_writer *w, uint32_t head, unsigned flags)
{
    record r;
    bool recorded = ztk_record_reserve(w, sizeof(uint64_t), flags, &r);
    if (recorded) {
        record_set_head(&r, head);
        record_commit(w, &r);
    }
    return recorded;
}

void ztk_unwind_zones(pool_writer *w, uint32_t count)
{
    if (count > 0)
        leave_zones(w, count, ztk_write_word(w, tag_of(0, count) + WORD_UNWIND, RECORD_UNCOUNTED));
}

bool ztk_open_zone(pool_writer *w, uint32_t id, uintptr_t holder)
{
    uint32_t depth = depth_of(w) + 1;
    if (depth > DEPTH_LIMIT) {
        ztk_writer_count_loss(LOSS_TOO_DEEP);
        return false;
    }
    if (!ztk_write_word(w, id + WORD_BEGIN, 0))
        POKE(w->gap_begins, PEEK(w->gap_begins) + 1);
    if (depth < WRITER_HOLDERS)
        POKE(w->holders[depth], holder);
    POKE(w->nesting, PEEK(w->nesting) + 1);
    return true;
}

void ztk_close_zone(pool_writer *w, uint32_t id)
{
    bool recorded = ztk_write_word(w, id + WORD_END, RECORD_TIME_FIRST);
    ztk_write_stall(w);
    leave_zones(w, w->fiber_site == 0, recorded);
}

/* Ends, as skipped, the innermost zones whose handles are no longer on the stack. */
static void unwind_dead_zones(pool_writer *w, uintptr_t holder, uintptr_t stack)
{
    uint32_t depth = depth_of(w);
    uint32_t dead = 0;
    while (depth < WRITER_HOLDERS && dead < depth &&
           (holder_is_dead(PEEK(w->holders[depth - dead]), holder, stack) ||
            holder_is_overwritten(w, depth - dead, stack)))
        dead++;
    if (dead > 0 && !ztk_os_on_signal_stack())
        ztk_unwind_zones(w, dead);
}

ALWAYS_INLINE void write_begin(pool_writer *w, const record *r, uint32_t site, const stored_text *name)
{
    if (name)
        record_fill_text(r, site + WORD_BEGIN_NAMED, *name);
    else
        record_set_head(r, site + WORD_BEGIN);
    record_commit(w, r);
}

ALWAYS_INLINE uint32_t begin_size(const stored_text *name)
{
    return name ? sized_record_bytes(name->size) : sizeof(uint64_t);
}

static bool reserve_and_begin(pool_writer *w, uint32_t site, const stored_text *name)
{
    record r;
    bool recorded = ztk_record_reserve(w, begin_size(name), 0, &r);
    if (recorded)
        write_begin(w, &r, site, name);
    return recorded;
}

/* Its depth is not known here, so its handle is special: the drain matches its end by its site. */
static ztk_zone fiber_handle(uint32_t session, uint32_t site)
{
    return HANDLE_SPECIAL | handle_of(session, session, site);
}

static ztk_zone begin_in_fiber(pool_writer *w, uint32_t session, uint32_t site, const stored_text *name)
{
    bool recorded = reserve_and_begin(w, site, name);
    writer_leave(w);
    return recorded ? fiber_handle(session, site) : dropped_handle(session, LOSS_POOL_FULL);
}

static OUT_OF_LINE ztk_zone begin_slow(ztk_site *site, void *holder, uintptr_t stack, const stored_text *name)
{
    uint32_t session = ztk_current_session();
    if (session == 0)
        return 0;
    pool_writer *w = ztk_writer_enter(session, stack);
    if (!w)
        return dropped_handle(session, LOSS_INTERRUPTED);
    uint32_t id = ztk_site_register(client(), site);
    if (ztk_leaves_out(client(), site, name ? (text){name->data, name->size} : (text){0})) {
        writer_leave(w);
        return begin_skipped(w, holder, stack);
    }
    if (w->fiber_site != 0)
        return begin_in_fiber(w, session, id, name);
    unwind_dead_zones(w, (uintptr_t)holder, stack);
    uint32_t depth = depth_of(w) + 1;
    if (depth > DEPTH_LIMIT) {
        ztk_writer_count_loss(LOSS_TOO_DEEP);
        writer_leave(w);
        return dropped_handle(session, LOSS_TOO_DEEP);
    }

    if (!reserve_and_begin(w, id, name))
        POKE(w->gap_begins, PEEK(w->gap_begins) + 1);
    if (depth < WRITER_HOLDERS)
        keep_holder(w, depth, holder, handle_of(session + depth, session, id));
    writer_set_nesting(w, session + depth);
    return handle_of(session + depth, session, id);
}

ALWAYS_INLINE ztk_zone begin_at_depth(pool_writer *w, uint64_t nesting, uint64_t depth, ztk_site *site, uint32_t id,
                                      void *holder, uintptr_t stack, const stored_text *name)
{
    ztk_zone zone = handle_of((uint32_t)nesting + 1, (uint32_t)(nesting - depth), id);
    record r;
    if (UNLIKELY(!record_try(w, nesting, begin_size(name), true, &r)))
        return begin_slow(site, holder, stack, name);
    record_fetch_ahead(&r);
    write_begin(w, &r, (uint32_t)zone, name);
    keep_holder(w, (size_t)depth + 1, holder, zone);
    writer_set_nesting(w, nesting + 1);
    return zone;
}

/* For a site that is new, skipped or culled. It stands apart so that it has no registers to save. */
static OUT_OF_LINE ztk_zone begin_left_out(ztk_site *site, void *holder, uintptr_t stack)
{
    const pool_writer *w = ztk_thread.writer;
    if (UNLIKELY(!(site_id(site) & SITE_DECIDED) || fast_depth(PEEK(w->nesting_and_busy)) > NESTING_IN_FIBER))
        return begin_slow(site, holder, stack, NULL);
    return begin_skipped(w, holder, stack);
}

/* For zones that are common enough, but not worth an instruction of the others: those in a fiber, and those whose
 * holder is not below the last. */
static OUT_OF_LINE ztk_zone begin_less_usually(ztk_site *site, void *holder, uintptr_t stack, const stored_text *name)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = site_bits(site);
    uint64_t nesting = PEEK(w->nesting_and_busy);
    uint64_t depth = fast_depth(nesting);
    if (id != site_id(site) || (name && PEEK(ztk_has_patterns)))
        return begin_slow(site, holder, stack, name);
    if (id != 0 && depth < WRITER_HOLDERS - 1 && !holder_is_dead(PEEK(w->holders[depth]), (uintptr_t)holder, stack))
        return begin_at_depth(w, nesting, depth, site, id, holder, stack, name);
    record r;
    if (id == 0 || depth != NESTING_IN_FIBER || !record_try(w, nesting, begin_size(name), true, &r))
        return begin_slow(site, holder, stack, name);
    record_fetch_ahead(&r);
    write_begin(w, &r, id, name);
    writer_set_nesting(w, nesting);
    return fiber_handle((uint32_t)(nesting - depth), id);
}

/* It stands only in OUT_OF_LINE functions, for CALLER_STACK. */
ALWAYS_INLINE ztk_zone begin(ztk_site *site, void *holder, const stored_text *name)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = site_id(site);
    uint64_t nesting = PEEK(w->nesting_and_busy);
    uint64_t depth = fast_depth(nesting);
    if (!name && UNLIKELY((int32_t)id <= 0))
        return begin_left_out(site, holder, CALLER_STACK());
    if (UNLIKELY((int32_t)id <= 0) || (name && UNLIKELY(PEEK(ztk_has_patterns))) ||
        UNLIKELY(depth >= WRITER_HOLDERS - 1) || UNLIKELY(PEEK(w->holders[depth]) <= (uintptr_t)holder))
        return begin_less_usually(site, holder, CALLER_STACK(), name);
    return begin_at_depth(w, nesting, depth, site, id, holder, CALLER_STACK(), name);
}

OUT_OF_LINE ztk_zone ztk_zone_begin(ztk_site *site, void *holder)
{
    return begin(site, holder, NULL);
}

OUT_OF_LINE ztk_zone ztk_zone_begin_dynamic(ztk_site *site, void *holder, const char *data, size_t size)
{
    stored_text name = text_to_store(data, size);
    return begin(site, holder, &name);
}

static void write_end(pool_writer *w, ztk_zone zone)
{
    uint32_t depth = (uint32_t)(zone >> 32) & NESTING_DEPTH_MASK;
    /* A zone deeper than the thread now is was ended out of turn, or on another thread. The drain sorts that out. */
    uint32_t leaving = zone & HANDLE_SPECIAL || w->fiber_site != 0 || depth > depth_of(w) ? 0 : depth_of(w) - depth + 1;
    record r;
    bool recorded = ztk_record_reserve(w, leaving > 1 ? 16 : 8, RECORD_TIME_FIRST, &r);
    if (recorded) {
        record_set_head(&r, (uint32_t)zone + (leaving > 1 ? WORD_END_OUTER : 0));
        if (leaving > 1)
            record_set_value(&r, leaving - 1);
        record_commit(w, &r);
    }
    ztk_write_stall(w);
    leave_zones(w, leaving, recorded);
}

/* NULL if the zone's end is not to be written. */
static pool_writer *enter_to_end(ztk_zone zone, uintptr_t stack)
{
    uint32_t session = ztk_current_session();
    if (session == 0 || (uint32_t)((zone & ~HANDLE_SPECIAL) >> 32) - 2 * session > NESTING_DEPTH_MASK)
        return NULL;
    if ((zone & 0xFF) == HANDLE_DROPPED) {
        ztk_writer_count_loss((loss_cause)(tag_site((uint32_t)zone) % LOSS_CAUSE_COUNT));
        return NULL;
    }
    return ztk_writer_enter(session, stack);
}

ALWAYS_INLINE bool try_to_end(pool_writer *w, uint64_t nesting, uint64_t nesting_after, ztk_zone zone)
{
    record r;
    if (UNLIKELY(!record_try(w, nesting, sizeof(uint64_t), true, &r)))
        return false;
    record_set_head(&r, (uint32_t)zone);
    record_commit(w, &r);
    writer_set_nesting(w, nesting_after);
    return true;
}

static OUT_OF_LINE void end_slow(ztk_zone zone)
{
    pool_writer *w = ztk_thread.writer;
    uint64_t nesting = PEEK(w->nesting_and_busy);
    if (fast_depth(nesting) == NESTING_IN_FIBER &&
        zone == fiber_handle((uint32_t)nesting - NESTING_IN_FIBER, (uint32_t)zone & ~0xFFU) &&
        try_to_end(w, nesting, nesting, zone))
        return;
    w = enter_to_end(zone, stack_pointer());
    if (w) {
        write_end(w, zone);
        writer_leave(w);
    }
}

ALWAYS_INLINE void end(ztk_zone zone)
{
    pool_writer *w = ztk_thread.writer;
    uint64_t nesting = PEEK(w->nesting_and_busy);
    if (UNLIKELY(nesting + PEEK(ztk_gate.fast) != zone >> 32)) {
        if (!end_skipped(zone))
            end_slow(zone);
    } else if (UNLIKELY(!try_to_end(w, nesting, nesting - 1, zone))) {
        end_slow(zone);
    }
}

void ztk_zone_end(ztk_zone zone)
{
    end(zone);
}

void ztk_zone_end_once(ztk_zone *zone)
{
    ztk_zone open = *zone;
    *zone |= HANDLE_SPECIAL | WORD_END_AGAIN;
    end(open);
}

_Static_assert(+ZTK_I_CLOSE_SKIPPED == +CLOSE_SKIPPED && +ZTK_I_CLOSE_UNFINISHED == +CLOSE_UNFINISHED,
               "the header states the pool's");

int ztk_script_close(ztk_zone zone, const void *holder, const void *stack, uint32_t alike, int how)
{
    pool_writer *w = end_skipped(zone) ? NULL : enter_to_end(zone, stack_pointer());
    if (!w)
        return 1;
    uint32_t depth = (uint32_t)(zone >> 32) & NESTING_DEPTH_MASK;
    bool of_fiber = zone & HANDLE_SPECIAL;
    bool open = of_fiber
                    ? w->fiber_site != 0
                    : depth <= depth_of(w) && (depth >= WRITER_HOLDERS || PEEK(w->holders[depth]) == (uintptr_t)holder);
    if (open && !of_fiber)
        unwind_dead_zones(w, (uintptr_t)stack, (uintptr_t)stack);
    bool buried = open && !of_fiber && depth < depth_of(w);
    if (open && !buried) {
        record r;
        bool recorded = ztk_record_reserve(w, 16, RECORD_TIME_FIRST, &r);
        if (recorded)
            fill_and_commit(w, &r, WORD_SCRIPT_CLOSE, (uint32_t)zone, (uint64_t)alike << 32 | (uint32_t)how, 0,
                            NO_TEXT);
        ztk_write_stall(w);
        leave_zones(w, !of_fiber && depth == depth_of(w), recorded);
    }
    writer_leave(w);
    return !buried;
}

void ztk_script_stray_end(ztk_site *site)
{
    ztk_emit_slow(WORD_SCRIPT_CLOSE, site, CLOSE_STRAY, 0, NO_TEXT);
}
