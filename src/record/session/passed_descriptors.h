/* Descriptors that come over a Unix socket. */
#ifndef ZTK_RECORD_SESSION_PASSED_DESCRIPTORS_H
#define ZTK_RECORD_SESSION_PASSED_DESCRIPTORS_H

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* As recv. Keeps the first two descriptors that came, or -1 for each that did not, and closes the rest. */
static inline ssize_t receive_with_descriptors(int socket, void *data, size_t capacity, int flags, int fds[2])
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct iovec place = {data, capacity};
    struct msghdr message = {
        .msg_iov = &place, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    ssize_t size = recvmsg(socket, &message, flags);
    fds[0] = fds[1] = -1;
    struct cmsghdr *part = size < 0 ? NULL : CMSG_FIRSTHDR(&message);
    size_t end =
        part && part->cmsg_type == SCM_RIGHTS ? (part->cmsg_len < sizeof control ? part->cmsg_len : sizeof control) : 0;
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= end; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(part) + i * sizeof fd, sizeof fd);
        if (i < 2)
            fds[i] = fd;
        else
            close(fd);
    }
    return size;
}

#endif
