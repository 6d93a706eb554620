/* Reading and writing. A pipe, a socket or a terminal is asked first whether it is ready. A file cannot be asked, so
 * its calls are timed, and one that took long is a wait if the thread gave up its core during it. */
#include "client/events/writer.h"
#include "preload/waits/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Less than any trip to a device takes: 5 to 20 microseconds by x86's counter. Others' are up to 100 times slower. */
enum { LONG_CALL_TICKS = ON_X86 ? 20000 : 250, LARGE_TRANSFER_BYTES = 64 << 10 };

typedef enum { READING = POLLIN, WRITING = POLLOUT } direction;

typedef struct {
    wrapped_call *call;
    int fd;
    direction way;
    descriptor about;
    uint64_t begin_ticks; /* 0 if it is not being timed */
} transfer;

/* ---- Whether it will block, or did ---- */

/* The thread's count of the times that it blocked, plus one; 0 before the first look. */
static OS_THREAD_LOCAL long blocks_seen;

static OUT_OF_LINE bool has_blocked_since_last_look(void)
{
    struct rusage usage;
    long before = blocks_seen;
    blocks_seen = getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw + 1 : before;
    has_waited = false;
    return blocks_seen != before;
}

/* The raw call is neither wrapped nor a point of cancellation. */
static bool is_ready(const transfer *t, size_t size)
{
    struct pollfd asked = {t->fd, (short)t->way, 0};
    if (syscall(SYS_ppoll, &asked, 1, (int64_t[2]){0, 0}, NULL, 0) == 0)
        return false;
    if (t->way == READING || size <= PIPE_BUF || t->about.kind == DESCRIPTOR_OTHER)
        return true;
    /* There is room for some, but the call goes on until all is written. */
    int queued = 0;
    int room = INT_MAX;
    if (t->about.kind == DESCRIPTOR_PIPE)
        room = fcntl(t->fd, F_GETPIPE_SZ);
    else
        getsockopt(t->fd, SOL_SOCKET, SO_SNDBUF, &room, &(socklen_t){sizeof room});
    ioctl(t->fd, t->about.kind == DESCRIPTOR_PIPE ? FIONREAD : TIOCOUTQ, &queued);
    return size + (size_t)queued <= (size_t)room;
}

static OUT_OF_LINE void begin_wait_if_not_ready(transfer *t, size_t size)
{
    int saved_errno = errno;
    if (!is_ready(t, size) && (t->about = examine_descriptor(t->fd)).blocks)
        begin_descriptor_wait(t->call, t->fd, 0);
    errno = saved_errno;
}

ALWAYS_INLINE transfer begin_transfer(wrapped_call *call, int fd, direction way, size_t size, int flags)
{
    transfer t = {call, fd, way, {DESCRIPTOR_UNKNOWN, false, 0, 0}, 0};
    if (!waits_wanted() || !client())
        return t;
    t.about = known_descriptor(fd);
    uint64_t object = way == WRITING ? t.about.out : t.about.in;
    if (object != 0)
        record_wake(way == WRITING ? object : object | OBJECT_ROOM);
    if (t.about.blocks && !(flags & MSG_DONTWAIT))
        begin_wait_if_not_ready(&t, size);
    if (call->waiting)
        return t;
    /* Where it is cheap to, the last look is made to be one just before the call. */
    if (UNLIKELY(blocks_seen == 0 || size >= LARGE_TRANSFER_BYTES || (has_waited && t.about.kind == DESCRIPTOR_FILE)))
        has_blocked_since_last_look();
    t.begin_ticks = clock_ticks(client()->clock);
    return t;
}

