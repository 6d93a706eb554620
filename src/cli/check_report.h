/* The outcomes of `zonetick check`, for people and for CI. */
#ifndef ZTK_CLI_CHECK_REPORT_H
#define ZTK_CLI_CHECK_REPORT_H

#include "base/output.h"
#include "check/check.h"
#include "table/report.h"

void report_outcomes(const check_result *result, report_format format);

/* Writes JUnit XML, with a test case for each outcome, and commits the file. */
bool write_junit(const check_result *result, output_file *file, error *e);

#endif
