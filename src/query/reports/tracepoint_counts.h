/* How often each tracepoint fired. */
#ifndef ZTK_QUERY_REPORTS_TRACEPOINT_COUNTS_H
#define ZTK_QUERY_REPORTS_TRACEPOINT_COUNTS_H

#include "query/reports/stats.h"

/* Fills a row's site, count, group and thread, most frequent first. A site's function is its provider. BY_VALUE groups
 * by the field that value_key names. Free the result with stats_result_free. */
void tracepoint_counts(trace *t, const stats_request *request, stats_result *result);

#endif
