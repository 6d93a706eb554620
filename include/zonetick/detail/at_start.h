/* Code that a header has run before the constructors of the program or library that includes it. */
#ifndef ZTK_DETAIL_AT_START_H
#define ZTK_DETAIL_AT_START_H

#include "core.h"

/* NOLINTBEGIN */

/* ZTK_I_AT_START(function) stands for the head of that function. Of those with one name, at least one in each module
 * runs. Nothing refers to MSVC's entry, so link-time optimisation would drop it unless the linker were told its name.
 */
#if defined(_MSC_VER)
#pragma section(".CRT$XCT2", read)
#if defined(_M_IX86)
#define ZTK_I_KEEP(name) __pragma(comment(linker, "/include:_" #name))
#else
#define ZTK_I_KEEP(name) __pragma(comment(linker, "/include:" #name))
#endif
#ifdef __cplusplus
#define ZTK_I_C_LINKAGE extern "C"
#else
#define ZTK_I_C_LINKAGE
#endif
#define ZTK_I_AT_START(function) ZTK_I_AT_START_(function)
#define ZTK_I_AT_START_(function) \
    static void function(void); \
    ZTK_I_KEEP(function##_entry) \
    ZTK_I_C_LINKAGE __declspec(allocate(".CRT$XCT2")) __declspec(selectany) void (*const function##_entry)(void) = \
        function; \
    static void function(void)
#else
#define ZTK_I_AT_START(function) __attribute__((constructor(102))) static void function(void)
#endif

#if defined(_WIN32)
#ifdef __cplusplus
extern "C" {
#endif
typedef void ztk_i_exit_handler(void);

/* What the module that holds this function should give to atexit, so that the trace ends whole; or NULL. */
ZTK_API ztk_i_exit_handler *ztk_i_exit_handler_for(ztk_i_exit_handler *in_module);
#ifdef __cplusplus
}
#endif
#endif

#if defined(_WIN32) && defined(ZONETICK_DLL) && !defined(ZTK_I_BUILDING_DLL) && (ZTK_ENABLED || defined(TRACY_ENABLE))
#include <stdlib.h>
ZTK_I_AT_START(ztk_i_watch_exit)
{
    ztk_i_exit_handler *ztk_handler = ztk_i_exit_handler_for(ztk_i_watch_exit);
    if (ztk_handler)
        atexit(ztk_handler);
}
#endif

/* NOLINTEND */

#endif
