#include "table/table.h"

#include <assert.h>
#include <strings.h>

static const report_renderer *renderer_of(const table *t)
{
    return t->report->renderer ? t->report->renderer : &table_printer;
}

table *table_open(report *r, const catalog *c, const table_kind *kind, table_view view)
{
    assert(kind->column_count <= MOST_COLUMNS);
    table *t = NEW(table);
    t->report = r;
    t->catalog = c;
    t->kind = kind;
    t->heading = kind->heading;
    t->view = view;
    t->view.limited &= !kind->whole;
    t->column_count = kind->column_count;
    memcpy(t->columns, kind->columns, kind->column_count * sizeof *kind->columns);
    return t;
}

table_column *column_named(table *t, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = t->column_count; i-- > 0;) {
        table_column *c = &t->columns[i];
        if (c->key && strncasecmp(c->key, name, size) == 0 && (!c->key[size] || strcmp(c->key + size, "_ns") == 0))
            return c;
        if (c->key && c->flags & WITH_ID && size == strlen(c->key) + 3 && strncmp(c->key, name, size - 3) == 0 &&
            strcmp(name + size - 3, "_id") == 0)
            return c;
    }
    return NULL;
}

void keep_column_if(table *t, const char *name, bool wanted)
{
    table_column *c = column_named(t, name);
    if (c && !wanted)
        c->key = NULL;
}

void table_mark_culled(table *t, map culled, bool always)
{
    static const table_column added[] = {CULLED_COLUMNS};
    while (t->zone_column < t->column_count && !(t->columns[t->zone_column].flags & OF_ZONE))
        t->zone_column++;
    t->culled = culled;
    t->marks_culled = (always || culled.count > 0) && t->zone_column < t->column_count && !column_named(t, "culled");
    for (size_t i = 0; t->marks_culled && i < COUNT_OF(added); i++) {
        t->columns[t->column_count] = added[i];
        t->columns[t->column_count++].title = culled.count > 0 ? added[i].title : NULL;
    }
}

static bool contains(table *t, cell c, text part)
{
    if (c.kind != CELL_STACK)
        return text_contains_any_case(c.text, part);
    stack_frames(t->stacks->table, c.id, &t->stacks->frames);
    vec_each (const stack_frame, frame, &t->stacks->frames) {
        if (text_contains_any_case(frame->function, part))
            return true;
    }
    return false;
}

static bool passes(table *t, const cell *cells)
{
    const site_record *only = t->view.only;
    for (size_t i = 0; i < t->column_count; i++) {
        const table_column *c = &t->columns[i];
        assert(!c->key || cells[i].kind == c->kind || (c->flags & OPTIONAL && cell_is_missing(cells[i])));
        if (c->flags & FILTERED && t->view.filter.size > 0 && !contains(t, cells[i], t->view.filter))
            return false;
        if (only && cells[i].kind == CELL_SITE) {
            const site_record *site = catalog_site(t->catalog, cells[i].id);
            if (!text_equal(site->name, only->name) || !text_equal(qualified_function(site), qualified_function(only)))
                return false;
            only = NULL;
        }
    }
    return true;
}

static void begin(table *t)
{
    if (!t->begun && renderer_of(t)->begin_table)
        renderer_of(t)->begin_table(t->report, t);
    t->begun = true;
}

static bool is_reordered(const table *t)
{
    return t->view.sort || t->view.reverse;
}

static bool is_full(const table *t)
{
    return t->view.limited && t->shown >= t->view.limit;
}

static void pass_on(table *t, const cell *cells, uint64_t number)
{
    if (is_full(t)) {
        t->not_shown++;
        for (size_t i = 0; i < t->column_count; i++)
            t->remainder[i] += t->columns[i].flags & SUMMED && !cell_is_missing(cells[i]) ? cells[i].number : 0;
        return;
    }
    begin(t);
    cell shown[MOST_COLUMNS];
    memcpy(shown, cells, t->column_count * sizeof *cells);
    for (size_t i = 0; t->whole_text && i < t->column_count; i++) {
        if (t->columns[i].key && shown[i].kind == CELL_TEXT)
            shown[i].text = t->whole_text(t->whole_text_context, shown[i].text);
    }
    if (renderer_of(t)->row)
        renderer_of(t)->row(t->report, t, shown);
    if (t->shown_rows)
        *vec_add(t->shown_rows) = (uint32_t)number;
    t->shown++;
}

