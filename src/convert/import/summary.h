/* Reads what `export --format summary` wrote, also after an editor or a formatter has saved it again. */
#ifndef ZTK_CONVERT_IMPORT_SUMMARY_H
#define ZTK_CONVERT_IMPORT_SUMMARY_H

#include "query/diff/figures.h"

/* By its start. Only a regular file is looked at. */
bool is_summary(const char *path);

/* The figures are to be freed either way. */
bool read_summary(const char *path, run_figures *out, error *e);

#endif
