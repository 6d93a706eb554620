/* What `explain` and the viewer share with the report of waits. */
#ifndef ZTK_REPORT_WAITS_H
#define ZTK_REPORT_WAITS_H

#include "query/reports/waits.h"
#include "report/registry.h"

extern const table_kind wait_party_table;
void add_wait_parties(table *t, const waits_result *result);

/* The thread that ended a wait, or words for what did. */
cell waker_cell(const catalog *c, wait_outcome outcome, uint32_t track);

#endif
