/* One question from the page. The routes and their answers are private to it: viewer/src/api.ts is the other side.
 * All times in them are nanoseconds from the trace's start. */
#ifndef ZTK_SERVE_REQUEST_H
#define ZTK_SERVE_REQUEST_H

#include "query/diff/diff.h"
#include "query/scan/paths.h"
#include "query/scan/stacks.h"
#include "query/scan/tracepoints.h"
#include "serve/replays.h"
#include "serve/source.h"
#include "table/json.h"
#include "trace/index/spans.h"

typedef struct {
    struct MHD_Connection *connection;
    const char *trace_name;
    const source_roots *roots;
    replays *replays;
    const diff_result *comparison; /* or NULL */
    bool of_base;                  /* the trace is the comparison's base */
    trace *trace;
    edition edition;
    map tracks;
    bytes body;
    json_writer json; /* into the body */
    unsigned status;  /* 0 until it is refused */
    error why;
    bool abandoned;
} page_request;

/* The first refusal stands. */
void refuse(page_request *r, unsigned status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Whether the request's connection has been closed: by the page, which no longer wants the answer, or to stop. */
bool request_abandoned(void *r);

/* These refuse the request if the parameter is malformed or, for a number, missing. Check `status` after them. */
text request_text(const page_request *r, const char *name);
uint64_t request_number(page_request *r, const char *name, uint64_t most);
uint64_t request_time(page_request *r, const char *name);
selection request_range(page_request *r); /* from, to, and perhaps tracks */

/* A time of the file, as the page has it. */
static inline int64_t page_time(const page_request *r, uint64_t time_ns)
{
    return relative_time(r->trace, time_ns);
}

/* As text, for a number that the page's own would round. */
spelling exact_digits(uint64_t number);

void reply_doubles(page_request *r, const double *values, size_t count);

/* Parts that several answers share. A key is as for json_put. */
void reply_omissions(page_request *r, const selection *range, const caveats *known);
void reply_histogram(page_request *r, const histogram *durations);
void reply_fields(page_request *r, tracepoint_book *book, const event *e);
void reply_paths(page_request *r, const path_node *nodes, uint32_t count);
void reply_frames(page_request *r, const char *key, const frame_list *frames);

void answer_trace(page_request *r);
void answer_activity(page_request *r);
void answer_check(page_request *r);
void answer_spans(page_request *r);
void answer_marks(page_request *r);
void answer_zone(page_request *r);
void answer_source(page_request *r);
void answer_stats(page_request *r);
void answer_durations(page_request *r);
void answer_slowest(page_request *r);
void answer_tree(page_request *r);
void answer_messages(page_request *r);
void answer_replay(page_request *r);
void answer_ties(page_request *r);
void answer_firings(page_request *r);
void answer_stack(page_request *r);
void answer_crashes(page_request *r);
void answer_sample_tree(page_request *r);
void answer_explain(page_request *r);
void answer_diff(page_request *r);
void answer_diff_durations(page_request *r);
void answer_sql(page_request *r);

#endif
