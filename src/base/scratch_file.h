/* Room on disk for what does not fit in memory. */
#ifndef ZTK_BASE_SCRATCH_FILE_H
#define ZTK_BASE_SCRATCH_FILE_H

#include "base/error.h"

/* A file with no name, to read and write, in $TMPDIR or /tmp. -1, with errno set, if none can be made. */
int scratch_file_open(void);

/* The message for an errno value from such a file. Returns false. */
bool scratch_file_failed(int code, error *e);

#endif
