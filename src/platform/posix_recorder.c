/* macOS and FreeBSD: the client's way to the recorder, as portable_recorder.h describes it. It needs only POSIX. */
#include "platform/clock.h"
#include "platform/portable_recorder.h"
#include "platform/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { GREETING_TRIES = 5000 };

void *ztk_os_map_pool(size_t size, int *fd, bool *can_grow)
{
    *can_grow = false;
    if (!fd)
        return ztk_os_map(size);
    /* macOS takes names of up to 31 bytes. */
    char name[32];
    snprintf(name, sizeof name, "/ztk-%x-%llx", (unsigned)getpid(), (unsigned long long)ztk_os_monotonic_ns());
    *fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (*fd < 0)
        return NULL;
    shm_unlink(name);
    void *pages =
        ftruncate(*fd, (off_t)size) == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0) : MAP_FAILED;
    if (pages != MAP_FAILED)
        return pages;
    int error = errno;
    close(*fd);
    errno = error;
    return NULL;
}

void ztk_os_close_shared(int fd)
{
    close(fd);
}

bool ztk_os_recorder_of_ancestor(char *variable, size_t key_size, size_t capacity)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        ((uint64_t)limit.rlim_cur ^ RECORDER_LIMIT_MARK) >> RECORDER_LIMIT_BITS || getuid() != geteuid() ||
        getgid() != getegid())
        return false;
    int saved_errno = errno;
    char path[64];
    snprintf(path, sizeof path, RECORDER_NOTICE_FORMAT, (unsigned long long)limit.rlim_cur);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    /* Once the recorder has gone, anyone can make a file of that name. */
    ssize_t size =
        fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() ? read(fd, variable, capacity - 1) : 0;
    variable[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
    errno = saved_errno;
    return size > (ssize_t)key_size;
}

int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd)
{
    handover sent = {{(uint32_t)getpid(), -1, -1}, {0}};
    memcpy(sent.greeting, greeting, size);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    copy_name(address.sun_path, sizeof address.sun_path, name);
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof pool_fd)];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof pool_fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &pool_fd, sizeof pool_fd);
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = sizeof address,
                             .msg_iov = &(struct iovec){&sent, sizeof sent},
                             .msg_iovlen = 1,
                             .msg_control = pool_fd < 0 ? NULL : &control,
                             .msg_controllen = pool_fd < 0 ? 0 : sizeof control};
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (fd < 0)
        return errno;
    int error = EAGAIN;
    /* The recorder's queue may be full. */
    for (int i = 0; i < GREETING_TRIES && (error == EAGAIN || error == ENOBUFS); i++) {
        if (i > 0)
            ztk_os_nap(MILLISECONDS(1));
        error = sendmsg(fd, &message, MSG_DONTWAIT) < 0 ? errno : 0;
    }
    close(fd);
    return error == ENOENT ? ECONNREFUSED : error;
}
