#include "query/reports/stats_work.h"
#include "query/scan/absences.h"
#include "query/scan/compact_histogram.h"

#include <math.h>

const unsigned stats_percentiles[PERCENTILE_COUNT] = {50, 90, 99};

/* Past this many rows by thread, each thread's are described as soon as it has been read, and their histograms freed.
 */
enum { MOST_ROWS_AT_ONCE = 32768 };

enum { SHORT_LOOK_EVENTS = 1 << 18 };

uint64_t percentile_rank(uint64_t count, size_t percentile)
{
    return (uint64_t)(((uint128)count * stats_percentiles[percentile] + 99) / 100);
}

/* ---- Describing a row ---- */

static uint32_t bucket_of_rank(const tally_row *row, uint64_t rank)
{
    uint64_t below;
    return histogram_find(&row->histogram, rank, &below);
}

static void describe_durations(const tally_row *row, stats_row *out)
{
    const whole_sums *sums = &row->whole;
    out->total_ns = sums->total;
    out->outermost_ns = sums->total - min_u64(sums->total, row->recursive_ns);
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
        out->percentile_ns[i] = estimate;
    }
}

static void describe_reals(const tally_row *row, stats_row *out)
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
        out->percentile[i] = estimate;
    }
}

static uint64_t paused_ns(const stats_work *work, event_kind kind, const tally_row *row)
{
    const tally_row *paused =
        map_find(&work->paused.by_key, (uint64_t)row->group << 32 | tag_of(kind, tag_site(row->tag)));
    return paused ? min_u64(paused->whole.total, row->whole.total) : 0;
}

/* Adds the row to the result, and empties it. */
static void describe_row(stats_work *work, tally_row *row)
{
    const catalog *c = &work->trace->catalog;
    const stats_request *request = work->request;
    uint32_t site = tag_site(row->tag);
    if (row->count == 0)
        return;
    stats_row *out = vec_add(&work->result->rows);
    *out = (stats_row){.count = row->count};
    if (request->by == BY_THREAD) {
        out->thread = catalog_track(c, row->group);
        out->group = out->thread->name;
    } else if (row->group != 0 && request->by == BY_PARENT) {
        out->group = qualified_name(catalog_site(c, row->group - 1));
    } else if (row->group != 0) {
        out->group = label_text(&work->result->labels, row->group);
    }
    compact_histogram_expand(&row->histogram);
    if (request->of == OF_PLOTS) {
        describe_reals(row, out);
    } else if (request->of != OF_TRACEPOINTS) {
        describe_durations(row, out);
        out->suspended_ns = paused_ns(work, EVENT_SUSPENDED, row);
        out->stalled_ns = paused_ns(work, EVENT_STALLED, row);
        const site_cpu *cpu = map_find(&work->cpu_places, (uint64_t)row->group << 32 | site);
        out->cpu = cpu ? cpu->split : out->cpu;
    }
    uint64_t measured = request->of == OF_PLOTS ? row->real.count : request->of == OF_TRACEPOINTS ? 0 : row->count;
    if (request->exact && measured > 0) {
        *vec_add(&work->searched_rows) = work->result->rows.count - 1;
        for (size_t i = 0; i < PERCENTILE_COUNT; i++)
            rank_finder_add(&work->ranks, row->group, site, row, percentile_rank(measured, i));
    }
    *vec_add(&work->site_of_rows) = site;
    histogram_free(&row->histogram);
    row->count = 0;
}

/* ---- Gathering ---- */

static bool of_zones(const stats_request *request)
{
    return request->of == OF_ZONES || request->of == OF_GPU;
}

static bool is_reported(const void *context, const catalog *c, uint32_t id)
{
    const stats_request *request = context;
    const site_record *site = catalog_site(c, id);
    bytes name = {0};
    if (request->of == OF_TRACEPOINTS)
        bytes_printf(&name, "%s:%s", site->function.data, site->name.data);
    bool named = text_contains_any_case(name.size ? bytes_text(&name) : qualified_name(site), request->name);
    ztk_bytes_free(&name);
    return named && (site->kind == SITE_FRAME) == (request->of == OF_FRAMES) &&
           (site->kind == SITE_GPU) == (request->of == OF_GPU);
}

/* Zones go by name and place, but not by colour; tracepoints by provider and name; all else by name. */
static void choose_sites(stats_work *work)
{
    const stats_request *request = work->request;
    const catalog *c = &work->trace->catalog;
    bool of_points = request->of == OF_TRACEPOINTS;
    site_likeness of_a_zone = work->by == BY_FILE     ? SAME_TIMED_KIND | SAME_FILE | ANY_NAME
                              : work->by == BY_FOLDER ? SAME_TIMED_KIND | SAME_FOLDER | ANY_NAME
                                                      : SAME_PLACE;
    work->sites = group_sites(c, of_zones(request) ? of_a_zone : of_points ? SAME_FUNCTION : SAME_TIMED_KIND);
    filter_sites(&work->sites, c, is_reported, request);
    if (request->by == BY_PARENT)
        work->parents = group_sites(c, SAME_NAME);
}

