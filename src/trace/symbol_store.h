/* The names that a trace holds for addresses of code, and how they are written as metadata. */
#ifndef ZTK_TRACE_SYMBOL_STORE_H
#define ZTK_TRACE_SYMBOL_STORE_H

#include "base/map.h"
#include "base/vec.h"
#include "format/intern.h"
#include "format/meta.h"
#include "format/stacks.h"

/* Stored in traces. */
typedef enum {
    SYMBOL_NAMED = 0,
    SYMBOL_NONE = 1,      /* the right binary was found, and has no symbol there */
    SYMBOL_MISSING = 2,   /* no binary was found */
    SYMBOL_MISMATCHED = 3 /* the one at that path is of another build */
} symbol_state;

enum { INLINE_LIMIT = 64 };

/* Without debug information, it has only the function. */
typedef struct {
    text function, file;
    uint32_t line;
} source_frame;

/* The functions at one address: any that were inlined, innermost first, and then the one that holds them. */
typedef struct {
    symbol_state state;
    uint32_t count; /* 0 unless it is named */
    const source_frame *frames;
    uint32_t into_function; /* with SYMBOL_NONE: how far the address is from its function's start; 0 if not known */
    bool lacks_split_unit;  /* with SYMBOL_NAMED: its .dwo or .dwp file is missing, and with it the inlined functions */
} symbol;

/* Starts zeroed. */
typedef struct {
    map symbols, names;
    arena texts;
} symbol_store;

/* NULL if nobody has looked the address up. It lasts until that address is put again; its texts, until the end. */
const symbol *symbol_store_find(const symbol_store *s, code_address address);
void symbol_store_put(symbol_store *s, code_address address, const symbol *found);

/* Takes a record of kind META_NAME or META_SYMBOL. */
void symbol_store_take(symbol_store *s, const meta_record *record);
void symbol_store_free(symbol_store *s);

/* Appends the records of a symbol, and of those of its names that are not in `written` yet. */
void symbol_encode(bytes *records, intern_table *written, code_address address, const symbol *found);

#endif
