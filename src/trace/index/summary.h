/* What the timeline index says of all the events under one node, while it is being gathered; and the walk of a batch
 * that feeds both indexes. Spans that grow too many are given up, and a query goes down to the node's children. */
#ifndef ZTK_TRACE_INDEX_SUMMARY_H
#define ZTK_TRACE_INDEX_SUMMARY_H

#include "trace/index/mark_runs.h"
#include "trace/index/recursion.h"
#include "trace/index/spans.h"
#include "trace/index/statistics.h"

typedef struct {
    uint32_t track;
    uint64_t events, blocks;
    uint64_t first_ns, last_ns;
} track_load;

/* Starts zeroed. */
typedef struct {
    uint64_t events;
    uint32_t level; /* of its node */
    span_list spans;
    mark_run_list marks;
    bool spans_given_up, marks_given_up;
    map track_places; /* one more than each track's place in `tracks` */
    VEC(track_load) tracks;
} summary;

/* What a batch held, for a recorder's progress and the batch's place in the index. */
typedef struct {
    uint64_t zones, unfinished, lost, problems, stall_ns;
    uint64_t reach_ns;
} batch_facts;

/* One batch's part in a summary. Starts zeroed, and can be filled again and again. */
typedef struct {
    batch_facts facts;
    track_load load;
    span_list spans;
    mark_run_list marks;
} batch_summary;

/* One thread's working memory. Starts zeroed. */
typedef struct {
    walker walker;
    recursion_finder recursion;
    span_maker spans;
    mark_run_maker marks;
} summariser;

/* Also adds the batch to the statistics. */
void summarise_batch(summariser *tools, const batch *b, statistics *counted, batch_summary *out);
void summary_add(summary *s, const batch_summary *added);

/* Returns false, and adds nothing, if the summary was given up or would take more than `budget` bytes. */
bool summary_encode_timeline(summary *s, bytes *out, size_t budget);

/* The timeline's second column, once its first is encoded. Also false if there are no marks. */
bool summary_encode_marks(const summary *s, bytes *out, size_t budget);

/* Adds a node's summary to its parent's, and empties it. */
void summary_pass_up(summary *parent, summary *child);
void summary_free(summary *s);
void summariser_free(summariser *tools);

#endif
