/* The enumerations of a source file and its headers, with their values, and the names of their other types. */
#ifndef ZTK_TRACEGEN_ENUM_FINDER_H
#define ZTK_TRACEGEN_ENUM_FINDER_H

#include "tracegen/constant.h"
#include "tracegen/preprocess.h"
#include "tracegen/scopes.h"

typedef struct {
    text name;
    place at;
    constant value;
    bool after_doubt; /* its value follows from which branch of an #if was taken */
} enumerator;

typedef struct {
    place at;
    VEC(enumerator) members;
} found_enum;

typedef struct {
    text name;      /* with all its scopes */
    uint32_t index; /* of the enumeration */
} enum_name;

/* Starts zeroed but for the preprocessor's settings, and must not move. */
typedef struct {
    preprocessor pp;
    VEC(found_enum) enums;
    VEC(enum_name) names;
    intern_table types; /* the names of all, with their scopes */

    scopes scopes;
    intern_table constant_names;
    VEC(constant) constants;
    token_list body, unexpanded; /* of the enumeration being read */
    long body_depth;
    bool after_typedef; /* the last enumeration's name is still to come */
} enum_finder;

void enum_finder_read(enum_finder *f, const source_file *file);

/* Whether `end` is `whole`, or that less some outer scopes. */
bool name_ends_in(text whole, text end);

/* By a name that may lack outer scopes. NULL if there is none; `other` is another that differs from it, or NULL. */
const found_enum *enum_named(const enum_finder *f, text name, const found_enum **other);
void enum_finder_free(enum_finder *f);

#endif
