/* Which moments of which threads a question about samples or scheduling is about.
 *
 * What the system saw of a thread lies on a track of kind TRACK_SYSTEM, with the same process and id as the thread's
 * own track, which a thread without instrumentation lacks. */
#ifndef ZTK_QUERY_SCAN_SCOPE_H
#define ZTK_QUERY_SCAN_SCOPE_H

#include "query/scan/range.h"

/* For one zone, give its track, its begin and end, and its name. */
typedef struct {
    selection range;  /* its kinds are ignored; its tracks may be threads, fibers or the system's */
    text zone;        /* if not empty, only while a zone of just this name is open */
    const map *sites; /* or, if not NULL, one of these sites */
    bool self_only;   /* and only while that is the innermost: the time that its children leave over */
} code_scope;

static inline bool scope_has_zone(const code_scope *scope)
{
    return scope->zone.size > 0 || scope->sites;
}

/* The system's track for a thread's, or for itself; 0 if there is none. */
uint32_t system_track_of(const trace *t, uint32_t track);

/* For many such questions: an index, and the system's track there of a process's thread, or 0. */
void index_system_tracks(const trace *t, map *index);
uint32_t system_track_in(const map *index, uint64_t process, uint64_t thread_id);

/* Maps each of the system's tracks to the thread's own, if it has one, which has the better name. */
void own_tracks_of_system(const trace *t, map *out);

/* The scope as stretches of the system's tracks. A fiber's time lies on the threads that ran it. */
typedef void window_handler(void *context, uint32_t system_track, uint64_t from_ns, uint64_t to_ns);
void each_window(trace *t, const code_scope *scope, window_handler *handle, void *context);

/* The stretches in which a fiber ran inside a zone, each with the own track of the thread that ran it. */
void each_fiber_run(trace *t, window_handler *handle, void *context);

/* What the system dropped for that cause, LOSS_SAMPLES or LOSS_SWITCHES, in gaps that touch the range. */
uint64_t lost_by_system(trace *t, const selection *range, loss_cause cause);

/* Finds the events of one kind in such stretches. */
typedef struct system_cursor system_cursor;

typedef struct {
    uint64_t time_ns;
    text payload;
} system_event;

/* It knows only the blocks that reach into that range. */
system_cursor *system_cursor_open(trace *t, event_kind kind, uint64_t from_ns, uint64_t to_ns);

/* Goes to the track's last event before that time, or if there is none to its first; NULL if it has none at all. */
const system_event *system_cursor_seek(system_cursor *c, uint32_t track, uint64_t time_ns);

/* NULL at the track's end. An event lasts until the next call. */
const system_event *system_cursor_next(system_cursor *c);
void system_cursor_close(system_cursor *c);

#endif
