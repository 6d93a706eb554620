/* A file's text as UTF-8, a piece at a time, whether or not it is gzipped, has a byte-order mark, or is UTF-16. */
#ifndef ZTK_CONVERT_TEXT_SOURCE_H
#define ZTK_CONVERT_TEXT_SOURCE_H

#include "base/vec.h"

#include <zlib.h>

typedef enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } text_encoding;

/* Starts zeroed, but for the descriptor, which stays the caller's. */
typedef struct {
    int fd;
    int error;      /* the errno value of a failed read */
    uint64_t taken; /* bytes of the file */
    bool gzipped;
    bool broken; /* the gzip stream is cut short or damaged; all before that has been given */

    bool started, in_member;
    text_encoding encoding;
    z_stream zip;
    bytes stored, encoded;
} text_source;

/* Appends some more. False if there is none. */
bool text_source_read(text_source *s, bytes *out);
void text_source_free(text_source *s);

#endif
