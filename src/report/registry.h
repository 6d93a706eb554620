/* The reports. Each is one file in this folder and one row in registry.c, and is then a subject of `stats --of`, a
 * route of the server, a table in SQL and a panel of the page. A report fills tables; it never knows who shows them. */
#ifndef ZTK_REPORT_REGISTRY_H
#define ZTK_REPORT_REGISTRY_H

#include "query/reports/stats.h"
#include "table/table.h"

/* Beyond those that all take: of, name, by, sort, reverse, limit and exact. */
typedef struct {
    const char *name;
    const char *value; /* what the help calls it; NULL for an option that takes none */
    const char *help;
    bool chooses_report; /* so that `of` may be left out */
} report_option;

typedef struct report_job report_job;

enum { MOST_TABLES = 6, MOST_OWN_OPTIONS = 4 };
#define BY(grouping) (1U << BY_##grouping)

typedef struct report_kind {
    const char *name;
    const char *title; /* of its panel */
    kind_set needs;    /* a trace with none of these has nothing for it */
    unsigned groupings;
    bool has_no_threads;
    const report_option *options[MOST_OWN_OPTIONS];
    const table_kind *tables[MOST_TABLES]; /* the first is the main one, which SQL has */
    const table_kind *by_stack;            /* if not NULL, the main one when grouped by stack */
    const char *sort;                      /* NULL if the main table's rows are added in their usual order */

    /* May be NULL. Leaves out the main table's columns that this trace or question has no use for. It is also called
     * before there is a trace. */
    void (*choose_columns)(const report_job *job, table *t);

    /* Opens, fills and closes each table in turn. It may fail, with job->error, only before the first. */
    bool (*run)(report_job *job);
} report_kind;

extern const report_kind *const report_kinds[];
extern const size_t report_kind_count;

/* An option's value, in text that ends in a NUL and outlives the job. Its data is NULL if it was not given. */
typedef text option_lookup(const void *context, const char *name);

struct report_job {
    const report_kind *kind;
    stats_request query; /* the front end sets its range */
    table_view view;     /* of the main table */
    bool by_field;       /* `by` was a bare name, which must be that of a tracepoint's field */
    bool for_page;       /* it wants the columns that lead to the timeline, which may be costly */
    option_lookup *lookup;
    const void *options;

    /* While it runs. */
    trace *trace;
    const catalog *catalog;
    report *out;
    error *error;
    caveats caveats; /* a report whose query has these sets them, and the next */
    bool has_caveats;
};

/* Reads the options. On failure the error says which is wrong. */
bool report_prepare(report_job *job, option_lookup *lookup, const void *options, error *e);

/* Writes the report and its omissions. If the trace has nothing by a name that was given, it fails with nothing
 * written. */
bool report_run(report_job *job, trace *t, report *out, error *e);

/* ---- For the reports ---- */

static inline text job_option(const report_job *job, const report_option *own)
{
    return job->lookup(job->options, own->name);
}

/* With the job's grouping, filter and limit; and if it is the main one, its order. */
table *open_table(report_job *job, const table_kind *kind);

/* The cell of a GROUP column: for a row of statistics; and for a track, a zone's site or 0, a stack, or an address. */
cell group_of_row(const report_job *job, const stats_row *row);
cell group_of_number(const report_job *job, uint64_t group, spelling *space);

/* The name of a row by file or by folder, given one of its files. */
cell place_name(const report_job *job, text file);

/* ---- What several reports share ---- */

/* Of timings.c. The columns from a row's mean to its maximum, and their cells. */
enum { SPREAD_CELLS = 8 };
/* clang-format off */
#define SPREAD_COLUMNS \
    {"mean_ns", "Mean", CELL_FINE_DURATION, RANKED_BY_NEXT}, {"mean_rank", NULL, CELL_FINE_DURATION, FOR_PEOPLE}, \
    {"stddev_ns", "Std dev", CELL_FINE_DURATION, 0}, {"min_ns", "Min", CELL_DURATION, 0}, \
    {"p50_ns", "p50", CELL_DURATION, 0}, {"p90_ns", "p90", CELL_DURATION, 0}, {"p99_ns", "p99", CELL_DURATION, 0}, \
    {"max_ns", "Max", CELL_DURATION, 0}
/* clang-format on */
void spread_cells(const stats_row *row, cell out[SPREAD_CELLS]);

/* Of timings.c. A zone's name, which people see with its class, and the column that gives programs that too. */
#define SITE_NAME_COLUMN(title) {"name", title, CELL_SITE, BARE_NAME | OF_ZONE}
#define QUALIFIED_COLUMN {"qualified_name", NULL, CELL_TEXT, 0}
#define NOT_SAMPLED "This trace was not sampled; `zonetick record --sample` does that."

/* Of counters.c: the counters, after the timings that they vouch for. */
extern const table_kind counters_beside_table;
void report_counters_beside(report_job *job);

/* Of locks.c: a holder or a waiter, which may be nobody or many. */
cell party_cell(const catalog *c, uint32_t track);

#endif
