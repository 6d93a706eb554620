/* GPU zones whose contexts and queries the caller numbers. */
#include "bindings/tracy.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <zonetick-tracy/detail/gpu_functions.h>
#include <zonetick/gpu.h>

enum { OPEN_ZONE_LIMIT = 4096 };

/* The caller has read the counter just before it says so. This is how long before it is taken to have been, at most. */
enum { READING_AGE_NS = 20000 };

/* A zone that has begun and not ended. It is one word, so that threads share them without a lock. */
typedef struct {
    _Alignas(8) uint32_t serial;
    uint16_t thread; /* 0 for no zone */
    uint16_t zone;   /* UINT16_MAX if it is not being recorded */
} open_zone;

typedef struct {
    ztk_gpu *gpu;
    _Atomic uint32_t queries[UINT16_MAX + 1]; /* for each of the caller's, one more than ours; or 0 */
    _Atomic uint32_t serial, most_open, past_limit;
    _Atomic open_zone open[OPEN_ZONE_LIMIT];
} gpu_context;

/* One that is replaced is never freed, since another thread may be using it. */
static gpu_context *_Atomic contexts[UINT8_MAX + 1];

static ztk_gpu *gpu_of(uint8_t number)
{
    const gpu_context *context = contexts[number];
    return context ? context->gpu : NULL;
}

static void calibrate(ztk_gpu *gpu, int64_t ticks)
{
    uint64_t now_ns = ztk_gpu_now();
    ztk_gpu_calibrate(gpu, (uint64_t)ticks, now_ns - READING_AGE_NS, now_ns);
}

static void make_context(uint8_t number, int64_t ticks, float ns_per_tick)
{
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    options.name = "GPU";
    options.zones = (UINT16_MAX + 1) / 2;
    if (ns_per_tick > 0) {
        options.ns_per_tick = (double)ns_per_tick;
    } else {
        options.zones = 0;
        options.note = "The context was given no period for its counter, so there are no GPU zones.";
    }
    gpu_context *context = calloc(1, sizeof *context);
    if (context) {
        context->gpu = ztk_gpu_create(&options);
        calibrate(context->gpu, ticks);
    }
    contexts[number] = context;
}

/* A zone whose query is given out again before its timestamp has come stays unfinished. */
static void pair_query(gpu_context *context, uint16_t theirs, uint32_t ours)
{
    context->queries[theirs] = ours + 1;
}

static uint16_t own_thread(void)
{
    return (uint16_t)(ztk_tracy_thread_number() % UINT16_MAX + 1);
}

static bool add_open(gpu_context *context, uint32_t zone)
{
    open_zone added = {++context->serial, own_thread(), (uint16_t)zone};
    for (uint32_t i = 0; i < OPEN_ZONE_LIMIT; i++) {
        open_zone found = context->open[i];
        if (found.thread != 0 || !atomic_compare_exchange_strong(&context->open[i], &found, added))
            continue;
        uint32_t most = context->most_open;
        while (most <= i && !atomic_compare_exchange_weak(&context->most_open, &most, i + 1)) {
        }
        return true;
    }
    return false;
}

static void begin_gpu_zone(uint8_t number, uint16_t query, tracy_made_place at)
{
    gpu_context *context = contexts[number];
    if (!context)
        return;
    uint32_t zone = at.site ? ztk_gpu_begin(context->gpu, at.site, at.name, at.name_size) : ZTK_GPU_NONE;
    if (!add_open(context, zone)) {
        context->past_limit++;
        ztk_gpu_release(context->gpu, zone);
        zone = ZTK_GPU_NONE;
    }
    pair_query(context, query, zone);
}

