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
    bool live;         /* more is on its way */
    bool rolling;      /* each edition is a whole trace, of the newest events alone */
} edition;

typedef struct {
    const char *name;
    /* Brings the edition up to date, and closes any descriptor that it replaces. One thread calls it at a time. */
    void (*refresh)(void *context, edition *e);
    void *context;
} feed;

typedef struct {
    const char *path;
    uint64_t ignored;      /* the identity of a file that a recording is about to replace */
    atomic_bool recording; /* this process is writing it */
} file_feed;

/* With `recording`, a file that is there already is passed over. */
feed file_feed_open(file_feed *f, const char *path, bool recording);

/* A trace that will never change, such as an imported one. It takes the descriptor over, once a server has it. */
feed fixed_feed(int *fd, const char *path);

#endif
