/* One question from the page. The routes and their answers are private to it: viewer/src/api.ts is the other side.
 * All times in them are nanoseconds from the trace's start. */
#ifndef ZTK_SERVE_REQUEST_H
#define ZTK_SERVE_REQUEST_H

#include "query/diff/diff.h"
#include "query/reports/stats.h"
#include "query/scan/stacks.h"
#include "query/scan/tracepoints.h"
#include "serve/replays.h"
#include "serve/source.h"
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
    unsigned status; /* 0 until it is refused */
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

/* Appends JSON. In the pattern, ' stands for a quotation mark; and these for arguments: %u a uint64_t, %i a uint32_t,
 * %t a time of the file, %r a double, %b a bool, %s a text. A comma before a closing bracket is dropped. */
void reply(page_request *r, const char *pattern, ...);
void reply_doubles(page_request *r, const double *values, size_t count);

/* Of a site that a query's result points to. */
uint32_t id_of_site(const trace *t, const site_record *site);

/* Parts that several answers share. */
void reply_zone(page_request *r, const zone_span *zone);   /* an item of a list */
void reply_timings(page_request *r, const stats_row *row); /* the rest of an item of a list */
void reply_histogram(page_request *r, const histogram *durations);
void reply_fields(page_request *r, tracepoint_book *book, const event *e);
void reply_stack(page_request *r, stack_table *stacks, uint32_t stack);
void reply_chain(page_request *r, text id, uint64_t near_ns);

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
void answer_locks(page_request *r);
void answer_memory(page_request *r);
void answer_replay(page_request *r);
void answer_requests(page_request *r);
void answer_ties(page_request *r);
void answer_counters(page_request *r);
void answer_tracepoints(page_request *r);
void answer_firings(page_request *r);
void answer_stack(page_request *r);
void answer_crashes(page_request *r);
void answer_samples(page_request *r);
void answer_sample_tree(page_request *r);
void answer_schedule(page_request *r);
void answer_explain(page_request *r);
void answer_diff(page_request *r);
void answer_diff_durations(page_request *r);
void answer_sql(page_request *r);

#endif
