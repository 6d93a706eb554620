/* Takes from one trace the figures that a diff compares. */
#include "query/diff/work.h"
#include "query/reports/counters.h"
#include "query/reports/faults.h"

#include <math.h>

enum { PATH_LIMIT = 100000, PATH_DEPTH_LIMIT = 256 };
#define NO_PATH UINT32_MAX

typedef struct {
    uint32_t parent, site;
    uint64_t count, self_ns;
} run_path;

typedef struct {
    const catalog *catalog;
    VEC(run_path) paths; /* the first is the root, and parents come before their children */
    map places;
    bool pruned;
    walker walker;
    uint32_t open[DEPTH_LIMIT + 2]; /* the path of the open zone at each depth */
} path_scan;

static uint32_t path_to(path_scan *s, uint32_t parent, uint32_t site, uint32_t depth)
{
    uint64_t key = (uint64_t)parent << 32 | site;
    uint32_t place = parent == NO_PATH ? NO_PATH : (uint32_t)map_get(&s->places, key);
    if (place != 0)
        return place;
    if (s->paths.count == PATH_LIMIT || depth > PATH_DEPTH_LIMIT) {
        s->pruned = true;
        return NO_PATH;
    }
    map_set(&s->places, key, s->paths.count);
    *vec_add(&s->paths) = (run_path){.parent = parent, .site = site};
    return s->paths.count - 1;
}

static void scan_paths(void *context, const batch *b)
{
    path_scan *s = context;
    if (catalog_track(s->catalog, b->track)->kind == TRACK_FRAMES)
        return;
    for (uint32_t depth = 1; depth <= b->opening_depth; depth++)
        s->open[depth] = path_to(s, s->open[depth - 1], b->opening[depth - 1].site, depth);
    walker_start(&s->walker, b);
    for (event e; walker_next(&s->walker, &e);) {
        if (e.kind == EVENT_BEGIN)
            s->open[e.depth + 1] = path_to(s, s->open[e.depth], e.site, e.depth + 1);
        if (!kind_closes(e.kind) || !kind_has_duration(e.kind))
            continue;
        uint32_t depth = e.depth + 1;
        while (s->open[depth] == NO_PATH)
            depth--;
        s->paths.items[s->open[depth]].count += depth == e.depth + 1;
        s->paths.items[s->open[depth]].self_ns += e.self_ns;
    }
}

static uint32_t item_for(diff *d, item_table *table, const diff_row *like, uint32_t parent)
{
    bytes key = {0};
    ztk_bytes_varint(&key, (uint64_t)parent * TIMED_KINDS + like->kind);
    ztk_bytes_sized(&key, like->name);
    ztk_bytes_sized(&key, like->function);
    ztk_bytes_sized(&key, like->file);
    uint32_t id = ztk_intern(&table->keys, bytes_text(&key));
    ztk_bytes_free(&key);
    if (id > table->items.count)
        *vec_add(&table->items) =
            (diff_item){.row = {like->kind, arena_copy(&d->texts, like->name), arena_copy(&d->texts, like->function),
                                arena_copy(&d->texts, like->file), .line = like->line},
                        .parent = parent};
    return id;
}

static void add_figure(diff_item *item, diff_side side, double ns, uint64_t count, double units)
{
    sample_add(&item->logs[side], log(fmax(ns, LEAST_NS)));
    item->row.side[side].count += (double)count;
    item->units[side] += units;
}

