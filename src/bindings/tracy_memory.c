/* Allocations and frees.
 *
 * Until Tracy 0.13 these functions took a flag, `secure`, that 0.14 dropped under the same names. Bindings declare them
 * for themselves, in either way. A flag that comes last is never read. One that comes before the pool's name is 0 or 1,
 * which no string's address ends in, bar once in 2³¹; the argument after it is read only then. */
#define ZTK_I_TRACY_MEMORY_DEFINED_HERE
#include "bindings/tracy.h"

static const char *pool_of(const char *flag_or_pool, const char *pool)
{
    return (uint32_t)(uintptr_t)flag_or_pool <= 1 ? pool : flag_or_pool;
}

static ztk_site *site_of_pool(const char *pool)
{
    static ztk_site unnamed = {.name = "default"};
    return pool ? site_named(pool, NULL) : &unnamed;
}

/* An allocator may mark its blocks by their offsets, so 0 is an address too. Until it has been used as one, a free of
 * it is that of a null pointer, and is not worth an event. */
static _Atomic bool zero_is_used;

ALWAYS_INLINE void mark_alloc(const void *pointer, size_t size, int32_t depth, const char *pool)
{
    if (!ztk_i_tracy_on())
        return;
    ztk_site *site = with_stack(site_of_pool(pool), depth);
    if (pointer) {
        ztk_alloc(site, (uintptr_t)pointer, size);
    } else {
        zero_is_used = true;
        ztk_alloc_at_zero(site, size);
    }
}

static void mark_free(const void *pointer, const char *pool)
{
    if (!ztk_i_tracy_on())
        return;
    if (pointer)
        ztk_free(site_of_pool(pool), (uintptr_t)pointer);
    else if (zero_is_used)
        ztk_free_at_zero(site_of_pool(pool));
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Tracy's names */
ZTK_I_TRACY_API void ___tracy_emit_memory_alloc(const void *pointer, size_t size)
{
    mark_alloc(pointer, size, 0, NULL);
}

ZTK_I_TRACY_API void ___tracy_emit_memory_alloc_callstack(const void *pointer, size_t size, int32_t depth)
{
    mark_alloc(pointer, size, depth, NULL);
}

ZTK_I_TRACY_API void ___tracy_emit_memory_alloc_named(const void *pointer, size_t size, const char *flag_or_pool,
                                                      const char *pool)
{
    mark_alloc(pointer, size, 0, pool_of(flag_or_pool, pool));
}

ZTK_I_TRACY_API void ___tracy_emit_memory_alloc_callstack_named(const void *pointer, size_t size, int32_t depth,
                                                                const char *flag_or_pool, const char *pool)
{
    mark_alloc(pointer, size, depth, pool_of(flag_or_pool, pool));
}

ZTK_I_TRACY_API void ___tracy_emit_memory_free(const void *pointer)
{
    mark_free(pointer, NULL);
}

ZTK_I_TRACY_API void ___tracy_emit_memory_free_callstack(const void *pointer)
{
    mark_free(pointer, NULL);
}

ZTK_I_TRACY_API void ___tracy_emit_memory_free_named(const void *pointer, const char *flag_or_pool, const char *pool)
{
    mark_free(pointer, pool_of(flag_or_pool, pool));
}

ZTK_I_TRACY_API void ___tracy_emit_memory_free_callstack_named(const void *pointer, int32_t depth,
                                                               const char *flag_or_pool, const char *pool)
{
    (void)depth;
    mark_free(pointer, pool_of(flag_or_pool, pool));
}

ZTK_I_TRACY_API void ___tracy_emit_memory_discard(const char *pool)
{
    if (ztk_i_tracy_on())
        ztk_discard(site_of_pool(pool));
}

ZTK_I_TRACY_API void ___tracy_emit_memory_discard_callstack(const char *pool)
{
    ___tracy_emit_memory_discard(pool);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
