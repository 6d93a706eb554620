/* The clocks that events are stamped with. */
#ifndef ZTK_PLATFORM_CLOCK_H
#define ZTK_PLATFORM_CLOCK_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* Stored in pools and traces. The last is that of an imported file, which does not say. */
typedef enum { CLOCK_KIND_MONOTONIC = 0, CLOCK_KIND_COUNTER = 1, CLOCK_KIND_FOREIGN = 2 } clock_kind;

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_S = 1000000000 };
#define MILLISECONDS(count) ((uint64_t)(count) * NS_PER_MS)

#define HAS_COUNTER (ON_X86 || ON_ARM64)

/* The processor's cycle counter. Not ordered against nearby loads. Use it only if ztk_os_counter_trusted. */
static inline uint64_t counter_ticks(void)
{
    uint64_t ticks;
    READ_COUNTER(ticks);
    return ticks;
}

/* The same in halves, which is how x86 gives it and how events store it. */
typedef struct {
    uint32_t low, high;
} split_ticks;

static inline split_ticks counter_ticks_split(void)
{
#if defined(READ_COUNTER_HALVES)
    split_ticks ticks;
    READ_COUNTER_HALVES(ticks.low, ticks.high);
    return ticks;
#else
    uint64_t ticks = counter_ticks();
    return (split_ticks){(uint32_t)ticks, (uint32_t)(ticks >> 32)};
#endif
}

/* Holds a read of the counter back until all before it is done. */
static inline void counter_fence(void)
{
    COUNTER_FENCE();
}

static inline uint64_t counter_ticks_ordered(void)
{
    counter_fence();
    return counter_ticks();
}

/* Whether the system keeps its own time by the counter, and so has found it steady and equal on all cores. */
bool ztk_os_counter_trusted(void);

uint64_t ztk_os_monotonic_ns(void);
uint64_t ztk_os_wall_ns(void);

/* How far a time namespace has moved this process's monotonic clock. Starts zeroed. */
typedef struct {
    int64_t ns, wall_lead_ns;
} os_clock_offset;

/* From now on ztk_os_monotonic_ns takes that offset off, and so agrees with processes outside the namespace. */
void ztk_os_use_clock_offset(const os_clock_offset *offset);

/* Fills in the offset that is in use, or brings it up to date in the child of a fork. */
void ztk_os_find_clock_offset(os_clock_offset *offset);

static inline uint64_t clock_ticks(clock_kind kind)
{
    return kind == CLOCK_KIND_COUNTER ? counter_ticks() : ztk_os_monotonic_ns();
}

#endif
