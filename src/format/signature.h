/* From a C++ function's signature, as a compiler writes it, to a name such as game::Audio::update. */
#ifndef ZTK_FORMAT_SIGNATURE_H
#define ZTK_FORMAT_SIGNATURE_H

#include "format/bytes.h"

/* The function's name after those of the namespaces, classes and functions that it lies in, without any arguments, so
 * that all compilers and all instances of a template agree. It is made in `space`, and keeps the innermost names if
 * that is too small. Empty if the signature is NULL or the function lies in nothing. Signal-safe. */
text ztk_qualified_function(const char *signature, text function, char *space, size_t capacity);

#endif
