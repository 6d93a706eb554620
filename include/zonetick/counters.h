/* Reachability counters: proof that a benchmark's arm took the branch that it claims. <zonetick.h> includes this.
 *
 * A counter is a plain integer of each thread, and works with or without a recording. A trace holds every thread's
 * ticks, whatever was reset. With the switch off nothing is left of it. */
#ifndef ZTK_COUNTERS_H
#define ZTK_COUNTERS_H

#include "detail/core.h" /* IWYU pragma: export */
#include "detail/merged.h"
#include "detail/one_switch.h"

/* NOLINTBEGIN */

/* Declares a counter, at file scope. The name is an identifier. All files that declare one name share the counter, so
 * this may stand in a header. */
#define ZTK_COUNTER(name) ZTK_I_COUNTER(ztk_i_counter_##name, ztk_i_cell_##name, ztk_i_declare_##name, #name)

/* These three act on the calling thread. The last is an int64_t: the ticks since the last reset, or -1 when off. */
#define ZTK_COUNT(name) ZTK_I_AGREED_ON(ZTK_I_COUNT(ztk_i_counter_##name, ztk_i_cell_##name))
#define ZTK_COUNTER_RESET(name) ZTK_I_COUNTER_RESET(ztk_i_cell_##name)
#define ZTK_COUNTER_READ(name) ZTK_I_COUNTER_READ(ztk_i_cell_##name)

/* ---- How they expand ---- */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ztk_counter {
    ztk_site site;
    uint32_t declared;
} ztk_counter;

/* One thread's. While ztk_active is `session`, `total` is where the recording reads this thread's ticks. */
typedef struct ztk_counter_cell {
    int64_t count;
    uintptr_t *total;
    uint32_t session;
} ztk_counter_cell;

ZTK_API void ztk_counter_declare(ztk_counter *counter) ZTK_I_NOEXCEPT;

/* Records a thread's first tick in a recording, and sets the cell up for those that follow. */
ZTK_I_EVENT void ztk_counter_join(ztk_counter *counter, ztk_counter_cell *cell) ZTK_I_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#if ZTK_ENABLED

ZTK_I_PART void ztk_i_count(ztk_counter *counter, ztk_counter_cell *cell) ZTK_I_NOEXCEPT
{
    const uint32_t session = ZTK_I_PEEK(uint32_t, ztk_active);
    cell->count++;
    if (session == 0)
        return;
    /* A plain load and store: no other thread writes it. */
    if (ZTK_I_LIKELY(session == cell->session))
        ZTK_I_POKE(uintptr_t, *cell->total, ZTK_I_PEEK(uintptr_t, *cell->total) + 1);
    else
        ztk_counter_join(counter, cell);
}

#define ZTK_I_COUNTER(counter, cell, declare, name) \
    ZTK_I_MERGED(ztk_counter, counter, {{0, ZTK_I_LINE, 0, name, ZTK_I_NULL, __FILE__, ZTK_I_NULL}, 0}) \
    ZTK_I_MERGED(ZTK_I_THREAD_LOCAL ztk_counter_cell, cell, {0, ZTK_I_NULL, 0}) \
    ZTK_I_AT_LOAD(declare, ztk_counter_declare(&counter)) \
    ZTK_I_FINDER(ztk_counter, counter) \
    struct counter
#define ZTK_I_COUNT(counter, cell) ztk_i_count(ZTK_I_FOUND(counter), &cell)
#define ZTK_I_COUNTER_RESET(cell) ((void)(cell.count = 0))
#define ZTK_I_COUNTER_READ(cell) (+cell.count)

#else

#define ZTK_I_COUNTER(counter, cell, declare, name) enum { cell = -1 }
#define ZTK_I_COUNT(counter, cell) ((void)cell)
#define ZTK_I_COUNTER_RESET(cell) ((void)+cell)
#define ZTK_I_COUNTER_READ(cell) ZTK_I_CAST(int64_t, cell)

#endif

/* NOLINTEND */

#endif
