/* Finished zones by their call stacks. Each belongs to the range in which it ends. */
#ifndef ZTK_QUERY_REPORTS_STACKED_ZONES_H
#define ZTK_QUERY_REPORTS_STACKED_ZONES_H

#include "query/reports/stats.h"
#include "query/scan/stacks.h"

typedef struct {
    uint32_t site, stack; /* the second is 0 for zones that recorded none */
    uint64_t count, total_ns, self_ns, min_ns, max_ns;
} stacked_zone;

typedef VEC(stacked_zone) stacked_zone_list;

/* Of the request it takes the range and the name. The longest in total come first. */
void stacked_zones_query(stack_table *stacks, const stats_request *request, stacked_zone_list *out);

#endif
