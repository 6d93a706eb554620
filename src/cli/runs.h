/* The runs that a command is given as BASE... --vs NEW... */
#ifndef ZTK_CLI_RUNS_H
#define ZTK_CLI_RUNS_H

#include "cli/command.h"
#include "query/diff/diff.h"

/* The figures of a trace or a summary, which are to be freed either way. On failure it has said why. */
bool read_run(const char *path, const asked_range *range, bool with_paths, run_figures *out);

/* Adds them all. Returns an exit status, having said what was wrong with each that could not be used. */
int add_given_runs(const arguments *given, diff *d);

#endif
