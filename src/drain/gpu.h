/* GPU zones in the drain. Records come from any thread, and timestamps long after the work and in any order.
 *
 *   records, by the CPU's time -> zones that wait in their slots -> whole zones, by the device's time -> lanes
 *
 * A zone is placed once none that still waits could begin before it. A lane is a track, whose zones have to nest; a
 * context has one, and more only if its zones overlap in other ways. */
#ifndef ZTK_DRAIN_GPU_H
#define ZTK_DRAIN_GPU_H

#include "drain/drain.h"
#include "format/pool_gpu.h"

/* ---- gpu_clock.c ---- */

/* A device's counter beside the CPU's clock. A "count" is a reading as it would be had the counter never wrapped or
 * been reset, from the first calibration on. Starts zeroed. */
typedef struct {
    double ns_per_tick;
    uint64_t mask;
    uint64_t bias; /* added to ticks, gives the low bits of the count */
    bool calibrated;
    int64_t count; /* one moment on both clocks, from the latest calibration */
    uint64_t ns;
    int64_t base_count; /* an early one, from which the rate is measured */
    uint64_t base_ns, base_error_ns;
} gpu_clock;

void ztk_gpu_clock_calibrate(gpu_clock *c, uint64_t ticks, uint64_t earliest_ns, uint64_t latest_ns);
int64_t ztk_gpu_clock_count(const gpu_clock *c, uint64_t time_ns);
uint64_t ztk_gpu_clock_ns(const gpu_clock *c, int64_t count);

/* The time that is so many ticks from another. */
uint64_t ztk_gpu_clock_add(const gpu_clock *c, uint64_t time_ns, int64_t ticks);

/* The counts of a zone's two timestamps, which were taken between those times. False if they cannot have been. */
bool ztk_gpu_clock_read(const gpu_clock *c, const uint64_t ticks[2], uint64_t from_ns, uint64_t to_ns,
                        int64_t counts[2]);

/* ---- gpu_lanes.c ---- */

enum { GPU_LANE_LIMIT = 64, GPU_DEPTH_LIMIT = 64 };

typedef struct {
    int64_t begin, end; /* counts */
    uint64_t submit_ns;
    uint32_t serial, inside;
    uint32_t site;
    event_kind ending;
} gpu_zone;

typedef struct gpu_lane {
    struct gpu_lane *next;
    track_builder builder;
    int64_t last;
    uint64_t
        root_ns; /* all inside an outermost zone is timed from its begin, so that no calibration bends a duration */
    gpu_zone open[GPU_DEPTH_LIMIT];
} gpu_lane;

/* A heap, by key and then by order. */
typedef struct {
    int64_t key;
    uint32_t order;
    uint32_t site;
    union {
        gpu_record record;
        gpu_zone zone;
    };
} gpu_item;

typedef struct {
    gpu_item *items;
    uint32_t count, capacity;
} gpu_heap;

typedef struct gpu_context {
    struct gpu_context *next;
    uint64_t id;
    uint32_t number;
    bool flat;
    gpu_clock clock;
    gpu_zone *slots; /* those that wait have a site */
    uint32_t slot_capacity;
    gpu_heap whole;
    gpu_lane *lanes;
    uint64_t lost[LOSS_CAUSE_COUNT]; /* not yet in the trace */
    size_t name_size;
    char name[GPU_TEXT_LIMIT];
} gpu_context;

void ztk_gpu_describe_lanes(source *s, const gpu_context *c);

/* Zones must come in the order of their begins, or they take more lanes. */
void ztk_gpu_place(source *s, gpu_context *c, const gpu_zone *zone);

/* No zone that is still to be placed begins before that count. */
void ztk_gpu_close_until(const gpu_context *c, int64_t count);
void ztk_gpu_flush_lanes(source *s, gpu_context *c, bool last);

/* The number that a zone's EVENT_GPU_SUBMIT and EVENT_GPU_ORIGIN share. */
static inline uint64_t gpu_tie(uint64_t context, uint32_t serial)
{
    return (context << 32) + serial;
}

#endif
