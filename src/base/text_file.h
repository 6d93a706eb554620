/* From a file's bytes to UTF-8 text. A byte-order mark names the encoding, and is dropped; without one it is UTF-8. */
#ifndef ZTK_BASE_TEXT_FILE_H
#define ZTK_BASE_TEXT_FILE_H

#include "base/vec.h"

/* Starts zeroed. */
typedef struct {
    bool started;
    size_t unit_size; /* in bytes; 0 for UTF-8, which is passed on as it is */
    bool big_endian;
    bytes held; /* what may be the first part of a mark or a character */
} text_decoder;

/* Appends the text of the next piece of a file; an empty piece ends it. What is no character becomes U+FFFD. */
void decode_text(text_decoder *d, text piece, bytes *out);
void text_decoder_free(text_decoder *d);

/* Appends a whole file's text, with a line feed for each kind of line ending. Returns an errno value, or 0. */
int read_text_file(const char *path, size_t limit_bytes, bytes *out);

#endif
