/* In C++ the switch changes the bodies of inline functions and the types of locks, and a linker would pick one version
 * of each in silence. So files fail to link if they include the same instrumented header and disagree about the switch.
 *
 * Every macro has ZTK_I_AGREED in it: a constant, which is not 0, and which marks the object file with the macro's
 * place and the switch if that place is in a header. ZONETICK_ALLOW_MIXED leaves a file's marks out. */
#ifndef ZTK_DETAIL_ONE_SWITCH_H
#define ZTK_DETAIL_ONE_SWITCH_H

#include "core.h"

/* NOLINTBEGIN */

#if ZTK_ENABLED
#define ZTK_I_SWITCH "2"
#else
#define ZTK_I_SWITCH "1"
#endif

#ifdef __cplusplus
namespace ztk
{
namespace detail
{
/* Of the first 200 bytes, since compilers limit the depth of recursion. */
constexpr uint32_t hash(const char *text, uint32_t so_far, int left = 200)
{
    return text && *text && left > 0 ? hash(text + 1, (so_far ^ static_cast<uint8_t>(*text)) * 16777619U, left - 1)
                                     : so_far;
}

/* Without its folders, which depend on how it was included. */
constexpr const char *file_name(const char *path, size_t size)
{
    return size == 0 || path[size - 1] == '/' ? path + size : file_name(path, size - 1);
}
} // namespace detail
} // namespace ztk
#endif

#if !defined(__cplusplus) || defined(ZONETICK_ALLOW_MIXED)

#define ZTK_I_AGREED_AT(name) 1

#elif defined(_MSC_VER)

#define ZTK_I_AGREED_AT(name) __pragma(detect_mismatch("ZONETICK_ENABLE in " __FILE__, ZTK_I_SWITCH)) 1

#elif defined(__ELF__) && defined(__GNUC__)

#define ZTK_I_CLASH "some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not.at_line_%c0_of_a_header.%c1"

namespace ztk
{
namespace detail
{
/* Linkers let an absolute symbol be defined many times, but only with one value, which for lld must not be 0. The
 * .ifndef is for link-time optimisation, which assembles many files as one. */
template <int Line, int Place, int Enabled>
struct __attribute__((visibility("hidden"))) switch_mark {
    /* It is never called, but keeps its return: a function of no size would share the address of the next. */
    __attribute__((used, cold, no_instrument_function)) static void define() noexcept
    {
        /* clang-format off */
        __asm__(".ifndef .Lzonetick_switch_%c0_%c1_" ZTK_I_SWITCH "\n"
                ".set .Lzonetick_switch_%c0_%c1_" ZTK_I_SWITCH ", 1\n"
                ".globl " ZTK_I_CLASH "\n"
                ".hidden " ZTK_I_CLASH "\n"
                ".equiv " ZTK_I_CLASH ", " ZTK_I_SWITCH "\n"
                ".endif" : : "i"(Line), "i"(Place));
        /* clang-format on */
    }
};

/* Outside a header. */
template <int Place, int Enabled>
struct switch_mark<0, Place, Enabled> {
};
} // namespace detail
} // namespace ztk

/* A function that is `used` is instantiated with its class. The name is of the function or the variable, and tells
 * apart headers of different libraries that have the same name. */
#define ZTK_I_AGREED_AT(name) \
    sizeof(::ztk::detail::switch_mark< \
           (__INCLUDE_LEVEL__ != 0) * __LINE__, \
           ::ztk::detail::hash(name, ::ztk::detail::hash(::ztk::detail::file_name(__FILE__, sizeof __FILE__), 0)) % \
               0x7FFFFFFF, \
           ZTK_ENABLED>)

#else

#define ZTK_I_AGREED_AT(name) 1

#endif

/* The same inside a function; and before an expression. */
#define ZTK_I_AGREED ZTK_I_AGREED_AT(&__func__[0])
#ifdef __cplusplus
#define ZTK_I_AGREED_ON(...) (static_cast<void>(ZTK_I_AGREED), __VA_ARGS__)
#else
#define ZTK_I_AGREED_ON(...) (__VA_ARGS__)
#endif

/* NOLINTEND */

#endif
