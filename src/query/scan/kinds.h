/* What each kind of event is to a reader: its family, its name and its fields. format/event.h has the numbers. */
#ifndef ZTK_QUERY_SCAN_KINDS_H
#define ZTK_QUERY_SCAN_KINDS_H

#include "format/heap.h"

#include <zonetick/detail/trace_types.h>

/* The families that queries select by. */
#define PAUSE_SUM_KINDS (KIND_BIT(EVENT_SUSPENDED) | KIND_BIT(EVENT_STALLED))
#define LINK_KINDS (KIND_BIT(EVENT_LINK) | KIND_BIT(EVENT_LINK_TEXT))
#define NOTE_KINDS \
    (KIND_BIT(EVENT_TEXT) | KIND_BIT(EVENT_VALUE_SIGNED) | KIND_BIT(EVENT_VALUE_UNSIGNED) | \
     KIND_BIT(EVENT_VALUE_REAL) | LINK_KINDS | PAUSE_SUM_KINDS | KIND_BIT(EVENT_ZONE_TRACEPOINT))
#define MESSAGE_KINDS (KIND_BIT(EVENT_MESSAGE) | KIND_BIT(EVENT_MESSAGE_LITERAL) | KIND_BIT(EVENT_SNAPSHOT))
#define TRACEPOINT_KINDS (KIND_BIT(EVENT_TRACEPOINT) | KIND_BIT(EVENT_ZONE_TRACEPOINT))
#define SPAN_KINDS (KIND_BIT(EVENT_SPAN_BEGIN) | KIND_BIT(EVENT_SPAN_END))
#define LOCK_KINDS (KIND_BIT(EVENT_LOCK_MARK + 1) - KIND_BIT(EVENT_LOCK_WAIT))
#define FLAWED_KINDS \
    (KIND_BIT(EVENT_END_TWICE) | KIND_BIT(EVENT_END_SKIPPED) | KIND_BIT(EVENT_END_LOST) | \
     KIND_BIT(EVENT_END_UNRELIABLE) | KIND_BIT(EVENT_SKIPPED_ZONE))

enum { KIND_FIELD_LIMIT = 3 };

typedef struct {
    const char *name;                   /* in exports; NULL for a kind that they give by its number and its bytes */
    uint32_t public_kinds;              /* the ztk_event_kinds that it may be; which of several depends on its site */
    const char *step;                   /* of a lock or a block of memory, as <zonetick/trace.h> words it; else NULL */
    ztk_field fields[KIND_FIELD_LIMIT]; /* numbers are taken from the payload in turn, and a text is the rest of it */
} kind_description;

/* All its members are 0 for a kind that this version does not know. */
const kind_description *describe_kind(event_kind kind);

#endif
