#include "query/diff/figures.h"

#include "format/intern.h"
#include "platform/clock.h"
#include "query/replay/zone_cpu.h"
#include "query/reports/counters.h"
#include "query/reports/samples.h"
#include "query/reports/values.h"
#include "query/scan/absences.h"
#include "query/scan/events.h"
#include "query/scan/site_groups.h"

#include <inttypes.h>

enum { PATH_LIMIT = 100000, PATH_DEPTH_LIMIT = 256, BUILDS_NAMED = 8 };

const char *const measured_kind_names[MEASURED_KINDS] = {"zone", "frame", "gpu", "function", "counter", "value", "run"};
const char *const setup_part_names[SETUP_PARTS] = {"clock", "sampling", "processor", "selection", "build"};
const char *const diff_figure_names[DIFF_FIGURES] = {"mean",  "self", "total", "outermost", "cpu",
                                                     "count", "p50",  "p90",   "p99"};
const char *const diff_figure_titles[DIFF_FIGURES] = {"mean time",
                                                      "mean self time",
                                                      "total time",
                                                      "outermost time",
                                                      "mean processor time",
                                                      "number of calls",
                                                      "p50",
                                                      "p90",
                                                      "p99"};

static bool is_for_each_call(measured_kind kind, diff_figure figure)
{
    return kind < MEASURED_FUNCTION && figure != DIFF_TOTAL && figure != DIFF_OUTERMOST && figure != DIFF_COUNT &&
           figure != DIFF_SPENT;
}

double figure_of(measured_kind kind, const double *sums, diff_figure figure)
{
    static const sum_kind sum_of[DIFF_FIGURES] = {SUM_TOTAL, SUM_SELF, SUM_TOTAL, SUM_OUTERMOST, SUM_CPU,
                                                  SUM_COUNT, SUM_P50,  SUM_P90,   SUM_P99};
    if (kind >= MEASURED_FUNCTION)
        return sums[kind == MEASURED_FUNCTION && figure == DIFF_SELF ? SUM_SELF : SUM_TOTAL];
    if (figure == DIFF_SPENT)
        return sums[SUM_OUTERMOST] + sums[SUM_UNFINISHED_NS];
    if (sums[SUM_COUNT] == 0 || (figure == DIFF_CPU && kind != MEASURED_ZONE))
        return NAN;
    return sums[sum_of[figure]] / (is_for_each_call(kind, figure) && figure < DIFF_P50 ? sums[SUM_COUNT] : 1);
}

double units_of(measured_kind kind, const double *sums, diff_figure figure)
{
    return is_for_each_call(kind, figure) ? sums[SUM_COUNT] : 1;
}

typedef struct {
    trace *trace;
    selection range;
    run_figures *run;
    site_groups zones, functions, frames;
    map places; /* for each group of sites, one more than the place of its item */
    tally others;
} taking;

static measured *add_item(run_figures *run, measured_kind kind, site_record site)
{
    site.file = site.file.data ? site.file : text_of("");
    site.function = site.function.data ? site.function : text_of("");
    const site_record *last = run->items.count > 0 ? &run->items.items[run->items.count - 1].site : NULL;
    site.file = last && text_equal(last->file, site.file) ? last->file : arena_copy(&run->texts, site.file);
    site.qualified = site.qualified.data ? arena_copy(&run->texts, site.qualified) : text_of("");
    site.inlined = text_of("");
    bool is_function = text_equal(site.function, site.name);
    site.name = arena_copy(&run->texts, site.name);
    site.function = is_function ? site.name : arena_copy(&run->texts, site.function);
    measured *item = vec_add(&run->items);
    *item = (measured){kind, .site = site};
    return item;
}

/* NULL for a site that is not of zones, frames or GPU zones. */
static measured *item_of_site(taking *t, uint32_t id)
{
    const site_record *site = catalog_site(&t->trace->catalog, id);
    measured_kind kind = (measured_kind)timed_kind_of(site);
    if (timed_kind_of(site) == TIMED_KINDS)
        return NULL;
    uint32_t group = group_of_site(kind == MEASURED_FRAME                   ? &t->frames
                                   : text_equal(site->name, site->function) ? &t->functions
                                                                            : &t->zones,
                                   id);
    if (!map_get(&t->places, group)) {
        add_item(t->run, kind, kind == MEASURED_FRAME ? (site_record){.name = site->name} : *site);
        map_set(&t->places, group, t->run->items.count);
    }
    measured *item = &t->run->items.items[map_get(&t->places, group) - 1];
    item->site.line = min_u64(item->site.line, site->line);
    return item;
}

