#include "query/timeline/instances.h"

#include "query/replay/async.h"
#include "query/scan/site_groups.h"
#include "trace/index/statistics.h"

#include <stdio.h>

enum { EXACT_WITHIN_EVENTS = 8 << 20, LABEL_WITHIN_EVENTS = 100000 };

uint64_t duration_bucket_floor(uint32_t bucket)
{
    unsigned shift = bucket < 2U << BUCKET_BITS ? 0 : (bucket >> BUCKET_BITS) - 1;
    return (uint64_t)(bucket - (shift << BUCKET_BITS)) << shift;
}

/* As in the statistics: frames go by name, and zones by their place too, but not by their colour. */
static bool counts_as(const catalog *c, uint32_t site, uint32_t wanted)
{
    return sites_are_alike(c, site, wanted, catalog_site(c, wanted)->kind == SITE_FRAME ? SAME_TIMED_KIND : SAME_PLACE);
}

static bool row_counts_as(const catalog *c, const tally_row *row, uint32_t site)
{
    return tag_kind(row->tag) == EVENT_END && counts_as(c, tag_site(row->tag), site);
}

typedef struct {
    const catalog *catalog;
    uint32_t site;
    histogram *out;
} duration_sum;

static void add_durations(void *context, tally_row *row)
{
    const duration_sum *sum = context;
    if (row_counts_as(sum->catalog, row, sum->site))
        histogram_merge(sum->out, &row->histogram);
}

void durations_query(trace *t, const selection *range, uint32_t site, histogram *out)
{
    selection wanted = *range;
    wanted.kinds = KIND_BIT(EVENT_END);
    each_row(t, &wanted, &(row_sink){add_durations, .context = &(duration_sum){&t->catalog, site, out}});
}

typedef struct {
    trace *trace;
    selection wanted;
    uint32_t site, limit;
    bool of_frames;
    uint64_t least_ns, most_ns; /* the least rises as the list fills */
    bool has_slower;            /* than the band */
    uint64_t events;
    map sites; /* that count */
    instance_list *out;
    walker walker;
} search;

static bool has_any_between(const histogram *h, uint64_t least_ns, uint64_t most_ns)
{
    uint32_t last = duration_bucket(most_ns);
    for (uint32_t i = (uint32_t)max_u64(duration_bucket(least_ns), h->first); i <= last && i < histogram_end(h); i++) {
        if (histogram_count(h, i) > 0)
            return true;
    }
    return false;
}

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    (void)whole;
    search *s = context;
    if (s->least_ns > s->most_ns)
        return false;
    tally stored = {0};
    bool may_hold = !statistics_read(&s->trace->file, node->statistics, NULL, 0, &stored);
    vec_each (tally_row *, row, &stored.rows) {
        may_hold |= row_counts_as(&s->trace->catalog, *row, s->site) && (*row)->whole.max >= s->least_ns &&
                    has_any_between(&(*row)->histogram, s->least_ns, s->most_ns);
    }
    tally_free(&stored);
    return may_hold;
}

static bool enter_block(void *context, const extent *block)
{
    const search *s = context;
    return s->least_ns <= s->most_ns && block->last_ns - block->reach_ns >= s->least_ns &&
           (catalog_track(&s->trace->catalog, block->track)->kind == TRACK_FRAMES) == s->of_frames;
}

static int slowest_first(const void *left, const void *right)
{
    const instance *a = left;
    const instance *b = right;
    return a->duration_ns != b->duration_ns ? COMPARE(b->duration_ns, a->duration_ns)
                                            : COMPARE(a->begin_ns, b->begin_ns);
}

static inline void add_zone(void *context, const finished_zone *zone)
{
    search *s = context;
    if (zone->duration_ns >= s->least_ns && zone->duration_ns <= s->most_ns && selects_time(&s->wanted, zone->end_ns) &&
        (zone->site == s->site || (s->sites.count > 1 && map_get(&s->sites, zone->site))))
        *vec_add(s->out) = (instance){zone->end_ns - zone->duration_ns, zone->duration_ns, zone->self_ns,
                                      s->walker.batch->track,           zone->depth,       ""};
}

static void search_batch(void *context, const batch *b)
{
    search *s = context;
    walker_start(&s->walker, b);
    walker_run_without_texts(&s->walker, add_zone, ignore_event, s);
    vec_sort(s->out, slowest_first);
    s->events += b->count;
    if (s->out->count < s->limit)
        return;
    s->out->count = s->limit;
    uint64_t last_ns = s->out->items[s->limit - 1].duration_ns;
    /* Only a whole bucket can be ruled out from the index, and a crowded one is in every node. */
    bool settle = s->has_slower && s->events > EXACT_WITHIN_EVENTS;
    s->least_ns = settle ? duration_bucket_floor(duration_bucket(last_ns) + 1) : last_ns + 1;
}

