/* From a module's unwinding tables: how large a function's frame is where it has no frame pointer. Only for x86-64. */
#ifndef ZTK_SYMBOLS_FRAME_RULES_H
#define ZTK_SYMBOLS_FRAME_RULES_H

#include "base/map.h"
#include "base/vec.h"
#include "symbols/elf_file.h"

/* Starts zeroed. */
typedef struct {
    map modules;
} frame_rules;

/* It may take the file over, and then leaves it closed. */
void frame_rules_adopt(frame_rules *r, uint32_t module, elf_file *f);

/* The bytes from the stack pointer up to the end of the return address; 0 if that is not how the frame is found. */
uint32_t frameless_bytes_at(const frame_rules *r, code_address address);
void frame_rules_free(frame_rules *r);

#endif
