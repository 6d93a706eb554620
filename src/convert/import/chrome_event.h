/* One event of Chrome's trace JSON, parsed. Numbers stay as they were spelt, so that none loses a digit. */
#ifndef ZTK_CONVERT_IMPORT_CHROME_EVENT_H
#define ZTK_CONVERT_IMPORT_CHROME_EVENT_H

#include "base/vec.h"

typedef enum {
    FIELD_PHASE,
    FIELD_NAME,
    FIELD_CATEGORY,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_PID,
    FIELD_TID,
    FIELD_ID,
    FIELD_SCOPE,
    FIELD_BINDING_POINT,
    FIELD_BIND_ID,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    FIELD_INSTANT_SCOPE,
    FIELD_FILE, /* these two are written by Rust's tracing-chrome */
    FIELD_LINE,
    FIELD_LOCAL_ID, /* these two are the members of id2 */
    FIELD_GLOBAL_ID,
    FIELD_COUNT
} chrome_field;

/* Longer texts are cut, and end in [cut]. */
enum { FIELD_LIMIT_BYTES = 16 << 10, ARGUMENTS_LIMIT_BYTES = 48 << 10 };

/* Members of which only the presence is noted. */
enum { HAS_THREAD_TIME = 1, HAS_COLOR = 2, HAS_STACK = 4 };

typedef struct {
    text fields[FIELD_COUNT]; /* each ends in a NUL; one that is absent or null has no data */
    text arguments;           /* for next_argument */
    unsigned extras;
    bool mended, cut;
} chrome_event;

/* The keys of nested objects are joined by dots. An array is its JSON. */
typedef struct {
    text key, value;
    bool is_number;
} chrome_argument;

/* Whether it is among the keys by which our own export tells a zone's source. */
static inline bool is_source_key(text key)
{
    return text_equal(key, text_of("source")) ||
           text_equal((text){key.data, (size_t)min_u64(key.size, strlen("source."))}, text_of("source."));
}

typedef struct chrome_parser chrome_parser;

chrome_parser *chrome_parser_new(void);
void chrome_parser_free(chrome_parser *p);

/* The event lasts until the next call. False if it is not JSON, and cannot be mended. */
bool chrome_parse(chrome_parser *p, text object, bool has_surrogate, chrome_event *out);

bool next_argument(scanner *arguments, chrome_argument *out);

#endif
