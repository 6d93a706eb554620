/* Tracy's C++ API, versions 0.11 to 0.14, recording into zonetick. TRACY_ENABLE is the switch, and without it no
 * library is needed and no argument is evaluated. docs/guides/from-tracy.md tells what differs.
 *
 * In a macro's name, N adds a name, C a colour, S the depth of a call stack, V the zone's variable, F a format, and L
 * says that the text ends in a NUL. */
#ifndef ZTK_TRACY_HPP
#define ZTK_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

/* NOLINTBEGIN */

#ifdef TRACY_ENABLE

#include "../client/TracyLock.hpp"
#include "../client/TracyScoped.hpp"

#define ZTK_I_TRACY(...) __VA_ARGS__
#define ZTK_I_TRACY_ELSE(off, ...) __VA_ARGS__

/* Nested zones all have the same variable. */
#if defined(__GNUC__)
#define SuppressVarShadowWarning(...) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") __VA_ARGS__; \
    _Pragma("GCC diagnostic pop")
#else
#define SuppressVarShadowWarning(...) __VA_ARGS__
#endif

#define ZTK_I_TRACY_SITE(id, name, color) \
    static ztk_site id ZTK_I_DENSE = {0, \
                                      static_cast<uint32_t>(TracyLine), \
                                      ZTK_I_TRACY_COLOR(color), \
                                      name, \
                                      TracyFunction, \
                                      TracyFile, \
                                      ZTK_I_SIGNATURE}
#define ZTK_I_TRACY_ZONE(id, variable, name, color, depth, active) \
    ZTK_I_TRACY_SITE(id, name, color); \
    ::tracy::ScopedZone variable(!(static_cast<bool>(active) && ZTK_I_LIKELY(ztk_i_tracy_on())) ? nullptr \
                                 : (depth) > 0 ? ztk_tracy_with_stack(&id, depth) \
                                               : &id)
#define ZTK_I_TRACY_TRANSIENT(variable, name, size, color, depth, active) \
    ::tracy::ScopedZone variable(TracyLine, TracyFile, strlen(TracyFile), TracyFunction, strlen(TracyFunction), name, \
                                 size, static_cast<uint32_t>(color), depth, active)

#define ZTK_I_TRACY_LOCATION(id, name, function) \
    static constexpr ::tracy::SourceLocationData id = {name, function, TracyFile, static_cast<uint32_t>(TracyLine), 0}
#define ZTK_I_TRACY_DECLARED(name) \
    {[]() -> const ::tracy::SourceLocationData * { \
        ZTK_I_TRACY_LOCATION(ztk_i_declared, name, ""); \
        return &ztk_i_declared; \
    }()}
#define ZTK_I_TRACY_MARK(id, variable) \
    ZTK_I_TRACY_LOCATION(id, nullptr, TracyFunction); \
    (variable).Mark(&id)

#else

#define ZTK_I_TRACY(...)
#define ZTK_I_TRACY_ELSE(off, ...) off
#define SuppressVarShadowWarning(...) __VA_ARGS__

#endif

/* ---- Zones ---- */

#define ZoneNamedNCS(variable, name, color, depth, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_ZONE(ZTK_I_UNIQUE, variable, name, color, depth, active))
#define ZoneNamedNC(variable, name, color, active) ZoneNamedNCS(variable, name, color, TRACY_CALLSTACK, active)
#define ZoneNamedNS(variable, name, depth, active) ZoneNamedNCS(variable, name, 0, depth, active)
#define ZoneNamedCS(variable, color, depth, active) ZoneNamedNCS(variable, nullptr, color, depth, active)
#define ZoneNamedN(variable, name, active) ZoneNamedNC(variable, name, 0, active)
#define ZoneNamedC(variable, color, active) ZoneNamedNC(variable, nullptr, color, active)
#define ZoneNamedS(variable, depth, active) ZoneNamedNS(variable, nullptr, depth, active)
#define ZoneNamed(variable, active) ZoneNamedN(variable, nullptr, active)

#define ZoneScopedNCS(name, color, depth) \
    ZTK_I_TRACY(SuppressVarShadowWarning(ZoneNamedNCS(___tracy_scoped_zone, name, color, depth, true)))
