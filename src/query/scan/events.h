/* Events one at a time, for the questions that the indexes cannot answer. */
#ifndef ZTK_QUERY_SCAN_EVENTS_H
#define ZTK_QUERY_SCAN_EVENTS_H

#include "trace/trace.h"
#include "trace/walker.h"

#define PAUSE_SUM_KINDS (KIND_BIT(EVENT_SUSPENDED) | KIND_BIT(EVENT_STALLED))
#define NOTE_KINDS \
    (KIND_BIT(EVENT_TEXT) | KIND_BIT(EVENT_VALUE_SIGNED) | KIND_BIT(EVENT_VALUE_UNSIGNED) | \
     KIND_BIT(EVENT_VALUE_REAL) | KIND_BIT(EVENT_LINK) | KIND_BIT(EVENT_LINK_TEXT) | PAUSE_SUM_KINDS | \
     KIND_BIT(EVENT_ZONE_TRACEPOINT))

/* For one zone. A loop that adds text to an outer zone for ever must not make a query grow with it. */
enum { NOTES_LIMIT_BYTES = 64 << 10 };

/* `notes` is empty, unless they were asked for and the event closes a zone. */
typedef void event_handler(void *context, const event *e, text notes);

/* The selected events, in order within each track. With notes, the trace is read from its start, since a zone's text
 * may lie far before its end. With `overlapping`, so are zones that begin in the range and close after it. */
void each_event(trace *t, const selection *wanted, bool with_notes, event_handler *handle, void *context);

/* The selected events in order of time across all tracks. It holds those of the blocks that overlap in time. */
void each_event_in_order(trace *t, const selection *wanted, event_handler *handle, void *context);

/* A zone that turns out in a later block never to have been ended is nobody's parent. The first finds those; the second
 * corrects the parent and the depth of the event that the walker has just given. The two walks above do this. */
void find_skipped_zones(trace *t, const selection *wanted, map *skipped);
void pass_skipped_zones(const map *skipped, const walker *w, event *e);

/* Takes the next text, value, link, tracepoint or time suspended from a zone's notes. Only its kind, site and payload
 * are set. */
bool next_note(scanner *notes, event *note);

void append_note(bytes *notes, event_kind kind, uint32_t site, text payload);

/* Appends a value as a decimal number, exactly. */
void spell_value(bytes *out, const event *note);

static inline bool is_value(const event *note)
{
    return note->kind >= EVENT_VALUE_SIGNED && note->kind <= EVENT_VALUE_REAL;
}

/* Whether the note is a text with a key, which is its site's name, as an import makes of an argument. */
bool is_keyed_text(const catalog *c, const event *note, text *value);

/* Appends a link's id as text. */
void spell_link(bytes *out, const event *note);

/* Two threads' events that are this close may have been stamped in either order. */
enum { SAME_MOMENT_NS = 100 };

#define MESSAGE_KINDS (KIND_BIT(EVENT_MESSAGE) | KIND_BIT(EVENT_MESSAGE_LITERAL) | KIND_BIT(EVENT_SNAPSHOT))

text message_text(const trace *t, const event *message);
const char *severity_name(const site_record *site);

#endif
