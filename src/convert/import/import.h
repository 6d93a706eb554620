/* Chrome's trace JSON, as a trace. It is read once, from start to end, and sorted by way of scratch files, so memory
 * does not grow with it. docs/import.md says what becomes of each kind of event. */
#ifndef ZTK_CONVERT_IMPORT_IMPORT_H
#define ZTK_CONVERT_IMPORT_IMPORT_H

#include "trace/trace.h"
#include "trace/writer.h"

/* All that an import does besides copy. */
typedef enum {
    REPAIR_UNCLOSED,
    REPAIR_CUT_SHORT,
    REPAIR_JSON,
    REPAIR_ORDER,
    REPAIR_LANE,
    REPAIR_ROUNDING,
    REPAIR_NO_END,
    REPAIR_NO_DURATION,
    REPAIR_END_NAME,
    REPAIR_NO_NAME,
    REPAIR_SPAN_NO_END,
    REPAIR_FLOW_NO_START,
    REPAIR_FLOW_NO_FINISH,
    REPAIR_TEXT_CUT,
    REPAIR_TOO_MANY_NAMES,

    /* These could have been zones, and count as lost events. */
    SKIP_UNREADABLE,
    SKIP_TOO_LARGE,
    SKIP_NO_TIME,
    SKIP_LIMIT,

    SKIP_STRAY,
    SKIP_NO_BEGIN,
    SKIP_SPAN_NO_BEGIN,
    SKIP_FLOW_NO_ZONE,
    SKIP_NO_NUMBER,
    SKIP_SAMPLE,
    SKIP_OBJECT,
    SKIP_MEMORY_DUMP,
    SKIP_PHASE,
    SKIP_SECTION,

    /* Parts of events that are otherwise kept. */
    OMIT_THREAD_TIME,
    OMIT_COLOR,
    OMIT_STACK,
    OMIT_SCOPE,
    IMPORT_CHANGE_COUNT
} import_change;

typedef struct {
    const char *key;
    const char *what; /* follows a count and a colon */
} import_change_name;

extern const import_change_name import_change_names[IMPORT_CHANGE_COUNT];

typedef enum { ACTION_REPAIRED, ACTION_SKIPPED, ACTION_OMITTED, IMPORT_ACTION_COUNT } import_action;

extern const char *const import_action_names[IMPORT_ACTION_COUNT];

static inline import_action action_of(import_change change)
{
    return change >= OMIT_THREAD_TIME ? ACTION_OMITTED : change >= SKIP_UNREADABLE ? ACTION_SKIPPED : ACTION_REPAIRED;
}

typedef struct {
    uint64_t events; /* that the file holds, usable or not */
    uint64_t changes[IMPORT_CHANGE_COUNT];
    char first_unreadable[120]; /* where that event is and what is wrong with it, as a clause; or empty */
    bool imported, complete;
    int write_error; /* the errno value, if it was writing the trace that failed */
} import_report;

typedef enum { STAGE_READING, STAGE_PAIRING, STAGE_WRITING } import_stage;

typedef struct {
    /* May be NULL. Bytes while reading, and events after; `total` is 0 for a pipe. */
    void (*progress)(void *context, import_stage stage, uint64_t done, uint64_t total);
    void *context;
    size_t sort_bytes; /* the memory of each of the two sorts; 0 for the usual */
} import_options;

/* Ends the trace. The descriptor stays the caller's, and may be a pipe; `name` is for messages. */
bool import_chrome(int fd, const char *name, const import_options *options, trace_writer *out, import_report *report,
                   error *e);

/* Whether the file is compressed, or looks like JSON. */
bool needs_import(const char *path);

/* Opens a trace, or else imports the file into a scratch file and opens that. */
trace *open_any_trace(const char *path, const import_options *options, import_report *report, error *e);

#endif
