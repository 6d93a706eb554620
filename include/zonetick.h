/* zonetick: mark zones, frames, plots and messages in C99 or C++11 and later.
 *
 * Everything here is off unless ZONETICK_ENABLE is defined, and not as 0. Off needs no library and leaves
 * no code and no data. On, the program stays idle until `zonetick record`, a ZONETICK_* variable or ztk_start asks
 * for a recording. Arguments are evaluated only while a recording runs (ZTK_THREAD_NAME's whenever the switch is on).
 *
 * A quoted parameter takes a string literal. Text given as `text, size` is copied, up to ZTK_TEXT_LIMIT bytes.
 * Every macro may be used from any thread, and all but ZTK_THREAD_NAME and those that format from a signal handler. */
#ifndef ZTK_ZONETICK_H
#define ZTK_ZONETICK_H

#include "zonetick/colors.h"      /* IWYU pragma: export */
#include "zonetick/detail/core.h" /* IWYU pragma: export */

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#define ZTK_VERSION_MAJOR 0
#define ZTK_VERSION_MINOR 1
#define ZTK_VERSION_PATCH 0

/* Longer text is cut, marked, and listed by `zonetick info`. */
#define ZTK_TEXT_LIMIT 4000

/* ---- Zones. These are declarations, and stand only where one may. ---- */

/* A zone from here to the end of the scope. A colour is a constant: 0xRRGGBB or a ZTK_COLOR_ name. */
#define ZTK_ZONE(name) ZTK_I_ZONE(ZTK_I_UNIQUE, "" name, 0)
#define ZTK_ZONE_COLOR(name, rgb) ZTK_I_ZONE(ZTK_I_UNIQUE, "" name, ZTK_I_COLOR(rgb))

/* The same, named after the function. */
#define ZTK_FUNCTION() ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NULL, 0)
#define ZTK_FUNCTION_COLOR(rgb) ZTK_I_ZONE(ZTK_I_UNIQUE, ZTK_I_NULL, ZTK_I_COLOR(rgb))

/* The same, named at run time. */
#define ZTK_ZONE_DYNAMIC(text, size) ZTK_I_ZONE_DYNAMIC(ZTK_I_UNIQUE, 0, text, size)
#define ZTK_ZONE_DYNAMIC_COLOR(text, size, rgb) ZTK_I_ZONE_DYNAMIC(ZTK_I_UNIQUE, ZTK_I_COLOR(rgb), text, size)

/* Declares `handle` and begins a zone, which ZTK_END(handle) ends while `handle` is still in scope. */
#define ZTK_BEGIN(handle, name) ZTK_I_BEGIN(ZTK_I_UNIQUE, handle, "" name, 0)
#define ZTK_BEGIN_COLOR(handle, name, rgb) ZTK_I_BEGIN(ZTK_I_UNIQUE, handle, "" name, ZTK_I_COLOR(rgb))

/* ---- All that follow are single statements, safe under an unbraced `if`. ---- */

#define ZTK_END(handle) ZTK_I_END(handle)

/* Attach to the calling thread's innermost open zone. Empty text attaches nothing. Integers stay exact. */
#define ZTK_TEXT(text, size) ZTK_I_EMIT(ZTK_I_NULL, ztk_zone_text, text, size)
#define ZTK_TEXTF(...) ZTK_I_EMIT(ZTK_I_NULL, ztk_zone_textf, __VA_ARGS__)
#define ZTK_VALUE(key, number) ZTK_I_VALUE("" key, number)

/* Ends a frame. The first frame of each name begins where the recording does. */
#define ZTK_FRAME() ZTK_I_MARK("frame", ztk_frame)
#define ZTK_FRAME_NAMED(name) ZTK_I_MARK("" name, ztk_frame)

/* One point of a series, kept as a double. */
#define ZTK_PLOT(name, value) ZTK_I_EMIT("" name, ztk_plot, ZTK_I_CAST(double, value))

/* A line in the log. */
#define ZTK_MESSAGE(text, size) ZTK_I_EMIT(ZTK_I_NULL, ztk_message, text, size)
#define ZTK_MESSAGE_LITERAL(text) ZTK_I_MARK("" text, ztk_message_literal)
#define ZTK_MESSAGEF(...) ZTK_I_EMIT(ZTK_I_NULL, ztk_messagef, __VA_ARGS__)

/* Names the calling thread, in traces and to the system. The name is copied, and kept for later recordings. */
#define ZTK_THREAD_NAME(c_string) ZTK_I_CALL(ztk_thread_name, c_string)

/* Has `zonetick record --keep` save its history. Any other recording notes the reason in its log. */
#define ZTK_SNAPSHOT(reason) ZTK_I_MARK("" reason, ztk_snapshot)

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
    ZTK_WHEN_FULL_DEFAULT = 0, /* wait for a file, drop for the network */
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
} ztk_options;

#define ZTK_OPTIONS_INIT {sizeof(ztk_options), ZTK_I_NULL, ZTK_I_NULL, ZTK_I_NULL, 0.0, 0, ZTK_WHEN_FULL_DEFAULT}

#if ZTK_ENABLED

ZTK_API ztk_status ztk_start(const ztk_options *options);

/* Ends what ztk_start, ZONETICK_OUTPUT or ZONETICK_LISTEN began, and returns once the trace is whole.
 * Returns ZTK_ERROR_SYSTEM if it could not all be written. Exit does the same. */
ZTK_API ztk_status ztk_stop(void);

/* Whether events are being recorded at this moment. */
ZTK_API int ztk_is_recording(void);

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
