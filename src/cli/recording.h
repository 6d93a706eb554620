/* The options that choose what is recorded of a program, which `record` and `check` share. */
#ifndef ZTK_CLI_RECORDING_H
#define ZTK_CLI_RECORDING_H

#include "base/error.h"
#include "cli/command.h"

/* clang-format off */
#define RECORDING_OPTIONS \
    {"waits", 0, NULL, "record where any program blocks, and what let it go on"}, \
    {"heap", 0, NULL, "record every allocation and free of any program, with its call stack"}, \
    {"functions", 0, "[=PATTERNS]", "make a zone of each function that `zonetick cc` compiled"}, \
    {"no-cull", 0, NULL, "keep recording functions that are very short and called very often"}, \
    {"only", 0, "PATTERNS", "record only the zones with these names, files or modules: 'draw*,*/net/*'"}, \
    {"skip", 0, "PATTERNS", "do not record the zones with these names, files or modules"}
/* clang-format on */

/* The name of one of those that is given, or NULL. */
const char *given_recording_option(const arguments *given);

/* Puts them into the environment that the program, which is the first operand, will inherit. */
bool prepare_recording(const arguments *given, error *e);

#endif
