/* Writing protocol buffers. Each appends one field, by its number. */
#ifndef ZTK_CONVERT_EXPORT_PROTOBUF_H
#define ZTK_CONVERT_EXPORT_PROTOBUF_H

#include "base/vec.h"

void proto_number(bytes *out, unsigned field, uint64_t number);
void proto_fixed(bytes *out, unsigned field, uint64_t bits);

/* A string has to be UTF-8, so any other byte becomes U+FFFD. */
void proto_string(bytes *out, unsigned field, text string);

/* What is appended between these is a message, or packed numbers. */
size_t proto_open(bytes *out, unsigned field);
void proto_close(bytes *out, size_t opened);

#endif
