/* A typed table as plain columns, and the renderer that prints those. */
#include "base/escape.h"
#include "table/table.h"

#include <inttypes.h>

enum { BRIEF_FRAMES = 3, BRIEF_NAME_BYTES = 40 };

static const char *key_with(flat_table *f, const char *key, const char *ending)
{
    bytes joined = {0};
    bytes_printf(&joined, "%s%s", key, ending);
    key = arena_copy(&f->keys, bytes_text(&joined)).data;
    ztk_bytes_free(&joined);
    return key;
}

static void add_column(flat_table *f, const char *key, const char *title, cell_kind kind)
{
    f->kinds[f->count] = kind;
    f->columns[f->count++] = (column){key, title};
}

void flatten_columns(table *t)
{
    flat_table *f = &t->flat;
    for (const table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (c->key && c->kind == CELL_STACK) {
            add_column(f, key_with(f, c->key, "_id"), c->title, CELL_ID);
            add_column(f, c->key, NULL, CELL_TEXT);
            add_column(f, NULL, "Innermost calls", CELL_TEXT);
        } else if (c->key && c->flags & WITH_ID) {
            add_column(f, c->key, NULL, CELL_TEXT);
            add_column(f, key_with(f, c->key, "_id"), NULL, CELL_ID);
            add_column(f, NULL, c->title, CELL_TEXT);
        } else if (c->key) {
            add_column(f, c->flags & FOR_PEOPLE ? NULL : c->key, c->title, c->kind);
        }
    }
}

static void add_briefly(bytes *out, text name)
{
    size_t size = (size_t)min_u64(name.size, BRIEF_NAME_BYTES);
    while (size > 0 && size < name.size && (name.data[size] & 0xC0) == 0x80)
        size--;
    bytes_add(out, (text){name.data, size});
    bytes_add(out, text_of(size < name.size ? "..." : ""));
}

