/* How the macros of <zonetick.h> expand. Names that begin ZTK_I_ or ztk_i_ are not for programs to use. */
#ifndef ZTK_DETAIL_CORE_H
#define ZTK_DETAIL_CORE_H

/* NOLINTBEGIN */
#include <stddef.h>
#include <stdint.h>

/* The switch is on when it is defined as nothing, which is the only case that makes 0 - - 1, or as a number but 0. */
#if defined(ZONETICK_ENABLE)
#if (0 - ZONETICK_ENABLE - 1) == 1 || (ZONETICK_ENABLE + 0) != 0
#define ZTK_ENABLED 1
#endif
#endif
#ifndef ZTK_ENABLED
#define ZTK_ENABLED 0
#endif

/* On Windows, a program that links the DLL defines ZONETICK_DLL. */
#if defined(_WIN32) && defined(ZTK_I_BUILDING_DLL)
#define ZTK_API __declspec(dllexport)
#elif defined(_WIN32) && defined(ZONETICK_DLL)
#define ZTK_API __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define ZTK_API __attribute__((visibility("default")))
#else
#define ZTK_API
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define ZTK_I_PRINTF_KIND gnu_printf
#else
#define ZTK_I_PRINTF_KIND printf
#endif

#if defined(__GNUC__) || defined(__clang__)
#define ZTK_I_UNUSED __attribute__((unused))
#define ZTK_I_INLINE static __inline__ __attribute__((always_inline, unused, no_instrument_function))
#define ZTK_I_UNHOOKED __attribute__((no_instrument_function))
#define ZTK_I_PRINTF(format_at, first_at) __attribute__((format(ZTK_I_PRINTF_KIND, format_at, first_at)))
#define ZTK_I_LIKELY(condition) (__builtin_expect(condition, 1) != 0)
/* Else gcc gives every site a cache line of its own. */
#define ZTK_I_DENSE __attribute__((aligned(sizeof(void *))))
#else
#define ZTK_I_LIKELY(condition) (condition)
#define ZTK_I_DENSE
#define ZTK_I_UNUSED
#define ZTK_I_INLINE static inline
#define ZTK_I_UNHOOKED
#define ZTK_I_PRINTF(format_at, first_at)
#endif

/* For a function that a macro calls. It has external linkage where a macro's caller may need that, in an inline
 * function of C's and in a module, and yet is never compiled by itself. */
#if (defined(__GNUC__) || defined(__clang__)) && !defined(__cplusplus)
#define ZTK_I_PART extern __inline__ __attribute__((gnu_inline, always_inline, no_instrument_function))
#elif (defined(__GNUC__) || defined(__clang__)) && defined(__cpp_modules)
#define ZTK_I_PART inline __attribute__((always_inline, no_instrument_function))
#else
#define ZTK_I_PART ZTK_I_INLINE
#endif

/* A name is read once, at its first use. So it must be a constant, with the switch on or off. */
#if defined(__cplusplus)
template <char First>
struct ztk_i_a_name_must_be_a_constant {
};
#define ZTK_I_NAME(name) (static_cast<const char *>(name) + (sizeof(::ztk_i_a_name_must_be_a_constant<(name)[0]>) - 1))
#elif defined(__GNUC__) || defined(__clang__)
#define ZTK_I_IS_CONSTANT(name) \
    (__builtin_types_compatible_p(__typeof__(name) *, const char(*)[]) || __builtin_constant_p(name))
#define ZTK_I_NAME(name) \
    __builtin_choose_expr(sizeof(struct { unsigned a_name_must_be_a_constant : ZTK_I_IS_CONSTANT(name); }), name, 0)
#else
#define ZTK_I_NAME(name) "" name
#endif

/* Calls into a shared library go straight there, without the linker's stub. Those for zones use the stub: there may be
 * thousands, and a processor foresees one indirect jump far better than as many indirect calls. */
