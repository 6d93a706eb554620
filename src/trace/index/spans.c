#include "trace/index/spans.h"

#include "base/map.h"

/* Later than any zone, so that the first zone of a lane never fits the span before it. */
#define NO_SPAN ((zone_span){.begin_ns = TIME_LIMIT_NS})

void span_maker_start(span_maker *m, uint32_t track, uint64_t grain_ns, span_list *out)
{
    m->open.count = 0;
    m->out = out;
    m->track = track;
    m->grain_ns = min_u64(grain_ns, TIME_LIMIT_NS);
}

void span_maker_restart_lane(span_maker *m, uint32_t depth, uint32_t site, uint64_t end_ns, uint64_t duration_ns)
{
    while (m->open.count <= depth)
        *vec_add(&m->open) = NO_SPAN;
    zone_span *span = &m->open.items[depth];
    if (span->count > 0)
        *vec_add(m->out) = *span;
    *span = (zone_span){.begin_ns = end_ns - duration_ns,
                        .longest_ns = duration_ns,
                        .longest_end_ns = end_ns,
                        .longest_site = site,
                        .track = m->track,
                        .depth = depth};
}

void span_maker_add_event(span_maker *m, const event *e)
{
    if (!kind_closes(e->kind))
        return;
    zone_span *span = span_maker_add(m, &(finished_zone){e->time_ns, e->time_ns - e->begin_ns, 0, e->site, e->depth});
    span->flaws |= (1U << e->kind) & ~1U;
}

void span_maker_finish(span_maker *m)
{
    vec_each (zone_span, span, &m->open) {
        if (span->count > 0)
            *vec_add(m->out) = *span;
    }
    m->open.count = 0;
}

void span_maker_free(span_maker *m)
{
    vec_free(&m->open);
}

static uint64_t lane_of(const zone_span *span)
{
    return (uint64_t)span->track << 32 | span->depth;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void spans_sort(span_list *spans)
{
    /* For each lane, its count; and then one more than the place of its next span. */
    map places = {0};
    VEC(uint64_t) lanes = {0};
    vec_each (const zone_span, span, spans) {
        if (map_add(&places, lane_of(span), 1) == 0)
            *vec_add(&lanes) = lane_of(span);
    }
    vec_sort(&lanes, ascending);
    uint64_t next = 1;
    vec_each (const uint64_t, lane, &lanes) {
        uint64_t count = map_get(&places, *lane);
        map_set(&places, *lane, next);
        next += count;
    }
    zone_span *sorted = ztk_heap_resize(NULL, 0, spans->count * sizeof *sorted);
    vec_each (const zone_span, span, spans)
        sorted[map_add(&places, lane_of(span), 1) - 1] = *span;
    free(spans->items);
    *spans = (span_list){sorted, spans->count, spans->count};
    vec_free(&lanes);
    map_free(&places);
}

static void join(zone_span *into, const zone_span *next)
{
    into->end_ns = max_u64(into->end_ns, next->end_ns);
    into->count += next->count;
    into->busy_ns += next->busy_ns;
    into->flaws |= next->flaws;
    if (next->longest_ns > into->longest_ns) {
        into->longest_ns = next->longest_ns;
        into->longest_end_ns = next->longest_end_ns;
        into->longest_site = next->longest_site;
    }
}

void spans_coarsen(span_list *spans, uint64_t (*grain_ns)(void *context, uint32_t track), void *context)
{
    uint32_t kept = 0;
    uint64_t grain = 0;
    vec_each (zone_span, span, spans) {
        zone_span *last = kept ? &spans->items[kept - 1] : NULL;
        if (!last || last->track != span->track)
            grain = grain_ns(context, span->track);
        if (last && lane_of(last) == lane_of(span) && span->end_ns - last->begin_ns <= grain)
            join(last, span);
        else
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

static void encode_span(bytes *out, const zone_span *span, uint64_t before_ns)
{
    uint64_t width_ns = span->end_ns - span->begin_ns;
    ztk_bytes_varint(out, span->count << 1 | (span->flaws != 0));
    if (span->flaws)
        ztk_bytes_varint(out, span->flaws);
    ztk_bytes_varint(out, zigzag((int64_t)(span->begin_ns - before_ns)));
    ztk_bytes_varint(out, width_ns);
    ztk_bytes_varint(out, span->longest_site);
    if (span->count == 1)
        return;
    ztk_bytes_varint(out, min_u64(span->busy_ns, width_ns));
    ztk_bytes_varint(out, span->longest_ns);
    ztk_bytes_varint(out, span->end_ns - span->longest_end_ns);
}

void spans_encode(bytes *out, const span_list *spans)
{
    uint64_t lane_start_ns = 0;
    for (uint32_t first = 0, end = 0; first < spans->count; first = end) {
        const zone_span *lane = &spans->items[first];
        while (end < spans->count && lane_of(&spans->items[end]) == lane_of(lane))
            end++;
        ztk_bytes_varint(out, lane->track);
        ztk_bytes_varint(out, lane->depth);
        ztk_bytes_varint(out, end - first);
        for (uint32_t i = first; i < end; i++)
            encode_span(out, &spans->items[i], i == first ? lane_start_ns : spans->items[i - 1].end_ns);
        lane_start_ns = lane->begin_ns;
    }
}

static void decode_span(scanner *in, zone_span *span, uint64_t before_ns)
{
    uint64_t count = scan_varint(in);
    span->count = count >> 1;
    span->flaws = count & 1 ? (uint32_t)ztk_scan_at_most(in, 0xFF) : 0;
    span->begin_ns = before_ns + (uint64_t)unzigzag(scan_varint(in));
    uint64_t width_ns = ztk_scan_at_most(in, TIME_LIMIT_NS);
    span->end_ns = span->begin_ns + width_ns;
    span->longest_site = (uint32_t)ztk_scan_at_most(in, SITE_LIMIT - 1);
    span->busy_ns = span->count == 1 ? width_ns : ztk_scan_at_most(in, width_ns);
    span->longest_ns = span->count == 1 ? width_ns : ztk_scan_at_most(in, width_ns);
    span->longest_end_ns = span->end_ns - (span->count == 1 ? 0 : ztk_scan_at_most(in, width_ns));
    in->failed |= span->count == 0 || span->begin_ns >= TIME_LIMIT_NS || span->end_ns >= TIME_LIMIT_NS;
}

bool spans_decode(scanner *in, span_list *into)
{
    uint64_t lane_start_ns = 0;
    uint64_t room = SPAN_LIMIT;
    while (scanner_more(in)) {
        zone_span span = {.end_ns = lane_start_ns};
        span.track = (uint32_t)ztk_scan_at_most(in, TRACK_LIMIT - 1);
        span.depth = (uint32_t)ztk_scan_at_most(in, DEPTH_LIMIT - 1);
        uint64_t count = ztk_scan_at_most(in, room);
        room -= count;
        for (uint64_t i = 0; i < count && !in->failed; i++) {
            decode_span(in, &span, span.end_ns);
            lane_start_ns = i == 0 ? span.begin_ns : lane_start_ns;
            *vec_add(into) = span;
        }
    }
    return !in->failed;
}
