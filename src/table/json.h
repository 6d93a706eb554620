/* The one writer of JSON, for the commands and the server. It places the commas and brackets, escapes keys and text,
 * and takes each value by its C type, so that a wrong one does not compile. */
#ifndef ZTK_TABLE_JSON_H
#define ZTK_TABLE_JSON_H

#include "query/reports/omissions.h"
#include "table/cell.h"

/* Starts zeroed, but for `out`, and perhaps `lines`. */
typedef struct {
    bytes *out;
    unsigned lines; /* down to this depth each item has a line of its own; 0 for no white space at all */
    unsigned depth;
    uint64_t arrays; /* a bit for each depth */
    bool has_items;
} json_writer;

/* A key is NULL unless the value goes into an object. */
void json_begin_object(json_writer *j, const char *key);
void json_begin_array(json_writer *j, const char *key);
void json_end(json_writer *j);
void json_put(json_writer *j, const char *key, cell value);

typedef struct {
    const char *key;
    cell value;
} json_member;

void json_put_all(json_writer *j, const json_member *members, size_t count);

/* clang-format off */
static inline cell cell_of_cell(cell value) { return value; }
static inline cell cell_of_flag(bool value) { return FLAG_CELL(value); }
static inline cell cell_of_unsigned(uint64_t value) { return COUNT_CELL(value); }
static inline cell cell_of_signed(int64_t value) { return INTEGER_CELL(value); }
static inline cell cell_of_real(double value) { return REAL_CELL(value); }
static inline cell cell_of_text(text value) { return TEXT_CELL(value); }
static inline cell cell_of_word(const char *value) { return WORD_CELL(value); }

/* A member. An int is refused, since a comparison is one: cast it to bool. A real that is not finite is null. */
#define JSON(key, value) \
    {key, _Generic(value, cell: cell_of_cell, bool: cell_of_flag, uint32_t: cell_of_unsigned, \
                   uint64_t: cell_of_unsigned, int64_t: cell_of_signed, double: cell_of_real, text: cell_of_text, \
                   char *: cell_of_word, const char *: cell_of_word)(value)}
/* clang-format on */

/* Each takes members. json_open begins an object that more can go into, and json_object writes a whole one. */
#define json_members(j, ...) json_put_all(j, (json_member[]){__VA_ARGS__}, COUNT_OF(((json_member[]){__VA_ARGS__})))
#define json_open(j, key, ...) (json_begin_object(j, key), json_members(j, __VA_ARGS__))
#define json_object(j, key, ...) (json_open(j, key, __VA_ARGS__), json_end(j))

/* The member `labels`: an object, from a recording's. */
void json_labels(json_writer *j, text labels);

/* The member `omissions`: for each kind that applies, its name, count, time and sentence. */
void json_omissions(json_writer *j, const omissions *o);

#endif
