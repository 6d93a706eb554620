/* Walks a batch, keeping its stack of open zones. */
#ifndef ZTK_TRACE_WALKER_H
#define ZTK_TRACE_WALKER_H

#include "format/batch.h"

typedef struct {
    event_kind kind;
    uint32_t site; /* for an event that closes a zone, that zone's */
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
    size_t numbers_taken; /* in bytes */
    scanner payload;
    open_zone *stack; /* stack[0] is no zone; stack[depth] is the innermost */
    uint32_t depth;
} walker;

void walker_start(walker *w, const batch *b);
bool walker_next(walker *w, event *out);

static inline text walker_take_payload(walker *w, event_kind kind)
{
    if (kind < EVENT_FIRST_SIZED) {
        size_t numbers = kind_numbers(kind) * sizeof(uint64_t);
        w->numbers_taken += numbers;
        return (text){w->batch->numbers.data + w->numbers_taken - numbers, numbers};
    }
    size_t size = (size_t)scan_varint(&w->payload);
    w->payload.at += size;
    return (text){w->payload.at - size, size};
}

typedef void zone_handler(void *context, const finished_zone *zone);
typedef void other_handler(void *context, const event *e);

static inline void ignore_event(void *context, const event *e)
{
    (void)context, (void)e;
}

/* Without texts, payloads are passed over only when a later one is needed, since each size depends on the one before.
 */
static inline __attribute__((always_inline)) void
walker_run_either_way(walker *w, zone_handler *take_zone, other_handler *take_other, void *context, bool with_texts)
{
    size_t texts_behind = 0;
    const batch *b = w->batch;
    const uint32_t *tags = b->tags;
    const uint64_t *times_ns = b->times_ns;
    open_zone *top = w->stack + w->depth;
    uint32_t depth = w->depth;
    for (size_t i = w->next, count = b->count; i < count; i++) {
        uint32_t tag = tags[i];
        if (tag == EVENT_END) {
            uint64_t duration_ns = times_ns[i] - top->begin_ns;
            top[-1].child_ns += duration_ns;
            take_zone(context,
                      &(finished_zone){times_ns[i], duration_ns, duration_ns - top->child_ns, top->site, --depth});
            top--;
        } else if (LIKELY(tag_kind(tag) == EVENT_BEGIN)) {
            *++top = (open_zone){times_ns[i], 0, tag_site(tag)};
            depth++;
        } else if (tag_kind(tag) == EVENT_PLOT) {
            take_other(context, &(event){EVENT_PLOT, tag_site(tag), b->track, depth, top->site, times_ns[i], 0, 0,
                                         walker_take_payload(w, EVENT_PLOT)});
        } else if (!with_texts && tag_kind(tag) == EVENT_TEXT) {
            texts_behind++;
            take_other(context,
                       &(event){EVENT_TEXT, tag_site(tag), b->track, depth, top->site, times_ns[i], 0, 0, {0}});
        } else if (!with_texts && tag_kind(tag) == EVENT_MESSAGE) {
            texts_behind++;
            take_other(context,
                       &(event){EVENT_MESSAGE, tag_site(tag), b->track, depth, top->site, times_ns[i], 0, 0, {0}});
        } else if (!with_texts && tag_kind(tag) == EVENT_TRACEPOINT) {
            texts_behind++;
            take_other(context,
                       &(event){EVENT_TRACEPOINT, tag_site(tag), b->track, depth, top->site, times_ns[i], 0, 0, {0}});
        } else if (tag_kind(tag) >= EVENT_FIRST_NUMBER) {
            for (; texts_behind > 0 && tag_kind(tag) >= EVENT_FIRST_SIZED; texts_behind--)
                walker_take_payload(w, EVENT_TEXT);
            take_other(context, &(event){tag_kind(tag), tag_site(tag), b->track, depth, top->site, times_ns[i], 0, 0,
                                         walker_take_payload(w, tag_kind(tag))});
        } else {
            event e;
            w->next = (uint32_t)i;
            w->depth = depth;
            walker_next(w, &e);
            depth = w->depth;
            top = w->stack + depth;
            take_other(context, &e);
        }
    }
    w->next = b->count;
    w->depth = depth;
}

/* Walks the rest of the batch, faster than walker_next: finished zones go to one handler, and all other events but
 * begins to the other. It is in line so that the handlers can be. */
#define walker_run(w, take_zone, take_other, ...) walker_run_either_way(w, take_zone, take_other, __VA_ARGS__, true)

/* The same, but a zone's text, a message and a lone tracepoint come with no payload. */
#define walker_run_without_texts(w, take_zone, take_other, ...) \
    walker_run_either_way(w, take_zone, take_other, __VA_ARGS__, false)

enum { ZONE_RUN_LIMIT = 256 };

typedef void zone_run_handler(void *context, const finished_zone *zones, size_t count);

/* Whether the batch is nearly all zones, in an order that the processor would not foresee. */
bool batch_suits_bulk(const batch *b);

/* Walks on as far as the next event that is no plain begin or end, or for ZONE_RUN_LIMIT events, with no branch that
 * tells a begin from an end. Returns how many zones finished. */
size_t walker_take_zones(walker *w, finished_zone out[ZONE_RUN_LIMIT]);

/* Walks on as far as the next event that is no plain begin or end. */
void walker_pass_zones(walker *w);

/* As walker_run_without_texts. Where that is faster, zones go to a third handler instead, in runs. */
static inline __attribute__((always_inline)) void walker_run_in_bulk(walker *w, zone_run_handler *take_zones,
                                                                     zone_handler *take_zone, other_handler *take_other,
                                                                     void *context)
{
    if (!batch_suits_bulk(w->batch)) {
        walker_run_without_texts(w, take_zone, take_other, context);
        return;
    }
    while (w->next < w->batch->count) {
        finished_zone zones[ZONE_RUN_LIMIT];
        take_zones(context, zones, walker_take_zones(w, zones));
        for (event e; w->next < w->batch->count && tag_kind(w->batch->tags[w->next]) > EVENT_BEGIN;) {
            walker_next(w, &e);
            take_other(context, &e);
        }
    }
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

/* When the gap that an EVENT_LOST ends began. */
static inline uint64_t loss_begins_ns(const event *loss)
{
    return loss->time_ns - min_u64(loss->time_ns, event_word(loss, 1));
}

#endif
