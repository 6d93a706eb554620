/* A report that is being written: fields, notes and tables in any order, and last the account of what it omits.
 *
 * It is printed as text, CSV, JSON or Markdown, unless it has a renderer. A CSV is the rows of the main table alone,
 * and its notes go to standard error. Nothing is held that need not be. */
#ifndef ZTK_TABLE_REPORT_H
#define ZTK_TABLE_REPORT_H

#include "table/json.h"

typedef enum { REPORT_TEXT, REPORT_CSV, REPORT_JSON, REPORT_MARKDOWN } report_format;

typedef struct report report;
typedef struct table table;

/* A front end that does not print. It gets the tables of table.h, once they are in order. Each may be NULL. */
typedef struct {
    void (*field)(report *r, const char *key, cell value);
    void (*note)(report *r, text sentence);
    void (*begin_table)(report *r, table *t);
    void (*row)(report *r, table *t, const cell *cells);
    void (*end_table)(report *r, table *t);
} report_renderer;

/* A column with no key is only for people, and one with no title only for programs. One with neither is left out. */
typedef struct {
    const char *key, *title;
} column;

enum { TABLE_COLUMN_LIMIT = 128 };

/* With a renderer it starts zeroed, but for these first two, and needs neither a begin nor an end. */
struct report {
    const report_renderer *renderer;
    void *context;
    omissions omitted; /* so far */

    report_format format;
    bytes out;
    json_writer json;
    bool has_members; /* something has been written that the next thing is to be parted from */
    bool after_table;
    bool few_quotes; /* in a CSV, plain text goes without them */

    /* The table being printed. Text is held back until enough rows have shown how wide its columns are. */
    const column *columns;
    size_t column_count;
    bool hidden, widths_fixed;
    uint64_t rows;
    size_t widths[TABLE_COLUMN_LIMIT];
    bool on_right[TABLE_COLUMN_LIMIT];
    bytes held;
    const char *heading;
};

static inline bool report_is_for_people(const report *r)
{
    return !r->renderer && (r->format == REPORT_TEXT || r->format == REPORT_MARKDOWN);
}

void report_begin(report *r, report_format format);

/* A field with no label is not shown as text. */
void report_field(report *r, const char *key, const char *label, cell value);

/* A sentence for people. A hint is one that only makes sense on a command line. */
void report_note(report *r, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define report_hint(r, ...) ((r)->renderer ? (void)0 : report_note(r, __VA_ARGS__))

/* For Markdown alone: a bold line, an item of a list, and a part that is folded away under a title. */
void report_headline(report *r, const char *sentence);
void report_point(report *r, text sentence);
void report_fold(report *r, const char *title);
void report_fold_end(report *r);

/* Whole lines that are escaped already. Only text shows them. */
void report_lines(report *r, text lines);

/* Prints rows just as they come, with cells of any kind; table.h is built on it. The main table has no heading. As
 * text, a table without rows is not shown. */
void report_table(report *r, const char *key, const char *heading, const column *list, size_t count);
void report_row(report *r, const cell *cells);
void report_table_end(report *r);

/* After a table: how many of its rows a limit cut off, as the field `key` and as a sentence. */
void report_not_shown(report *r, const char *key, uint64_t rows);

/* Completes r->omitted with what the trace lacks there, and states it. The arguments are those of omissions_of. */
void report_omissions(report *r, trace *t, const selection *range, const caveats *known);

/* Only states r->omitted, for a report that is not of one range. People are spared the kinds that they were `told`. */
void state_omissions(report *r, omission_set told);

void report_end(report *r);

/* In place of report_end, for a report that failed before its first table. Nothing is printed. */
void report_discard(report *r);

#endif
