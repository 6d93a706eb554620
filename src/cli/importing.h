/* What `import` has in common with the commands that import a file in passing. */
#ifndef ZTK_CLI_IMPORTING_H
#define ZTK_CLI_IMPORTING_H

#include "convert/import/import.h"

typedef struct {
    const char *path;
    uint64_t next_ns;
} import_progress;

/* Options that show progress on standard error, once the import has taken a while. */
import_options showing_progress(import_progress *p, const char *path);

/* A line for each kind of repair, and of event skipped. */
void say_changes(const char *path, const import_report *changes);

#endif
