/* Where a server gets its trace, which may grow or be replaced. */
#ifndef ZTK_SERVE_FEED_H
#define ZTK_SERVE_FEED_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

/* The trace as it stands at one moment. */
typedef struct {
    int fd;            /* -1 while there is no trace yet */
    uint64_t identity; /* changes when it is another trace altogether */
    uint64_t version;  /* changes with its content */
    uint64_t size;
    uint64_t quiet_ns; /* for how long it has been recorded with nothing written */
    bool live;         /* more is on its way */
    bool rolling;      /* each edition is a whole trace, of the newest events alone */
} edition;

typedef struct {
    const char *name;
    const char *path; /* NULL if the trace is in no file */
    /* Brings the edition up to date, and closes any descriptor that it replaces. With `hold` it leaves it as it is,
     * while it is live and of the same trace. One thread calls it at a time. */
    void (*refresh)(void *context, edition *e, bool hold);
    void *context;
} feed;

typedef struct {
    const char *path;
    atomic_bool recording; /* this process is writing it */
    /* May be set. For a file in another format it gives the descriptor of a trace, or -1. */
    int (*import)(const char *path);
    int imported_fd; /* may be set, to what that would give at first; the feed takes it over */

    int fd;
    uint64_t inode, ignored_inode; /* the second is of a file that a recording is about to replace */
    uint64_t identity, size, modified_wall_ns;
    uint64_t fingerprint;    /* of its first `size` bytes */
    bool locked, was_locked; /* as a file is by whatever records to it */
    bool foreign;            /* it is in another format */
} file_feed;

/* With `recording`, a file that is there already is passed over. */
feed file_feed_open(file_feed *f, const char *path, bool recording);
void file_feed_close(file_feed *f);

#endif
