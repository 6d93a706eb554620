/* The macros with the switch on: one test of ztk_active in line, and the rest in the library. A zone is
 * laid out for being recorded: jumps that are not taken need no room in the processor's tables, which thousands of
 * sites would overflow. */
#ifndef ZTK_DETAIL_ON_H
#define ZTK_DETAIL_ON_H

#include "site.h"

/* NOLINTBEGIN */

#if defined(__GNUC__)
#define ZTK_I_READ_ACTIVE() (__atomic_load_n(&ztk_active, __ATOMIC_RELAXED) != 0)
#else
#define ZTK_I_READ_ACTIVE() (*ZTK_I_CAST(volatile uint32_t *, &ztk_active) != 0)
#endif

/* In C++20 a constexpr function may have zones, which count only when it runs in the program. And an OpenMP region with
 * default(none) may name no variable of ours. */
#if defined(__cpp_constexpr_dynamic_alloc)
#define ZTK_I_CONSTEXPR constexpr
ZTK_I_PART constexpr bool ztk_i_active() noexcept
{
    return !__builtin_is_constant_evaluated() && ZTK_I_READ_ACTIVE();
}
#else
#define ZTK_I_CONSTEXPR
ZTK_I_PART int ztk_i_active(void) ZTK_I_NOEXCEPT
{
    return ZTK_I_READ_ACTIVE();
}
#endif

#if defined(__cpp_constexpr_dynamic_alloc) || defined(_OPENMP)
#define ZTK_I_ACTIVE() (ztk_i_active() != 0)
#else
#define ZTK_I_ACTIVE() ZTK_I_READ_ACTIVE()
#endif

ZTK_I_PART ZTK_I_CONSTEXPR void ztk_i_end(ztk_zone *zone) ZTK_I_NOEXCEPT
{
    if (ZTK_I_LIKELY(*zone != 0))
        ztk_zone_end_once(zone);
}

#ifdef __cplusplus

namespace ztk
{
namespace detail
{

class scope
{
public:
    ZTK_I_UNHOOKED scope() noexcept = default;
    scope(const scope &) = delete;
    scope(scope &&) = delete;
    scope &operator=(const scope &) = delete;
    scope &operator=(scope &&) = delete;
    ZTK_I_UNHOOKED ZTK_I_CONSTEXPR ~scope()
    {
        if (ZTK_I_LIKELY(zone != 0))
            ztk_zone_end(zone);
    }
    ztk_zone zone = 0;
};

#define ZTK_I_VALUE_OVERLOAD(type, function, wide) \
    ZTK_I_PART void value(ztk_site *site, type number) noexcept \
    { \
        function(site, static_cast<wide>(number)); \
    }
ZTK_I_VALUE_OVERLOAD(int, ztk_zone_value_signed, int64_t)
ZTK_I_VALUE_OVERLOAD(long, ztk_zone_value_signed, int64_t)
ZTK_I_VALUE_OVERLOAD(long long, ztk_zone_value_signed, int64_t)
ZTK_I_VALUE_OVERLOAD(unsigned, ztk_zone_value_unsigned, uint64_t)
ZTK_I_VALUE_OVERLOAD(unsigned long, ztk_zone_value_unsigned, uint64_t)
ZTK_I_VALUE_OVERLOAD(unsigned long long, ztk_zone_value_unsigned, uint64_t)
ZTK_I_VALUE_OVERLOAD(float, ztk_zone_value_real, double)
ZTK_I_VALUE_OVERLOAD(double, ztk_zone_value_real, double)
ZTK_I_VALUE_OVERLOAD(long double, ztk_zone_value_real, double)

} // namespace detail
} // namespace ztk

#define ZTK_I_SCOPE(id, begin) \
    ::ztk::detail::scope id; \
    id.zone = ZTK_I_LIKELY(ZTK_I_ACTIVE()) ? (begin) : 0
#define ZTK_I_VALUE(name, number) ZTK_I_EMIT(name, 0, ::ztk::detail::value, number)

#else

ZTK_I_PART void ztk_i_leave(const ztk_zone *zone)
{
    if (ZTK_I_LIKELY(*zone != 0))
        ztk_zone_end(*zone);
}

#if defined(__GNUC__) || defined(__clang__)
#define ZTK_I_SCOPE(id, begin) \
    ztk_zone id __attribute__((cleanup(ztk_i_leave), unused)) = ZTK_I_LIKELY(ZTK_I_ACTIVE()) ? (begin) : 0
