/* The library that `zonetick record` preloads into a program that nobody edited. It holds a copy of the client, and
 * each of its parts stands in front of some of the program's calls.
 *
 * A wrapper may be called before any constructor, from inside dlsym, from the client itself, after fork and in a
 * signal handler. It must leave errno as the real call did. */
#ifndef ZTK_PRELOAD_PRELOAD_H
#define ZTK_PRELOAD_PRELOAD_H

#include "format/bytes.h"
#include "platform/os.h"

#define PRELOAD_EXPORT __attribute__((visibility("default")))

typedef enum { PRELOAD_HEAP = 1, PRELOAD_WAITS = 2, PRELOAD_FUNCTIONS = 4, PRELOAD_CHOSEN = 8 } preload_part;

extern HIDDEN _Atomic uint32_t preload_parts;

/* Reads ZONETICK_PRELOAD. It gives 0, and is to be asked again, while the process has no environment yet. */
uint32_t preload_choose(void);

static inline bool preload_wants(preload_part part)
{
    uint32_t parts = atomic_load_explicit(&preload_parts, memory_order_relaxed);
    return ((LIKELY(parts != 0) ? parts : preload_choose()) & part) != 0;
}

/* Set while a wrapper does work of its own, so that the calls which that makes are passed on unrecorded. */
extern HIDDEN OS_THREAD_LOCAL bool preload_inside;

/* The definition that ours hides, or NULL. It keeps errno. With an old C library, it may call calloc. */
void *preload_find_next(const char *name);

#endif
