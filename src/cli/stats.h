/* Between `zonetick stats` and the reports of its subjects. Adding a subject is a file, and a row in stats.c. */
#ifndef ZTK_CLI_STATS_H
#define ZTK_CLI_STATS_H

#include "cli/reading.h"
#include "query/reports/stats.h"

typedef struct {
    stats_request request;
    const char *sort; /* NULL for the subject's own order */
    bool reverse, tracy_columns;
    uint64_t limit;
    const char *request_id;
    const char *zone; /* samples and scheduling only inside it; may be NULL */
    bool self_only, no_inlines;
    bool by_field; /* --by gave a bare name, which must be that of a tracepoint's field */
} stats_options;

/* Each returns an exit status, and sets the caveats of its range. */
typedef int subject_report(report *r, trace *t, const stats_options *options, caveats *found);
subject_report report_timings, report_locks, report_memory, report_requests, report_tracepoints;

subject_report report_stacked_zones, report_samples, report_scheduling;

/* False, having said so, if the trace has no such zone. */
bool check_scope(const trace *t, const stats_options *options);

/* The counters, alone or as a further table for the same range. */
subject_report report_counters;
void report_counters_beside(report *r, trace *t, const stats_options *options);

/* The rows of zones and their like, in the order given. */
void report_timing_rows(report *r, const stats_options *options, const stats_row *rows, uint32_t count);

extern const char *const timing_sort_names[];
extern const size_t timing_sort_count;

/* The three columns that say which group a row is, and their cells. The cells last until `space` is used again. */
enum { GROUP_COLUMNS = 3 };
void group_columns(stats_grouping by, column out[GROUP_COLUMNS]);
void group_cells(bytes *space, text name, const track_record *thread, cell out[GROUP_COLUMNS]);

/* The same, for a group that is a track, the site of a zone or 0, or an address. */
void numbered_group_cells(bytes *space, const catalog *c, stats_grouping by, uint64_t group, cell out[GROUP_COLUMNS]);

/* The name of the zone at that site; as text, nothing for SITE_UNKNOWN. */
cell zone_cell(const report *r, const catalog *c, uint32_t site);

/* How many of the main table's rows to show, and of a further table's. */
uint32_t main_rows(const stats_options *options, uint32_t count);
uint32_t further_rows(const report *r, const stats_options *options, uint32_t count);

/* Ends a table, and says how many of `count` rows it left out. */
void end_table_of(report *r, uint32_t count);

#endif