/* The histogram tells how slow the slowest are, which lets the search pass over most nodes from its start. */
static void raise_least(search *s)
{
    histogram h = {0};
    durations_query(s->trace, &s->wanted, s->site, &h);
    s->has_slower = has_any_between(&h, s->most_ns + 1, UINT64_MAX);
    uint64_t count = 0;
    for (uint32_t i = h.size; i-- > 0 && count < s->limit;) {
        count += h.first + i < duration_bucket(s->most_ns + 1) ? histogram_count(&h, h.first + i) : 0;
        if (count >= s->limit)
            s->least_ns = max_u64(s->least_ns, duration_bucket_floor(h.first + i));
    }
    histogram_free(&h);
}

void slowest_query(trace *t, const selection *range, uint32_t site, uint64_t least_ns, uint64_t most_ns, uint32_t limit,
                   instance_list *out)
{
    if (limit == 0)
        return;
    search s = {.trace = t, .wanted = *range, .site = site, .limit = limit, .least_ns = least_ns, .out = out};
    s.most_ns = min_u64(most_ns, TIME_LIMIT_NS);
    s.of_frames = catalog_site(&t->catalog, site)->kind == SITE_FRAME;
    s.wanted.kinds = KIND_BIT(EVENT_END);
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (counts_as(&t->catalog, record->id, site))
            map_set(&s.sites, record->id, 1);
    }
    raise_least(&s);
    trace_visit(t, &s.wanted, &(visitor){enter_node, enter_block, search_batch, &s});
    walker_free(&s.walker);
    map_free(&s.sites);
}

/* Of a path, it is the end that tells. */
static void set_label(instance *of, text words)
{
    size_t cut = (size_t)max_u64(words.size, LABEL_BYTES - sizeof "…") - (LABEL_BYTES - sizeof "…");
    while (cut > 0 && cut < words.size && (words.data[cut] & 0xC0) == 0x80)
        cut++;
    snprintf(of->label, sizeof of->label, "%s%.*s", cut ? "…" : "", (int)(words.size - cut), words.data + cut);
}

void label_instances(trace *t, instance_list *zones)
{
    vec_each (instance, zone, zones) {
        map track = {0};
        map_set(&track, zone->track, 1);
        event_cursor c;
        cursor_open(
            &c, t,
            &(selection){zone->begin_ns, zone->begin_ns + zone->duration_ns + 1, KIND_BIT(EVENT_TEXT), &track, false},
            CURSOR_AS_STORED);
        while (!*zone->label && c.effort < LABEL_WITHIN_EVENTS && cursor_next_block(&c)) {
            for (const event *e; !*zone->label && (e = cursor_next_in_block(&c));) {
                if (e->depth == zone->depth + 1 && c.walker.stack[e->depth].begin_ns == zone->begin_ns)
                    set_label(zone, e->payload);
            }
        }
        cursor_close(&c);
        map_free(&track);
    }
}

/* ---- Spans ---- */

static bool span_counts_as(const catalog *c, const event *span, uint32_t site)
{
    return span->kind == EVENT_END && sites_are_alike(c, span->site, site, SAME_TIMED_KIND);
}

static void add_span_duration(void *context, const event *span, text notes)
{
    (void)notes;
    const duration_sum *sum = context;
    if (span_counts_as(sum->catalog, span, sum->site))
        histogram_add_one(sum->out, duration_bucket(span->self_ns));
}

void span_durations_query(trace *t, const selection *range, uint32_t site, histogram *out)
{
    each_span(t, range, NULL, add_span_duration, &(duration_sum){&t->catalog, site, out});
}

static void keep_slowest(search *s)
{
    vec_sort(s->out, slowest_first);
    s->out->count = (uint32_t)min_u64(s->out->count, s->limit);
    if (s->limit > 0 && s->out->count == s->limit)
        s->least_ns = s->out->items[s->limit - 1].duration_ns;
}

static void add_span(void *context, const event *span, text notes)
{
    search *s = context;
    if (span->self_ns < s->least_ns || span->self_ns > s->most_ns || !span_counts_as(&s->trace->catalog, span, s->site))
        return;
    instance *added = vec_add(s->out);
    *added = (instance){span->begin_ns, span->self_ns, span->self_ns, span->track, 0, ""};
    scanner in = scanner_of(notes);
    event note;
    if (next_note(&in, &note))
        set_label(added, note.payload);
    if (s->out->count > 2 * s->limit)
        keep_slowest(s);
}

void slowest_spans_query(trace *t, const selection *range, uint32_t site, uint64_t least_ns, uint64_t most_ns,
                         uint32_t limit, instance_list *out)
{
    search s = {.trace = t, .site = site, .limit = limit, .least_ns = least_ns, .most_ns = most_ns, .out = out};
    each_span(t, range, NULL, add_span, &s);
    keep_slowest(&s);
}
