/* What the wrappers of `record --heap` share. Each calls the definition that it hides, so the program keeps its own
 * allocator. One function of an allocator may call another through us; only the outer call is recorded. */
#ifndef ZTK_PRELOAD_HEAP_HEAP_H
#define ZTK_PRELOAD_HEAP_HEAP_H

#include "client/events/stacks.h"
#include "preload/preload.h"

typedef struct {
    uintptr_t outer_frame; /* of the wrapper that is recording a call, or 0 */
    const void *last_block;
    bool passed_on; /* a call has come to us, and was not recorded */
} heap_thread;

extern HIDDEN OS_THREAD_LOCAL heap_thread heap_this_thread;
extern HIDDEN ztk_site heap_site;

/* Looks up all the definitions that ours hide, once, since dlsym changes what dlerror tells the program. False while it
 * is doing so, for the allocations that dlsym makes itself. */
extern HIDDEN _Atomic bool heap_next_found;
bool heap_find_next(void);

static inline bool heap_ready(void)
{
    return LIKELY(atomic_load_explicit(&heap_next_found, memory_order_acquire)) || heap_find_next();
}

/* The parts of that. */
void heap_find_next_cpp(const void *next_malloc);
void heap_find_next_allocators(void);

/* Stores the address of a function, which ISO C does not let a cast do. */
#define FIND_NEXT(pointer, name) (*(void **)&(pointer) = preload_find_next(name))

/* Whether this call is to be recorded; if so, heap_leave must follow. A signal's handler may jump out of a call, so an
 * outer one counts only while it lies just above on the stack. */
static inline bool heap_enter(const void *frame)
{
    enum { ALLOCATOR_STACK_BYTES = 64 << 10 };
    uintptr_t outer = heap_this_thread.outer_frame;
    if (!preload_wants(PRELOAD_HEAP) ||
        UNLIKELY(outer != 0 ? outer - (uintptr_t)frame - 1 < ALLOCATOR_STACK_BYTES : preload_inside)) {
        heap_this_thread.passed_on = true;
        return false;
    }
    heap_this_thread.outer_frame = (uintptr_t)frame;
    return true;
}

static inline void heap_leave(void)
{
    heap_this_thread.outer_frame = 0;
}

static inline void heap_note_block(event_kind kind, const void *block, size_t size, const void *frame)
{
    heap_this_thread.last_block = block;
    preload_inside = true;
    ztk_alloc_with_stack(&heap_site, kind, (uintptr_t)block, size, frame);
    preload_inside = false;
}

/* Before the allocator has the block back, and can give it to another thread. */
static inline void heap_note_free(void (*note)(ztk_site *, uintptr_t), const void *block)
{
    preload_inside = true;
    note(&heap_site, (uintptr_t)block);
    preload_inside = false;
}

/* The bodies of wrappers. `call` gives the new block, or NULL. */
#define RETURN_ALLOCATED(call, size) \
    const void *frame = __builtin_frame_address(0); \
    if (!heap_enter(frame)) \
        return call; \
    void *made = call; \
    if (made) \
        heap_note_block(EVENT_ALLOC, made, size, frame); \
    heap_leave(); \
    return made

#define RETURN_MOVED(call, block, size) \
    const void *frame = __builtin_frame_address(0); \
    if (!heap_enter(frame)) \
        return call; \
    if (block) \
        heap_note_free(ztk_realloc_begin, block); \
    void *made = call; \
    if ((block) || made) \
        heap_note_block((block) ? EVENT_REALLOC_END : EVENT_ALLOC, made, size, frame); \
    heap_leave(); \
    return made

#define FREE_BY(call, block) \
    bool recorded = (block) && heap_enter(__builtin_frame_address(0)); \
    if (recorded) \
        heap_note_free(ztk_free, block); \
    call; \
    if (recorded) \
    heap_leave()

/* For posix_memalign and its like, whose `call` stores the block and gives an error number. */
#define RETURN_ALLOCATED_THROUGH(call, out, size) \
    const void *frame = __builtin_frame_address(0); \
    if (!heap_enter(frame)) \
        return call; \
    int code = call; \
    if (code == 0 && *(out)) \
        heap_note_block(EVENT_ALLOC, *(out), size, frame); \
    heap_leave(); \
    return code

static inline size_t product_or_most(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

#endif
