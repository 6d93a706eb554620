/* The part of a trace that a question is about, and the statistics of that part. */
#ifndef ZTK_QUERY_SCAN_RANGE_H
#define ZTK_QUERY_SCAN_RANGE_H

#include "query/scan/parallel.h"
#include "trace/index/tally.h"

/* From a time as people see it to the file's own, and back. */
uint64_t file_time(const trace *t, int64_t relative_ns);

static inline int64_t relative_time(const trace *t, uint64_t time_ns)
{
    return (int64_t)(time_ns - t->start_ns);
}

/* Adds the tracks of the threads with that name or id. Fails, naming the trace's threads, if there are none. */
bool select_threads(const trace *t, const char *name, map *tracks, error *e);

/* A range as people give it, which suits any trace. */
typedef struct {
    int64_t from_ns, to_ns;
    const char *thread; /* NULL for all */
} asked_range;

#define WHOLE_RUN ((asked_range){INT64_MIN, INT64_MAX, NULL})

/* The selection points to `tracks`, which the caller frees. Fails as select_threads does. */
bool select_range(const trace *t, const asked_range *asked, map *tracks, selection *out, error *e);

/* Appends the options that ask for it, or nothing. */
void format_range(bytes *out, const asked_range *asked);

/* Adds up the selected events on all cores, grouped by track or not at all: from the index where a node lies wholly in
 * the range, and from the blocks at its edges. The rows are sorted by site. Plots' sums may differ in their last bits.
 */
void tally_range(trace *t, const selection *wanted, bool by_track, tally *out);

/* The same, for those who keep less than a whole tally. A row may come in several parts, in any order. */
typedef struct {
    void (*add)(void *context, tally_row *row); /* it may take the histogram */
    void *context;
    /* If set, tracks are read one by one, and it is told of rows after which no more of their track come. */
    void (*complete)(void *context, const tally_row *row);
    bool by_track;
    bool in_order;  /* on one core, so that sums of reals are rounded the same way each time */
    bool sums_only; /* it has no use for the histograms of zones */
    bool with_recursion;
} row_sink;

void each_row(trace *t, const selection *wanted, const row_sink *sink);

/* By a scan that does not trust the index, and checks every block of the chosen threads. */
void each_verified_row(trace *t, const selection *range, const row_sink *sink);

/* For a sink whose context is a tally; and what then gives its rows an order that chance has no part in. */
void move_row(void *into, tally_row *row);
void move_sums(void *into, tally_row *row); /* without the histogram */
void sort_tally(tally *t);

/* As tally_free. A large tally is many small blocks, whose pages the heap would keep but not use for large arrays. */
void release_tally(tally *t);

/* At how many rows a worker that scans those blocks should merge. */
uint32_t rows_of_a_part(const block_list *blocks);

/* What every report states of its range. */
typedef struct {
    uint64_t lost_events, unfinished_zones, flagged_zones, stall_ns, stalls;
} caveats;

#define CAVEAT_KINDS \
    (KIND_BIT(EVENT_LOST) | KIND_BIT(EVENT_STALL) | KIND_BIT(EVENT_END_UNFINISHED) | KIND_BIT(EVENT_END_TWICE) | \
     KIND_BIT(EVENT_END_SKIPPED) | KIND_BIT(EVENT_SKIPPED_ZONE) | KIND_BIT(EVENT_END_UNRELIABLE))

/* Given the range's tally of those kinds. Events lost in a gap count in every range that the gap touches. */
caveats caveats_in(trace *t, const selection *range, const tally *counted);
caveats caveats_of_range(trace *t, const selection *wanted);

#endif
