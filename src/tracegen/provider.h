/* A provider file, parsed and checked. Its texts are the workspace's, and end in a NUL. */
#ifndef ZTK_TRACEGEN_PROVIDER_H
#define ZTK_TRACEGEN_PROVIDER_H

#include "format/intern.h"
#include "tracegen/types.h"

/* LTTng takes PROVIDER:NAME of up to 255 bytes. */
enum { PROVIDER_NAME_LIMIT = 64, NAME_LIMIT = 190 };

typedef struct {
    const char *name;
    place at;
    ztk_field_type type;
    VEC(ztk_label) labels;
    size_t schema_bytes;
    bool used;
} enumeration;

typedef enum {
    ARGUMENT_NUMBER,
    ARGUMENT_NAMED, /* an enumeration or flags */
    ARGUMENT_POINTER,
    ARGUMENT_FUNCTION,
    ARGUMENT_C_STRING,
    ARGUMENT_CLASS,
    ARGUMENT_UNDECLARED,
} argument_kind;

typedef struct {
    const char *name;
    place at;
    argument_kind kind;
    const char *type;        /* less its qualifiers; for a function, all of it that comes before the name */
    const char *type_after;  /* and all that comes after */
    const known_type *known; /* of a number or a class */
    const enumeration *named;
    bool is_array;
    uint32_t fixed_count;
    const char *length; /* the argument that holds the count, or NULL */
} argument;

/* What is recorded. An argument has one, or one for each part of its class. */
typedef struct {
    const char *name;
    const argument *argument;
    const type_part *part; /* or NULL */
    ztk_field_type type;   /* unless the argument's is undeclared, and so the compiler's to find */
    bool is_array;
} declared_field;

typedef struct declared_point {
    const char *name;
    const char *declaration;
    place at;
    VEC(argument) arguments;
    VEC(declared_field) fields;
    bool needs_cpp;
    int role;         /* ZTK_I_ALONE, ZTK_I_ENTRY or ZTK_I_EXIT */
    const char *zone; /* of either of the last two, the name that they share */
    const struct declared_point *partner;
} declared_point;

typedef struct {
    const char *name;
    const source_file *file;
    VEC(text) prefixes;
    VEC(enumeration) enumerations;
    VEC(declared_point) points;
    intern_table point_names, enumeration_names; /* an id is one more than a place in the list */
} provider;

/* Reports every fault. The provider is of use only if there was no error, and is freed either way. */
void provider_parse(workspace *w, const source_file *file, const char *name, bool lenient, provider *p);
void provider_free(provider *p);

/* What comes between a path's last slash and its next dot, made a name that C takes. NULL if it is empty or too long.
 */
const char *provider_name_of(workspace *w, const char *path);

/* ---- Between the parser's own files ---- */

/* `body` is what lies between the braces. */
void parse_enumeration(workspace *w, token_span body, bool lenient, enumeration *out);

/* `list` is what lies between the parentheses. All enumerations must have been parsed. */
void parse_arguments(workspace *w, provider *p, token_span list, declared_point *point);

/* A copy of the name, with an error if it is too long. */
const char *checked_name(workspace *w, const token *name);

#endif