static OUT_OF_LINE void end_transfer_slowly(transfer *t, ssize_t result, int flags)
{
    int failure = result < 0 ? errno : 0;
    if (!t->call->waiting) {
        bool was_ready = t->about.blocks && !(flags & MSG_WAITALL);
        if (was_ready || flags & MSG_DONTWAIT || !has_blocked_since_last_look())
            return;
        t->about = examine_descriptor(t->fd);
        if (t->about.kind != DESCRIPTOR_FILE && !t->about.blocks)
            return;
        begin_descriptor_wait(t->call, t->fd, t->begin_ticks);
    }
    uint64_t object = t->way == READING ? t->about.in : t->about.out;
    if (t->about.kind == DESCRIPTOR_FILE)
        object = WOKEN_BY_DEVICE;
    else if (failure != 0)
        object = failure == EINTR ? object_of_signal() : failure == EAGAIN ? WOKEN_BY_TIME : WOKEN_BY_UNKNOWN;
    else if (object != 0 && t->way == WRITING)
        object |= OBJECT_ROOM | BY_LAST_WAKE;
    else if (object != 0)
        object |= result == 0 ? OBJECT_END | BY_LAST_WAKE : flags & MSG_WAITALL ? BY_LAST_WAKE : BY_TRANSFER;
    end_wait(t->call, object);
}

ALWAYS_INLINE void end_transfer(transfer *t, ssize_t result, int flags)
{
    if (UNLIKELY(t->call->waiting) ||
        (t->begin_ticks != 0 && UNLIKELY(clock_ticks(client()->clock) - t->begin_ticks > LONG_CALL_TICKS)))
        end_transfer_slowly(t, result, flags);
}

/* ---- The calls ---- */

#define TRANSFER(called, fd, way, size, flags, real_call) \
    THIS_CALL(called); \
    transfer t = begin_transfer(&call, fd, way, size, flags); \
    __typeof__(real_call) result = real_call; \
    end_transfer(&t, result, flags); \
    return result

/* A fortified or a 64-bit variant goes by the name of the plain call. */
#define WRAP_TRANSFER(name, called, way, size, flags, parameters, arguments) \
    WRAP(ssize_t, name, int fd, UNWRAP parameters) \
    { \
        TRANSFER(called, fd, way, size, flags, NEXT(name)(fd, UNWRAP arguments)); \
    }

/* A vector that is not sound is the kernel's to refuse, so only a plausible one is read. */
static size_t size_of_vector(const struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; parts && i < count && count <= IOV_MAX; i++)
        size += parts[i].iov_len;
    return size;
}

#define VECTOR_SIZE size_of_vector(v, (size_t)n)

/* clang-format off */
WRAP_TRANSFER(read, read, READING, n, 0, (void *p, size_t n), (p, n))
WRAP_TRANSFER(__read_chk, read, READING, n, 0, (void *p, size_t n, size_t room), (p, n, room))
WRAP_TRANSFER(readv, readv, READING, VECTOR_SIZE, 0, (const struct iovec *v, int n), (v, n))
WRAP_TRANSFER(pread, pread, READING, n, 0, (void *p, size_t n, long at), (p, n, at))
WRAP_TRANSFER(pread64, pread, READING, n, 0, (void *p, size_t n, int64_t at), (p, n, at))
WRAP_TRANSFER(__pread_chk, pread, READING, n, 0, (void *p, size_t n, long at, size_t room), (p, n, at, room))
WRAP_TRANSFER(__pread64_chk, pread, READING, n, 0, (void *p, size_t n, int64_t at, size_t room), (p, n, at, room))
WRAP_TRANSFER(preadv, preadv, READING, VECTOR_SIZE, 0, (const struct iovec *v, int n, long at), (v, n, at))
WRAP_TRANSFER(preadv64, preadv, READING, VECTOR_SIZE, 0, (const struct iovec *v, int n, int64_t at), (v, n, at))
WRAP_TRANSFER(recv, recv, READING, n, how, (void *p, size_t n, int how), (p, n, how))
WRAP_TRANSFER(__recv_chk, recv, READING, n, how, (void *p, size_t n, size_t room, int how), (p, n, room, how))
WRAP_TRANSFER(recvfrom, recvfrom, READING, n, how, (void *p, size_t n, int how, void *from, void *size),
              (p, n, how, from, size))
