/* The figures of one run: all that diff and history take from its trace, and all that a summary stores. */
#ifndef ZTK_QUERY_DIFF_FIGURES_H
#define ZTK_QUERY_DIFF_FIGURES_H

#include "query/reports/faults.h"
#include "query/scan/compact_histogram.h"
#include "query/scan/named.h"

typedef enum {
    MEASURED_ZONE, /* these three are the timed kinds */
    MEASURED_FRAME,
    MEASURED_GPU,
    MEASURED_FUNCTION, /* sampled, in a trace that has no zones. It counts samples */
    MEASURED_COUNTER,  /* it has only a total, and is flagged if that may be short */
    MEASURED_VALUE,    /* likewise; its name is its key, and its function the zone's name */
    MEASURED_RUN,      /* not of a run's items, but made up of them */
    MEASURED_KINDS
} measured_kind;

_Static_assert(+MEASURED_FRAME == +TIMED_FRAME && +MEASURED_GPU == +TIMED_GPU, "in the same order");

extern const char *const measured_kind_names[MEASURED_KINDS];

/* The first nine are of finished calls. */
typedef enum {
    SUM_COUNT,
    SUM_TOTAL,
    SUM_OUTERMOST,
    SUM_SELF,
    SUM_CPU,
    SUM_P50,
    SUM_P90,
    SUM_P99,
    SUM_MAX,
    SUM_UNFINISHED,
    SUM_UNFINISHED_NS, /* for which those had run */
    SUM_LONGEST_UNFINISHED,
    SUM_FLAGGED,
    SUM_CULLED, /* 0; or when it was culled, in nanoseconds from the start, and then the others are partial */
    SUM_KINDS
} sum_kind;

typedef struct {
    measured_kind kind;
    site_record site;
    uint32_t overload; /* 0, unless several functions of its file have its name: then their number, and its place among
                          them */
    double sums[SUM_KINDS];
    compact_histogram durations; /* a summary has none */
} measured;

typedef struct {
    uint32_t parent; /* one more than its place, which is an earlier one; or 0 */
    measured_kind kind;
    text name;
    double count, self_ns;
} measured_path;

/* What bears on a run's times, besides its program. */
typedef enum { SETUP_CLOCK, SETUP_SAMPLING, SETUP_PROCESSOR, SETUP_ZONES, SETUP_BUILD, SETUP_PARTS } setup_part;
extern const char *const setup_part_names[SETUP_PARTS];

/* Starts zeroed. */
typedef struct {
    VEC(measured) items;
    VEC(measured_path) paths; /* the heaviest first */
    bool lacks_paths;         /* the lighter ones were left out */
    bool has_cpu;
    double elapsed_ns;
    double busy_ns;            /* of all threads together: in zones, finished or not; or as sampled */
    uint64_t failed_processes; /* that exited with a status other than 0 */
    text setup[SETUP_PARTS];   /* each is empty if it is not known */
    text labels;
    text range; /* as format_range gives it */
    omissions omitted;
    fault_list faults; /* without their `kind` */
    arena texts;
} run_figures;

/* Checks every block. `name` is what the faults call the trace. Fails only if it has no such thread. */
bool figures_of_trace(trace *t, const char *name, const asked_range *range, bool with_paths, run_figures *out,
                      error *e);
void run_figures_free(run_figures *run);

/* Sorts the items by their places in the source, and numbers the overloads. */
void order_items(run_figures *run);

/* The statistics that runs are compared by. */
typedef enum {
    DIFF_MEAN,
    DIFF_SELF,
    DIFF_TOTAL,
    DIFF_OUTERMOST,
    DIFF_CPU,
    DIFF_COUNT,
    DIFF_P50,
    DIFF_P90,
    DIFF_P99,
    DIFF_FIGURES,
    DIFF_SPENT /* the outermost total, with what never finished; no user asks for it by name */
} diff_figure;

extern const char *const diff_figure_names[DIFF_FIGURES];
extern const char *const diff_figure_titles[DIFF_FIGURES];

/* NaN where no call finished. */
double figure_of(measured_kind kind, const double *sums, diff_figure figure);

/* How many times a run spends that figure. */
double units_of(measured_kind kind, const double *sums, diff_figure figure);

static inline bool figure_is_time(measured_kind kind, diff_figure figure)
{
    return kind != MEASURED_COUNTER && kind != MEASURED_VALUE && (figure != DIFF_COUNT || kind >= MEASURED_FUNCTION);
}

#endif