/* A C++ template's name begins with its result's type, and that of a Rust method with its type in brackets. */
static bool is_standard_library(const stack_frame *frame)
{
    static const char *const folders[] = {"/include/c++/", "/rustc/", "/rustlib/src/"};
    static const char *const starts[] = {"operator new", "std::",  "__gnu_cxx::", "alloc::", "core::", "<alloc::",
                                         "<core::",      "<std::", "__rustc::",   "__rust_", "__rdl_"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (frame->file.size > 0 && memmem(frame->file.data, frame->file.size, folders[i], strlen(folders[i])))
            return true;
    }
    const char *name = frame->function.data;
    const char *end = name + frame->function.size;
    int depth = 0;
    for (const char *at = name; at < end && (depth > 0 || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        if (*at == ' ' && depth == 0 && !(at - name >= 8 && memcmp(at - 8, "operator", 8) == 0))
            name = at + 1;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if ((size_t)(end - name) >= strlen(starts[i]) && memcmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return false;
}

static void flatten_stack(stack_listing *l, uint32_t stack, cell out[3], bytes spelt[3])
{
    uint64_t number = list_stack(l, stack);
    spelt[1].size = spelt[2].size = 0;
    uint32_t first = 0;
    while (l->skips_library && first + 1 < l->frames.count && is_standard_library(&l->frames.items[first]) &&
           is_standard_library(&l->frames.items[first + 1]))
        first++;
    bytes_add(&spelt[2], text_of(first > 0 ? "..." : ""));
    for (uint32_t i = 0; i < l->frames.count; i++) {
        bytes_add(&spelt[1], text_of(i > 0 ? " <- " : ""));
        bytes_add(&spelt[1], l->frames.items[i].function);
        if (i >= first && i < first + BRIEF_FRAMES) {
            bytes_add(&spelt[2], text_of(i > 0 ? " <- " : ""));
            add_briefly(&spelt[2], l->frames.items[i].function);
        }
    }
    out[0] = stack ? ID_CELL(number) : NO_CELL;
    out[1] = stack ? TEXT_CELL(bytes_text(&spelt[1])) : NO_CELL;
    out[2] = TEXT_CELL(bytes_text(&spelt[2]));
}

cell id_cell_of(const catalog *c, const table_column *of, cell thread)
{
    const track_record *track = catalog_track(c, thread.id);
    return !thread.id ? NO_CELL
                      : ID_CELL(of->flags & OF_PROCESS ? catalog_process(c, track->process)->pid : track->system_id);
}

static void flatten_thread(const catalog *c, const table_column *of, cell thread, cell out[3], bytes *spelt)
{
    out[0] = out[2] = thread;
    out[1] = id_cell_of(c, of, thread);
    if (thread.id == 0)
        return;
    spelt->size = 0;
    bytes_add(spelt, thread.text);
    bytes_printf(spelt, " (%" PRIu64 ")", out[1].number);
    out[2] = TEXT_CELL(bytes_text(spelt));
}

const cell *flatten_row(table *t, const cell *cells)
{
    flat_table *f = &t->flat;
    for (size_t i = 0, to = 0; i < t->column_count; i++) {
        const table_column *c = &t->columns[i];
        if (!c->key)
            continue;
        if (c->kind == CELL_STACK)
            flatten_stack(t->stacks, cells[i].id, &f->cells[to], &f->spelt[to]);
        else if (c->flags & WITH_ID)
            flatten_thread(t->catalog, c, cells[i], &f->cells[to], &f->spelt[to]);
        else if (c->flags & BARE_NAME && cells[i].id != 0 && !report_is_for_people(t->report))
            f->cells[to] = SITE_CELL(cells[i].id, catalog_site(t->catalog, cells[i].id)->name);
        else
            f->cells[to] = cells[i];
        to += c->kind == CELL_STACK || c->flags & WITH_ID ? 3 : 1;
    }
    return f->cells;
}

/* ---- Printing ---- */

static bool is_printed(const report *r, const table *t)
{
    for (const column *c = t->flat.columns; c < t->flat.columns + t->flat.count; c++) {
        if (report_is_for_people(r) ? c->title : c->key)
            return true;
    }
    return false;
}

static void print_head(report *r, table *t)
{
    flatten_columns(t);
    if (is_printed(r, t))
        report_table(r, t->kind->key, t->heading, t->flat.columns, t->flat.count);
}

static void print_row(report *r, table *t, const cell *cells)
{
    if (is_printed(r, t))
        report_row(r, flatten_row(t, cells));
}

static void print_remainder(report *r, table *t)
{
    bool json = r->format == REPORT_JSON;
    bytes sums = {0};
    if (json)
        json_begin_object(&r->json, key_with(&t->flat, t->kind->key, "_remainder"));
    for (size_t i = 0; i < t->column_count; i++) {
        const table_column *c = &t->columns[i];
        cell sum = {c->kind, .number = t->remainder[i]};
        if (c->key && c->flags & SUMMED && json) {
            json_put(&r->json, c->key, sum);
        } else if (c->key && c->flags & SUMMED && c->title) {
            bytes_printf(&sums, "%s%s ", sums.size ? ", " : "", c->title);
            format_for_people(&sums, sum, escape_terminal);
        }
    }
    if (json)
        json_end(&r->json);
    if (sums.size > 0)
        report_note(r, "Together: %s.", bytes_c_string(&sums));
    ztk_bytes_free(&sums);
}

static void print_foot(report *r, table *t)
{
    if (!is_printed(r, t))
        return;
    report_table_end(r);
    if (!t->kind->whole)
        report_not_shown(r, key_with(&t->flat, t->kind->key, "_not_shown"), t->not_shown);
    if (t->not_shown > 0 && !r->hidden)
        print_remainder(r, t);
}

const report_renderer table_printer = {.begin_table = print_head, .row = print_row, .end_table = print_foot};
