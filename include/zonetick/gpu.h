/* Zones of work that a device times with a counter of its own. <zonetick/opengl.h>, <zonetick/vulkan.h> and
 * <zonetick/opencl.h> are built on these calls alone, and so can a header for any other API be.
 *
 * A context stands for one queue, and is a track in the trace. It hands out the numbers of queries: the caller has the
 * device store a timestamp under each, and later passes that on. Every call takes a null context, and then does
 * nothing. Any thread may make any call, but one zone is for one thread at a time; none is for a signal handler.
 *
 * With the switch off, no context is ever made, and nothing needs the library. */
#ifndef ZTK_GPU_H
#define ZTK_GPU_H

#include "../zonetick.h" /* IWYU pragma: export */
#include "detail/inline.h"

/* NOLINTBEGIN: this header is both C and C++. */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ztk_gpu ztk_gpu;

#define ZTK_GPU_NONE UINT32_MAX /* no query */
#define ZTK_GPU_DEFAULT_ZONES 4096u
#define ZTK_GPU_MOST_ZONES 65536u

/* Flags of a context. */
#define ZTK_GPU_FLAT 1u /* no zone is inside another: those that overlap ran side by side */
#define ZTK_GPU_KEEP_QUERIES \
    2u /* a resolved zone keeps its queries until ztk_gpu_release, so that they can be reset \
        */

/* Start from ZTK_GPU_OPTIONS_INIT. Strings are copied. */
typedef struct ztk_gpu_options {
    size_t size;           /* sizeof(ztk_gpu_options), so that the struct can grow */
    const char *name;      /* of the track */
    const char *note;      /* NULL, or a sentence for `zonetick info` */
    double ns_per_tick;    /* as the driver states it; calibration corrects it */
    uint32_t counter_bits; /* after which the counter wraps */
    uint32_t zones;        /* how many can wait for their timestamps; 0 if the device has none, and is only noted */
    uint32_t flags;
} ztk_gpu_options;

#define ZTK_GPU_OPTIONS_INIT {sizeof(ztk_gpu_options), ZTK_I_NULL, ZTK_I_NULL, 1.0, 64, ZTK_GPU_DEFAULT_ZONES, 0}

#if ZTK_I_WORKS
#define ZTK_I_GPU_CALL(declaration, when_off) ZTK_API declaration ZTK_I_NOEXCEPT;
#else
#define ZTK_I_GPU_CALL(declaration, when_off) \
    ZTK_I_INLINE declaration \
    { \
        when_off \
    }
#endif

/* clang-format off */

/* It outlives recordings, and may be made before one. NULL if an option is out of range, or memory has run out. */
ZTK_I_GPU_CALL(ztk_gpu *ztk_gpu_create(const ztk_gpu_options *options), (void)options; return ZTK_I_NULL;)

/* Zones that still wait are recorded as unfinished. */
ZTK_I_GPU_CALL(void ztk_gpu_destroy(ztk_gpu *gpu), (void)gpu;)

ZTK_I_GPU_CALL(void ztk_gpu_rename(ztk_gpu *gpu, const char *text, size_t size), (void)gpu; (void)text; (void)size;)

/* Nanoseconds of the clock that traces are in: CLOCK_MONOTONIC, where there is one. */
ZTK_I_GPU_CALL(uint64_t ztk_gpu_now(void), return 0;)

/* The counter read `ticks` at some moment between two values of ztk_gpu_now. Call it before the first zone is resolved,
 * and again for drift. The last reading is kept for a recording that starts later. */
ZTK_I_GPU_CALL(void ztk_gpu_calibrate(ztk_gpu *gpu, uint64_t ticks, uint64_t earliest_ns, uint64_t latest_ns),
               (void)gpu; (void)ticks; (void)earliest_ns; (void)latest_ns;)

/* Whether a recording runs, and the last calibration is more than a tenth of a second old. */
ZTK_I_GPU_CALL(int ztk_gpu_wants_calibration(ztk_gpu *gpu), (void)gpu; return 0;)

/* Call it before the work is issued. Returns the query for the zone's begin, an even number below twice `zones`, which
 * also stands for the zone. ZTK_GPU_NONE if nothing is being recorded, or if no query is free: that is counted.
 * With a `name` of NULL the zone has that of its site. */
ZTK_I_GPU_CALL(uint32_t ztk_gpu_begin(ztk_gpu *gpu, ztk_site *site, const char *name, size_t size),
               (void)gpu; (void)site; (void)name; (void)size; return ZTK_GPU_NONE;)

/* Returns the query for the zone's end, which is the next number; ZTK_GPU_NONE for ZTK_GPU_NONE. The zone can be
 * collected from then on, so where another thread does that, issue the query first. */
ZTK_I_GPU_CALL(uint32_t ztk_gpu_end(ztk_gpu *gpu, uint32_t zone), (void)gpu; (void)zone; return ZTK_GPU_NONE;)

