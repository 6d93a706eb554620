/* A file's text as UTF-8, a piece at a time, however it is compressed and encoded. */
#ifndef ZTK_CONVERT_IMPORT_TEXT_SOURCE_H
#define ZTK_CONVERT_IMPORT_TEXT_SOURCE_H

#include "base/error.h"
#include "base/text_file.h"

#include <zlib.h>

/* Starts zeroed, but for the descriptor, which stays the caller's. */
typedef struct {
    int fd;
    bool failed; /* it cannot be read */
    error cause;
    uint64_t taken; /* bytes of the file */
    bool compressed;
    bool broken; /* it is cut short or damaged; all before that has been given */

    bool started, ended;
    gzFile file;
    struct archive *archive;
    bytes stored;
    text_decoder decoder;
} text_source;

/* Appends some more. False if there is none. */
bool text_source_read(text_source *s, bytes *out);
void text_source_free(text_source *s);

#endif
