#include "query/reports/requests.h"

#include "query/scan/events.h"

#include <math.h>

static const site_record part_names[PART_COUNT] = {
    [PART_WHOLE] = {.name = LITERAL_TEXT("end to end"), .function = LITERAL_TEXT(""), .file = LITERAL_TEXT("")},
    [PART_IN_PHASES] = {.name = LITERAL_TEXT("in phases"), .function = LITERAL_TEXT(""), .file = LITERAL_TEXT("")},
    [PART_BETWEEN] = {.name = LITERAL_TEXT("between phases"), .function = LITERAL_TEXT(""), .file = LITERAL_TEXT("")},
};

typedef struct {
    requests_result *result;
    bytes id;
} gathering;

static void take_zone(void *context, const event *zone, text notes)
{
    gathering *g = context;
    requests_result *result = g->result;
    uint32_t first = result->phases.count;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (!(LINK_KINDS & KIND_BIT(note.kind)))
            continue;
        g->id.size = 0;
        format_link(&g->id, &note);
        uint32_t id = ztk_intern(&result->ids, bytes_text(&g->id));
        bool repeated = false;
        for (uint32_t i = first; i < result->phases.count; i++)
            repeated |= result->phases.items[i].id == id;
        if (!repeated)
            *vec_add(&result->phases) =
                (phase){zone->begin_ns, zone->time_ns, 0, id, zone->site, zone->track, zone->kind == EVENT_END};
    }
}

static int by_id_and_begin(const void *left, const void *right)
{
    const phase *a = left;
    const phase *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->begin_ns != b->begin_ns ? COMPARE(a->begin_ns, b->begin_ns) : COMPARE(b->end_ns, a->end_ns);
}

static request request_from(phase *first, const phase *end)
{
    request r = {.phases = first, .id = first->id};
    uint64_t end_ns = first->begin_ns;
    for (phase *p = first; p < end && p->id == r.id; p++, r.phase_count++) {
        p->gap_ns = p->begin_ns - min_u64(p->begin_ns, end_ns);
        r.between_ns += p->gap_ns;
        end_ns = max_u64(end_ns, p->end_ns);
    }
    r.latency_ns = end_ns - first->begin_ns;
    return r;
}

bool request_is_finished(const request *r)
{
    bool finished = true;
    for (uint32_t i = 0; i < r->phase_count; i++)
        finished &= r->phases[i].finished;
    return finished;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static stats_row describe(uint64_t *values, uint64_t count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    stats_row row = {.count = count, .min_ns = values[0], .max_ns = values[count - 1]};
    for (uint64_t i = 0; i < count; i++)
        row.total_ns += values[i];
    row.self_ns = row.total_ns;
    row.mean = (double)row.total_ns / (double)count;
    for (uint64_t i = 0; i < count; i++)
        row.deviation += ((double)values[i] - row.mean) * ((double)values[i] - row.mean);
    row.deviation = sqrt(row.deviation / (double)count);
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        row.percentile_ns[i] = values[percentile_rank(count, i) - 1];
    return row;
}

static void add_rows(const catalog *c, const request *group, uint32_t count, bool by_thread, requests_result *result)
{
    uint64_t *values = ztk_heap_zeroed(count * sizeof *values);
    for (request_part part = 0; part < PART_COUNT; part++) {
        uint64_t finished = 0;
        for (const request *r = group; r < group + count; r++) {
            const uint64_t parts[PART_COUNT] = {r->latency_ns, r->latency_ns - r->between_ns, r->between_ns};
            values[finished] = parts[part];
            finished += request_is_finished(r);
        }
        result->unfinished += part == PART_WHOLE ? count - finished : 0;
        if (finished == 0)
            continue;
        stats_row *row = vec_add(&result->rows);
        *row = describe(values, finished);
        row->site = &part_names[part];
        row->thread = by_thread ? catalog_track(c, group->phases->track) : NULL;
        row->group = by_thread ? row->thread->name : row->group;
    }
    free(values);
}

static int by_thread_of_first_phase(const void *a, const void *b)
{
    return COMPARE(((const request *)a)->phases->track, ((const request *)b)->phases->track);
}

static int slowest_first(const void *left, const void *right)
{
    const request *a = left;
    const request *b = right;
    return a->latency_ns != b->latency_ns ? COMPARE(b->latency_ns, a->latency_ns) : COMPARE(a->id, b->id);
}

void requests_query(trace *t, const stats_request *wanted, requests_result *result)
{
    *result = (requests_result){0};
    gathering g = {.result = result};
    selection zones = EVERYTHING;
    zones.kinds = KIND_BIT(EVENT_END) | KIND_BIT(EVENT_END_UNFINISHED);
    if (t->kinds & LINK_KINDS)
        each_event(t, &zones, true, take_zone, &g);
    ztk_bytes_free(&g.id);
    vec_sort(&result->phases, by_id_and_begin);

    for (uint32_t i = 0; i < result->phases.count;) {
        request r = request_from(&result->phases.items[i], result->phases.items + result->phases.count);
        i += r.phase_count;
        if (selects_time(&wanted->range, r.phases->begin_ns + r.latency_ns) &&
            selects_track(&wanted->range, r.phases->track) &&
            text_contains_any_case(catalog_site(&t->catalog, r.phases->site)->name, wanted->name))
            *vec_add(&result->requests) = r;
    }
    bool by_thread = wanted->by == BY_THREAD;
    vec_sort(&result->requests, by_thread_of_first_phase);
    for (uint32_t first = 0, end = 0; first < result->requests.count; first = end) {
        const request *group = &result->requests.items[first];
        while (end < result->requests.count &&
               (!by_thread || result->requests.items[end].phases->track == group->phases->track))
            end++;
        add_rows(&t->catalog, group, end - first, by_thread, result);
    }
    vec_sort(&result->requests, slowest_first);
}

void requests_result_free(requests_result *result)
{
    ztk_intern_free(&result->ids);
    vec_free(&result->phases);
    vec_free(&result->requests);
    vec_free(&result->rows);
}
