#include "platform/tools/network.h"

#include "platform/clock.h"

#include <errno.h>
#include <stdio.h>

#ifdef _WIN32
#include "platform/tools/win32_tools.h"

#include <winsock2.h>
#include <ws2tcpip.h>

typedef SOCKET system_socket;
typedef int transfer_size;
#define MSG_NOSIGNAL 0
#define poll WSAPoll

static int last_socket_error(void)
{
    return errno_of((DWORD)WSAGetLastError());
}

static void start_library(void)
{
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
}

static int open_socket(int family)
{
    SOCKET opened = WSASocketW(family, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (opened != INVALID_SOCKET)
        ioctlsocket(opened, (long)FIONBIO, &(u_long){1});
    return (int)opened;
}

/* Here SO_REUSEADDR would let another program take the port while we use it. */
#define LISTENER_OPTION SO_EXCLUSIVEADDRUSE
#else
#include "platform/posix.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

typedef int system_socket;
typedef size_t transfer_size;
#define closesocket close
#define errno_of(code) ((int)(code))
#define open_socket ztk_posix_socket
#define LISTENER_OPTION SO_REUSEADDR

static int last_socket_error(void)
{
    return errno;
}

static void start_library(void) {}
#endif

size_t find_host(const char *host, uint16_t port, host_address found[MOST_HOST_ADDRESSES], const char **reason)
{
    start_library();
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *all;
    int code =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &all);
    *reason = gai_strerror(code);
    if (code != 0)
        return 0;
    size_t count = 0;
    for (const struct addrinfo *each = all; each && count < MOST_HOST_ADDRESSES; each = each->ai_next, count++) {
        found[count].size = (uint32_t)each->ai_addrlen;
        memcpy(found[count].data, each->ai_addr, each->ai_addrlen);
    }
    freeaddrinfo(all);
    return count;
}

int socket_connect(const host_address *address, int *fd)
{
    struct sockaddr_storage place;
    memcpy(&place, address->data, address->size);
    *fd = open_socket(place.ss_family);
    if (*fd >= 0 && connect((system_socket)*fd, (struct sockaddr *)&place, (socklen_t)address->size) == 0)
        return 0;
    return last_socket_error() == EAGAIN ? EINPROGRESS : last_socket_error();
}

int socket_error(int fd)
{
    uint32_t code = 0;
    getsockopt((system_socket)fd, SOL_SOCKET, SO_ERROR, (void *)&code, &(socklen_t){sizeof code});
    return code ? errno_of(code) : 0;
}

int socket_listen_on_loopback(uint16_t *port, int *fd)
{
    start_library();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(*port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if ((*fd = open_socket(AF_INET)) < 0)
        return last_socket_error();
    system_socket listener = (system_socket)*fd;
    setsockopt(listener, SOL_SOCKET, LISTENER_OPTION, (const void *)&(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        int code = last_socket_error();
        socket_close(*fd);
        return code;
    }
    *port = ntohs(address.sin_port);
    return 0;
}

void socket_limit_silence(int fd, int limit_ms)
{
#ifdef TCP_USER_TIMEOUT
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &limit_ms, sizeof limit_ms);
#else
    (void)fd, (void)limit_ms;
#endif
}

bool socket_wait(int fd, bool to_write, int timeout_ms)
{
    if (fd < 0)
        ztk_os_nap(MILLISECONDS((uint64_t)timeout_ms));
    struct pollfd watched = {.fd = (system_socket)fd, .events = to_write ? POLLOUT : POLLIN};
    return fd >= 0 && poll(&watched, 1, timeout_ms) > 0;
}

static ptrdiff_t receive(int fd, void *data, size_t capacity, int flags)
{
    ptrdiff_t size = recv((system_socket)fd, data, (transfer_size)capacity, flags);
    if (size > 0)
        return size;
    return size < 0 && (last_socket_error() == EAGAIN || last_socket_error() == EINTR) ? 0 : -1;
}

bool socket_peer_left(int fd)
{
    return socket_wait(fd, false, 0) && receive(fd, &(char){0}, 1, MSG_PEEK) < 0;
}

bool socket_send_whole(int fd, const void *data, size_t size)
{
    return send((system_socket)fd, data, (transfer_size)size, MSG_NOSIGNAL) == (ptrdiff_t)size;
}

ptrdiff_t socket_receive(int fd, void *data, size_t capacity)
{
    return receive(fd, data, capacity, 0);
}

void socket_close(int fd)
{
    closesocket((system_socket)fd);
}
