#include "serve/feed.h"

#include "format/bytes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Another process's file counts as growing for this long after its last write. */
enum { GROWING_SECONDS = 3 };

static uint64_t identity_of(const struct stat *status)
{
    uint64_t parts[] = {status->st_dev, status->st_ino};
    return ztk_hash((text){(const char *)parts, sizeof parts});
}

static void refresh(void *context, edition *e)
{
    file_feed *f = context;
    /* Read first, so that a recording is never called over with its last write unseen. */
    e->live = atomic_load(&f->recording);
    struct stat status;
    if (stat(f->path, &status) == 0 && S_ISREG(status.st_mode) && identity_of(&status) != f->ignored &&
        (e->fd < 0 || identity_of(&status) != e->identity)) {
        int fd = open(f->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && e->fd >= 0)
            close(e->fd);
        e->fd = fd >= 0 ? fd : e->fd;
    }
    if (e->fd < 0 || fstat(e->fd, &status) != 0)
        return;
    f->ignored = 0;
    e->identity = identity_of(&status);
    e->version = e->identity + (uint64_t)status.st_size;
    e->live |= time(NULL) - status.st_mtime <= GROWING_SECONDS;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

feed file_feed_open(file_feed *f, const char *path, bool recording)
{
    struct stat status;
    f->path = path;
    f->ignored = recording && stat(path, &status) == 0 ? identity_of(&status) : 0;
    atomic_init(&f->recording, recording);
    return (feed){last_part(path), refresh, f};
}

static void keep_as_it_is(void *context, edition *e)
{
    *e = (edition){.fd = *(const int *)context, .identity = 1, .version = 1};
}

feed fixed_feed(int *fd, const char *path)
{
    return (feed){last_part(path), keep_as_it_is, fd};
}
