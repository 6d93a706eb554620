/* The selected events, one at a time: in order within each track, or merged by time.
 *
 * A zone that turns out in a later block never to have been ended is nobody's parent. The cursor finds those first, and
 * corrects each event's parent and depth. */
#ifndef ZTK_QUERY_SCAN_CURSOR_H
#define ZTK_QUERY_SCAN_CURSOR_H

#include "query/scan/kinds.h"
#include "trace/trace.h"
#include "trace/walker.h"

typedef VEC(extent) block_list;

/* Adds the selection's blocks, in the order of the file. */
void list_blocks(trace *t, const selection *wanted, block_list *out);

/* For a visitor whose context is a block_list. */
bool add_to_block_list(void *list, const extent *block);

/* Keeps those that pass. */
void filter_blocks(block_list *blocks, bool (*passes)(const void *context, const extent *block), const void *context);

/* By first event, or backwards by last event. */
void sort_blocks(block_list *blocks, bool backwards);

typedef enum {
    CURSOR_BY_TRACK = 0,
    CURSOR_MERGED = 1,    /* it holds the selected events of the blocks that overlap in time */
    CURSOR_NOTES = 2,     /* it reads from the trace's start, since a zone's text may lie far before its end */
    CURSOR_AS_STORED = 4, /* parents and depths are left as the timeline has them */
} cursor_mode;

/* For one zone. A loop that adds text to an outer zone for ever must not make a query grow with it. */
enum { NOTES_LIMIT_BYTES = 64 << 10 };

typedef struct {
    text notes;        /* with CURSOR_NOTES, of the zone that the last event closed; see next_note */
    block_list blocks; /* may be reordered before the first is read, unless notes are wanted */
    walker walker;     /* unless merged: its stack has the zones that are open after the last event */
    uint64_t effort;   /* about how many events it has read; a block counts as a few hundred more */

    trace *trace;
    selection wanted;
    unsigned mode;
    event event;
    uint32_t blocks_passed;
    bool block_unread, in_block, is_copy;
    map skipped, notes_of_tracks;
    struct open_notes *open_notes;
    VEC(struct event_run *) runs; /* a heap, by the time of each one's next event */
} event_cursor;

/* With `overlapping`, zones that begin in the range and close after it are selected too. */
void cursor_open(event_cursor *c, trace *t, const selection *wanted, unsigned mode);
void cursor_close(event_cursor *c);

/* NULL at the end. An event lasts until the next call, or until the trace is read in another way. */
const event *cursor_next(event_cursor *c);

/* The same in two steps, for a cursor that is not merged. A block is read only once an event is asked of it. */
const extent *cursor_next_block(event_cursor *c);
const event *cursor_next_in_block(event_cursor *c);

/* The last event's place in the file, which settles ties. */
static inline uint64_t cursor_place(const event_cursor *c)
{
    return c->blocks.items[c->blocks_passed - 1].offset * BATCH_LIMIT_EVENTS + c->walker.next - 1;
}

/* For a worker of a scan, which reads the blocks itself: a cursor like the other, and its next batch. */
event_cursor cursor_copy(const event_cursor *c);
void cursor_start_batch(event_cursor *c, const batch *b);

/* For walks that cannot afford an event at a time. The depth is that of the zone's own begin. */
bool cursor_zone_is_skipped(const event_cursor *c, uint32_t track, uint32_t depth, uint64_t begin_ns);

/* How many of the walker's first `depth` open zones are left when skipped ones are taken off the top. */
static inline uint32_t cursor_sound_depth(const event_cursor *c, const walker *w, uint32_t depth)
{
    while (c->skipped.count > 0 && depth > 0 &&
           cursor_zone_is_skipped(c, w->batch->track, depth - 1, w->stack[depth].begin_ns))
        depth--;
    return depth;
}

#endif
