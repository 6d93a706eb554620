/* Gathers one track's events into batches. Times given to it must not go back. */
#ifndef ZTK_FORMAT_BUILDER_H
#define ZTK_FORMAT_BUILDER_H

#include "format/stream.h"

#define NOT_IN_BATCH UINT32_MAX
#define NO_KEY UINT64_MAX

/* In an open zone's key: there has been a pause in it, so only ztk_builder_close may close it. */
#define KEY_WAS_PAUSED (UINT64_C(1) << 32)

typedef struct {
    uint64_t begin_ns, child_ns;
    uint32_t index; /* of its begin in the batch, or NOT_IN_BATCH */
    uint32_t site;
    uint64_t key; /* the caller's own, for matching ends to begins; NO_KEY below the outermost zone */
} building_zone;

typedef struct {
    uint64_t ns[PAUSE_KINDS];
} pause_sums;

typedef struct {
    stream *stream;
    batch batch;
    uint64_t last_ns;
    uint64_t flushed_ns; /* the time of the last event that was handed to the stream */
    /* stack[0] is no zone but the parent of the outermost ones; stack[depth] is the innermost. */
    building_zone *stack;
    uint32_t depth, stack_capacity;
    pause_sums *paused; /* for the open zone at each depth; handed down to the parent when a zone closes */
    uint32_t paused_capacity;
} track_builder;

void ztk_builder_init(track_builder *b, stream *s, uint32_t track);

/* Makes room for at least one more event and one more open zone. False, with the stream failed, if it cannot. */
bool ztk_builder_make_room(track_builder *b);

/* The depth must be below DEPTH_LIMIT. */
void ztk_builder_open(track_builder *b, uint32_t site, uint64_t key, uint64_t time_ns);

/* Closes the innermost zone. A skipped one that began in this batch becomes a mark instead, so that the zones which
 * seemed to be inside it are its parent's children. */
void ztk_builder_close(track_builder *b, event_kind how, uint64_t time_ns);

/* Adds the time since the last event as a child of the innermost zone, so that it is no part of that one's self time,
 * and shows on the timeline. Returns the child's site, or SITE_UNKNOWN if there is no room for one. */
uint32_t ztk_builder_pause(track_builder *b, pause_kind kind, uint64_t time_ns);

/* Turns the last finished zone of that site into one that was ended twice, if it is near the end of the batch. */
void ztk_builder_retract(track_builder *b, uint32_t site);

/* The payload is left out for kinds that have none, and is 8 bytes for each number of those that have some. */
void ztk_builder_mark(track_builder *b, uint32_t tag, uint64_t time_ns, text payload);

/* Hands the batch to the stream, and starts the next. */
void ztk_builder_flush(track_builder *b);
void ztk_builder_free(track_builder *b);

#endif
