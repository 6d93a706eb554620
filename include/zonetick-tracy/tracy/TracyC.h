/* Tracy's C API, versions 0.11 to 0.14, recording into zonetick. Tracy.hpp tells how the macros are named.
 *
 * Many of them end in a semicolon of their own, since programs written for Tracy may leave theirs out. */
#ifndef ZTK_TRACY_C_H
#define ZTK_TRACY_C_H

#include "../common/TracyApi.h"
#include "../detail/enumerations.h"

/* NOLINTBEGIN */

#ifdef TRACY_ENABLE

#include "../detail/gpu_functions.h"

#define ZTK_I_TRACY_C(...) __VA_ARGS__
#define ZTK_I_TRACY_C_ELSE(off, ...) __VA_ARGS__

/* Constant, as a static in an inline function of C's must be. */
#define ZTK_I_TRACY_C_PLACE(id, name, color) \
    static const struct ___tracy_source_location_data id = { \
        name, __func__, TracyFile, ZTK_I_CAST(uint32_t, TracyLine), ZTK_I_CAST(uint32_t, color)}

/* A zone has a site of its own, and so skips the look-up that the functions make. */
#ifdef __cplusplus
#define ZTK_I_TRACY_C_SITE(id, name, color, file, line) \
    static ztk_site id ZTK_I_DENSE = {0, line, color, name, __func__, file, ZTK_I_SIGNATURE}
#define ZTK_I_TRACY_C_SITE_OF(id) (&id)
#else
#include "../../zonetick/detail/site.h"
#define ZTK_I_TRACY_C_SITE ZTK_I_SITE_AT
#define ZTK_I_TRACY_C_SITE_OF ZTK_I_SITE_OF
#endif

ZTK_I_PART TracyCZoneCtx ztk_i_tracy_begin(ztk_site *site)
{
    return ztk_i_tracy_context(site ? ztk_zone_begin(site, ZTK_I_NULL) : 0);
}

ZTK_I_PART void ztk_i_tracy_end(TracyCZoneCtx zone)
{
    if (ZTK_I_LIKELY(zone.active != 0))
        ztk_zone_end(ztk_i_tracy_zone(zone));
}

#define ZTK_I_TRACY_C_ZONE(id, zone, name, color, depth, active) \
    ZTK_I_TRACY_C_SITE(id, name, ZTK_I_TRACY_COLOR(color), TracyFile, ZTK_I_CAST(uint32_t, TracyLine)); \
    TracyCZoneCtx zone = ztk_i_tracy_begin(!((active) && ZTK_I_LIKELY(ztk_i_tracy_on())) ? ZTK_I_NULL \
                                           : (depth) > 0 ? ztk_tracy_with_stack(ZTK_I_TRACY_C_SITE_OF(id), depth) \
                                                         : ZTK_I_TRACY_C_SITE_OF(id));
#define ZTK_I_TRACY_C_ANNOUNCE(id, lock, function) \
    ZTK_I_TRACY_C_PLACE(id, ZTK_I_NULL, 0); \
    lock = function(&id);
#define ZTK_I_TRACY_C_MARK(id, lock, function) \
    ZTK_I_TRACY_C_PLACE(id, ZTK_I_NULL, 0); \
    function(lock, &id);

#else

typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;
typedef const void *TracyCSharedLockCtx;

#define TracyCLockCtx(lock)
#define TracyCSharedLockCtx(lock)
#define ___tracy_set_thread_name(name) ((void)(name))
#define ZTK_I_TRACY_C(...)
#define ZTK_I_TRACY_C_ELSE(off, ...) off

#endif

#define TracyCSetThreadName(name) ___tracy_set_thread_name(name);
#define TracyCIsConnected ZTK_I_TRACY_C_ELSE(0, ___tracy_connected())
#define TracyCIsStarted ZTK_I_TRACY_C_ELSE(0, ___tracy_profiler_started())

/* ---- Zones ---- */

#define TracyCZoneNCS(zone, name, color, depth, active) \
    ZTK_I_TRACY_C(ZTK_I_TRACY_C_ZONE(ZTK_I_UNIQUE, zone, name, color, depth, active))
