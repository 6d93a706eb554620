/* The newest events of a recording, as packed blocks, within a fixed number of bytes.
 *
 * Most of the room goes to the newest blocks of all. The rest spares the last moments of each track, so that a chatty
 * thread cannot push a quiet one out. The last block of a thread that is inside a zone stays however old it is. */
#ifndef ZTK_RECORD_HISTORY_H
#define ZTK_RECORD_HISTORY_H

#include "base/vec.h"
#include "trace/writer.h"

typedef struct history history;

/* All that a history held at one moment. It shares the blocks, and may be written and freed by another thread. */
typedef struct snapshot snapshot;

history *history_open(uint64_t keep_bytes);
void history_add_metadata(history *h, text records);
void history_add_batch(history *h, const batch *b, bool leaves_zones_open);
void history_end_track(history *h, uint32_t track);
uint64_t history_bytes(const history *h);
void history_free(history *h);

snapshot *snapshot_take(const history *h, const char *note);

/* Returns the errno value of a failed write, or 0. */
int snapshot_write(const snapshot *s, trace_writer *out);
void snapshot_free(snapshot *s);

#endif