#define ZoneScopedNC(name, color) ZoneScopedNCS(name, color, TRACY_CALLSTACK)
#define ZoneScopedNS(name, depth) ZoneScopedNCS(name, 0, depth)
#define ZoneScopedCS(color, depth) ZoneScopedNCS(nullptr, color, depth)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(nullptr, color)
#define ZoneScopedS(depth) ZoneScopedNS(nullptr, depth)
#define ZoneScoped ZoneScopedN(nullptr)

/* The name of one of these need not outlive the zone's begin. */
#define ZoneTransientNC(variable, name, color, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_TRANSIENT(variable, name, strlen(name), color, TRACY_CALLSTACK, active))
#define ZoneTransientNS(variable, name, depth, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_TRANSIENT(variable, name, strlen(name), 0, depth, active))
#define ZoneTransientS(variable, depth, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_TRANSIENT(variable, nullptr, 0, 0, depth, active))
#define ZoneTransientN(variable, name, active) ZoneTransientNS(variable, name, TRACY_CALLSTACK, active)
#define ZoneTransient(variable, active) ZoneTransientS(variable, TRACY_CALLSTACK, active)

#define ZoneTextV(variable, text, size) ZTK_I_TRACY((variable).Text(text, size))
#define ZoneTextVF(variable, ...) ZTK_I_TRACY((variable).TextFmt(__VA_ARGS__))
#define ZoneNameV(variable, text, size) ZTK_I_TRACY((variable).Name(text, size))
#define ZoneNameVF(variable, ...) ZTK_I_TRACY((variable).NameFmt(__VA_ARGS__))
#define ZoneColorV(variable, ...) ZTK_I_TRACY((variable).Color(__VA_ARGS__))
#define ZoneValueV(variable, ...) ZTK_I_TRACY((variable).Value(__VA_ARGS__))
#define ZoneIsActiveV(variable) ZTK_I_TRACY_ELSE(false, (variable).IsActive())

#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* A section becomes a span. */
#define TracySectionEnter(...) ZTK_I_TRACY_ELSE(0, ztk_tracy_section_enter(__VA_ARGS__))
#define TracySectionEnterCategory(category, ...) \
    ZTK_I_TRACY_ELSE(0, (static_cast<void>(category), ztk_tracy_section_enter(__VA_ARGS__)))
#define TracySectionLeave(section) ZTK_I_TRACY(ztk_tracy_section_leave(section))

/* ---- Frames, plots, messages and fibers ---- */

#define FrameMark FrameMarkNamed(nullptr)
#define FrameMarkNamed(name) ZTK_I_TRACY(___tracy_emit_frame_mark(name))
#define FrameMarkStart(name) ZTK_I_TRACY(___tracy_emit_frame_mark_start(name))
#define FrameMarkEnd(name) ZTK_I_TRACY(___tracy_emit_frame_mark_end(name))

#define TracyPlot(name, value) ZTK_I_TRACY(::tracy::Profiler::PlotData(name, value))
#define TracyPlotConfig(name, format, step, fill, color) \
    ZTK_I_TRACY(::tracy::Profiler::ConfigurePlot(name, format, step, fill, color))

#define TracyLogString(severity, color, depth, ...) \
    ZTK_I_TRACY(::tracy::Profiler::LogString(::tracy::MessageSourceType::User, severity, color, depth, __VA_ARGS__))
#define TracyMessageCS(text, size, color, depth) ZTK_I_TRACY(___tracy_emit_messageC(text, size, color, depth))
#define TracyMessageC(text, size, color) TracyMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyMessageS(text, size, depth) TracyMessageCS(text, size, 0, depth)
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageLCS(text, color, depth) ZTK_I_TRACY(___tracy_emit_messageLC(text, color, depth))
#define TracyMessageLC(text, color) TracyMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyMessageLS(text, depth) TracyMessageLCS(text, 0, depth)
#define TracyMessageL(text) TracyMessageLC(text, 0)

#define TracyAppInfo(text, size) ZTK_I_TRACY(___tracy_emit_message_appinfo(text, size))
#define TracySetProgramName(name) ZTK_I_TRACY(ztk_tracy_program_name(name))

#define TracyFiberEnter(name) ZTK_I_TRACY(___tracy_fiber_enter(name))
#define TracyFiberEnterHint(name, group) ZTK_I_TRACY(::tracy::Profiler::EnterFiber(name, group))
#define TracyFiberLeave ZTK_I_TRACY(___tracy_fiber_leave())

