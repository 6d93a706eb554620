/* Takes from one trace the figures that a diff compares. */
#include "query/diff/work.h"
#include "query/reports/counters.h"
#include "query/reports/faults.h"
#include "query/scan/paths.h"
#include "query/scan/site_groups.h"

#include <math.h>

enum { PATH_LIMIT = 100000, PATH_DEPTH_LIMIT = 256 };
static uint32_t item_for(item_table *table, const site_record *like, timed_kind kind, uint32_t parent)
{
    bytes key = {0};
    ztk_bytes_varint(&key, (uint64_t)parent * TIMED_KINDS + kind);
    const text parts[] = {like->name, like->function, like->file};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        ztk_bytes_sized(&key, parts[i]);
        ztk_bytes_append(&key, "", 1);
    }
    uint32_t id = ztk_intern(&table->keys, bytes_text(&key));
    ztk_bytes_free(&key);
    if (id > table->items.count)
        *vec_add(&table->items) = (diff_item){.parent = parent, .line = (uint32_t)like->line};
    return id;
}

static void add_figure(figure_sums *sums, double ns, uint64_t calls, double units)
{
    sample_add(&sums->logs, log(fmax(ns, LEAST_NS)));
    sums->calls += (double)calls;
    sums->units += units;
}

/* Sites of one name share a path, so a run's are first added up by item. */
static void add_paths(diff *d, diff_side side, trace *t)
{
    path_tree tree;
    zone_paths(t, &(zone_paths_request){EVERYTHING, true, PATH_LIMIT, PATH_DEPTH_LIMIT}, &tree);
    uint32_t *ids = ztk_heap_zeroed(tree.nodes.count * sizeof *ids);
    struct {
        uint64_t count, self_ns;
        uint32_t outermost;
    } *sums = ztk_heap_zeroed((d->paths.items.count + tree.nodes.count) * sizeof *sums);
    for (uint32_t i = 1; i < tree.nodes.count; i++) {
        const path_node *node = &tree.nodes.items[i];
        const site_record *site = catalog_site(&t->catalog, node->site);
        uint32_t id = ids[i] = item_for(&d->paths, &(site_record){.name = site->name},
                                        site->kind == SITE_GPU ? TIMED_GPU : TIMED_ZONE, ids[node->parent]);
        sums[id].count += node->count;
        sums[id].self_ns += node->self_ns;
        sums[id].outermost = node->parent == 0 ? id : sums[ids[node->parent]].outermost;
    }
    for (uint32_t id = 1; id <= d->paths.items.count; id++) {
        double calls = (double)max_u64(sums[sums[id].outermost].count, 1);
        if (sums[id].count > 0)
            add_figure(&d->paths.items.items[id - 1].side[side], (double)sums[id].self_ns / calls, sums[id].count,
                       calls);
    }
    d->result.omitted.count[OMISSION_FOLDED_PATHS] |= tree.pruned;
    path_tree_free(&tree);
    free(sums);
    free(ids);
}

static double figure_of(const tally_row *row, diff_figure figure)
{
    static const uint64_t percents[DIFF_FIGURES] = {[DIFF_P50] = 50, [DIFF_P90] = 90, [DIFF_P99] = 99};
    if (figure == DIFF_TOTAL)
        return (double)row->whole.total;
    if (percents[figure] == 0)
        return (double)(figure == DIFF_SELF ? row->whole.self : row->whole.total) / (double)row->count;
    uint64_t below;
    uint32_t bucket = histogram_find(&row->histogram, (row->count * percents[figure] + 99) / 100, &below);
    return (double)min_u64(max_u64(duration_bucket_middle(bucket), row->whole.min), row->whole.max);
}

typedef struct {
    const catalog *catalog;
    site_groups zones, frames;
    tally finished; /* by group of sites, with compact histograms */
    tally others;
} run_sums;

static site_groups *groups_for(run_sums *run, uint32_t site)
{
    return catalog_site(run->catalog, site)->kind == SITE_FRAME ? &run->frames : &run->zones;
}

static void add_row(void *context, tally_row *row)
{
    run_sums *run = context;
    uint32_t site = tag_site(row->tag);
    if (tag_kind(row->tag) != EVENT_END) {
        move_sums(&run->others, row);
        return;
    }
    tally_row *sum = tally_row_for(&run->finished, 0, tag_of(EVENT_END, meet_site(groups_for(run, site), site)));
    row_merge_sums(sum, row);
    compact_histogram_add(&sum->histogram, &row->histogram);
}

