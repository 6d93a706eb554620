/* Our own unwinder, for code without frame pointers. It reads the tables that modules carry for exceptions, and keeps
 * each address's rule. It takes no lock and calls no malloc, is signal-safe as far as ztk_os_module_at is, and keeps
 * errno. It never reads the stack where that is not mapped. */
#ifndef ZTK_PLATFORM_UNWIND_H
#define ZTK_PLATFORM_UNWIND_H

#include "platform/compiler.h"
#include "platform/stacks.h"

#if defined(__linux__) && defined(__LP64__) && (ON_X86_64 || ON_ARM64)
#define OS_HAS_FRAME_RULES 1
#else
#define OS_HAS_FRAME_RULES 0
#endif

/* Gives an address of code a name that is below 2^63, and that no other code ever has; or 0 if it is in no module. It
 * is asked only once about an address that is `permanent`. */
typedef uint64_t os_code_namer(void *context, uintptr_t address, bool *permanent);

typedef struct {
    os_code_namer *name;
    void *context;
    uint64_t *names; /* gets those of the callers, each of one byte before its return address */
    size_t limit, count;
    bool whole; /* it got to the thread's first function */
} os_unwinding;

/* Starts where ztk_os_walk_frames does. False if even this code has no tables, as in some static programs. */
bool ztk_os_unwind_by_rules(const void *frame, os_unwinding *u);

/* ---- Between the platform's own files ---- */

typedef enum {
    RULE_BY_FRAME_POINTER = 1, /* the base is that register, and not the stack pointer */
    RULE_INDIRECT = 2, /* the frame's end is read from base + end, and the frame pointer's place counts from base */
    RULE_SIGNAL = 4,   /* so does the return address's, and the caller was interrupted there */
    RULE_OUTERMOST = 8,
    RULE_UNKNOWN = 16
} os_rule_flags;

/* How to find the caller. Its stack pointer is the frame's end, from which the two places count. */
typedef struct {
    int32_t end, return_place;
    int32_t pointer_place;
    uint8_t flags;
    bool saves_pointer; /* else the caller's frame pointer is still in its register */
} os_frame_rule;

os_frame_rule ztk_os_frame_rule(uintptr_t address);

/* A stretch of a stack that is mapped, and holds the word at that address; its size is 0 if there is none. */
typedef struct {
    uintptr_t start, size;
} os_stack_stretch;
os_stack_stretch ztk_os_readable_stack(uintptr_t address);

/* Whether it lies on the stack that the calling thread began with. */
bool ztk_os_on_own_stack(uintptr_t address);

#endif