/* ---- Locks ---- */

/* A type is handed to no other macro, since it may expand to one with a comma. */
#ifdef TRACY_ENABLE
#define TracyLockableN(type, variable, name) ::tracy::Lockable<type> variable ZTK_I_TRACY_DECLARED(name)
#define TracySharedLockableN(type, variable, name) ::tracy::SharedLockable<type> variable ZTK_I_TRACY_DECLARED(name)
#define TracyLockable(type, variable) ::tracy::Lockable<type> variable ZTK_I_TRACY_DECLARED(#type " " #variable)
#define TracySharedLockable(type, variable) \
    ::tracy::SharedLockable<type> variable ZTK_I_TRACY_DECLARED(#type " " #variable)
#define LockableBase(type) ::tracy::Lockable<type>
#define SharedLockableBase(type) ::tracy::SharedLockable<type>
#else
#define TracyLockableN(type, variable, name) type variable
#define TracySharedLockableN(type, variable, name) type variable
#define TracyLockable(type, variable) type variable
#define TracySharedLockable(type, variable) type variable
#define LockableBase(type) type
#define SharedLockableBase(type) type
#endif
#define LockMark(variable) ZTK_I_TRACY_ELSE(static_cast<void>(variable), ZTK_I_TRACY_MARK(ZTK_I_UNIQUE, variable))
#define LockableName(variable, text, size) ZTK_I_TRACY((variable).CustomName(text, size))

/* ---- Memory. Here N names a pool. ---- */

#define TracyAllocS(pointer, size, depth) ZTK_I_TRACY(___tracy_emit_memory_alloc_callstack(pointer, size, depth))
#define TracyAllocNS(pointer, size, depth, pool) \
    ZTK_I_TRACY(___tracy_emit_memory_alloc_callstack_named(pointer, size, depth, pool))
#define TracyFreeS(pointer, depth) ZTK_I_TRACY(___tracy_emit_memory_free_callstack(pointer, depth))
#define TracyFreeNS(pointer, depth, pool) ZTK_I_TRACY(___tracy_emit_memory_free_callstack_named(pointer, depth, pool))
#define TracyMemoryDiscardS(pool, depth) ZTK_I_TRACY(___tracy_emit_memory_discard_callstack(pool, depth))
#define TracyAlloc(pointer, size) TracyAllocS(pointer, size, TRACY_CALLSTACK)
#define TracyAllocN(pointer, size, pool) TracyAllocNS(pointer, size, TRACY_CALLSTACK, pool)
#define TracyFree(pointer) TracyFreeS(pointer, TRACY_CALLSTACK)
#define TracyFreeN(pointer, pool) TracyFreeNS(pointer, TRACY_CALLSTACK, pool)
#define TracyMemoryDiscard(pool) TracyMemoryDiscardS(pool, TRACY_CALLSTACK)

/* All of the above are safe at any time, so these are only other names for them. */
#define TracySecureAlloc TracyAlloc
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocS TracyAllocS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFree TracyFree
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeS TracyFreeS
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

/* ---- The profiler's state ---- */

#define TracyIsConnected ZTK_I_TRACY_ELSE(false, ::tracy::Profiler::IsConnected())
#define TracyIsStarted ZTK_I_TRACY_ELSE(false, ::tracy::IsProfilerStarted())
#define TracyNoop ZTK_I_TRACY(::tracy::ProfilerAvailable())

/* ---- These do nothing ---- */

#define FrameImage(image, width, height, offset, flip) \
    ZTK_I_TRACY(::tracy::Profiler::SendFrameImage(image, width, height, offset, flip))
#define TracySourceCallbackRegister(callback, data) \
    ZTK_I_TRACY(::tracy::Profiler::SourceCallbackRegister(callback, data))
#define TracyParameterRegister(callback, data) ZTK_I_TRACY(::tracy::Profiler::ParameterRegister(callback, data))
#define TracyParameterSetup(index, name, type, value) \
    ZTK_I_TRACY(::tracy::Profiler::ParameterSetup(index, name, type, value))
#define TracySectionSetup(category, ...) ZTK_I_TRACY(::tracy::Profiler::SectionSetup(category, __VA_ARGS__))
#define TracyParamTypeInt 0
#define TracyParamTypeBool 1
#define TracyParamTypeTrigger 2

/* NOLINTEND */

#endif
