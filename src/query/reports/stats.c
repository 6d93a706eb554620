#include "query/reports/stats.h"

#include "format/intern.h"
#include "query/replay/async.h"
#include "query/scan/ranks.h"
#include "query/scan/tracepoints.h"

#include <math.h>

const unsigned stats_percentiles[PERCENTILE_COUNT] = {50, 90, 99};

/* Past this many distinct texts or values, the rest share one group. */
enum { GROUP_LIMIT = 100000 };

/* In the map of row sites, for one that is not reported. */
#define NOT_REPORTED UINT64_MAX

typedef struct {
    trace *trace;
    const stats_request *request;
    event_kind kind;
    map row_sites; /* for each site met, one more than the site whose row it counts in */
    intern_table names;
    VEC(uint32_t) site_of_name;
    intern_table groups;
    bytes label;
    tracepoint_book tracepoints;
    tally rows, paused;
    map left_out_places;
    stats_result *result;
    map searches; /* for exact percentiles: from a row's address to its PERCENTILE_COUNT searches */
} stats_work;

static bool of_zones(const stats_request *request)
{
    return request->of == OF_ZONES || request->of == OF_GPU;
}

/* All but zones go by name, wherever they were marked. Zones go by their place too, but not by their colour. */
static uint32_t first_site_like(stats_work *work, const site_record *record, uint32_t site)
{
    bytes key = {0};
    ztk_bytes_sized(&key, record->name);
    if (of_zones(work->request)) {
        ztk_bytes_varint(&key, record->line);
        ztk_bytes_varint(&key, ztk_hash(record->function));
        ztk_bytes_varint(&key, ztk_hash(record->file));
    }
    uint32_t id = ztk_intern(&work->names, bytes_text(&key));
    ztk_bytes_free(&key);
    if (id > work->site_of_name.count)
        *vec_add(&work->site_of_name) = site;
    return work->site_of_name.items[id - 1];
}

static bool row_site_of(stats_work *work, uint32_t site, uint32_t *row_site)
{
    uint64_t known = map_get(&work->row_sites, site);
    if (known == 0) {
        const site_record *record = catalog_site(&work->trace->catalog, site);
        const stats_request *request = work->request;
        if ((record->kind == SITE_FRAME) != (request->of == OF_FRAMES) ||
            (record->kind == SITE_GPU) != (request->of == OF_GPU) ||
            !text_contains_any_case(record->name, request->name))
            known = NOT_REPORTED;
        else
            known = 1 + (uint64_t)first_site_like(work, record, site);
        map_set(&work->row_sites, site, known);
    }
    *row_site = (uint32_t)(known - 1);
    return known != NOT_REPORTED;
}

/* All its texts, or its last value or field of that name. */
static bool label_from_notes(stats_work *work, text notes)
{
    bool found = false;
    field_value field;
    text keyed;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (work->request->by == BY_TEXT && note.kind == EVENT_TEXT) {
            bytes_add(&work->label, text_of(found ? "\n" : ""));
            bytes_add(&work->label, note.payload);
            found = true;
        } else if (work->request->by == BY_VALUE && is_value(&note) &&
                   text_equal(catalog_site(&work->trace->catalog, note.site)->name, work->request->value_key)) {
            work->label.size = 0;
            spell_value(&work->label, &note);
            found = true;
        } else if (work->request->by == BY_VALUE && is_keyed_text(&work->trace->catalog, &note, &keyed) &&
                   text_equal(catalog_site(&work->trace->catalog, note.site)->name, work->request->value_key)) {
            work->label.size = 0;
            bytes_add(&work->label, keyed);
            found = true;
        } else if (work->request->by == BY_VALUE && is_tracepoint(&note) &&
                   find_field(tracepoint_at(&work->tracepoints, &work->trace->catalog, note.site), &note,
                              work->request->value_key, &field)) {
            work->label.size = 0;
            spell_field(&work->label, &field);
            found = true;
        }
    }
    return found;
}

static uint32_t group_of(stats_work *work, const event *e, text notes)
{
    stats_grouping by = work->request->by;
    if (by == BY_NOTHING || by == BY_THREAD)
        return by == BY_THREAD ? e->track : 0;
    work->label.size = 0;
    if (by == BY_PARENT ? e->depth == 0 : !label_from_notes(work, notes))
        return 0;
    text label = by == BY_PARENT ? catalog_site(&work->trace->catalog, e->parent)->name : bytes_text(&work->label);
    if (work->groups.count >= GROUP_LIMIT && ztk_intern_find(&work->groups, label) == 0)
        label = text_of("(all others)");
    return ztk_intern(&work->groups, label);
}

static tally_row *row_of(stats_work *work, const event *e, text notes)
{
    uint32_t site;
    return e->kind == work->kind && row_site_of(work, e->site, &site)
               ? tally_row_for(&work->rows, group_of(work, e, notes), tag_of(work->kind, site))
               : NULL;
}

