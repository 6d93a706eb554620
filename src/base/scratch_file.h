/* Room on disk for what does not fit in memory. */
#ifndef ZTK_BASE_SCRATCH_FILE_H
#define ZTK_BASE_SCRATCH_FILE_H

#include "base/error.h"

/* A file with no name, to read and write, in $TMPDIR, /var/tmp or /tmp. -1, with errno set, if none can be made. */
int scratch_file_open(void);

/* Marks an errno value as that of such a file, where it would be taken for the output's. 0 stays 0. */
enum { SCRATCH_ERROR = 1 << 20 };

static inline int in_scratch_file(int code)
{
    return code ? code | SCRATCH_ERROR : 0;
}

/* The message for an errno value from such a file. Returns false. */
bool scratch_file_failed(int code, error *e);

#endif