/* Sites of one name share a path, so a run's are first added up by item: as a count and a self time. */
static void take_paths(diff *d, diff_side side, const path_scan *s)
{
    uint32_t *ids = ztk_heap_zeroed(s->paths.count * sizeof *ids);
    tally sums = {0};
    for (uint32_t i = 1; i < s->paths.count; i++) {
        const run_path *path = &s->paths.items[i];
        const site_record *site = catalog_site(s->catalog, path->site);
        diff_row like = {site->kind == SITE_GPU ? TIMED_GPU : TIMED_ZONE, site->name, text_of(""), text_of(""),
                         .line = 0};
        ids[i] = item_for(d, &d->paths, &like, ids[path->parent]);
        tally_row *row = tally_row_for(&sums, ids[i], 0);
        row->count += path->count;
        row->whole.self += path->self_ns;
    }
    vec_each (tally_row *, each, &sums.rows) {
        uint32_t outermost = (*each)->group;
        while (d->paths.items.items[outermost - 1].parent != 0)
            outermost = d->paths.items.items[outermost - 1].parent;
        double calls =
            (double)max_u64(((const tally_row *)map_find(&sums.by_key, (uint64_t)outermost << 32))->count, 1);
        if ((*each)->count > 0)
            add_figure(&d->paths.items.items[(*each)->group - 1], side, (double)(*each)->whole.self / calls,
                       (*each)->count, calls);
    }
    d->result.paths_pruned |= s->pruned;
    tally_free(&sums);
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

static void take_zones(diff *d, diff_side side, const catalog *c, const tally *all)
{
    tally sums = {0};
    vec_each (tally_row *, each, &all->rows) {
        const site_record *site = catalog_site(c, tag_site((*each)->tag));
        diff_row like = {timed_kind_of(site), site->name, site->function, site->file, .line = site->line};
        event_kind how = tag_kind((*each)->tag);
        if ((*each)->count == 0 || like.kind == TIMED_KINDS)
            continue;
        if (how == EVENT_SKIPPED_ZONE || (kind_closes(how) && how != EVENT_END))
            ztk_intern(&d->unsound[side], site->name);
        if (how != EVENT_END)
            continue;
        if (like.kind == TIMED_FRAME)
            like = (diff_row){TIMED_FRAME, site->name, text_of(""), text_of(""), .line = 0};
        uint32_t id = item_for(d, &d->zones, &like, 0);
        if (d->figure == DIFF_MEAN)
            item_for(d, &d->medians, &like, 0);
        row_merge(tally_row_for(&sums, id, EVENT_END), *each);
        if (side == SIDE_NEW)
            d->zones.items.items[id - 1].row.line = like.line;
    }
    vec_each (tally_row *, each, &sums.rows) {
        const tally_row *row = *each;
        diff_item *item = &d->zones.items.items[row->group - 1];
        add_figure(item, side, figure_of(row, d->figure), row->count, d->figure == DIFF_TOTAL ? 1 : (double)row->count);
        if (d->figure == DIFF_MEAN)
            add_figure(&d->medians.items.items[row->group - 1], side, figure_of(row, DIFF_P50), row->count,
                       (double)row->count);
        histogram_merge(&item->row.side[side].durations, &row->histogram);
    }
    tally_free(&sums);
}

static void take_counters(diff *d, diff_side side, trace *t)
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
    path_scan *s = NEW(path_scan);
    s->catalog = &t->catalog;
    *vec_add(&s->paths) = (run_path){0};
    tally all = {0};
    fault_list faults = {0};
    each_verified_row(t, &(row_sink){move_row, .context = &all});
    sort_tally(&all);
    list_faults(t, name, &all, &faults);
    trace_visit(t, &EVERYTHING, &(visitor){.events = scan_paths, .context = s});
    bool sound = faults.count == 0;
    if (sound) {
        caveats found = caveats_in(t, &EVERYTHING, &all);
        d->result.runs[side]++;
        d->result.unfinished_zones += found.unfinished_zones;
        d->result.flagged_zones += found.flagged_zones;
        take_zones(d, side, &t->catalog, &all);
        take_paths(d, side, s);
        take_counters(d, side, t);
    } else {
        *e = faults.items[0].cause;
    }
    vec_free(&faults);
    tally_free(&all);
    vec_free(&s->paths);
    map_free(&s->places);
    walker_free(&s->walker);
    free(s);
    return sound;
}
