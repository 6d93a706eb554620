/* Where a macro keeps its site. ZTK_I_SITE(id, name, color) declares a zone's, ZTK_I_EVENT_SITE any other,
 * and ZTK_I_SITE_OF(id) is its address. */
#ifndef ZTK_DETAIL_SITE_H
#define ZTK_DETAIL_SITE_H

/* NOLINTBEGIN */

#ifdef __cplusplus

/* A static variable in an inline function or a template would get a "unique" symbol from gcc, and a library that has
 * one can never be unloaded. So the site lives elsewhere, and is found through a local type. */
#define ZTK_I_SITE(id, name, color) ZTK_I_SITE_IN(id, name, color, ZTK_I_SIGNATURE)
#define ZTK_I_EVENT_SITE(id, name, color) ZTK_I_SITE_IN(id, name, color, nullptr)
#define ZTK_I_SITE_IN(id, name, color, signature) \
    static_assert(ZTK_I_AGREED != 0, ""); \
    constexpr const char *ZTK_I_JOIN(id, _signature) = ::ztk::detail::first_of(signature, &__func__[0]); \
    constexpr const char *ZTK_I_JOIN(id, _function) = ::ztk::detail::first_of(&__func__[0], nullptr); \
    constexpr const char *ZTK_I_JOIN(id, _name) = ::ztk::detail::first_of(name, &__func__[0]); \
    struct ZTK_I_JOIN(id, _place) { \
        static constexpr ztk_site describe() noexcept \
        { \
            return ztk_site{0, \
                            ZTK_I_LINE, \
                            (color), \
                            ZTK_I_JOIN(id, _name), \
                            ZTK_I_JOIN(id, _function), \
                            __FILE__, \
                            ZTK_I_JOIN(id, _signature)}; \
        } \
    }

namespace ztk
{
namespace detail
{

/* In a fold expression gcc warns that an initialiser has no effect, unless it is a call that depends on the template,
 * as one with __func__ in it does. */
constexpr const char *first_of(const char *text, const char *)
{
    return text;
}

#ifndef __cpp_modules

namespace
{
template <class Place>
struct site_of {
    static ztk_site site ZTK_I_DENSE;
};
template <class Place>
ztk_site site_of<Place>::site = Place::describe();
} // namespace
#define ZTK_I_SITE_OF(id) (&::ztk::detail::site_of<ZTK_I_JOIN(id, _place)>::site)

#else

/* A module may not export what uses an unnamed namespace, so here the site is hidden instead. The linker merges those
 * of one name. Files number a header's local types differently, so the key is what keeps two sites apart. */
template <class Place, uint32_t Key>
#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((visibility("hidden")))
#endif
ZTK_I_PART ztk_site *
merged_site_of() noexcept
{
    static ztk_site site ZTK_I_DENSE = Place::describe();
    return &site;
}

constexpr uint32_t key_of(const ztk_site &site)
{
    return hash(site.name, site.line * 65599U ^ site.color);
}
#define ZTK_I_SITE_OF(id) \
    (::ztk::detail::merged_site_of<ZTK_I_JOIN(id, _place), ::ztk::detail::key_of(ZTK_I_JOIN(id, _place)::describe())>())

#endif

} // namespace detail
} // namespace ztk

#else

/* In C an inline function may have no static variable, because each file would get a copy. That does a site no harm,
 * since sites are told apart by what they hold. So each compiler is kept from warning of it. */
#define ZTK_I_SITE(id, name, color) ZTK_I_SITE_AT(id, name, color, __FILE__, ZTK_I_LINE)
#define ZTK_I_EVENT_SITE ZTK_I_SITE
#define ZTK_I_STATIC_SITE(id, name, color, function, file, line) \
    static ztk_site ZTK_I_JOIN(id, _site) ZTK_I_DENSE = {0, line, (color), (name), function, file, NULL}

#if defined(__clang__)

#define ZTK_I_SITE_AT(id, name, color, file, line) \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wstatic-local-in-inline\"") \
        ZTK_I_STATIC_SITE(id, name, color, __func__, file, line) _Pragma("clang diagnostic pop")
#define ZTK_I_SITE_OF(id) (&ZTK_I_JOIN(id, _site))

#elif defined(__GNUC__) && __GNUC__ >= 8 && !defined(__EDG__)

/* gcc has no option for that warning, but does not look into a nested function. This one is only ever inlined, and so
 * needs no trampoline and no executable stack. */
#define ZTK_I_SITE_AT(id, name, color, file, line) \
    static const char *const ZTK_I_JOIN(id, _name) = (name), *const ZTK_I_JOIN(id, _function) = __func__; \
    __extension__ __inline__ __attribute__((always_inline, no_instrument_function)) ztk_site *ZTK_I_JOIN(id, \
                                                                                                         _place)(void) \
    { \
        ZTK_I_STATIC_SITE(id, ZTK_I_JOIN(id, _name), color, ZTK_I_JOIN(id, _function), file, line); \
        return &ZTK_I_JOIN(id, _site); \
    } \
    struct ZTK_I_JOIN(id, _place)
#define ZTK_I_SITE_OF(id) ZTK_I_JOIN(id, _place)()

#else

#define ZTK_I_SITE_AT(id, name, color, file, line) ZTK_I_STATIC_SITE(id, name, color, __func__, file, line)
#define ZTK_I_SITE_OF(id) (&ZTK_I_JOIN(id, _site))

#endif
#endif

/* NOLINTEND */

#endif
