/* Between the files of libzonetick-tracy. Nothing that marks an event calls malloc, which may itself be instrumented;
 * the exceptions are those for which Tracy's own client allocates too. */
#ifndef ZTK_BINDINGS_TRACY_H
#define ZTK_BINDINGS_TRACY_H

#include "client/events/adapting.h"
#include "platform/compiler.h"

#include <stdbool.h>
#include <string.h>
#include <zonetick-tracy/detail/functions.h>
#include <zonetick/stacks.h>

typedef struct ___tracy_source_location_data tracy_place;

/* What ___tracy_alloc_srcloc made. */
typedef struct {
    ztk_site *site;
    size_t name_size; /* 0 if the site's name stands */
    const char *name;
} tracy_made_place;

/* Its site is NULL if it was made while nothing was being recorded. It lasts until the place is freed. */
tracy_made_place ztk_tracy_open_place(uint64_t place);
void ztk_tracy_free_place(uint64_t place);

/* The site that has only that name, and a colour and style as ztk_site has them. It lasts for good. */
ztk_site *ztk_tracy_site_named(const char *name, size_t size, uint32_t style);

/* Likewise that of a place, with a style added. */
ztk_site *ztk_tracy_styled_site(const tracy_place *place, uint32_t style);

/* Where a site of ztk_tracy_site_named keeps the site that is to stand for it; NULL at first. */
ztk_site **ztk_tracy_stand_in(ztk_site *site);

/* Tells the calling thread from all others, and is never 0. */
uint32_t ztk_tracy_thread_number(void);

/* By the unwinder, since programs written for Tracy need not keep frame pointers. In line, since it must lie in the
 * frame of the function that the program called. */
ALWAYS_INLINE ztk_site *with_stack(ztk_site *site, int32_t depth)
{
    if (depth <= 0)
        return site;
    return ztk_with_stack(site, (depth < ZTK_STACK_LIMIT ? depth : ZTK_STACK_LIMIT) | ZTK_UNWIND, FRAME_ADDRESS());
}

static inline ztk_site *site_named(const char *name, const char *otherwise)
{
    name = name ? name : otherwise;
    return ztk_tracy_site_named(name, strlen(name), 0);
}

#endif
