/* Events whose order across threads matters: locks, memory and spans. Each goes to its own thread's writer, and is put
 * in order by its time when the trace is read.
 *
 * An event that follows something another thread did reads the clock behind a fence, or the read could be made early.
 * One that precedes what it announces needs none, since no store is seen before the instructions ahead of it are done.
 */
#include "client/events/adapting.h"
#include "client/events/emit.h"

_Static_assert(ZTK_I_LOCK_MARK - ZTK_I_LOCK_WAIT == EVENT_LOCK_MARK - EVENT_LOCK_WAIT,
               "the steps are in the events' order");

void ztk_lock_step(ztk_site *site, uintptr_t lock, int step)
{
    if (step == ZTK_I_LOCK_RELEASE) {
        emit_numbers(EVENT_LOCK_RELEASE, site, lock, 0);
        return;
    }
    counter_fence();
    if (step == ZTK_I_LOCK_OBTAIN)
        emit_numbers(EVENT_LOCK_OBTAIN, site, lock, 0);
    else if (step == ZTK_I_LOCK_OBTAIN_SHARED)
        emit_numbers(EVENT_LOCK_OBTAIN_SHARED, site, lock, 0);
    else if (step >= ZTK_I_LOCK_WAIT && step <= ZTK_I_LOCK_MARK)
        ztk_emit_slow(word_for_event((event_kind)(EVENT_LOCK_WAIT + step)), site, lock, 0, NO_TEXT);
}

void ztk_alloc(ztk_site *site, uintptr_t address, size_t size)
{
    counter_fence();
    if (address != 0)
        emit_numbers(EVENT_ALLOC, site, address, size);
}

/* Fenced too, since the block may have come from another thread just now. */
void ztk_free(ztk_site *site, uintptr_t address)
{
    counter_fence();
    if (address != 0)
        emit_numbers(EVENT_FREE, site, address, 0);
}

static void emit_fenced(event_kind kind, ztk_site *site, uint64_t first, uint64_t second)
{
    counter_fence();
    ztk_emit_slow(word_for_event(kind), site, first, second, NO_TEXT);
}

void ztk_alloc_at_zero(ztk_site *site, size_t size)
{
    emit_fenced(EVENT_ALLOC, site, 0, size);
}

void ztk_free_at_zero(ztk_site *site)
{
    emit_fenced(EVENT_FREE, site, 0, 0);
}

void ztk_realloc_begin(ztk_site *site, uintptr_t address)
{
    emit_fenced(EVENT_REALLOC_BEGIN, site, address, 0);
}

void ztk_realloc_end(ztk_site *site, uintptr_t address, size_t size)
{
    emit_fenced(EVENT_REALLOC_END, site, address, size);
}

void ztk_discard(ztk_site *site)
{
    counter_fence();
    ztk_emit_slow(WORD_DISCARD, site, 0, 0, NO_TEXT);
}

void ztk_span_begin(ztk_site *site, uint64_t id)
{
    emit_fenced(EVENT_SPAN_BEGIN, site, id, 0);
}

void ztk_span_end(ztk_site *site, uint64_t id)
{
    emit_fenced(EVENT_SPAN_END, site, id, 0);
}
