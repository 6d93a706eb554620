/* zonetick: mark zones, frames, plots, messages, locks and memory in C99 or C++11 and later.
 *
 * Everything here is off unless ZONETICK_ENABLE is defined, and not as 0. Off needs no library and leaves no code and
 * no data. On, the program stays idle until `zonetick record`, a ZONETICK_* variable or ztk_start asks for a recording.
 * Arguments are evaluated only while a recording runs, except where they must be kept for a later one: a thread's
 * name, a fiber's id, and information about the application.
 *
 * A name, key, pool or reason is a string literal, or another constant such as __func__. Text given as `text, size` is
 * copied, up to ZTK_TEXT_LIMIT bytes; with <zonetick.hpp> a std::string_view may stand for both. Ids are uint64_t.
 * Every macro may be used from any thread, and all but ZTK_THREAD_NAME and those that format from a signal handler. */
#ifndef ZTK_ZONETICK_H
#define ZTK_ZONETICK_H

/* C89 has neither `inline` nor variadic macros. gcc and clang allow the second in a system header. */
#if defined(__GNUC__) && !defined(__cplusplus) && !(defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L)
#pragma GCC system_header
#endif

#include "zonetick/colors.h"      /* IWYU pragma: export */
#include "zonetick/counters.h"    /* IWYU pragma: export */
#include "zonetick/detail/core.h" /* IWYU pragma: export */
#include "zonetick/detail/one_switch.h"
#include "zonetick/meter.h"       /* IWYU pragma: export */
#include "zonetick/stacks.h"      /* IWYU pragma: export */
#include "zonetick/tracepoints.h" /* IWYU pragma: export */

#if ZTK_ENABLED
#include "zonetick/detail/on.h" /* IWYU pragma: export */
#else
#include "zonetick/detail/off.h" /* IWYU pragma: export */
#endif

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#define ZTK_VERSION_MAJOR 0
#define ZTK_VERSION_MINOR 2
#define ZTK_VERSION_PATCH 0

/* Longer text is cut, marked, and listed by `zonetick info`. */
#define ZTK_TEXT_LIMIT 4000

/* ---- Zones. These are declarations, and stand only where one may. ---- */

/* A zone from here to the end of the scope. A colour is a constant: 0xRRGGBB or a ZTK_COLOR_ name. */
#define ZTK_ZONE(name) ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NAME(name), 0)
#define ZTK_ZONE_COLOR(name, rgb) ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NAME(name), ZTK_I_COLOR(rgb))

/* The same, named after the function. */
#define ZTK_FUNCTION() ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NULL, 0)
#define ZTK_FUNCTION_COLOR(rgb) ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NULL, ZTK_I_COLOR(rgb))

/* The same, named at run time. */
#define ZTK_ZONE_DYNAMIC(...) ZTK_I_ZONE_DYNAMIC(ZTK_I_UNIQUE, 0, __VA_ARGS__) /* (text, size) */
#define ZTK_ZONE_DYNAMIC_COLOR(text, size, rgb) ZTK_I_ZONE_DYNAMIC(ZTK_I_UNIQUE, ZTK_I_COLOR(rgb), text, size)

/* Declares `handle` and begins a zone, which ZTK_END(handle) ends while `handle` is still in scope. */
#define ZTK_BEGIN(handle, name) ZTK_I_BEGIN(ZTK_I_UNIQUE, handle, ZTK_I_NAME(name), 0)
#define ZTK_BEGIN_COLOR(handle, name, rgb) ZTK_I_BEGIN(ZTK_I_UNIQUE, handle, ZTK_I_NAME(name), ZTK_I_COLOR(rgb))

/* ---- All that follow are single statements, safe under an unbraced `if`. ---- */

#define ZTK_END(handle) ZTK_I_END(handle)

/* Attach to the calling thread's innermost open zone. Empty text attaches nothing. Integers stay exact. */
#define ZTK_TEXT(...) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_zone_text, __VA_ARGS__) /* (text, size) */
#define ZTK_TEXTF(...) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_zone_textf, __VA_ARGS__)
#define ZTK_VALUE(key, number) ZTK_I_VALUE(ZTK_I_NAME(key), number)

