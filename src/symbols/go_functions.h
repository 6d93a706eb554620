/* The table of functions that Go's runtime needs, and that stripping therefore keeps. From Go 1.18, for 64 bits. */
#ifndef ZTK_SYMBOLS_GO_FUNCTIONS_H
#define ZTK_SYMBOLS_GO_FUNCTIONS_H

#include "symbols/elf_file.h"
#include "symbols/spans.h"

/* It lasts until the file is closed. */
typedef struct {
    text table;
    code_spans spans; /* sorted; each one's owner is the place of its record */
} go_functions;

/* Empty if the file has none. */
go_functions go_functions_read(elf_file *f);

/* NULL if the table is damaged. */
const char *go_function_name(const go_functions *g, const code_span *function);

/* How far above the stack pointer the return address lies. False if the code is not Go's, or switches stacks. */
bool go_frame_bytes(const go_functions *g, uint64_t address, uint64_t *size);

#endif
