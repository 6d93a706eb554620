/* An os_address as Berkeley sockets want it. Include it after the system's headers for them. */
#ifndef ZTK_PLATFORM_SOCKADDR_H
#define ZTK_PLATFORM_SOCKADDR_H

#include "platform/socket.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} system_address;

/* Returns its size. */
static inline socklen_t to_system_address(const os_address *address, system_address *out)
{
    memset(out, 0, sizeof *out);
    if (address->v6) {
        out->v6.sin6_family = AF_INET6;
        out->v6.sin6_port = htons(address->port);
        memcpy(&out->v6.sin6_addr, address->ip, sizeof out->v6.sin6_addr);
        return sizeof out->v6;
    }
    out->v4.sin_family = AF_INET;
    out->v4.sin_port = htons(address->port);
    memcpy(&out->v4.sin_addr, address->ip, sizeof out->v4.sin_addr);
    return sizeof out->v4;
}

static inline bool parse_numeric_address(const char *host, uint16_t port, os_address *address)
{
    *address = (os_address){.port = port, .v6 = strchr(host, ':') != NULL};
    return inet_pton(address->v6 ? AF_INET6 : AF_INET, host, address->ip) == 1;
}

#endif
