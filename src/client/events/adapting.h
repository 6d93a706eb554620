/* What the client exports for the layer that gives it Tracy's API, and for no program. */
#ifndef ZTK_CLIENT_EVENTS_ADAPTING_H
#define ZTK_CLIENT_EVENTS_ADAPTING_H

#include <zonetick/binding.h>

/* An open zone of the calling thread's takes another name, or another colour as ZTK_I_COLOR makes one. */
ZTK_I_EVENT void ztk_zone_rename(ztk_zone zone, const char *name, size_t size);
ZTK_I_EVENT void ztk_zone_recolor(ztk_zone zone, uint32_t color);

/* What ztk_site_make gives: a site, with a place for another that is to stand for it. */
typedef struct {
    ztk_site site;
    ztk_site *stand_in;
} lasting_site;

/* Zeroed memory from the same store, that lasts for good; NULL once that is full. Signal-safe. */
ZTK_API void *ztk_site_room(size_t size);

/* As ztk_alloc and ztk_free, for a block at address 0, which those take for no block. */
ZTK_I_EVENT void ztk_alloc_at_zero(ztk_site *site, size_t size);
ZTK_I_EVENT void ztk_free_at_zero(ztk_site *site);

/* Starts what the ZONETICK_* variables ask for, with `defaults` for what they leave out. If the program listens
 * already, that goes on, with the defaults' connect timeout. */
ZTK_API ztk_status ztk_start_as_asked(const ztk_options *defaults);

/* As the platform's function of this name, which a library beside the shared client cannot reach. */
ZTK_API const char *ztk_variable(const char *name);

#endif
