#include "symbols/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MODULE_LIMIT = 256, X86_64_STACK_POINTER = 7 };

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

uint32_t frameless_bytes_at(const frame_rules *r, code_address address)
{
    const ruled_module *m = map_find(&r->modules, address_module(address));
    Dwarf_Frame *frame;
    if (!m || !m->tables || dwarf_cfi_addrframe(m->tables, address_offset(address), &frame) != 0)
        return 0;
    Dwarf_Op *rule;
    size_t count;
    bool by_stack_pointer = dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx &&
                            rule->number == X86_64_STACK_POINTER;
    /* The outermost function has no return address, and says so. */
    Dwarf_Op space[3];
    Dwarf_Op *saved;
    uint32_t size = by_stack_pointer ? (uint32_t)rule->number2 : 0;
    if (dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), space, &saved, &count) != 0 ||
        count == 0)
        size = 0;
    free(frame);
    return size;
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
}
