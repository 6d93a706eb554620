/* A time namespace moves the monotonic clock of the processes in it, but not the times of the kernel's samples. */
#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "platform/posix.h"

#include <stdlib.h>
#include <sys/stat.h>

void ztk_os_use_clock_offset(const os_clock_offset *offset)
{
    atomic_store_explicit(&ztk_posix_clock_offset_ns, &offset->ns, memory_order_release);
}

/* The file of offsets is that of the namespace for new children. */
static bool children_share_our_clock(void)
{
    struct stat own;
    struct stat theirs;
    return stat("/proc/self/ns/time", &own) == 0 && stat("/proc/self/ns/time_for_children", &theirs) == 0 &&
           own.st_ino == theirs.st_ino;
}

void ztk_os_find_clock_offset(os_clock_offset *offset)
{
    /* No namespace moves the wall clock. So most forks need not open a file, which a sandbox may forbid. */
    int64_t wall_lead_ns = (int64_t)(ztk_os_wall_ns() - ztk_os_monotonic_ns());
    if (llabs(wall_lead_ns - offset->wall_lead_ns) < NS_PER_MS)
        return;
    /* The first line is "monotonic SECONDS NANOSECONDS". */
    char offsets[128];
    if (ztk_linux_read_file("/proc/self/timens_offsets", offsets, sizeof offsets)) {
        char *rest;
        int64_t ns = strtoll(offsets + strcspn(offsets, " "), &rest, 10) * NS_PER_S;
        ns += strtoll(rest, NULL, 10);
        if (ns != offset->ns && children_share_our_clock())
            offset->ns = ns;
    }
    offset->wall_lead_ns = (int64_t)(ztk_os_wall_ns() - ztk_os_monotonic_ns());
}