#if defined(__GNUC__) && __GNUC__ >= 6 && defined(__ELF__) && !defined(__clang__)
#define ZTK_I_EVENT ZTK_API __attribute__((noplt))
#else
#define ZTK_I_EVENT ZTK_API
#endif

#ifdef __cplusplus
#define ZTK_I_NULL nullptr
#define ZTK_I_CAST(type, value) static_cast<type>(value)
#define ZTK_I_NOEXCEPT noexcept
#else
#define ZTK_I_NULL NULL
#define ZTK_I_CAST(type, value) ((type)(value))
#define ZTK_I_NOEXCEPT
#endif

/* Before gcc 9 it is no constant in a template. */
#if defined(__cplusplus) && (defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 9))
#define ZTK_I_SIGNATURE (&__PRETTY_FUNCTION__[0])
#elif defined(__cplusplus) && defined(_MSC_VER)
#define ZTK_I_SIGNATURE __FUNCTION__
#else
#define ZTK_I_SIGNATURE ZTK_I_NULL
#endif

#define ZTK_I_JOIN_(a, b) a##b
#define ZTK_I_JOIN(a, b) ZTK_I_JOIN_(a, b)
#define ZTK_I_RESCAN(tokens) tokens /* without which MSVC passes all the variable arguments on as one */
#define ZTK_I_UNIQUE ZTK_I_JOIN(ztk_i_, __COUNTER__)

/* Under MSVC's edit-and-continue, __LINE__ is no constant until it has been pasted. */
#define ZTK_I_LINE ZTK_I_JOIN(__LINE__, U)

/* Bit 24 says that a colour was given, so that black is a colour too. */
#define ZTK_I_COLOR(rgb) (((rgb) & 0x1FFFFFF) ^ 0x1000000)
#define ZTK_I_STYLE(style, rgb) ((style) << 25 | ZTK_I_COLOR(rgb))

/* As a number, since a compiler would warn of a pointer to memory that is freed or not yet written. */
#ifdef __cplusplus
#define ZTK_I_ADDRESS(pointer) reinterpret_cast<uintptr_t>(static_cast<const volatile void *>(pointer))
#else
#define ZTK_I_ADDRESS(pointer) ((uintptr_t)(const volatile void *)(pointer))
#endif

enum {
    ZTK_I_LOCK_WAIT,
    ZTK_I_LOCK_ASK, /* as WAIT, for a lock that cannot be tried first */
    ZTK_I_LOCK_OBTAIN,
    ZTK_I_LOCK_OBTAIN_SHARED,
    ZTK_I_LOCK_RELEASE,
    ZTK_I_LOCK_GIVE_UP,
    ZTK_I_LOCK_MARK
};

/* Styles of a lock's site. With neither, its name is the expression that the lock was reached by. */
#define ZTK_I_LOCK_NAMED (1 << 25)
#define ZTK_I_LOCK_DECLARED (2 << 25)
#define ZTK_I_LOCK_STEP(lock, name, step) \
    ZTK_I_EMIT(ZTK_I_NAME(name), ZTK_I_LOCK_NAMED, ztk_lock_step, ZTK_I_ADDRESS(lock), step)
#define ZTK_I_LOCK_STEP_DYNAMIC(lock, step, ...) \
    ZTK_I_EMIT(ZTK_I_NULL, ZTK_I_LOCK_NAMED, ztk_i_named_lock_step, ZTK_I_ADDRESS(lock), step, __VA_ARGS__)

