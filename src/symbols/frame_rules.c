#include "symbols/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MODULE_LIMIT = 256, KNOWN_LIMIT = 1 << 18, X86_64_FRAME_POINTER = 6, X86_64_STACK_POINTER = 7 };

typedef struct {
    elf_file file;
    Dwarf_CFI *tables;
} ruled_module;

void frame_rules_adopt(frame_rules *r, uint32_t module, elf_file *f)
{
    GElf_Ehdr header;
    if (map_find(&r->modules, module) || r->modules.count >= MODULE_LIMIT || !gelf_getehdr(f->elf, &header) ||
        header.e_machine != EM_X86_64)
        return;
    ruled_module *m = NEW(ruled_module);
    *m = (ruled_module){*f, dwarf_getcfi_elf(f->elf)};
    *f = (elf_file){0};
    elf_file_let_go(&m->file);
    map_put(&r->modules, module, m);
}

/* Only the plain rules that compilers give ordinary functions. */
static frame_rule rule_of(Dwarf_Frame *frame)
{
    Dwarf_Op space[3];
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), space, &steps, &count) == 0 &&
        count == 0)
        return (frame_rule){.base = FRAME_OUTERMOST};
    if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx ||
        (steps->number != X86_64_STACK_POINTER && steps->number != X86_64_FRAME_POINTER) || steps->number2 > UINT32_MAX)
        return (frame_rule){.base = FRAME_UNKNOWN};
    frame_rule rule = {(uint32_t)steps->number2, 0,
                       steps->number == X86_64_STACK_POINTER ? FRAME_BY_STACK_POINTER : FRAME_BY_FRAME_POINTER};
    if (dwarf_frame_register(frame, X86_64_FRAME_POINTER, space, &steps, &count) == 0 && count == 0)
        return rule;
    if (count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst ||
        0 - steps[1].number > UINT16_MAX)
        return (frame_rule){.base = FRAME_UNKNOWN};
    rule.saved_pointer = (uint16_t)(0 - steps[1].number);
    return rule;
}

frame_rule frame_rule_at(frame_rules *r, code_address address)
{
    _Static_assert(sizeof(frame_rule) == sizeof(uint64_t), "a map holds it as a number");
    frame_rule rule = {.base = FRAME_UNKNOWN};
    uint64_t known = map_get(&r->known, address);
    if (known != 0)
        return *(frame_rule *)memcpy(&rule, &known, sizeof rule);
    const ruled_module *m = map_find(&r->modules, address_module(address));
    Dwarf_Frame *frame;
    if (m && m->tables && dwarf_cfi_addrframe(m->tables, address_offset(address), &frame) == 0) {
        rule = rule_of(frame);
        free(frame);
    }
    if (r->known.count == KNOWN_LIMIT)
        map_free(&r->known);
    map_set(&r->known, address, load_u64(&rule));
    return rule;
}

void frame_rules_free(frame_rules *r)
{
    map_each (entry, &r->modules) {
        ruled_module *m = entry->value.pointer;
        dwarf_cfi_end(m->tables);
        elf_file_close(&m->file);
        free(m);
    }
    map_free(&r->modules);
    map_free(&r->known);
}
