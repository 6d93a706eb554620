/* Finds the files of a module: its binary, and its separate debug information. Only those of the same build count. */
#ifndef ZTK_SYMBOLS_LOCATE_H
#define ZTK_SYMBOLS_LOCATE_H

#include "symbols/elf_file.h"
#include "symbols/resolver.h"

/* Any may be closed. */
typedef struct {
    elf_file binary, debug;
    elf_file package; /* of split DWARF. It may be of another build, whose units then match no skeleton */
} module_files;

/* Returns SYMBOL_NAMED if one of the first two is open, and else why neither is. */
symbol_state locate_module(const symbol_search *search, const char *path, const char *identity, module_files *out);
void close_module_files(module_files *files);

/* For a file that cannot be reached by its module's path, since it has been deleted or lies in a container. It stays
 * open, and all resolvers of this process find it, until the process ends. */
void keep_module_file(const elf_file *f);

#endif
