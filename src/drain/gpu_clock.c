/* From a device's ticks to the trace's time. */
#include "drain/gpu.h"

#include "platform/clock.h"

enum {
    /* No calibration is taken to be finer than this, whatever it claims. */
    LEAST_ERROR_NS = 2000,
    /* A counter that is further off than this, and a hundredth of the time since, has been stopped or reset. */
    STEP_NS = NS_PER_MS,
};

/* How far outside the time between its submission and its reading a zone is still believed. Some callers only tell of
 * a zone once it has run. */
#define DOUBT_NS 10e9

/* Within a range in which sums cannot overflow. */
static int64_t whole(double value)
{
    const double limit = (double)TIME_LIMIT_NS / 4;
    return (int64_t)(value < -limit ? -limit : value < limit ? value + (value < 0 ? -0.5 : 0.5) : limit);
}

int64_t ztk_gpu_clock_count(const gpu_clock *c, uint64_t time_ns)
{
    return whole((double)c->count + (double)(int64_t)(time_ns - c->ns) / c->ns_per_tick);
}

uint64_t ztk_gpu_clock_add(const gpu_clock *c, uint64_t time_ns, int64_t ticks)
{
    int64_t sum = (int64_t)time_ns + whole((double)ticks * c->ns_per_tick);
    return sum < 0 ? 0 : min_u64((uint64_t)sum, TIME_LIMIT_NS / 2);
}

uint64_t ztk_gpu_clock_ns(const gpu_clock *c, int64_t count)
{
    return ztk_gpu_clock_add(c, c->ns, count - c->count);
}

/* Of all the counts that read as those ticks, the nearest to another. */
static int64_t unwrap(const gpu_clock *c, uint64_t ticks, int64_t near)
{
    uint64_t ahead = (ticks + c->bias - (uint64_t)near) & c->mask;
    return near + whole((double)(int64_t)(ahead > c->mask / 2 ? ahead | ~c->mask : ahead));
}

/* The rate moves only as far as the readings force it to, so a noisy one cannot spoil a true one. */
static void correct_rate(gpu_clock *c, int64_t count, uint64_t middle_ns, uint64_t error_ns)
{
    double ticks = (double)(count - c->base_count);
    double ns = (double)(int64_t)(middle_ns - c->base_ns);
    double error = (double)(error_ns + c->base_error_ns) + c->ns_per_tick;
    if (ticks <= 0 || ns < 100 * error)
        return;
    double rate = c->ns_per_tick;
    rate = rate * ticks < ns - error ? (ns - error) / ticks : rate * ticks > ns + error ? (ns + error) / ticks : rate;
    if (rate > c->ns_per_tick * 0.9 && rate < c->ns_per_tick * 1.1)
        c->ns_per_tick = rate;
}

void ztk_gpu_clock_calibrate(gpu_clock *c, uint64_t ticks, uint64_t earliest_ns, uint64_t latest_ns)
{
    earliest_ns %= TIME_LIMIT_NS / 4;
    latest_ns = max_u64(latest_ns % (TIME_LIMIT_NS / 4), earliest_ns);
    /* Threads that join a recording at once may each repeat an old one. */
    if (c->calibrated && latest_ns < c->ns)
        return;
    uint64_t error_ns = (latest_ns - earliest_ns) / 2;
    uint64_t middle_ns = earliest_ns + error_ns;
    error_ns += LEAST_ERROR_NS;
    int64_t expected = ztk_gpu_clock_count(c, middle_ns);
    int64_t count = unwrap(c, ticks, expected);
    /* Any time within the reading is as true as another, so take the one nearest to what was known. */
    uint64_t known_ns = ztk_gpu_clock_ns(c, count);
    uint64_t ns = min_u64(max_u64(known_ns, earliest_ns), latest_ns);
    bool stepped = !c->calibrated || max_u64(ns, known_ns) - min_u64(ns, known_ns) >
                                         STEP_NS + c->base_error_ns + (latest_ns - c->ns) / 100;
    if (stepped) {
        count = expected;
        ns = middle_ns;
        c->bias = (uint64_t)count - ticks;
    } else {
        correct_rate(c, count, middle_ns, error_ns);
    }
    if (stepped || 4 * error_ns < c->base_error_ns) {
        c->base_count = count;
        c->base_ns = middle_ns;
        c->base_error_ns = error_ns;
    }
    c->count = count;
    c->ns = ns;
    c->calibrated = true;
}

bool ztk_gpu_clock_read(const gpu_clock *c, const uint64_t ticks[2], uint64_t from_ns, uint64_t to_ns,
                        int64_t counts[2])
{
    int64_t from = ztk_gpu_clock_count(c, from_ns);
    int64_t to = ztk_gpu_clock_count(c, to_ns);
    counts[0] = unwrap(c, ticks[0], from + (to - from) / 2);
    counts[1] = counts[0] + whole((double)((ticks[1] - ticks[0]) & c->mask));
    /* What waited for longer than the counter takes to wrap could have run in any of its turns. */
    int64_t doubt = (int64_t)min_u64((uint64_t)whole(DOUBT_NS / c->ns_per_tick), c->mask / 4);
    return c->calibrated && (uint64_t)(to - from) < c->mask && counts[0] >= from - doubt && counts[1] <= to + doubt;
}
