/* What the commands that make a file from a trace have in common. The file appears only once it is whole. */
#ifndef ZTK_CLI_WRITING_H
#define ZTK_CLI_WRITING_H

#include "cli/command.h"
#include "trace/writer.h"

enum { FAILED_AND_SAID = -1 };

/* Each calls `write` for the file that -o names, which is made from the operands. That returns 0; the errno value of a
 * failed write, perhaps in_scratch_file; or the above. */
int write_file(const arguments *given, int (*write)(int fd, void *context), void *context);
int write_folder(const arguments *given, bool (*is_ours)(const char *file_name), int (*write)(int fd, void *context),
                 void *context);
int write_trace(const arguments *given, int (*write)(trace_writer *out, void *context), void *context);

#endif
