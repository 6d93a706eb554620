/* Compares the runs of two sides. Zones match by name, function and file, frames and counters by name.
 *
 * A run is the unit of evidence: each gives one figure for a zone, and the sides' figures are tested against each
 * other, so calls that share one run's luck never pass for independent samples. */
#ifndef ZTK_QUERY_DIFF_DIFF_H
#define ZTK_QUERY_DIFF_DIFF_H

#include "query/reports/omissions.h"
#include "query/scan/named.h"

typedef enum { SIDE_BASE, SIDE_NEW, SIDE_COUNT } diff_side;

/* The figure of each run that is compared. */
typedef enum { DIFF_MEAN, DIFF_SELF, DIFF_TOTAL, DIFF_P50, DIFF_P90, DIFF_P99, DIFF_FIGURES } diff_figure;
extern const char *const diff_figure_names[DIFF_FIGURES];

typedef enum {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_NOISE_UNKNOWN, /* a side has it in only one run */
    VERDICT_WITHIN_NOISE,
    VERDICT_APPEARED,
    VERDICT_VANISHED,
} diff_verdict;
const char *diff_verdict_name(diff_verdict verdict);

/* The chance that all the intervals of one table hold at once. */
#define DIFF_CONFIDENCE_PERCENT 99

enum { DIFF_ROWS_WITH_DURATIONS = 2000 };

typedef struct {
    uint32_t runs;       /* that have it; with 0 the figures mean nothing */
    bool unsound;        /* then it did run, but never to a sound end */
    double count;        /* calls in one of those runs, on average */
    double ns;           /* the geometric mean of their figures */
    histogram durations; /* of all its calls, in the first DIFF_ROWS_WITH_DURATIONS of a result's `rows`; else empty */
} diff_measure;

typedef struct {
    timed_kind kind;
    text name, function, file; /* a path has only a name: those of its zones, parted by " > " */
    uint64_t line;             /* on the new side, if it is there */
    diff_measure side[SIDE_COUNT];
    diff_verdict verdict;
    uint32_t item;                                    /* its place in the comparison's own list */
    double change_percent, low_percent, high_percent; /* NaN where there is none; a rise from 0 is infinite */
    double median_percent;                            /* its change in the result's `medians`, or 0 */
    double impact_ns;                                 /* what the change comes to in one run */
} diff_row;

typedef struct {
    uint32_t runs, reached; /* that declare it; that tick it */
    uint64_t least, most;
    double mean;
    bool may_be_short;
} diff_count;

typedef struct {
    text name;
    diff_count side[SIDE_COUNT];
    const char *change; /* "appeared", "vanished", "changed" if the sides' counts do not overlap, or NULL */
} diff_counter;

typedef struct {
    uint32_t runs[SIDE_COUNT];
    bool noise_known;   /* both sides have several runs */
    uint32_t compared;  /* rows that both sides have */
    VEC(diff_row) rows; /* by verdict, and then largest impact first */
    /* A few stalled calls make a run's mean noisy and leave its median alone. These are the medians of the rows whose
     * mean is within noise, where they moved the same way and beyond their own noise. */
    VEC(diff_row) medians;
    /* Call paths whose self time changed, appeared or vanished, largest impact first. Their figure is the self time for
     * each call of the path's outermost zone. Where noise is unknown, all that differ. Also those within noise that
     * make up most of the change of a zone in `medians`. */
    VEC(diff_row) paths;
    uint32_t paths_changed; /* of which at most 1,000 are listed */
    VEC(diff_counter) counters;
    omissions omitted; /* of all runs together */
} diff_result;

typedef struct diff diff;

diff *diff_open(diff_figure figure);

/* Checks every block and takes what it needs, so the trace may be closed afterwards. Fails, taking nothing, for one
 * that is incomplete or has lost events. `name` is for the error. */
bool diff_add_run(diff *d, diff_side side, trace *t, const char *name, error *e);

/* Call it once, after all runs. The result lasts until diff_close. */
const diff_result *diff_compare(diff *d);
void diff_close(diff *d);

/* Whether the row is slower by more than that, and beyond its noise unless no noise is known at all. Where its mean is
 * within noise, its median must be both. */
bool diff_regressed(const diff_result *result, const diff_row *row, double above_percent);

#endif
