/* What the commands that read a trace have in common: the range, the output format, and the warnings. */
#ifndef ZTK_CLI_READING_H
#define ZTK_CLI_READING_H

#include "cli/command.h"
#include "table/report.h"

/* clang-format off */
#define RANGE_OPTIONS \
    {"from", 0, "TIME", "leave out what came before, counted from the start: 1.5s"}, \
    {"to", 0, "TIME", "leave out what came then or later"}
#define THREAD_OPTION {"thread", 0, "NAME", "only the threads with this name or id"}
#define FORMAT_OPTIONS \
    {"json", 0, NULL, "write JSON"}, \
    {"csv", 0, NULL, "write CSV, with its notes on standard error"}
#define MARKDOWN_OPTION {"markdown", 0, NULL, "write Markdown, for a pull request"}
/* clang-format on */

typedef struct {
    const char *path;
    trace *trace;
    asked_range asked;
    selection range;
    map threads;
    report_format format;
} reading;

/* How every command opens a trace. A file in Chrome's JSON is first imported into a temporary file with no name, which
 * the trace's descriptor is then of; `imported`, unless NULL, tells whether it was. On failure it has said why. */
trace *open_input(const char *path, bool *imported);

/* From FORMAT_OPTIONS and MARKDOWN_OPTION. On false it has printed a usage error. */
bool option_format(const arguments *given, report_format *format);

/* Opens the trace that the first operand names, calls `use`, and warns if what was read was not whole. */
int with_reading(const arguments *given, int (*use)(const arguments *given, reading *in, void *context), void *context);

void warn_if_incomplete(const trace *t, const char *path);

#endif
