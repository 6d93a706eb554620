/* For all systems but Linux: pools do not grow, and there are no sandboxes and no namespaces. */
#include "platform/clock.h"
#include "platform/socket.h"

void *ztk_os_map_unlocked(size_t size)
{
    return ztk_os_map(size);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as os.h declares it */
void ztk_os_grow_pool(void *pages, uint32_t *end, uint32_t new_end, uint32_t *lock)
{
    (void)pages, (void)end, (void)new_end, (void)lock;
}

bool ztk_os_can_extend_shared(void)
{
    return false;
}

void *ztk_os_extend_shared(void *granule, size_t size, void *place)
{
    (void)granule, (void)size, (void)place;
    return NULL;
}

void ztk_os_keep_from_forks(void *pages, size_t size)
{
    (void)pages, (void)size;
}

bool ztk_os_other_thread_gone(uint32_t process_id, uint32_t thread_id)
{
    (void)process_id, (void)thread_id;
    return false;
}

uint64_t ztk_os_sandbox(void)
{
    return 0;
}

bool ztk_os_sandbox_is_tighter(uint64_t earlier)
{
    (void)earlier;
    return false;
}

void ztk_os_use_clock_offset(const os_clock_offset *offset)
{
    (void)offset;
}

void ztk_os_find_clock_offset(os_clock_offset *offset)
{
    (void)offset;
}

void ztk_os_run_with_spare_descriptors(const char *recorder_name, void *(*run)(void *), void *argument)
{
    (void)recorder_name;
    run(argument);
}
