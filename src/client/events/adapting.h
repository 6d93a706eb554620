/* What the client exports for the layer that gives it Tracy's API, and for no program. */
#ifndef ZTK_CLIENT_EVENTS_ADAPTING_H
#define ZTK_CLIENT_EVENTS_ADAPTING_H

#include <zonetick.h>

/* An open zone of the calling thread's takes another name, or another colour as ZTK_I_COLOR makes one. */
ZTK_I_EVENT void ztk_zone_rename(ztk_zone zone, const char *name, size_t size);
ZTK_I_EVENT void ztk_zone_recolor(ztk_zone zone, uint32_t color);

/* As ztk_alloc and ztk_free, for a block at address 0, which those take for no block. */
ZTK_I_EVENT void ztk_alloc_at_zero(ztk_site *site, size_t size);
ZTK_I_EVENT void ztk_free_at_zero(ztk_site *site);

/* Starts what the ZONETICK_* variables ask for, with `defaults` for what they leave out. If the program listens
 * already, that goes on, with the defaults' connect timeout. */
ZTK_API ztk_status ztk_start_as_asked(const ztk_options *defaults);

/* As the platform's functions of these names, which a library beside the shared client cannot reach. */
ZTK_API const char *ztk_variable(const char *name);
ZTK_API uint64_t ztk_monotonic_ns(void);

#endif