/* NOLINTBEGIN(performance-no-int-to-ptr): Tracy's API has places as numbers */
static void begin_at_place(uint8_t number, uint16_t query, uint64_t place)
{
    ztk_site *site = ztk_i_tracy_on() ? ztk_tracy_site_of((const tracy_place *)(uintptr_t)place) : NULL;
    begin_gpu_zone(number, query, (tracy_made_place){site, 0, NULL});
}
/* NOLINTEND(performance-no-int-to-ptr) */

static void begin_at_made_place(uint8_t number, uint16_t query, uint64_t place)
{
    begin_gpu_zone(number, query, ztk_tracy_open_place(place));
    ztk_tracy_free_place(place);
}

/* An end names no zone. It is of the thread's own innermost; if the thread has none open, of the context's. */
static bool ends_before(open_zone a, open_zone b, uint16_t thread)
{
    if (a.thread == 0 || b.thread == 0)
        return a.thread != 0;
    if ((a.thread == thread) != (b.thread == thread))
        return a.thread == thread;
    return (int32_t)(a.serial - b.serial) > 0;
}

static uint32_t take_innermost(gpu_context *context)
{
    for (uint32_t past = context->past_limit; past > 0;) {
        if (atomic_compare_exchange_weak(&context->past_limit, &past, past - 1))
            return ZTK_GPU_NONE;
    }
    uint16_t thread = own_thread();
    for (;;) {
        open_zone innermost = {0};
        uint32_t place = 0;
        for (uint32_t i = 0; i < context->most_open; i++) {
            open_zone each = context->open[i];
            if (ends_before(each, innermost, thread)) {
                innermost = each;
                place = i;
            }
        }
        if (innermost.thread == 0)
            return ZTK_GPU_NONE;
        if (atomic_compare_exchange_strong(&context->open[place], &innermost, ((open_zone){0})))
            return innermost.zone == UINT16_MAX ? ZTK_GPU_NONE : innermost.zone;
    }
}

static void end_gpu_zone(uint8_t number, uint16_t query)
{
    gpu_context *context = contexts[number];
    if (context)
        pair_query(context, query, ztk_gpu_end(context->gpu, take_innermost(context)));
}

static void resolve(uint8_t number, uint16_t query, int64_t ticks)
{
    gpu_context *context = contexts[number];
    uint32_t ours = context ? atomic_exchange(&context->queries[query], 0) : 0;
    if (ours != 0)
        ztk_gpu_resolve(context->gpu, ours - 1, (uint64_t)ticks);
}

/* The serial form of each is for calls that come from several threads, which here any may. */
#define GPU_FUNCTION(name, type, deed) \
    void ___tracy_emit_gpu_##name(struct ___tracy_gpu_##type##_data data) \
    { \
        deed; \
    } \
    void ___tracy_emit_gpu_##name##_serial(struct ___tracy_gpu_##type##_data data) \
    { \
        deed; \
    }

GPU_FUNCTION(new_context, new_context, make_context(data.context, data.gpuTime, data.period))
GPU_FUNCTION(context_name, context_name, ztk_gpu_rename(gpu_of(data.context), data.name, data.len))
GPU_FUNCTION(calibration, calibration, calibrate(gpu_of(data.context), data.gpuTime))
GPU_FUNCTION(time_sync, time_sync, calibrate(gpu_of(data.context), data.gpuTime))
GPU_FUNCTION(zone_begin, zone_begin, begin_at_place(data.context, data.queryId, data.srcloc))
GPU_FUNCTION(zone_begin_callstack, zone_begin_callstack, begin_at_place(data.context, data.queryId, data.srcloc))
GPU_FUNCTION(zone_begin_alloc, zone_begin, begin_at_made_place(data.context, data.queryId, data.srcloc))
GPU_FUNCTION(zone_begin_alloc_callstack, zone_begin_callstack,
             begin_at_made_place(data.context, data.queryId, data.srcloc))
GPU_FUNCTION(zone_end, zone_end, end_gpu_zone(data.context, data.queryId))
GPU_FUNCTION(time, time, resolve(data.context, data.queryId, data.gpuTime))
