/* Zones, messages and allocations that record their call stack too. <zonetick.h> includes this.
 *
 * `depth` is how many frames to keep, up to ZTK_STACK_LIMIT, and need not be a constant; 0 keeps none. The walk follows
 * frame pointers, so compile with -fno-omit-frame-pointer. In code without them it stops early or passes over callers,
 * but never faults. For such code add ZTK_UNWIND to the depth, or run with ZONETICK_UNWIND=1: that follows the tables
 * for exceptions. On Linux for x86-64 and ARM64 it costs a little more. Elsewhere, and in a static program, it takes
 * the platform's unwinder, which is far slower, and is not for signal handlers. Windows always takes its unwinder. */
#ifndef ZTK_STACKS_H
#define ZTK_STACKS_H

#include "detail/core.h"

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules. */

#define ZTK_STACK_LIMIT 128
#define ZTK_UNWIND 0x10000

/* ---- Declarations, like the macros that they are named after ---- */

#define ZTK_ZONE_STACK(name, depth) ZTK_I_ZONE_STACK(ZTK_I_UNIQUE, ZTK_I_NAME(name), 0, depth)
#define ZTK_ZONE_COLOR_STACK(name, rgb, depth) ZTK_I_ZONE_STACK(ZTK_I_UNIQUE, ZTK_I_NAME(name), ZTK_I_COLOR(rgb), depth)
#define ZTK_FUNCTION_STACK(depth) ZTK_I_ZONE_STACK(ZTK_I_UNIQUE, ZTK_I_NULL, 0, depth)
#define ZTK_ZONE_DYNAMIC_STACK(text, size, depth) ZTK_I_ZONE_DYNAMIC_STACK(ZTK_I_UNIQUE, text, size, depth)
#define ZTK_BEGIN_STACK(handle, name, depth) ZTK_I_BEGIN_STACK(ZTK_I_UNIQUE, handle, ZTK_I_NAME(name), depth)

/* ---- Single statements ---- */

/* After the depth comes `text, size`, or a format and its arguments. */
#define ZTK_MESSAGE_STACK(depth, ...) ZTK_I_EMIT_STACK(ZTK_I_UNIQUE, ZTK_I_NULL, depth, ztk_message, __VA_ARGS__)
#define ZTK_MESSAGEF_STACK(depth, ...) ZTK_I_EMIT_STACK(ZTK_I_UNIQUE, ZTK_I_NULL, depth, ztk_messagef, __VA_ARGS__)

#define ZTK_ALLOC_STACK(pointer, size, depth) ZTK_ALLOC_NAMED_STACK(pointer, size, "default", depth)
#define ZTK_ALLOC_NAMED_STACK(pointer, size, pool, depth) \
    ZTK_I_EMIT_STACK(ZTK_I_UNIQUE, ZTK_I_NAME(pool), depth, ztk_alloc, ZTK_I_ADDRESS(pointer), size)
#define ZTK_REALLOC_END_STACK(pointer, size, depth) ZTK_REALLOC_END_NAMED_STACK(pointer, size, "default", depth)
#define ZTK_REALLOC_END_NAMED_STACK(pointer, size, pool, depth) \
    ZTK_I_EMIT_STACK(ZTK_I_UNIQUE, ZTK_I_NAME(pool), depth, ztk_realloc_end, ZTK_I_ADDRESS(pointer), size)

/* ---- How they expand ---- */

#ifdef __cplusplus
extern "C" {
#endif

/* Records the calling thread's stack for its next event at that site, and returns the site. The stack starts at the
 * caller; or, for a wrapper that gives its own __builtin_frame_address(0) as `frame`, at the wrapper's caller.
 * With MSVC that is _AddressOfReturnAddress(). */
ZTK_I_EVENT ztk_site *ztk_with_stack(ztk_site *site, int depth, const void *frame) ZTK_I_NOEXCEPT;

#ifdef __cplusplus
}
#endif

#if ZTK_ENABLED

#define ZTK_I_STACKED(id, depth) ztk_with_stack(ZTK_I_SITE_OF(id), depth, ZTK_I_NULL)
#define ZTK_I_ZONE_STACK(id, name, color, depth) \
    ZTK_I_SITE(id, name, color); \
    ZTK_I_SCOPE(id, ztk_zone_begin(ZTK_I_STACKED(id, depth), &id))
#define ZTK_I_ZONE_DYNAMIC_STACK(id, text, size, depth) \
    ZTK_I_SITE(id, ZTK_I_NULL, 0); \
    ZTK_I_SCOPE(id, ztk_zone_begin_dynamic(ZTK_I_STACKED(id, depth), &id, text, size))
#define ZTK_I_BEGIN_STACK(id, handle, name, depth) \
    ZTK_I_SITE(id, name, 0); \
    ztk_zone handle ZTK_I_UNUSED = ZTK_I_ACTIVE() ? ztk_zone_begin(ZTK_I_STACKED(id, depth), &handle) : 0
#define ZTK_I_EMIT_STACK(id, name, depth, function, ...) \
    ZTK_I_STATEMENT( \
        id, name, 0, \
        ZTK_I_IF_ACTIVE(function(ztk_with_stack(ZTK_I_OWN_SITE(id, name, 0), depth, ZTK_I_NULL), __VA_ARGS__)))

#else

#define ZTK_I_ZONE_STACK(id, name, color, depth) ZTK_I_EMIT(name, color, ztk_zone_value_signed, depth)
#define ZTK_I_ZONE_DYNAMIC_STACK(id, text, size, depth) ZTK_I_EMIT(ZTK_I_NULL, depth, ztk_zone_text, text, size)
#define ZTK_I_BEGIN_STACK(id, handle, name, depth) enum { handle = sizeof(name) + sizeof(depth) + ZTK_I_AGREED }
#define ZTK_I_EMIT_STACK(id, name, depth, function, ...) ZTK_I_EMIT(name, depth, function, __VA_ARGS__)

#endif

/* NOLINTEND */

#endif
