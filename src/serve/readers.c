#include "serve/readers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_idle(readers *r)
{
    while (r->idle.count > 0)
        trace_close(r->idle.items[--r->idle.count]);
}

void readers_open(readers *r, feed from)
{
    *r = (readers){.feed = from, .current.fd = -1};
    pthread_mutex_init(&r->lock, NULL);
    pthread_mutex_init(&r->opening, NULL);
    readers_refresh(r, false);
}

edition readers_refresh(readers *r, bool hold)
{
    pthread_mutex_lock(&r->lock);
    uint64_t before = r->current.version;
    r->feed.refresh(r->feed.context, &r->current, hold);
    if (r->current.version != before)
        close_idle(r);
    edition now = r->current;
    pthread_mutex_unlock(&r->lock);
    return now;
}

static trace *open_edition(readers *r, int fd, const edition *of, error *e)
{
    if (of->rolling)
        return trace_open_descriptor(fd, r->feed.name, e);
    pthread_mutex_lock(&r->opening);
    struct stat status;
    if (of->identity != r->marked_identity || fstat(fd, &status) != 0 || (uint64_t)status.st_size < r->marked_size) {
        map_free(&r->bookmark.open_blocks);
        r->bookmark.last_block = 0;
    }
    r->bookmark.quiet_ns = of->quiet_ns;
    r->bookmark.quiet_size = of->size;
    trace *t = trace_open_again(fd, r->feed.name, &r->bookmark, e);
    r->marked_identity = of->identity;
    r->marked_size = t ? t->file.size : UINT64_MAX;
    pthread_mutex_unlock(&r->opening);
    return t;
}

trace *readers_borrow(readers *r, edition *of, error *e)
{
    pthread_mutex_lock(&r->lock);
    *of = r->current;
    trace *t = r->idle.count > 0 ? r->idle.items[--r->idle.count] : NULL;
    int fd = !t && of->fd >= 0 ? fcntl(of->fd, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&r->lock);
    if (!t && fd < 0)
        fail(e, "nothing has been recorded to %s", r->feed.name);
    return fd >= 0 ? open_edition(r, fd, of, e) : t;
}

void readers_return(readers *r, trace *t, const edition *of)
{
    pthread_mutex_lock(&r->lock);
    bool current = of->version == r->current.version;
    if (current)
        *vec_add(&r->idle) = t;
    pthread_mutex_unlock(&r->lock);
    if (!current)
        trace_close(t);
}

void readers_close(readers *r)
{
    close_idle(r);
    vec_free(&r->idle);
    if (r->current.fd >= 0)
        close(r->current.fd);
    map_free(&r->bookmark.open_blocks);
    pthread_mutex_destroy(&r->opening);
    pthread_mutex_destroy(&r->lock);
}
