/* Tracy's allocator, which here is the C library's. */
#ifndef ZTK_TRACY_ALLOC_HPP
#define ZTK_TRACY_ALLOC_HPP

/* NOLINTBEGIN */
#include <stdlib.h>

namespace tracy
{
/* clang-format off */
inline void InitAllocator() {}
inline void *tracy_malloc(size_t size) { return malloc(size); }
inline void *tracy_malloc_fast(size_t size) { return malloc(size); }
inline void *tracy_realloc(void *pointer, size_t size) { return realloc(pointer, size); }
inline void tracy_free(void *pointer) { free(pointer); }
inline void tracy_free_fast(void *pointer) { free(pointer); }
/* clang-format on */
} // namespace tracy
/* NOLINTEND */

#endif
