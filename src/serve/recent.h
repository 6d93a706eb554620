/* A feed of the newest events that a listening program has sent. */
#ifndef ZTK_SERVE_RECENT_H
#define ZTK_SERVE_RECENT_H

#include "serve/feed.h"

typedef struct recent recent;

recent *recent_open(uint64_t keep_bytes);
feed recent_feed(recent *r, const char *name);

/* Takes over a socket from `dial`, and reads it on a thread of its own until the trace ends. */
bool recent_follow(recent *r, int socket, error *e);

/* Only for one that follows nothing. */
void recent_free(recent *r);

#endif
