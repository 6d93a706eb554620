/* Zones and frames as people ask for them: by name, wherever they are marked. */
#ifndef ZTK_QUERY_SCAN_NAMED_H
#define ZTK_QUERY_SCAN_NAMED_H

#include "query/scan/range.h"

typedef enum { TIMED_ZONE, TIMED_FRAME, TIMED_GPU, TIMED_KINDS } timed_kind;

extern const char *const timed_kind_names[TIMED_KINDS]; /* "zone", "frame", "gpu" */

/* TIMED_KINDS for a site that cannot be one of them. */
timed_kind timed_kind_of(const site_record *site);

/* All that closed in a range under one name and kind. */
typedef struct {
    tally_row finished; /* the caller frees its histogram */
    uint64_t unfinished, flagged;
} named_sums;

#define NO_NAMED_SUMS ((named_sums){.finished = {.tag = EVENT_END, .whole.min = UINT64_MAX}})

/* Passes over a row that counts no zones. */
void named_sums_add(named_sums *sums, const tally_row *row);

/* `counted` is the range's tally of all zones. */
void named_sums_of(const catalog *c, const tally *counted, text name, timed_kind kind, named_sums *out);

/* Appends "; did you mean ...?" with the nearest names of the counters, or else of what closed in `counted`, if any
 * are near. */
void suggest_names(bytes *out, const catalog *c, const tally *counted, text wanted);
void suggest_counters(bytes *out, const catalog *c, text wanted);

#endif
