/* The runs that a command is given as BASE... --vs NEW... */
#ifndef ZTK_CLI_RUNS_H
#define ZTK_CLI_RUNS_H

#include "cli/command.h"
#include "query/diff/diff.h"

/* Adds them all. Returns an exit status, having said what was wrong with each that could not be used. */
int add_given_runs(const arguments *given, diff *d);

#endif