static void scan(stats_work *work, event_handler *handle)
{
    const stats_request *request = work->request;
    selection wanted = request->range;
    wanted.kinds = KIND_BIT(work->kind);
    bool with_notes = request->by == BY_TEXT || request->by == BY_VALUE || work->trace->kinds & PAUSE_SUM_KINDS;
    if (request->of == OF_SPANS)
        each_span(work->trace, &wanted, NULL, handle, work);
    else
        each_event(work->trace, &wanted, with_notes, handle, work);
}

static void note_left_out(stats_work *work, event_kind kind, uint32_t site, uint64_t count)
{
    stats_result *result = work->result;
    if (!row_site_of(work, site, &site))
        return;
    uint64_t place = map_get(&work->left_out_places, site);
    if (place == 0 || place > result->left_out.count) {
        *vec_add(&result->left_out) = (left_out_row){catalog_site(&work->trace->catalog, site), 0, 0};
        map_set(&work->left_out_places, site, place = result->left_out.count);
    }
    left_out_row *left_out = &result->left_out.items[place - 1];
    *(kind == EVENT_END_UNFINISHED ? &left_out->unfinished : &left_out->flagged) += count;
}

static uint64_t *paused_ns(stats_work *work, event_kind kind, uint32_t group, uint32_t site)
{
    return &tally_row_for(&work->paused, group, tag_of(kind, site))->whole.total;
}

static void add_to_row(void *context, const event *e, text notes)
{
    stats_work *work = context;
    if (e->kind != work->kind)
        note_left_out(work, e->kind, e->site, 1);
    tally_row *row = row_of(work, e, notes);
    if (!row)
        return;
    row_add_event(row, e);
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (PAUSE_SUM_KINDS & KIND_BIT(note.kind))
            *paused_ns(work, note.kind, row->group, tag_site(row->tag)) += event_word(&note, 0);
    }
}

static void take_indexed_row(stats_work *work, const tally_row *row)
{
    event_kind kind = tag_kind(row->tag);
    uint32_t site;
    if ((kind != work->kind && !(PAUSE_SUM_KINDS & KIND_BIT(kind))) || !row_site_of(work, tag_site(row->tag), &site))
        return;
    if (kind != work->kind)
        *paused_ns(work, kind, row->group, site) += row->whole.total;
    else
        row_merge(tally_row_for(&work->rows, row->group, tag_of(kind, site)), row);
}

static void gather(stats_work *work)
{
    const stats_request *request = work->request;
    bool from_index = request->by <= BY_THREAD && request->of != OF_SPANS;
    selection wanted = request->range;
    wanted.kinds = CAVEAT_KINDS | (from_index ? KIND_BIT(work->kind) | PAUSE_SUM_KINDS : 0);
    tally all = {0};
    tally_range(work->trace, &wanted, request->by == BY_THREAD, &all);
    work->result->caveats = caveats_in(work->trace, &wanted, &all);
    vec_each (tally_row *, each, &all.rows) {
        event_kind kind = tag_kind((*each)->tag);
        if (from_index)
            take_indexed_row(work, *each);
        if (of_zones(request) && kind < EVENT_FIRST_NUMBER && CAVEAT_KINDS & KIND_BIT(kind))
            note_left_out(work, kind, tag_site((*each)->tag), (*each)->count);
    }
    tally_free(&all);
    if (!from_index)
        scan(work, add_to_row);
}

/* ---- Percentiles ---- */

static uint64_t measured_count(const stats_work *work, const tally_row *row)
{
    return work->kind == EVENT_PLOT ? row->real.count : row->count;
}

uint64_t percentile_rank(uint64_t count, size_t percentile)
{
    return (uint64_t)(((uint128)count * stats_percentiles[percentile] + 99) / 100);
}

static void add_to_searches(void *context, const event *e, text notes)
{
    stats_work *work = context;
    rank_search *searches = map_find(&work->searches, (uintptr_t)row_of(work, e, notes));
    double value = real_of_bits(event_word(e, 0));
    bool real = work->kind == EVENT_PLOT;
    if (!searches || (real && !isfinite(value)))
        return;
    uint64_t key = real ? key_of_real(value + 0.0) : e->time_ns - e->begin_ns;
    uint32_t bucket = real ? real_bucket(value) : duration_bucket(key);
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        rank_search_add(&searches[i], bucket, key);
}

static void start_searches(stats_work *work, const tally_row *row)
{
    rank_search *searches = ztk_heap_zeroed(PERCENTILE_COUNT * sizeof *searches);
    bool real = work->kind == EVENT_PLOT;
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        rank_search *s = &searches[i];
        rank_search_start(s, &row->histogram, percentile_rank(measured_count(work, row), i),
                          real ? key_of_real(row->real.min + 0.0) : row->whole.min,
                          real ? key_of_real(row->real.max + 0.0) : row->whole.max);
        /* No bucket reaches further than a 64th from its middle. Saying so saves a pass. */
        uint64_t middle = real ? 0 : duration_bucket_middle(s->bucket);
        s->low = real ? s->low : max_u64(s->low, middle - middle / 64);
        s->high = real ? s->high : max_u64(s->low, min_u64(s->high, middle + middle / 64));
    }
    map_put(&work->searches, (uintptr_t)row, searches);
}

