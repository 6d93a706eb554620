/* Answers with any report of the registry. viewer/src/tables.ts is the other side.
 *
 * The answer has the members of `stats --json`, but a table is its columns and then its rows, each a list of cells. */
#include "report/registry.h"
#include "serve/request.h"

#include <microhttpd.h>

typedef struct {
    page_request *request;
    VEC(text) notes;
    arena texts;
} answering;

static page_request *request_of(const report *r)
{
    return ((answering *)r->context)->request;
}

static void put_field(report *r, const char *key, cell value)
{
    json_put(&request_of(r)->json, key, value);
}

static void hold_note(report *r, text sentence)
{
    answering *a = r->context;
    *vec_add(&a->notes) = arena_copy(&a->texts, sentence);
}

static void begin_table(report *r, table *t)
{
    json_writer *j = &request_of(r)->json;
    json_open(j, t->kind->key, JSON("heading", t->heading));
    json_begin_array(j, "columns");
    for (const table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (c->key)
            json_object(j, NULL, JSON("key", c->key), JSON("title", c->title), JSON("kind", (uint32_t)c->kind),
                        JSON("bar", (bool)(c->flags & WITH_BAR)), JSON("filtered", (bool)(c->flags & FILTERED)));
    }
    json_end(j);
    json_begin_array(j, "rows");
}

/* Whether its value alone would not tell the page what the command shows. */
static bool needs_words(cell c)
{
    if (kind_is_real(c.kind))
        return c.id != UNIT_NUMBER || (c.real != 0 && rounded_real(c) == 0);
    return cell_is_missing(c) && c.text.data;
}

/* A cell that is more than its value is an object. */
static void put_cell(page_request *r, table *t, cell c)
{
    json_writer *j = &r->json;
    if (c.kind == CELL_SITE || c.kind == CELL_TRACK) {
        json_object(j, NULL, JSON("value", c), JSON(c.kind == CELL_SITE ? "site" : "track", c.id));
    } else if (c.kind == CELL_PLACE) {
        json_object(j, NULL, JSON("value", c), JSON("file", c.text));
    } else if (c.kind == CELL_STACK) {
        json_open(j, NULL, JSON("value", list_stack(t->stacks, c.id)));
        reply_frames(r, "frames", &t->stacks->frames);
        json_end(j);
    } else if (c.kind == CELL_BARS) {
        json_open(j, NULL, JSON("value", NO_CELL));
        json_begin_array(j, "bars");
        for (size_t at = 0; at < c.text.size; at += sizeof(uint64_t))
            json_put(j, NULL, SIZE_CELL(load_u64(c.text.data + at)));
        json_end(j);
        json_end(j);
    } else if (needs_words(c)) {
        bytes words = {0};
        format_for_people(&words, c, bytes_add);
        json_object(j, NULL, JSON("value", c), JSON("words", bytes_text(&words)));
        ztk_bytes_free(&words);
    } else {
        json_put(j, NULL, c);
    }
}

static void put_row(report *r, table *t, const cell *cells)
{
    json_begin_array(&request_of(r)->json, NULL);
    for (size_t i = 0; i < t->column_count; i++) {
        if (t->columns[i].key)
            put_cell(request_of(r), t, cells[i]);
    }
    json_end(&request_of(r)->json);
}

static void end_table(report *r, table *t)
{
    json_writer *j = &request_of(r)->json;
    json_end(j);
    json_members(j, JSON("notShown", t->not_shown));
    json_begin_object(j, "remainder");
    for (size_t i = 0; i < t->column_count; i++) {
        if (t->columns[i].key && t->columns[i].flags & SUMMED)
            json_members(j, JSON(t->columns[i].key, t->remainder[i]));
    }
    json_end(j);
    json_end(j);
}

/* A name need not be UTF-8, and then would not come back from the page as it is. So the page gives a site for it. */
static const site_record *site_given(page_request *r, const char *name)
{
    uint32_t site = request_text(r, name).size ? (uint32_t)request_number(r, name, SITE_LIMIT - 1) : SITE_UNKNOWN;
    return site == SITE_UNKNOWN ? NULL : catalog_site(&r->trace->catalog, site);
}

/* An empty parameter is as none. */
static text look_up(const void *context, const char *name)
{
    page_request *r = ((const answering *)context)->request;
    const site_record *inside = strcmp(name, "zone") == 0 ? site_given(r, "inside") : NULL;
    text value = inside ? qualified_name(inside) : request_text(r, name);
    return value.size > 0 ? value : (text){0};
}

void answer_stats(page_request *r)
{
    static const report_renderer renderer = {put_field, hold_note, begin_table, put_row, end_table};
    answering a = {.request = r};
    report_job job;
    error e;
    if (!report_prepare(&job, look_up, &a, &e))
        refuse(r, MHD_HTTP_BAD_REQUEST, "%s", e.message);
    job.for_page = true;
    job.query.range = request_range(r);
    job.view.only = site_given(r, "site");
    site_given(r, "inside");
    if (r->status)
        return;
    /* So that the other zones' percentiles are not worked out as well. */
    if (job.view.only && job.query.exact)
        job.query.name = qualified_name(job.view.only);
    if (strcmp(job.kind->name, "locks") == 0)
        job.query.replay_from_ns = replays_locks_reach(r->replays, &r->edition, job.query.range.from_ns);

    report out = {.renderer = &renderer, .context = &a};
    json_begin_object(&r->json, NULL);
    if (!report_run(&job, r->trace, &out, &e))
        refuse(r, MHD_HTTP_BAD_REQUEST, "%s", e.message);
    json_begin_array(&r->json, "notes");
    vec_each (const text, note, &a.notes)
        json_put(&r->json, NULL, TEXT_CELL(*note));
    json_end(&r->json);
    json_omissions(&r->json, &out.omitted);
    json_end(&r->json);
    vec_free(&a.notes);
    arena_free(&a.texts);
}