/* The sum that a part belongs in, or NULL if it is not reported. Both kinds of tracepoint count as one. */
static tally_row *sum_for(stats_work *work, const tally_row *part)
{
    event_kind kind = tag_kind(part->tag);
    bool pause = PAUSE_SUM_KINDS & KIND_BIT(kind) && work->kinds == KIND_BIT(EVENT_END);
    uint32_t site = pause || work->kinds & KIND_BIT(kind) ? meet_site(&work->sites, tag_site(part->tag)) : NO_GROUP;
    return site == NO_GROUP ? NULL
                            : tally_row_for(pause ? &work->paused : &work->rows, group_of_track(work, part->group),
                                            tag_of(kind == EVENT_ZONE_TRACEPOINT ? EVENT_TRACEPOINT : kind, site));
}

void stats_add_row(void *work, tally_row *row)
{
    tally_row *sum = sum_for(work, row);
    if (sum) {
        row_merge_sums(sum, row);
        compact_histogram_add(&sum->histogram, &row->histogram);
    } else if (CAVEAT_KINDS & KIND_BIT(tag_kind(row->tag))) {
        row_merge_sums(tally_row_for(&((stats_work *)work)->troubles, 0, row->tag), row);
    }
}

static void describe_complete_row(void *context, const tally_row *part)
{
    stats_work *work = context;
    tally_row *sum = work->kinds & KIND_BIT(tag_kind(part->tag)) ? sum_for(work, part) : NULL;
    if (sum)
        describe_row(work, sum);
}

static left_out_row *left_out_for(stats_work *work, map *places, uint32_t site)
{
    uint32_t group = group_of_site(&work->sites, site);
    if (group == NO_GROUP)
        return NULL;
    stats_result *result = work->result;
    uint64_t place = map_get(places, group);
    if (place == 0 || place > result->left_out.count) {
        left_out_row row = {catalog_site(&work->trace->catalog, site), 0, 0};
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with room has items */
        *vec_add(&result->left_out) = row;
        map_set(places, group, place = result->left_out.count);
    }
    return &result->left_out.items[place - 1];
}

/* Zones are listed as the file has them, as far as a short look tells; and the rest by site. */
static void list_left_out(stats_work *work)
{
    const selection *range = &work->request->range;
    kind_set kinds = CAVEAT_KINDS & (KIND_BIT(EVENT_FIRST_NUMBER) - 1);
    map places = {0};
    event_cursor c;
    cursor_open(&c, work->trace,
                &(selection){range->from_ns, range->to_ns, of_zones(work->request) ? kinds : 0, range->tracks, false},
                CURSOR_AS_STORED);
    while (c.effort < SHORT_LOOK_EVENTS && cursor_next_block(&c)) {
        for (const event *e; (e = cursor_next_in_block(&c));)
            left_out_for(work, &places, e->site);
    }
    cursor_close(&c);
    sort_tally(&work->troubles);
    vec_each (tally_row *, each, &work->troubles.rows) {
        event_kind kind = tag_kind((*each)->tag);
        left_out_row *row = kinds & KIND_BIT(kind) ? left_out_for(work, &places, tag_site((*each)->tag)) : NULL;
        if (row)
            *(kind == EVENT_END_UNFINISHED ? &row->unfinished : &row->flagged) += (*each)->count;
    }
    map_free(&places);
}

/* The first row of each group takes the others' figures. */
static void gather_cpu(stats_work *work)
{
    zone_cpu_query(work->trace, &work->request->range, work->request->by == BY_THREAD, &work->cpu);
    vec_each (site_cpu, row, &work->cpu) {
        uint64_t key = (uint64_t)group_of_track(work, row->track) << 32 | group_of_site(&work->sites, row->site);
        site_cpu *first = map_find(&work->cpu_places, key);
        if (first)
            cpu_split_add(&first->split, &row->split);
        else
            map_put(&work->cpu_places, key, row);
    }
}

static void gather(stats_work *work, bool from_index)
{
    const stats_request *request = work->request;
    const catalog *c = &work->trace->catalog;
    selection wanted = request->range;
    wanted.kinds = CAVEAT_KINDS | (from_index ? work->kinds | PAUSE_SUM_KINDS : 0);
    row_sink sink = {stats_add_row, work, NULL, from_index && request->by == BY_THREAD, .in_order = work->in_order};
    sink.with_recursion = from_index && of_zones(request);
    if (work->by == BY_THREAD && sink.by_track &&
        (uint64_t)c->sites.records.count * c->tracks.records.count > MOST_ROWS_AT_ONCE)
        sink.complete = describe_complete_row;
    each_row(work->trace, &wanted, &sink);
    work->result->caveats = caveats_in(work->trace, &wanted, &work->troubles);
    for (bool again = !from_index; again;) {
        if (!of_zones(request))
            tally_free(&work->troubles);
        stats_scan(work, false);
        if ((again = work->result->labels.overflowed)) {
            tally_free(&work->rows);
            tally_free(&work->paused);
            label_table_restart(&work->result->labels);
            work->in_order = true;
        }
    }
    if (from_index && !of_zones(request))
        tally_free(&work->troubles);
    list_left_out(work);
}

