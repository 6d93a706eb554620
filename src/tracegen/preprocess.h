/* As much of the preprocessor as it takes to find an enumeration's values.
 *
 * Only the compiler knows its own macros, so a condition may be unknown. Then each of its branches is read, as a region
 * of its own, and what depends on which was taken is not known either. */
#ifndef ZTK_TRACEGEN_PREPROCESS_H
#define ZTK_TRACEGEN_PREPROCESS_H

#include "format/intern.h"
#include "tracegen/tokens.h"

typedef VEC(const char *) string_list;

typedef struct {
    bool defined, takes_arguments;
    bool in_doubt; /* it may be defined otherwise, or not at all */
    uint32_t region;
    token_list parameters, body;
} macro;

/* Set the first two, and leave the rest zeroed. */
typedef struct {
    workspace *w;
    const string_list *folders; /* of -I; NULL to read no file */
    bool is_cpp;

    intern_table macro_names, files_read;
    VEC(macro) macros;
    VEC(uint32_t) region_parents; /* of each from 1. Region 0 is what is certain */
    token_list unfound;           /* the names of headers */

    /* Takes each line that is no directive, with its macros still in it. */
    void (*take)(void *context, token_span code);
    void *context;
} preprocessor;

/* Reads the file and what it includes. Each header is read once. */
void preprocess(preprocessor *pp, const source_file *file);
void preprocessor_free(preprocessor *pp);

/* Whether all that is in region `inner` is in `outer` too. */
bool region_within(const preprocessor *pp, uint32_t inner, uint32_t outer);

/* ---- macros.c ---- */

/* NULL if nothing was ever said of that name. */
const macro *macro_named(const preprocessor *pp, text name);

/* `line` follows the word define or undef. */
void set_macro(preprocessor *pp, token_span line, bool defined, uint32_t region);

/* Appends the tokens with their macros replaced. One that is in doubt, or too large, leaves a token of no value. */
void expand_macros(preprocessor *pp, token_span tokens, token_list *out);

#endif
