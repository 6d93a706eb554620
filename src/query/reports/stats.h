/* Statistics of zones, frames, spans and plots. All but a plot belong to the range in which it ends. */
#ifndef ZTK_QUERY_REPORTS_STATS_H
#define ZTK_QUERY_REPORTS_STATS_H

#include "query/replay/zone_cpu.h"
#include "query/reports/labels.h"
#include "query/scan/range.h"

typedef enum {
    OF_ZONES,
    OF_FRAMES,
    OF_PLOTS,
    OF_SPANS,
    OF_LOCKS,
    OF_MEMORY,
    OF_REQUESTS,
    OF_COUNTERS,
    OF_TRACEPOINTS,
    OF_GPU,
    OF_SAMPLES,
    OF_SCHEDULING,
} stats_subject;
typedef enum {
    BY_NOTHING,
    BY_THREAD,
    BY_PARENT,
    BY_TEXT,
    BY_VALUE,
    BY_ADDRESS,
    BY_STACK,
    BY_LINE,
    BY_PROCESS,
    BY_FILE,
    BY_FOLDER,
    BY_MODULE
} stats_grouping;

typedef struct {
    stats_subject of;
    selection range; /* its kinds are ignored */
    text name;       /* only names that contain it, in any case */
    stats_grouping by;
    text value_key;          /* or the name of a tracepoint's field */
    bool exact;              /* else percentiles come from histograms, and are within 1.6% */
    uint64_t replay_from_ns; /* of locks: 0, or a time before all holds and waits that reach into the range */
    bool with_cpu;           /* not by parent, text or value */
    bool may_shorten_labels; /* see whole_label */
} stats_request;

enum { PERCENTILE_COUNT = 3 };
extern const unsigned stats_percentiles[PERCENTILE_COUNT];

/* Counted from 1. */
uint64_t percentile_rank(uint64_t count, size_t percentile);

typedef struct {
    const site_record *site;
    text group;                 /* its data is NULL for zones that have no parent, text or value */
    const track_record *thread; /* when grouped by thread; by process, one of its threads */
    uint64_t count;
    double mean, deviation; /* of the whole population */

    /* Zones and frames. Percentiles are by nearest rank. */
    uint64_t total_ns, self_ns, min_ns, max_ns, percentile_ns[PERCENTILE_COUNT];
    uint64_t
        outermost_ns; /* the total without the levels of a recursion; known only of zones, not by parent or label */
    cpu_split cpu;
    uint64_t suspended_ns; /* the part of the total for which their fibers did not run */
    uint64_t stalled_ns;   /* the part for which their threads waited for the recorder */
    uint64_t culled_ns;    /* if not 0, the row lacks calls from that time on */

    /* Plots. The other figures are of the finite points alone. */
    uint64_t finite;
    double min, max, percentile[PERCENTILE_COUNT];
} stats_row;

/* Zones that have no duration to count. */
typedef struct {
    const site_record *site;
    uint64_t unfinished, flagged;
} left_out_row;

typedef struct {
    VEC(stats_row) rows;
    VEC(left_out_row) left_out;
    caveats caveats;
    label_table labels; /* that rows' groups point into */
} stats_result;

/* Of tracepoints, a row has only its site, count, group and thread. The result points into the trace's catalog. */
void stats_query(trace *t, const stats_request *request, stats_result *result);
void stats_result_free(stats_result *result);

#endif
