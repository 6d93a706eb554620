/* Keeps the replay of the trace's locks, memory and spans, in a temporary file with no name. */
#ifndef ZTK_SERVE_REPLAYS_H
#define ZTK_SERVE_REPLAYS_H

#include "query/replay/replayed.h"
#include "serve/readers.h"

typedef struct {
    readers readers;        /* of the newest replay */
    pthread_mutex_t making; /* over all below */
    replay_legend legend;
    edition made; /* with the identity and version of the trace that it is of */
} replays;

void replays_open(replays *r);

/* Replays the trace, unless that edition has been already. The caller holds `making`. */
bool replays_update(replays *r, trace *t, const edition *of, error *e);

/* When the oldest of the holds and waits that are going on at that moment began. 0 if the replay cannot tell, or if it
 * would save little: a lock that is named by an expression may get another name from a replay that starts later. */
uint64_t replays_locks_reach(replays *r, const edition *of, uint64_t time_ns);
void replays_close(replays *r);

#endif
