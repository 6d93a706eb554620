/* GCC gives no mangled name to what is private to a file, such as lambdas and unnamed namespaces. By their bare names
 * every `operator()` and every `run` would count as one function. */
#ifndef ZTK_SYMBOLS_SCOPED_NAMES_H
#define ZTK_SYMBOLS_SCOPED_NAMES_H

#include "base/map.h"

#include <elfutils/libdw.h>

/* Starts zeroed. */
typedef struct {
    map by_declaration;
} scoped_names;

/* Its first declaration, which all its copies share, and which alone stands inside its scopes. */
Dwarf_Die declaration_of(Dwarf_Die die);

/* The function's name after those of the C++ scopes around it, or else `bare`. It lasts until they are freed. */
const char *scoped_name(scoped_names *names, Dwarf_Die *function, const char *bare);
void scoped_names_free(scoped_names *names);

#endif
