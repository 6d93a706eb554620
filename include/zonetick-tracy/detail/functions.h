/* The functions of libzonetick-tracy. Those that begin ___tracy_ are Tracy's C API, which programs and language
 * bindings may call. Those that begin ztk_tracy_ are for these headers alone. */
#ifndef ZTK_TRACY_FUNCTIONS_H
#define ZTK_TRACY_FUNCTIONS_H

#include "../../zonetick/detail/at_start.h"
#include "../common/TracyApi.h"

/* NOLINTBEGIN */
#include <stdarg.h>

/* Their DLL exports these, and imports the client's. */
#if defined(ZTK_I_BUILDING_TRACY_DLL)
#define ZTK_I_TRACY_API __declspec(dllexport)
#define ZTK_I_TRACY_EVENT __declspec(dllexport)
#else
#define ZTK_I_TRACY_API ZTK_API
#define ZTK_I_TRACY_EVENT ZTK_I_EVENT
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

/* The halves of a ztk_zone, so `active` is 0 for a zone that is not being recorded. */
typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

typedef struct __tracy_lockable_context_data *TracyCLockCtx;
typedef struct __tracy_shared_lockable_context_data *TracyCSharedLockCtx;

#define ZTK_I_TRACY_PLACE const struct ___tracy_source_location_data *

/* ---- For these headers ---- */

enum { ZTK_I_TRACY_NO_EXIT = 1, ZTK_I_TRACY_ON_DEMAND = 2, ZTK_I_TRACY_MANUAL_LIFETIME = 4 };

typedef struct ztk_tracy_lock {
    ZTK_I_TRACY_PLACE declared;
    ztk_site *renamed; /* or NULL */
} ztk_tracy_lock;

/* Not 0 outside a manual lifetime. */
ZTK_I_TRACY_API extern uint32_t ztk_tracy_stopped;

/* Tells the library how a file was compiled. The port is 0 if none was named. */
ZTK_I_TRACY_API void ztk_tracy_load(unsigned defines, unsigned port);

/* Each gives a site that lasts for good. Neither calls malloc. */
ZTK_I_TRACY_EVENT ztk_site *ztk_tracy_site_of(ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_EVENT ztk_site *ztk_tracy_site_at(uint32_t line, const char *file, size_t file_size, const char *function,
                                              size_t function_size, uint32_t color);

/* Records the caller's stack for its next event at the site, and returns that. */
ZTK_I_TRACY_EVENT ztk_site *ztk_tracy_with_stack(ztk_site *site, int32_t depth);

ZTK_I_TRACY_EVENT void ztk_tracy_zone_format(TracyCZoneCtx zone, int as_name, const char *format, va_list arguments)
    ZTK_I_PRINTF(3, 0);
ZTK_I_TRACY_EVENT void ztk_tracy_lock_step(const ztk_tracy_lock *lock, int step);
ZTK_I_TRACY_EVENT void ztk_tracy_lock_mark(const ztk_tracy_lock *lock, ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_API void ztk_tracy_lock_name(ztk_tracy_lock *lock, const char *name, size_t size);
ZTK_I_TRACY_API uint32_t ztk_tracy_section_enter(const char *format, ...) ZTK_I_PRINTF(1, 2);
ZTK_I_TRACY_API void ztk_tracy_section_leave(uint32_t section);
ZTK_I_TRACY_API void ztk_tracy_program_name(const char *name);

/* The calling thread's handle; and the name of the thread that has a handle, or else the handle in decimal. */
ZTK_I_TRACY_API uint32_t ztk_tracy_thread_handle(void);
ZTK_I_TRACY_API const char *ztk_tracy_thread_name(uint32_t handle);

/* Room for one pointer of the calling thread's, which all modules share: that to its OpenGL context. */
ZTK_I_TRACY_API void *ztk_tracy_thread_pointer(void);

ZTK_I_PART int ztk_i_tracy_on(void)
{
#if defined(__GNUC__)
    return __atomic_load_n(&ztk_active, __ATOMIC_RELAXED) && !__atomic_load_n(&ztk_tracy_stopped, __ATOMIC_RELAXED);
#else
    return *ZTK_I_CAST(volatile uint32_t *, &ztk_active) && !*ZTK_I_CAST(volatile uint32_t *, &ztk_tracy_stopped);
#endif
}

ZTK_I_PART TracyCZoneCtx ztk_i_tracy_context(ztk_zone zone)
{
    TracyCZoneCtx context = {ZTK_I_CAST(uint32_t, zone), ZTK_I_CAST(int32_t, zone >> 32)};
    return context;
}

ZTK_I_PART ztk_zone ztk_i_tracy_zone(TracyCZoneCtx context)
{
    return ZTK_I_CAST(uint64_t, ZTK_I_CAST(uint32_t, context.active)) << 32 | context.id;
}

/* From Tracy's colour, where 0 is none, to a site's. */
#define ZTK_I_TRACY_COLOR(rgb) \
    (ZTK_I_CAST(uint32_t, rgb) != 0 ? ZTK_I_COLOR(ZTK_I_CAST(uint32_t, rgb) & 0xFFFFFFU) : 0U)

/* ---- Lifetime ---- */

ZTK_I_TRACY_API void ___tracy_startup_profiler(void);
ZTK_I_TRACY_API void ___tracy_shutdown_profiler(void);
ZTK_I_TRACY_API int32_t ___tracy_profiler_started(void);
ZTK_I_TRACY_API int32_t ___tracy_connected(void);
ZTK_I_TRACY_API int64_t ___tracy_get_time(void);
ZTK_I_TRACY_API void ___tracy_set_thread_name(const char *name);

/* ---- Zones ---- */

/* The result is good for one zone. */
ZTK_I_TRACY_EVENT uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                                                 const char *function, size_t function_size, uint32_t color);
ZTK_I_TRACY_EVENT uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                                      const char *function, size_t function_size, const char *name,
                                                      size_t name_size, uint32_t color);

