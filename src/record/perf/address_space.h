/* The code that another process has mapped, by which its addresses become modules and offsets. */
#ifndef ZTK_RECORD_PERF_ADDRESS_SPACE_H
#define ZTK_RECORD_PERF_ADDRESS_SPACE_H

#include "record/perf/jit_names.h"
#include "symbols/frame_rules.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, end, file_offset;
    const char *path;
    char identity[IDENTITY_BYTES]; /* if the kernel did not give one, the file is known by its inode */
    uint64_t inode;
} file_mapping;

/* What the address spaces of one recording share. Starts zeroed, but for the stream. */
typedef struct {
    stream *stream;
    intern_table files;
    frame_rules rules;
    jit_book jit;
} module_book;

/* Starts zeroed, but for the first two. */
typedef struct {
    uint32_t pid;
    uint64_t start_ns; /* of the process; 0 if it is not known */
    jit_map *jit;
    VEC(struct mapped_code) mappings;
} address_space;

/* It takes the place of whatever it overlaps. */
void address_space_add(address_space *a, module_book *book, const file_mapping *mapping);
void address_space_copy(address_space *to, const address_space *from);

/* Replaces all with what the system now shows for that thread's process: nothing, if it has gone. */
void address_space_read(address_space *a, module_book *book, uint32_t thread_id);

/* 0 for an address that is in no code. */
code_address address_space_place(address_space *a, module_book *book, uint64_t address);

/* When the process or the recording has ended. */
void address_space_close(address_space *a, module_book *book);
void module_book_free(module_book *book);

#endif
