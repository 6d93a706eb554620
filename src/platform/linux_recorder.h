#ifndef ZTK_PLATFORM_LINUX_RECORDER_H
#define ZTK_PLATFORM_LINUX_RECORDER_H

#include <sys/socket.h>
#include <sys/un.h>

/* The recorder's socket. It is abstract, so that it leaves no file behind and needs no permission. */
socklen_t ztk_os_recorder_address(const char *name, struct sockaddr_un *address);

#endif
