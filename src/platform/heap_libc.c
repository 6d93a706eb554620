/* The tools' heap. It never returns NULL: a tool that is out of memory says so and ends. */
#include "platform/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *or_exit(void *block, size_t size)
{
    if (!block) {
        fprintf(stderr, "zonetick: out of memory (%zu bytes more were needed)\n", size);
        _exit(3);
    }
    return block;
}

void *ztk_heap_resize(void *block, size_t old_size, size_t new_size)
{
    (void)old_size;
    return or_exit(realloc(block, new_size ? new_size : 1), new_size);
}

void *ztk_heap_zeroed(size_t size)
{
    return or_exit(calloc(1, size ? size : 1), size);
}

void ztk_heap_free(void *block, size_t size)
{
    (void)size;
    free(block);
}
