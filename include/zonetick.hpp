/* zonetick for C++: all of <zonetick.h>, locks that record, and std::string_view wherever `text, size` stands. */
#ifndef ZTK_ZONETICK_HPP
#define ZTK_ZONETICK_HPP

#include "zonetick.h" /* IWYU pragma: export */

/* NOLINTBEGIN */

/* Declares a variable or a member that wraps a mutex of that type, and has each of its ways of locking. With the switch
 * off it is the plain type. <zonetick/condition_variable.hpp> has a condition variable for it. */
#define ZTK_LOCKABLE(type, variable) ZTK_I_LOCKABLE(#variable, variable, #variable, type)
#define ZTK_LOCKABLE_NAMED(type, variable, name) ZTK_I_LOCKABLE(#variable, variable, ZTK_I_NAME(name), type)

/* Names it at run time, before other threads use it. The name is `text, size` or a string, and is copied. */
#define ZTK_LOCKABLE_RENAME(variable, ...) ZTK_I_LOCKABLE_RENAME(variable, __VA_ARGS__)

/* The variable's type, for a reference to it, or for a guard before C++17. */
#define ZTK_LOCKABLE_TYPE(...) ::ztk::detail::lockable_or_plain<__VA_ARGS__, ZTK_I_AGREED_AT(#__VA_ARGS__)>

/* The same, for a mutex that can be shared. */
#define ZTK_SHARED_LOCKABLE ZTK_LOCKABLE
#define ZTK_SHARED_LOCKABLE_NAMED ZTK_LOCKABLE_NAMED
#define ZTK_SHARED_LOCKABLE_TYPE ZTK_LOCKABLE_TYPE

#if ZTK_ENABLED
#include "zonetick/detail/lockable.hpp" /* IWYU pragma: export */
#define ZTK_I_LOCKABLE_OF(Mutex) ::ztk::lockable<Mutex>
#define ZTK_I_LOCKABLE_VALUE(name) {name, __FILE__, ZTK_I_LINE}
#define ZTK_I_LOCKABLE_RENAME(variable, ...) ZTK_I_AGREED_ON((variable).rename(__VA_ARGS__))
#else
#define ZTK_I_LOCKABLE_RENAME(variable, ...) ZTK_I_NEVER(::ztk::detail::ignore(variable, __VA_ARGS__))
#define ZTK_I_LOCKABLE_OF(Mutex) Mutex
#define ZTK_I_LOCKABLE_VALUE(name)
#endif

namespace ztk
{
namespace detail
{
template <class Mutex, size_t Agreed>
using lockable_or_plain = ZTK_I_LOCKABLE_OF(Mutex);

template <class... Any>
void ignore(const Any &...);
} // namespace detail
} // namespace ztk

/* The type comes last, since it may expand to one with a comma. */
#define ZTK_I_LOCKABLE(spelling, variable, name, ...) \
    ::ztk::detail::lockable_or_plain<__VA_ARGS__, ZTK_I_AGREED_AT(spelling)> variable ZTK_I_LOCKABLE_VALUE(name)

#if __cplusplus >= 201703L || (defined(_MSVC_LANG) && _MSVC_LANG >= 201703L)

#include <string_view>

#define ZTK_I_VIEW_OVERLOAD(function) \
    ZTK_I_PART void function(ztk_site *site, std::string_view text) noexcept \
    { \
        function(site, text.data(), text.size()); \
    }
ZTK_I_VIEW_OVERLOAD(ztk_zone_text)
ZTK_I_VIEW_OVERLOAD(ztk_link_text)
ZTK_I_VIEW_OVERLOAD(ztk_message)

ZTK_I_PART ztk_zone ztk_zone_begin_dynamic(ztk_site *site, void *holder, std::string_view text) noexcept
{
    return ztk_zone_begin_dynamic(site, holder, text.empty() ? "" : text.data(), text.size());
}

ZTK_I_PART void ztk_app_info(std::string_view text) noexcept
{
    ztk_app_info(text.data(), text.size());
}

ZTK_I_PART void ztk_thread_name(std::string_view name) noexcept
{
    char copy[ZTK_TEXT_LIMIT + 2] = {};
    name.copy(copy, sizeof copy - 1);
    ztk_thread_name(&copy[0]);
}

#endif

/* NOLINTEND */

#endif
