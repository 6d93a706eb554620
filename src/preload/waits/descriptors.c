#include "preload/waits/descriptors.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/un.h>

/* Only the pages that are used take memory. Higher descriptors are examined at each call. */
enum { DESCRIPTOR_LIMIT = 1 << 20, EPOLL_DATA_BITS = 16, BLOCKS = 0x100 };

/* Those that a process is usually given by its parent. Bash counts down from 63. */
enum { HANDED_DOWN_DESCRIPTORS = 64 };

typedef struct {
    _Atomic uint32_t kind; /* perhaps with BLOCKS */
    POOL_U64 in, out, epoll_data;
} kept_descriptor;

static kept_descriptor *_Atomic kept;
static _Atomic int kept_count;
static _Atomic int by_epoll_data[1 << EPOLL_DATA_BITS];

static kept_descriptor *place_of(int fd)
{
    kept_descriptor *all = atomic_load_explicit(&kept, memory_order_acquire);
    return all && (unsigned)fd < DESCRIPTOR_LIMIT ? &all[fd] : NULL;
}

__attribute__((constructor(102))) static void make_room(void)
{
    if (preload_wants(PRELOAD_WAITS))
        atomic_store(&kept, ztk_os_map_unlocked(DESCRIPTOR_LIMIT * sizeof(kept_descriptor)));
}

/* ---- Sockets ---- */

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
} socket_address;

static bool ask_address(int fd, bool of_peer, socket_address *a)
{
    *a = (socket_address){.size = sizeof a->local};
    return (of_peer ? getpeername(fd, &a->any, &a->size) : getsockname(fd, &a->any, &a->size)) == 0;
}

static text path_of(const socket_address *a)
{
    size_t before = offsetof(struct sockaddr_un, sun_path);
    size_t size = a->any.sa_family == AF_UNIX && a->size > before ? min_u64(a->size, sizeof a->local) - before : 0;
    return (text){a->local.sun_path, a->local.sun_path[0] ? strnlen(a->local.sun_path, size) : size};
}

/* Both ends must agree on it, and they may spell a host differently. So it is a port alone, or a path. */
static uint64_t number_of(const socket_address *a)
{
    if (a->any.sa_family == AF_INET || a->any.sa_family == AF_INET6)
        return a->v4.sin_port;
    return path_of(a).size > 0 ? ztk_hash(path_of(a)) : 0;
}

uint64_t object_of_listener(const struct sockaddr *address, socklen_t size)
{
    socket_address a = {.size = size};
    memcpy(&a.local, address, min_u64(size, sizeof a.local));
    return object_of(OBJECT_LISTENER, 0, number_of(&a));
}

static int socket_option(int fd, int name)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* False for one that may be about to connect. */
static bool examine_socket(int fd, const struct stat *about, descriptor *d)
{
    socket_address own;
    socket_address peer;
    ask_address(fd, false, &own);
    bool connected = ask_address(fd, true, &peer);
    /* A datagram goes to a port, whether or not either end is connected. The first to be sent gives a socket its own.
     */
    if (own.any.sa_family != AF_UNIX && socket_option(fd, SO_TYPE) == SOCK_DGRAM) {
        d->in = object_of_listener(&own.any, own.size);
        d->out = connected ? object_of_listener(&peer.any, peer.size) : 0;
        return number_of(&own) != 0 || (own.any.sa_family != AF_INET && own.any.sa_family != AF_INET6);
    }
    if (!connected) {
        d->in = object_of_listener(&own.any, own.size);
        return socket_option(fd, SO_TYPE) != SOCK_STREAM || socket_option(fd, SO_ACCEPTCONN);
    }
    uint64_t here = number_of(&own);
    uint64_t there = number_of(&peer);
    if (here == 0 && there == 0) {
        d->in = object_of(OBJECT_INODE, about->st_dev, about->st_ino);
        d->out = object_of(OBJECT_PEER, about->st_dev, about->st_ino);
        return true;
    }
    /* A local client has no address, so its process stands for it. That is the first field of the credentials. */
    here = here ? here : own_process();
    there = there ? there : (uint64_t)socket_option(fd, SO_PEERCRED);
    d->in = object_of(OBJECT_CONNECTION, there, here);
    d->out = object_of(OBJECT_CONNECTION, here, there);
    return true;
}

