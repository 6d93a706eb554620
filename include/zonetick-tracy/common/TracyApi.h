/* What all of zonetick's headers for Tracy's API share. Names that begin ZTK_I_ are not for programs to use. */
#ifndef ZTK_TRACY_API_H
#define ZTK_TRACY_API_H

/* NOLINTBEGIN */
#include <stddef.h>
#include <stdint.h>

/* A program may define these first. */
#ifndef TracyFunction
#define TracyFunction __FUNCTION__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#ifdef _MSC_VER
#define TracyLine TracyConcat(__LINE__, U) /* under Edit and Continue, it is no constant until it has been pasted */
#else
#define TracyLine __LINE__
#endif
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#endif
#ifndef TracyConcatIndirect
#define TracyConcatIndirect(a, b) a##b
#endif

#if defined(__GNUC__)
#define TRACY_API __attribute__((visibility("default")))
#define tracy_force_inline inline __attribute__((always_inline))
#define tracy_no_inline __attribute__((noinline))
#else
#define TRACY_API
#define tracy_force_inline inline
#define tracy_no_inline
#endif

/* NOLINTEND */

#endif
