/* Parameters as C and C++ write them, and the types that need no declaration. */
#ifndef ZTK_TRACEGEN_TYPES_H
#define ZTK_TRACEGEN_TYPES_H

#include "tracegen/tokens.h"

#include <zonetick/detail/trace_types.h>

/* One field of a value, and how it is got from the variable that comes before it. */
typedef struct {
    const char *suffix, *getter;
} type_part;

typedef struct {
    const char *names; /* parted by spaces; those of several words with hyphens */
    const char *c_type;
    ztk_field_type field;

    /* Only for classes. Text and bytes are then reached through data() and size(). */
    const char *header;
    const type_part *parts; /* ends in one with no getter */
} known_type;

/* Of a type's tokens, with no qualifiers or stars among them. NULL if it is none that is known. */
const known_type *known_type_of(token_span type);

typedef struct {
    token_span whole;    /* less its default value */
    const token *name;   /* or NULL */
    token_span length;   /* between its first pair of square brackets */
    uint32_t dimensions; /* how many pairs it has */
    uint32_t stars;
    bool is_function;
    token_list base; /* its type, less qualifiers, stars and brackets. The caller frees it */
} parameter;

parameter split_parameter(token_span tokens);

/* As they would be usually written, whatever the spaces were. */
void format_type(bytes *out, token_span type);

#endif
