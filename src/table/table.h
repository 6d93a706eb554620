/* Typed tables. A report declares a table's columns and adds all its rows. Filtering, sorting, the limit and the
 * remainder are done here, and the rows that are left go to the report's front end. */
#ifndef ZTK_TABLE_TABLE_H
#define ZTK_TABLE_TABLE_H

#include "table/stack_listing.h"

enum {
    OPTIONAL = 1 << 0,       /* its cells may be missing */
    FOR_PEOPLE = 1 << 1,     /* it is not in JSON, CSV or SQL; without a title, only the page has it */
    WITH_ID = 1 << 2,        /* a thread: programs also get its id, as KEY_id, and people see that after its name */
    SUMMED = 1 << 3,         /* the rows that are not shown are added up in it */
    FILTERED = 1 << 4,       /* the table's filter looks at it: at a name, or at each function of a stack */
    RANKED_BY_NEXT = 1 << 5, /* sorting by it goes by the next column's cells */
    GROUP = 1 << 6,          /* it stands for whatever the rows are grouped by, and is left out until that is set */
    WITH_BAR = 1 << 7,       /* the page draws each cell's share of the largest */
    OF_PROCESS = 1 << 8,     /* WITH_ID: the thread stands for its process, and the id is that one's */
    BARE_NAME = 1 << 9,      /* a zone: programs get its name without its class */
    OF_ZONE = 1 << 10,       /* the row's figures are those of this zone, so they are partial if it was culled */
};

/* A column with no key is left out, though rows still have a cell for it. One with no title is only for programs. */
typedef struct {
    const char *key, *title;
    cell_kind kind;
    unsigned flags;
} table_column;

/* clang-format off */
#define GROUP_COLUMN {NULL, NULL, CELL_TEXT, GROUP}
#define SOURCE_COLUMNS {"file", NULL, CELL_TEXT, OPTIONAL}, {"line", NULL, CELL_ID, OPTIONAL}
#define PLACE_COLUMN(title) {"place", title, CELL_PLACE, FOR_PEOPLE}
#define CULLED_COLUMNS {"culled", NULL, CELL_FLAG, 0}, {"culled_from_ns", "Culled from", CELL_TIME, OPTIONAL}
#define STACK_COLUMN(flags) {"stack", "Stack", CELL_STACK, flags}
#define COLUMNS(...) .columns = (const table_column[]){__VA_ARGS__}, \
                     .column_count = COUNT_OF(((const table_column[]){__VA_ARGS__}))
/* clang-format on */

typedef struct {
    const char *key;     /* `rows` for a report's main table */
    const char *heading; /* NULL for that */
    const table_column *columns;
    size_t column_count;
    bool whole; /* no limit applies to it */
} table_kind;

/* Which rows to show, and in what order. Zeroed, it is all of them as they come. */
typedef struct {
    text filter;             /* only those with this in their FILTERED column, in any case */
    const site_record *only; /* if not NULL, only those whose first site has its name and function */
    const char *sort;        /* see column_named. Figures go largest first, text from a to z, and ties as they came */
    bool reverse, limited;
    uint64_t limit;
} table_view;

enum { MOST_COLUMNS = 42, MOST_FLAT_COLUMNS = 3 * MOST_COLUMNS };

/* A table's columns as text, CSV, JSON and SQL have them, where a thread or a stack takes up several. */
typedef struct {
    column columns[MOST_FLAT_COLUMNS];
    cell_kind kinds[MOST_FLAT_COLUMNS];
    cell cells[MOST_FLAT_COLUMNS];
    size_t count;
    bytes spelt[MOST_FLAT_COLUMNS];
    arena keys;
} flat_table;

typedef struct {
    cell rank;
    size_t start; /* in the packed rows */
    uint32_t number;
} held_row;

typedef VEC(uint32_t) row_numbers;

struct table {
    /* These may be changed until the first row is added. */
    const char *heading;
    table_column columns[MOST_COLUMNS];
    size_t column_count;
    table_view view;
    stack_listing *stacks;   /* for a table with stacks */
    row_numbers *shown_rows; /* if not NULL, it gets the number of each row that is shown, counting all from 0 */
    text (*whole_text)(void *context, text held); /* if not NULL, what one text cell of a shown row stands for */
    void *whole_text_context;

    report *report;
    const catalog *catalog;
    const table_kind *kind;
    map culled;
    size_t zone_column;
    bool marks_culled, begun;
    uint64_t added, shown, not_shown;
    uint64_t remainder[MOST_COLUMNS]; /* of the SUMMED columns */
    VEC(held_row) held;
    bytes packed;
    flat_table flat;
};

/* A report has one table open at a time. */
table *table_open(report *r, const catalog *c, const table_kind *kind, table_view view);

/* The last column with that key, or with that key and _ns; or the one whose id has it. NULL if there is none. */
table_column *column_named(table *t, const char *name);

/* Leaves out the column of that name, if there is one, unless it is wanted. */
void keep_column_if(table *t, const char *name, bool wanted);

/* Takes over the times at which zones were culled, by the hashes of their names. If a column is OF_ZONE, it adds
 * CULLED_COLUMNS and fills them in by itself: if any zone was, or else only if it is to do so `always`. */
void table_mark_culled(table *t, map culled, bool always);

/* Takes a cell for each column. Rows are passed on at once, unless they are to be sorted. */
void table_add(table *t, const cell *cells);

/* Whether a further row would be shown, for a report whose cells are costly. If not, table_skip counts rows unseen. */
bool table_has_room(const table *t);
void table_skip(table *t, uint64_t rows);

/* Ends and frees the table. Returns how many rows passed its filter. */
uint64_t table_close(table *t);

/* Frees one that has no rows, and tells its report nothing. */
void table_discard(table *t);

/* The id that goes with a cell of a WITH_ID column. */
cell id_cell_of(const catalog *c, const table_column *of, cell thread);

/* Each fills t->flat. The cells last until the next row's. */
void flatten_columns(table *t);
const cell *flatten_row(table *t, const cell *cells);

/* Prints a typed table in the report's format. */
extern const report_renderer table_printer;

#endif
