#include "query/scan/ranks.h"

/* With many searches each gets fewer bins, at the price of more passes. */
enum { MOST_BINS = 512, FEWEST_BINS = 32, BINS_IN_ALL = 4 << 20, FILTER_BYTES_A_BUCKET = 16 };

uint32_t rank_finder_add(rank_finder *f, uint32_t group, uint32_t site, const tally_row *row, uint64_t rank)
{
    bool real = tag_kind(row->tag) == EVENT_PLOT;
    uint64_t below;
    uint32_t bucket = histogram_find(&row->histogram, rank, &below);
    rank_search s = {series_bucket(group, site, bucket), real ? key_of_real(row->real.min + 0.0) : row->whole.min,
                     real ? key_of_real(row->real.max + 0.0) : row->whole.max, rank - below,
                     .count = histogram_count(&row->histogram, bucket)};
    if (rank == 1 || rank == (real ? row->real.count : row->count)) {
        s.low = s.high = rank == 1 ? s.low : s.high;
    } else if (!real) {
        /* No bucket reaches further than a 64th from its middle. Saying so saves a pass. */
        uint64_t middle = duration_bucket_middle(bucket);
        s.low = max_u64(s.low, middle - middle / 64);
        s.high = max_u64(s.low, min_u64(s.high, middle + middle / 64));
    }
    *vec_add(&f->searches) = s;
    return f->searches.count - 1;
}

static uint64_t bin_width(const rank_finder *f, const rank_search *s)
{
    return (s->high - s->low) / f->most_bins + 1;
}

static uint64_t bin_count(const rank_finder *f, const rank_search *s)
{
    return min_u64(s->high - s->low, f->most_bins - 1) + 1;
}

static void add_value(const rank_finder *f, rank_search *s, uint64_t key)
{
    if (key < s->low || key > s->high)
        return;
    uint64_t bins = bin_count(f, s);
    if (!s->bins)
        s->bins = ztk_heap_zeroed((size_t)min_u64(s->count, bins) * sizeof *s->bins);
    if (s->count > bins)
        s->bins[(key - s->low) / bin_width(f, s)]++;
    else if (s->seen < s->count)
        s->bins[s->seen] = key;
    s->seen_low = s->seen ? min_u64(s->seen_low, key) : key;
    s->seen_high = s->seen ? max_u64(s->seen_high, key) : key;
    s->seen++;
}

void rank_finder_take(rank_finder *f, rank_hits *hits)
{
    vec_each (const map_entry, hit, hits) {
        for (uint64_t place = hit->value.number; place != 0; place = f->searches.items[place - 1].next)
            add_value(f, &f->searches.items[place - 1], hit->key);
    }
    hits->count = 0;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void keep_bin_of_rank(rank_search *s, uint64_t width)
{
    uint64_t bin = 0;
    for (; s->rank > s->bins[bin]; bin++)
        s->rank -= s->bins[bin];
    uint64_t start = s->low + bin * width;
    s->count = s->bins[bin];
    s->high = min_u64(start + min_u64(width - 1, s->high - start), s->seen_high);
    s->low = max_u64(start, s->seen_low);
}

static void narrow(const rank_finder *f, rank_search *s)
{
    if (s->seen != s->count || !s->bins || s->rank > s->count) {
        /* Found already, or the file changed or failed since the last pass. */
        s->high = s->low;
    } else if (s->count > bin_count(f, s)) {
        keep_bin_of_rank(s, bin_width(f, s));
    } else {
        qsort(s->bins, (size_t)s->count, sizeof *s->bins, ascending);
        s->low = s->high = s->bins[s->rank - 1];
    }
    free(s->bins);
    s->bins = NULL;
    s->seen = 0;
}

bool rank_finder_next_pass(rank_finder *f)
{
    map_free(&f->open);
    for (uint32_t i = 0; i < f->searches.count; i++) {
        rank_search *s = &f->searches.items[i];
        if (f->filter)
            narrow(f, s);
        if (s->low != s->high) {
            s->next = (uint32_t)map_get(&f->open, s->bucket);
            map_set(&f->open, s->bucket, i + 1);
        }
    }
    free(f->filter);
    f->filter = NULL;
    if (f->open.count == 0)
        return false;
    f->most_bins = (uint32_t)min_u64(max_u64(BINS_IN_ALL / f->open.count, FEWEST_BINS), MOST_BINS);
    f->filter_shift = (unsigned)__builtin_clzll(f->open.count * FILTER_BYTES_A_BUCKET);
    f->filter = ztk_heap_zeroed((size_t)1 << (64 - f->filter_shift));
    map_each (entry, &f->open)
        f->filter[rank_filter_place(f, entry->key)] = 1;
    return true;
}

void rank_finder_free(rank_finder *f)
{
    vec_free(&f->searches);
    map_free(&f->open);
    free(f->filter);
}

/* ---- The durations of zones, on all cores ---- */

typedef struct {
    rank_finder *finder;
    const selection *range;
    const site_groups *sites;
    bool by_track;
} duration_scan;

static inline void offer_zone(void *worker, const finished_zone *zone)
{
    const scan_worker *w = worker;
    const duration_scan *scan = w->context;
    uint32_t site = group_of_site(scan->sites, zone->site);
    uint32_t group = scan->by_track ? w->walker.batch->track : 0;
    if (site != NO_GROUP && selects_time(scan->range, zone->end_ns))
        rank_finder_offer(scan->finder, w->part, series_bucket(group, site, duration_bucket(zone->duration_ns)),
                          zone->duration_ns);
}

static void offer_zones(void *worker, const finished_zone *zones, size_t count)
{
    for (size_t i = 0; i < count; i++)
        offer_zone(worker, &zones[i]);
}

static scan_verdict offer_batch(scan_worker *w, const batch *b)
{
    (void)b;
    walker_run_in_bulk(&w->walker, offer_zones, offer_zone, ignore_event, w);
    return SCAN_MERGE;
}

static void merge_hits(scan_worker *w)
{
    rank_finder_take(((duration_scan *)w->context)->finder, w->part);
    vec_free((rank_hits *)w->part);
}

void find_duration_ranks(rank_finder *f, trace *t, const selection *range, const site_groups *sites, bool by_track)
{
    selection wanted = {range->from_ns, range->to_ns, KIND_BIT(EVENT_END), range->tracks, false};
    duration_scan scan = {f, range, sites, by_track};
    while (rank_finder_next_pass(f))
        scan_selection(
            t, &wanted,
            &(scan_steps){.batch = offer_batch, .merge = merge_hits, .context = &scan, .part_size = sizeof(rank_hits)});
}