static void add_zone(diff *d, diff_side side, site_record like, tally_row *row)
{
    timed_kind kind = timed_kind_of(&like);
    if (kind == TIMED_KINDS)
        return;
    if (kind == TIMED_FRAME)
        like = (site_record){.name = like.name};
    uint32_t place = item_for(&d->zones, &like, kind, 0) - 1;
    if (place == d->durations.count)
        *vec_add(&d->durations) = (item_durations){0};
    if (place == d->medians.count && d->figure == DIFF_MEAN)
        *vec_add(&d->medians) = (diff_item){0};
    diff_item *item = &d->zones.items.items[place];
    item->line = side == SIDE_NEW ? (uint32_t)like.line : item->line;
    compact_histogram_add(&d->durations.items[place].side[side], &row->histogram);
    compact_histogram_expand(&row->histogram);
    add_figure(&item->side[side], figure_of(row, d->figure), row->count,
               d->figure == DIFF_TOTAL ? 1 : (double)row->count);
    if (d->figure == DIFF_MEAN)
        add_figure(&d->medians.items[place].side[side], figure_of(row, DIFF_P50), row->count, (double)row->count);
    histogram_free(&row->histogram);
}

static void add_zones(diff *d, diff_side side, run_sums *run)
{
    const record_list *sites = &run->catalog->sites;
    for (uint32_t i = 0; i <= sites->records.count; i++) {
        uint32_t group = i > 0 ? sites->records.items[i - 1].id : SITE_UNKNOWN;
        tally_row *row = map_find(&run->finished.by_key, tag_of(EVENT_END, group));
        if (row)
            add_zone(d, side, *catalog_site(run->catalog, site_to_show(groups_for(run, group), group)), row);
    }
    vec_each (tally_row *, row, &run->others.rows) {
        const site_record *site = catalog_site(run->catalog, tag_site((*row)->tag));
        event_kind how = tag_kind((*row)->tag);
        if ((how == EVENT_SKIPPED_ZONE || kind_closes(how)) && timed_kind_of(site) != TIMED_KINDS)
            ztk_intern(&d->unsound[side], site->name);
    }
}

static void add_counters(diff *d, diff_side side, trace *t)
{
    counter_list rows;
    counters_query(t, &EVERYTHING, text_of(""), false, &rows);
    vec_each (const counter_row, row, &rows) {
        uint32_t id = ztk_intern(&d->counter_names, row->site->name);
        if (id > d->result.counters.count)
            *vec_add(&d->result.counters) = (diff_counter){.name = arena_copy(&d->texts, row->site->name)};
        diff_count *count = &d->result.counters.items[id - 1].side[side];
        count->least = count->runs++ == 0 ? row->count : min_u64(count->least, row->count);
        count->most = max_u64(count->most, row->count);
        count->mean += ((double)row->count - count->mean) / count->runs;
        count->reached += row->count > 0;
        count->may_be_short |= row->may_be_short;
    }
    vec_free(&rows);
}

bool diff_add_run(diff *d, diff_side side, trace *t, const char *name, error *e)
{
    const catalog *c = &t->catalog;
    run_sums run = {c, group_sites(c, SAME_TIMED_KIND | SAME_FUNCTION | SAME_FILE),
                    .frames = group_sites(c, SAME_TIMED_KIND)};
    fault_list faults = {0};
    each_verified_row(t, &(row_sink){add_row, .context = &run});
    omissions found = list_faults(t, name, &run.others, &faults);
    bool sound = faults.count == 0;
    if (sound) {
        d->result.runs[side]++;
        for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
            d->result.omitted.count[kind] += found.count[kind];
            d->result.omitted.ns[kind] += found.ns[kind];
        }
        add_zones(d, side, &run);
    } else {
        *e = faults.items[0].cause;
    }
    vec_free(&faults);
    release_tally(&run.finished);
    tally_free(&run.others);
    site_groups_free(&run.zones);
    site_groups_free(&run.frames);
    if (sound) {
        add_paths(d, side, t);
        add_counters(d, side, t);
    }
    return sound;
}
