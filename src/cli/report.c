#include "cli/report.h"

#include "base/escape.h"
#include "base/markup.h"
#include "base/units.h"
#include "cli/command.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A wider cell is printed whole, and pushes the rest of its own row along. */
enum { ROWS_MEASURED = 2000, WIDEST_COLUMN = 60, LABEL_WIDTH = 18, WRITE_AT_BYTES = 64 << 10 };

static void put(report *r, const char *chars)
{
    bytes_add(&r->out, text_of(chars));
}

static void write_out(report *r)
{
    if (r->out.size > 0)
        fwrite(r->out.data, 1, r->out.size, stdout);
    r->out.size = 0;
}

/* ---- Cells ---- */

static bool is_missing(cell c)
{
    return c.kind == CELL_NONE || c.kind == CELL_NEVER || (c.kind >= CELL_FINE_DURATION && !isfinite(c.real));
}

static void spell_for_people(const report *r, bytes *out, cell c)
{
    cell_kind kind = is_missing(c) && c.kind != CELL_NEVER ? CELL_NONE : c.kind;
    switch (kind) {
    case CELL_NONE:
        bytes_printf(out, "n/a");
        break;
    case CELL_NEVER:
        bytes_printf(out, "never ran");
        break;
    case CELL_TEXT:
    case CELL_FIGURE:
        (r->format == REPORT_MARKDOWN ? escape_markdown : escape_terminal)(out, c.text);
        break;
    case CELL_FLAG:
        bytes_printf(out, c.number ? "yes" : "no");
        break;
    case CELL_ID:
        bytes_printf(out, "%" PRIu64, c.number);
        break;
    case CELL_INTEGER:
        bytes_printf(out, "%" PRId64, c.integer);
        break;
    case CELL_COUNT:
        bytes_printf(out, "%s", spell_count(c.number).chars);
        break;
    case CELL_SIZE:
        bytes_printf(out, "%s", spell_size(c.number).chars);
        break;
    case CELL_DURATION:
    case CELL_FINE_DURATION:
        bytes_printf(out, "%s", spell_duration(c.kind == CELL_DURATION ? (double)c.number : c.real).chars);
        break;
    case CELL_TIME:
        bytes_printf(out, "%s", spell_time(c.time_ns).chars);
        break;
    case CELL_REAL:
        bytes_printf(out, fabs(c.real) >= 1e6 && fabs(c.real) < 1e15 ? "%.0f" : "%.6g", c.real);
        break;
    case CELL_PERCENT:
        bytes_printf(out, c.real != 0 && fabs(c.real) < 0.05 ? "<0.1%%" : "%.1f%%", c.real + 0.0);
        break;
    case CELL_PERCENT_CHANGE:
        bytes_printf(out, "%+.1f%%", c.real);
        break;
    case CELL_DURATION_CHANGE:
        bytes_printf(out, "%s%s", c.real > 0 ? "+" : "", spell_duration(c.real).chars);
        break;
    }
}

static bool needs_no_quotes(text t)
{
    for (size_t i = 0; i < t.size; i++) {
        if (t.data[i] < ' ' || t.data[i] > '~' || strchr(i == 0 ? ",\" =+-@" : ",\"", t.data[i]))
            return false;
    }
    return true;
}

static void spell_for_programs(report *r, cell c)
{
    bool json = r->format == REPORT_JSON;
    if (is_missing(c))
        put(r, json ? "null" : "");
    else if (c.kind == CELL_TEXT && !json && r->few_quotes && needs_no_quotes(c.text))
        bytes_add(&r->out, c.text);
    else if (c.kind == CELL_TEXT || c.kind == CELL_FIGURE)
        (json ? escape_json : escape_csv)(&r->out, c.text);
    else if (c.kind == CELL_FLAG)
        put(r, c.number ? "true" : "false");
    else if (c.kind == CELL_TIME || c.kind == CELL_INTEGER)
        bytes_printf(&r->out, "%" PRId64, c.integer);
    else if (c.kind < CELL_FINE_DURATION)
        bytes_printf(&r->out, "%" PRIu64, c.number);
    else
        put(r, spell_real(c.kind == CELL_REAL ? c.real : round(c.real * 1000) / 1000).chars);
}

