/* The standard workload knows only Tracy's C++ macro. Here that stands for a pair of the C ones. */
#define _POSIX_C_SOURCE 200809L
#include <tracy/TracyC.h>

static inline void end_zone(const TracyCZoneCtx *zone)
{
    TracyCZoneEnd(*zone);
}

#define ZTK_TRACY_HPP /* so that the C++ header stays out */
#define ZoneScopedN(name) \
    TracyCZoneN(zone, name, 1); \
    const TracyCZoneCtx scope __attribute__((cleanup(end_zone))) = zone

#include "../load.c" /* NOLINT(bugprone-suspicious-include) */
