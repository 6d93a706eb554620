/* What the preloaded library needs of call stacks beyond <zonetick/stacks.h>. */
#ifndef ZTK_CLIENT_EVENTS_STACKS_H
#define ZTK_CLIENT_EVENTS_STACKS_H

#include "format/stacks.h"
#include "platform/stacks.h"

#include <zonetick.h>

/* The module's site in the pool. Only while recording. */
uint32_t ztk_register_module(const os_module *module);

/* Takes the stack of the caller of the function that has that frame, and returns its depth. Only while recording. */
uint32_t ztk_unwind_stack(const void *frame, code_address stack[STACK_LIMIT]);

/* As ztk_with_stack with the whole stack unwound, and then EVENT_ALLOC or EVENT_REALLOC_END. It reads the clock once,
 * and the two events are kept or lost together. */
void ztk_alloc_with_stack(ztk_site *site, event_kind kind, uintptr_t address, size_t size, const void *frame);

#endif
