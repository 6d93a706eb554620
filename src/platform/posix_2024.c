/* What POSIX has had since 2024, and Linux and FreeBSD for long before. */
#include "platform/posix.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

int ztk_posix_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int ztk_posix_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

void ztk_posix_discard_signal(const sigset_t *set)
{
    sigtimedwait(set, NULL, &(struct timespec){0, 0});
}

void ztk_os_on_quick_exit(void (*handler)(void))
{
    at_quick_exit(handler);
}