#ifndef ZTK_I_TRACY_ZONES_DEFINED_HERE
ZTK_I_TRACY_EVENT TracyCZoneCtx ___tracy_emit_zone_begin(ZTK_I_TRACY_PLACE place, int32_t active);
ZTK_I_TRACY_EVENT TracyCZoneCtx ___tracy_emit_zone_begin_callstack(ZTK_I_TRACY_PLACE place, int32_t depth,
                                                                   int32_t active);
ZTK_I_TRACY_EVENT TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active);
ZTK_I_TRACY_EVENT TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t place, int32_t depth, int32_t active);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_end(TracyCZoneCtx zone);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone, const char *format, ...) ZTK_I_PRINTF(2, 3);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone, const char *format, ...) ZTK_I_PRINTF(2, 3);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color);
ZTK_I_TRACY_EVENT void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);
#endif

/* ---- Frames, plots, messages and fibers ---- */

ZTK_I_TRACY_EVENT void ___tracy_emit_frame_mark(const char *name);
ZTK_I_TRACY_EVENT void ___tracy_emit_frame_mark_start(const char *name);
ZTK_I_TRACY_EVENT void ___tracy_emit_frame_mark_end(const char *name);

ZTK_I_TRACY_EVENT void ___tracy_emit_plot(const char *name, double value);
ZTK_I_TRACY_EVENT void ___tracy_emit_plot_float(const char *name, float value);
ZTK_I_TRACY_EVENT void ___tracy_emit_plot_int(const char *name, int64_t value);
ZTK_I_TRACY_API void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                                               uint32_t color);

ZTK_I_TRACY_EVENT void ___tracy_emit_logString(int8_t severity, int32_t color, int32_t depth, size_t size,
                                               const char *text);
ZTK_I_TRACY_EVENT void ___tracy_emit_logStringL(int8_t severity, int32_t color, int32_t depth, const char *text);
ZTK_I_TRACY_EVENT void ___tracy_emit_message(const char *text, size_t size, int32_t depth);
ZTK_I_TRACY_EVENT void ___tracy_emit_messageL(const char *text, int32_t depth);
ZTK_I_TRACY_EVENT void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth);
ZTK_I_TRACY_EVENT void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth);
ZTK_I_TRACY_API void ___tracy_emit_message_appinfo(const char *text, size_t size);

ZTK_I_TRACY_EVENT void ___tracy_fiber_enter(const char *name);
ZTK_I_TRACY_EVENT void ___tracy_fiber_leave(void);

/* ---- Memory ---- */

