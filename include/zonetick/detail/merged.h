/* For counters and meters: variables that many files may define, and of which the linker keeps one. */
#ifndef ZTK_DETAIL_MERGED_H
#define ZTK_DETAIL_MERGED_H

#include "at_start.h"

/* NOLINTBEGIN */

#if defined(_MSC_VER) || (defined(_WIN32) && defined(__clang__))
#define ZTK_I_ONE_OF_MANY __declspec(selectany)
#define ZTK_I_ONE_OF_MANY_AHEAD
#elif defined(_WIN32)
#define ZTK_I_ONE_OF_MANY __attribute__((selectany))
#define ZTK_I_ONE_OF_MANY_AHEAD ZTK_I_ONE_OF_MANY /* MinGW heeds only the first declaration */
#else
#define ZTK_I_ONE_OF_MANY __attribute__((weak))
#define ZTK_I_ONE_OF_MANY_AHEAD
#endif

/* With MSVC's spelling, clang would test at each use whether the variable needs a constructor. */
#if defined(_MSC_VER) && !defined(__clang__)
#define ZTK_I_THREAD_LOCAL __declspec(thread)
#else
#define ZTK_I_THREAD_LOCAL __thread
#endif

/* With C's linkage, so that files in both languages, and in any namespace, share it. */
#ifdef __cplusplus
#define ZTK_I_MERGED(type, variable, ...) \
    extern "C" { \
    extern ZTK_I_ONE_OF_MANY_AHEAD type variable; \
    ZTK_I_ONE_OF_MANY type variable = __VA_ARGS__; \
    }
#else
#define ZTK_I_MERGED(type, variable, ...) \
    extern ZTK_I_ONE_OF_MANY_AHEAD type variable; \
    ZTK_I_ONE_OF_MANY type variable = __VA_ARGS__;
#endif

/* Its address, through a function, since an OpenMP region with default(none) may not name the variable. */
#define ZTK_I_FINDER(type, variable) \
    ZTK_I_PART type *variable##_address(void) ZTK_I_NOEXCEPT \
    { \
        return &variable; \
    }
#define ZTK_I_FOUND(variable) variable##_address()

#if defined(__GNUC__) || defined(__clang__)
#define ZTK_I_AT_LOAD(function, call) \
    __attribute__((constructor, unused)) static void function(void) \
    { \
        call; \
    }
#elif defined(__cplusplus)
#define ZTK_I_AT_LOAD(function, call) static const bool function = (call, true);
#else
#define ZTK_I_AT_LOAD(function, call) \
    ZTK_I_AT_START(function) \
    { \
        call; \
    }
#endif

#if defined(__GNUC__)
#define ZTK_I_PEEK(type, variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define ZTK_I_POKE(type, variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#else
#define ZTK_I_PEEK(type, variable) (*ZTK_I_CAST(volatile type *, &(variable)))
#define ZTK_I_POKE(type, variable, value) (ZTK_I_PEEK(type, variable) = (value))
#endif

/* NOLINTEND */

#endif
