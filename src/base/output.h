/* A file that takes its name only when told to, so that a good file is never replaced by a partial one. */
#ifndef ZTK_BASE_OUTPUT_H
#define ZTK_BASE_OUTPUT_H

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    int fd;
    bool open, replace, published;
    bytes path;
    bytes old;       /* where the file that it replaced is kept meanwhile; or empty */
    bytes temporary; /* empty while the file has no name at all */
} output_file;

/* Fails if the path exists and may not be replaced. "-", a device or a pipe is simply written to. */
bool output_open(output_file *file, const char *path, bool replace, error *e);

/* The same, for one that is made from other files, and is to be no more open than they are: see file_mode.h. */
bool output_open_from(output_file *file, const char *path, bool replace, char *const *sources, error *e);

/* Gives the file its name while it is still being written. One that it replaces is kept as PATH.old, until it is whole.
 */
bool output_publish(output_file *file, error *e);
void output_now_whole(output_file *file);

/* Publishes and closes a file that is whole. */
bool output_commit(output_file *file, error *e);

/* Closes the file. If it was not published, nothing is left of it. */
void output_close(output_file *file);

/* The message for an errno value from writing the file. Returns false. */
bool output_failed(const output_file *file, int code, error *e);

/* NAME.ztk as NAME.NUMBER.ztk. */
void numbered_path(bytes *out, const char *path, uint64_t number);

#endif
