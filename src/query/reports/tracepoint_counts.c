#include "query/reports/tracepoint_counts.h"

static int most_frequent_first(const void *left, const void *right)
{
    const stats_row *a = left;
    const stats_row *b = right;
    int order = COMPARE(b->count, a->count);
    order = order ? order : text_compare(a->site->function, b->site->function);
    order = order ? order : text_compare(a->site->name, b->site->name);
    order = order ? order : text_compare(a->group, b->group);
    return order || !a->thread ? order : COMPARE(a->thread->system_id, b->thread->system_id);
}

void tracepoint_counts(trace *t, const stats_request *request, stats_result *result)
{
    stats_request of_points = *request;
    of_points.of = OF_TRACEPOINTS;
    stats_query(t, &of_points, result);
    vec_sort(&result->rows, most_frequent_first);
}
