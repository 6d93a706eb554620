#include "platform/clock.h"
#include "platform/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

bool ztk_os_split_address(const char *spelling, char host[OS_HOST_BYTES], uint16_t *port)
{
    const char *colon = strrchr(spelling, ':');
    const char *digits = colon ? colon + 1 : spelling;
    size_t size = colon ? (size_t)(colon - spelling) : 0;
    if (size >= 2 && spelling[0] == '[' && spelling[size - 1] == ']') {
        spelling++;
        size -= 2;
    } else if (memchr(spelling, ':', size)) {
        return false;
    }
    if (size >= OS_HOST_BYTES)
        return false;
    memcpy(host, spelling, size);
    host[size] = '\0';

    uint32_t number = 0;
    for (; *digits >= '0' && *digits <= '9' && number <= UINT16_MAX; digits++)
        number = number * 10 + (uint32_t)(*digits - '0');
    *port = (uint16_t)number;
    return *digits == '\0' && number > 0 && number <= UINT16_MAX;
}

bool ztk_os_numeric_address(const char *host, uint16_t port, os_address *address)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    memset(address, 0, sizeof *address);
    if (inet_pton(AF_INET, host, &v4.sin_addr) == 1)
        memcpy(&address->storage, &v4, address->size = sizeof v4);
    else if (inet_pton(AF_INET6, host, &v6.sin6_addr) == 1)
        memcpy(&address->storage, &v6, address->size = sizeof v6);
    return address->size != 0;
}

bool ztk_os_address_is_loopback(const os_address *address)
{
    if (address->storage.ss_family == AF_INET) {
        struct sockaddr_in v4;
        memcpy(&v4, &address->storage, sizeof v4);
        return ntohl(v4.sin_addr.s_addr) >> 24 == 127;
    }
    struct sockaddr_in6 v6;
    memcpy(&v6, &address->storage, sizeof v6);
    return IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr);
}

int ztk_os_listen(os_handle *listener, const os_address *address)
{
    int fd = socket(address->storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (const struct sockaddr *)&address->storage, address->size) != 0 || listen(fd, SOMAXCONN) != 0) {
        int error = errno;
        close(fd);
        return error;
    }
    ztk_os_handle_adopt(listener, fd);
    return 0;
}

bool ztk_os_accept(const os_handle *listener, os_handle *peer)
{
    /* Even an accept that finds nobody holds the lowest free descriptor for a moment, which the program may want. */
    if (poll(&(struct pollfd){.fd = listener->fd, .events = POLLIN}, 1, 0) <= 0)
        return false;
    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return false;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    ztk_os_handle_adopt(peer, fd);
    return true;
}

static ptrdiff_t moved_or_gone(ssize_t result)
{
    if (result > 0)
        return result;
    return result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

ptrdiff_t ztk_os_send(const os_handle *peer, const void *data, size_t size)
{
    return ztk_os_handle_intact(peer) ? moved_or_gone(send(peer->fd, data, size, MSG_NOSIGNAL)) : -1;
}

ptrdiff_t ztk_os_receive(const os_handle *peer, void *data, size_t capacity)
{
    return ztk_os_handle_intact(peer) ? moved_or_gone(recv(peer->fd, data, capacity, 0)) : -1;
}

void ztk_os_wait_writable(const os_handle *peer, uint64_t timeout_ns)
{
    poll(&(struct pollfd){.fd = peer->fd, .events = POLLOUT}, 1, (int)(timeout_ns / NS_PER_MS));
}

void ztk_os_stop_sending(const os_handle *peer)
{
    if (ztk_os_handle_intact(peer))
        shutdown(peer->fd, SHUT_WR);
}