static void add_row(void *context, tally_row *row)
{
    taking *t = context;
    event_kind kind = tag_kind(row->tag);
    bool is_call = kind == EVENT_SKIPPED_ZONE || (kind_closes(kind) && kind != EVENT_END_LOST);
    measured *item = is_call ? item_of_site(t, tag_site(row->tag)) : NULL;
    if (kind != EVENT_END)
        move_sums(&t->others, row);
    if (!item)
        return;
    double *sums = item->sums;
    sums[kind == EVENT_END              ? SUM_COUNT
         : kind == EVENT_END_UNFINISHED ? SUM_UNFINISHED
                                        : SUM_FLAGGED] += (double)row->count;
    if (kind != EVENT_END)
        return;
    /* Until the percentiles are known, the first holds the least duration. */
    sums[SUM_P50] =
        sums[SUM_COUNT] > (double)row->count ? fmin(sums[SUM_P50], (double)row->whole.min) : (double)row->whole.min;
    sums[SUM_MAX] = fmax(sums[SUM_MAX], (double)row->whole.max);
    sums[SUM_TOTAL] += (double)row->whole.total;
    sums[SUM_OUTERMOST] += (double)(row->whole.total - row->recursive_ns);
    sums[SUM_SELF] += (double)row->whole.self;
    compact_histogram_add(&item->durations, &row->histogram);
}

static void find_percentiles(measured *item)
{
    static const uint64_t percents[] = {50, 90, 99};
    compact_histogram all = {0};
    compact_histogram_add(&all, &item->durations);
    compact_histogram_expand(&all);
    double least = item->sums[SUM_P50];
    for (size_t i = 0; i < COUNT_OF(percents) && item->sums[SUM_COUNT] > 0; i++) {
        uint32_t bucket =
            histogram_find(&all, ((uint64_t)item->sums[SUM_COUNT] * percents[i] + 99) / 100, &(uint64_t){0});
        item->sums[SUM_P50 + i] = fmin(fmax((double)duration_bucket_middle(bucket), least), item->sums[SUM_MAX]);
    }
    histogram_free(&all);
}

static void add_unfinished(void *context, const event *e, text unused)
{
    (void)unused;
    taking *t = context;
    measured *item = item_of_site(t, e->site);
    double ns = (double)(e->time_ns - e->begin_ns);
    if (item) {
        item->sums[SUM_UNFINISHED] += e->time_ns == t->range.to_ns;
        item->sums[SUM_UNFINISHED_NS] += ns;
        item->sums[SUM_LONGEST_UNFINISHED] = fmax(item->sums[SUM_LONGEST_UNFINISHED], ns);
    }
}

static void add_zones(taking *t, const char *name)
{
    run_figures *run = t->run;
    each_verified_row(t->trace, &t->range, &(row_sink){add_row, t, .with_recursion = true});
    run->omitted = list_faults(t->trace, &t->range, name, &t->others, &run->faults);
    vec_each (measured, item, &run->items) {
        find_percentiles(item);
        run->busy_ns += item->kind == MEASURED_ZONE ? item->sums[SUM_SELF] : 0;
    }
    each_open_zone(t->trace, &t->range, true, add_unfinished, t);
    absence_list absences = list_absences(&t->trace->catalog, t->range.to_ns);
    vec_each (const absence, each, &absences) {
        measured *item = each->culled ? item_of_site(t, each->site) : NULL;
        if (item)
            item->sums[SUM_CULLED] = fmax((double)relative_time(t->trace, each->from_ns), 1);
    }
    vec_free(&absences);
    site_cpu_list rows = {0};
    if ((run->has_cpu = has_schedule(t->trace)))
        zone_cpu_query(t->trace, &t->range, false, &rows);
    /* What is not known counts as running, so that no regression hides there. */
    vec_each (const site_cpu, row, &rows) {
        measured *item = item_of_site(t, row->site);
        if (item)
            item->sums[SUM_CPU] += (double)(row->split.ns[THREAD_RUNNING] + row->split.ns[THREAD_UNKNOWN]);
    }
    vec_free(&rows);
}

