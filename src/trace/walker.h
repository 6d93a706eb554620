/* Walks a batch, keeping its stack of open zones. */
#ifndef ZTK_TRACE_WALKER_H
#define ZTK_TRACE_WALKER_H

#include "format/batch.h"

typedef struct {
    event_kind kind;
    uint32_t site;   /* for an event that closes a zone, that zone's */
    uint32_t track;
    uint32_t depth;  /* how many zones enclose it; a zone does not enclose its own begin and end */
    uint32_t parent; /* the site of the innermost of them */
    uint64_t time_ns;
    uint64_t begin_ns, self_ns; /* of the zone that it closes */
    text payload;
} event;

typedef struct {
    uint64_t end_ns, duration_ns, self_ns;
    uint32_t site, depth;
} finished_zone;

/* Starts zeroed, and can be started again and again. */
typedef struct {
    const batch *batch;
    uint32_t next;
    scanner payload;
    open_zone *stack; /* stack[0] is no zone; stack[depth] is the innermost */
    uint32_t depth;
} walker;

void walker_start(walker *w, const batch *b);
bool walker_next(walker *w, event *out);

/* The quick way through plain begins and ends: stops at any other event, or after ZONES_AT_ONCE of them. */
enum { ZONES_AT_ONCE = 256 };
size_t walker_take_zones(walker *w, finished_zone out[ZONES_AT_ONCE]);

static inline bool walker_at_plain_zone(const walker *w)
{
    return w->next < w->batch->count && !(w->batch->tags[w->next] & 0xFE);
}

/* Makes `out` open with the zones that the walker has open, and hold no events yet. */
void walker_begin_batch(const walker *w, batch *out);

/* Makes `out` the batch that follows the walker's, and closes those zones as unfinished. */
void walker_close_zones(const walker *w, uint64_t time_ns, batch *out);

void walker_free(walker *w);

/* The u64 at that place in the payload, or 0 if the payload is too short. */
static inline uint64_t event_word(const event *e, size_t index)
{
    return e->payload.size >= 8 * (index + 1) ? load_u64(e->payload.data + 8 * index) : 0;
}

#endif
