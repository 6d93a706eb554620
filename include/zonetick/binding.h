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

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
