/* When threads ran, were preempted and were blocked. The system tells an ordinary user when a thread leaves a core and
 * gets one, but not when it is woken: so the wait for a core after a wake-up counts as blocked. */
#ifndef ZTK_QUERY_REPLAY_SCHEDULE_H
#define ZTK_QUERY_REPLAY_SCHEDULE_H

#include "format/stacks.h"
#include "query/scan/scope.h"

static inline bool has_schedule(const trace *t)
{
    return (t->kinds & KIND_BIT(EVENT_SWITCH)) != 0;
}

/* A stretch of one thread in one state, clipped to the scope. Nothing is handed on for a thread that has not begun or
 * has ended, unless the scope has a zone open then; that, and a gap in the records, is THREAD_UNKNOWN. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint32_t track; /* the thread's own, or the system's if it has none */
    thread_state state;
    uint32_t core; /* that it runs on, or last did */
    bool begins;   /* the thread entered the state at from_ns, and not before */
} thread_slice;

/* In order within each thread, unless it runs fibers. */
typedef void slice_handler(void *context, const thread_slice *slice);
void each_slice(trace *t, const code_scope *scope, slice_handler *handle, void *context);

/* The four times add up to the scope's wall time. A fiber's suspensions are no part of that. */
typedef struct {
    uint32_t track;
    uint64_t running_ns, preempted_ns, blocked_ns, unknown_ns;
    uint64_t preemptions, blocks, migrations;
    uint64_t longest_preempted_ns, longest_blocked_ns;
} time_split;

typedef struct {
    uint32_t track, core;
    uint64_t running_ns;
} core_use;

typedef struct {
    time_split all;
    VEC(time_split) threads; /* the busiest first */
    VEC(core_use) cores;     /* likewise */
    uint64_t lost;           /* records of switches, in the range, of any thread */
} schedule_result;

void schedule_query(trace *t, const code_scope *scope, schedule_result *out);
void schedule_result_free(schedule_result *result);

const char *thread_state_name(thread_state state);

#endif
