/* Finds the files of a module: its binary, and its separate debug information. Only those of the same build count. */
#ifndef ZTK_SYMBOLS_LOCATE_H
#define ZTK_SYMBOLS_LOCATE_H

#include "symbols/elf_file.h"
#include "symbols/resolver.h"

/* Either may be closed. Returns SYMBOL_NAMED if one is open, and else why none is. */
symbol_state locate_module(const symbol_search *search, const char *path, const char *identity, elf_file *binary,
                           elf_file *debug);

#endif
