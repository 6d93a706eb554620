/* Between stats.c, which reads the index and describes the rows, and stats_scan.c, which reads events. */
#ifndef ZTK_QUERY_REPORTS_STATS_WORK_H
#define ZTK_QUERY_REPORTS_STATS_WORK_H

#include "query/reports/stats.h"
#include "query/scan/ranks.h"

/* A row's group is a track; one more than the group of its parent's site; the number of a label; or 0 for none. */
typedef struct {
    trace *trace;
    const stats_request *request; /* by thread where that is by process, and by nothing where it is by file */
    stats_grouping by;
    kind_set kinds;
    site_groups sites, parents;
    bool in_order; /* the result depends on the order in which events are read */
    tally rows;    /* by group of sites, with compact histograms */
    tally paused, troubles;
    map first_tracks; /* of each process, when grouped by that */
    site_cpu_list cpu;
    map cpu_places;
    rank_finder ranks;
    VEC(uint32_t) searched_rows; /* the place in the result of the row that each PERCENTILE_COUNT searches are for */
    VEC(uint32_t) site_of_rows;  /* the group of sites of each row in the result */
    stats_result *result;
} stats_work;

static inline uint32_t group_of_track(const stats_work *work, uint32_t track)
{
    return work->by == BY_PROCESS
               ? (uint32_t)map_get(&work->first_tracks, catalog_track(&work->trace->catalog, track)->process)
               : track;
}

/* Adds a part of a row, of any site and kind. */
void stats_add_row(void *work, tally_row *row);

/* Reads the events: to add them up, or for a pass of the search for exact percentiles. */
void stats_scan(stats_work *work, bool for_ranks);

#endif
