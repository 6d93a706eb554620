/* The code that another process has mapped, by which its addresses become modules and offsets. */
#ifndef ZTK_RECORD_PERF_ADDRESS_SPACE_H
#define ZTK_RECORD_PERF_ADDRESS_SPACE_H

#include "format/stream.h"
#include "symbols/frame_rules.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, end, file_offset;
    const char *path;
    char identity[IDENTITY_BYTES]; /* if the kernel did not give one, the file is known by its inode */
    uint64_t inode;
} file_mapping;

typedef struct {
    const uint64_t *addresses; /* innermost first; those of callers lie within their calls */
    uint32_t count;
    /* For a walk by frame pointers, if known: the registers, and the bytes from the stack pointer up. */
    uint64_t frame_pointer, stack_pointer;
    text top;
} raw_stack;

/* What the address spaces of one recording share. Starts zeroed, but for the stream. */
typedef struct {
    stream *stream;
    intern_table files;
    frame_rules rules;
} module_book;

/* Starts zeroed. */
typedef struct {
    VEC(struct mapped_code) mappings;
} address_space;

/* It takes the place of whatever it overlaps. */
void address_space_add(address_space *a, module_book *book, const file_mapping *mapping);
void address_space_copy(address_space *to, const address_space *from);

/* Replaces all with what the system now shows for that thread's process: nothing, if it has gone. */
void address_space_read(address_space *a, module_book *book, uint32_t thread_id);

/* Appends the stack as events hold it. It ends before the first caller that is in no code. */
void address_space_place(address_space *a, module_book *book, const raw_stack *stack, bytes *out);
void address_space_free(address_space *a);
void module_book_free(module_book *book);

#endif
