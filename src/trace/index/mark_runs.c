#include "trace/index/mark_runs.h"

static bool covers_time(uint32_t tag)
{
    return tag_kind(tag) == EVENT_STALL || tag_kind(tag) == EVENT_LOST;
}

bool mark_run_join(mark_run *into, const mark_run *next, uint64_t grain_ns)
{
    if (next->begin_ns < into->begin_ns || max_u64(into->end_ns, next->end_ns) - into->begin_ns > grain_ns)
        return false;
    into->last = next->end_ns >= into->end_ns ? next->last : into->last;
    into->end_ns = max_u64(into->end_ns, next->end_ns);
    into->count += next->count;
    into->amount += next->amount;
    into->min = next->min < into->min ? next->min : into->min;
    into->max = next->max > into->max ? next->max : into->max;
    return true;
}

void mark_run_maker_start(mark_run_maker *m, uint64_t grain_ns, mark_run_list *out)
{
    map_free(&m->places);
    *m = (mark_run_maker){.out = out, .grain_ns = grain_ns};
}

void mark_run_maker_add_slowly(mark_run_maker *m, uint32_t track, uint32_t tag, uint64_t time_ns, text payload)
{
    const event *e = &(event){.kind = tag_kind(tag), .time_ns = time_ns, .payload = payload};
    mark_run run = {track, tag, time_ns, time_ns, 1, 1, 0, 0, 0};
    if (e->kind == EVENT_PLOT) {
        run.min = run.max = run.last = real_of_bits(event_word(e, 0));
        if (!isfinite(run.last))
            return;
    } else if (covers_time(run.tag)) {
        run.amount = event_word(e, 0);
        run.begin_ns -= min_u64(event_word(e, 1), e->time_ns);
        if (e->kind == EVENT_STALL)
            run.end_ns = run.begin_ns + min_u64(run.amount, TIME_LIMIT_NS - 1 - run.begin_ns);
    }
    uint64_t place = map_get(&m->places, tag);
    if (place == 0 || !mark_run_join(&m->out->items[place - 1], &run, m->grain_ns)) {
        *vec_add(m->out) = run;
        map_set(&m->places, tag, place = m->out->count);
    }
    if (!covers_time(tag)) {
        m->recent[tag_site(tag) % RECENT_RUNS].tag = tag;
        m->recent[tag_site(tag) % RECENT_RUNS].place = (uint32_t)place - 1;
    }
}

void mark_run_maker_free(mark_run_maker *m)
{
    map_free(&m->places);
}

static uint64_t series_of(const mark_run *run)
{
    return (uint64_t)run->track << 32 | run->tag;
}

static int by_series_and_time(const void *left, const void *right)
{
    const mark_run *a = left;
    const mark_run *b = right;
    if (series_of(a) != series_of(b))
        return COMPARE(series_of(a), series_of(b));
    return a->begin_ns != b->begin_ns ? COMPARE(a->begin_ns, b->begin_ns) : COMPARE(a->end_ns, b->end_ns);
}

void mark_runs_sort(mark_run_list *runs)
{
    vec_sort(runs, by_series_and_time);
}

void mark_runs_coarsen(mark_run_list *runs, uint64_t (*grain_ns)(void *context, uint32_t track), void *context)
{
    uint32_t kept = 0;
    vec_each (const mark_run, run, runs) {
        mark_run *last = kept ? &runs->items[kept - 1] : NULL;
        if (!last || series_of(last) != series_of(run) || !mark_run_join(last, run, grain_ns(context, run->track)))
            runs->items[kept++] = *run;
    }
    runs->count = kept;
}

static void encode_run(bytes *out, const mark_run *run, uint64_t before_ns)
{
    ztk_bytes_varint(out, run->count);
    ztk_bytes_varint(out, zigzag((int64_t)(run->begin_ns - before_ns)));
    ztk_bytes_varint(out, run->end_ns - run->begin_ns);
    if (covers_time(run->tag))
        ztk_bytes_varint(out, run->amount);
    else if (tag_kind(run->tag) == EVENT_PLOT)
        ztk_bytes_append(out, (double[]){run->last, run->min, run->max}, (run->count > 1 ? 3 : 1) * sizeof(double));
}

void mark_runs_encode(bytes *out, const mark_run_list *runs)
{
    for (uint32_t first = 0, end = 0; first < runs->count; first = end) {
        const mark_run *series = &runs->items[first];
        while (end < runs->count && series_of(&runs->items[end]) == series_of(series))
            end++;
        ztk_bytes_varint(out, series->track);
        ztk_bytes_varint(out, series->tag);
        ztk_bytes_varint(out, end - first);
        for (uint32_t i = first; i < end; i++)
            encode_run(out, &runs->items[i], i > 0 ? runs->items[i - 1].begin_ns : 0);
    }
}

/* The run holds the one before it. */
static void decode_run(scanner *in, mark_run *run)
{
    run->count = scan_varint(in);
    run->begin_ns += (uint64_t)unzigzag(scan_varint(in));
    run->end_ns = run->begin_ns + ztk_scan_at_most(in, TIME_LIMIT_NS);
    run->amount = covers_time(run->tag) ? scan_varint(in) : run->count;
    bool plot = tag_kind(run->tag) == EVENT_PLOT;
    run->last = plot ? real_of_bits(ztk_scan_u64(in)) : 0;
    run->min = plot && run->count > 1 ? real_of_bits(ztk_scan_u64(in)) : run->last;
    run->max = plot && run->count > 1 ? real_of_bits(ztk_scan_u64(in)) : run->last;
    in->failed |= run->count == 0 || run->begin_ns >= TIME_LIMIT_NS || run->end_ns >= TIME_LIMIT_NS;
}

bool mark_runs_decode(scanner *in, mark_run_list *into)
{
    uint64_t room = MARK_RUN_LIMIT;
    for (mark_run run = {0}; scanner_more(in);) {
        run.track = (uint32_t)ztk_scan_at_most(in, TRACK_LIMIT - 1);
        run.tag = (uint32_t)ztk_scan_at_most(in, tag_of(0, SITE_LIMIT) - 1);
        uint64_t count = ztk_scan_at_most(in, room);
        room -= count;
        in->failed |= !(MARK_RUN_KINDS & KIND_BIT(tag_kind(run.tag)));
        for (uint64_t i = 0; i < count && !in->failed; i++) {
            decode_run(in, &run);
            *vec_add(into) = run;
        }
    }
    return !in->failed;
}
