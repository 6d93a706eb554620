/* What the two indexes say of all the events under one node, while it is being gathered. Starts zeroed.
 *
 * Memory and size are both bounded. Statistics that grow too large lose their tracks, and then are given up, as spans
 * are; a query then goes down to the node's children instead. */
#ifndef ZTK_TRACE_SUMMARY_H
#define ZTK_TRACE_SUMMARY_H

#include "trace/mark_runs.h"
#include "trace/spans.h"
#include "trace/tally.h"

typedef struct {
    uint64_t events;
    tally tally;
    bool tracks_folded, tally_given_up;
    span_list spans;
    mark_run_list marks;
    bool spans_given_up, marks_given_up;
    map track_places; /* one more than each track's place in `tracks` */
    VEC(struct track_load) tracks;
} summary;

/* What a batch held, for a recorder's progress and the batch's place in the index. */
typedef struct {
    uint64_t zones, unfinished, lost, problems, stall_ns;
    uint64_t reach_ns;
} batch_facts;

/* Working memory. Starts zeroed. */
typedef struct {
    walker walker;
    span_maker spans;
    mark_run_maker marks;
} summariser;

batch_facts summary_add_batch(summary *s, summariser *tools, const batch *b);

/* Each returns false, and adds nothing, if the summary was given up or would take more than `budget` bytes. */
bool summary_encode_statistics(summary *s, bytes *out, size_t budget);
bool summary_encode_timeline(summary *s, bytes *out, size_t budget, bool coarsen);

/* The timeline's second column, once its first is encoded. Also false if there are no marks. */
bool summary_encode_marks(const summary *s, bytes *out, size_t budget);

/* Adds a node's summary to its parent's, and empties it. */
void summary_pass_up(summary *parent, summary *child);
void summary_free(summary *s);
void summariser_free(summariser *tools);

#endif
