/* libdw's own look-ups need .debug_aranges, which clang leaves out, and search a unit from its start each time. So
 * units and functions are indexed here. */
#include "symbols/debug_info.h"

#include "symbols/scoped_names.h"
#include "symbols/sections.h"
#include "symbols/spans.h"
#include "symbols/split_units.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { SCOPE_LIMIT = 1024 };

typedef struct {
    Dwarf_Die die;
    bool indexed, lacks_split_unit;
    uint64_t discarded_end; /* below it, the lines of discarded functions lie among those of real ones */
    VEC(Dwarf_Die) functions;
    code_spans spans;
    map copies; /* an address in each function, by its declaration */
} unit;

struct debug_info {
    Dwarf *dwarf;
    dwarf_package package;
    VEC(unit) units;
    code_spans spans;
    scoped_names names;
    map inlined; /* the declarations that have been given; plus 1, as inlined into themselves */
};

/* A linker moves what it has discarded to 0 or 1, where a large function would seem to cover real code. */
static bool add_spans(code_spans *spans, Dwarf_Die *die, uint64_t owner, uint64_t *discarded_end)
{
    uint32_t before = spans->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start > 1 && end > start)
            *vec_add(spans) = (code_span){start, end, owner, 0};
        else if (start <= 1)
            *discarded_end = max_u64(*discarded_end, end);
    }
    return spans->count > before;
}

debug_info *debug_info_open(elf_file *f, elf_file *package)
{
    unpack_debug_sections(f);
    dwarf_package split = dwarf_package_read(package, f);
    Dwarf *dwarf = f->elf ? dwarf_begin_elf(f->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    debug_info *d = NEW(debug_info);
    d->dwarf = dwarf;
    d->package = split;
    Dwarf_Die die;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, &die, NULL) == 0;) {
        if (die.addr && add_spans(&d->spans, &die, d->units.count, &(uint64_t){0}))
            *vec_add(&d->units) = (unit){.die = die};
    }
    code_spans_sort(&d->spans);
    return d;
}

static int add_function(Dwarf_Die *die, void *context)
{
    unit *u = context;
    if (add_spans(&u->spans, die, u->functions.count, &u->discarded_end)) {
        *vec_add(&u->functions) = *die;
        map_set(&u->copies, (uintptr_t)declaration_of(*die).addr, u->spans.items[u->spans.count - 1].start);
    }
    return DWARF_CB_OK;
}