/* The next zone that has ended and still has its queries; start from ZTK_GPU_NONE, which is also the end. */
ZTK_I_GPU_CALL(uint32_t ztk_gpu_next(ztk_gpu *gpu, uint32_t after), (void)gpu; (void)after; return ZTK_GPU_NONE;)

/* Gives a query's timestamp, in any order. With both of them an ended zone is recorded, and its queries are free. */
ZTK_I_GPU_CALL(void ztk_gpu_resolve(ztk_gpu *gpu, uint32_t query, uint64_t ticks), (void)gpu; (void)query; (void)ticks;)

/* Frees a zone's queries. If it was not resolved, as when its work was never submitted, it is unfinished. */
ZTK_I_GPU_CALL(void ztk_gpu_release(ztk_gpu *gpu, uint32_t zone), (void)gpu; (void)zone;)

/* The counter has been disturbed: all zones that are not yet resolved are unreliable. Calibrate again afterwards. */
ZTK_I_GPU_CALL(void ztk_gpu_disjoint(ztk_gpu *gpu), (void)gpu;)

/* clang-format on */

#ifdef __cplusplus
}
#endif

/* Declares `zone`, a uint32_t for ztk_gpu_end, and begins it. These are declarations. */
#define ZTK_GPU_BEGIN(zone, gpu, name) ZTK_I_GPU_BEGIN(ZTK_I_UNIQUE, zone, gpu, ZTK_I_NAME(name), 0)
#define ZTK_GPU_BEGIN_COLOR(zone, gpu, name, rgb) \
    ZTK_I_GPU_BEGIN(ZTK_I_UNIQUE, zone, gpu, ZTK_I_NAME(name), ZTK_I_COLOR(rgb))

/* ---- For the headers of the APIs ---- */

#define ZTK_I_LIST(...) __VA_ARGS__

#if ZTK_ENABLED

#define ZTK_I_GPU_BEGIN(id, zone, gpu, name, color) \
    ZTK_I_SITE(id, name, color); \
    uint32_t zone = ZTK_I_ACTIVE() ? ztk_gpu_begin(gpu, ZTK_I_SITE_OF(id), ZTK_I_NULL, 0) : ZTK_GPU_NONE

/* An API has the type API_zone, and the functions API_begin, API_end and API_no_zone. The arguments of
 * the first are `place`, in parentheses, and then a site, a name and its size. */
#define ZTK_I_GPU_OPEN(id, api, place, ...) \
    (ZTK_I_ACTIVE() ? api##_begin(ZTK_I_LIST place, ZTK_I_SITE_OF(id), __VA_ARGS__) : api##_no_zone())
#define ZTK_I_GPU_HANDLE(id, api, handle, place, name, color) \
    ZTK_I_SITE(id, name, color); \
    api##_zone handle = ZTK_I_GPU_OPEN(id, api, place, ZTK_I_NULL, 0)
#define ZTK_I_GPU_CLOSE(api, handle) api##_end(&(handle))

#ifdef __cplusplus
#define ZTK_I_GPU_SCOPE(id, api, place, name, color, ...) \
    ZTK_I_SITE(id, name, color); \
    struct ZTK_I_JOIN(id, _scope) { \
        api##_zone zone; \
        ~ZTK_I_JOIN(id, _scope)() \
        { \
            api##_end(&zone); \
        } \
    } id = {ZTK_I_GPU_OPEN(id, api, place, __VA_ARGS__)}
#elif !defined(__GNUC__) && !defined(__clang__)
#define ZTK_I_GPU_SCOPE(id, ...) char id = this_c_compiler_cannot_end_a_zone_with_its_scope_use_the_BEGIN_and_END_macros
#else
#define ZTK_I_GPU_SCOPE(id, api, place, name, color, ...) \
    ZTK_I_SITE(id, name, color); \
    api##_zone id __attribute__((cleanup(api##_end), unused)) = ZTK_I_GPU_OPEN(id, api, place, __VA_ARGS__)
#endif

#else

#define ZTK_I_GPU_BEGIN(id, zone, gpu, name, color) \
    const uint32_t zone = \
        sizeof(name) + sizeof(color) + sizeof((gpu) == ZTK_I_NULL) + ZTK_I_AGREED > 0 ? ZTK_GPU_NONE : 0
#define ZTK_I_GPU_CHECK(api, place, ...) (sizeof(api##_begin(ZTK_I_LIST place, ZTK_I_NULL, __VA_ARGS__)) + ZTK_I_AGREED)
#define ZTK_I_GPU_HANDLE(id, api, handle, place, name, color) \
    enum { handle = sizeof(color) + ZTK_I_GPU_CHECK(api, place, name, 0) }
#define ZTK_I_GPU_CLOSE(api, handle) ((void)(handle))
#define ZTK_I_GPU_SCOPE(id, api, place, name, color, ...) \
    ZTK_I_UNUSED typedef char id[sizeof(name) + sizeof(color) + ZTK_I_GPU_CHECK(api, place, __VA_ARGS__)]

#endif

/* NOLINTEND */

#endif
