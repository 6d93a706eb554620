/* The sections of an ELF file by name, however they are compressed. */
#ifndef ZTK_SYMBOLS_SECTIONS_H
#define ZTK_SYMBOLS_SECTIONS_H

#include "base/vec.h"
#include "symbols/elf_file.h"

static inline uint32_t load_u32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* NULL unless the file has it, with contents. */
Elf_Scn *section_named(const elf_file *f, const char *name, GElf_Shdr *header);

/* Unpacked, or empty. It lasts until the file is closed. */
text section_contents(elf_file *f, const char *name);

/* Call it before libdw reads the file: before version 0.189 that passes over sections in zstd. */
void unpack_debug_sections(elf_file *f);

/* Leaves that many spare bytes after the section's contents. */
void pad_section(elf_file *f, const char *name, size_t spare);

/* MiniDebugInfo: the symbol table that Fedora and Android keep inside a stripped file. NULL if there is none; else end
 * it before the file is closed. */
Elf *open_embedded_symbols(elf_file *f);

typedef struct {
    const char *name;
    text contents;
} named_section;

/* The descriptor of a new file in memory, of the same kind as the model and with only those sections; or -1. */
int write_sections(const elf_file *model, const named_section *sections, size_t count);

#endif
