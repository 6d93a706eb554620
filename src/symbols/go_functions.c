#include "symbols/go_functions.h"

#include "symbols/sections.h"

/* The first word: the version, the smallest instruction's size, which is left out here, and a pointer's size. */
#define GO_1_18 0x08000000FFFFFFF0U
#define GO_1_20 0x08000000FFFFFFF1U
#define INSTRUCTION_SIZE_BITS 0x00FF000000000000U

/* Places in the runtime's pcHeader, _func and moduledata. */
enum { HEAD_COUNT = 8, HEAD_CODE = 24, HEAD_NAMES = 32, HEAD_STEPS = 56, HEAD_LIST = 64, HEAD_BYTES = 72 };
enum { RECORD_NAME = 4, RECORD_STACK_STEPS = 16, RECORD_FLAGS_1_18 = 37, RECORD_FLAGS = 41, RECORD_BYTES = 42 };
enum { MODULE_CODE = 22 * 8 };

enum { ENTRY_BYTES = 8, IS_OUTERMOST = 1, SWITCHES_STACKS = 2 };

static text from(text whole, uint64_t place)
{
    return place <= whole.size ? (text){whole.data + place, whole.size - (size_t)place} : text_of("");
}

static text part(const go_functions *g, size_t field)
{
    return from(g->table, load_u64(g->table.data + field));
}

static uint64_t version_of(text table)
{
    return table.size >= HEAD_BYTES ? load_u64(table.data) & ~INSTRUCTION_SIZE_BITS : 0;
}

/* The system's linker merges it with other data. A program's own constants may look like its first word. */
static text find_table(elf_file *f)
{
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(sections) && section_named(f, ".go.buildinfo", &(GElf_Shdr){0}); i++) {
        for (text rest = section_contents(f, sections[i]); rest.size > 0; rest = from(rest, sizeof(uint64_t))) {
            if ((version_of(rest) == GO_1_18 || version_of(rest) == GO_1_20) &&
                load_u64(rest.data + HEAD_NAMES) - HEAD_BYTES < HEAD_BYTES)
                return rest;
        }
    }
    return text_of("");
}

/* Go 1.26 has it no longer in the table. */
static uint64_t start_of_code(elf_file *f, text table)
{
    text field = from(section_contents(f, ".go.module"), MODULE_CODE);
    return field.size >= sizeof(uint64_t) ? load_u64(field.data) : load_u64(table.data + HEAD_CODE);
}

go_functions go_functions_read(elf_file *f)
{
    go_functions g = {find_table(f), {0}};
    uint64_t code = g.table.size > 0 ? start_of_code(f, g.table) : 0;
    if (code == 0)
        return g;
    /* Each entry is a function's start and its record's place. One more start ends the last. */
    text list = part(&g, HEAD_LIST);
    uint64_t count = load_u64(g.table.data + HEAD_COUNT);
    for (uint64_t i = 0; i < count && i + 1 < list.size / ENTRY_BYTES; i++) {
        const char *entry = list.data + i * ENTRY_BYTES;
        text record = from(list, load_u32(entry + 4));
        if (record.size >= RECORD_BYTES)
            *vec_add(&g.spans) = (code_span){code + load_u32(entry), code + load_u32(entry + ENTRY_BYTES),
                                             (uint64_t)(record.data - g.table.data), 0};
    }
    return g;
}

const char *go_function_name(const go_functions *g, const code_span *function)
{
    text name = from(part(g, HEAD_NAMES), load_u32(g->table.data + function->owner + RECORD_NAME));
    return memchr(name.data, 0, name.size) && *name.data ? name.data : NULL;
}

bool go_frame_bytes(const go_functions *g, uint64_t address, uint64_t *size)
{
    const code_span *function = code_span_at(&g->spans, address);
    const char *record = function ? g->table.data + function->owner : NULL;
    if (!record || load_u32(record + RECORD_STACK_STEPS) == 0 ||
        record[version_of(g->table) == GO_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS] & (IS_OUTERMOST | SWITCHES_STACKS))
        return false;
    /* Pairs of a change in the size, whose lowest bit is the sign, and the bytes of code for which that holds. */
    scanner steps = scanner_of(from(part(g, HEAD_STEPS), load_u32(record + RECORD_STACK_STEPS)));
    *size = UINT64_MAX;
    for (uint64_t end = function->start, change; (change = scan_varint(&steps)) != 0;) {
        *size += change & 1 ? ~(change >> 1) : change >> 1;
        end += scan_varint(&steps);
        if (address < end)
            return true;
    }
    return false;
}
