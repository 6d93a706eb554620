/* The timeline's tiles, as arrays of doubles in this machine's byte order. */
#include "query/timeline/marks.h"
#include "query/timeline/timeline.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { MOST_GRAINS = 4096, MOST_SLACK = 8 };

static uint64_t request_grain(page_request *r, const selection *range)
{
    uint64_t grain_ns = request_number(r, "grain", TIME_LIMIT_NS);
    if (grain_ns == 0 || (range->to_ns - range->from_ns) / grain_ns > MOST_GRAINS)
        refuse(r, MHD_HTTP_BAD_REQUEST, "a tile is from 1 to %d grains wide", MOST_GRAINS);
    return grain_ns;
}

static double moment(const page_request *r, uint64_t time_ns)
{
    return (double)relative_time(r->trace, time_ns);
}

/* For each lane its track, depth and number of spans, and then the spans. */
void answer_spans(page_request *r)
{
    selection range = request_range(r);
    uint64_t grain_ns = request_grain(r, &range);
    if (!range.tracks)
        refuse(r, MHD_HTTP_BAD_REQUEST, "tracks is missing");
    if (r->status)
        return;
    span_list spans = {0};
    /* So that a view of many busy threads costs little more than one of two. */
    timeline_loose_spans(r->trace, &range, grain_ns, (uint32_t)min_u64((r->tracks.count + 1) / 2, MOST_SLACK), &spans);
    for (uint32_t first = 0, end = 0; first < spans.count; first = end) {
        const zone_span *lane = &spans.items[first];
        while (end < spans.count && spans.items[end].track == lane->track && spans.items[end].depth == lane->depth)
            end++;
        reply_doubles(r, (double[]){lane->track, lane->depth, end - first}, 3);
        for (const zone_span *s = lane; s < spans.items + end; s++) {
            uint32_t flaws = s->flaws & ~(1U << EVENT_END_SUSPENSION);
            double fields[] = {
                moment(r, s->begin_ns), moment(r, s->end_ns),         (double)s->count, (double)s->busy_ns,
                (double)s->longest_ns,  moment(r, s->longest_end_ns), s->longest_site,  flaws};
            reply_doubles(r, fields, COUNT_OF(fields));
        }
    }
    vec_free(&spans);
}

/* For each series its kind, owner and number of marks, and then the marks. */
void answer_marks(page_request *r)
{
    selection range = request_range(r);
    uint64_t grain_ns = request_grain(r, &range);
    uint32_t plot_count = (uint32_t)request_number(r, "plots", SITE_LIMIT);
    if (r->status)
        return;
    mark_list marks = {0};
    marks_query(r->trace, range.from_ns, range.to_ns, grain_ns, plot_count, &marks);
    for (uint32_t first = 0, end = 0; first < marks.count; first = end) {
        const mark *series = &marks.items[first];
        while (end < marks.count && marks.items[end].kind == series->kind && marks.items[end].owner == series->owner)
            end++;
        reply_doubles(r, (double[]){series->kind, series->owner, end - first}, 3);
        for (const mark *m = series; m < marks.items + end; m++) {
            const mark_run *run = &m->run;
            double fields[] = {
                moment(r, run->begin_ns), moment(r, run->end_ns), (double)run->amount, run->min, run->max, run->last,
                tag_site(run->tag)};
            reply_doubles(r, fields, COUNT_OF(fields));
        }
    }
    vec_free(&marks);
}
