#include "model.h"

#include "query/reports/stats.h"
#include "query/scan/events.h"
#include "query/timeline/timeline.h"

#include <math.h>
#include <stdio.h>

static void add_text(model_zone *zone, uint32_t number)
{
    size_t size = strlen(zone->texts);
    /* One with more texts than fit is not asked about by text. */
    snprintf(zone->texts + size, sizeof zone->texts - size, "%st%u", size ? "\n" : "", number);
}

model model_of(const step *steps, size_t count, uint64_t start_ns)
{
    model m = {steps, count, start_ns, start_ns, {0}};
    for (uint32_t thread = 0; thread < SCRIPT_THREADS; thread++) {
        model_zone open[SCRIPT_DEPTH + 1] = {{.number = (uint32_t)-1}};
        uint32_t depth = 0;
        uint64_t now_ns = start_ns;
        for (const step *s = steps; s < steps + count; s++) {
            if (s->thread != thread)
                continue;
            open[depth].self_ns += start_ns + s->time_ns - now_ns;
            now_ns = start_ns + s->time_ns;
            if (s->kind == STEP_BEGIN) {
                open[depth + 1] = (model_zone){thread, s->number, depth, (int)open[depth].number, now_ns, .value = -1};
                depth++;
            } else if (s->kind == STEP_END) {
                open[depth].end_ns = now_ns;
                open[depth].finished = true;
                *vec_add(&m.zones) = open[depth--];
            } else if (s->kind == STEP_TEXT) {
                add_text(&open[depth], s->number);
            } else if (s->kind == STEP_VALUE) {
                open[depth].value = (int)s->number;
            }
        }
        for (; depth > 0; depth--) {
            open[depth].end_ns = now_ns;
            *vec_add(&m.zones) = open[depth];
        }
        m.end_ns = max_u64(m.end_ns, now_ns);
    }
    return m;
}

/* ---- Statistics ---- */

typedef struct {
    char key[96]; /* the name, a bar, and the group */
    double value;
    uint64_t self_ns;
} sample;

typedef VEC(sample) sample_list;

static int by_key_and_value(const void *left, const void *right)
{
    const sample *a = left;
    const sample *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : COMPARE(a->value, b->value);
}

static void key_of_zone(const model_zone *zone, stats_grouping by, sample *out)
{
    char *group = out->key + snprintf(out->key, 16, "z%u|", zone->number);
    if (by == BY_THREAD)
        snprintf(group, 16, "thread%u", zone->thread);
    else if (by == BY_PARENT && zone->parent >= 0)
        snprintf(group, 16, "z%d", zone->parent);
    else if (by == BY_TEXT)
        snprintf(group, sizeof zone->texts, "%s", zone->texts);
    else if (by == BY_VALUE && zone->value >= 0)
        snprintf(group, 16, "%d", zone->value);
}

static sample_list samples_for(const model *m, const stats_request *request, int thread)
{
    sample_list samples = {0};
    vec_each (const model_zone, zone, &m->zones) {
        if (request->of != OF_ZONES || !zone->finished || !selects_time(&request->range, zone->end_ns) ||
            (thread >= 0 && (int)zone->thread != thread))
            continue;
        sample *s = vec_add(&samples);
        *s = (sample){.value = (double)(zone->end_ns - zone->begin_ns), .self_ns = zone->self_ns};
        key_of_zone(zone, request->by, s);
    }
    for (const step *point = m->steps; request->of == OF_PLOTS && point < m->steps + m->step_count; point++) {
        if (point->kind != STEP_PLOT || !selects_time(&request->range, m->start_ns + point->time_ns) ||
            (thread >= 0 && (int)point->thread != thread))
            continue;
        sample *s = vec_add(&samples);
        *s = (sample){.value = point->real};
        snprintf(s->key, sizeof s->key, request->by == BY_THREAD ? "p%u|thread%u" : "p%u|", point->number,
                 point->thread);
    }
    vec_sort(&samples, by_key_and_value);
    return samples;
}

static void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    assert_true(fabs(actual - expected) <= tolerance);
}

