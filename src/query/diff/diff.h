/* Compares the runs of two sides, and says whether the new one may pass a gate.
 *
 * A run is the unit of evidence: each gives one figure for a zone, and the sides' figures are tested against each
 * other, since a disturbance affects all the calls of a run, which are so not independent samples. */
#ifndef ZTK_QUERY_DIFF_DIFF_H
#define ZTK_QUERY_DIFF_DIFF_H

#include "query/diff/series.h"

typedef enum { SIDE_BASE, SIDE_NEW, SIDE_COUNT } diff_side;

typedef enum {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_NOISE_UNKNOWN, /* a side has it in only one run */
    VERDICT_WITHIN_NOISE,
    VERDICT_APPEARED,
    VERDICT_VANISHED,
} diff_verdict;
const char *diff_verdict_name(diff_verdict verdict);

/* The chance that all the intervals of one family of tests hold at once. */
#define DIFF_CONFIDENCE_PERCENT 99

enum { DIFF_ROWS_WITH_DURATIONS = 2000 };

/* A limit for some zones, or a counter or value that is to be gated. */
typedef struct {
    const char *pattern;
    bool is_counter;
    diff_figure figure;   /* DIFF_FIGURES for the comparison's own */
    double above_percent; /* NaN likewise */
} diff_limit;

typedef struct {
    diff_figure figure;
    double above_percent; /* HUGE_VAL if only the limits below apply */
    /* A change matters if it comes to both this share of a run and this time. */
    double least_percent, least_ns;
    VEC(diff_limit)
    limits; /* for one figure of a zone, a name beats a pattern, a longer a shorter, a later an earlier */
} diff_rules;

typedef struct {
    uint32_t runs;       /* that have it; with 0 the figures mean nothing */
    double culled_ns;    /* if not 0, the earliest time at which a run culled it */
    bool unsound;        /* then it did run, but never to a sound end */
    double count;        /* calls in one of those runs, on average */
    double ns;           /* the geometric mean of their figures, which is a count for some */
    histogram durations; /* of all its calls, in the first DIFF_ROWS_WITH_DURATIONS of a result's `rows`; else empty */
} diff_measure;

typedef struct {
    measured_kind kind;
    diff_figure figure;
    text name;                      /* qualified. A path has only this: the names of its zones, parted by " > " */
    text bare_name, function, file; /* on the new side, if it is there */
    uint64_t line;
    diff_measure side[SIDE_COUNT];
    diff_verdict verdict; /* of the plain test */
    const char *finding;  /* the same in words, unless a closer look found more, such as "median slower" */
    uint32_t item;        /* its place in the comparison's own list */
    double change_percent, low_percent, high_percent; /* NaN where there is none; a rise from 0 is infinite */
    double median_percent;                            /* its change in the result's `medians`, or 0 */
    double impact_ns;                                 /* what the change comes to in one run */
    double limit_percent;                             /* HUGE_VAL if it is not gated */
    bool regression;
    bool too_small;    /* it would be one, if it mattered */
    bool inconclusive; /* it reads above its limit, and matters, but cannot be told from noise */
} diff_row;

static inline bool row_is_culled(const diff_row *row)
{
    return row->side[SIDE_BASE].culled_ns > 0 || row->side[SIDE_NEW].culled_ns > 0;
}

typedef struct {
    uint32_t runs, reached; /* that declare it; that tick it */
    double least, most, mean;
    bool may_be_short;
} diff_count;

typedef struct {
    measured_kind kind;
    text name, zone; /* only a value has a zone */
    diff_count side[SIDE_COUNT];
    const char *change; /* "appeared", "vanished", "changed" if the sides' counts do not overlap, or NULL */
} diff_counter;

typedef VEC(diff_row) diff_row_list;

typedef struct {
    uint32_t runs[SIDE_COUNT];
    bool noise_known;  /* both sides have several runs */
    uint32_t compared; /* rows that both sides have */
    /* The chosen zones and the gated counters: regressions first, then by verdict, and largest impact first. If no zone
     * accounts for the whole run's being slower, that is a row too. */
    diff_row_list rows;
    /* The figures behind each finding that is not the plain verdict: of medians, of the best runs, and so on. */
    diff_row_list medians;
    diff_row_list wholes; /* the time in zones, and the elapsed time */
    /* Call paths whose self time changed, appeared or vanished, largest impact first. Their figure is the self time for
     * each call of the path's outermost zone. Where noise is unknown, all that differ. Also those within noise that
     * make up most of the change of a zone in `medians`. */
    diff_row_list paths;
    uint32_t paths_changed; /* of which at most 1,000 are listed */
    const diff_row *cause;  /* the path that slowed down most among those through a regression; or NULL */
    VEC(diff_counter) counters;
    omissions omitted; /* of all runs together */

    text setups[SETUP_PARTS][SIDE_COUNT]; /* the different ones of each side's runs */
    bool setup_differs[SETUP_PARTS];
    VEC(text) doubts; /* why a gate cannot pass, whatever the figures say */
    VEC(text) notes;
    bool gated;
    uint32_t regressions, too_small, inconclusive;
    double least_ns; /* the smallest change that matters */
} diff_result;

typedef struct diff diff;

/* It gates nothing, and takes whole runs, until its rules and its choice are changed. Do that before adding runs. */
diff *diff_open(diff_figure figure);
diff_rules *diff_rules_of(diff *d);
run_choice *diff_choice_of(diff *d);

/* The base's runs come first. Each fails, taking nothing, as series_admit does. `name` is for the error. */
bool diff_add_figures(diff *d, diff_side side, const run_figures *run, const char *name, error *e);
bool diff_add_run(diff *d, diff_side side, trace *t, const char *name, error *e);

/* Call it once, after all runs, of which each side needs one. The result lasts until diff_close. */
const diff_result *diff_compare(diff *d);
void diff_close(diff *d);

#endif
