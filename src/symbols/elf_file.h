/* One ELF file, and what tells it from another build. It is read, not mapped, since it may be written over meanwhile.
 */
#ifndef ZTK_SYMBOLS_ELF_FILE_H
#define ZTK_SYMBOLS_ELF_FILE_H

#include "base/vec.h"
#include "format/stacks.h"

#include <gelf.h>

#define VDSO_NAME "[vdso]"

/* Zeroed while closed. */
typedef struct {
    Elf *elf;
    int fd;
    uint64_t inode, modified_wall_ns;
    char identity[IDENTITY_BYTES];
    VEC(void *) blocks; /* what has been unpacked from it */
} elf_file;

/* Opens only a regular file, whatever a trace names. The vdso, by any of its names, is this process's own. */
bool elf_file_open(elf_file *f, const char *path);

/* From a place in the file's code to its address as linked. */
bool elf_file_address(const elf_file *f, uint64_t file_offset, uint64_t *address);

/* The code at that address as linked; empty unless the file has it all. It lasts until the file is closed. */
text elf_file_code(const elf_file *f, uint64_t address, uint64_t size);

/* Gives up the descriptor. What has been read stays. */
void elf_file_let_go(elf_file *f);
void elf_file_close(elf_file *f);

#endif
