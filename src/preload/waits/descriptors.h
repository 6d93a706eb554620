/* What is known of the program's descriptors. It is kept so that a call which does not block needs no other system
 * call, and is only a hint: it is looked up afresh whenever a call is about to wait, or turns out to have waited. */
#ifndef ZTK_PRELOAD_WAITS_DESCRIPTORS_H
#define ZTK_PRELOAD_WAITS_DESCRIPTORS_H

#include "preload/waits/waits.h"

#include <sys/socket.h>

typedef enum {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_FILE, /* or a device: it always counts as ready */
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_OTHER /* a terminal, an eventfd and the like */
} descriptor_kind;

typedef struct {
    descriptor_kind kind;
    bool blocks;
    uint64_t in, out; /* the objects of what is read from it and written to it, or 0 */
} descriptor;

/* All of these keep errno. */
descriptor known_descriptor(int fd);
descriptor examine_descriptor(int fd);

/* Before it is closed, which may end a wait at its other end. */
void forget_descriptor(int fd);

/* The same, also for one that was never used. */
void note_closing(int fd);

/* The same for all, as the process ends. */
void forget_all_descriptors(void);

/* A path, pipe:[INODE], tcp:HOST:PORT and so on. Returns its size. */
size_t name_descriptor(int fd, char name[WAIT_NAME_BYTES]);

/* What a connection or a datagram to that address wakes. */
uint64_t object_of_listener(const struct sockaddr *address, socklen_t size);

/* The descriptor that was last given to epoll with that data, or NO_DESCRIPTOR. */
int descriptor_of_epoll_data(uint64_t data);

/* Of transfers.c: has the streams of stdio that work as this one does record their reads and writes. */
void wrap_streams_like(const void *file);

#endif
