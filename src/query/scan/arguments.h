/* A zone's notes as keys and values, for SQL and the exports: its values, the arguments that an import kept, and the
 * fields of its tracepoints. */
#ifndef ZTK_QUERY_SCAN_ARGUMENTS_H
#define ZTK_QUERY_SCAN_ARGUMENTS_H

#include "query/scan/tracepoints.h"

typedef enum { ARGUMENT_SIGNED, ARGUMENT_UNSIGNED, ARGUMENT_REAL, ARGUMENT_TEXT, ARGUMENT_JSON } argument_type;

typedef struct {
    text key;
    argument_type type;
    uint64_t bits;      /* of a number */
    size_t start, size; /* of any other, for argument_text */
} argument;

/* Starts zeroed, and can be used again and again for one catalog. */
typedef struct {
    VEC(argument) list; /* of several with one key, only the last */
    bytes lines;        /* the texts that have no key */
    bytes spelt;
    tracepoint_book book;
} argument_list;

/* Each replaces the list. */
void arguments_of_notes(argument_list *a, const catalog *c, text notes);
void arguments_of_tracepoint(argument_list *a, const catalog *c, const event *e);

/* The key has to outlive the list's use. `bits` are a number's, and `spelt` is any other value. */
void set_argument(argument_list *a, text key, argument_type type, uint64_t bits, text spelt);

static inline text argument_text(const argument_list *a, const argument *one)
{
    return (text){bytes_text(&a->spelt).data + one->start, one->size};
}

/* Of one of the first three types. */
static inline long double argument_number(const argument *one)
{
    return one->type == ARGUMENT_REAL     ? (long double)real_of_bits(one->bits)
           : one->type == ARGUMENT_SIGNED ? (long double)(int64_t)one->bits
                                          : (long double)one->bits;
}

/* A real that is not finite becomes a string. */
void format_argument_json(bytes *out, const argument_list *a, const argument *one);
void argument_list_free(argument_list *a);

#endif
