/* Where a thread's counters lie in the pool, so that the drain can read them while the thread runs, and after it is
 * killed. Lines are taken from the arena and stay with their writer, whose next thread or session uses them afresh. A
 * WORD_COUNTER tells the drain of each cell. */
#ifndef ZTK_FORMAT_COUNTER_LINE_H
#define ZTK_FORMAT_COUNTER_LINE_H

#include "format/pool.h"

enum { LINE_COUNTERS = 8, COUNTER_LINE_ALIGNMENT = 64 };

typedef union {
    POOL_U64 total;
    uintptr_t as_ticked; /* a 32-bit program's wraps round */
} counter_total;

typedef struct {
    alignas(COUNTER_LINE_ALIGNMENT) counter_total totals[LINE_COUNTERS];

    /* The rest is the thread's alone. */
    uint32_t sites[LINE_COUNTERS]; /* as site_bits gives them; 0 for a free cell */
    uint32_t thread_id, session;   /* that the cells belong to */
    uint32_t next;                 /* the offset in the pool of the writer's next line, or 0 */
} counter_line;

_Static_assert(sizeof(counter_line) == 128, "shared layout");

#endif