void table_add(table *t, const cell *cells)
{
    cell marked[MOST_COLUMNS];
    if (t->marks_culled) {
        cell zone = cells[t->zone_column];
        uint64_t from_ns = cell_is_missing(zone) ? 0 : map_get(&t->culled, ztk_hash(zone.text));
        cells = memcpy(marked, cells, (t->column_count - 2) * sizeof *cells);
        marked[t->column_count - 2] = FLAG_CELL(from_ns != 0);
        marked[t->column_count - 1] = from_ns ? TIME_CELL((int64_t)from_ns) : ABSENT_CELL("");
    }
    uint64_t number = t->added++;
    if (!passes(t, cells))
        return;
    if (!is_reordered(t)) {
        pass_on(t, cells, number);
        return;
    }
    *vec_add(&t->held) = (held_row){NO_CELL, t->packed.size, (uint32_t)number};
    for (size_t i = 0; i < t->column_count; i++)
        pack_cell(&t->packed, t->columns[i].key ? cells[i] : NO_CELL);
}

bool table_has_room(const table *t)
{
    return !is_full(t) || is_reordered(t);
}

void table_skip(table *t, uint64_t rows)
{
    t->not_shown += rows;
}

/* ---- Sorting ---- */

static void unpack_row(const table *t, const held_row *row, size_t count, cell *out)
{
    scanner in = scanner_of((text){t->packed.data + row->start, t->packed.size - row->start});
    for (size_t i = 0; i < count; i++)
        out[i] = unpack_cell(&in);
}

/* What is missing comes last. */
static int compare_cells(cell a, cell b)
{
    if (cell_is_missing(a) || cell_is_missing(b))
        return COMPARE(cell_is_missing(a), cell_is_missing(b));
    if (kind_holds_text(a.kind)) {
        int order = text_compare(a.text, b.text);
        return order || a.kind != CELL_PLACE ? order : COMPARE(a.id, b.id);
    }
    if (kind_is_real(a.kind))
        return COMPARE(b.real, a.real);
    return a.kind == CELL_TIME || a.kind == CELL_INTEGER ? COMPARE(b.integer, a.integer) : COMPARE(b.number, a.number);
}

static int compare_rows(const void *left, const void *right)
{
    const held_row *a = left;
    const held_row *b = right;
    int order = compare_cells(a->rank, b->rank);
    return order ? order : COMPARE(a->number, b->number);
}

static void pass_on_held(table *t)
{
    cell cells[MOST_COLUMNS];
    const table_column *by = t->view.sort ? column_named(t, t->view.sort) : NULL;
    uint32_t ranked = t->held.count;
    if (by) {
        size_t place = (size_t)(by - t->columns) + ((by->flags & RANKED_BY_NEXT) != 0);
        bool by_id = by->flags & WITH_ID && strlen(t->view.sort) > strlen(by->key);
        vec_each (held_row, row, &t->held) {
            unpack_row(t, row, place + 1, cells);
            row->rank = by_id ? id_cell_of(t->catalog, by, cells[place]) : cells[place];
            ranked -= cell_is_missing(row->rank);
        }
        vec_sort(&t->held, compare_rows);
    }
    for (uint32_t i = 0; i < t->held.count; i++) {
        const held_row *row = &t->held.items[t->view.reverse && i < ranked ? ranked - 1 - i : i];
        unpack_row(t, row, t->column_count, cells);
        pass_on(t, cells, row->number);
    }
}

uint64_t table_close(table *t)
{
    pass_on_held(t);
    begin(t);
    if (renderer_of(t)->end_table)
        renderer_of(t)->end_table(t->report, t);
    /* The printer counts its own, in report_not_shown. */
    if (t->report->renderer)
        t->report->omitted.count[OMISSION_ROWS_NOT_SHOWN] += t->not_shown;
    uint64_t count = t->shown + t->not_shown;
    table_discard(t);
    return count;
}

void table_discard(table *t)
{
    for (size_t i = 0; i < t->flat.count; i++)
        ztk_bytes_free(&t->flat.spelt[i]);
    arena_free(&t->flat.keys);
    map_free(&t->culled);
    vec_free(&t->held);
    ztk_bytes_free(&t->packed);
    free(t);
}
