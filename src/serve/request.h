/* One question from the page. The routes and their answers are private to it: viewer/src/api.ts is the other side.
 * All times in them are nanoseconds from the trace's start. */
#ifndef ZTK_SERVE_REQUEST_H
#define ZTK_SERVE_REQUEST_H

#include "query/reports/samples.h"
#include "query/scan/tracepoints.h"
#include "query/timeline/log.h"
#include "query/timeline/zone.h"
#include "serve/comparison.h"
#include "serve/notes.h"
#include "serve/replays.h"
#include "serve/source.h"
#include "table/json.h"
#include "trace/index/spans.h"

typedef struct {
    struct MHD_Connection *connection; /* NULL for a question that a shared page is to hold the answer to */
    text parameters;                   /* of such a one: names and values in turn, each ending in a NUL */
    const char *trace_name;
    const char *trace_path; /* NULL if it is in no file */
    const source_roots *roots;
    replays *replays;
    comparison *comparison; /* or NULL */
    bool of_base;           /* the trace is the comparison's base */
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
int64_t request_page_time(page_request *r, const char *name);
uint64_t request_time(page_request *r, const char *name);
selection request_range(page_request *r);       /* from, to, and perhaps tracks */
code_scope request_code_scope(page_request *r); /* those, and the site of the zone to look inside, or 0 */

/* A time of the file, as the page has it. */
static inline int64_t page_time(const page_request *r, uint64_t time_ns)
{
    return relative_time(r->trace, time_ns);
}

/* As text, for a number that the page's own would round. */
spelling exact_digits(uint64_t number);

/* What the page knows an edition by. */
spelling edition_name(const edition *of);

void reply_doubles(page_request *r, const double *values, size_t count);

/* Parts that several answers share. A key is as for json_put. */
void reply_omissions(page_request *r, const selection *range, const caveats *known);
void reply_histogram(page_request *r, const histogram *durations);
void reply_fields(page_request *r, tracepoint_book *book, const event *e);
void reply_note(page_request *r, tracepoint_book *book, const zone_note *note);
void reply_notes(page_request *r, const note_list *list);
void reply_messages(page_request *r, const log_page *page);
void reply_sample_omissions(page_request *r, const selection *range, const sample_profile *profile, bool pruned);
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
void answer_path(page_request *r);
void answer_firings(page_request *r);
void answer_stack(page_request *r);
void answer_crashes(page_request *r);
void answer_sample_tree(page_request *r);
void answer_memory_tree(page_request *r);
void answer_explain(page_request *r);
void answer_diff(page_request *r);
void answer_diff_durations(page_request *r);
void answer_sql(page_request *r);
void answer_code(page_request *r);
void answer_notes(page_request *r);
void answer_set_note(page_request *r); /* needs no trace */
void answer_share(page_request *r);

#endif