static void add_paths(taking *t)
{
    run_figures *run = t->run;
    path_tree tree;
    map names = {0};
    zone_paths(t->trace, &(zone_paths_request){t->range, true, PATH_LIMIT, PATH_DEPTH_LIMIT}, &tree);
    run->busy_ns = (double)tree.nodes.items[0].total_ns;
    for (const path_node *node = tree.nodes.items + 1; node < tree.nodes.items + tree.nodes.count; node++) {
        const site_record *site = catalog_site(&t->trace->catalog, node->site);
        uint64_t namesake = map_get(&names, node->site);
        text name = namesake ? run->paths.items[namesake - 1].name : arena_copy(&run->texts, qualified_name(site));
        *vec_add(&run->paths) = (measured_path){node->parent, site->kind == SITE_GPU ? MEASURED_GPU : MEASURED_ZONE,
                                                name, (double)node->count, (double)node->self_ns};
        map_set(&names, node->site, run->paths.count);
        if (site->kind == SITE_GPU ? node->parent == 0 : site->kind == SITE_SUSPENSION)
            run->busy_ns -= (double)node->total_ns;
    }
    run->omitted.count[OMISSION_FOLDED_PATHS] = tree.pruned;
    path_tree_free(&tree);
    map_free(&names);
}

static void add_functions(taking *t)
{
    sample_profile profile;
    sampled_list functions = {0};
    samples_query(t->trace, &(code_scope){.range = t->range}, &profile);
    sampled_code_of(&profile, SAMPLES_BY_FUNCTION, &functions);
    vec_each (const sampled_code, code, &functions) {
        site_record site = {.line = code->frame.line,
                            .name = code->frame.function,
                            .function = code->frame.function,
                            .file = code->frame.file};
        measured *item = add_item(t->run, MEASURED_FUNCTION, site);
        double *sums = item->sums;
        if (code->self_samples > 0)
            *vec_add(&t->run->paths) = (measured_path){0, MEASURED_FUNCTION, item->site.name,
                                                       (double)code->self_samples, (double)code->self_ns};
        sums[SUM_COUNT] = (double)code->total_samples;
        sums[SUM_TOTAL] = sums[SUM_OUTERMOST] = (double)code->total_ns;
        sums[SUM_SELF] = (double)code->self_ns;
    }
    t->run->busy_ns = (double)profile.cpu_ns;
    vec_free(&functions);
    sample_profile_free(&profile);
}

/* Ticks reach the trace some time after they happen, so a range of time does not apply to them. */
static void add_counters(taking *t)
{
    counter_list rows;
    counters_query(t->trace, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, t->range.tracks, false}, text_of(""), false,
                   &rows);
    vec_each (const counter_row, row, &rows) {
        double *sums = add_item(t->run, MEASURED_COUNTER, (site_record){.name = row->site->name})->sums;
        sums[SUM_TOTAL] = (double)row->count;
        sums[SUM_FLAGGED] = row->may_be_short;
    }
    vec_free(&rows);
}

static void add_values(taking *t)
{
    values_result values;
    map places = {0};
    values_query(t->trace, &t->range, &values);
    vec_each (const value_row, row, &values.rows) {
        text zone = qualified_name(catalog_site(&t->trace->catalog, row->site));
        uint64_t key = HASH_OF(ztk_hash(zone), ztk_hash(row->key));
        if (!map_get(&places, key)) {
            add_item(t->run, MEASURED_VALUE, (site_record){.name = row->key, .function = zone});
            map_set(&places, key, t->run->items.count);
        }
        double *sums = t->run->items.items[map_get(&places, key) - 1].sums;
        sums[SUM_TOTAL] += (double)row->total;
        sums[SUM_FLAGGED] += (double)row->not_finite;
    }
    map_free(&places);
    values_result_free(&values);
}

static int in_text_order(const void *a, const void *b)
{
    return text_compare(*(const text *)a, *(const text *)b);
}

static text setup_of_process(const process_record *p, setup_part part)
{
    static const char *const clocks[] = {[CLOCK_KIND_MONOTONIC] = "monotonic", [CLOCK_KIND_COUNTER] = "counter"};
    return part == SETUP_PROCESSOR ? p->processor
           : part == SETUP_BUILD   ? p->build
                                   : text_of(p->clock < COUNT_OF(clocks) && !p->unrecorded ? clocks[p->clock] : "");
}