/* Ties the innermost zone to all others with that request id, in any thread or process. */
#define ZTK_LINK(id) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_link, id)
#define ZTK_LINK_TEXT(...) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_link_text, __VA_ARGS__) /* (text, size) */

/* A span may overlap others, and end on another thread. Its name and id together tell it from the rest. */
#define ZTK_SPAN_BEGIN(name, id) ZTK_I_EMIT(ZTK_I_NAME(name), 0, ztk_span_begin, id)
#define ZTK_SPAN_END(name, id) ZTK_I_EMIT(ZTK_I_NAME(name), 0, ztk_span_end, id)

/* Zones between these belong to the fiber, and may stay open from one of its runs to the next, on any thread. Leave
 * before another thread can resume it. Entering one fiber leaves another. The id is evaluated whenever the switch is
 * on. */
#define ZTK_FIBER_ENTER(id, name) ZTK_I_ALWAYS(ZTK_I_NAME(name), ztk_fiber_enter, id)
#define ZTK_FIBER_LEAVE() ZTK_I_CALL_BARE(ztk_fiber_leave)

/* Ends a frame and begins the next. The time before the first mark is start-up, and no frame. */
#define ZTK_FRAME() ZTK_I_MARK("frame", 0, ztk_frame)
#define ZTK_FRAME_NAMED(name) ZTK_I_MARK(ZTK_I_NAME(name), 0, ztk_frame)

/* For frames that have time between them. Those of one name do not overlap. */
#define ZTK_FRAME_BEGIN(name) ZTK_I_MARK(ZTK_I_NAME(name), 0, ztk_frame_begin)
#define ZTK_FRAME_END(name) ZTK_I_MARK(ZTK_I_NAME(name), 0, ztk_frame_end)

/* One point of a series, kept as a double. The style is a constant: a unit, and perhaps `| ZTK_PLOT_STEPS`. */
#define ZTK_PLOT(name, value) ZTK_I_EMIT(ZTK_I_NAME(name), 0, ztk_plot, ZTK_I_CAST(double, value))
#define ZTK_PLOT_AS(name, value, style, rgb) \
    ZTK_I_EMIT(ZTK_I_NAME(name), ZTK_I_STYLE(style, rgb), ztk_plot, ZTK_I_CAST(double, value))

/* The same, named at run time. */
#define ZTK_PLOT_DYNAMIC(text, size, value) ZTK_PLOT_DYNAMIC_AS(text, size, value, ZTK_UNIT_NUMBER, ZTK_NO_COLOR)
#define ZTK_PLOT_DYNAMIC_AS(text, size, value, style, rgb) \
    ZTK_I_EMIT(ZTK_I_NULL, ZTK_I_STYLE(style, rgb), ztk_i_named_plot, ZTK_I_CAST(double, value), text, size)

#define ZTK_UNIT_NUMBER 0
#define ZTK_UNIT_BYTES 1
#define ZTK_UNIT_PERCENT 2
#define ZTK_UNIT_NANOSECONDS 3
#define ZTK_PLOT_STEPS 8 /* a value holds until the next, rather than sloping to it */
#define ZTK_NO_COLOR 0x1000000

/* A line in the log. The severity is a constant; without one it is ZTK_SEVERITY_INFO. */
#define ZTK_MESSAGE(...) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_message, __VA_ARGS__) /* (text, size) */
#define ZTK_MESSAGE_LITERAL(text) ZTK_I_MARK(ZTK_I_NAME(text), 0, ztk_message_literal)
#define ZTK_MESSAGEF(...) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_messagef, __VA_ARGS__)
#define ZTK_MESSAGE_AS(severity, rgb, ...) ZTK_I_EMIT(ZTK_I_NULL, ZTK_I_STYLE(severity, rgb), ztk_message, __VA_ARGS__)
#define ZTK_MESSAGEF_AS(severity, rgb, ...) \
    ZTK_I_EMIT(ZTK_I_NULL, ZTK_I_STYLE(severity, rgb), ztk_messagef, __VA_ARGS__)

