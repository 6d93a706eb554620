/* The parts of os.h and clock.h that are Linux's own. */
#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "platform/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* From the kernel's headers, which musl systems often lack. */
enum { FUTEX_WAIT_OP = 0, FUTEX_WAKE_OP = 1, ADVICE_WIPE_ON_FORK = 18, ADVICE_POPULATE_WRITE = 23 };

enum { KERNEL_NAME_BYTES = 16 };

/* Fields of /proc/PID/stat, counted from the state. */
enum { STAT_STATE = 0, STAT_THREADS = 17, STAT_START_TIME = 19 };

bool ztk_linux_read_file(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, capacity - 1);
    close(fd);
    if (size > 0 && text[size - 1] == '\n')
        size--;
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool ztk_os_counter_trusted(void)
{
    char source[32];
    if (!ztk_linux_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source))
        return false;
#if defined(__x86_64__) || defined(__i386__)
    return strcmp(source, "tsc") == 0;
#elif defined(__aarch64__)
    return strcmp(source, "arch_sys_counter") == 0;
#else
    return false;
#endif
}

void ztk_os_exclude_from_dumps(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTDUMP);
    /* One touched chunk must not cost a whole huge page. */
    madvise(pages, size, MADV_NOHUGEPAGE);
}

void ztk_os_wipe_on_fork(void *page)
{
    if (getauxval(AT_PAGESZ) == OS_PAGE_BYTES)
        madvise(page, OS_PAGE_BYTES, ADVICE_WIPE_ON_FORK);
}

void ztk_os_prefault(void *pages, size_t size)
{
    madvise(pages, size, ADVICE_POPULATE_WRITE);
}

uint32_t ztk_os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool ztk_os_other_thread_gone(uint32_t process_id, uint32_t thread_id)
{
    return syscall(SYS_tgkill, (pid_t)process_id, (pid_t)thread_id, 0) != 0 && errno == ESRCH;
}

bool ztk_os_thread_gone(uint32_t thread_id)
{
    return ztk_os_other_thread_gone(ztk_os_process_id(), thread_id);
}

void ztk_os_own_thread_name(char name[OS_THREAD_NAME_BYTES])
{
    memset(name, 0, OS_THREAD_NAME_BYTES);
    prctl(PR_GET_NAME, name);
}

void ztk_os_name_own_thread(const char *name)
{
    char cut[KERNEL_NAME_BYTES] = {0};
    copy_name(cut, sizeof cut, name);
    prctl(PR_SET_NAME, cut);
}

bool ztk_os_thread_name(uint32_t process_id, uint32_t thread_id, char name[OS_THREAD_NAME_BYTES])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/comm", process_id, thread_id);
    return ztk_linux_read_file(path, name, OS_THREAD_NAME_BYTES);
}

/* The name may hold anything, so fields are counted from its closing parenthesis. */
static const char *stat_field(const char *stat, unsigned index)
{
    const char *at = strrchr(stat, ')');
    for (unsigned i = 0; at && i <= index; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

bool ztk_os_last_thread(void)
{
    /* The main thread stays as a zombie, and is counted, until the process ends. */
    char stat[1024];
    return ztk_linux_read_file("/proc/self/stat", stat, sizeof stat) && *stat_field(stat, STAT_STATE) == 'Z' &&
           strtoul(stat_field(stat, STAT_THREADS), NULL, 10) == 2;
}

void ztk_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    /* The kernel's own timespec for this call, whatever size the C library gives time_t. */
    long timeout[2] = {(long)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    syscall(SYS_futex, word, FUTEX_WAIT_OP, expected, timeout, NULL, 0);
}

void ztk_os_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_OP, INT32_MAX, NULL, NULL, 0);
}

void ztk_os_process_name(char *name, size_t capacity)
{
#if defined(__ANDROID__)
    copy_name(name, capacity, getprogname());
#else
    copy_name(name, capacity, program_invocation_short_name);
#endif
}

uint64_t ztk_os_process_identity(void)
{
    char stat[1024];
    uint64_t started = 0;
    if (ztk_linux_read_file("/proc/self/stat", stat, sizeof stat))
        started = strtoull(stat_field(stat, STAT_START_TIME), NULL, 10);
    return started << 24 ^ ztk_os_process_id();
}

bool ztk_os_environment_ready(void)
{
    return environ != NULL;
}

const char *ztk_os_variable(const char *name)
{
    const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
    return value && *value ? value : NULL;
}
