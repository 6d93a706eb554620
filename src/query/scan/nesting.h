/* Zones as they nest, a track at a time, with all about each known at its begin: the order that other formats want. */
#ifndef ZTK_QUERY_SCAN_NESTING_H
#define ZTK_QUERY_SCAN_NESTING_H

#include "query/scan/events.h"

typedef struct {
    uint32_t track, site;
    uint32_t depth; /* among those that are told of */
    uint64_t begin_ns, end_ns;
    event_kind ending; /* EVENT_END, EVENT_END_UNFINISHED or EVENT_END_SUSPENSION */
    text notes;        /* only as it opens, and if they were asked for; see notes_of_zone */
} nested_zone;

/* All but `open` may be NULL. */
typedef struct {
    void (*open)(void *context, const nested_zone *zone);
    void (*close)(void *context, const nested_zone *zone);
    void (*track_done)(void *context, uint32_t track); /* for one that had zones */
    void *context;
    bool with_notes;
    bool without_threads, without_gpu;
    bool clipped; /* times are held to the range */
} nesting_listener;

/* The zones that touch the range, but for frames and those with no sound duration. */
void each_zone_nested(trace *t, const selection *range, const nesting_listener *to);

#endif
