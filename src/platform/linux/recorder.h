/* How a program finds its recorder. Both sides use this. */
#ifndef ZTK_PLATFORM_LINUX_RECORDER_H
#define ZTK_PLATFORM_LINUX_RECORDER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Each copy of the client leaves an ELF note, which holds the distance from its description to ztk_this_copy. Copies
 * share their state only if they agree on its layout, so the type changes when that does. */
#define CLIENT_NOTE_OWNER "zonetick"
#define CLIENT_NOTE_TYPE 3

/* A recorder's id, which its name ends in:
 *
 *   bits 63..62: 01    61..30: its network namespace    29..26: its seccomp filters    25..0: random
 *
 * By the middle two a program tells whether the recorder's socket is within its reach.
 *
 * The recorder also makes the id its soft RLIMIT_LOCKS, which Linux has not enforced since 2.4. That is inherited where
 * the environment is not, and reading it is a call that every program's start makes already. */
#define RECORDER_NAME_FORMAT "zonetick-%016llx"
enum { RECORDER_ID_RANDOM_BITS = 26 };

/* The id of a recorder in this process's place, without the random bits. */
uint64_t ztk_os_recorder_place(void);

/* The recorder's socket. It is abstract, so that it leaves no file behind and needs no permission. */
socklen_t ztk_os_recorder_address(const char *name, struct sockaddr_un *address);

/* As much of a small file as fits, without its last newline. */
bool ztk_linux_read_file(const char *path, char *text, size_t capacity);

#endif
