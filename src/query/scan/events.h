/* Events one at a time, for the questions that the indexes cannot answer. */
#ifndef ZTK_QUERY_SCAN_EVENTS_H
#define ZTK_QUERY_SCAN_EVENTS_H

#include "query/scan/cursor.h"

/* `notes` is empty, unless they were asked for and the event closes a zone. */
typedef void event_handler(void *context, const event *e, text notes);

/* All that a cursor gives: by track, or merged. */
void each_event(trace *t, const selection *wanted, bool with_notes, event_handler *handle, void *context);
void each_event_in_order(trace *t, const selection *wanted, event_handler *handle, void *context);

/* The zones that began before the range ended and have no end in it, each as unfinished at its end. With `for_good`,
 * only those that have none later either. */
void each_open_zone(trace *t, const selection *range, bool for_good, event_handler *handle, void *context);

/* Takes the next text, value, link, tracepoint or time suspended from a zone's notes. Only its kind, site and payload
 * are set. */
bool next_note(scanner *notes, event *note);

void append_note(bytes *notes, event_kind kind, uint32_t site, text payload);

/* The same, up to NOTES_LIMIT_BYTES of the notes that begin at `start`; the last then says that they were cut. */
void keep_note(bytes *notes, size_t start, const event *note);

/* Appends a value as a decimal number, exactly. */
void format_value(bytes *out, const event *note);

static inline bool is_value(const event *note)
{
    return note->kind >= EVENT_VALUE_SIGNED && note->kind <= EVENT_VALUE_REAL;
}

/* Whether the note is a text with a key, which is its site's name, as an import makes of an argument. */
bool is_keyed_text(const catalog *c, const event *note, text *value);

/* Appends a link's id as text. */
void format_link(bytes *out, const event *note);

/* Two threads' events that are this close may have been stamped in either order. */
enum { SAME_MOMENT_NS = 100 };

text message_text(const trace *t, const event *message);
const char *severity_name(const site_record *site);

#endif