#ifdef __cplusplus
extern "C" {
#endif

/* A place in the source. The library fills `id` at first use and copies the rest, so the module may be unloaded. */
typedef struct ztk_site {
    uint32_t id;
    uint32_t line;
    uint32_t color;
    const char *name;
    const char *function;
    const char *file;
    const char *signature; /* of a C++ function, for the classes and namespaces that it lies in; or NULL */
} ztk_site;

/* An open zone: 0 when it began outside a recording, else opaque. */
typedef uint64_t ztk_zone;

/* Not 0 while a recording runs, and until the library has looked whether one is asked for. */
ZTK_API extern uint32_t ztk_active;

/* `holder` is where the caller keeps the result until the zone ends, or NULL. A zone whose holder has left the stack,
 * or has been written over, was skipped by longjmp. */
ZTK_API ztk_zone ztk_zone_begin(ztk_site *site, void *holder) ZTK_I_NOEXCEPT;
ZTK_I_EVENT ztk_zone ztk_zone_begin_dynamic(ztk_site *site, void *holder, const char *text, size_t size) ZTK_I_NOEXCEPT;
ZTK_API void ztk_zone_end(ztk_zone zone) ZTK_I_NOEXCEPT;

/* The same, and marks the handle, so that ending it again is seen for the mistake that it is. */
ZTK_API void ztk_zone_end_once(ztk_zone *zone) ZTK_I_NOEXCEPT;

/* The site that is like that one but for its name, which is copied. It lasts for good. */
ZTK_I_EVENT ztk_site *ztk_site_named(const ztk_site *like, const char *text, size_t size) ZTK_I_NOEXCEPT;

ZTK_I_EVENT void ztk_zone_text(ztk_site *site, const char *text, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_zone_textf(ztk_site *site, const char *format, ...) ZTK_I_NOEXCEPT ZTK_I_PRINTF(2, 3);
ZTK_I_EVENT void ztk_zone_value_signed(ztk_site *site, int64_t value) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_zone_value_unsigned(ztk_site *site, uint64_t value) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_zone_value_real(ztk_site *site, double value) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_frame(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_plot(ztk_site *site, double value) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_message(ztk_site *site, const char *text, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_message_literal(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_messagef(ztk_site *site, const char *format, ...) ZTK_I_NOEXCEPT ZTK_I_PRINTF(2, 3);
ZTK_I_EVENT void ztk_snapshot(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_frame_begin(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_frame_end(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_link(ztk_site *site, uint64_t id) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_link_text(ztk_site *site, const char *text, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_span_begin(ztk_site *site, uint64_t id) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_span_end(ztk_site *site, uint64_t id) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_fiber_enter(ztk_site *site, uint64_t id) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_fiber_leave(void) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_alloc(ztk_site *site, uintptr_t address, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_free(ztk_site *site, uintptr_t address) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_realloc_begin(ztk_site *site, uintptr_t address) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_realloc_end(ztk_site *site, uintptr_t address, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_discard(ztk_site *site) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_lock_step(ztk_site *site, uintptr_t lock, int step) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_app_info(const char *text, size_t size) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_thread_name(const char *name) ZTK_I_NOEXCEPT;

/* The DLL may be mingw's, whose long double is not MSVC's. */
#if defined(_WIN32)
ZTK_API void ztk_zone_textf_msvc(ztk_site *site, const char *format, ...) ZTK_I_NOEXCEPT ZTK_I_PRINTF(2, 3);
ZTK_API void ztk_messagef_msvc(ztk_site *site, const char *format, ...) ZTK_I_NOEXCEPT ZTK_I_PRINTF(2, 3);
#endif
#if defined(_MSC_VER) && defined(ZONETICK_DLL) && !defined(ZTK_I_BUILDING_DLL)
#define ztk_zone_textf ztk_zone_textf_msvc
#define ztk_messagef ztk_messagef_msvc
#endif

#ifdef __cplusplus
}
#endif

ZTK_I_PART void ztk_i_named_plot(ztk_site *like, double value, const char *ztk_name, size_t size) ZTK_I_NOEXCEPT
{
    ztk_plot(ztk_site_named(like, ztk_name, size), value);
}

ZTK_I_PART void ztk_i_named_lock_step(ztk_site *like, uintptr_t ztk_lock, int ztk_step, const char *ztk_name,
                                      size_t size) ZTK_I_NOEXCEPT
{
    ztk_lock_step(ztk_site_named(like, ztk_name, size), ztk_lock, ztk_step);
}

/* NOLINTEND */

#endif
