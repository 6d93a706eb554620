/* The parts of os.h and clock.h that are FreeBSD's own. */
#include "platform/clock.h"
#include "platform/os.h"

#include <sys/param.h>

#include <errno.h>
#include <pthread.h>
#include <pthread_np.h>
#include <sys/mman.h>
#include <sys/sysctl.h>
#include <sys/thr.h>
#include <sys/user.h>
#include <unistd.h>

bool ztk_os_counter_trusted(void)
{
    char source[32] = {0};
    size_t size = sizeof source - 1;
    return sysctlbyname("kern.timecounter.hardware", source, &size, NULL, 0) == 0 &&
           (strncmp(source, "TSC", 3) == 0 || strncmp(source, "ARM MPCore", 10) == 0);
}

void ztk_os_exclude_from_dumps(void *pages, size_t size)
{
    madvise(pages, size, MADV_NOCORE);
}

void ztk_os_wipe_on_fork(void *page)
{
    if (getpagesize() == OS_PAGE_BYTES)
        minherit(page, OS_PAGE_BYTES, INHERIT_ZERO);
}

uint32_t ztk_os_thread_id(void)
{
    return (uint32_t)pthread_getthreadid_np();
}

bool ztk_os_thread_gone(uint32_t thread_id)
{
    return thr_kill((long)thread_id, 0) != 0 && errno == ESRCH;
}

void ztk_os_own_thread_name(char name[OS_THREAD_NAME_BYTES])
{
    name[0] = '\0';
    pthread_get_name_np(pthread_self(), name, OS_THREAD_NAME_BYTES);
    if (!*name)
        ztk_os_process_name(name, OS_THREAD_NAME_BYTES);
}

void ztk_os_name_own_thread(const char *name)
{
    char cut[MAXCOMLEN + 1];
    copy_name(cut, sizeof cut, name);
    pthread_set_name_np(pthread_self(), cut);
}

uint64_t ztk_os_process_identity(void)
{
    int question[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, getpid()};
    struct kinfo_proc process = {0};
    size_t size = sizeof process;
    sysctl(question, 4, &process, &size, NULL, 0);
    return (uint64_t)process.ki_start.tv_sec << 24 ^ ztk_os_process_id();
}
