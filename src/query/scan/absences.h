/* The zones that ran and were not recorded: those that were culled, and those that the recording's patterns skipped. */
#ifndef ZTK_QUERY_SCAN_ABSENCES_H
#define ZTK_QUERY_SCAN_ABSENCES_H

#include "trace/trace.h"

typedef struct {
    uint32_t site;
    bool culled;
    uint64_t from_ns; /* when it was first culled; 0 if it was skipped */
} absence;

typedef VEC(absence) absence_list;

/* One for each name and place, of those that a range which ends at `to_ns` lacks. The caller frees the list. */
absence_list list_absences(const catalog *c, uint64_t to_ns);

/* When each zone was first culled, counted from the trace's start and at least 1, by the hash of its qualified name. */
map culled_names(const trace *t, uint64_t to_ns);

/* The same of the zone that a user has named; 0 if it was not culled. */
uint64_t named_zone_culled_from(const trace *t, uint64_t to_ns, text name);

/* Appends the options that chose what was recorded, such as: --only 'draw*'. Nothing, if there were none. */
void format_patterns(bytes *out, const catalog *c);

#endif
