/* What to draw of a stretch of time besides zones: plots, messages, stalls and gaps. */
#ifndef ZTK_QUERY_MARKS_H
#define ZTK_QUERY_MARKS_H

#include "query/outline.h"

typedef enum { MARK_PLOT = 0, MARK_MESSAGE = 1, MARK_STALL = 2, MARK_GAP = 3 } mark_kind;

/* Neighbouring events of one kind and owner. */
typedef struct {
    mark_kind kind;
    uint32_t owner; /* a plot's site, as plot_site gives it; for the others a track */
    uint64_t begin_ns, end_ns;
    uint64_t amount;       /* points, messages, nanoseconds stalled or events lost */
    double min, max, last; /* of a plot's finite points; `last` is NaN where the index does not tell */
} mark;

typedef VEC(mark) mark_list;

/* Gives the marks sorted by kind, owner and time. Each is one event, or no wider than the grain, or no wider than 16
 * grains where it comes from the index. Each of up to `plot_count` plots also gets its last point before the range,
 * unless that takes reading more than about a million events. */
void marks_query(trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t grain_ns, uint32_t plot_count, mark_list *out);

#endif
