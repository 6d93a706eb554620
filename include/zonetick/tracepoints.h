/* Typed tracepoints. A provider file declares them, and `zonetick gen` writes the header that a source file includes in
 * order to fire them. <zonetick.h> includes this file. */
#ifndef ZTK_TRACEPOINTS_H
#define ZTK_TRACEPOINTS_H

#include "detail/core.h"
#include "detail/one_switch.h"

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#define ZTK_HAS_TRACEPOINTS ZTK_ENABLED

/* Marks for `zonetick scan`. They are nothing to the compiler. */
#define ZTK_TRACE_INSTRUMENT(provider)
#define ZTK_TRACE_PARAM_REPLACE(...) /* (in, out) */
#define ZTK_TRACE_POINT(...)         /* (provider, name, parameters...) */
#define ZTK_TRACE_PREFIX(provider, text)
#define ZTK_TRACE_METADATA(provider, text)

/* All but ZTK_TRACE_ENABLED take (point, arguments...). The point is among the variable arguments so that there need be
 * no others, and whatever is pasted to those is pasted to it alone. */
#define ZTK_I_FIRST_(first, ...) first
#define ZTK_I_FIRST(...) ZTK_I_RESCAN(ZTK_I_FIRST_(__VA_ARGS__, ~))

#if ZTK_ENABLED

/* Whether the tracepoint is being recorded. */
#define ZTK_TRACE_ENABLED(point) ztk_i_enabled_##point()

/* A statement that fires the tracepoint if it is enabled, and otherwise evaluates no argument. */
#define ZTK_TRACE(...) \
    ZTK_I_TRACE(ZTK_I_FIRST(ztk_i_enabled_##__VA_ARGS__), ZTK_I_FIRST(ztk_i_fire_##__VA_ARGS__), \
                ztk_i_tag_##__VA_ARGS__)

/* A statement that fires it without that test. */
#define ZTK_TRACE_UNCONDITIONAL(...) ZTK_I_AGREED_ON(ZTK_I_FIRST(ztk_i_fire_##__VA_ARGS__)(ztk_i_tag_##__VA_ARGS__))

/* A declaration that fires it when the scope ends. C++ evaluates the arguments then, and C where this stands. */
#ifdef __cplusplus
#define ZTK_TRACE_EXIT(...) \
    ZTK_I_TRACE_EXIT(ZTK_I_UNIQUE, ZTK_I_FIRST(ztk_i_enabled_##__VA_ARGS__), ZTK_I_FIRST(ztk_i_fire_##__VA_ARGS__), \
                     ztk_i_tag_##__VA_ARGS__)
#else
#define ZTK_TRACE_EXIT(...) \
    ZTK_I_TRACE_EXIT(ZTK_I_UNIQUE, ZTK_I_FIRST(ztk_i_enabled_##__VA_ARGS__), ZTK_I_FIRST(ztk_i_keep_##__VA_ARGS__), \
                     ZTK_I_FIRST(ztk_i_leave_##__VA_ARGS__), ztk_i_tag_##__VA_ARGS__)
#endif

/* A declaration that fires POINT_entry with the arguments now, and POINT_exit with none when the scope ends. */
#define ZTK_TRACE_SCOPE(...) \
    ZTK_I_TRACE_SCOPE(ZTK_I_UNIQUE, ZTK_I_FIRST(ztk_i_enabled_##__VA_ARGS__), ZTK_I_FIRST(ztk_i_fire_##__VA_ARGS__), \
                      ZTK_I_FIRST(ztk_i_end_##__VA_ARGS__), ztk_i_tag_##__VA_ARGS__)

#define ZTK_I_TRACE(enabled, fire, ...) (enabled() ? fire(__VA_ARGS__) : (void)ZTK_I_AGREED)

#ifdef __cplusplus

namespace ztk
{
namespace detail
{
template <class Action>
class at_exit
{
public:
    explicit at_exit(Action &to_do) noexcept : action(to_do) {}
    at_exit(const at_exit &) = delete;
    at_exit(at_exit &&) = delete;
    at_exit &operator=(const at_exit &) = delete;
    at_exit &operator=(at_exit &&) = delete;
    ~at_exit() { action(); }

private:
    Action &action;
};
} // namespace detail
} // namespace ztk

#define ZTK_I_TRACE_EXIT(id, enabled, fire, ...) \
    auto ZTK_I_JOIN(id, _action) = [&]() { (enabled() ? fire(__VA_ARGS__) : (void)0); }; \
    const ::ztk::detail::at_exit<decltype(ZTK_I_JOIN(id, _action))> id(ZTK_I_AGREED_ON(ZTK_I_JOIN(id, _action)))
#define ZTK_I_TRACE_SCOPE(id, enabled, fire, end, ...) \
    ZTK_I_TRACE(ZTK_I_JOIN(enabled, _entry), ZTK_I_JOIN(fire, _entry), __VA_ARGS__); \
    ZTK_I_TRACE_EXIT(id, ZTK_I_JOIN(enabled, _exit), ZTK_I_JOIN(fire, _exit), 0)

#elif !defined(__GNUC__) && !defined(__clang__)

#define ZTK_I_TRACE_EXIT(id, ...) char id = this_c_compiler_cannot_fire_a_tracepoint_as_a_scope_ends_use_ZTK_TRACE
#define ZTK_I_TRACE_SCOPE ZTK_I_TRACE_EXIT

#else

/* A point's `keep` is both the function that stores its arguments and the tag of the struct that holds them. */
#define ZTK_I_TRACE_EXIT(id, enabled, keep, leave, ...) \
    struct keep id __attribute__((cleanup(leave), unused)) = enabled() ? keep(__VA_ARGS__) : (struct keep)ZTK_I_UNKEPT
#define ZTK_I_UNKEPT {.ztk_i_kept = 0}
#define ZTK_I_TRACE_SCOPE(id, enabled, fire, end, ...) \
    char id __attribute__((cleanup(end), unused)) = \
        (ZTK_I_TRACE(ZTK_I_JOIN(enabled, _entry), ZTK_I_JOIN(fire, _entry), __VA_ARGS__), (char)0)

#endif

#else

/* As with every macro that is off, the arguments count as used and are never evaluated. No provider is needed. */
#ifdef __cplusplus
template <class... Arguments>
inline void ztk_i_trace_unused(const Arguments &...) noexcept
{
}
#define ZTK_TRACE_ENABLED(point) false
#else
void ztk_i_trace_unused(int first, ...);
#define ZTK_TRACE_ENABLED(point) 0
#endif

#define ZTK_I_TRACE_OFF_(point, ...) (0 ? ztk_i_trace_unused(0, __VA_ARGS__) : (void)ZTK_I_AGREED)
#define ZTK_I_TRACE_OFF(...) ZTK_I_RESCAN(ZTK_I_TRACE_OFF_(__VA_ARGS__))
#define ZTK_TRACE(...) ZTK_I_TRACE_OFF(__VA_ARGS__, 0)
#define ZTK_TRACE_UNCONDITIONAL(...) ZTK_I_TRACE_OFF(__VA_ARGS__, 0)
#define ZTK_TRACE_EXIT(...) ZTK_I_TRACE_OFF(__VA_ARGS__, 0)
#define ZTK_TRACE_SCOPE(...) ZTK_I_TRACE_OFF(__VA_ARGS__, 0)

#endif

/* NOLINTEND */

#endif
