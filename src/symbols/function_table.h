/* Where a module's functions lie, by its symbol tables, and for stripped ones by its unwinding tables. */
#ifndef ZTK_SYMBOLS_FUNCTION_TABLE_H
#define ZTK_SYMBOLS_FUNCTION_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/spans.h"

typedef struct {
    VEC(const char *) names;
    code_spans named, stripped;
    Elf *embedded;
} function_table;

/* Either file may be closed. Free the table before closing them. */
function_table function_table_read(elf_file *binary, const elf_file *debug);

/* NULL if no function holds the address. The name is NULL for a stripped one. */
const code_span *function_at(const function_table *t, uint64_t address, const char **name);
void function_table_free(function_table *t);

#endif
