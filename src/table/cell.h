/* One value of a report, which knows what it measures. */
#ifndef ZTK_TABLE_CELL_H
#define ZTK_TABLE_CELL_H

#include "base/units.h"
#include "trace/catalog.h"

typedef enum {
    CELL_NONE, /* not measured, or not there; people see its text if it has one, else n/a */
    CELL_TEXT,
    CELL_SITE,  /* a name, and the id of its site */
    CELL_TRACK, /* a thread's name, and the id of its track; 0 if the name stands for no one thread */
    CELL_PLACE, /* a source file, with the line as its id */
    CELL_STACK, /* its id is its number in a stack_table */
    CELL_BARS,  /* its text is an array of uint64_t sizes */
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
    CELL_REAL, /* its id is a plot_unit, in which people see it */
    CELL_PERCENT,
    CELL_PERCENT_CHANGE, /* these two have a sign */
    CELL_DURATION_CHANGE,
} cell_kind;

typedef struct {
    cell_kind kind;
    uint32_t id;
    union {
        text text;
        uint64_t number;
        int64_t time_ns, integer;
        double real;
    };
} cell;

#define NO_CELL ((cell){CELL_NONE, .text = {0}})
#define ABSENT_CELL(words) ((cell){CELL_NONE, .text = text_of(words)})
#define NEVER_CELL ((cell){CELL_NEVER, .text = LITERAL_TEXT("never ran")})
#define TEXT_CELL(value) ((cell){CELL_TEXT, .text = (value)})
#define WORD_CELL(value) TEXT_CELL(text_of(value))
#define SITE_CELL(site, name) ((cell){CELL_SITE, (site), .text = (name)})
#define PLACE_CELL(file, line) ((cell){CELL_PLACE, (uint32_t)min_u64(line, UINT32_MAX), .text = (file)})
#define STACK_CELL(stack) ((cell){CELL_STACK, (stack), .text = {0}})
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

/* A site's or a frame's file and line. What does not know its place, as an imported site, has none. */
#define SOURCE_CELLS(of) text_if_any((of)->file), (of)->line ? ID_CELL((of)->line) : NO_CELL
#define PLACE_OF(of) PLACE_CELL((of)->file, (of)->line)

static inline cell text_if_any(text t)
{
    return t.size > 0 ? TEXT_CELL(t) : NO_CELL;
}

/* The figure, if there were any of what it is about. */
static inline cell if_ran(uint64_t count, cell figure)
{
    return count > 0 ? figure : NEVER_CELL;
}

/* The same, for a mean count and a mean time. */
static inline cell mean_if_ran(double count, double ns)
{
    return count + ns == 0 ? NEVER_CELL : FINE_DURATION_CELL(ns);
}

static inline cell share_cell(uint64_t part, uint64_t whole)
{
    return whole ? PERCENT_CELL(100 * (double)part / (double)whole) : NO_CELL;
}

static inline bool kind_is_real(cell_kind kind)
{
    return kind >= CELL_FINE_DURATION;
}

static inline bool kind_holds_text(cell_kind kind)
{
    return kind < CELL_ID && kind != CELL_FLAG;
}

/* For programs it is null. */
bool cell_is_missing(cell c);

/* For programs, the figure of a real cell: three decimals, unless it is a CELL_REAL. */
double rounded_real(cell c);

cell site_cell(const catalog *c, uint32_t site);
cell zone_cell(const catalog *c, uint32_t site);  /* no zone for SITE_UNKNOWN */
cell place_cell(const catalog *c, uint32_t site); /* and no place */
cell track_cell(const catalog *c, uint32_t track);

/* #RRGGBB, or none. It lasts as long as `space`. */
cell color_cell(spelling *space, const site_record *site);

/* The id of a site or a track that a result points to; 0 if that is not in the catalog. */
uint32_t id_of_site(const catalog *c, const site_record *site);
uint32_t id_of_track(const catalog *c, const track_record *track);

/* Each appends. The first escapes users' text with the function that it is given, and the second not at all. */
typedef void text_escaper(bytes *out, text t);
void format_for_people(bytes *out, cell c, text_escaper *escape);
void format_for_programs(bytes *out, cell c);

/* A compact form for rows that are held. An unpacked cell's text points into the input. */
void pack_cell(bytes *out, cell c);
cell unpack_cell(scanner *in);

#endif
