/* The newest events of a recording, as packed blocks, within a fixed number of bytes.
 *
 * Most of the room goes to the newest blocks of all. The rest spares the last moments of each track, so that a chatty
 * thread cannot push a quiet one out. The last block of a thread that is inside a zone stays however old it is. */
#ifndef ZTK_RECORD_FLIGHT_HISTORY_H
#define ZTK_RECORD_FLIGHT_HISTORY_H

#include "record/flight/kept_sites.h"
#include "record/flight/snapshot.h"

typedef struct history history;

history *history_open(uint64_t keep_bytes);
void history_add_metadata(history *h, text records);
void history_add_batch(history *h, const batch *b, bool leaves_zones_open);

/* Lets go of the oldest blocks, until the rest fit. */
void history_make_room(history *h);
void history_end_track(history *h, uint32_t track);
uint64_t history_bytes(const history *h);
kept_sites *history_sites(history *h);
void history_free(history *h);

snapshot *snapshot_take(history *h);

#endif
