/* From a module and an offset to functions, files and lines. It reads only files of the module's own build, so it gives
 * the right name or none. One resolver serves one thread. */
#ifndef ZTK_SYMBOLS_RESOLVER_H
#define ZTK_SYMBOLS_RESOLVER_H

#include "base/error.h"
#include "trace/symbol_store.h"

/* Folders to look in, with colons between them. */
#define DEBUG_PATH_VARIABLE "ZONETICK_DEBUG_PATH"

/* Where to look, beyond the module's path, that variable and the system's debug folder. Zeroed, it is nowhere. */
typedef struct {
    const char *folders; /* likewise */
    bool debuginfod;     /* the only way to the network */
} symbol_search;

bool debuginfod_usable(error *e);

typedef struct resolver resolver;

resolver *resolver_open(symbol_search search);

/* The result lasts until the next call. */
const symbol *resolve(resolver *r, const site_record *module, uint64_t offset);

/* Appends, each with a NUL, the names of the functions that were inlined into the one at that address as linked. It
 * may leave out those that it has given before. False if there is no debug information to tell. */
bool resolve_inlined(resolver *r, const site_record *module, uint64_t address, bytes *names);

/* Where a function lies, even a stripped one. `start` and `end` count as the module's offsets do. */
typedef struct {
    uint64_t start, end;
    uint64_t address; /* its start, as linked */
} function_extent;

/* The one that holds the offset; false if none does. */
bool resolve_extent(resolver *r, const site_record *module, uint64_t offset, function_extent *out);
void resolver_close(resolver *r);

#endif
