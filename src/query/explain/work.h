/* Between the steps of explain_query: finding the calls, adding up what they held, and following the excess. */
#ifndef ZTK_QUERY_EXPLAIN_WORK_H
#define ZTK_QUERY_EXPLAIN_WORK_H

#include "query/explain/explain.h"
#include "query/scan/paths.h"
#include "query/scan/site_groups.h"
#include "query/scan/stretches.h"

typedef enum { CALL_SLOW, CALL_TYPICAL, CALL_CLASSES } call_class;

/* Of a path of names from the call, place for place with the nodes of a path_tree. */
typedef struct {
    excess_kind kind;
    uint32_t parent, site;
    uint64_t ns[CALL_CLASSES], count[CALL_CLASSES];
    account_sums sums; /* of a phase */
    uint64_t flawed;

    uint32_t last_site; /* with the next, saves most look-ups */
    tree_path last_child;
    uint32_t part; /* its place among the open call's parts, if that holds this node */
} path_sums;

static inline bool is_phase(const path_sums *node)
{
    return node->parent == 0 && (node->kind == STEP_IN_ZONE || node->kind == STEP_OTHERS ||
                                 (node->kind == STEP_STALL && node->site != SITE_UNKNOWN));
}

typedef struct {
    uint32_t track;
    uint32_t thread; /* whose zones are the phases, or 0 */
    stretch_list frames;
} frame_series;

typedef struct {
    uint64_t resumed_ns, time_ns;
    uint32_t thread, fiber, tag;
    uint32_t place; /* keeps a fiber's events in order */
} fiber_event;

/* What the main pass adds up: one worker's, or all. */
typedef struct {
    VEC(path_sums) nodes;
    account_totals totals;
    uint64_t unended_phases, zones, stall_ns;
    uint64_t events, event_tenths; /* other than zones; and their cost, in tenths of a zone's */
    VEC(worst_call) worst;
    stretch_list calls;      /* only in a trace with waits */
    stretch_list slow_calls; /* on the tracks that hold their zones */
    stretch_list slow_waits; /* `what` is the group of the lock's site */
    stretch_list gaps;       /* of frames in a trace with samples: where no phase ran */
} call_sums;

void call_sums_free(call_sums *sums);

typedef struct {
    trace *trace;
    const explain_request *request;
    explanation *out;
    map sites; /* those of the calls */

    uint64_t first_ns, last_ns;        /* the calls' earliest begin and latest end */
    uint32_t typical_from, typical_to; /* buckets of duration, both included */
    VEC(frame_series) series;
    VEC(fiber_event) fiber_events; /* by thread, and then a run at a time */

    call_sums sums;
} explain_work;

/* Whether the trace has the whole of a call that began then. */
static inline bool call_is_whole(const trace *t, uint64_t begin_ns)
{
    return t->from_ns <= t->start_ns || begin_ns >= t->from_ns;
}

/* Each fills in its part of the work and the explanation, in this order. */
void explain_find_calls(explain_work *work, uint64_t at_most);
void explain_collect_fibers(explain_work *work);
void explain_add_up(explain_work *work);
void explain_follow_excess(explain_work *work);
void explain_find_holders(explain_work *work);
void explain_ask_system(explain_work *work);

#endif