/* ---- Fields and notes ---- */

void report_begin(report *r, report_format format)
{
    *r = (report){.format = format};
    put(r, format == REPORT_JSON ? "{" : "");
}

static void begin_member(report *r, const char *key)
{
    bytes_printf(&r->out, "%s\n  \"%s\": ", r->has_members ? "," : "", key);
    r->has_members = true;
}

void report_field(report *r, const char *key, const char *label, cell value)
{
    if (r->format == REPORT_JSON && key) {
        begin_member(r, key);
        spell_for_programs(r, value);
    } else if (report_is_for_people(r) && label) {
        if (r->format == REPORT_MARKDOWN)
            bytes_printf(&r->out, "- %s: ", label);
        else
            bytes_printf(&r->out, "%-*s", LABEL_WIDTH, label);
        spell_for_people(r, &r->out, value);
        put(r, "\n");
        r->has_members = true;
    }
}

void report_note(report *r, const char *format, ...)
{
    bytes note = {0};
    va_list values;
    va_start(values, format);
    bytes_vprintf(&note, format, values);
    va_end(values);
    if (r->format == REPORT_CSV)
        say("%s", bytes_c_string(&note));
    if (report_is_for_people(r)) {
        put(r, r->after_table || (r->format == REPORT_MARKDOWN && r->has_members) ? "\n" : "");
        spell_for_people(r, &r->out, TEXT_CELL(bytes_text(&note)));
        put(r, "\n");
        r->has_members = true;
        r->after_table = false;
    }
    ztk_bytes_free(&note);
}

void report_lines(report *r, text lines)
{
    if (r->format != REPORT_TEXT)
        return;
    put(r, r->after_table ? "\n" : "");
    bytes_add(&r->out, lines);
    r->has_members = r->after_table = true;
}

/* ---- Tables as text. A held row is its cells, each ending in a line feed, which no escaped text holds. ---- */

static void hold_cell(report *r, size_t index, cell c)
{
    size_t start = r->held.size;
    spell_for_people(r, &r->held, c);
    size_t width = terminal_width((text){bytes_text(&r->held).data + start, r->held.size - start});
    if (!r->widths_fixed && width <= WIDEST_COLUMN && width > r->widths[index])
        r->widths[index] = width;
    r->on_right[index] |= c.kind > CELL_FLAG;
    bytes_add(&r->held, text_of("\n"));
}

static text take_held_cell(scanner *held)
{
    if (!held->at)
        return text_of("");
    const char *end = memchr(held->at, '\n', scanner_left(held));
    text content = {held->at, (size_t)(end - held->at)};
    held->at = end + 1;
    return content;
}

/* Without `held`, the line under the titles. */
static void print_markdown_row(report *r, scanner *held)
{
    for (size_t i = 0; i < r->column_count; i++) {
        if (!r->columns[i].title)
            continue;
        put(r, "| ");
        bytes_add(&r->out, held ? take_held_cell(held) : text_of(r->on_right[i] ? "--:" : "---"));
        put(r, " ");
    }
    put(r, "|\n");
}

static void print_held_row(report *r, scanner *held)
{
    size_t gap = 0;
    for (size_t i = 0; i < r->column_count; i++) {
        if (!r->columns[i].title)
            continue;
        text content = take_held_cell(held);
        size_t padding = r->widths[i] - (size_t)min_u64(r->widths[i], terminal_width(content));
        gap += r->on_right[i] ? padding : 0;
        if (content.size > 0) {
            bytes_printf(&r->out, "%*s", (int)gap, "");
            bytes_add(&r->out, content);
            gap = 0;
        }
        gap += 2 + (r->on_right[i] ? 0 : padding);
    }
    put(r, "\n");
}

