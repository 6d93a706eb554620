/* The listener as a datagram socket. It is in /tmp, since the path of a user's own folder can be too long for one. */
#include "record/session/host_portable.h"
#include "record/session/passed_descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { QUEUE_BYTES = 256 << 10 };

static char notice_path[64];

/* A limit that the user has set stays as it is. */
static void post_notice(const listener *l)
{
    struct rlimit limit;
    uint64_t mark =
        RECORDER_LIMIT_MARK | strtoull(strrchr(l->variable, '-') + 1, NULL, 16) >> (64 - RECORDER_LIMIT_BITS);
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (uint64_t)limit.rlim_cur < RECORDER_LIMIT_MARK)
        return;
    snprintf(notice_path, sizeof notice_path, RECORDER_NOTICE_FORMAT, (unsigned long long)mark);
    int fd = open(notice_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (write(fd, l->variable, strlen(l->variable)) > 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)mark, limit.rlim_max});
    close(fd);
}

bool listener_open(listener *l, error *e)
{
    const char *name = listener_name(l, "/tmp/zonetick");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", name ? name : "");
    l->listener = name ? socket(AF_UNIX, SOCK_DGRAM, 0) : -1;
    if (l->listener < 0 || bind(l->listener, (struct sockaddr *)&address, sizeof address) != 0)
        return fail(e, "cannot open the recorder's socket in /tmp: %s", strerror(errno));
    fcntl(l->listener, F_SETFD, FD_CLOEXEC);
    setsockopt(l->listener, SOL_SOCKET, SO_RCVBUF, &(int){QUEUE_BYTES}, sizeof(int));
    /* The program may change its user. The key keeps others out. */
    chmod(name, 0666);
    post_notice(l);
    return true;
}

bool listener_next(listener *l, arrival *next)
{
    handover message;
    int fds[2];
    for (ssize_t size;
         (size = receive_with_descriptors(l->listener, &message, sizeof message, MSG_DONTWAIT, fds)) >= 0;) {
        bool admitted = size == sizeof message && listener_admits(l, &message, next);
        for (size_t i = admitted; i < 2 && fds[i] >= 0; i++)
            close(fds[i]);
        next->pool_fd = fds[0];
        if (admitted)
            return true;
    }
    return false;
}

void listener_rest(listener *l, uint64_t rest_ns)
{
    if (poll(&(struct pollfd){.fd = l->listener, .events = POLLIN}, 1, 0) == 0)
        nanosleep(&(struct timespec){0, (long)rest_ns}, NULL);
}

void listener_close(listener *l)
{
    if (l->listener >= 0) {
        unlink(l->variable + RECORDER_KEY_BYTES);
        unlink(notice_path);
        close(l->listener);
    }
    l->listener = -1;
}
