/* The types and functions behind the macros of Tracy.hpp, which some programs use by name. */
#ifndef ZTK_TRACY_PROFILER_HPP
#define ZTK_TRACY_PROFILER_HPP

#include "../common/TracyAlloc.hpp"
#include "../common/TracyMutex.hpp"
#include "../common/TracySystem.hpp"
#include "../detail/functions.h"

/* NOLINTBEGIN */

/* More than is needed here: programs written for Tracy may count on these. */
#include <assert.h>
#include <string.h>
#include <time.h>

#include <condition_variable>
#include <limits>

#ifndef TRACY_ASSERT
#define TRACY_ASSERT(condition) assert(condition)
#endif
#define TRACY_ATTRIBUTE_FORMAT_PRINTF ZTK_I_PRINTF

namespace tracy
{

struct SourceLocationData {
    const char *name, *function, *file;
    uint32_t line, color;
};

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };
enum class MessageSeverity : uint8_t { Trace, Debug, Info, Warning, Error, Fatal, COUNT };
enum class MessageSourceType : uint8_t { User, Tracy, COUNT };

/* Of the kinds in Tracy's queue, those that a public function takes. */
enum class QueueType : uint8_t { FrameMarkMsg, FrameMarkMsgStart, FrameMarkMsgEnd };

using ParameterCallback = void (*)(void *data, uint32_t index, int32_t value);
using SourceContentsCallback = char *(*)(void *data, const char *file, size_t &size);

namespace detail
{
/* The library reads it as bytes. */
inline ZTK_I_TRACY_PLACE place(const SourceLocationData *location)
{
    return reinterpret_cast<ZTK_I_TRACY_PLACE>(location);
}

tracy_force_inline ztk_site *stacked(ztk_site *site, int32_t depth)
{
    return depth > 0 ? ztk_tracy_with_stack(site, depth) : site;
}
} // namespace detail

/* clang-format off */
inline void StartupProfiler() { ___tracy_startup_profiler(); }
inline void ShutdownProfiler() { ___tracy_shutdown_profiler(); }
inline bool IsProfilerStarted() { return ___tracy_profiler_started() != 0; }
inline bool ProfilerAvailable() { return IsProfilerStarted(); }
inline bool ProfilerAllocatorAvailable() { return true; }
inline bool BeginSamplingProfiling() { return false; }
inline void EndSamplingProfiling() {}

/* A last `bool`, or one before the pool's name, is the flag `secure` that Tracy had until 0.13. */
class Profiler
{
public:
    static bool IsConnected() { return ___tracy_connected() != 0; }
    static int64_t GetTime() { return ___tracy_get_time(); }
    static void SetProgramName(const char *name) { ztk_tracy_program_name(name); }

    static void SendFrameMark(const char *name) { ___tracy_emit_frame_mark(name); }
    static void SendFrameMark(const char *name, QueueType type)
    {
        (type == QueueType::FrameMarkMsgStart ? ___tracy_emit_frame_mark_start
         : type == QueueType::FrameMarkMsgEnd ? ___tracy_emit_frame_mark_end : ___tracy_emit_frame_mark)(name);
    }

    ZTK_I_PRINTF(2, 3) static uint32_t SectionEnter(uint16_t, const char *format, ...)
    {
        char name[4096];
        va_list arguments;
        va_start(arguments, format);
        const bool named = ztk_i_tracy_on() && vsnprintf(name, sizeof name, format, arguments) >= 0;
        va_end(arguments);
        return named ? ztk_tracy_section_enter("%s", name) : 0;
    }
    static void SectionLeave(uint32_t section) { ztk_tracy_section_leave(section); }

    static void PlotData(const char *name, int64_t value) { ___tracy_emit_plot_int(name, value); }
    static void PlotData(const char *name, float value) { ___tracy_emit_plot_float(name, value); }
    static void PlotData(const char *name, double value) { ___tracy_emit_plot(name, value); }
    static void ConfigurePlot(const char *name, PlotFormatType format, bool step, bool fill, uint32_t color)
    { ___tracy_emit_plot_config(name, static_cast<int32_t>(format), step, fill, color); }