#define ZTK_I_GENERIC __extension__ _Generic
#else
#define ZTK_I_SCOPE(id, begin) ztk_zone id = this_c_compiler_cannot_end_a_zone_with_its_scope_use_ZTK_BEGIN_and_ZTK_END
#define ZTK_I_GENERIC _Generic
#endif

ZTK_I_PART void ztk_i_value_real(ztk_site *site, long double number)
{
    ztk_zone_value_real(site, (double)number);
}

ZTK_I_PART void ztk_i_value_float(ztk_site *site, float number)
{
    ztk_zone_value_real(site, (double)number);
}

/* clang-format off */
#define ZTK_I_VALUE(name, number) \
    ZTK_I_EMIT(name, 0, (ZTK_I_GENERIC((number) + 0, \
        float: ztk_i_value_float, double: ztk_zone_value_real, long double: ztk_i_value_real, \
        unsigned: ztk_zone_value_unsigned, unsigned long: ztk_zone_value_unsigned, \
        unsigned long long: ztk_zone_value_unsigned, default: ztk_zone_value_signed)), number)
/* clang-format on */

#endif

#define ZTK_I_ZONE(id, name, color) \
    ZTK_I_SITE(id, name, color); \
    ZTK_I_SCOPE(id, ztk_zone_begin(ZTK_I_SITE_OF(id), &id))

#define ZTK_I_ZONE_DYNAMIC(id, color, ...) \
    ZTK_I_SITE(id, ZTK_I_NULL, color); \
    ZTK_I_SCOPE(id, ztk_zone_begin_dynamic(ZTK_I_SITE_OF(id), &id, __VA_ARGS__))

#define ZTK_I_BEGIN(id, handle, name, color) \
    ZTK_I_SITE(id, name, color); \
    ztk_zone handle ZTK_I_UNUSED = ZTK_I_LIKELY(ZTK_I_ACTIVE()) ? ztk_zone_begin(ZTK_I_SITE_OF(id), &handle) : 0

#define ZTK_I_END(handle) ztk_i_end(&(handle))

/* Where the compiler allows, the other macros are expressions, as they are when off. Only the site is declared in
 * braces, so that the arguments may be packs to be expanded. */
#if defined(__GNUC__) || defined(__clang__)
#define ZTK_I_STATEMENT(id, name, style, expression) expression
#define ZTK_I_OWN_SITE(id, name, style) \
    __extension__({ \
        ZTK_I_EVENT_SITE(id, name, style); \
        ZTK_I_SITE_OF(id); \
    })
#else
#define ZTK_I_STATEMENT(id, name, style, expression) \
    do { \
        ZTK_I_EVENT_SITE(id, name, style); \
        expression; \
    } while (0)
#define ZTK_I_OWN_SITE(id, name, style) ZTK_I_SITE_OF(id)
#endif

#define ZTK_I_IF_ACTIVE(call) (ZTK_I_ACTIVE() ? (call) : (void)0)
#define ZTK_I_EMIT_(id, name, style, function, ...) \
    ZTK_I_STATEMENT(id, name, style, ZTK_I_IF_ACTIVE(function(ZTK_I_OWN_SITE(id, name, style), __VA_ARGS__)))
#define ZTK_I_MARK_(id, name, style, function) \
    ZTK_I_STATEMENT(id, name, style, ZTK_I_IF_ACTIVE(function(ZTK_I_OWN_SITE(id, name, style))))
#define ZTK_I_ALWAYS_(id, name, function, ...) \
    ZTK_I_STATEMENT(id, name, 0, function(ZTK_I_OWN_SITE(id, name, 0), __VA_ARGS__))
#define ZTK_I_EMIT(name, style, function, ...) ZTK_I_EMIT_(ZTK_I_UNIQUE, name, style, function, __VA_ARGS__)
#define ZTK_I_MARK(name, style, function) ZTK_I_MARK_(ZTK_I_UNIQUE, name, style, function)
#define ZTK_I_ALWAYS(name, function, ...) ZTK_I_ALWAYS_(ZTK_I_UNIQUE, name, function, __VA_ARGS__)
#define ZTK_I_CALL(function, ...) ZTK_I_AGREED_ON(function(__VA_ARGS__))
#define ZTK_I_CALL_BARE(function) ZTK_I_AGREED_ON(function())

/* NOLINTEND */

#endif