/* Each different one of the processes', in order. */
static void join_setups(const catalog *c, setup_part part, bytes *out)
{
    VEC(text) all = {0};
    vec_each (const meta_record, record, &c->processes.records)
        *vec_add(&all) = setup_of_process(&record->process, part);
    vec_sort(&all, in_text_order);
    for (uint32_t i = 0, named = 0; i < all.count && named < BUILDS_NAMED; i++) {
        if (all.items[i].size > 0 && (i == 0 || !text_equal(all.items[i - 1], all.items[i])))
            bytes_printf(out, "%s%s", named++ ? " and " : "", all.items[i].data);
    }
    vec_free(&all);
}

static void describe_run(const taking *t, const asked_range *asked)
{
    const trace *from = t->trace;
    const catalog *c = &from->catalog;
    run_figures *run = t->run;
    bytes words = {0};
    for (setup_part part = 0; part < SETUP_PARTS; part++, words.size = 0) {
        if (part == SETUP_ZONES)
            format_patterns(&words, c);
        else if (part != SETUP_SAMPLING)
            join_setups(c, part, &words);
        else if (c->recording.sample_hz > 0)
            bytes_printf(&words, "%" PRIu64 " Hz", c->recording.sample_hz);
        else
            bytes_add(&words, text_of(has_schedule(from) || has_samples(from) ? "on" : "off"));
        run->setup[part] = arena_copy(&run->texts, bytes_text(&words));
    }
    format_range(&words, asked);
    run->range = arena_copy(&run->texts, bytes_text(&words));
    ztk_bytes_free(&words);
    run->labels = arena_copy(&run->texts, c->recording.labels);
    uint64_t to_ns = min_u64(t->range.to_ns, from->end_ns);
    run->elapsed_ns = (double)(to_ns - min_u64(to_ns, max_u64(t->range.from_ns, from->from_ns)));
    vec_each (const meta_record, record, &c->processes.records)
        run->failed_processes += record->process.ending == ENDING_EXITED && record->process.status != 0;
}

/* They come in the order in which the cores happened to meet them. */
static int by_place(const void *left, const void *right)
{
    const measured *a = left;
    const measured *b = right;
    const int orders[] = {COMPARE(a->kind, b->kind), text_compare(a->site.file, b->site.file),
                          COMPARE(a->site.line, b->site.line), text_compare(a->site.name, b->site.name),
                          text_compare(qualified_function(&a->site), qualified_function(&b->site))};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return 0;
}

static uint64_t name_in_file(const measured *item)
{
    const site_record *site = &item->site;
    return HASH_OF(item->kind, ztk_hash(site->name), ztk_hash(qualified_function(site)), ztk_hash(site->file));
}

void order_items(run_figures *run)
{
    map counts = {0};
    vec_sort(&run->items, by_place);
    vec_each (measured, item, &run->items) {
        item->overload = (uint32_t)map_get(&counts, name_in_file(item));
        map_set(&counts, name_in_file(item), item->overload + 1);
    }
    vec_each (measured, item, &run->items)
        item->overload += (uint32_t)(map_get(&counts, name_in_file(item)) - 1) << 16;
    map_free(&counts);
}

bool figures_of_trace(trace *from, const char *name, const asked_range *range, bool with_paths, run_figures *out,
                      error *e)
{
    const catalog *c = &from->catalog;
    map tracks = {0};
    taking t = {from, .run = out};
    error cause;
    if (!select_range(from, range, &tracks, &t.range, &cause))
        return fail(e, "in %s, %.800s", name, cause.message);
    t.zones = group_sites(c, SAME_TIMED_KIND | SAME_FUNCTION | SAME_FILE);
    t.functions = group_sites(c, SAME_PLACE);
    t.frames = group_sites(c, SAME_TIMED_KIND);
    add_zones(&t, name);
    if (out->items.count == 0)
        add_functions(&t);
    else if (with_paths)
        add_paths(&t);
    add_counters(&t);
    add_values(&t);
    order_items(out);
    describe_run(&t, range);
    site_groups_free(&t.zones);
    site_groups_free(&t.functions);
    site_groups_free(&t.frames);
    map_free(&t.places);
    map_free(&tracks);
    tally_free(&t.others);
    return true;
}

void run_figures_free(run_figures *run)
{
    vec_each (measured, item, &run->items)
        histogram_free(&item->durations);
    vec_free(&run->items);
    vec_free(&run->paths);
    vec_free(&run->faults);
    arena_free(&run->texts);
    *run = (run_figures){0};
}
