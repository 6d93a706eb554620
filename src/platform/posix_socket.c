#include "platform/clock.h"
#include "platform/posix.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "platform/sockaddr.h"

bool ztk_os_numeric_address(const char *host, uint16_t port, os_address *address)
{
    return parse_numeric_address(host, port, address);
}

int ztk_os_listen(os_handle *listener, const os_address *address)
{
    system_address place;
    socklen_t size = to_system_address(address, &place);
    int fd = ztk_posix_socket(place.any.sa_family);
    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &place.any, size) != 0 || listen(fd, SOMAXCONN) != 0) {
        int error = errno;
        close(fd);
        return error;
    }
    ztk_posix_adopt(listener, fd);
    return 0;
}

bool ztk_os_has_caller(const os_handle *listener)
{
    return poll(&(struct pollfd){.fd = listener->fd, .events = POLLIN}, 1, 0) > 0;
}

bool ztk_os_accept(const os_handle *listener, os_handle *peer)
{
    int fd = ztk_posix_accept(listener->fd);
    if (fd < 0)
        return false;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    ztk_posix_adopt(peer, fd);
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