static size_t name_socket(int fd, char name[WAIT_NAME_BYTES])
{
    socket_address a;
    if (!(ask_address(fd, true, &a) && number_of(&a)) && !(ask_address(fd, false, &a) && number_of(&a)))
        return 0;
    if (a.any.sa_family == AF_UNIX) {
        text path = path_of(&a);
        bool abstract = path.data[0] == '\0';
        return (size_t)snprintf(name, WAIT_NAME_BYTES, "unix:%s%.*s", abstract ? "@" : "", (int)path.size - abstract,
                                path.data + abstract);
    }
    bool v6 = a.any.sa_family == AF_INET6;
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(a.any.sa_family, v6 ? (void *)&a.v6.sin6_addr : (void *)&a.v4.sin_addr, host, sizeof host);
    return (size_t)snprintf(name, WAIT_NAME_BYTES, v6 ? "%s:[%s]:%u" : "%s:%s:%u",
                            socket_option(fd, SO_TYPE) == SOCK_STREAM ? "tcp" : "udp", host, ntohs(a.v4.sin_port));
}

/* ---- Any descriptor ---- */

size_t name_descriptor(int fd, char name[WAIT_NAME_BYTES])
{
    struct stat about;
    bool exists = fstat(fd, &about) == 0;
    size_t size = exists && S_ISSOCK(about.st_mode) ? name_socket(fd, name) : 0;
    if (size > 0)
        return size;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t got = readlink(link, name, WAIT_NAME_BYTES);
    if (got == WAIT_NAME_BYTES)
        memset(name + WAIT_NAME_BYTES - 3, '.', 3);
    return got > 0 ? (size_t)got : (size_t)snprintf(name, WAIT_NAME_BYTES, "descriptor %d", fd);
}

descriptor examine_descriptor(int fd)
{
    int saved_errno = errno;
    descriptor d = {DESCRIPTOR_FILE, false, 0, 0};
    struct stat about;
    bool lasts = fstat(fd, &about) == 0;
    if (lasts && S_ISFIFO(about.st_mode)) {
        d.kind = DESCRIPTOR_PIPE;
        d.in = d.out = object_of(OBJECT_INODE, about.st_dev, about.st_ino);
    } else if (lasts && S_ISSOCK(about.st_mode)) {
        d.kind = DESCRIPTOR_SOCKET;
        lasts = examine_socket(fd, &about, &d);
    } else if (lasts && (about.st_mode & S_IFMT) == 0) {
        d.kind = DESCRIPTOR_OTHER;
        d.in = d.out = object_of(OBJECT_DESCRIPTOR, own_process(), (uint64_t)fd);
    } else if (lasts && S_ISCHR(about.st_mode) && isatty(fd)) {
        d.kind = DESCRIPTOR_OTHER;
    }
    d.blocks = d.kind != DESCRIPTOR_FILE && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    kept_descriptor *place = place_of(fd);
    if (place && lasts) {
        POKE(place->in, d.in);
        POKE(place->out, d.out);
        atomic_store_explicit(&place->kind, d.kind | (d.blocks ? BLOCKS : 0), memory_order_release);
        for (int count = PEEK(kept_count); count <= fd && !atomic_compare_exchange_weak(&kept_count, &count, fd + 1);)
            continue;
    }
    errno = saved_errno;
    return d;
}

