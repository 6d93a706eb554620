/* The names that C++ and Rust give the linker, as people write them. */
#ifndef ZTK_SYMBOLS_DEMANGLE_H
#define ZTK_SYMBOLS_DEMANGLE_H

#include "base/vec.h"

/* Appends nothing, and returns false, for NULL or a name that is not mangled. */
bool add_demangled(bytes *out, const char *name);

#endif
