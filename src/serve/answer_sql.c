/* Answers a statement of SQL. The page cancels one by closing its connection. */
#include "serve/request.h"
#include "sql/sql.h"

#include <microhttpd.h>

enum { MOST_ROWS = 1000, MOST_BYTES = 8 << 20, LONGEST_CELL_BYTES = 4000 };

typedef struct {
    page_request *request;
    uint32_t rows;
    bool more;
} answering;

static void take_columns(void *context, const char *const *names, size_t count)
{
    page_request *r = ((answering *)context)->request;
    reply(r, "{'columns':[");
    for (size_t i = 0; i < count; i++)
        reply(r, "%s,", text_of(names[i]));
    reply(r, "],'rows':[");
}

/* An integer goes as the text in a list, since the page's numbers would round a large one. */
static bool take_row(void *context, const sql_value *values, size_t count)
{
    answering *a = context;
    page_request *r = a->request;
    if ((a->more = a->rows++ == MOST_ROWS || r->body.size > MOST_BYTES))
        return false;
    reply(r, "[");
    for (const sql_value *v = values; v < values + count; v++) {
        if (v->type == SQL_INTEGER && v->integer < 0)
            reply(r, "['-%u'],", 0 - (uint64_t)v->integer);
        else if (v->type == SQL_INTEGER)
            reply(r, "['%u'],", (uint64_t)v->integer);
        else if (v->type == SQL_REAL && isinf(v->real))
            reply(r, v->real < 0 ? "'-Inf'," : "'Inf',");
        else if (v->type == SQL_TEXT)
            reply(r, "%s,", (text){v->text.data, (size_t)min_u64(v->text.size, LONGEST_CELL_BYTES)});
        else
            reply(r, "%r,", v->type == SQL_REAL ? v->real : (double)NAN);
    }
    reply(r, "],");
    return true;
}

static bool page_has_left(void *context)
{
    return request_abandoned(((answering *)context)->request);
}

void answer_sql(page_request *r)
{
    answering a = {.request = r};
    if (sql_query(r->trace, request_text(r, "statement"), &(sql_listener){take_columns, take_row, page_has_left, &a},
                  &r->why) == SQL_DONE)
        reply(r, "],'more':%b}", a.more);
    else
        r->status = MHD_HTTP_BAD_REQUEST;
}
