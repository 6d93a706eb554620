/* Locks, memory, spans, scheduling and samples, as a second trace that the timeline can draw like any other.
 *
 * What one of their events means depends on all before it, so no index can be written of them as they are recorded. One
 * replay turns holds, waits, spans, threads' states and sampled functions into zones on tracks of their own, and each
 * pool's use into a plot. That trace has no names: a legend tells what its tracks and sites stand for. They are
 * numbered down from the highest id. */
#ifndef ZTK_QUERY_REPLAY_REPLAYED_H
#define ZTK_QUERY_REPLAY_REPLAYED_H

#include "format/intern.h"
#include "trace/trace.h"

typedef enum {
    REPLAYED_LOCK = 0,
    REPLAYED_SPANS = 1,
    REPLAYED_MEMORY = 2,
    REPLAYED_SCHEDULE = 3,
    REPLAYED_SAMPLES = 4,
    REPLAYED_KINDS = 5
} replayed_kind;

/* All of one name in one process; or of locks, those that share a row in their report. */
typedef struct {
    replayed_kind kind;
    uint32_t process, site;
    uint64_t count;    /* holds, spans or allocations */
    uint64_t amount;   /* nanoseconds waited, or the peak in bytes */
    uint64_t left_out; /* for want of lanes */
} replayed_row;

typedef struct {
    uint32_t row;
    uint32_t thread; /* for a lock, a schedule or samples; else 0 */
    uint32_t number; /* among that thread's lanes in the row; for a schedule, the state that it holds */
    uint32_t depth;  /* of samples, that of the deepest stack */
    bool used;
} replayed_lane;

typedef enum {
    LOCK_HELD = 0,
    LOCK_HELD_SHARED = 1,
    LOCK_BLOCKING = 2,
    LOCK_WAITING = 3,
    CORE_RUNNING = 4,
    CORE_PREEMPTED = 5,
    CORE_BLOCKED = 6
} replayed_state;

/* A waiter's other party is the holder that it waited longest for, and a holder's the first of its waiters. */
typedef struct {
    replayed_state state;
    uint32_t zone, other_track, other_zone;
    uint32_t core;
} replayed_meaning;

/* Starts zeroed. Its ids stay the same from one replay of a growing trace to the next. */
typedef struct {
    VEC(replayed_row) rows;
    VEC(replayed_lane) lanes;
    VEC(replayed_meaning) meanings;
    uint32_t rows_of_kind[REPLAYED_KINDS];
    uint64_t left_out; /* events of the names for which there was no row */
    intern_table names, row_places, lane_places, meaning_places;
    intern_table functions; /* each is its module's name, a NUL and its own name */
} replay_legend;

static inline uint32_t track_of_lane(uint32_t lane)
{
    return TRACK_LIMIT - 1 - lane;
}

static inline uint32_t site_of_meaning(uint32_t meaning)
{
    return SITE_LIMIT - 1 - meaning;
}

/* The site of a pool's plot. A span's zone has the span's own site, and its id as a value. */
static inline uint32_t site_of_pool(uint32_t row)
{
    return SITE_LIMIT / 2 + row;
}

/* Of a sampled function, given its number from 1. */
static inline uint32_t site_of_function(uint32_t function)
{
    return SITE_LIMIT / 4 * 3 + function;
}

/* Returns the errno value of a failed write, or 0. The descriptor stays the caller's. */
int replay_to_trace(trace *t, replay_legend *legend, int fd);
void replay_legend_free(replay_legend *legend);

#endif
