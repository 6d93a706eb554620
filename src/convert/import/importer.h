/* What the parts of an import share.
 *
 * Reading turns each event into a record. Begins and ends are sorted by thread and paired into zones; then all records
 * are sorted by time, and played onto tracks. */
#ifndef ZTK_CONVERT_IMPORT_IMPORTER_H
#define ZTK_CONVERT_IMPORT_IMPORTER_H

#include "base/sorter.h"
#include "convert/import/chrome_event.h"
#include "convert/import/import.h"
#include "convert/import/json_split.h"
#include "format/builder.h"

/* What the file calls time 0, so that a trace, which has no negative times, can hold those that it has. */
#define FILE_ZERO_NS (UINT64_C(1) << 60)
#define NEVER_NS (UINT64_MAX - 1)

typedef enum {
    RECORD_ZONE,        /* its notes, as next_note takes them; a link among them holds a flow's record */
    RECORD_BEGIN,       /* the same */
    RECORD_END,         /* the same */
    RECORD_MARK,        /* an event's payload; its site is a whole tag */
    RECORD_POINT,       /* a double; its site is a series */
    RECORD_SPAN_BEGIN,  /* an id_record, and notes */
    RECORD_SPAN_END,    /* the same */
    RECORD_FLOW_START,  /* an id_record, and notes for its zone, of which the first is its link */
    RECORD_FLOW_STEP,   /* the same */
    RECORD_FLOW_FINISH, /* the same */
} record_kind;

enum {
    RECORD_AFTER_CHILDREN = 1, /* a zone that comes after those inside it, which settles which of two equals is which */
    RECORD_BINDS_NEXT = 2,     /* a flow that belongs to the next zone, and not to the one round it */
    RECORD_MAY_REPEAT = 4,     /* a flow that may finish many times */
    RECORD_OWN_LABEL = 8,      /* a flow of our own export, whose link is unique as it is */
};

typedef struct {
    uint16_t kind, flags;
    uint32_t thread, site;
    uint32_t name; /* a hash; 0 for none */
    uint32_t run;  /* of a begin or an end: how often its thread's of that kind had gone back in time by then */
    uint32_t pair; /* of a begin or an end: the number of the begin, in the order of the file */
} record_head;

typedef struct {
    record_head head;
    text body;
} record;

typedef struct {
    uint64_t key;    /* a hash of all that tells one id from another */
    uint64_t number; /* the id, if it is one */
} id_record;

typedef struct {
    track_builder builder; /* a zone's key is its end */
    bool in_use;           /* it is among the importer's */
} lane;

typedef struct {
    text id, name, labels;
    bytes info;
    double sort_index;
    uint32_t number; /* in the trace, or 0 while it has no events */
} imported_process;

typedef struct {
    uint64_t begin_ns, latest_ns; /* and the last end inside it */
    uint32_t name, pair;
} written_begin;

typedef struct {
    uint32_t process;
    text id, name;
    double sort_index;

    /* As the file is read. */
    uint64_t last_half_ns, last_async_ns, last_begin_ns, last_end_ns;
    uint32_t run, async_run, begins;
    VEC(written_begin) written; /* those that are open in the order of the file */
    bool order_unsound;
    int64_t children_first; /* how many more of its zones came after one inside them than before */

    uint32_t last_held; /* for import_order.c; it may be of an earlier window */
    VEC(lane *) lanes;  /* the first is the thread itself */
    bytes waiting;      /* the notes of the flows that belong to its next zone */
} imported_thread;

typedef struct {
    uint32_t counter, process, site;
    text key;
} imported_series;

typedef struct {
    text name;
    uint32_t first_series;
    bool many_keys, many_processes, is_ours;
} imported_counter;

typedef struct {
    const import_options *options;
    import_report *report;
    stream stream;
    sorter *halves, *records;
    bytes scratch, body, encoded;

    intern_table process_ids, thread_ids, counter_ids, series_ids;
    VEC(imported_process) processes;
    VEC(imported_thread) threads;
    VEC(imported_counter) counters;
    VEC(imported_series) series;
    arena texts;
    size_t text_bytes;
    bytes info; /* of the whole file */

    bool has_base;
    int64_t base_us; /* taken from every time, if they are too large otherwise */
    uint64_t first_ns, last_ns;
    uint64_t step_ns;    /* the last digit that any of its times has */
    uint64_t origin;     /* a hash of its events */
    uint64_t wall_ns;    /* of the file's time 0, if it says */
    bool is_ours;        /* an export of ours, whose time 0 is kept */
    bool was_incomplete; /* as such an export says */

    VEC(lane *) lanes_in_use;
    uint64_t written_open, open_zones, held_events, held_bytes, waiting_bytes;
    map spans, span_ids, flows, flow_labels;
    uint64_t open_spans, open_flows, made_up_ids, flow_count;
    bool forgot_spans;
    bytes early_ends; /* of spans: those of one moment that matched nothing, and may yet match a begin of it */
    uint64_t early_ns;
} importer;

static inline void count_change(importer *im, import_change change)
{
    im->report->changes[change]++;
}

static inline imported_thread *thread_at(const importer *im, uint32_t thread)
{
    return &im->threads.items[thread - 1];
}

void tell_progress(const importer *im, import_stage stage, uint64_t done, uint64_t total);

/* ---- import_names.c: these give 0 past a limit ---- */

uint32_t process_of(importer *im, const chrome_event *e);
uint32_t thread_of(importer *im, const chrome_event *e);
uint32_t series_of(importer *im, uint32_t process, text counter, text key, bool is_ours);
uint32_t site_of(importer *im, const site_record *site);

/* Only once the whole file has been read. */
uint32_t site_of_series(importer *im, uint32_t series);

void take_metadata(importer *im, const chrome_event *e);
void take_file_metadata(importer *im, text arguments);
void describe_tracks(importer *im);
void free_names(importer *im);

/* ---- import_events.c ---- */

void take_event(importer *im, const chrome_event *e);
void add_record(importer *im, uint64_t time_ns, uint64_t end_ns, record_head head, text body);

/* What it gives lasts until the next call. */
text encode_record(importer *im, record_head head, text body);
record record_of(text encoded);

/* ---- import_pairs.c ---- */

void add_half(importer *im, uint64_t time_ns, record_head head, text notes);
void pair_halves(importer *im);

/* ---- import_order.c ---- */

/* A producer that rounds each time and duration can be out by its last digit. Where that digit is a large part of the
 * zone, there is no telling a rounding error from zones that cross. */
bool is_rounding_error(const importer *im, uint64_t error_ns, uint64_t duration_ns);

/* The key is as add_record made it. */
typedef void record_handler(importer *im, sort_key key, const record *r);
void each_record_in_order(importer *im, record_handler *handle);

/* ---- import_tracks.c ---- */

void play_records(importer *im);

/* Puts an event on the thread's own lane. */
void put_mark(importer *im, uint32_t thread, uint32_t tag, uint64_t time_ns, text payload);
void free_tracks(importer *im);

/* ---- import_ids.c ---- */

void play_span(importer *im, uint64_t time_ns, const record *r);

/* Replaces the notes with those that the zone of this step is to carry: its link, and its arguments. */
void follow_flow(importer *im, uint64_t time_ns, const record *r, bytes *notes);

/* Counts the spans and flows that are still open, and forgets them. */
void end_ids(importer *im);

#endif
