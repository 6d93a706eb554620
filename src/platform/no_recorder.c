/* For the systems that `zonetick record` does not run on. There a program writes its own file, or is captured. */
#include "platform/clock.h"
#include "platform/socket.h"

#include <errno.h>

void *ztk_os_map_unlocked(size_t size)
{
    return ztk_os_map(size);
}

void *ztk_os_map_pool(size_t size, int *fd, bool *can_grow)
{
    if (fd)
        *fd = -1;
    *can_grow = false;
    return ztk_os_map(size);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as os.h declares it */
void ztk_os_grow_pool(void *pages, uint32_t *end, uint32_t new_end, uint32_t *lock)
{
    (void)pages, (void)end, (void)new_end, (void)lock;
}

void ztk_os_use_clock_offset(const os_clock_offset *offset)
{
    (void)offset;
}

void ztk_os_find_clock_offset(os_clock_offset *offset)
{
    (void)offset;
}

int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd)
{
    (void)name, (void)greeting, (void)size, (void)pool_fd;
    return ECONNREFUSED;
}

void ztk_os_close_shared(int fd)
{
    (void)fd;
}

bool ztk_os_recorder_of_ancestor(char *name, size_t capacity)
{
    memset(name, 0, capacity);
    return false;
}

void ztk_os_run_with_spare_descriptors(const char *recorder_name, void *(*run)(void *), void *argument)
{
    (void)recorder_name;
    run(argument);
}
