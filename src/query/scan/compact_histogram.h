/* A histogram that is kept for each of very many sites. A `histogram` has a count for every bucket between its
 * extremes, however few its values are; this one lists its values' buckets while that takes less. Starts zeroed. */
#ifndef ZTK_QUERY_SCAN_COMPACT_HISTOGRAM_H
#define ZTK_QUERY_SCAN_COMPACT_HISTOGRAM_H

#include "trace/index/histogram.h"

/* While `size` is 0, `low` is the list and `first` its length. histogram_free frees either form. */
typedef histogram compact_histogram;

/* `from` may be compact too. */
void compact_histogram_add(compact_histogram *into, const compact_histogram *from);

/* Makes it a plain histogram. */
void compact_histogram_expand(compact_histogram *h);

#endif
