/* Rows for the table of clickhouse.sql, in ClickHouse's format TabSeparatedWithNames. */
#ifndef ZTK_CONVERT_EXPORT_CLICKHOUSE_H
#define ZTK_CONVERT_EXPORT_CLICKHOUSE_H

#include "convert/export/formats.h"

extern const char *const clickhouse_options[];
int export_clickhouse(const export_job *job);

#endif
