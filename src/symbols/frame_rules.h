/* From a module's unwinding tables: how to find a function's caller without frame pointers. Only for x86-64. */
#ifndef ZTK_SYMBOLS_FRAME_RULES_H
#define ZTK_SYMBOLS_FRAME_RULES_H

#include "base/map.h"
#include "base/vec.h"
#include "symbols/elf_file.h"

/* Starts zeroed. */
typedef struct {
    map modules, known;
} frame_rules;

/* It may take the file over, and then leaves it closed. */
void frame_rules_adopt(frame_rules *r, uint32_t module, elf_file *f);

typedef enum { FRAME_UNKNOWN = 1, FRAME_OUTERMOST, FRAME_BY_STACK_POINTER, FRAME_BY_FRAME_POINTER } frame_base;

/* A frame ends just above its return address, `size` bytes above the base. */
typedef struct {
    uint32_t size;
    uint16_t saved_pointer; /* how far below that end the caller's frame pointer is; 0 if still in its register */
    uint16_t base;          /* a frame_base */
} frame_rule;

frame_rule frame_rule_at(frame_rules *r, code_address address);
void frame_rules_free(frame_rules *r);

#endif
