#include "symbols/function_table.h"

#include "symbols/go_functions.h"
#include "symbols/sections.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Of a function's aliases, the one that people call it by is not local, and has the fewest underscores before it. */
static uint32_t rank_of(const GElf_Sym *entry, const char *name)
{
    return (GELF_ST_BIND(entry->st_info) != STB_LOCAL ? 16U : 8U) - (uint32_t)min_u64(strspn(name, "_"), 4);
}

/* Assembly code often gives its symbols no size. Such a label reaches to the end of its section at most. */
static uint64_t furthest_end_of_label(Elf *elf, const GElf_Sym *entry, const char *name)
{
    GElf_Shdr section;
    return *name != '$' && gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) && section.sh_flags & SHF_EXECINSTR
               ? section.sh_addr + section.sh_size
               : 0;
}

static void read_symbol_tables(function_table *t, Elf *elf, code_spans *labels)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *table =
            header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        GElf_Sym entry;
        for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
            int type = GELF_ST_TYPE(entry.st_info);
            const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || entry.st_shndx == SHN_UNDEF ||
                !name || !*name)
                continue;
            /* Only a full table shows where the next function begins. */
            bool is_label = entry.st_size == 0 && header.sh_type == SHT_SYMTAB;
            uint64_t end = is_label ? furthest_end_of_label(elf, &entry, name) : entry.st_value + entry.st_size;
            if (end <= entry.st_value)
                continue;
            *vec_add(is_label ? labels : &t->named) =
                (code_span){entry.st_value, end, t->names.count, rank_of(&entry, name)};
            *vec_add(&t->names) = name;
        }
    }
}

/* The stubs through which calls reach other modules have no symbols, even where nothing was stripped. */
static void add_stubs(function_table *t, const elf_file *binary)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!section_named(binary, sections[i], &header))
            continue;
        *vec_add(&t->named) = (code_span){header.sh_addr, header.sh_addr + header.sh_size, t->names.count, 0};
        *vec_add(&t->names) = "(PLT stubs)";
    }
}

static void add_go_functions(function_table *t, elf_file *binary)
{
    go_functions go = go_functions_read(binary);
    vec_each (const code_span, function, &go.spans) {
        const char *name = go_function_name(&go, function);
        if (!name)
            continue;
        *vec_add(&t->named) = (code_span){function->start, function->end, t->names.count, 0};
        *vec_add(&t->names) = name;
    }
    vec_free(&go.spans);
}

/* Whether its functions' bounds are 32 bits each, with the start relative to its own place, as all compilers write
 * them. The letter R says how they are written, and only letters without data follow it. */
static bool has_usual_bounds(const Dwarf_CIE *common)
{
    return strchr(common->augmentation, 'R') && common->augmentation_data_size > 0 &&
           common->augmentation_data[common->augmentation_data_size - 1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void read_unwinding_tables(function_table *t, const elf_file *binary)
{
    GElf_Shdr header;
    Elf_Scn *section = section_named(binary, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const unsigned char *kind = data ? (const unsigned char *)elf_getident(binary->elf, NULL) : NULL;
    Dwarf_CFI_Entry entry;
    Dwarf_CFI_Entry common;
    code_spans of_signals = {0};
    for (Dwarf_Off at = 0; kind && dwarf_next_cfi(kind, data, true, at, &at, &entry) == 0;) {
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8 ||
            dwarf_next_cfi(kind, data, true, entry.fde.CIE_pointer, &(Dwarf_Off){0}, &common) != 0 ||
            !dwarf_cfi_cie_p(&common) || !has_usual_bounds(&common.cie))
            continue;
        uint64_t place = header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        uint64_t start = place + (uint64_t)(int32_t)load_u32(entry.fde.start);
        code_spans *list = strchr(common.cie.augmentation, 'S') ? &of_signals : &t->stripped;
        if (!code_span_at(&t->named, start))
            *vec_add(list) = (code_span){start, start + load_u32(entry.fde.start + 4), t->names.count, 0};
    }
    /* What a handler returns to. Stacks hold the byte before it, which no symbol covers. */
    *vec_add(&t->names) = "(signal)";
    vec_each (const code_span, span, &of_signals)
        *vec_add(&t->named) = *span;
    code_spans_sort(&t->named);
    vec_free(&of_signals);
}

/* Each that lies in no function becomes one, which ends where anything else begins. */
static void add_labels(function_table *t, code_spans *labels)
{
    code_spans_sort(labels);
    code_spans added = {0};
    vec_each (const code_span, label, labels) {
        const code_span *stripped = code_span_at(&t->stripped, label->start);
        if (code_span_at(&t->named, label->start))
            continue;
        code_span *span = vec_add(&added);
        *span = *label;
        span->end = min_u64(stripped ? stripped->end : label->end, code_span_after(labels, label->start));
        span->end = min_u64(
            span->end, min_u64(code_span_after(&t->named, label->start), code_span_after(&t->stripped, label->start)));
    }
    vec_each (const code_span, span, &added)
        *vec_add(&t->named) = *span;
    code_spans_sort(&t->named);
    vec_free(&added);
}

function_table function_table_read(elf_file *binary, const elf_file *debug)
{
    function_table t = {.embedded = open_embedded_symbols(binary)};
    code_spans labels = {0};
    read_symbol_tables(&t, debug->elf, &labels);
    read_symbol_tables(&t, binary->elf, &labels);
    read_symbol_tables(&t, t.embedded, &labels);
    add_stubs(&t, binary);
    add_go_functions(&t, binary);
    code_spans_sort(&t.named);
    read_unwinding_tables(&t, binary);
    code_spans_sort(&t.stripped);
    add_labels(&t, &labels);
    vec_free(&labels);
    return t;
}

const code_span *function_at(const function_table *t, uint64_t address, const char **name)
{
    const code_span *named = code_span_at(&t->named, address);
    *name = named ? t->names.items[named->owner] : NULL;
    return named ? named : code_span_at(&t->stripped, address);
}

void function_table_free(function_table *t)
{
    vec_free(&t->names);
    vec_free(&t->named);
    vec_free(&t->stripped);
    elf_end(t->embedded);
}
