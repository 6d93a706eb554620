/* An open trace. Only its metadata and the roots of its index are in memory; events are read as they are visited.
 *
 * Damage never stops a visit. What is sound is visited, by a plain scan where the index is not, and the rest is noted.
 * Times here are the file's own; subtract start_ns for those that people see.
 *
 * What opening finds never changes. Each thread reads it through a `trace` of its own, a *reader*, which has the
 * scratch space, the window on the file, the damage that was met and the means to cancel. */
#ifndef ZTK_TRACE_TRACE_H
#define ZTK_TRACE_TRACE_H

#include "trace/catalog.h"
#include "trace/file.h"

/* Asked before each block of events is read. Once it says so, none is, and what is being worked out is worthless. */
typedef struct {
    bool (*cancelled)(void *context);
    void *context;
} trace_canceller;

typedef struct {
    trace_file file;
    catalog catalog;
    bool clean_end;
    kind_set kinds;           /* of all its events */
    uint64_t start_ns;        /* time 0 */
    uint64_t from_ns, end_ns; /* the stretch that the trace holds */

    /* The file in order: nodes, and between them stretches from `start` to `offset` that have to be scanned. */
    VEC(extent) parts;
    /* Closes what a trace that was cut short left open. These are visited last, as if the file ended in them. */
    VEC(batch) closers;
    batch scratch;
    bytes lock_names;          /* kept for query/replay/lock_names.c */
    trace_canceller canceller; /* may be set */
} trace;

static inline bool trace_cancelled(const trace *t)
{
    return t->canceller.cancelled && t->canceller.cancelled(t->canceller.context);
}

trace *trace_open(const char *path, error *e);

/* Takes the descriptor over. */
trace *trace_open_descriptor(int fd, const char *name, error *e);

/* What one opening of a growing file saves the next from finding out again. Starts zeroed. */
typedef struct {
    uint64_t last_block; /* the offset of the last block of events that was seen */
    map open_blocks;     /* for each track that was left with open zones, the offset of its last block */
    /* May be set: if the file has that size, its recording has gone on for that long since its last event. */
    uint64_t quiet_size, quiet_ns;
} trace_bookmark;

/* As trace_open_descriptor, for a file that has only grown since the bookmark was last used. */
trace *trace_open_again(int fd, const char *name, trace_bookmark *bookmark, error *e);
void trace_close(trace *t);

/* One more reader of the trace, for another thread. It may not look up symbols. Before the trace is closed, its own
 * thread ends the reader, and so learns of the damage that it met. */
trace *trace_new_reader(const trace *t);
void trace_end_reader(trace *t, trace *reader);

/* Whether it ended cleanly, lacks no process, and all that was read of it so far was sound. */
bool trace_complete(const trace *t);

typedef struct {
    uint64_t from_ns, to_ns; /* from is in, to is out */
    kind_set kinds;
    const map *tracks; /* NULL for all */
    bool overlapping;  /* also blocks after to_ns that close a zone which began before it */
} selection;

#define EVERYTHING ((selection){0, UINT64_MAX, KINDS_ALL_EVENTS, NULL, false})

static inline bool selects_track(const selection *s, uint32_t track)
{
    return !s->tracks || map_get(s->tracks, track);
}

static inline bool selects_time(const selection *s, uint64_t time_ns)
{
    return time_ns >= s->from_ns && time_ns < s->to_ns;
}

/* Each may be NULL. A track's batches come in order, and whole: they may hold events that were not selected. */
typedef struct {
    bool (*enter_node)(void *context, const index_node *node, const extent *whole); /* false to pass over it */
    bool (*enter_block)(void *context, const extent *block);                        /* likewise */
    void (*events)(void *context, const batch *b);
    void *context;
} visitor;

void trace_visit(trace *t, const selection *wanted, const visitor *v);

/* Visits what lies under one node that a visitor was offered, beginning with the node. */
void trace_visit_node(trace *t, const selection *wanted, const extent *whole, const visitor *v);

/* Visits every event by a plain scan that also checks every block. */
void trace_verify(trace *t, const visitor *v);

/* The batch of a block that a visitor was offered; it lasts until the next read. NULL if it is damaged. */
const batch *trace_read_batch(trace *t, const extent *block);

#endif
