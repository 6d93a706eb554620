/* The table of the zones that ran and were not recorded, which `stats` and `info` share. */
#ifndef ZTK_REPORT_ABSENCES_H
#define ZTK_REPORT_ABSENCES_H

#include "table/table.h"

extern const table_kind absences_table;

/* Of a range that ends at `to_ns`. The view's filter applies to their names. */
void report_absences(report *r, const trace *from, uint64_t to_ns, table_view view);

#endif
