/* From a module's unwinding tables: how to find a function's caller without frame pointers. Only for x86-64. */
#ifndef ZTK_SYMBOLS_FRAME_RULES_H
#define ZTK_SYMBOLS_FRAME_RULES_H

#include "base/map.h"
#include "symbols/elf_file.h"

/* As DWARF numbers them. */
enum { FRAME_POINTER = 6, STACK_POINTER = 7, INSTRUCTION_POINTER = 16, REGISTER_COUNT = 17 };

/* A thread's registers in one function, and a copy of the innermost part of its stack. */
typedef struct {
    uint64_t registers[REGISTER_COUNT];
    uint64_t copied_from;
    text copy;
} frame_state;

/* False, and the word is left as it was, unless the copy holds it. */
static inline bool read_copied(const frame_state *s, uint64_t address, uint64_t *word)
{
    uint64_t at = address - s->copied_from;
    bool copied = at < s->copy.size && s->copy.size - at >= sizeof *word;
    if (copied)
        *word = load_u64(s->copy.data + at);
    return copied;
}

/* Starts zeroed. */
typedef struct {
    map modules, known;
} frame_rules;

/* It may take the file over, and then leaves it closed. */
void frame_rules_adopt(frame_rules *r, uint32_t module, elf_file *f);

typedef enum {
    FRAME_UNKNOWN, /* the tables have nothing on it */
    FRAME_OUTERMOST,
    FRAME_WITH_POINTER,
    FRAME_WITHOUT_POINTER,
    FRAME_OF_SIGNAL, /* what lies above it was interrupted, and made no call */
} frame_shape;

typedef struct {
    frame_shape shape;
    uint32_t changed; /* a bit for each register that is not the caller's */
    struct Dwarf_Frame_s *row;
    bool has_size; /* Go has no such tables, but tells how far above the stack pointer the return address is */
    uint64_t size;
} frame_rule;

/* It lasts until the next call. */
const frame_rule *frame_rule_at(frame_rules *r, code_address address);

/* Puts the caller's registers in the place of the function's. False, with nothing changed, if they cannot be had. */
bool frame_step_out(const frame_rule *rule, frame_state *s);
void frame_rules_free(frame_rules *r);

#endif
