/* Serves the viewer from inside a program, showing its own recent history. Link zonetick-serve; in CMake,
 * zonetick::serve. Without ZONETICK_ENABLE this does nothing, and needs no library. */
#ifndef ZTK_SERVE_H
#define ZTK_SERVE_H

#include "../zonetick.h"

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#ifdef __cplusplus
extern "C" {
#endif

/* Start from ZTK_SERVE_OPTIONS_INIT. */
typedef struct ztk_serve_options {
    size_t size;             /* sizeof(ztk_serve_options), so that the struct can grow */
    size_t keep_bytes;       /* of compressed history, 64 KiB or more; 0 for 8 MiB */
    const char *source_root; /* a folder to show source from, besides the working folder */
    unsigned port;           /* on 127.0.0.1; 0 picks a free one */
} ztk_serve_options;

#define ZTK_SERVE_OPTIONS_INIT {sizeof(ztk_serve_options), 0, ZTK_I_NULL, 0}

#if ZTK_ENABLED
ZTK_API ztk_status ztk_serve_with(const ztk_serve_options *options, const char **address,
                                  ztk_status (*start)(const ztk_options *));
#endif

/* Starts a recording, as ztk_start does, and serves it until the program ends. `options` may be NULL. On ZTK_OK,
 * `*address` is the page's address, which stays valid; whoever has it can see the trace. */
ZTK_I_INLINE ztk_status ztk_serve(const ztk_serve_options *options, const char **address)
{
#if ZTK_ENABLED
    /* The library brings no client of its own: it starts the one that the program links. */
    return ztk_serve_with(options, address, ztk_start);
#else
    (void)options;
    (void)address;
    return ZTK_ERROR_DISABLED;
#endif
}

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
