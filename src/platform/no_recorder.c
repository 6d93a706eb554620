/* For the systems that `zonetick record` does not run on. There a program writes its own file, or is captured. */
#include "platform/socket.h"

#include <errno.h>

void *ztk_os_map_shared(size_t size, int *fd)
{
    *fd = -1;
    return ztk_os_map(size);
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