#define ZTK_SEVERITY_INFO 0
#define ZTK_SEVERITY_TRACE 1
#define ZTK_SEVERITY_DEBUG 2
#define ZTK_SEVERITY_WARNING 3
#define ZTK_SEVERITY_ERROR 4
#define ZTK_SEVERITY_FATAL 5

/* A line about the application, such as its version, for this and every later recording. All lines share one text
 * limit. */
#define ZTK_APP_INFO(...) ZTK_I_CALL(ztk_app_info, __VA_ARGS__) /* (text, size) */

/* Memory. Mark an allocation after it is obtained, and a free before it is released. A null pointer marks nothing. */
#define ZTK_ALLOC(pointer, size) ZTK_ALLOC_NAMED(pointer, size, "default")
#define ZTK_FREE(pointer) ZTK_FREE_NAMED(pointer, "default")
#define ZTK_ALLOC_NAMED(pointer, size, pool) ZTK_I_EMIT(ZTK_I_NAME(pool), 0, ztk_alloc, ZTK_I_ADDRESS(pointer), size)
#define ZTK_FREE_NAMED(pointer, pool) ZTK_I_EMIT(ZTK_I_NAME(pool), 0, ztk_free, ZTK_I_ADDRESS(pointer))

/* Before and after a realloc, with the old pointer and then its result. If it failed, the old block lives on. */
#define ZTK_REALLOC_BEGIN(pointer) ZTK_REALLOC_BEGIN_NAMED(pointer, "default")
#define ZTK_REALLOC_END(pointer, size) ZTK_REALLOC_END_NAMED(pointer, size, "default")
#define ZTK_REALLOC_BEGIN_NAMED(pointer, pool) \
    ZTK_I_EMIT(ZTK_I_NAME(pool), 0, ztk_realloc_begin, ZTK_I_ADDRESS(pointer))
#define ZTK_REALLOC_END_NAMED(pointer, size, pool) \
    ZTK_I_EMIT(ZTK_I_NAME(pool), 0, ztk_realloc_end, ZTK_I_ADDRESS(pointer), size)

/* Frees all that is live in a pool, as when an arena is reset. */
#define ZTK_DISCARD(pool) ZTK_I_MARK(ZTK_I_NAME(pool), 0, ztk_discard)

/* Hooks for a lock of your own, which its address identifies. <zonetick.hpp> and <zonetick/pthread.h> have them built
 * in. WAITING is for when it has been found taken; then comes OBTAINED once it is held, or GAVE_UP. */
#define ZTK_LOCK_WAITING(lock, name) ZTK_I_LOCK_STEP(lock, name, ZTK_I_LOCK_WAIT)
#define ZTK_LOCK_OBTAINED(lock, name) ZTK_I_LOCK_STEP(lock, name, ZTK_I_LOCK_OBTAIN)
#define ZTK_LOCK_OBTAINED_SHARED(lock, name) ZTK_I_LOCK_STEP(lock, name, ZTK_I_LOCK_OBTAIN_SHARED)
#define ZTK_LOCK_GAVE_UP(lock, name) ZTK_I_LOCK_STEP(lock, name, ZTK_I_LOCK_GIVE_UP)
#define ZTK_LOCK_RELEASING(lock, name) ZTK_I_LOCK_STEP(lock, name, ZTK_I_LOCK_RELEASE)

/* The same, named at run time. */
#define ZTK_LOCK_WAITING_DYNAMIC(lock, text, size) ZTK_I_LOCK_STEP_DYNAMIC(lock, ZTK_I_LOCK_WAIT, text, size)
#define ZTK_LOCK_OBTAINED_DYNAMIC(lock, text, size) ZTK_I_LOCK_STEP_DYNAMIC(lock, ZTK_I_LOCK_OBTAIN, text, size)
#define ZTK_LOCK_OBTAINED_SHARED_DYNAMIC(lock, text, size) \
    ZTK_I_LOCK_STEP_DYNAMIC(lock, ZTK_I_LOCK_OBTAIN_SHARED, text, size)
