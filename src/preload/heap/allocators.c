/* The functions that only some allocators have: jemalloc's, tcmalloc's, and C23's sized frees.
 *
 * A program may look for one of these, and find ours though no allocator stands behind it. So each can also do its job
 * with the standard functions. */
#include "preload/heap/heap.h"

#include <malloc.h>
#include <stdlib.h>

/* jemalloc's flags. */
enum { MALLOCX_ALIGNMENT_BITS = 0x3F, MALLOCX_ZERO = 0x40 };

static void *plain_mallocx(size_t size, int flags)
{
    void *block = memalign((size_t)1 << (flags & MALLOCX_ALIGNMENT_BITS), size);
    return block && flags & MALLOCX_ZERO ? memset(block, 0, malloc_usable_size(block)) : block;
}

static void *plain_rallocx(void *block, size_t size, int flags)
{
    void *made = plain_mallocx(size, flags);
    if (made) {
        memcpy(made, block, (size_t)min_u64(size, malloc_usable_size(block)));
        free(block);
    }
    return made;
}

/* The result, the name, the parameters, what to do without it, the arguments, and the body with what that needs. */
/* clang-format off */
#define EVERY_FUNCTION(F) \
    F(void *, mallocx, (size_t n, int flags), plain_mallocx(n, flags), (n, flags), RETURN_ALLOCATED, n) \
    F(void *, rallocx, (void *p, size_t n, int flags), plain_rallocx(p, n, flags), (p, n, flags), RETURN_MOVED, p, n) \
    F(void, dallocx, (void *p, int flags), free(p), (p, flags), FREE_BY, p) \
    F(void, sdallocx, (void *p, size_t n, int flags), free(p), (p, n, flags), FREE_BY, p) \
    F(void, free_sized, (void *p, size_t n), free(p), (p, n), FREE_BY, p) \
    F(void, free_aligned_sized, (void *p, size_t a, size_t n), free(p), (p, a, n), FREE_BY, p) \
    F(void *, reallocarray, (void *p, size_t count, size_t n), realloc(p, product_or_most(count, n)), (p, count, n), \
      RETURN_MOVED, p, product_or_most(count, n)) \
    F(void *, tc_malloc, (size_t n), malloc(n), (n), RETURN_ALLOCATED, n) \
    F(void *, tc_malloc_skip_new_handler, (size_t n), malloc(n), (n), RETURN_ALLOCATED, n) \
    F(void *, tc_calloc, (size_t count, size_t n), calloc(count, n), (count, n), RETURN_ALLOCATED, count * n) \
    F(void *, tc_realloc, (void *p, size_t n), realloc(p, n), (p, n), RETURN_MOVED, p, n) \
    F(void *, tc_memalign, (size_t a, size_t n), memalign(a, n), (a, n), RETURN_ALLOCATED, n) \
    F(void *, tc_valloc, (size_t n), valloc(n), (n), RETURN_ALLOCATED, n) \
    F(void *, tc_pvalloc, (size_t n), pvalloc(n), (n), RETURN_ALLOCATED, n) \
    F(int, tc_posix_memalign, (void **out, size_t a, size_t n), posix_memalign(out, a, n), (out, a, n), \
      RETURN_ALLOCATED_THROUGH, out, n) \
    F(void, tc_free, (void *p), free(p), (p), FREE_BY, p) \
    F(void, tc_cfree, (void *p), free(p), (p), FREE_BY, p) \
    F(void, tc_free_sized, (void *p, size_t n), free(p), (p, n), FREE_BY, p)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types, and lists in parentheses */
#define DEFINE_WRAPPER(type, name, parameters, plain, arguments, BODY, ...) \
    static type(*next_##name) parameters; \
    PRELOAD_EXPORT type name parameters; \
    type name parameters \
    { \
        heap_ready(); \
        BODY((next_##name ? next_##name arguments : plain), __VA_ARGS__); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
EVERY_FUNCTION(DEFINE_WRAPPER)

static size_t (*next_xallocx)(void *, size_t, size_t, int);
PRELOAD_EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags);

/* It resizes in place, as far as it can, and gives the size that the block then has. */
size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    heap_ready();
    size_t has = next_xallocx ? next_xallocx(block, size, extra, flags) : malloc_usable_size(block);
    const void *frame = __builtin_frame_address(0);
    if (has >= size && heap_enter(frame)) {
        heap_note_free(ztk_realloc_begin, block);
        heap_note_block(EVENT_REALLOC_END, block, (size_t)min_u64(has, size + extra), frame);
        heap_leave();
    }
    return has;
}

void heap_find_next_allocators(void)
{
#define FIND_FUNCTION(type, name, ...) FIND_NEXT(next_##name, #name);
    EVERY_FUNCTION(FIND_FUNCTION)
    FIND_NEXT(next_xallocx, "xallocx");
}