static void find_exact_percentiles(stats_work *work, bool from_index)
{
    const stats_request *request = work->request;
    if (from_index && work->kinds == KIND_BIT(EVENT_END) && work->by != BY_PROCESS)
        find_duration_ranks(&work->ranks, work->trace, &request->range, &work->sites, request->by == BY_THREAD);
    while (rank_finder_next_pass(&work->ranks))
        stats_scan(work, true);
    for (uint32_t i = 0; i < work->ranks.searches.count; i++) {
        stats_row *row = &work->result->rows.items[work->searched_rows.items[i / PERCENTILE_COUNT]];
        if (request->of == OF_PLOTS)
            row->percentile[i % PERCENTILE_COUNT] = real_of_key(rank_found(&work->ranks, i));
        else
            row->percentile_ns[i % PERCENTILE_COUNT] = rank_found(&work->ranks, i);
    }
}

static void mark_culled_rows(stats_work *work)
{
    absence_list absences = list_absences(&work->trace->catalog, work->request->range.to_ns);
    map times = {0};
    vec_each (const absence, each, &absences) {
        uint32_t group = group_of_site(&work->sites, each->site);
        if (each->culled && each->from_ns <= map_get(&times, group) - 1)
            map_set(&times, group, max_u64(each->from_ns, work->trace->start_ns + 1));
    }
    for (uint32_t i = 0; times.count > 0 && i < work->site_of_rows.count; i++)
        work->result->rows.items[i].culled_ns = map_get(&times, work->site_of_rows.items[i]);
    map_free(&times);
    vec_free(&absences);
}

static int by_site_and_group(const void *left, const void *right)
{
    const stats_row *a = left;
    const stats_row *b = right;
    if (a->site != b->site || a->thread != b->thread)
        return a->site != b->site ? COMPARE((uintptr_t)a->site, (uintptr_t)b->site)
                                  : COMPARE((uintptr_t)a->thread, (uintptr_t)b->thread);
    return !a->group.data || !b->group.data ? COMPARE(!b->group.data, !a->group.data)
                                            : text_compare(a->group, b->group);
}

void stats_query(trace *t, const stats_request *asked, stats_result *result)
{
    stats_request plain = *asked;
    const stats_request *request = &plain;
    plain.by = asked->by == BY_PROCESS ? BY_THREAD : asked->by > BY_PROCESS ? BY_NOTHING : asked->by;
    *result = (stats_result){.labels.may_shorten = request->may_shorten_labels};
    stats_work work = {
        t, request, asked->by, KIND_BIT(EVENT_END), .in_order = request->of == OF_PLOTS, .result = result};
    if (request->of == OF_PLOTS || request->of == OF_TRACEPOINTS)
        work.kinds = request->of == OF_PLOTS ? KIND_BIT(EVENT_PLOT) : TRACEPOINT_KINDS;
    bool all_unlabelled = request->by > BY_PARENT && !(t->kinds & (NOTE_KINDS | TRACEPOINT_KINDS) & ~PAUSE_SUM_KINDS);
    bool from_index = (request->by <= BY_THREAD || all_unlabelled) && request->of != OF_SPANS;
    choose_sites(&work);
    if (work.by == BY_PROCESS)
        first_tracks_of_processes(&t->catalog, &work.first_tracks);
    if (request->with_cpu)
        gather_cpu(&work);
    gather(&work, from_index);
    map_free(&work.rows.by_key);
    vec_each (tally_row *, row, &work.rows.rows)
        describe_row(&work, *row);
    release_tally(&work.rows);
    find_exact_percentiles(&work, from_index);
    for (uint32_t i = 0; i < work.site_of_rows.count; i++)
        result->rows.items[i].site = catalog_site(&t->catalog, site_to_show(&work.sites, work.site_of_rows.items[i]));
    if (request->of == OF_ZONES)
        mark_culled_rows(&work);
    vec_sort(&result->rows, by_site_and_group);

    site_groups_free(&work.sites);
    site_groups_free(&work.parents);
    tally_free(&work.paused);
    tally_free(&work.troubles);
    map_free(&work.first_tracks);
    map_free(&work.cpu_places);
    vec_free(&work.cpu);
    rank_finder_free(&work.ranks);
    vec_free(&work.searched_rows);
    vec_free(&work.site_of_rows);
}

void stats_result_free(stats_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->left_out);
    label_table_free(&result->labels);
}
