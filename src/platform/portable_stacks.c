/* stacks.h for a system that has no file of its own. */
#include "platform/stacks.h"

/* NOLINTBEGIN(readability-non-const-parameter): the header's signatures */
size_t ztk_os_walk_frames(const void *frame, uintptr_t *addresses, size_t limit)
{
    (void)frame, (void)addresses, (void)limit;
    return 0;
}

size_t ztk_os_unwind(const void *frame, uintptr_t *addresses, size_t limit)
{
    return ztk_os_walk_frames(frame, addresses, limit);
}
/* NOLINTEND(readability-non-const-parameter) */

void ztk_os_prepare_unwinder(void) {}

bool ztk_os_module_at(uintptr_t address, os_module *module)
{
    (void)address, (void)module;
    return false;
}

bool ztk_os_program_module(os_module *module)
{
    return ztk_os_module_at(0, module);
}

uintptr_t ztk_os_module_base(uintptr_t address)
{
    (void)address;
    return 0;
}

void ztk_os_module_path(const os_module *module, char *path, size_t capacity)
{
    (void)module, (void)capacity;
    *path = '\0';
}
