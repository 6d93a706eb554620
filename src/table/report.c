#include "table/report.h"

#include "base/escape.h"
#include "base/markup.h"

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

static void put_for_people(const report *r, bytes *out, cell c)
{
    format_for_people(out, c, r->format == REPORT_MARKDOWN ? escape_markdown : escape_terminal);
}

static bool needs_no_quotes(text t)
{
    for (size_t i = 0; i < t.size; i++) {
        if (t.data[i] < ' ' || t.data[i] > '~' || strchr(i == 0 ? ",\" =+-@" : ",\"", t.data[i]))
            return false;
    }
    return true;
}

static void put_csv(report *r, cell c, bool few_quotes)
{
    if (cell_is_missing(c) || !kind_holds_text(c.kind)) {
        format_for_programs(&r->out, c);
        return;
    }
    r->held.size = 0;
    format_for_programs(&r->held, c);
    (few_quotes && needs_no_quotes(bytes_text(&r->held)) ? bytes_add : escape_csv)(&r->out, bytes_text(&r->held));
}

/* ---- Fields and notes ---- */

void report_begin(report *r, report_format format)
{
    *r = (report){.format = format, .json = {.out = &r->out, .lines = 2}};
    if (format == REPORT_JSON)
        json_begin_object(&r->json, NULL);
}

