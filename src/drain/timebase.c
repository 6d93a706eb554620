#include "drain/timebase.h"

#include "format/bytes.h"
#include "platform/clock.h"

enum { READ_TRIES = 3, NARROW_NS = 200 };
#define SLOWEST_NS_PER_TICK 1000.0

static const clock_knot *knot(const timebase *base, uint64_t index)
{
    return &base->recent[index % TIMEBASE_KNOTS];
}

static double slope(const clock_knot *from, const clock_knot *to)
{
    double ns_per_tick = to->ticks > from->ticks ? (double)(to->ns - from->ns) / (double)(to->ticks - from->ticks) : 1;
    return ns_per_tick < SLOWEST_NS_PER_TICK ? ns_per_tick : SLOWEST_NS_PER_TICK;
}

/* The counter, and the two times between which it was read. */
static uint64_t read_both(uint64_t *earliest_ns, uint64_t *latest_ns)
{
    uint64_t best_ticks = 0;
    *earliest_ns = 0;
    *latest_ns = UINT64_MAX;
    for (int i = 0; i < READ_TRIES && *latest_ns - *earliest_ns > NARROW_NS; i++) {
        uint64_t before_ns = ztk_os_monotonic_ns();
        uint64_t ticks = counter_ticks_ordered();
        uint64_t after_ns = max_u64(ztk_os_monotonic_ns(), before_ns);
        if (after_ns - before_ns < *latest_ns - *earliest_ns) {
            *earliest_ns = before_ns;
            *latest_ns = after_ns;
            best_ticks = ticks;
        }
    }
    return best_ticks;
}

void ztk_timebase_sample(timebase *base)
{
    uint64_t earliest_ns;
    uint64_t latest_ns;
    clock_knot next = {read_both(&earliest_ns, &latest_ns), 0};
    next.ns = earliest_ns + (latest_ns - earliest_ns) / 2;
    const clock_knot *last = base->count ? knot(base, base->count - 1) : NULL;
    if (last && next.ticks == last->ticks)
        return;
    if (!last || next.ticks < last->ticks) {
        /* The counter was reset, as by a suspend: what was learnt of it no longer holds. */
        base->first = next;
        base->count = 0;
    } else if (base->count > 1) {
        /* Any time within the reading is as true as another, so take the one that keeps the rate steady. */
        uint64_t steady_ns =
            last->ns + (uint64_t)((double)(next.ticks - last->ticks) * slope(&base->first, last) + 0.5);
        next.ns = min_u64(max_u64(steady_ns, earliest_ns), latest_ns);
    }
    if (base->count > 0)
        next.ns = max_u64(next.ns, last->ns);
    base->recent[base->count++ % TIMEBASE_KNOTS] = next;
}

double ztk_timebase_ns_per_tick(timebase *base)
{
    ztk_timebase_sample(base);
    return slope(&base->first, knot(base, base->count - 1));
}

/* A stretch of the line through `anchor`, short enough for piece_ns not to overflow, and ending by `end_ticks`. */
static clock_piece piece_of_line(const clock_knot *anchor, double ns_per_tick, uint64_t ticks, uint64_t end_ticks)
{
    uint64_t start = ticks - min_u64(ticks, (ticks - anchor->ticks) % PIECE_LIMIT_TICKS);
    uint64_t ns = anchor->ns;
    if (start >= anchor->ticks) {
        ns += (uint64_t)((double)(start - anchor->ticks) * ns_per_tick);
    } else {
        double earlier_ns = (double)(anchor->ticks - start) * ns_per_tick;
        ns = earlier_ns < (double)ns ? ns - (uint64_t)earlier_ns : 0;
    }
    return (clock_piece){start, min_u64(PIECE_LIMIT_TICKS, end_ticks - start), ns,
                         (uint64_t)(ns_per_tick * (1 << PIECE_SHIFT))};
}

clock_piece ztk_timebase_piece(timebase *base, uint64_t ticks)
{
    if (base->count == 0 || ticks >= knot(base, base->count - 1)->ticks)
        ztk_timebase_sample(base);
    uint64_t after = base->count - 1;
    if (ticks >= knot(base, after)->ticks)
        return (clock_piece){ticks, 0, knot(base, after)->ns, 0};

    uint64_t oldest = base->count - min_u64(base->count, TIMEBASE_KNOTS);
    for (uint64_t step = TIMEBASE_KNOTS / 2; step > 0; step /= 2)
        after -= after - oldest >= step && ticks < knot(base, after - step)->ticks ? step : 0;
    const clock_knot *end = knot(base, after);
    if (after == oldest)
        return piece_of_line(end, slope(&base->first, knot(base, base->count - 1)), ticks, end->ticks);
    return piece_of_line(knot(base, after - 1), slope(knot(base, after - 1), end), ticks, end->ticks);
}
