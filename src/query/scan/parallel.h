/* A scan of blocks on all cores. Each worker adds up a part of its own, and the parts are merged one at a time.
 *
 * Which worker gets which block is left to chance, so a merge must give the same result in any order. */
#ifndef ZTK_QUERY_SCAN_PARALLEL_H
#define ZTK_QUERY_SCAN_PARALLEL_H

#include "query/scan/cursor.h"

typedef enum {
    SCAN_ANY_ORDER,
    SCAN_BY_TRACK, /* one worker gets all of a track's blocks, in order, and merges after the last */
    SCAN_IN_ORDER, /* one worker gets all, as they are listed */
} scan_order;

typedef enum { SCAN_GO_ON, SCAN_MERGE /* the part has grown large */, SCAN_STOP /* all workers */ } scan_verdict;

typedef struct {
    trace *reader;
    void *context;   /* shared: it may change only in a merge or in scan_locked */
    void *part;      /* starts zeroed */
    walker walker;   /* started on the batch */
    bool track_done; /* in a merge by track: no more of that track will come */
    struct scan_state *scan;
} scan_worker;

/* Only `batch` and `merge` are always needed. */
typedef struct {
    void (*begin)(scan_worker *w);
    scan_verdict (*batch)(scan_worker *w, const batch *b);
    scan_verdict (*node)(scan_worker *w, const extent *whole); /* for nodes of the index in the list */
    void (*merge)(scan_worker *w);                             /* adds the part to the context, and empties it */
    void (*end)(scan_worker *w);                               /* frees what merging leaves */
    void *context;
    size_t part_size;
    scan_order order;
} scan_steps;

/* There is always a worker, even for an empty list, which it may reorder. False if it was stopped or cancelled. */
bool scan_blocks(trace *t, block_list *blocks, const scan_steps *steps);
bool scan_selection(trace *t, const selection *wanted, const scan_steps *steps);

/* Makes the call while no other worker merges or makes one. */
void scan_locked(scan_worker *w, void (*call)(void *argument), void *argument);

#endif
