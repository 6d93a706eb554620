#include "symbols/scoped_names.h"

#include "base/vec.h"

#include <dwarf.h>

enum { REFERENCE_LIMIT = 8, NESTING_LIMIT = 32 };

Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute reference;
    Dwarf_Die next;
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &reference) ||
              dwarf_attr(&die, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &next))
            break;
        die = next;
    }
    return die;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Entries do not point to their parents, but they lie in order: each is within the last child that starts before it. */
static bool find_scope(Dwarf_Die *inner, Dwarf_Die *scope)
{
    bool found = false;
    Dwarf_Off wanted = dwarf_dieoffset(inner);
    Dwarf_Die at;
    for (bool more = dwarf_diecu(inner, &at, NULL, NULL); more && dwarf_dieoffset(&at) < wanted;) {
        int tag = dwarf_tag(&at);
        if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || is_class(tag)) {
            *scope = at;
            found = true;
        }
        more = dwarf_child(&at, &at) == 0;
        for (Dwarf_Die next; more && dwarf_siblingof(&at, &next) == 0 && dwarf_dieoffset(&next) <= wanted;)
            at = next;
    }
    return found;
}

static void add_own_name(bytes *out, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    int line = 0;
    int column = 0;
    if (name) {
        bytes_add(out, text_of(name));
    } else if (dwarf_tag(die) == DW_TAG_namespace) {
        bytes_add(out, text_of("(anonymous namespace)"));
    } else {
        dwarf_decl_line(die, &line);
        dwarf_decl_column(die, &column);
        bytes_printf(out, "{unnamed at %d:%d}", line, column);
    }
}

/* A function of C's, or with C's linkage, is called by its bare name wherever it was declared. */
static bool is_known_bare(Dwarf_Die *function)
{
    Dwarf_Die around;
    int language = dwarf_diecu(function, &around, NULL, NULL) ? dwarf_srclang(&around) : -1;
    if (language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11)
        return true;
    return dwarf_hasattr(function, DW_AT_external) && !(find_scope(function, &around) && is_class(dwarf_tag(&around)));
}

static char *spell(Dwarf_Die declaration)
{
    Dwarf_Die scopes[NESTING_LIMIT] = {declaration};
    size_t count = 1;
    for (Dwarf_Die outer; count < NESTING_LIMIT && find_scope(&scopes[count - 1], &outer);)
        scopes[count++] = declaration_of(outer);
    bytes name = {0};
    while (count-- > 0) {
        add_own_name(&name, &scopes[count]);
        bytes_add(&name, text_of(count > 0 ? "::" : ""));
    }
    char *kept = strdup(bytes_c_string(&name));
    ztk_bytes_free(&name);
    return kept;
}

const char *scoped_name(scoped_names *names, Dwarf_Die *function, const char *bare)
{
    Dwarf_Die declaration = declaration_of(*function);
    uint64_t key = (uintptr_t)declaration.addr;
    char *name = map_find(&names->by_declaration, key);
    if (!name) {
        name = is_known_bare(&declaration) || !dwarf_diename(&declaration) ? strdup(bare) : spell(declaration);
        if (name)
            map_put(&names->by_declaration, key, name);
    }
    return name ? name : bare;
}

void scoped_names_free(scoped_names *names)
{
    map_each (entry, &names->by_declaration)
        free(entry->value.pointer);
    map_free(&names->by_declaration);
}