static void check_row(const stats_request *request, const stats_row *row, const sample *samples, size_t count)
{
    bool plot = request->of == OF_PLOTS;
    double total = 0;
    double squares = 0;
    uint64_t self_ns = 0;
    for (size_t i = 0; i < count; i++) {
        total += samples[i].value;
        self_ns += samples[i].self_ns;
    }
    double mean = total / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i].value - mean) * (samples[i].value - mean);
    double deviation = sqrt(squares / (double)count);

    assert_int_equal(row->count, count);
    assert_int_equal(row->self_ns, self_ns);
    assert_near((double)row->total_ns, plot ? 0 : total, 0);
    assert_near(plot ? row->min : (double)row->min_ns, samples[0].value, 0);
    assert_near(plot ? row->max : (double)row->max_ns, samples[count - 1].value, 0);
    assert_near(row->mean, mean, 1e-9 * (fabs(mean) + 1));
    assert_near(row->deviation, deviation, 1e-6 * (deviation + 1));
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        size_t rank = 1;
        while (rank * 100 < count * stats_percentiles[i])
            rank++;
        double exact = samples[rank - 1].value;
        assert_near(plot ? row->percentile[i] : (double)row->percentile_ns[i], exact,
                    request->exact ? 0 : 0.02 * fabs(exact));
    }
}

static void check_rows(const stats_request *request, const stats_result *result, const sample_list *samples)
{
    uint64_t covered = 0;
    vec_each (const stats_row, row, &result->rows) {
        sample wanted;
        snprintf(wanted.key, sizeof wanted.key, "%s|%.63s", row->site->name.data,
                 row->group.data ? row->group.data : "");
        size_t first = 0;
        for (size_t step_size = 1 << 20; step_size > 0; step_size /= 2) {
            if (first + step_size <= samples->count &&
                strcmp(samples->items[first + step_size - 1].key, wanted.key) < 0)
                first += step_size;
        }
        size_t end = first;
        while (end < samples->count && strcmp(samples->items[end].key, wanted.key) == 0)
            end++;
        assert_true(end > first);
        if (row->group.size < 63 && end > first)
            check_row(request, row, samples->items + first, end - first);
        covered += row->count;
    }
    assert_int_equal(covered, samples->count);
}

static int select_random_thread(const trace *t, selection *range, map *tracks, uint64_t *state)
{
    int thread = (int)dice_below(state, 3 * (uint64_t)SCRIPT_THREADS);
    char name[24];
    snprintf(name, sizeof name, "thread%d", thread);
    error e;
    if (thread >= SCRIPT_THREADS)
        return -1;
    select_threads(t, name, tracks, &e);
    range->tracks = tracks;
    return thread;
}

void check_statistics(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t *state)
{
    stats_request request = {.of = dice_below(state, 4) ? OF_ZONES : OF_PLOTS,
                             .range = {.from_ns = from_ns, .to_ns = to_ns},
                             .value_key = text_of("key")};
    request.exact = dice_below(state, 3) == 0;
    request.by = (stats_grouping)dice_below(state, request.of == OF_ZONES && dice_below(state, 2) ? 5 : 2);
    /* A trimmed trace does not have the texts that came before its start. */
    if (t->from_ns != t->start_ns && request.by > BY_PARENT)
        request.by = BY_PARENT;
    map tracks = {0};
    int thread = select_random_thread(t, &request.range, &tracks, state);
    sample_list samples = samples_for(m, &request, thread);
    stats_result result;
    stats_query(t, &request, &result);
    check_rows(&request, &result, &samples);
    assert_int_equal(result.caveats.lost_events, 0);
    stats_result_free(&result);
    vec_free(&samples);
    map_free(&tracks);
}

/* ---- The timeline ---- */

static uint32_t thread_of(const trace *t, uint32_t track)
{
    return (uint32_t)(catalog_track(&t->catalog, track)->name.data[strlen("thread")] - '0');
}

typedef VEC(model_zone) lane;

