/* Records that were moved out of a pool to a temporary file, unread, because the pool was nearly full. Copying is ten
 * times as fast as draining, so a program that takes every core for a few seconds does not have to wait.
 *
 * Each round of copying takes all that every thread has written. The drain then reads one round after another, and so
 * meets the threads' records in the same order as if it had kept up. */
#ifndef ZTK_RECORD_SESSION_BACKLOG_H
#define ZTK_RECORD_SESSION_BACKLOG_H

#include "drain/drain.h"

/* Starts zeroed, but for the source. */
typedef struct {
    source *source;
    int fd;
    char *mapping; /* of the whole file, which is a ring; NULL until the first round */
    uint64_t capacity;
    uint64_t written, read; /* places in the ring, counted without wrapping */
    uint64_t pieces;
    copied_piece *oldest, *newest;
    copied_piece *next_round; /* the first piece that the drain may not read yet */
    bool impossible;          /* there is no disk for it, or a round has failed */
} backlog;

/* Copies a round. False if there is no room, and the program has to wait. */
bool backlog_copy_round(backlog *b);

/* To follow each pass over the source: frees what it has read, and lets the next pass read on. */
void backlog_advance(backlog *b);

static inline bool backlog_has_rounds(const backlog *b)
{
    return b->source->read_until_ns != 0;
}

/* Once the source has been finished. */
void backlog_free(backlog *b);

#endif
