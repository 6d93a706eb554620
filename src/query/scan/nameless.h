/* Why some addresses of a module have no names, and what would give them some. */
#ifndef ZTK_QUERY_SCAN_NAMELESS_H
#define ZTK_QUERY_SCAN_NAMELESS_H

#include "query/scan/stacks.h"

/* The end of a sentence that starts with the module's path. */
const char *nameless_reason(const site_record *module, symbol_state state);

/* A sentence for each of the table's nameless modules; empty where nothing helps. */
typedef struct {
    text *items;
    arena texts;
} remedies;

remedies remedies_for(const stack_table *stacks);
void remedies_free(remedies *r);

#endif