/* Otherwise GCC takes a new block to be read, and warns that it has no value yet. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define ZTK_I_TRACY_ADDRESS_ONLY __attribute__((access(none, 1)))
#else
#define ZTK_I_TRACY_ADDRESS_ONLY
#endif

/* Until Tracy 0.13 each of these took a flag, `secure`, last or before the pool's name. The library tells the two forms
 * apart for bindings that have their own declarations, and the macros do so for callers of these. */
#ifndef ZTK_I_TRACY_MEMORY_DEFINED_HERE
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_alloc(const void *pointer, size_t size) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_alloc_callstack(const void *pointer, size_t size,
                                                            int32_t depth) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_alloc_named(const void *pointer, size_t size,
                                                        const char *pool) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_alloc_callstack_named(const void *pointer, size_t size, int32_t depth,
                                                                  const char *pool) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_free(const void *pointer) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_free_callstack(const void *pointer, int32_t depth) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_free_named(const void *pointer, const char *pool) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_free_callstack_named(const void *pointer, int32_t depth,
                                                                 const char *pool) ZTK_I_TRACY_ADDRESS_ONLY;
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_discard(const char *pool);
ZTK_I_TRACY_EVENT void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t depth);

/* Argument lists. Where the pool comes last, the count of arguments picks the form. */
#define ZTK_I_TRACY_1(a, ...) (a)
#define ZTK_I_TRACY_2(a, b, ...) (a, b)
#define ZTK_I_TRACY_3(a, b, c, ...) (a, b, c)
#define ZTK_I_TRACY_OLD_2(a, secure, pool) (a, pool)
#define ZTK_I_TRACY_OLD_3(a, b, secure, pool) (a, b, pool)
#define ZTK_I_TRACY_OLD_4(a, b, c, secure, pool) (a, b, c, pool)
#define ZTK_I_TRACY_ALL(...) (__VA_ARGS__)
#define ZTK_I_TRACY_6TH(a, b, c, d, e, f, ...) f

/* MSVC's traditional preprocessor splits variable arguments only when a macro meets them in a second scan. */
#define ZTK_I_TRACY_APPLY(macro, arguments) macro arguments
#define ZTK_I_TRACY_FIRST(function, count, ...) (function) ZTK_I_TRACY_APPLY(ZTK_I_TRACY_##count, (__VA_ARGS__, 0))
#define ZTK_I_TRACY_FORM(...) ZTK_I_RESCAN(ZTK_I_TRACY_6TH(__VA_ARGS__, ZTK_I_TRACY_ALL, 0))

/* clang-format off */
#define ___tracy_emit_memory_alloc(...) ZTK_I_TRACY_FIRST(___tracy_emit_memory_alloc, 2, __VA_ARGS__)
#define ___tracy_emit_memory_alloc_callstack(...) ZTK_I_TRACY_FIRST(___tracy_emit_memory_alloc_callstack, 3, __VA_ARGS__)
#define ___tracy_emit_memory_free(...) ZTK_I_TRACY_FIRST(___tracy_emit_memory_free, 1, __VA_ARGS__)
#define ___tracy_emit_memory_free_callstack(...) ZTK_I_TRACY_FIRST(___tracy_emit_memory_free_callstack, 2, __VA_ARGS__)
#define ___tracy_emit_memory_discard(...) ZTK_I_TRACY_FIRST(___tracy_emit_memory_discard, 1, __VA_ARGS__)
#define ___tracy_emit_memory_discard_callstack(...) \
    ZTK_I_TRACY_FIRST(___tracy_emit_memory_discard_callstack, 2, __VA_ARGS__)
#define ___tracy_emit_memory_free_named(...) (___tracy_emit_memory_free_named) \
    ZTK_I_TRACY_APPLY(ZTK_I_TRACY_FORM(0, 0, __VA_ARGS__, ZTK_I_TRACY_OLD_2), (__VA_ARGS__))
#define ___tracy_emit_memory_free_callstack_named(...) (___tracy_emit_memory_free_callstack_named) \
    ZTK_I_TRACY_APPLY(ZTK_I_TRACY_FORM(0, __VA_ARGS__, ZTK_I_TRACY_OLD_3), (__VA_ARGS__))
#define ___tracy_emit_memory_alloc_named(...) (___tracy_emit_memory_alloc_named) \
    ZTK_I_TRACY_APPLY(ZTK_I_TRACY_FORM(0, __VA_ARGS__, ZTK_I_TRACY_OLD_3), (__VA_ARGS__))
