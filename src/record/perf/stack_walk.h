/* From what the kernel took of a thread to its call stack. */
#ifndef ZTK_RECORD_PERF_STACK_WALK_H
#define ZTK_RECORD_PERF_STACK_WALK_H

#include "record/perf/address_space.h"

typedef struct {
    /* A sample's were found by frame pointers. Innermost first; those of callers lie within their calls. */
    const uint64_t *addresses;
    uint32_t count;
    bool at_limit; /* there may be more of them */
    bool has_registers;
    frame_state top;
} raw_stack;

/* Appends the stack as events hold it, ending in STACK_CUT where callers are known to be missing. */
void walk_stack(address_space *a, module_book *book, const raw_stack *stack, bytes *out);

#endif