#define ZTK_LOCK_GAVE_UP_DYNAMIC(lock, text, size) ZTK_I_LOCK_STEP_DYNAMIC(lock, ZTK_I_LOCK_GIVE_UP, text, size)
#define ZTK_LOCK_RELEASING_DYNAMIC(lock, text, size) ZTK_I_LOCK_STEP_DYNAMIC(lock, ZTK_I_LOCK_RELEASE, text, size)

/* Records that the lock, which the calling thread holds, is held here. */
#define ZTK_LOCK_MARK(variable) ZTK_I_EMIT(ZTK_I_NULL, 0, ztk_lock_step, ZTK_I_ADDRESS(&(variable)), ZTK_I_LOCK_MARK)

/* Names the calling thread, in traces and to the system. The name is copied, and kept for later recordings. */
#define ZTK_THREAD_NAME(c_string) ZTK_I_CALL(ztk_thread_name, c_string)

/* Has `zonetick record --keep` save its history. Any other recording notes the reason in its log. */
#define ZTK_SNAPSHOT(reason) ZTK_I_MARK(ZTK_I_NAME(reason), 0, ztk_snapshot)

/* ---- Recording from code ---- */

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ztk_status {
    ZTK_OK = 0,
    ZTK_ERROR_DISABLED = 1, /* built without ZONETICK_ENABLE */
    ZTK_ERROR_OPTIONS = 2,  /* the options ask for nothing, for two things, or for something impossible */
    ZTK_ERROR_BUSY = 3,     /* ztk_start: a recording is set up already */
    ZTK_ERROR_IDLE = 4,     /* ztk_stop: this program started no recording */
    ZTK_ERROR_SYSTEM = 5    /* the system refused a file, a port, memory or a thread; standard error has the cause */
} ztk_status;

typedef enum ztk_when_full {
    ZTK_WHEN_FULL_DEFAULT = 0, /* wait for a file or a fast capture, and otherwise drop */
    ZTK_WHEN_FULL_WAIT = 1,
    ZTK_WHEN_FULL_DROP = 2
} ztk_when_full;

/* Start from ZTK_OPTIONS_INIT and set either `output` or `listen`. Strings are copied. */
typedef struct ztk_options {
    size_t size;                    /* sizeof(ztk_options), so that the struct can grow */
    const char *output;             /* as ZONETICK_OUTPUT: a file to write; %p is the process id */
    const char *listen;             /* as ZONETICK_LISTEN: [HOST:]PORT for `zonetick capture` */
    const char *token;              /* as ZONETICK_TOKEN */
    double connect_timeout_seconds; /* as ZONETICK_CONNECT_TIMEOUT */
    size_t pool_bytes;              /* as ZONETICK_POOL_SIZE; the process's first recording fixes it */
    ztk_when_full when_full;        /* as ZONETICK_WHEN_FULL */
    const char *tracepoints;        /* as ZONETICK_TRACEPOINTS: patterns of those to enable; NULL for all */
} ztk_options;

#define ZTK_OPTIONS_INIT \
    {sizeof(ztk_options), ZTK_I_NULL, ZTK_I_NULL, ZTK_I_NULL, 0.0, 0, ZTK_WHEN_FULL_DEFAULT, ZTK_I_NULL}

#if ZTK_ENABLED

ZTK_API ztk_status ztk_start(const ztk_options *options);

/* Ends what ztk_start, ZONETICK_OUTPUT or ZONETICK_LISTEN began, and returns once the trace is whole.
 * Returns ZTK_ERROR_SYSTEM if it could not all be written. Exit does the same. */
ZTK_API ztk_status ztk_stop(void);

/* Whether events are being recorded at this moment. */
ZTK_API int ztk_is_recording(void);

/* On macOS files are initialised in the order of linking. This has the client outlast the file's static objects. */
#if defined(__APPLE__) && defined(__cplusplus)
ZTK_I_UNUSED static const int ztk_i_started = ztk_is_recording();
#endif

#else

ZTK_I_INLINE ztk_status ztk_start(const ztk_options *options)
{
    (void)options;
    return ZTK_ERROR_DISABLED;
}

ZTK_I_INLINE ztk_status ztk_stop(void)
{
    return ZTK_ERROR_DISABLED;
}

ZTK_I_INLINE int ztk_is_recording(void)
{
    return 0;
}

#endif

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
