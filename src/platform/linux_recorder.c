/* The client's way to the recorder. Each call uses a connection of its own, so that the program holds no descriptor. */
#include "platform/linux_recorder.h"

#include "platform/socket.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* The same on every processor, and missing from older headers. */
enum { SYSCALL_PIDFD_OPEN = 434 };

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
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = (socklen_t)CMSG_SPACE(fds_size)};

    int error = sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
    if (fds[1] >= 0)
        close(fds[1]);
    close(connection);
    return error;
}

int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd)
{
    int error = send_pool(name, greeting, size, pool_fd);
    close(pool_fd);
    return error;
}
