/* The one account of what a result leaves out or bends. Every report carries it, and every front end shows it.
 *
 * A gate names the kinds that it accepts, and fails on omissions_beyond those. So a new kind fails every gate until
 * someone has decided that it does no harm there. */
#ifndef ZTK_QUERY_REPORTS_OMISSIONS_H
#define ZTK_QUERY_REPORTS_OMISSIONS_H

#include "query/scan/range.h"

typedef enum {
    /* What the range and the threads that were asked about lack. */
    OMISSION_LOST_EVENTS,
    OMISSION_UNFINISHED_ZONES,
    OMISSION_FLAGGED_ZONES,
    OMISSION_STALLS,
    OMISSION_OVERLAPPING_ZONES,
    OMISSION_EARLIER_HISTORY,
    OMISSION_LATER_HISTORY,
    OMISSION_KILLED_PROCESSES,
    OMISSION_RUNNING_PROCESSES,
    OMISSION_LATE_PROCESSES,
    OMISSION_CULLED_ZONES,
    OMISSION_SKIPPED_ZONES,

    /* What the trace lacks. Nothing tells where, so these count for every range. */
    OMISSION_DAMAGED_BLOCKS,
    OMISSION_CUT_SHORT,
    OMISSION_MADE_FROM_INCOMPLETE,
    OMISSION_UNRECORDED_PROCESSES,
    OMISSION_POOL_OVERWRITTEN,
    OMISSION_CLOCK_STEPPED_BACK,

    /* What a report could not count or name. */
    OMISSION_UNFINISHED_REQUESTS,
    OMISSION_UNFINISHED_SPANS,
    OMISSION_SHORT_COUNTS,
    OMISSION_UNNAMED_ADDRESSES,
    OMISSION_SHORTENED_STACKS,
    OMISSION_CUT_STACKS,
    OMISSION_FOLDED_PATHS,

    /* What the question itself chose. */
    OMISSION_ESTIMATED_PERCENTILES,
    OMISSION_OTHER_TIMES,
    OMISSION_OTHER_THREADS,
    OMISSION_OTHER_NAMES,
    OMISSION_ROWS_NOT_SHOWN,
    OMISSION_KINDS
} omission_kind;

static inline bool omission_is_chosen(omission_kind kind)
{
    return kind >= OMISSION_ESTIMATED_PERCENTILES;
}

typedef uint64_t omission_set;
#define OMISSION_BIT(kind) ((omission_set)1 << (kind))

/* Starts zeroed. A kind that has nothing to count has a count of 1 where it applies. */
typedef struct {
    uint64_t count[OMISSION_KINDS];
    uint64_t ns[OMISSION_KINDS]; /* of stalls and of earlier history; else 0 */
} omissions;

/* Of a range and its threads. Ask once all has been read, since reading is what finds damage. `known` is NULL, or the
 * caveats of that range if a query has added them up already. */
omissions omissions_of(trace *t, const selection *range, const caveats *known);

/* For a report whose figures depend on all that came before its range: adds what is missing from that. */
void omit_from_earlier(omissions *o, trace *t, const selection *range);

/* Joins two accounts of one trace, which may tell of the same thing: each kind gets the larger count. */
void omissions_merge(omissions *into, const omissions *other);

/* The kinds that apply, and are not among those accepted. */
omission_set omissions_beyond(const omissions *o, omission_set accepted);

/* Its name in JSON and SQL. */
const char *omission_name(omission_kind kind);

/* OMISSION_KINDS if none has that name. */
omission_kind omission_named(const char *name);

/* Appends one sentence that suits any front end, with no full stop. */
void describe_omission(bytes *out, const omissions *o, omission_kind kind);

#endif