WRAP_TRANSFER(__recvfrom_chk, recvfrom, READING, n, how,
              (void *p, size_t n, size_t room, int how, void *from, void *size), (p, n, room, how, from, size))
WRAP_TRANSFER(recvmsg, recvmsg, READING, 0, how, (struct msghdr *m, int how), (m, how))
WRAP_TRANSFER(write, write, WRITING, n, 0, (const void *p, size_t n), (p, n))
WRAP_TRANSFER(writev, writev, WRITING, VECTOR_SIZE, 0, (const struct iovec *v, int n), (v, n))
WRAP_TRANSFER(pwrite, pwrite, WRITING, n, 0, (const void *p, size_t n, long at), (p, n, at))
WRAP_TRANSFER(pwrite64, pwrite, WRITING, n, 0, (const void *p, size_t n, int64_t at), (p, n, at))
WRAP_TRANSFER(pwritev, pwritev, WRITING, VECTOR_SIZE, 0, (const struct iovec *v, int n, long at), (v, n, at))
WRAP_TRANSFER(pwritev64, pwritev, WRITING, VECTOR_SIZE, 0, (const struct iovec *v, int n, int64_t at), (v, n, at))
WRAP_TRANSFER(send, send, WRITING, n, how, (const void *p, size_t n, int how), (p, n, how))
WRAP_TRANSFER(sendfile, sendfile, WRITING, 0, 0, (int from, void *at, size_t n), (from, at, n))
WRAP_TRANSFER(sendfile64, sendfile, WRITING, 0, 0, (int from, void *at, size_t n), (from, at, n))
/* clang-format on */

static void wake_listener(const struct sockaddr *to, socklen_t size)
{
    if (to && waits_wanted())
        record_wake(object_of_listener(to, size));
}

WRAP(ssize_t, sendto, int fd, const void *p, size_t n, int how, const struct sockaddr *to, socklen_t size)
{
    wake_listener(to, size);
    TRANSFER(sendto, fd, WRITING, n, how, NEXT(sendto)(fd, p, n, how, to, size));
}

WRAP(ssize_t, sendmsg, int fd, const struct msghdr *m, int how)
{
    if (m)
        wake_listener(m->msg_name, m->msg_namelen);
    TRANSFER(sendmsg, fd, WRITING, m ? size_of_vector(m->msg_iov, m->msg_iovlen) : 0, how, NEXT(sendmsg)(fd, m, how));
}

WRAP(int, eventfd_read, int fd, uint64_t *value)
{
    TRANSFER(read, fd, READING, sizeof *value, 0, NEXT(eventfd_read)(fd, value));
}

WRAP(int, eventfd_write, int fd, uint64_t value)
{
    TRANSFER(write, fd, WRITING, sizeof value, 0, NEXT(eventfd_write)(fd, value));
}

WRAP(int, accept, int fd, void *from, void *size)
{
    TRANSFER(accept, fd, READING, 0, 0, NEXT(accept)(fd, from, size));
}

WRAP(int, accept4, int fd, void *from, void *size, int flags)
{
    TRANSFER(accept, fd, READING, 0, 0, NEXT(accept4)(fd, from, size, flags));
}

WRAP(int, connect, int fd, const struct sockaddr *to, socklen_t size)
{
    THIS_CALL(connect);
    wake_listener(to, size);
    if (waits_wanted() && to && examine_descriptor(fd).blocks)
        begin_wait(&call, NULL, 0);
    int result = NEXT(connect)(fd, to, size);
    end_wait_with(&call, WOKEN_BY_DEVICE, 0, result == 0 ? fd : NO_DESCRIPTOR);
    forget_descriptor(fd);
    return result;
}