void report_field(report *r, const char *key, const char *label, cell value)
{
    if (r->renderer && r->renderer->field && key) {
        r->renderer->field(r, key, value);
    } else if (r->format == REPORT_JSON && key) {
        json_put(&r->json, key, value);
    } else if (report_is_for_people(r) && label) {
        if (r->format == REPORT_MARKDOWN)
            bytes_printf(&r->out, "- %s: ", label);
        else
            bytes_printf(&r->out, "%-*s", LABEL_WIDTH, label);
        put_for_people(r, &r->out, value);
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
    if (r->renderer && r->renderer->note) {
        r->renderer->note(r, bytes_text(&note));
    } else if (r->format == REPORT_CSV) {
        r->held.size = 0;
        escape_terminal(&r->held, bytes_text(&note));
        fprintf(stderr, "zonetick: %s\n", bytes_c_string(&r->held));
    } else if (report_is_for_people(r)) {
        put(r, r->after_table || (r->format == REPORT_MARKDOWN && r->has_members) ? "\n" : "");
        put_for_people(r, &r->out, TEXT_CELL(bytes_text(&note)));
        put(r, "\n");
        r->has_members = true;
        r->after_table = false;
    }
    ztk_bytes_free(&note);
}

void report_headline(report *r, const char *sentence)
{
    put(r, "**");
    escape_markdown(&r->out, text_of(sentence));
    put(r, "**\n");
    r->has_members = r->after_table = true;
}

void report_point(report *r, text sentence)
{
    put(r, r->after_table ? "\n- " : "- ");
    escape_markdown(&r->out, sentence);
    put(r, "\n");
    r->after_table = false;
}

void report_fold(report *r, const char *title)
{
    bytes_printf(&r->out, "\n<details><summary>%s</summary>\n", title);
}

void report_fold_end(report *r)
{
    put(r, "\n</details>\n");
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
    put_for_people(r, &r->held, c);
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
    r->heading = heading;
    r->hidden = r->format == REPORT_CSV && heading;
    r->widths_fixed = false;
    r->rows = 0;
    r->held.size = 0;
    memset(r->widths, 0, sizeof r->widths);
    memset(r->on_right, 0, sizeof r->on_right);
    if (r->format == REPORT_JSON)
        json_begin_array(&r->json, key);
    for (size_t i = 0, keys = 0; i < count && !r->hidden; i++) {
        if (report_is_for_people(r) && list[i].title)
            hold_cell(r, i, WORD_CELL(list[i].title));
        if (r->format == REPORT_CSV && list[i].key) {
            put(r, keys++ ? "," : "");
            put_csv(r, WORD_CELL(list[i].key), true);
        }
    }
    put(r, r->format == REPORT_CSV && !r->hidden ? "\n" : "");
}

static void put_row_for_programs(report *r, const cell *cells)
{
    bool json = r->format == REPORT_JSON;
    if (json)
        json_begin_object(&r->json, NULL);
    for (size_t i = 0, keys = 0; i < r->column_count; i++) {
        if (r->columns[i].key && json) {
            json_put(&r->json, r->columns[i].key, cells[i]);
        } else if (r->columns[i].key) {
            put(r, keys++ ? "," : "");
            put_csv(r, cells[i], r->few_quotes);
        }
    }
    if (json)
        json_end(&r->json);
    else
        put(r, "\n");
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
        json_end(&r->json);
    if (report_is_for_people(r) && r->rows > 0)
        print_held_rows(r);
}

void report_not_shown(report *r, const char *key, uint64_t rows)
{
    report_field(r, key, NULL, COUNT_CELL(rows));
    r->omitted.count[OMISSION_ROWS_NOT_SHOWN] += rows;
    if (rows > 0 && !r->hidden)
        report_note(r, "%s more row%s not shown; --limit sets how many are.", format_count(rows).chars, plural(rows));
}

/* ---- The end ---- */

void state_omissions(report *r, omission_set told)
{
    if (r->format == REPORT_JSON)
        json_omissions(&r->json, &r->omitted);
    /* These are told beside their tables. */
    told |= OMISSION_BIT(OMISSION_UNNAMED_ADDRESSES) | OMISSION_BIT(OMISSION_ROWS_NOT_SHOWN);
    static const char *const hints[OMISSION_KINDS] = {[OMISSION_FLAGGED_ZONES] = "; `zonetick info` says where",
                                                      [OMISSION_KILLED_PROCESSES] = "; `zonetick info` says which",
                                                      [OMISSION_ESTIMATED_PERCENTILES] = "; --exact makes them exact"};
    bytes sentence = {0};
    for (omission_kind kind = 0; kind < OMISSION_KINDS; kind++) {
        if (!(omissions_beyond(&r->omitted, told) & OMISSION_BIT(kind)))
            continue;
        sentence.size = 0;
        describe_omission(&sentence, &r->omitted, kind);
        report_hint(r, "%s%s.", bytes_c_string(&sentence), hints[kind] ? hints[kind] : "");
    }
    ztk_bytes_free(&sentence);
}

void report_omissions(report *r, trace *t, const selection *range, const caveats *known)
{
    omissions found = omissions_of(t, range, known);
    omissions_merge(&r->omitted, &found);
    const uint64_t *count = r->omitted.count;
    report_field(r, "complete", NULL, FLAG_CELL(trace_complete(t)));
    for (omission_kind kind = OMISSION_LOST_EVENTS; kind <= OMISSION_STALLS; kind++)
        report_field(r, omission_name(kind), NULL, COUNT_CELL(count[kind]));
    report_field(r, "stall_ns", NULL, DURATION_CELL(r->omitted.ns[OMISSION_STALLS]));
    if (count[OMISSION_OVERLAPPING_ZONES])
        report_field(r, "self_times_overlap", NULL, FLAG_CELL(true));
    uint64_t lost = count[OMISSION_LOST_EVENTS];
    uint64_t unfinished = count[OMISSION_UNFINISHED_ZONES];
    report_hint(r, "%s lost event%s, %s unfinished zone%s.", format_count(lost).chars, plural(lost),
                format_count(unfinished).chars, plural(unfinished));
    state_omissions(r, OMISSION_BIT(OMISSION_LOST_EVENTS) | OMISSION_BIT(OMISSION_UNFINISHED_ZONES));
}

void report_end(report *r)
{
    if (r->format == REPORT_JSON) {
        json_end(&r->json);
        put(r, "\n");
    }
    write_out(r);
    fflush(stdout);
    report_discard(r);
}

void report_discard(report *r)
{
    ztk_bytes_free(&r->out);
    ztk_bytes_free(&r->held);
}
