/* What the binding of a scripting language needs of the library, since its zones end by no rule of the C stack. */
#ifndef ZTK_DETAIL_SCRIPT_H
#define ZTK_DETAIL_SCRIPT_H

#include "core.h"

/* NOLINTBEGIN */

#ifdef __cplusplus
extern "C" {
#endif

enum { ZTK_I_CLOSE_ENDED, ZTK_I_CLOSE_SKIPPED, ZTK_I_CLOSE_UNFINISHED };

/* Closes a zone, unless the end of one around it has done so already.
 *
 * On a thread it is known by the `holder` that it was begun with. Zones inside it whose handles lie below `stack` were
 * skipped too; if others are open there, it does nothing and returns 0. In a fiber it is known by how many zones around
 * it have a handle `alike`, and all inside it were skipped. */
ZTK_API int ztk_script_close(ztk_zone zone, const void *holder, const void *stack, uint32_t alike,
                             int how) ZTK_I_NOEXCEPT;

/* Reports an end that has no zone, unless that zone may have begun before the recording. */
ZTK_API void ztk_script_stray_end(ztk_site *site) ZTK_I_NOEXCEPT;

typedef struct ztk_i_fiber {
    ztk_site *site; /* NULL for none */
    uint64_t id;
} ztk_i_fiber;

/* Moves the thread to that fiber, which is replaced by the one that it was in. With `runs_on`, the time until that one
 * is entered again does not count as suspended. */
ZTK_API void ztk_script_switch(ztk_i_fiber *other, int runs_on) ZTK_I_NOEXCEPT;

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
