/* What the commands that write traces print as they go, and when they are done. */
#ifndef ZTK_CLI_PROGRESS_H
#define ZTK_CLI_PROGRESS_H

#include "record/observer.h"

/* Its progress line shows only on a terminal. */
extern const observer terminal_observer;

/* A line that the next one writes over. False, with nothing shown, unless standard error is a terminal. */
bool progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool progress_can_show(void);
void progress_clear(void);

/* The closing line: zones, size, losses, and the next command to type. `done` is a verb, such as "recorded". */
void say_written(const char *done, const char *path, const trace_totals *totals);

#endif
