/* The tools' TCP sockets. None blocks, outlives exec or raises SIGPIPE. Errors are errno values on every system. */
#ifndef ZTK_PLATFORM_TOOLS_NETWORK_H
#define ZTK_PLATFORM_TOOLS_NETWORK_H

#include "platform/socket.h"

enum { MOST_HOST_ADDRESSES = 32 };

/* An address as the system has it, since that of a host may name an interface too. */
typedef struct {
    uint64_t data[16];
    uint32_t size;
} host_address;

/* With no host, those of this machine. Returns how many, or 0 and the reason. */
size_t find_host(const char *host, uint16_t port, host_address found[MOST_HOST_ADDRESSES], const char **reason);

/* Returns 0; or EINPROGRESS, and then socket_error tells once the socket is writable. *fd is -1 if none was made. */
int socket_connect(const host_address *address, int *fd);
int socket_error(int fd);

/* On 127.0.0.1. A port of 0 becomes the one that the system picks. */
int socket_listen_on_loopback(uint16_t *port, int *fd);

/* Ends the connection once what we send has had no answer for so long, where the system can. */
void socket_limit_silence(int fd, int limit_ms);

/* Whether it has become readable, or writable, or has failed. With a descriptor of -1 it only waits. */
bool socket_wait(int fd, bool to_write, int timeout_ms);

/* Whether the peer has closed its side. */
bool socket_peer_left(int fd);

bool socket_send_whole(int fd, const void *data, size_t size);

/* The number of bytes, which is 0 if it would have to wait, or -1 once the peer is gone. */
ptrdiff_t socket_receive(int fd, void *data, size_t capacity);
void socket_close(int fd);

#endif