/* A span must be a run of its lane's zones. Which run is told by where it begins and ends, and how many it holds. */
static size_t check_span(const zone_span *span, const lane *zones, size_t first, const trace *t)
{
    while (first + span->count <= zones->count && (zones->items[first].begin_ns != span->begin_ns ||
                                                   zones->items[first + span->count - 1].end_ns != span->end_ns))
        first++;
    assert_true(first + span->count <= zones->count);
    uint64_t busy_ns = 0;
    uint64_t longest_ns = 0;
    bool longest_found = false;
    bool finished = true;
    for (size_t i = first; i < first + span->count && i < zones->count; i++) {
        const model_zone *zone = &zones->items[i];
        char name[16];
        snprintf(name, sizeof name, "z%u", zone->number);
        busy_ns += zone->end_ns - zone->begin_ns;
        longest_ns = max_u64(longest_ns, zone->end_ns - zone->begin_ns);
        finished &= zone->finished;
        longest_found |= zone->end_ns == span->longest_end_ns && zone->end_ns - zone->begin_ns == span->longest_ns &&
                         text_equal(catalog_site(&t->catalog, span->longest_site)->name, text_of(name));
    }
    assert_int_equal(span->busy_ns, busy_ns);
    assert_int_equal(span->longest_ns, longest_ns);
    assert_int_equal(span->flaws, finished ? 0 : 1 << EVENT_END_UNFINISHED);
    assert_true(longest_found || longest_ns == 0);
    return first;
}

void check_timeline(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t *state)
{
    uint64_t grain_ns = (m->end_ns - m->start_ns) >> dice_below(state, 24);
    span_list spans = {0};
    timeline_spans(t, &(selection){.from_ns = from_ns, .to_ns = to_ns}, grain_ns, &spans);
    static lane lanes[SCRIPT_THREADS][SCRIPT_DEPTH];
    uint64_t touching = 0;
    vec_each (const model_zone, zone, &m->zones) {
        *vec_add(&lanes[zone->thread][zone->depth]) = *zone;
        touching += zone->end_ns >= from_ns && zone->begin_ns < to_ns;
    }
    uint64_t covered = 0;
    size_t next = 0;
    vec_each (const zone_span, span, &spans) {
        const lane *zones = &lanes[thread_of(t, span->track)][span->depth];
        if (span == spans.items || span[-1].track != span->track || span[-1].depth != span->depth)
            next = 0;
        assert_true(span->count == 1 || span->end_ns - span->begin_ns <= grain_ns);
        size_t first = check_span(span, zones, next, t);
        for (next = first; next < first + span->count && next < zones->count; next++)
            covered += zones->items[next].end_ns >= from_ns && zones->items[next].begin_ns < to_ns;
    }
    assert_int_equal(covered, touching);
    for (size_t i = 0; i < (size_t)SCRIPT_THREADS * SCRIPT_DEPTH; i++)
        vec_free(&lanes[i / SCRIPT_DEPTH][i % SCRIPT_DEPTH]);
    vec_free(&spans);
}

/* ---- Messages ---- */

typedef struct {
    const model *model;
    const trace *trace;
    uint64_t from_ns, last_ns, count;
    size_t next[SCRIPT_THREADS];
} message_check;

static void check_message(void *context, const event *e, text unused)
{
    (void)unused;
    message_check *c = context;
    const model *m = c->model;
    uint32_t thread = thread_of(c->trace, e->track);
    const step *s = m->steps + c->next[thread];
    while (s + 1 < m->steps + m->step_count &&
           (s->thread != thread || s->kind != STEP_MESSAGE || m->start_ns + s->time_ns < c->from_ns))
        s++;
    char expected[16];
    snprintf(expected, sizeof expected, "m%u", s->number);
    assert_text(message_text(c->trace, e), expected);
    assert_int_equal(e->time_ns, m->start_ns + s->time_ns);
    assert_true(e->time_ns >= c->last_ns);
    c->next[thread] = (size_t)(s - m->steps) + 1;
    c->last_ns = e->time_ns;
    c->count++;
}

void check_messages(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns)
{
    message_check c = {.model = m, .trace = t, .from_ns = from_ns};
    selection wanted = {.from_ns = from_ns, .to_ns = to_ns, .kinds = MESSAGE_KINDS};
    each_event_in_order(t, &wanted, check_message, &c);
    uint64_t expected = 0;
    for (const step *s = m->steps; s < m->steps + m->step_count; s++)
        expected += s->kind == STEP_MESSAGE && selects_time(&wanted, m->start_ns + s->time_ns);
    assert_int_equal(c.count, expected);
}
