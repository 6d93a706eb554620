/* What gen and scan have in common. */
#ifndef ZTK_CLI_GENERATING_H
#define ZTK_CLI_GENERATING_H

#include "cli/command.h"
#include "tracegen/source.h"

extern const command gen_command, scan_command;

/* Prints all that was said of the sources. True if none of it was an error. */
bool print_remarks(workspace *w);

/* Whether there is a file at the path that does not begin with `mark`. */
bool is_foreign_file(const char *path, const char *mark);

/* Replaces the file all at once, or leaves it as it was. Returns an exit status. */
int write_generated(const char *path, text contents);

#endif
