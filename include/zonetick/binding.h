/* For the binding of another language, which has no macros and learns its names at run time.
 *
 * A binding makes a site for each place, keeps it, and passes it to the functions that the macros call.
 * docs/bindings.md lists those that a binding may rely on. All take plain numbers and pointers, and do nothing while no
 * one records. */
#ifndef ZTK_BINDING_H
#define ZTK_BINDING_H

#include "../zonetick.h"

/* NOLINTBEGIN */

#ifdef __cplusplus
extern "C" {
#endif

/* A site's style, from a plot's ZTK_UNIT_ or a message's ZTK_SEVERITY_ (else 0), and 0xRRGGBB or ZTK_NO_COLOR. As a
 * number it is `kind << 25`, plus `1 << 24 | rgb` if there is a colour. */
#define ZTK_SITE_STYLE(kind, rgb) ZTK_I_STYLE(ZTK_I_CAST(uint32_t, kind), ZTK_I_CAST(uint32_t, rgb))

/* The site with those texts, which are UTF-8, need no NUL, and are copied. Equal arguments give the same site, which
 * lasts for good and serves every recording. Never NULL: past 16 MiB of them, all are the site `(too many sites)`. It
 * takes no lock, and is safe in a signal handler. */
ZTK_I_EVENT ztk_site *ztk_site_make(const char *name, size_t name_size, const char *function, size_t function_size,
                                    const char *file, size_t file_size, uint32_t line, uint32_t style);

/* ---- For a binding that makes a zone of every function ---- */

/* Whether the recording leaves out that site's zones, for --only or --skip or because it was culled. The trace then
 * says so, so ask only when one would begin. While there is no recording, it is 0. ztk_zone_begin asks by itself. */
ZTK_API int ztk_site_skipped(ztk_site *site);

/* From now on that site's zones are not recorded, and the trace says so. Those that are open must still be ended. */
ZTK_API void ztk_site_cull(ztk_site *site);

/* Whether a recording runs that allows culling. */
ZTK_API int ztk_culling(void);

/* The rule for culling, with a tally for each site that starts zeroed. It counts so many calls that each took that
 * long, and tells whether the site is now to be culled. `cost` is what measuring one call costs, in the unit of
 * `duration`, which may be any. Threads may share a tally, and then a few calls go uncounted. */
typedef struct ztk_cull_tally {
#ifdef __GNUC__
    __attribute__((aligned(8)))
#endif
    uint64_t calls,
        total, since_ns;
} ztk_cull_tally;

ZTK_API int ztk_cull_count(ztk_cull_tally *tally, uint32_t calls, uint64_t duration, uint64_t cost);

/* A clock for those durations. */
ZTK_API uint64_t ztk_monotonic_ns(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
