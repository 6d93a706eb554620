#include "serve/replays.h"

#include "base/scratch_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void refresh(void *context, edition *e)
{
    const replays *r = context;
    if (e->fd >= 0 && e->fd != r->made.fd)
        close(e->fd);
    *e = r->made;
}

void replays_open(replays *r)
{
    *r = (replays){.made.fd = -1};
    pthread_mutex_init(&r->making, NULL);
    readers_open(&r->readers, (feed){"the replay of locks, memory and spans", refresh, r});
}

/* A rolling history is bounded, and its program may have no folder to write to. */
static int open_temporary(bool rolling)
{
    int fd = rolling ? -1 : scratch_file_open();
    return fd >= 0 ? fd : memfd_create("zonetick-replay", MFD_CLOEXEC);
}

bool replays_update(replays *r, trace *t, const edition *of, error *e)
{
    if (r->made.fd >= 0 && r->made.version == of->version)
        return true;
    if (r->made.identity != of->identity)
        replay_legend_free(&r->legend);
    int fd = open_temporary(of->rolling);
    int code = fd < 0 ? errno : replay_to_trace(t, &r->legend, fd);
    if (code != 0) {
        if (fd >= 0)
            close(fd);
        r->made.version = ~of->version;
        return scratch_file_failed(code, e);
    }
    r->made = (edition){.fd = fd, .identity = of->identity, .version = of->version, .rolling = true};
    readers_refresh(&r->readers);
    return true;
}

void replays_close(replays *r)
{
    readers_close(&r->readers);
    replay_legend_free(&r->legend);
    pthread_mutex_destroy(&r->making);
}
