/* Sockets. None blocks, unless it says so, and none raises SIGPIPE. Errors are 0 or an errno value. */
#ifndef ZTK_PLATFORM_SOCKET_H
#define ZTK_PLATFORM_SOCKET_H

#include "platform/os.h"

enum { OS_HOST_BYTES = 256 };

typedef struct {
    uint8_t ip[16]; /* in the order of the wire */
    uint16_t port;
    bool v6;
} os_address;

/* Splits PORT, HOST:PORT or [HOST]:PORT. The host is empty when not given. */
bool ztk_os_split_address(const char *spelling, char host[OS_HOST_BYTES], uint16_t *port);

/* Takes a numeric host only, since a name look-up would load libraries and use the network. */
bool ztk_os_numeric_address(const char *host, uint16_t port, os_address *address);
bool ztk_os_address_is_loopback(const os_address *address);

/* EINPROGRESS means that it cannot be done inside DllMain, and that a thread started from now on can do it. */
int ztk_os_listen(os_handle *listener, const os_address *address);

/* Ask before accepting: even an accept that finds nobody holds the lowest free descriptor for a moment, which the
 * program may want. It may be true in vain. */
bool ztk_os_has_caller(const os_handle *listener);
bool ztk_os_accept(const os_handle *listener, os_handle *peer);

/* Names the calling thread's sandbox; and tells whether it has entered another since, which may kill for a socket. */
uint64_t ztk_os_sandbox(void);
bool ztk_os_sandbox_is_tighter(uint64_t earlier);

/* Whether a connection comes from a socket of this machine that our own user or root has opened. */
bool ztk_os_peer_is_owner(const os_handle *peer);

/* Both give the number of bytes moved, which is 0 if they would have to wait, or -1 once the peer is gone. */
ptrdiff_t ztk_os_send(const os_handle *peer, const void *data, size_t size);
ptrdiff_t ztk_os_receive(const os_handle *peer, void *data, size_t capacity);
void ztk_os_wait_writable(const os_handle *peer, uint64_t timeout_ns);
void ztk_os_stop_sending(const os_handle *peer);

/* Hands the recorder a greeting, a pool and, where the system has them, a handle on this process. Blocks, briefly.
 * ECONNREFUSED means that the recorder has ended. Under a seccomp filter that the recorder is not under, it makes no
 * socket, and fails. */
int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd);
void ztk_os_close_shared(int fd);

/* Finds the recorder that this process descends from, if there is one, whatever the environment holds. Its name goes
 * after the place of its key, which is filled in where the system needs one. */
bool ztk_os_recorder_of_ancestor(char *variable, size_t key_size, size_t capacity);

/* Calls the function. If the process has too few descriptors left for a greeting, it does so on a thread that has its
 * own table of them. */
void ztk_os_run_with_spare_descriptors(const char *recorder_name, void *(*run)(void *), void *argument);

#endif
