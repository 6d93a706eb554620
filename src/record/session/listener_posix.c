/* The listener as a datagram socket. It is in /tmp, since the path of a user's own folder can be too long for one. */
#include "record/session/host_portable.h"
#include "record/session/passed_descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>

enum { QUEUE_BYTES = 256 << 10 };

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
        close(l->listener);
    }
    l->listener = -1;
}