    static void LogString(MessageSourceType, MessageSeverity severity, uint32_t color, int32_t depth, size_t size,
                          const char *text)
    { ___tracy_emit_logString(static_cast<int8_t>(severity), static_cast<int32_t>(color), depth, size, text); }
    static void LogString(MessageSourceType, MessageSeverity severity, uint32_t color, int32_t depth, const char *text)
    { ___tracy_emit_logStringL(static_cast<int8_t>(severity), static_cast<int32_t>(color), depth, text); }
    static void Message(const char *text, size_t size, int32_t depth) { ___tracy_emit_message(text, size, depth); }
    static void Message(const char *text, int32_t depth) { ___tracy_emit_messageL(text, depth); }
    static void MessageColor(const char *text, size_t size, uint32_t color, int32_t depth)
    { ___tracy_emit_messageC(text, size, color, depth); }
    static void MessageColor(const char *text, uint32_t color, int32_t depth)
    { ___tracy_emit_messageLC(text, color, depth); }
    static void MessageAppInfo(const char *text, size_t size) { ___tracy_emit_message_appinfo(text, size); }

    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAlloc(const void *pointer, size_t size, bool = false) { ___tracy_emit_memory_alloc(pointer, size); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAllocCallstack(const void *pointer, size_t size, int32_t depth, bool = false)
    { ___tracy_emit_memory_alloc_callstack(pointer, size, depth); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAllocNamed(const void *pointer, size_t size, const char *pool)
    { ___tracy_emit_memory_alloc_named(pointer, size, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAllocNamed(const void *pointer, size_t size, bool, const char *pool)
    { ___tracy_emit_memory_alloc_named(pointer, size, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAllocCallstackNamed(const void *pointer, size_t size, int32_t depth, const char *pool)
    { ___tracy_emit_memory_alloc_callstack_named(pointer, size, depth, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemAllocCallstackNamed(const void *pointer, size_t size, int32_t depth, bool, const char *pool)
    { ___tracy_emit_memory_alloc_callstack_named(pointer, size, depth, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFree(const void *pointer, bool = false) { ___tracy_emit_memory_free(pointer); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFreeCallstack(const void *pointer, int32_t, bool = false) { MemFree(pointer); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFreeNamed(const void *pointer, const char *pool) { ___tracy_emit_memory_free_named(pointer, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFreeNamed(const void *pointer, bool, const char *pool) { MemFreeNamed(pointer, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFreeCallstackNamed(const void *pointer, int32_t, const char *pool) { MemFreeNamed(pointer, pool); }
    ZTK_I_TRACY_ADDRESS_ONLY
    static void MemFreeCallstackNamed(const void *pointer, int32_t, bool, const char *pool)
    { MemFreeNamed(pointer, pool); }
    static void MemDiscard(const char *pool, bool = false) { ___tracy_emit_memory_discard(pool); }
    static void MemDiscardCallstack(const char *pool, int32_t, int32_t = 0) { MemDiscard(pool); }

    static void EnterFiber(const char *name, int32_t = 0) { ___tracy_fiber_enter(name); }
    static void LeaveFiber() { ___tracy_fiber_leave(); }

    static uint64_t AllocSourceLocation(uint32_t line, const char *file, size_t file_size, const char *function,
                                        size_t function_size, const char *name, size_t name_size, uint32_t color = 0)
    { return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, name, name_size, color); }
    static uint64_t AllocSourceLocation(uint32_t line, const char *file, size_t file_size, const char *function,
                                        size_t function_size, uint32_t color = 0)
    { return ___tracy_alloc_srcloc(line, file, file_size, function, function_size, color); }
    static uint64_t AllocSourceLocation(uint32_t line, const char *file, const char *function, const char *name,
                                        size_t name_size, uint32_t color = 0)
    { return AllocSourceLocation(line, file, strlen(file), function, strlen(function), name, name_size, color); }
    static uint64_t AllocSourceLocation(uint32_t line, const char *file, const char *function, uint32_t color = 0)
    { return AllocSourceLocation(line, file, strlen(file), function, strlen(function), color); }

    /* These do nothing. Each of zonetick's ways of recording ends by itself, so the profiler is always finished. */
    static void SendFrameImage(const void *, uint16_t, uint16_t, uint8_t, bool) {}
    static void ParameterRegister(ParameterCallback, void *) {}
    static void ParameterSetup(uint32_t, const char *, uint8_t, int32_t) {}
    static void SourceCallbackRegister(SourceContentsCallback, void *) {}
    template <class... Arguments> static void SectionSetup(uint16_t, const char *, Arguments...) {}
    static void SendCallstack(int32_t) {}
    static bool BeginSamplingProfiling() { return false; }
    static void EndSamplingProfiling() {}
    static bool ShouldExit() { return false; }
    static void RequestShutdown() {}
    static bool HasShutdownFinished() { return true; }
};
/* clang-format on */

inline Profiler &GetProfiler()
{
    static Profiler profiler;
    return profiler;
}

} // namespace tracy
/* NOLINTEND */

#endif