#define WRAP_FLUSH(name, fd, parameters, arguments) \
    WRAP(int, name, UNWRAP parameters) \
    { \
        THIS_CALL(name); \
        begin_descriptor_wait(&call, fd, 0); \
        int result = NEXT(name)(UNWRAP arguments); \
        end_wait(&call, WOKEN_BY_DEVICE); \
        return result; \
    }

WRAP_FLUSH(fsync, fd, (int fd), (fd))
WRAP_FLUSH(fdatasync, fd, (int fd), (fd))
WRAP_FLUSH(msync, NO_DESCRIPTOR, (void *p, size_t size, int flags), (p, size, flags))

/* ---- stdio ----
 *
 * Its calls of read and write stay inside glibc, where no wrapper can stand. But it makes them through a table of
 * functions that follows each FILE, so ours are put in that. */

enum { STREAM_FUNCTIONS = 21 };

static ssize_t (*next_stream_read)(FILE *, void *, ssize_t);
static ssize_t (*next_stream_write)(FILE *, const void *, ssize_t);
static int (*next_stream_close)(FILE *);

static ssize_t stream_read(FILE *f, void *data, ssize_t size)
{
    TRANSFER(read, f->_fileno, READING, (size_t)size, 0, next_stream_read(f, data, size));
}

static ssize_t stream_write(FILE *f, const void *data, ssize_t size)
{
    TRANSFER(write, f->_fileno, WRITING, (size_t)size, 0, next_stream_write(f, data, size));
}

static int stream_close(FILE *f)
{
    note_closing(f->_fileno);
    return next_stream_close(f);
}

static int is_made_read_only(struct dl_phdr_info *module, size_t size, void *page)
{
    (void)size;
    for (const ElfW(Phdr) *s = module->dlpi_phdr; s < module->dlpi_phdr + module->dlpi_phnum; s++) {
        uintptr_t mask = ~((uintptr_t)getpagesize() - 1);
        uintptr_t start = module->dlpi_addr + s->p_vaddr;
        if (s->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & mask) &&
            (uintptr_t)page < ((start + s->p_memsz) & mask))
            return 1;
    }
    return 0;
}

static void replace_function(uintptr_t *table, uintptr_t theirs, uintptr_t ours)
{
    size_t page_bytes = (size_t)getpagesize();
    for (uintptr_t *slot = table; table && theirs && slot < table + STREAM_FUNCTIONS; slot++) {
        char *page = (char *)slot - (uintptr_t)slot % page_bytes;
        if (*slot != theirs || mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
            continue;
        *slot = ours;
        if (dl_iterate_phdr(is_made_read_only, page))
            mprotect(page, page_bytes, PROT_READ);
    }
}

static void wrap_table(uintptr_t *table)
{
    static _Atomic uint32_t lock;
    spin_lock(&lock);
    replace_function(table, (uintptr_t)next_stream_read, (uintptr_t)stream_read);
    replace_function(table, (uintptr_t)next_stream_write, (uintptr_t)stream_write);
    replace_function(table, (uintptr_t)next_stream_close, (uintptr_t)stream_close);
    spin_unlock(&lock);
}

void wrap_streams_like(const void *file)
{
    static uintptr_t *_Atomic last;
    uintptr_t *table = *(uintptr_t *const *)((const FILE *)file + 1);
    if (atomic_exchange(&last, table) != table)
        wrap_table(table);
}

__attribute__((constructor(103))) static void wrap_streams(void)
{
    if (!preload_wants(PRELOAD_WAITS))
        return;
    *(void **)&next_stream_read = preload_find_next("_IO_file_read");
    *(void **)&next_stream_write = preload_find_next("_IO_file_write");
    *(void **)&next_stream_close = preload_find_next("_IO_file_close");
    wrap_table(preload_find_next("_IO_file_jumps"));
    wrap_table(preload_find_next("_IO_wfile_jumps"));
}
