/* The open zones of each thread and each task. Everything here needs the GIL.
 *
 * A task is a coroutine with all that it awaits. It is recorded as a fiber, so its zones stay open while it is
 * suspended. */
#ifndef ZTK_PYTHON_TRACKS_H
#define ZTK_PYTHON_TRACKS_H

#include "places.h"

typedef struct {
    struct open_zone *zones;
    size_t count, capacity;
    ztk_site *site; /* of a task's first coroutine; NULL for a thread */
    uint64_t id;    /* of the fiber; 0 for a thread */
    size_t users;   /* the coroutines that are in it */
} track;

typedef struct {
    track own;
    track *current;
    uint64_t fiber; /* the one that the client was last told of */
    int naming_tries;
    struct run *runs; /* for calls.c */
    size_t run_count, run_capacity;
} thread_state;

/* The calling thread's, or NULL if there is no memory. */
thread_state *this_thread(void);

/* Makes room for one more item in an array. */
bool make_room(void *items_address, size_t count, size_t *capacity, size_t item_size);

track *task_create(ztk_site *site);
void task_release(track *task);
void track_switch(thread_state *thread, track *to);

typedef enum { ZONE_OF_FUNCTION, ZONE_OF_COROUTINE, ZONE_OF_WITH } zone_kind;

/* Begins a zone on the current track. `owner` is what it will be ended by. The name is NULL for the site's own. */
void zone_open(thread_state *thread, zone_kind kind, const void *owner, ztk_site *site, const utf8 *name);

/* Ends the owner's innermost zone, if it has one.
 *
 * A context manager may wrap ours, so that a `with` zone begins in one function and ends in another. To keep the
 * nesting, a zone that `may_wait` stays open until those inside it have ended, if it is a `with` zone and they
 * are not, or the reverse. Otherwise those
 * are reported as not ended.
 *
 * A coroutine that is closed can leave the async generator that it awaits suspended. That one's zone ends with its own.
 */
void zone_close(thread_state *thread, const void *owner, bool may_wait);

#endif
