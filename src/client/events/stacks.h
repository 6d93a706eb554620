/* What the preloaded library needs of call stacks beyond <zonetick/stacks.h>. */
#ifndef ZTK_CLIENT_EVENTS_STACKS_H
#define ZTK_CLIENT_EVENTS_STACKS_H

#include "format/event.h"

#include <zonetick.h>

/* As ztk_with_stack with the whole stack unwound, and then EVENT_ALLOC or EVENT_REALLOC_END. It reads the clock once,
 * and the two events are kept or lost together. */
void ztk_alloc_with_stack(ztk_site *site, event_kind kind, uintptr_t address, size_t size, const void *frame);

#endif
