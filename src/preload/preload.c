#include "preload/preload.h"

#include <dlfcn.h>
#include <errno.h>

_Atomic uint32_t preload_parts;
OS_THREAD_LOCAL bool preload_inside;

uint32_t preload_choose(void)
{
    if (!ztk_os_environment_ready())
        return 0;
    static const char *const names[] = {"heap", "waits", "functions"};
    const char *asked = ztk_os_variable("ZONETICK_PRELOAD");
    uint32_t parts = PRELOAD_CHOSEN;
    for (size_t i = 0; asked && i < COUNT_OF(names); i++)
        parts |= strstr(asked, names[i]) ? 1U << i : 0;
    atomic_store_explicit(&preload_parts, parts, memory_order_relaxed);
    return parts;
}

/* Before the program can change its environment. */
__attribute__((constructor(101))) static void choose_at_load(void)
{
    preload_wants(PRELOAD_CHOSEN);
}

void *preload_find_next(const char *name)
{
    int saved_errno = errno;
    bool was_inside = preload_inside;
    preload_inside = true;
    void *found = dlsym(RTLD_NEXT, name);
    preload_inside = was_inside;
    errno = saved_errno;
    return found;
}
