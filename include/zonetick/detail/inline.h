/* For the optional headers, whose code is compiled into the program so that the library needs none of their APIs. */
#ifndef ZTK_DETAIL_INLINE_H
#define ZTK_DETAIL_INLINE_H

#include "core.h"

/* NOLINTBEGIN */

/* ZTK_I_ADAPTER is defined by headers that follow a switch of their own, and want the functions but not the macros. */
#if ZTK_ENABLED || defined(ZTK_I_ADAPTER)
#define ZTK_I_WORKS 1
#else
#define ZTK_I_WORKS 0
#endif

#define ZTK_I_FUNCTION static inline ZTK_I_UNUSED

#ifdef __cplusplus
#define ZTK_I_AS_FUNCTION(type, function) reinterpret_cast<type>(reinterpret_cast<void (*)()>(function))
#else
#define ZTK_I_AS_FUNCTION(type, function) ((type)(void (*)(void))(function))
#endif

/* NOLINTEND */

#endif
