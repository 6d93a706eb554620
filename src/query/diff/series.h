/* The figures of many runs, by what they are of. A zone is followed from run to run by its name, function and file, and
 * failing that through a move or a new name. */
#ifndef ZTK_QUERY_DIFF_SERIES_H
#define ZTK_QUERY_DIFF_SERIES_H

#include "format/intern.h"
#include "query/diff/figures.h"

typedef struct {
    uint32_t run;
    double sums[SUM_KINDS];
} series_point;

typedef struct {
    measured_kind kind;
    uint32_t build;    /* the last that had it */
    site_record site;  /* as that had it */
    uint32_t overload; /* likewise */
    VEC(series_point) points;
} figure_series;

/* Which of them a question is about. A pattern is a name as site_is_named takes it, or has * and ? in it. */
typedef VEC(const char *) pattern_list;

typedef struct {
    asked_range range;
    pattern_list names, skipped; /* with no names, all are wanted */
    omission_set accepted;
} run_choice;

bool name_matches(text qualified, const char *pattern);
bool site_matches(const site_record *site, const char *pattern);
bool site_is_chosen(const run_choice *choice, const site_record *site);

/* Starts zeroed, but for the choice's range. */
typedef struct {
    run_choice choice;
    VEC(run_figures) runs; /* without their items and paths */
    VEC(figure_series) series;
    intern_table keys;
    VEC(uint32_t) series_of_key;
    arena texts;
} series_table;

/* Fails for a run with a fault that is not accepted, or a summary of another range than the other runs'. */
bool series_admit(const series_table *table, const run_figures *run, const char *name, error *e);

/* Runs that cannot differ in their code have one number for their `build`, and come together.
 * `places`, if not NULL, gets the place of each item's series. */
void series_add(series_table *table, const run_figures *run, uint32_t build, uint32_t *places);

/* After all runs, adds a series for their time in zones and one for their length. Returns the place of the first. */
uint32_t series_add_wholes(series_table *table);
void series_table_free(series_table *table);

#endif
