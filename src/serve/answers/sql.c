/* Answers a statement of SQL. The page cancels one by closing its connection. */
#include "sql/sql.h"
#include "serve/request.h"

#include <inttypes.h>
#include <math.h>
#include <microhttpd.h>
#include <stdio.h>

enum { MOST_ROWS = 1000, MOST_BYTES = 8 << 20, LONGEST_CELL_BYTES = 4000 };

typedef struct {
    page_request *request;
    trace_canceller canceller; /* the trace's own, which the query replaces while it runs */
    uint32_t rows;
    bool more;
} answering;

static void take_columns(void *context, const char *const *names, size_t count)
{
    json_writer *j = &((answering *)context)->request->json;
    json_begin_object(j, NULL);
    json_begin_array(j, "columns");
    for (size_t i = 0; i < count; i++)
        json_put(j, NULL, WORD_CELL(names[i]));
    json_end(j);
    json_begin_array(j, "rows");
}

/* An integer goes as the text in a list, since the page's numbers would round a large one. */
static bool take_row(void *context, const sql_value *values, size_t count)
{
    answering *a = context;
    page_request *r = a->request;
    if ((a->more = a->rows++ == MOST_ROWS || r->body.size > MOST_BYTES))
        return false;
    json_writer *j = &r->json;
    json_begin_array(j, NULL);
    for (const sql_value *v = values; v < values + count; v++) {
        if (v->type == SQL_INTEGER) {
            char digits[24];
            snprintf(digits, sizeof digits, "%" PRId64, v->integer);
            json_begin_array(j, NULL);
            json_put(j, NULL, WORD_CELL(digits));
            json_end(j);
        } else if (v->type == SQL_REAL) {
            json_put(j, NULL, isinf(v->real) ? WORD_CELL(v->real < 0 ? "-Inf" : "Inf") : REAL_CELL(v->real));
        } else if (v->type == SQL_TEXT && v->text.size > LONGEST_CELL_BYTES) {
            bytes start = {0};
            ztk_bytes_append(&start, v->text.data, LONGEST_CELL_BYTES);
            bytes_printf(&start, "… (cut from %s bytes)", format_count(v->text.size).chars);
            json_put(j, NULL, TEXT_CELL(bytes_text(&start)));
            ztk_bytes_free(&start);
        } else {
            json_put(j, NULL, v->type == SQL_TEXT ? TEXT_CELL(v->text) : NO_CELL);
        }
    }
    json_end(j);
    return true;
}

static bool page_has_left(void *context)
{
    const trace_canceller *own = &((answering *)context)->canceller;
    return own->cancelled && own->cancelled(own->context);
}

void answer_sql(page_request *r)
{
    answering a = {.request = r, .canceller = r->trace->canceller};
    omissions of_reports = {0};
    if (sql_query(r->trace, request_text(r, "statement"),
                  &(sql_listener){take_columns, take_row, page_has_left, &a, &of_reports}, &r->why) != SQL_DONE) {
        r->status = MHD_HTTP_BAD_REQUEST;
        return;
    }
    omissions omitted = omissions_of(r->trace, &EVERYTHING, NULL);
    omissions_merge(&omitted, &of_reports);
    json_end(&r->json);
    json_members(&r->json, JSON("more", a.more));
    json_omissions(&r->json, &omitted);
    json_end(&r->json);
}
