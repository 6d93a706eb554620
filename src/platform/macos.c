/* The parts of os.h, clock.h and posix.h that are macOS's own. */
#include "platform/clock.h"
#include "platform/cpu.h"
#include "platform/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* Asks after a thread by its id. The kernel has it, though the public header does not. */
enum { PROC_THREAD_BY_ID = 15 };

bool ztk_os_counter_trusted(void)
{
    return ztk_cpu_has(CPU_STEADY_COUNTER);
}

void ztk_os_exclude_from_dumps(void *pages, size_t size)
{
    (void)pages, (void)size;
}

void ztk_os_wipe_on_fork(void *page)
{
    (void)page;
}

static uint64_t whole_thread_id(void)
{
    uint64_t id = 0;
    pthread_threadid_np(NULL, &id);
    return id;
}

uint32_t ztk_os_thread_id(void)
{
    return (uint32_t)whole_thread_id();
}

bool ztk_os_thread_gone(uint32_t thread_id)
{
    /* Ids only count up, so the one meant is the nearest to ours that has that low half. */
    uint64_t own = whole_thread_id();
    uint64_t id = own + (uint64_t)(int64_t)(int32_t)(thread_id - (uint32_t)own);
    struct proc_threadinfo thread;
    return proc_pidinfo(getpid(), PROC_THREAD_BY_ID, id, &thread, sizeof thread) <= 0 && errno == ESRCH;
}

void ztk_os_own_thread_name(char name[OS_THREAD_NAME_BYTES])
{
    if (pthread_getname_np(pthread_self(), name, OS_THREAD_NAME_BYTES) != 0 || !*name)
        ztk_os_process_name(name, OS_THREAD_NAME_BYTES);
}

void ztk_os_name_own_thread(const char *name)
{
    char cut[MAXTHREADNAMESIZE];
    copy_name(cut, sizeof cut, name);
    pthread_setname_np(cut);
}

uint64_t ztk_os_process_identity(void)
{
    struct proc_bsdinfo process = {0};
    proc_pidinfo(getpid(), PROC_PIDTBSDINFO, 0, &process, sizeof process);
    return (process.pbi_start_tvsec * 1000 + process.pbi_start_tvusec / 1000) << 20 ^ ztk_os_process_id();
}

/* Only the newest versions have quick_exit. */
void ztk_os_on_quick_exit(void (*handler)(void))
{
    (void)handler;
}

static int set_up_socket(int fd)
{
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fcntl(fd, F_SETFL, O_NONBLOCK);
        setsockopt(fd, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
    }
    return fd;
}

int ztk_posix_socket(int family)
{
    return set_up_socket(socket(family, SOCK_STREAM, 0));
}

int ztk_posix_accept(int listener)
{
    return set_up_socket(accept(listener, NULL, NULL));
}

void ztk_posix_discard_signal(const sigset_t *set)
{
    sigset_t pending;
    int taken;
    if (sigpending(&pending) == 0 && (pending & *set) != 0)
        sigwait(set, &taken);
}