static void print_held_rows(report *r)
{
    bool markdown = r->format == REPORT_MARKDOWN;
    scanner held = scanner_of(bytes_text(&r->held));
    if (!r->widths_fixed) {
        put(r, r->has_members ? "\n" : "");
        if (r->heading)
            bytes_printf(&r->out, markdown ? "**%s**\n\n" : "%s\n", r->heading);
    }
    if (!r->widths_fixed && markdown) {
        print_markdown_row(r, &held);
        print_markdown_row(r, NULL);
    }
    r->widths_fixed = r->has_members = r->after_table = true;
    while (scanner_more(&held))
        (markdown ? print_markdown_row : print_held_row)(r, &held);
    r->held.size = 0;
}

/* ---- Tables ---- */

void report_table(report *r, const char *key, const char *heading, const column *list, size_t count)
{
    r->columns = list;
    r->column_count = count;
    r->table_key = key;
    r->heading = heading;
    r->hidden = r->format == REPORT_CSV && heading;
    r->widths_fixed = false;
    r->rows = 0;
    r->held.size = 0;
    memset(r->widths, 0, sizeof r->widths);
    memset(r->on_right, 0, sizeof r->on_right);
    if (r->format == REPORT_JSON) {
        begin_member(r, key);
        put(r, "[");
    }
    for (size_t i = 0, keys = 0; i < count && !r->hidden; i++) {
        if (report_is_for_people(r) && list[i].title)
            hold_cell(r, i, WORD_CELL(list[i].title));
        if (r->format == REPORT_CSV && list[i].key)
            bytes_printf(&r->out, "%s%s", keys++ ? "," : "", list[i].key);
    }
    put(r, r->format == REPORT_CSV && !r->hidden ? "\n" : "");
}

/* A site that does not know its place, as an imported one, has an empty function and file and a line of 0. */
static bool is_unknown_place(const char *key, cell c)
{
    if (c.kind == CELL_ID)
        return c.number == 0 && strcmp(key, "line") == 0;
    return c.kind == CELL_TEXT && c.text.size == 0 && (strcmp(key, "file") == 0 || strcmp(key, "function") == 0);
}

static void put_row_for_programs(report *r, const cell *cells)
{
    bool json = r->format == REPORT_JSON;
    if (json)
        put(r, r->rows ? ",\n    {" : "\n    {");
    for (size_t i = 0, keys = 0; i < r->column_count; i++) {
        if (!r->columns[i].key)
            continue;
        if (keys++)
            put(r, json ? ", " : ",");
        if (json)
            bytes_printf(&r->out, "\"%s\": ", r->columns[i].key);
        spell_for_programs(r, is_unknown_place(r->columns[i].key, cells[i]) ? NO_CELL : cells[i]);
    }
    put(r, json ? "}" : "\n");
}

void report_row(report *r, const cell *cells)
{
    if (report_is_for_people(r)) {
        for (size_t i = 0; i < r->column_count; i++) {
            if (r->columns[i].title)
                hold_cell(r, i, cells[i]);
        }
        if (r->rows >= ROWS_MEASURED)
            print_held_rows(r);
    } else if (!r->hidden) {
        put_row_for_programs(r, cells);
    }
    r->rows++;
    if (r->out.size >= WRITE_AT_BYTES)
        write_out(r);
}

void report_table_end(report *r)
{
    if (r->format == REPORT_JSON)
        put(r, r->rows ? "\n  ]" : "]");
    if (report_is_for_people(r) && r->rows > 0)
        print_held_rows(r);
}

void report_end(report *r)
{
    put(r, r->format == REPORT_JSON ? "\n}\n" : "");
    write_out(r);
    fflush(stdout);
    ztk_bytes_free(&r->out);
    ztk_bytes_free(&r->held);
}