#define TracyCZoneNC(zone, name, color, active) TracyCZoneNCS(zone, name, color, TRACY_CALLSTACK, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneNCS(zone, name, 0, depth, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneNCS(zone, ZTK_I_NULL, color, depth, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, ZTK_I_NULL, color, active)
#define TracyCZoneS(zone, depth, active) TracyCZoneNS(zone, ZTK_I_NULL, depth, active)
#define TracyCZone(zone, active) TracyCZoneN(zone, ZTK_I_NULL, active)

#define TracyCZoneEnd(zone) ZTK_I_TRACY_C(ztk_i_tracy_end(zone);)
#define TracyCZoneText(zone, text, size) ZTK_I_TRACY_C(___tracy_emit_zone_text(zone, text, size);)
#define TracyCZoneTextF(zone, ...) ZTK_I_TRACY_C(___tracy_emit_zone_text_fmt(zone, __VA_ARGS__);)
#define TracyCZoneName(zone, text, size) ZTK_I_TRACY_C(___tracy_emit_zone_name(zone, text, size);)
#define TracyCZoneNameF(zone, ...) ZTK_I_TRACY_C(___tracy_emit_zone_name_fmt(zone, __VA_ARGS__);)
#define TracyCZoneColor(zone, color) ZTK_I_TRACY_C(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) ZTK_I_TRACY_C(___tracy_emit_zone_value(zone, value);)

/* ---- Frames, plots, messages and fibers ---- */

#define TracyCFrameMark TracyCFrameMarkNamed(ZTK_I_NULL)
#define TracyCFrameMarkNamed(name) ZTK_I_TRACY_C(___tracy_emit_frame_mark(name);)
#define TracyCFrameMarkStart(name) ZTK_I_TRACY_C(___tracy_emit_frame_mark_start(name);)
#define TracyCFrameMarkEnd(name) ZTK_I_TRACY_C(___tracy_emit_frame_mark_end(name);)

#define TracyCPlot(name, value) ZTK_I_TRACY_C(___tracy_emit_plot(name, value);)
#define TracyCPlotF(name, value) ZTK_I_TRACY_C(___tracy_emit_plot_float(name, value);)
#define TracyCPlotI(name, value) ZTK_I_TRACY_C(___tracy_emit_plot_int(name, value);)
#define TracyCPlotConfig(name, format, step, fill, color) \
    ZTK_I_TRACY_C(___tracy_emit_plot_config(name, format, step, fill, color);)

#define TracyCMessageCS(text, size, color, depth) ZTK_I_TRACY_C(___tracy_emit_messageC(text, size, color, depth))
#define TracyCMessageC(text, size, color) TracyCMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyCMessageS(text, size, depth) TracyCMessageCS(text, size, 0, depth)
#define TracyCMessage(text, size) TracyCMessageC(text, size, 0)
#define TracyCMessageLCS(text, color, depth) ZTK_I_TRACY_C(___tracy_emit_messageLC(text, color, depth))
#define TracyCMessageLC(text, color) TracyCMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyCMessageLS(text, depth) TracyCMessageLCS(text, 0, depth)
#define TracyCMessageL(text) TracyCMessageLC(text, 0)
#define TracyCAppInfo(text, size) ZTK_I_TRACY_C(___tracy_emit_message_appinfo(text, size);)

#define TracyCFiberEnter(name) ZTK_I_TRACY_C(___tracy_fiber_enter(name);)
#define TracyCFiberLeave ZTK_I_TRACY_C(___tracy_fiber_leave();)

/* ---- Memory ---- */

#define TracyCAllocS(pointer, size, depth) ZTK_I_TRACY_C(___tracy_emit_memory_alloc_callstack(pointer, size, depth))
#define TracyCAllocNS(pointer, size, depth, pool) \
    ZTK_I_TRACY_C(___tracy_emit_memory_alloc_callstack_named(pointer, size, depth, pool))
#define TracyCFreeS(pointer, depth) ZTK_I_TRACY_C(___tracy_emit_memory_free_callstack(pointer, depth))
#define TracyCFreeNS(pointer, depth, pool) \
    ZTK_I_TRACY_C(___tracy_emit_memory_free_callstack_named(pointer, depth, pool))
