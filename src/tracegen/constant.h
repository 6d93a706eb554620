/* Integer constant expressions, by the rules of C where int has 32 bits and long 64. */
#ifndef ZTK_TRACEGEN_CONSTANT_H
#define ZTK_TRACEGEN_CONSTANT_H

#include "tracegen/types.h"

typedef struct {
    uint64_t bits; /* with its sign extended */
    bool known, is_unsigned, is_wide;
} constant;

static inline bool is_negative(constant c)
{
    return !c.is_unsigned && c.bits >> 63;
}

static inline bool is_below(constant a, constant b)
{
    return is_negative(a) != is_negative(b) ? is_negative(a) : a.bits < b.bits;
}

typedef struct {
    /* The value of a name, which may be qualified. May be NULL. */
    constant (*look_up)(void *context, text name);
    void *context;
    bool all_wide; /* as in #if, where every number has 64 bits */
} constant_rules;

/* Not known if it is not sound, or depends on what is not known. */
constant evaluate(token_span expression, const constant_rules *rules);

/* Cast to that type; with NULL, as it is. */
constant constant_as(constant c, const known_type *type);

/* The value of an enumerator that follows one with this value. */
constant constant_after(constant before);

#endif