descriptor known_descriptor(int fd)
{
    const kept_descriptor *place = place_of(fd);
    uint32_t kind = place ? atomic_load_explicit(&place->kind, memory_order_acquire) : DESCRIPTOR_UNKNOWN;
    if (UNLIKELY(kind == DESCRIPTOR_UNKNOWN))
        return examine_descriptor(fd);
    return (descriptor){(descriptor_kind)(kind & ~(uint32_t)BLOCKS), kind & BLOCKS, PEEK(place->in), PEEK(place->out)};
}

/* ---- Closing ---- */

/* A pipe's object is the same at both ends, and only its writers end the reader's wait. */
void forget_descriptor(int fd)
{
    kept_descriptor *place = place_of(fd);
    uint32_t kind = place ? PEEK(place->kind) & ~(uint32_t)BLOCKS : DESCRIPTOR_UNKNOWN;
    if (kind == DESCRIPTOR_UNKNOWN)
        return;
    int saved_errno = errno;
    if (PEEK(place->out) != 0 && (kind != DESCRIPTOR_PIPE || (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY))
        record_wake(PEEK(place->out) | OBJECT_END);
    POKE(place->kind, DESCRIPTOR_UNKNOWN);
    errno = saved_errno;
}

void note_closing(int fd)
{
    if (waits_wanted())
        known_descriptor(fd);
    forget_descriptor(fd);
}

static void forget_descriptors(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < (unsigned)PEEK(kept_count); fd++)
        forget_descriptor((int)fd);
}

void forget_all_descriptors(void)
{
    /* Someone may be reading these to their end, though nothing was written to them. */
    for (int fd = 0; fd < HANDED_DOWN_DESCRIPTORS; fd++)
        known_descriptor(fd);
    forget_descriptors(0, UINT32_MAX);
}

WRAP(int, close, int fd)
{
    note_closing(fd);
    return NEXT(close)(fd);
}

WRAP(int, dup2, int from, int to)
{
    forget_descriptor(to);
    return NEXT(dup2)(from, to);
}

WRAP(int, dup3, int from, int to, int flags)
{
    forget_descriptor(to);
    return NEXT(dup3)(from, to, flags);
}

WRAP(int, close_range, unsigned first, unsigned last, int flags)
{
    forget_descriptors(first, last);
    return NEXT(close_range)(first, last, flags);
}

WRAP(void, closefrom, int first)
{
    forget_descriptors((unsigned)first, UINT32_MAX);
    NEXT(closefrom)(first);
}

WRAP(int, shutdown, int fd, int how)
{
    if (waits_wanted() && how != SHUT_RD && known_descriptor(fd).out != 0)
        record_wake(known_descriptor(fd).out | OBJECT_END);
    return NEXT(shutdown)(fd, how);
}

/* ---- What cannot be asked later ---- */

WRAP(int, socketpair, int domain, int type, int protocol, int fds[2])
{
    int result = NEXT(socketpair)(domain, type, protocol, fds);
    if (result == 0 && waits_wanted()) {
        descriptor first = examine_descriptor(fds[0]);
        descriptor second = examine_descriptor(fds[1]);
        record_pair(EVENT_SAME_OBJECT, first.out, second.in);
        record_pair(EVENT_SAME_OBJECT, second.out, first.in);
    }
    return result;
}

static _Atomic int *slot_of_epoll_data(uint64_t data)
{
    return &by_epoll_data[data * UINT64_C(0x9E3779B97F4A7C15) >> (64 - EPOLL_DATA_BITS)];
}

WRAP(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event *event)
{
    int result = NEXT(epoll_ctl)(epoll, operation, fd, event);
    if (result == 0 && operation != EPOLL_CTL_DEL && place_of(fd)) {
        POKE(place_of(fd)->epoll_data, event->data.u64);
        POKE(*slot_of_epoll_data(event->data.u64), fd);
    }
    return result;
}

int descriptor_of_epoll_data(uint64_t data)
{
    int fd = PEEK(*slot_of_epoll_data(data));
    return place_of(fd) && PEEK(place_of(fd)->epoll_data) == data ? fd : NO_DESCRIPTOR;
}
