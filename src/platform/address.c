/* The parts of socket.h that are the same on every system. */
#include "platform/socket.h"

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

bool ztk_os_address_is_loopback(const os_address *address)
{
    static const uint8_t v6_loopback[16] = {[15] = 1};
    return address->v6 ? memcmp(address->ip, v6_loopback, sizeof v6_loopback) == 0 : address->ip[0] == 127;
}
