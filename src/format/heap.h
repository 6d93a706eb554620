/* The events of memory, and the site that `record --heap` gives them. */
#ifndef ZTK_FORMAT_HEAP_H
#define ZTK_FORMAT_HEAP_H

#include "format/meta.h"

#define HEAP_POOL_NAME "heap"
#define HEAP_POOL_FUNCTION "malloc"

#define MEMORY_KINDS \
    (KIND_BIT(EVENT_ALLOC) | KIND_BIT(EVENT_FREE) | KIND_BIT(EVENT_REALLOC_BEGIN) | KIND_BIT(EVENT_REALLOC_END) | \
     KIND_BIT(EVENT_DISCARD))

/* A free of address 0 at this site, says that its process is about to end or call
 * exec. A macro's site has a line. */
static inline bool site_is_of_heap(const site_record *site)
{
    return site->kind == SITE_PLAIN && site->line == 0 && site->base == SITE_UNKNOWN &&
           text_equal(site->name, text_of(HEAP_POOL_NAME)) && text_equal(site->function, text_of(HEAP_POOL_FUNCTION));
}

#endif
