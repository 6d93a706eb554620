/* Lends each request an open trace of its own, since one trace serves one thread. */
#ifndef ZTK_SERVE_READERS_H
#define ZTK_SERVE_READERS_H

#include "serve/feed.h"
#include "trace/trace.h"

#include <pthread.h>

typedef struct {
    feed feed;
    pthread_mutex_t lock;
    edition current;
    VEC(trace *) idle; /* all of the current edition */

    pthread_mutex_t opening; /* over the bookmark, and what it is of */
    trace_bookmark bookmark;
    uint64_t marked_identity, marked_size;
} readers;

void readers_open(readers *r, feed from);

/* Asks the feed for its newest edition. Until then, requests go on being answered from the last. `hold` is the feed's.
 */
edition readers_refresh(readers *r, bool hold);

/* NULL if there is no trace yet, or it cannot be read. */
trace *readers_borrow(readers *r, edition *of, error *e);
void readers_return(readers *r, trace *t, const edition *of);
void readers_close(readers *r);

#endif
