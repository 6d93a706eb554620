/* Cuts Chrome's trace JSON into its events without parsing them, so that one bad event costs no other, and so that
 * memory does not grow with the file.
 *
 * It takes an array of events, an object with one under "traceEvents", events with no array round them, and any of
 * these one after another. Commas between events may be missing or to spare. */
#ifndef ZTK_CONVERT_IMPORT_JSON_SPLIT_H
#define ZTK_CONVERT_IMPORT_JSON_SPLIT_H

#include "convert/import/text_source.h"

enum { JSON_VALUE_LIMIT_BYTES = 16 << 20 };

typedef enum {
    PIECE_END,
    PIECE_EVENT,
    PIECE_MEMBER,    /* of the outer object, other than its events. It has no value if that was too large */
    PIECE_TOO_LARGE, /* an event */
    PIECE_BROKEN,    /* an event that never closes, before another */
    PIECE_STRAY,     /* something that is no event, where one could be */
} piece_kind;

typedef struct {
    piece_kind kind;
    text key; /* of a member, in its quotes */
    text value;
    bool has_surrogate; /* an escape of half a character, which may lack its other half */
} json_piece;

/* Starts zeroed, but for the source's descriptor. */
typedef struct {
    text_source source;
    bool has_events; /* a place for events was found, though it may be empty */
    bool cut_short;  /* at the end: it ended inside an event, or inside the outer object */
    bool unclosed;   /* at the end: a bare array had no closing bracket, which the format allows */

    bytes buffer, key;
    size_t start, at;
    uint64_t open_arrays, lines_discarded;
    bool in_object, had_bare_event, too_large;
} json_splitter;

/* The first byte that is not a space, or -1. */
int json_split_first(json_splitter *s);

/* Whether the keys of a trace come soon, whatever it starts with. */
bool json_split_sees_events(json_splitter *s);

/* The line, from 1, of a byte of the last piece; for NULL, of its start. */
uint64_t json_split_line(const json_splitter *s, const char *at);

/* What it gives lasts until the next call. */
json_piece json_split_next(json_splitter *s);
void json_split_free(json_splitter *s);

#endif