#define TracyCMemoryDiscardS(pool, depth) ZTK_I_TRACY_C(___tracy_emit_memory_discard_callstack(pool, depth))
#define TracyCAlloc(pointer, size) TracyCAllocS(pointer, size, TRACY_CALLSTACK)
#define TracyCAllocN(pointer, size, pool) TracyCAllocNS(pointer, size, TRACY_CALLSTACK, pool)
#define TracyCFree(pointer) TracyCFreeS(pointer, TRACY_CALLSTACK)
#define TracyCFreeN(pointer, pool) TracyCFreeNS(pointer, TRACY_CALLSTACK, pool)
#define TracyCMemoryDiscard(pool) ZTK_I_TRACY_C(___tracy_emit_memory_discard(pool);)

#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFree TracyCFree
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

/* ---- Locks ---- */

#define TracyCLockAnnounce(lock) \
    ZTK_I_TRACY_C(ZTK_I_TRACY_C_ANNOUNCE(ZTK_I_UNIQUE, lock, ___tracy_announce_lockable_ctx))
#define TracyCLockTerminate(lock) ZTK_I_TRACY_C(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockBeforeLock(lock) ZTK_I_TRACY_C(___tracy_before_lock_lockable_ctx(lock);)
#define TracyCLockAfterLock(lock) ZTK_I_TRACY_C(___tracy_after_lock_lockable_ctx(lock);)
#define TracyCLockAfterUnlock(lock) ZTK_I_TRACY_C(___tracy_after_unlock_lockable_ctx(lock);)
#define TracyCLockAfterTryLock(lock, obtained) ZTK_I_TRACY_C(___tracy_after_try_lock_lockable_ctx(lock, obtained);)
#define TracyCLockMark(lock) ZTK_I_TRACY_C(ZTK_I_TRACY_C_MARK(ZTK_I_UNIQUE, lock, ___tracy_mark_lockable_ctx))
#define TracyCLockCustomName(lock, name, size) ZTK_I_TRACY_C(___tracy_custom_name_lockable_ctx(lock, name, size);)

#define TracyCSharedLockAnnounce(lock) \
    ZTK_I_TRACY_C(ZTK_I_TRACY_C_ANNOUNCE(ZTK_I_UNIQUE, lock, ___tracy_announce_shared_lockable_ctx))
#define TracyCSharedLockTerminate(lock) ZTK_I_TRACY_C(___tracy_terminate_shared_lockable_ctx(lock);)
#define TracyCSharedLockBeforeLock(lock) ZTK_I_TRACY_C(___tracy_before_lock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterLock(lock) ZTK_I_TRACY_C(___tracy_after_lock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterUnlock(lock) ZTK_I_TRACY_C(___tracy_after_unlock_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterTryLock(lock, obtained) \
    ZTK_I_TRACY_C(___tracy_after_try_lock_shared_lockable_ctx(lock, obtained);)
#define TracyCSharedLockBeforeSharedLock(lock) ZTK_I_TRACY_C(___tracy_before_lock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterSharedLock(lock) ZTK_I_TRACY_C(___tracy_after_lock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterSharedUnlock(lock) ZTK_I_TRACY_C(___tracy_after_unlock_shared_shared_lockable_ctx(lock);)
#define TracyCSharedLockAfterTrySharedLock(lock, obtained) \
    ZTK_I_TRACY_C(___tracy_after_try_lock_shared_shared_lockable_ctx(lock, obtained);)
#define TracyCSharedLockMark(lock) \
    ZTK_I_TRACY_C(ZTK_I_TRACY_C_MARK(ZTK_I_UNIQUE, lock, ___tracy_mark_shared_lockable_ctx))
#define TracyCSharedLockCustomName(lock, name, size) \
    ZTK_I_TRACY_C(___tracy_custom_name_shared_lockable_ctx(lock, name, size);)

/* ---- These do nothing ---- */

#define TracyCFrameImage(image, width, height, offset, flip) \
    ZTK_I_TRACY_C(___tracy_emit_frame_image(image, width, height, offset, flip);)
#define TracyCBeginSamplingProfiling() ZTK_I_TRACY_C_ELSE(0, ___tracy_begin_sampling_profiling())
#define TracyCEndSamplingProfiling() ZTK_I_TRACY_C(___tracy_end_sampling_profiling())

/* NOLINTEND */

#endif