static void index_unit(const debug_info *d, unit *u)
{
    uint8_t type = 0;
    Dwarf_Die functions = u->die;
    dwarf_cu_info(u->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    u->lacks_split_unit = type == DW_UT_skeleton && !find_split_unit(&d->package, &u->die, &functions);
    dwarf_getfuncs(u->lacks_split_unit ? &u->die : &functions, add_function, u, 0);
    code_spans_sort(&u->spans);
    u->indexed = true;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

/* Moves on to the child that holds the address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (bool more = dwarf_child(scope, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

/* Outermost first. */
static uint32_t calls_at(const unit *u, uint64_t address, Dwarf_Die calls[INLINE_LIMIT])
{
    const code_span *function = code_span_at(&u->spans, address);
    if (!function)
        return 0;
    uint32_t count = 1;
    Dwarf_Die scope = calls[0] = u->functions.items[function->owner];
    for (int depth = 0; depth < SCOPE_LIMIT && enter_scope(&scope, address); depth++) {
        /* Past the limit the innermost takes the last place, since the address's line is its own. */
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls[count < INLINE_LIMIT ? count++ : count - 1] = scope;
    }
    return count;
}

static debug_frame place_of_call(Dwarf_Die *call, const char *folder)
{
    Dwarf_Die top;
    Dwarf_Files *files;
    Dwarf_Word file;
    Dwarf_Word line;
    if (!number_of(call, DW_AT_call_file, &file) || !number_of(call, DW_AT_call_line, &line) ||
        !dwarf_diecu(call, &top, NULL, NULL) || dwarf_getsrcfiles(&top, &files, NULL) != 0)
        return (debug_frame){0};
    return (debug_frame){.folder = folder, .file = dwarf_filesrc(files, file, NULL, NULL), .line = (uint32_t)line};
}

static unit *unit_at(const debug_info *d, uint64_t address)
{
    const code_span *span = code_span_at(&d->spans, address);
    unit *u = span ? &d->units.items[span->owner] : NULL;
    if (u && !u->indexed)
        index_unit(d, u);
    return u;
}

static void name_frame(debug_info *d, const unit *u, Dwarf_Die *call, debug_frame *frame)
{
    frame->name = string_of(call, DW_AT_name);
    frame->linkage_name = string_of(call, DW_AT_linkage_name);
    if (!frame->linkage_name)
        frame->linkage_name = string_of(call, DW_AT_MIPS_linkage_name);
    if (frame->linkage_name || !frame->name)
        return;
    frame->scoped_name = scoped_name(&d->names, call, frame->name);
    if (dwarf_tag(call) == DW_TAG_inlined_subroutine)
        frame->copy_address = map_get(&u->copies, (uintptr_t)declaration_of(*call).addr);
}

uint32_t debug_info_frames(debug_info *d, uint64_t address, debug_frame frames[INLINE_LIMIT])
{
    unit *u = unit_at(d, address);
    if (!u)
        return 0;
    const char *folder = string_of(&u->die, DW_AT_comp_dir);
    Dwarf_Line *row = address >= u->discarded_end ? dwarf_getsrc_die(&u->die, address) : NULL;
    int line = 0;
    frames[0] = (debug_frame){0};
    if (row && dwarf_lineno(row, &line) == 0)
        frames[0] = (debug_frame){.folder = folder, .file = dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line};
    frames[0].lacks_split_unit = u->lacks_split_unit;

    Dwarf_Die calls[INLINE_LIMIT];
    uint32_t count = calls_at(u, address, calls);
    for (uint32_t i = 0; i < count; i++) {
        Dwarf_Die *call = &calls[count - 1 - i];
        if (i > 0)
            frames[i] = place_of_call(call + 1, folder);
        name_frame(d, u, call, &frames[i]);
    }
    return count > 0 ? count : 1;
}

bool debug_info_inlined(debug_info *d, uint64_t address, debug_frame_list *out)
{
    const unit *u = unit_at(d, address);
    const code_span *function = u ? code_span_at(&u->spans, address) : NULL;
    if (!function)
        return u && !u->lacks_split_unit;
    Dwarf_Die at = u->functions.items[function->owner];
    Dwarf_Die top;
    const char *producer = dwarf_diecu(&at, &top, NULL, NULL) ? string_of(&top, DW_AT_producer) : NULL;
    if (producer && strncmp(producer, "GNU ", 4) == 0 && strstr(producer, " -finstrument-functions"))
        return true;
    const void *own = declaration_of(at).addr;
    VEC(Dwarf_Die) scopes = {0};
    for (*vec_add(&scopes) = at; scopes.count > 0;) {
        for (bool more = dwarf_child(&scopes.items[--scopes.count], &at) == 0; more;
             more = dwarf_siblingof(&at, &at) == 0) {
            bool is_call = dwarf_tag(&at) == DW_TAG_inlined_subroutine;
            if (is_call || dwarf_tag(&at) == DW_TAG_lexical_block)
                *vec_add(&scopes) = at;
            const void *called = is_call ? declaration_of(at).addr : NULL;
            uint64_t key = (uintptr_t)called + (called == own);
            if (!called || map_get(&d->inlined, key))
                continue;
            map_set(&d->inlined, key, 1);
            name_frame(d, u, &at, memset(vec_add(out), 0, sizeof(debug_frame)));
        }
    }
    vec_free(&scopes);
    return true;
}

void debug_info_close(debug_info *d)
{
    if (!d)
        return;
    vec_each (unit, u, &d->units) {
        vec_free(&u->functions);
        vec_free(&u->spans);
        map_free(&u->copies);
    }
    vec_free(&d->units);
    vec_free(&d->spans);
    scoped_names_free(&d->names);
    map_free(&d->inlined);
    dwarf_end(d->dwarf);
    free(d);
}
