#include "serve/feed.h"

#include "base/map.h"
#include "format/block.h"
#include "platform/clock.h"
#include "platform/tools/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A file that is written without a lock, as by a copy, counts as growing for this long after its last write. */
#define GROWING_NS MILLISECONDS(3000)
#define QUIET_STEP_NS MILLISECONDS(200)

enum { FINGERPRINT_BYTES = 4096 };

static uint64_t ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* Of both ends. A trace is only ever appended to, so another fingerprint means another trace. */
static uint64_t fingerprint_of(int fd, uint64_t size)
{
    char ends[2 * FINGERPRINT_BYTES] = {0};
    size_t each = (size_t)min_u64(size, FINGERPRINT_BYTES);
    bool whole = pread(fd, ends, each, 0) >= 0 && pread(fd, ends + each, each, (off_t)(size - each)) >= 0;
    return whole ? ztk_hash((text){ends, 2 * each}) : 0;
}

static bool is_locked(int fd, bool if_unknown)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK || if_unknown;
    flock(fd, LOCK_UN);
    return false;
}

static bool is_foreign(int fd)
{
    char magic[sizeof PREAMBLE_MAGIC - 1];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, PREAMBLE_MAGIC, sizeof magic) != 0;
}

/* Whether another file has taken the path. */
static bool reopen(file_feed *f)
{
    struct stat status;
    if (stat(f->path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    uint64_t inode = HASH_OF((uint64_t)status.st_dev, status.st_ino);
    int fd = inode != f->inode && inode != f->ignored_inode ? open(f->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    if (f->fd >= 0)
        close(f->fd);
    f->fd = fd;
    f->inode = inode;
    f->ignored_inode = 0;
    return true;
}

static void look_at_file(file_feed *f, bool recording)
{
    bool replaced = reopen(f);
    struct stat status;
    /* Only when there is a reason, since a program that came to record to the file just then would find it taken. */
    if (f->fd < 0 || fstat(f->fd, &status) != 0 ||
        !(replaced || f->locked || (uint64_t)status.st_size != f->size || ns_of(status.st_mtim) != f->modified_wall_ns))
        return;
    f->locked = is_locked(f->fd, recording);
    /* Again, so that a recording is never called over with its last write unseen. */
    fstat(f->fd, &status);
    uint64_t size = (uint64_t)status.st_size;
    bool was_foreign = f->foreign;
    f->foreign = f->import && is_foreign(f->fd);
    if (replaced || size < f->size || fingerprint_of(f->fd, f->size) != f->fingerprint || f->foreign || was_foreign) {
        f->identity++;
        f->was_locked = recording || f->foreign;
    }
    f->was_locked |= f->locked;
    f->size = size;
    f->modified_wall_ns = ns_of(status.st_mtim);
    f->fingerprint = fingerprint_of(f->fd, size);
}

static int open_trace(file_feed *f)
{
    int fd = f->imported_fd;
    f->imported_fd = -1;
    if (fd < 0 && f->foreign)
        fd = f->import(f->path);
    /* What could not be imported is refused with the reason when it is opened. */
    return fd >= 0 ? fd : fcntl(f->fd, F_DUPFD_CLOEXEC, 0);
}

static void refresh(void *context, edition *e, bool hold)
{
    file_feed *f = context;
    bool recording = atomic_load(&f->recording);
    look_at_file(f, recording);
    if (f->fd < 0 && f->imported_fd < 0) {
        e->live = recording;
        return;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t age_ns = max_u64(ns_of(now), f->modified_wall_ns) - f->modified_wall_ns;
    bool dated_ahead = f->modified_wall_ns > ns_of(now) + GROWING_NS;
    e->live = f->locked || (!f->was_locked && age_ns < GROWING_NS && !dated_ahead);
    if (e->fd < 0 || e->identity != f->identity) {
        if (e->fd >= 0)
            close(e->fd);
        e->fd = open_trace(f);
    } else if (hold && e->live) {
        return;
    }
    e->identity = f->identity;
    e->size = f->size;
    e->quiet_ns = f->locked ? age_ns - age_ns % QUIET_STEP_NS : 0;
    e->version = HASH_OF(e->identity, e->size, e->quiet_ns);
}

feed file_feed_open(file_feed *f, const char *path, bool recording)
{
    struct stat status;
    *f = (file_feed){.path = path, .imported_fd = -1, .fd = -1};
    f->ignored_inode = recording && stat(path, &status) == 0 ? HASH_OF((uint64_t)status.st_dev, status.st_ino) : 0;
    atomic_init(&f->recording, recording);
    return (feed){file_name_in(path), path, refresh, f};
}

void file_feed_close(file_feed *f)
{
    if (f->fd >= 0)
        close(f->fd);
    if (f->imported_fd >= 0)
        close(f->imported_fd);
}
