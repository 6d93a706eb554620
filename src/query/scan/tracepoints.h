/* Typed tracepoints: their schemas, and the fields of their events.
 *
 * An EVENT_TRACEPOINT stands alone. An EVENT_ZONE_TRACEPOINT is the entry or the exit of the innermost zone, and is
 * among that zone's notes as well. Either has a SITE_TRACEPOINT, and a payload that these functions decode. */
#ifndef ZTK_QUERY_SCAN_TRACEPOINTS_H
#define ZTK_QUERY_SCAN_TRACEPOINTS_H

#include "query/scan/events.h"

#include <zonetick/detail/trace_types.h>

static inline bool is_tracepoint(const event *e)
{
    return e->kind == EVENT_TRACEPOINT || e->kind == EVENT_ZONE_TRACEPOINT;
}

typedef struct {
    uint32_t site;
    text provider, name;
    VEC(ztk_field) fields;
    VEC(ztk_label) labels; /* that the fields point into */
} tracepoint;

/* The schemas that have been asked for. Starts zeroed, and serves one catalog. */
typedef struct {
    map by_site;
    arena names;
} tracepoint_book;

/* Never NULL: a site that is no tracepoint's has no fields. To list them all, ask for each of the catalog's sites of
 * kind SITE_TRACEPOINT. Several may share a provider and a name, if they come from different builds. */
const tracepoint *tracepoint_at(tracepoint_book *book, const catalog *c, uint32_t site);
void tracepoint_book_free(tracepoint_book *book);

/* What a value is, to formats that have types of their own. Names, addresses, bytes and arrays are best spelt. */
typedef enum { FORM_SIGNED, FORM_UNSIGNED, FORM_REAL, FORM_BOOL, FORM_TEXT, FORM_BYTES, FORM_SPELT } field_form;
field_form form_of_field(const ztk_field *field);

typedef struct {
    const ztk_field *field;
    bool is_array, is_null, was_cut;
    uint64_t bits; /* of a number, with its sign extended; or how many elements an array has */
    double real;   /* of a float or a double */
    text data;     /* of text or bytes; of an array, what next_element reads */
} field_value;

typedef struct {
    const tracepoint *point;
    uint32_t next;
    scanner in;
} field_reader;

static inline field_reader fields_of_event(const tracepoint *point, const event *e)
{
    return (field_reader){point, 0, scanner_of(e->payload)};
}

/* In the order of point->fields. False after the last, or where the payload ends too soon. */
bool next_field(field_reader *reader, field_value *value);
bool find_field(const tracepoint *point, const event *e, text name, field_value *value);

/* Takes the first element off an array. */
bool next_element(field_value *array, field_value *element);

/* Each appends. For people: Paying, Custom(150), Gift|Express, 0x7f00, [1, 2], (null), or text as it is. */
void format_field(bytes *out, const field_value *value);

/* id=7, state=Paying, customer="Ada" */
void format_fields(bytes *out, const tracepoint *point, const event *e);

/* A JSON value: a number, a boolean, null, an array, or what format_field gives as a string. */
void format_field_json(bytes *out, const field_value *value);

/* Of the fields of any tracepoint in the trace. */
bool trace_has_field(const trace *t, text name);

#endif
