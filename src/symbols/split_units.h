/* Split DWARF: a binary has only a skeleton of each unit, and the functions are in a .dwo file, or in a .dwp package of
 * those. libdw reads packages only from version 0.191, and only beside the binary, so a unit is cut out of its package
 * here and handed to libdw as a .dwo file. */
#ifndef ZTK_SYMBOLS_SPLIT_UNITS_H
#define ZTK_SYMBOLS_SPLIT_UNITS_H

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

enum { SPLIT_SECTIONS = 4 };

/* Zeroed if there is no package. */
typedef struct {
    const elf_file *file;
    text index, strings, sections[SPLIT_SECTIONS];
    text skeleton_strings;
} dwarf_package;

/* Call it before libdw reads the file of the skeletons. It reads all that it needs. The package may be closed. */
dwarf_package dwarf_package_read(elf_file *package, elf_file *skeletons);

/* False if neither the package nor a .dwo file has the skeleton's other half. */
bool find_split_unit(const dwarf_package *p, Dwarf_Die *skeleton, Dwarf_Die *split);

#endif
