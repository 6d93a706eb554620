/* The statistics index: a tally of all the events under a node, by track while that is affordable. */
#ifndef ZTK_TRACE_INDEX_STATISTICS_H
#define ZTK_TRACE_INDEX_STATISTICS_H

#include "trace/file.h"
#include "trace/index/tally.h"

/* A tally that is being gathered, in bounded memory. Starts zeroed. */
typedef struct {
    tally tally;
    bool folded;            /* its groups are all 0, rather than tracks */
    bool given_up;          /* it lacks some of the events, and cannot be stored */
    uint32_t rows_measured; /* when its memory last was */
    uint32_t reuses;
} statistics;

/* To be called whenever its tally has grown. */
void statistics_keep_within_bounds(statistics *s);

/* About how many bytes it takes in a file. That follows the number of rows, and hardly that of events. */
uint64_t statistics_cost(const statistics *s);

/* Adds one to the other, and empties it. */
void statistics_move(statistics *into, statistics *from);

/* Returns the offset of its first block. */
uint64_t statistics_write(const statistics *s, block_output *out);

enum { NEEDS_TRACKS = 1 /* as groups; else all are 0 */, NEEDS_RECURSION = 2 /* which format version 1 lacks */ };

/* Adds the rows of those tracks, or of all for NULL. False, with nothing added, if the offset is 0, the blocks are
 * damaged, or they lack what is needed. */
bool statistics_read(trace_file *f, uint64_t offset, const map *tracks, unsigned needs, tally *out);

#endif
