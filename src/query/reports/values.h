/* The numbers that finished zones carry, added up: their values, and the fields of their tracepoints. Of a zone's
 * several with one key, the last counts. */
#ifndef ZTK_QUERY_REPORTS_VALUES_H
#define ZTK_QUERY_REPORTS_VALUES_H

#include "query/scan/kinds.h"
#include "query/scan/range.h"

#define NUMBER_NOTE_KINDS \
    (KIND_BIT(EVENT_VALUE_SIGNED) | KIND_BIT(EVENT_VALUE_UNSIGNED) | KIND_BIT(EVENT_VALUE_REAL) | \
     KIND_BIT(EVENT_ZONE_TRACEPOINT))

typedef struct {
    uint32_t site; /* of the zones, which go by their place */
    text key;
    uint64_t count, not_finite; /* the second are in no other figure */
    long double total, min, max;
    uint64_t total_ns; /* of the zones that are counted */
} value_row;

typedef struct {
    VEC(value_row) rows; /* by site and key */
    arena keys;
} values_result;

void values_query(trace *t, const selection *range, values_result *out);
void values_result_free(values_result *result);

#endif
