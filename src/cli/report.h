/* One writer for every report, as text, CSV, JSON or Markdown. A report is fields and tables, in any order.
 *
 * A CSV is the rows of the main table alone, and its notes go to standard error. Tables are streamed. */
#ifndef ZTK_CLI_REPORT_H
#define ZTK_CLI_REPORT_H

#include "base/vec.h"

typedef enum { REPORT_TEXT, REPORT_CSV, REPORT_JSON, REPORT_MARKDOWN } report_format;

typedef enum {
    CELL_NONE, /* not measured, or not there */
    CELL_TEXT,
    CELL_FLAG,
    CELL_NEVER,  /* a figure of what never ran, which is not 0; for programs it is as CELL_NONE */
    CELL_FIGURE, /* text that stands among numbers */
    CELL_ID,     /* a number that people do not want commas in */
    CELL_COUNT,
    CELL_SIZE,
    CELL_DURATION,
    CELL_TIME,
    CELL_INTEGER, /* as CELL_ID, with a sign */
    CELL_FINE_DURATION,
    CELL_REAL,
    CELL_PERCENT,
    CELL_PERCENT_CHANGE, /* these two have a sign */
    CELL_DURATION_CHANGE,
} cell_kind;

typedef struct {
    cell_kind kind;
    union {
        text text;
        uint64_t number;
        int64_t time_ns, integer;
        double real;
    };
} cell;

#define NO_CELL ((cell){CELL_NONE, .number = 0})
#define TEXT_CELL(value) ((cell){CELL_TEXT, .text = (value)})
#define WORD_CELL(value) TEXT_CELL(text_of(value))
#define NEVER_CELL ((cell){CELL_NEVER, .number = 0})
#define FIGURE_CELL(value) ((cell){CELL_FIGURE, .text = (value)})
#define FLAG_CELL(value) ((cell){CELL_FLAG, .number = (value)})
#define ID_CELL(value) ((cell){CELL_ID, .number = (value)})
#define INTEGER_CELL(value) ((cell){CELL_INTEGER, .integer = (value)})
#define COUNT_CELL(value) ((cell){CELL_COUNT, .number = (value)})
#define SIZE_CELL(value) ((cell){CELL_SIZE, .number = (value)})
#define DURATION_CELL(ns) ((cell){CELL_DURATION, .number = (ns)})
#define TIME_CELL(ns) ((cell){CELL_TIME, .time_ns = (ns)})
#define FINE_DURATION_CELL(ns) ((cell){CELL_FINE_DURATION, .real = (ns)})
#define REAL_CELL(value) ((cell){CELL_REAL, .real = (value)})
#define PERCENT_CELL(value) ((cell){CELL_PERCENT, .real = (value)})
#define PERCENT_CHANGE_CELL(value) ((cell){CELL_PERCENT_CHANGE, .real = (value)})
#define DURATION_CHANGE_CELL(ns) ((cell){CELL_DURATION_CHANGE, .real = (ns)})

/* The figure, if there were any of what it is about. */
static inline cell if_ran(uint64_t count, cell figure)
{
    return count > 0 ? figure : NEVER_CELL;
}

/* A column with no key is only for people, and one with no title only for programs. One with neither is left out. */
typedef struct {
    const char *key, *title;
} column;

enum { TABLE_COLUMN_LIMIT = 128 };

typedef struct {
    report_format format;
    bytes out;
    bool has_members; /* something has been written that the next thing is to be parted from */
    bool after_table;
    bool few_quotes; /* in a CSV, plain text goes without them */

    /* The table being written. Text is held back until enough rows have shown how wide its columns are. */
    const column *columns;
    size_t column_count;
    bool hidden, widths_fixed;
    uint64_t rows;
    size_t widths[TABLE_COLUMN_LIMIT];
    bool on_right[TABLE_COLUMN_LIMIT];
    bytes held;
    const char *table_key, *heading;
} report;

static inline bool report_is_for_people(const report *r)
{
    return r->format == REPORT_TEXT || r->format == REPORT_MARKDOWN;
}

void report_begin(report *r, report_format format);

/* A field with no label is not shown as text. */
void report_field(report *r, const char *key, const char *label, cell value);

/* A sentence for people. */
void report_note(report *r, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whole lines that are escaped already. Only text shows them. */
void report_lines(report *r, text lines);

/* The main table has no heading. As text, a table without rows is not shown. */
void report_table(report *r, const char *key, const char *heading, const column *list, size_t count);
void report_row(report *r, const cell *cells);
void report_table_end(report *r);

void report_end(report *r);

#endif
