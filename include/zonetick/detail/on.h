/* The macros with the switch on: one test of ztk_active in line, and the rest in the library. */
#ifndef ZTK_DETAIL_ON_H
#define ZTK_DETAIL_ON_H

/* NOLINTBEGIN */

#if defined(__GNUC__)
#define ZTK_I_ACTIVE() (__atomic_load_n(&ztk_active, __ATOMIC_RELAXED) != 0)
#else
#define ZTK_I_ACTIVE() (*ZTK_I_CAST(volatile uint32_t *, &ztk_active) != 0)
#endif

ZTK_I_INLINE void ztk_i_end(ztk_zone *zone) ZTK_I_NOEXCEPT
{
    if (*zone != 0)
        ztk_zone_end_once(zone);
}

#ifdef __cplusplus

namespace ztk
{
namespace detail
{

/* A static variable in an inline function or a template would get a "unique" symbol from gcc, and a library that has
 * one can never be unloaded. So the site lives in an unnamed namespace, found through a local type. */
namespace
{
template <class Place>
struct site_of {
    static ztk_site site;
};
template <class Place>
ztk_site site_of<Place>::site = Place::describe();
} // namespace

class scope
{
public:
    scope() noexcept = default;
    scope(const scope &) = delete;
    scope(scope &&) = delete;
    scope &operator=(const scope &) = delete;
    scope &operator=(scope &&) = delete;
    ~scope()
    {
        if (zone != 0)
            ztk_zone_end(zone);
    }
    ztk_zone zone = 0;
};

#define ZTK_I_VALUE_OVERLOAD(type, function, wide) \
    ZTK_I_INLINE void value(ztk_site *site, type number) noexcept \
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

#define ZTK_I_SITE(id, name, color) \
    constexpr const char *ZTK_I_JOIN(id, _function) = ZTK_I_AGREED_ON(&__func__[0]); \
    struct ZTK_I_JOIN(id, _place) { \
        static constexpr ztk_site describe() noexcept \
        { \
            return ztk_site{0, ZTK_I_LINE, (color), (name), ZTK_I_JOIN(id, _function), __FILE__}; \
        } \
    }
#define ZTK_I_SITE_OF(id) (&::ztk::detail::site_of<ZTK_I_JOIN(id, _place)>::site)

#define ZTK_I_SCOPE(id, begin) \
    ::ztk::detail::scope id; \
    id.zone = ZTK_I_ACTIVE() ? (begin) : 0
#define ZTK_I_VALUE(name, number) ZTK_I_EMIT(name, 0, ::ztk::detail::value, number)

#else

#define ZTK_I_SITE(id, name, color) \
    static ztk_site ZTK_I_JOIN(id, _site) = {0, ZTK_I_LINE, (color), (name), __func__, __FILE__}
#define ZTK_I_SITE_OF(id) (&ZTK_I_JOIN(id, _site))

ZTK_I_INLINE void ztk_i_leave(const ztk_zone *zone)
{
    if (*zone != 0)
        ztk_zone_end(*zone);
}

#if defined(__GNUC__) || defined(__clang__)
#define ZTK_I_SCOPE(id, begin) ztk_zone id __attribute__((cleanup(ztk_i_leave), unused)) = ZTK_I_ACTIVE() ? (begin) : 0
#define ZTK_I_GENERIC __extension__ _Generic
#else
#define ZTK_I_SCOPE(id, begin) ztk_zone id = this_c_compiler_cannot_end_a_zone_with_its_scope_use_ZTK_BEGIN_and_ZTK_END
#define ZTK_I_GENERIC _Generic
#endif

ZTK_I_INLINE void ztk_i_value_real(ztk_site *site, long double number)
{
    ztk_zone_value_real(site, (double)number);
}

ZTK_I_INLINE void ztk_i_value_float(ztk_site *site, float number)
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
    ztk_zone handle ZTK_I_UNUSED = ZTK_I_ACTIVE() ? ztk_zone_begin(ZTK_I_SITE_OF(id), &handle) : 0

#define ZTK_I_END(handle) ztk_i_end(&(handle))

#define ZTK_I_STATEMENT(id, name, style, expression) \
    do { \
        ZTK_I_SITE(id, name, style); \
        expression; \
    } while (0)
#define ZTK_I_IF_ACTIVE(call) (ZTK_I_ACTIVE() ? (call) : (void)0)
#define ZTK_I_EMIT_(id, name, style, function, ...) \
    ZTK_I_STATEMENT(id, name, style, ZTK_I_IF_ACTIVE(function(ZTK_I_SITE_OF(id), __VA_ARGS__)))
#define ZTK_I_MARK_(id, name, style, function) \
    ZTK_I_STATEMENT(id, name, style, ZTK_I_IF_ACTIVE(function(ZTK_I_SITE_OF(id))))
#define ZTK_I_ALWAYS_(id, name, function, ...) ZTK_I_STATEMENT(id, name, 0, function(ZTK_I_SITE_OF(id), __VA_ARGS__))
#define ZTK_I_EMIT(name, style, function, ...) ZTK_I_EMIT_(ZTK_I_UNIQUE, name, style, function, __VA_ARGS__)
#define ZTK_I_MARK(name, style, function) ZTK_I_MARK_(ZTK_I_UNIQUE, name, style, function)
#define ZTK_I_ALWAYS(name, function, ...) ZTK_I_ALWAYS_(ZTK_I_UNIQUE, name, function, __VA_ARGS__)
#define ZTK_I_CALL(function, ...) ZTK_I_AGREED_ON(function(__VA_ARGS__))
#define ZTK_I_CALL_BARE(function) ZTK_I_AGREED_ON(function())

/* NOLINTEND */

#endif
