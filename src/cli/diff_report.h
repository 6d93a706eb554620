/* Prints a comparison. Every format gives the same verdict. */
#ifndef ZTK_CLI_DIFF_REPORT_H
#define ZTK_CLI_DIFF_REPORT_H

#include "query/diff/diff.h"
#include "table/report.h"

/* `limit` is how many paths to show, and zones of each quiet verdict; UINT64_MAX for the usual number. */
void report_comparison(const diff_result *result, const diff_rules *rules, report_format format, uint64_t limit);

/* A figure of a zone, which may be a time or a count. */
cell figure_cell(measured_kind kind, diff_figure figure, double value);

#endif
