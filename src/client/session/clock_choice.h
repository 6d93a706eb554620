/* Which clock a recording uses, and how fine it is. `zonetick doctor` asks the same. */
#ifndef ZTK_CLIENT_SESSION_CLOCK_CHOICE_H
#define ZTK_CLIENT_SESSION_CLOCK_CHOICE_H

#include "format/bytes.h"
#include "platform/clock.h"
#include "platform/os.h"

static inline clock_kind choose_clock(void)
{
    const char *asked = ztk_os_variable("ZONETICK_CLOCK");
    if (!HAS_COUNTER || (asked && strcasecmp(asked, "monotonic") == 0))
        return CLOCK_KIND_MONOTONIC;
    return (asked && strcasecmp(asked, "counter") == 0) || ztk_os_counter_trusted() ? CLOCK_KIND_COUNTER
                                                                                    : CLOCK_KIND_MONOTONIC;
}

/* The smallest step between two reads, in ticks; 0 if the clock was not seen to move. */
static inline uint32_t measure_resolution(clock_kind clock)
{
    enum { STEPS_WANTED = 64, MOST_READS = 20000 };
    uint64_t smallest = UINT32_MAX;
    for (unsigned reads = 0, steps = 0; reads < MOST_READS && steps < STEPS_WANTED; reads++) {
        uint64_t before = clock_ticks(clock);
        uint64_t step = clock_ticks(clock) - before;
        if (step > 0) {
            smallest = min_u64(smallest, step);
            steps++;
        }
    }
    return smallest == UINT32_MAX ? 0 : (uint32_t)smallest;
}

#endif
