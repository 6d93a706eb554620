/* Memory for code that runs both in the profiled program and in the tools.
 *
 * The client links heap_pages.c, which never calls malloc: the program's malloc may hold a lock while it waits for
 * the drain, or not be thread-safe at all. That heap serves one thread at a time. The tools link heap_libc.c. */
#ifndef ZTK_PLATFORM_HEAP_H
#define ZTK_PLATFORM_HEAP_H

#include <stddef.h>

/* As realloc, with the block's present size. Returns NULL, and leaves the block, when memory has run out. */
void *ztk_heap_resize(void *block, size_t old_size, size_t new_size);
void *ztk_heap_zeroed(size_t size);
void ztk_heap_free(void *block, size_t size);

/* For the child of a fork, where another thread may have been in the middle of a call. */
void ztk_heap_forget(void);

#endif
