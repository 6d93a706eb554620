/* The client's way to the recorder. Each call uses a connection of its own, so that the program holds no descriptor. */
#include "platform/linux/recorder.h"

#include "platform/os.h"
#include "platform/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* The same on every processor, and missing from older headers. */
enum { SYSCALL_PIDFD_OPEN = 434, SYSCALL_CLOSE_RANGE = 436, CLOSE_IN_OWN_TABLE = 2 };

enum { FILTERS_UNKNOWN = 15, NAMESPACE_SHIFT = RECORDER_ID_RANDOM_BITS + 4, GREETING_DESCRIPTORS = 3 };

/* The question is invalid under qemu, and where the kernel has no seccomp. Any other failure is a filter's doing. */
static bool has_filter(void)
{
    int mode = prctl(PR_GET_SECCOMP);
    return mode > 0 || (mode < 0 && errno != EINVAL);
}

/* How many seccomp filters this thread is under. Before Linux 5.9, any number reads as 1. */
uint64_t ztk_os_sandbox(void)
{
    static const char field[] = "Seccomp_filters:";
    char status[OS_PAGE_BYTES];
    if (!has_filter())
        return 0;
    if (!ztk_linux_read_file("/proc/thread-self/status", status, sizeof status))
        return FILTERS_UNKNOWN;
    const char *at = strstr(status, field);
    return at ? strtoul(at + strlen(field), NULL, 10) % FILTERS_UNKNOWN : 1;
}

bool ztk_os_sandbox_is_tighter(uint64_t earlier)
{
    /* A filter may forbid opening files too, so they are counted only where that is needed. */
    return earlier == 0 ? has_filter() : ztk_os_sandbox() != earlier;
}

static uint32_t network_namespace(void)
{
    struct stat status;
    return stat("/proc/thread-self/ns/net", &status) == 0 ? (uint32_t)status.st_ino : 0;
}

uint64_t ztk_os_recorder_place(void)
{
    return UINT64_C(1) << 62 | (uint64_t)network_namespace() << NAMESPACE_SHIFT |
           ztk_os_sandbox() << RECORDER_ID_RANDOM_BITS;
}

static uint64_t id_in(const char *name)
{
    const char *dash = strrchr(name, '-');
    return dash ? strtoull(dash + 1, NULL, 16) : 0;
}

/* Such a filter may kill for any call that is not an everyday one, and for socket() most of all. */
static bool under_own_filter(const char *name)
{
    return ztk_os_sandbox_is_tighter(id_in(name) >> RECORDER_ID_RANDOM_BITS & FILTERS_UNKNOWN);
}

bool ztk_os_recorder_of_ancestor(char *variable, size_t key_size, size_t capacity)
{
    struct rlimit limit;
    if (getauxval(AT_SECURE) || getrlimit(RLIMIT_LOCKS, &limit) != 0 || (uint64_t)limit.rlim_cur >> 62 != 1)
        return false;
    snprintf(variable + key_size, capacity - key_size, RECORDER_NAME_FORMAT, (unsigned long long)limit.rlim_cur);
    return true;
}

socklen_t ztk_os_recorder_address(const char *name, struct sockaddr_un *address)
{
    size_t size = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, size);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
}

/* Returns the connection, or minus the error. */
static int connect_to_recorder(const char *name)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));
    struct sockaddr_un address;
    socklen_t size = ztk_os_recorder_address(name, &address);
    while (connect(fd, (struct sockaddr *)&address, size) != 0) {
        int error = errno;
        if (error != EINTR) {
            close(fd);
            return -error;
        }
    }
    return fd;
}

static int send_pool(const char *name, const void *greeting, size_t size, int pool_fd)
{
    int connection = connect_to_recorder(name);
    if (connection < 0)
        return -connection;

    /* Opened here, because the recorder could open it too late to learn how the process ended. */
    int fds[2] = {pool_fd, (int)syscall(SYSCALL_PIDFD_OPEN, getpid(), 0)};
    size_t fds_size = fds[1] < 0 ? sizeof fds[0] : sizeof fds;
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof fds)];
    } control;
    memset(&control, 0, sizeof control);
    control.header.cmsg_len = (socklen_t)CMSG_LEN(fds_size);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), fds, fds_size);
    struct iovec data = {(void *)greeting, size};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control};
    message.msg_controllen = pool_fd < 0 ? 0 : (socklen_t)CMSG_SPACE(fds_size);

    int error = sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
    if (fds[1] >= 0)
        close(fds[1]);
    close(connection);
    return error;
}

int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd)
{
    int error = under_own_filter(name) ? EPERM : send_pool(name, greeting, size, pool_fd);
    bool elsewhere = error == ECONNREFUSED && network_namespace() != (uint32_t)(id_in(name) >> NAMESPACE_SHIFT);
    return elsewhere ? ENETUNREACH : error;
}

void ztk_os_close_shared(int fd)
{
    close(fd);
}

static bool lacks_descriptors(void)
{
    int fds[GREETING_DESCRIPTORS];
    size_t count = 0;
    while (count < GREETING_DESCRIPTORS && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool lacks = count < GREETING_DESCRIPTORS && errno == EMFILE;
    while (count > 0)
        close(fds[--count]);
    return lacks;
}

typedef struct {
    void *(*run)(void *);
    void *argument;
} deferred_call;

static void *call_with_own_descriptors(void *context)
{
    const deferred_call *call = context;
    syscall(SYSCALL_CLOSE_RANGE, STDERR_FILENO + 1, ~0U, CLOSE_IN_OWN_TABLE);
    return call->run(call->argument);
}

void ztk_os_run_with_spare_descriptors(const char *recorder_name, void *(*run)(void *), void *argument)
{
    deferred_call call = {run, argument};
    os_thread thread;
    if (!under_own_filter(recorder_name) && lacks_descriptors() &&
        ztk_os_thread_start(&thread, call_with_own_descriptors, &call) == 0)
        ztk_os_thread_join(thread);
    else
        run(argument);
}