static void find_exact_percentiles(stats_work *work)
{
    vec_each (tally_row *, row, &work->rows.rows) {
        if (measured_count(work, *row) > 0)
            start_searches(work, *row);
    }
    for (bool found = work->searches.count == 0; !found;) {
        scan(work, add_to_searches);
        found = true;
        map_each (entry, &work->searches) {
            for (size_t i = 0; i < PERCENTILE_COUNT; i++)
                found &= rank_search_narrow((rank_search *)entry->value.pointer + i);
        }
    }
}

/* ---- The result ---- */

static uint32_t bucket_of_rank(const tally_row *row, uint64_t rank)
{
    uint64_t below;
    return histogram_find(&row->histogram, rank, &below);
}

static void describe_durations(const tally_row *row, const rank_search *exact, stats_row *out)
{
    const whole_sums *sums = &row->whole;
    out->total_ns = sums->total;
    out->self_ns = sums->self;
    out->min_ns = sums->min;
    out->max_ns = sums->max;
    out->mean = (double)sums->total / (double)row->count;
    /* In integers about a whole number near the mean, so that nothing cancels. */
    uint128 near = sums->total / row->count;
    double remainder = (double)(sums->total % row->count) / (double)row->count;
    uint128 squares = sums->squares - 2 * near * sums->total + near * near * row->count;
    out->deviation = sqrt(fmax(0, (double)squares / (double)row->count - remainder * remainder));
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        uint64_t rank = percentile_rank(row->count, i);
        uint64_t estimate = min_u64(max_u64(duration_bucket_middle(bucket_of_rank(row, rank)), sums->min), sums->max);
        if (rank == 1 || rank == row->count)
            estimate = rank == 1 ? sums->min : sums->max;
        out->percentile_ns[i] = exact ? exact[i].low : estimate;
    }
}

static void describe_reals(const tally_row *row, const rank_search *exact, stats_row *out)
{
    const real_sums *sums = &row->real;
    out->finite = sums->count;
    if (sums->count == 0)
        return;
    double distance = sums->sum / (double)sums->count;
    out->min = sums->min;
    out->max = sums->max;
    out->mean = sums->origin + distance;
    out->deviation = isfinite(sums->squares) ? sqrt(fmax(0, sums->squares / (double)sums->count - distance * distance))
                                             : (double)NAN;
    for (size_t i = 0; i < PERCENTILE_COUNT; i++) {
        uint64_t rank = percentile_rank(sums->count, i);
        double estimate = fmin(fmax(real_bucket_middle(bucket_of_rank(row, rank)), sums->min), sums->max);
        if (rank == 1 || rank == sums->count)
            estimate = rank == 1 ? sums->min : sums->max;
        out->percentile[i] = exact ? real_of_key(exact[i].low) : estimate;
    }
}

static void describe_row(stats_work *work, const tally_row *row, stats_result *result)
{
    const catalog *c = &work->trace->catalog;
    stats_row *out = vec_add(&result->rows);
    *out = (stats_row){.site = catalog_site(c, tag_site(row->tag)), .count = row->count};
    if (work->request->by == BY_THREAD) {
        out->thread = catalog_track(c, row->group);
        out->group = out->thread->name;
    } else if (row->group != 0) {
        out->group = arena_copy(&result->texts, ztk_intern_key(&work->groups, row->group));
    }
    const rank_search *exact = map_find(&work->searches, (uintptr_t)row);
    (work->kind == EVENT_PLOT ? describe_reals : describe_durations)(row, exact, out);
    if (work->paused.rows.count == 0)
        return;
    out->suspended_ns = min_u64(*paused_ns(work, EVENT_SUSPENDED, row->group, tag_site(row->tag)), out->total_ns);
    out->stalled_ns = min_u64(*paused_ns(work, EVENT_STALLED, row->group, tag_site(row->tag)), out->total_ns);
}

void stats_query(trace *t, const stats_request *request, stats_result *result)
{
    *result = (stats_result){0};
    stats_work work = {.trace = t, .request = request, .kind = request->of == OF_PLOTS ? EVENT_PLOT : EVENT_END};
    work.result = result;
    gather(&work);
    if (request->exact)
        find_exact_percentiles(&work);
    vec_each (tally_row *, row, &work.rows.rows) {
        if ((*row)->count > 0)
            describe_row(&work, *row, result);
    }

    map_each (entry, &work.searches)
        free(entry->value.pointer);
    map_free(&work.searches);
    map_free(&work.row_sites);
    ztk_intern_free(&work.names);
    ztk_intern_free(&work.groups);
    vec_free(&work.site_of_name);
    ztk_bytes_free(&work.label);
    tracepoint_book_free(&work.tracepoints);
    tally_free(&work.rows);
    tally_free(&work.paused);
    map_free(&work.left_out_places);
}

void stats_result_free(stats_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->left_out);
    arena_free(&result->texts);
}
