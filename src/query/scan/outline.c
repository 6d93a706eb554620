#include "query/scan/outline.h"

#include "format/stacks.h"
#include "query/replay/schedule.h"
#include "query/replay/wait_replay.h"
#include "query/scan/events.h"
#include "query/scan/scope.h"
#include "query/timeline/marks.h"
#include "query/timeline/timeline.h"

uint32_t plot_site(const catalog *c, site_groups *known, uint32_t site)
{
    if (!known->groups)
        *known = group_sites(c, SAME_NAME);
    return group_of_site(known, site) == SITE_UNKNOWN ? site : group_of_site(known, site);
}

static int by_site(const void *a, const void *b)
{
    return COMPARE(((const plot_outline *)a)->site, ((const plot_outline *)b)->site);
}

static void count_events(trace *t, outline *out)
{
    tally all = {0};
    tally plots = {0};
    site_groups known = {0};
    map styled = {0};
    each_row(t, &EVERYTHING, &(row_sink){move_sums, &all, .sums_only = true});
    sort_tally(&all);
    out->caveats = caveats_in(t, &EVERYTHING, &all);
    vec_each (tally_row *, each, &all.rows) {
        const tally_row *row = *each;
        event_kind kind = tag_kind(row->tag);
        uint32_t site = tag_site(row->tag);
        if (kind == EVENT_END)
            *(catalog_site(&t->catalog, site)->kind == SITE_FRAME ? &out->frames : &out->zones) += row->count;
        else if (MESSAGE_KINDS & KIND_BIT(kind))
            out->messages += row->count;
        else if (kind == EVENT_PROBLEM)
            out->problems += row->count;
        else if (kind == EVENT_PLOT)
            row_merge(tally_row_for(&plots, 0, tag_of(kind, plot_site(&t->catalog, &known, site))), row);
        if (kind == EVENT_PLOT && catalog_site(&t->catalog, site)->color != 0)
            map_set(&styled, plot_site(&t->catalog, &known, site), site);
    }
    vec_each (tally_row *, each, &plots.rows) {
        const tally_row *row = *each;
        uint32_t style = (uint32_t)map_get(&styled, tag_site(row->tag));
        *vec_add(&out->plots) = (plot_outline){tag_site(row->tag), style ? style : tag_site(row->tag),
                                               row->count,         row->real.count,
                                               row->real.min,      row->real.max};
    }
    vec_sort(&out->plots, by_site);
    site_groups_free(&known);
    map_free(&styled);
    tally_free(&plots);
    tally_free(&all);
}

void outline_query(trace *t, outline *out)
{
    *out = (outline){0};
    count_events(t, out);
    span_list spans = {0};
    timeline_spans(t, &EVERYTHING, TIME_LIMIT_NS, &spans);
    vec_each (const zone_span, span, &spans)
        map_set(&out->depths, span->track, (uint64_t)span->depth + 1);
    vec_free(&spans);
}

void outline_free(outline *o)
{
    map_free(&o->depths);
    vec_free(&o->plots);
}

typedef struct {
    const trace *trace;
    double *busy, part_ns;
    uint32_t count;
    span_list outermost;
} activity;

static double share_of(const zone_span *span)
{
    return (double)span->busy_ns / (double)max_u64(span->end_ns - span->begin_ns, 1);
}

static void add_busy(const activity *a, uint64_t begin_ns, uint64_t end_ns, double share)
{
    uint64_t from_ns = a->trace->from_ns;
    double begin = (double)(max_u64(begin_ns, from_ns) - from_ns) / a->part_ns;
    double end = (double)(max_u64(end_ns, from_ns) - from_ns) / a->part_ns;
    for (uint32_t i = (uint32_t)fmin(begin, a->count); i < a->count && i < end; i++)
        a->busy[i] += share * (fmin(end, i + 1.0) - fmax(begin, i));
}

static void take_period(void *context, const event *sample, text notes)
{
    (void)notes;
    *(uint64_t *)context = split_stacked(sample->kind, sample->payload).first;
}

/* A sample stands for the period before it. One recording samples at one rate, so the first's period does for all. */
static void add_samples(trace *t, const activity *a)
{
    mark_list marks = {0};
    uint64_t period_ns = 0;
    marks_query(t, t->from_ns, t->end_ns + 1, (uint64_t)(a->part_ns / 4), 0, &marks);
    vec_each (const mark, m, &marks) {
        if (m->kind != MARK_SAMPLE)
            continue;
        selection first = {m->run.begin_ns, m->run.begin_ns + 1, KIND_BIT(EVENT_SAMPLE), NULL, false};
        if (period_ns == 0)
            each_event(t, &first, false, take_period, &period_ns);
        uint64_t last_ns = m > marks.items && m[-1].kind == m->kind && m[-1].owner == m->owner ? m[-1].run.end_ns : 0;
        uint64_t from_ns = max_u64(m->run.begin_ns - min_u64(period_ns, m->run.begin_ns), last_ns);
        add_busy(a, from_ns, m->run.end_ns,
                 fmin((double)m->run.count * (double)period_ns / (double)max_u64(m->run.end_ns - from_ns, 1), 1));
    }
    vec_free(&marks);
}

/* A thread that runs a fiber from inside a zone of its own has been counted already. */
static void add_fiber_run(void *context, uint32_t thread, uint64_t from_ns, uint64_t to_ns)
{
    const activity *a = context;
    const zone_span *spans = a->outermost.items;
    uint32_t after = 0;
    for (uint32_t end = a->outermost.count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (spans[middle].track != thread ? spans[middle].track < thread : spans[middle].begin_ns <= from_ns)
            after = middle + 1;
        else
            end = middle;
    }
    bool inside = after > 0 && spans[after - 1].track == thread && spans[after - 1].end_ns >= to_ns;
    add_busy(a, from_ns, to_ns, inside ? 1 - share_of(&spans[after - 1]) : 1);
}

static void add_running(void *a, const thread_slice *slice)
{
    if (slice->state == THREAD_RUNNING || slice->state == THREAD_PREEMPTED)
        add_busy(a, slice->from_ns, slice->to_ns, 1);
}

void activity_query(trace *t, double *busy, uint32_t count)
{
    memset(busy, 0, count * sizeof *busy);
    activity a = {t, busy, (double)max_u64(t->end_ns - t->from_ns, 1) / count, count, {0}};
    if (has_waits(t) && has_schedule(t)) {
        each_slice(t, &(code_scope){.range = EVERYTHING}, add_running, &a);
        return;
    }
    timeline_outermost_spans(t, &EVERYTHING, (uint64_t)a.part_ns, &a.outermost);
    if (a.outermost.count == 0 && t->kinds & KIND_BIT(EVENT_SAMPLE))
        add_samples(t, &a);
    vec_each (const zone_span, span, &a.outermost) {
        if (catalog_track(&t->catalog, span->track)->kind == TRACK_THREAD)
            add_busy(&a, span->begin_ns, span->end_ns, share_of(span));
    }
    each_fiber_run(t, add_fiber_run, &a);
    vec_free(&a.outermost);
}
