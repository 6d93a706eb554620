/* The tools' heap. It never returns NULL: recovery.h says what happens instead. */
#include "platform/heap.h"
#include "platform/recovery.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

static _Thread_local jmp_buf *recovery_point;

bool heap_try(void (*call)(void *context), void *context)
{
    jmp_buf point;
    jmp_buf *outer = recovery_point;
    if (setjmp(point) != 0) {
        recovery_point = outer;
        return false;
    }
    recovery_point = &point;
    call(context);
    recovery_point = outer;
    return true;
}

void heap_give_back(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void heap_exhausted(void)
{
    if (recovery_point)
        longjmp(*recovery_point, 1);
    fputs("zonetick: out of memory\n", stderr);
    _exit(3);
}

static void *or_give_up(void *block)
{
    if (!block)
        heap_exhausted();
    return block;
}

void *ztk_heap_resize(void *block, size_t old_size, size_t new_size)
{
    (void)old_size;
    return or_give_up(realloc(block, new_size ? new_size : 1));
}

void *ztk_heap_zeroed(size_t size)
{
    return or_give_up(calloc(1, size ? size : 1));
}

void ztk_heap_free(void *block, size_t size)
{
    (void)size;
    free(block);
}
