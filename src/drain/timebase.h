/* Turns counter ticks into nanoseconds of the monotonic clock, piece by piece between readings of both.
 *
 * A drain comes after the events, so it can always take a later reading and interpolate: nothing has to be calibrated
 * in advance. All threads and processes of a trace go through one timebase, so equal ticks give equal times. */
#ifndef ZTK_DRAIN_TIMEBASE_H
#define ZTK_DRAIN_TIMEBASE_H

#include <stdint.h>

enum { TIMEBASE_KNOTS = 4096, PIECE_SHIFT = 28, PIECE_LIMIT_TICKS = 1 << 26 };

typedef struct {
    uint64_t ticks, ns;
} clock_knot;

typedef struct {
    clock_knot first;
    clock_knot recent[TIMEBASE_KNOTS];
    uint64_t count;
} timebase;

/* From `ticks` for `length` ticks, the time is ns + (ticks since × scale >> PIECE_SHIFT). */
typedef struct {
    uint64_t ticks, length, ns, scale;
} clock_piece;

void ztk_timebase_sample(timebase *base);
double ztk_timebase_ns_per_tick(timebase *base);

/* The piece that holds those ticks. For ticks that are still to come, one of no length at the present time. */
clock_piece ztk_timebase_piece(timebase *base, uint64_t ticks);

static inline uint64_t piece_ns(const clock_piece *piece, uint64_t ticks)
{
    return piece->ns + ((ticks - piece->ticks) * piece->scale >> PIECE_SHIFT);
}

/* The piece for a clock that counts nanoseconds itself. */
static inline clock_piece identity_piece(uint64_t ns)
{
    return (clock_piece){ns, UINT64_C(1) << 32, ns, 1 << PIECE_SHIFT};
}

#endif
