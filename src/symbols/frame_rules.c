#include "symbols/frame_rules.h"

#include "symbols/go_functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MODULE_LIMIT = 2048, KNOWN_LIMIT = 1 << 15, EXPRESSION_DEPTH = 8, ENTRY_CODE_BYTES = 80 };

typedef struct {
    elf_file file;
    Dwarf_CFI *tables;
    uint64_t entry;
    go_functions go;
} ruled_module;

void frame_rules_adopt(frame_rules *r, uint32_t module, elf_file *f)
{
    GElf_Ehdr header;
    if (map_find(&r->modules, module) || r->modules.count >= MODULE_LIMIT || !gelf_getehdr(f->elf, &header) ||
        header.e_machine != EM_X86_64)
        return;
    ruled_module *m = NEW(ruled_module);
    *m = (ruled_module){*f, dwarf_getcfi_elf(f->elf), header.e_entry, {{0}, {0}}};
    m->go = go_functions_read(&m->file);
    *f = (elf_file){0};
    elf_file_let_go(&m->file);
    map_put(&r->modules, module, m);
}

static frame_rule rule_of(Dwarf_Frame *row)
{
    frame_rule rule = {.shape = FRAME_WITHOUT_POINTER, .row = row};
    Dwarf_Op space[3];
    Dwarf_Op *steps;
    size_t count;
    for (int i = 0; i < REGISTER_COUNT; i++)
        rule.changed |= (uint32_t)(dwarf_frame_register(row, i, space, &steps, &count) == 0 && count > 0) << i;
    bool of_signal = false;
    dwarf_frame_info(row, NULL, NULL, &of_signal);
    if (!(rule.changed >> INSTRUCTION_POINTER))
        rule.shape = FRAME_OUTERMOST;
    else if (of_signal)
        rule.shape = FRAME_OF_SIGNAL;
    else if (dwarf_frame_cfa(row, &steps, &count) == 0 && count == 1 && steps->atom == DW_OP_bregx &&
             steps->number == FRAME_POINTER && steps->number2 == 2 * sizeof(uint64_t))
        rule.shape = FRAME_WITH_POINTER;
    return rule;
}

static void forget_rules(frame_rules *r)
{
    map_each (entry, &r->known) {
        free(((frame_rule *)entry->value.pointer)->row);
        free(entry->value.pointer);
    }
    map_free(&r->known);
}

const frame_rule *frame_rule_at(frame_rules *r, code_address address)
{
    frame_rule *rule = map_find(&r->known, address);
    if (rule)
        return rule;
    if (r->known.count == KNOWN_LIMIT)
        forget_rules(r);
    map_put(&r->known, address, rule = NEW(frame_rule));
    const ruled_module *m = map_find(&r->modules, address_module(address));
    Dwarf_Frame *row;
    if (m && m->tables && dwarf_cfi_addrframe(m->tables, address_offset(address), &row) == 0)
        *rule = rule_of(row);
    else if (m && m->entry != 0 && address_offset(address) - m->entry < ENTRY_CODE_BYTES)
        rule->shape = FRAME_OUTERMOST; /* the dynamic loader's first code has no tables */
    else if (m)
        rule->has_size = go_frame_bytes(&m->go, address_offset(address), &rule->size);
    return rule;
}

/* ---- DWARF's expressions, as far as compilers, linkers and well-known assembly code use them ---- */

static bool operand_of(const Dwarf_Op *step, const frame_state *s, uint64_t frame_end, uint64_t *value)
{
    uint64_t number =
        step->atom == DW_OP_bregx || step->atom == DW_OP_regx ? step->number : (uint64_t)step->atom - DW_OP_breg0;
    if (step->atom == DW_OP_call_frame_cfa)
        *value = frame_end;
    else if (step->atom >= DW_OP_lit0 && step->atom <= DW_OP_lit31)
        *value = (uint64_t)step->atom - DW_OP_lit0;
    else if (step->atom >= DW_OP_const1u && step->atom <= DW_OP_consts)
        *value = step->number;
    else if (number >= REGISTER_COUNT)
        return false;
    else if (step->atom == DW_OP_regx)
        *value = s->registers[number];
    else
        *value = s->registers[number] + (step->atom == DW_OP_bregx ? step->number2 : step->number);
    return true;
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool evaluate(const Dwarf_Op *steps, size_t count, const frame_state *s, uint64_t frame_end, uint64_t *result)
{
    uint64_t stack[EXPRESSION_DEPTH] = {0};
    uint64_t *top = stack;
    bool sound = true;
    for (const Dwarf_Op *step = steps; sound && step < steps + count; step++) {
        if (top < stack + EXPRESSION_DEPTH - 1 && operand_of(step, s, frame_end, top + 1))
            top++;
        else if (step->atom == DW_OP_plus_uconst)
            *top += step->number;
        else if (step->atom == DW_OP_deref)
            sound = read_copied(s, *top, top);
        else if (top > stack && combine(step->atom, top - 1, *top))
            top--;
        else
            sound = step->atom == DW_OP_stack_value;
    }
    *result = *top;
    return sound;
}

static bool restore(const frame_rule *rule, int number, const frame_state *s, uint64_t frame_end, uint64_t *value)
{
    Dwarf_Op space[3];
    Dwarf_Op *steps;
    size_t count;
    uint64_t result;
    if (dwarf_frame_register(rule->row, number, space, &steps, &count) != 0 ||
        !evaluate(steps, count, s, frame_end, &result))
        return false;
    if (steps[count - 1].atom != DW_OP_stack_value && steps[count - 1].atom != DW_OP_regx)
        return read_copied(s, result, value);
    *value = result;
    return true;
}

bool frame_step_out(const frame_rule *rule, frame_state *s)
{
    Dwarf_Op *steps;
    size_t count;
    uint64_t frame_end;
    if (!rule->row || dwarf_frame_cfa(rule->row, &steps, &count) != 0 || !evaluate(steps, count, s, 0, &frame_end) ||
        (frame_end < s->registers[STACK_POINTER] && rule->shape != FRAME_OF_SIGNAL))
        return false;
    frame_state caller = *s;
    for (uint32_t left = rule->changed; left != 0; left &= left - 1) {
        int number = __builtin_ctz(left);
        /* In an epilogue a register has been restored already, and its place lies below the copy. */
        if (!restore(rule, number, s, frame_end, &caller.registers[number]) && number == INSTRUCTION_POINTER)
            return false;
    }
    caller.registers[STACK_POINTER] = frame_end;
    *s = caller;
    return true;
}

void frame_rules_free(frame_rules *r)
{
    forget_rules(r);
    map_each (entry, &r->modules) {
        ruled_module *m = entry->value.pointer;
        dwarf_cfi_end(m->tables);
        vec_free(&m->go.spans);
        elf_file_close(&m->file);
        free(m);
    }
    map_free(&r->modules);
}