#define ___tracy_emit_memory_alloc_callstack_named(...) (___tracy_emit_memory_alloc_callstack_named) \
    ZTK_I_TRACY_APPLY(ZTK_I_TRACY_FORM(__VA_ARGS__, ZTK_I_TRACY_OLD_4), (__VA_ARGS__))
/* clang-format on */
#endif

/* ---- Locks ---- */

ZTK_I_TRACY_API TracyCLockCtx ___tracy_announce_lockable_ctx(ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_API void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock);
ZTK_I_TRACY_EVENT int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t obtained);
ZTK_I_TRACY_EVENT void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_API void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t size);

ZTK_I_TRACY_API TracyCSharedLockCtx ___tracy_announce_shared_lockable_ctx(ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_API void ___tracy_terminate_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT int32_t ___tracy_before_lock_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_lock_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_unlock_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_try_lock_shared_lockable_ctx(TracyCSharedLockCtx lock, int32_t obtained);
ZTK_I_TRACY_EVENT int32_t ___tracy_before_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_unlock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
ZTK_I_TRACY_EVENT void ___tracy_after_try_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock, int32_t obtained);
ZTK_I_TRACY_EVENT void ___tracy_mark_shared_lockable_ctx(TracyCSharedLockCtx lock, ZTK_I_TRACY_PLACE place);
ZTK_I_TRACY_API void ___tracy_custom_name_shared_lockable_ctx(TracyCSharedLockCtx lock, const char *name, size_t size);

/* ---- These do nothing ---- */

ZTK_I_TRACY_API void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset,
                                               int32_t flip);
ZTK_I_TRACY_API int ___tracy_begin_sampling_profiling(void);
ZTK_I_TRACY_API void ___tracy_end_sampling_profiling(void);
ZTK_I_TRACY_API int ___tracy_begin_sampling_profiler(void); /* their names in 0.13 */
ZTK_I_TRACY_API void ___tracy_end_sampling_profiler(void);

/* The shared library starts before the program's constructors, and by this it knows not to listen yet. */
#if defined(TRACY_ENABLE) && defined(TRACY_MANUAL_LIFETIME) && defined(__ELF__)
__attribute__((weak, visibility("default"))) extern const char ztk_i_tracy_starts_by_hand;
const char ztk_i_tracy_starts_by_hand = 1;
#endif

#ifdef __cplusplus
}
#endif

/* Tracy compiles these defines into its client. Here the library is built already, so each file hands them over. They
 * are in the function's name too, since MSVC's linker keeps one function of each name. */
#ifdef TRACY_ENABLE
#ifdef TRACY_NO_EXIT
#define ZTK_I_TRACY_HAS_NO_EXIT 1
#else
#define ZTK_I_TRACY_HAS_NO_EXIT 0
#endif
#ifdef TRACY_ON_DEMAND
#define ZTK_I_TRACY_HAS_ON_DEMAND 1
#else
#define ZTK_I_TRACY_HAS_ON_DEMAND 0
#endif
#ifdef TRACY_MANUAL_LIFETIME
#define ZTK_I_TRACY_HAS_MANUAL_LIFETIME 1
#else
#define ZTK_I_TRACY_HAS_MANUAL_LIFETIME 0
#endif
#ifdef TRACY_PORT
#define ZTK_I_TRACY_LOAD ztk_i_tracy_load_with_port_
#define ZTK_I_TRACY_PORT TRACY_PORT
#else
#define ZTK_I_TRACY_LOAD ztk_i_tracy_load_
#define ZTK_I_TRACY_PORT 0
#endif
ZTK_I_AT_START(ZTK_I_JOIN(ZTK_I_JOIN(ZTK_I_TRACY_LOAD, ZTK_I_TRACY_HAS_NO_EXIT),
                          ZTK_I_JOIN(ZTK_I_TRACY_HAS_ON_DEMAND, ZTK_I_TRACY_HAS_MANUAL_LIFETIME)))
{
    ztk_tracy_load(ZTK_I_TRACY_HAS_NO_EXIT * ZTK_I_TRACY_NO_EXIT + ZTK_I_TRACY_HAS_ON_DEMAND * ZTK_I_TRACY_ON_DEMAND +
                       ZTK_I_TRACY_HAS_MANUAL_LIFETIME * ZTK_I_TRACY_MANUAL_LIFETIME,
                   ZTK_I_TRACY_PORT);
}
#endif

/* NOLINTEND */

#endif
