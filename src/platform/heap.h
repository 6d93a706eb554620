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

/* The client's heap lives where its caller says, so that it can outlive the module that made it. Starts zeroed. */
enum { HEAP_LARGEST_BITS = 14 };

typedef struct {
    void *free_blocks[HEAP_LARGEST_BITS + 1];
    char *slab;
    size_t slab_left;
} page_heap;

void ztk_heap_use(page_heap *shared);

#endif
