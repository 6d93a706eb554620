#include "query/diff/series.h"

#include "base/paths.h"

#include <fnmatch.h>

#define NO_SERIES UINT32_MAX

bool name_matches(text qualified, const char *pattern)
{
    return name_ends_in(qualified, text_of(pattern)) ||
           (strpbrk(pattern, "*?") && fnmatch(pattern, qualified.data, FNM_NOESCAPE) == 0);
}

bool site_matches(const site_record *site, const char *pattern)
{
    return site_is_named(site, text_of(pattern)) ||
           (strpbrk(pattern, "*?") &&
            (name_matches(qualified_name(site), pattern) || name_matches(site->name, pattern)));
}

bool site_is_chosen(const run_choice *choice, const site_record *site)
{
    bool chosen = choice->names.count == 0;
    vec_each (const char *const, pattern, &choice->names)
        chosen |= site_matches(site, *pattern);
    vec_each (const char *const, pattern, &choice->skipped)
        chosen &= !site_matches(site, *pattern);
    return chosen;
}

bool series_admit(const series_table *table, const run_figures *run, const char *name, error *e)
{
    vec_each (const trace_fault, fault, &run->faults) {
        if (fault->omission >= OMISSION_KINDS || !(table->choice.accepted & OMISSION_BIT(fault->omission)))
            return fail(e, "%s", fault->cause.message);
    }
    bytes asked = {0};
    format_range(&asked, &table->choice.range);
    if (asked.size == 0 && table->runs.count > 0)
        bytes_add(&asked, table->runs.items[0].range);
    bool fits = text_equal(run->range, bytes_text(&asked)) || (asked.size == 0 && table->runs.count == 0);
    if (!fits)
        fail(e,
             "%s has the figures of %s, and the others of %s; give `export --format summary` the same range as this "
             "command",
             name, run->range.size ? run->range.data : "its whole run",
             asked.size ? bytes_c_string(&asked) : "their whole runs");
    ztk_bytes_free(&asked);
    return fits;
}

/* ---- Matching ---- */

/* Each is tried for what the earlier ones left over, and counts only where it leaves no choice. */
typedef enum {
    SAME_IN_ALL,
    SAME_BUT_FOR_ROOT,   /* built in another folder: the file and its own folder are the same */
    SAME_BUT_FOR_FOLDER, /* from here on, only between builds */
    SAME_BUT_FOR_FILE,
    SAME_QUALIFIED_NAME,
    SAME_BARE_NAME,
    SAME_BUT_FOR_NAME, /* named after a function of the same file, which is called as often */
    LIKENESSES
} likeness;

static text key_of(bytes *key, likeness by, measured_kind kind, const site_record *site, uint32_t overload,
                   const double *sums)
{
    text file = last_part_of_path(site->file);
    key->size = 0;
    if (by != SAME_IN_ALL &&
        (kind >= MEASURED_COUNTER ||
         (by == SAME_BUT_FOR_NAME && (kind != MEASURED_ZONE || !text_equal(site->name, site->function)))))
        return text_of("");
    ztk_bytes_varint(key, kind);
    ztk_bytes_varint(key, by <= SAME_BUT_FOR_FILE ? overload : 0);
    ztk_bytes_sized(key, by == SAME_BUT_FOR_NAME ? text_of("")
                         : by == SAME_BARE_NAME  ? site->name
                                                 : qualified_name(site));
    ztk_bytes_sized(key, by <= SAME_BUT_FOR_FILE ? qualified_function(site) : text_of(""));
    ztk_bytes_sized(key, by == SAME_IN_ALL                                      ? site->file
                         : by <= SAME_BUT_FOR_FOLDER || by == SAME_BUT_FOR_NAME ? file
                                                                                : text_of(""));
    bytes_add(key, by == SAME_BUT_FOR_ROOT ? last_part_of_path(folder_of_path(site->file)) : text_of(""));
    ztk_bytes_varint(key, by == SAME_BUT_FOR_NAME ? (uint64_t)sums[SUM_COUNT] : 0);
    return bytes_text(key);
}

typedef struct {
    uint32_t items, series; /* how many have the key */
    uint32_t item, one_series;
} lookalikes;

static void add_point(series_table *table, const run_figures *run, uint32_t item, uint32_t build, uint32_t place,
                      uint32_t *places)
{
    const measured *from = &run->items.items[item];
    figure_series *series = &table->series.items[places[item] = place];
    series_point *point = vec_add(&series->points);
    point->run = table->runs.count;
    memcpy(point->sums, from->sums, sizeof point->sums);
    series->build = build;
    series->site.line = from->site.line;
}

/* Gives the series the item's name, which then leads to it. */
static void name_series(series_table *table, const measured *item, uint32_t place)
{
    bytes key = {0};
    if (ztk_intern(&table->keys, key_of(&key, SAME_IN_ALL, item->kind, &item->site, item->overload, item->sums)) >
        table->series_of_key.count)
        *vec_add(&table->series_of_key) = place;
    ztk_bytes_free(&key);
    table->series.items[place].overload = item->overload;
    site_record *site = &table->series.items[place].site;
    const site_record *before = place > 0 ? &table->series.items[place - 1].site : NULL;
    site->name = arena_copy(&table->texts, item->site.name);
    site->function =
        text_equal(item->site.function, site->name) ? site->name : arena_copy(&table->texts, item->site.function);
    site->qualified = arena_copy(&table->texts, item->site.qualified);
    site->file =
        before && text_equal(before->file, item->site.file) ? before->file : arena_copy(&table->texts, item->site.file);
}

static bool has_this_run(const series_table *table, const figure_series *series)
{
    return series->points.items[series->points.count - 1].run == table->runs.count;
}

static void match_by(series_table *table, const run_figures *run, likeness by, uint32_t build, uint32_t *places)
{
    intern_table keys = {0};
    VEC(lookalikes) found = {0};
    bytes key = {0};
    for (uint32_t i = 0; i < run->items.count; i++) {
        const measured *item = &run->items.items[i];
        if (places[i] != NO_SERIES || key_of(&key, by, item->kind, &item->site, item->overload, item->sums).size == 0)
            continue;
        uint32_t id = ztk_intern(&keys, bytes_text(&key));
        while (id > found.count || found.count == 0)
            *vec_add(&found) = (lookalikes){.item = i};
        found.items[id - 1].items++;
    }
    for (uint32_t i = 0; i < table->series.count && found.count > 0; i++) {
        const figure_series *series = &table->series.items[i];
        if (has_this_run(table, series) || (by >= SAME_BUT_FOR_FOLDER && series->build == build))
            continue;
        uint32_t id = ztk_intern_find(&keys, key_of(&key, by, series->kind, &series->site, series->overload,
                                                    series->points.items[series->points.count - 1].sums));
        if (id != 0) {
            found.items[id - 1].series++;
            found.items[id - 1].one_series = i;
        }
    }
    vec_each (const lookalikes, pair, &found) {
        if (pair->items == 1 && pair->series == 1) {
            name_series(table, &run->items.items[pair->item], pair->one_series);
            add_point(table, run, pair->item, build, pair->one_series, places);
        }
    }
    ztk_intern_free(&keys);
    ztk_bytes_free(&key);
    vec_free(&found);
}

void series_add(series_table *table, const run_figures *run, uint32_t build, uint32_t *places)
{
    uint32_t *own_places = places ? NULL : ztk_heap_zeroed((run->items.count + 1) * sizeof *places);
    places = places ? places : own_places;
    bytes key = {0};
    for (uint32_t i = 0; i < run->items.count; i++) {
        const measured *item = &run->items.items[i];
        uint32_t id = ztk_intern_find(&table->keys,
                                      key_of(&key, SAME_IN_ALL, item->kind, &item->site, item->overload, item->sums));
        places[i] = NO_SERIES;
        if (id != 0 && !has_this_run(table, &table->series.items[table->series_of_key.items[id - 1]]))
            add_point(table, run, i, build, table->series_of_key.items[id - 1], places);
    }
    ztk_bytes_free(&key);
    for (likeness by = SAME_BUT_FOR_ROOT; by < LIKENESSES && table->series.count > 0; by++)
        match_by(table, run, by, build, places);
    for (uint32_t i = 0; i < run->items.count; i++) {
        if (places[i] == NO_SERIES) {
            figure_series *series = vec_add(&table->series);
            *series = (figure_series){.kind = run->items.items[i].kind};
            /* Most have few runs, and a list's usual first room would be the larger part of them. */
            series->points.items = ztk_heap_zeroed(2 * sizeof(series_point));
            series->points.capacity = 2;
            name_series(table, &run->items.items[i], table->series.count - 1);
            add_point(table, run, i, build, table->series.count - 1, places);
        }
    }
    free(own_places);
    run_figures *kept = vec_add(&table->runs);
    *kept = (run_figures){.lacks_paths = run->lacks_paths,
                          run->has_cpu,
                          run->elapsed_ns,
                          run->busy_ns,
                          run->failed_processes,
                          .labels = arena_copy(&table->texts, run->labels),
                          arena_copy(&table->texts, run->range),
                          run->omitted};
    for (setup_part part = 0; part < SETUP_PARTS; part++)
        kept->setup[part] = arena_copy(&table->texts, run->setup[part]);
}

uint32_t series_add_wholes(series_table *table)
{
    bool sampled = false;
    vec_each (const figure_series, series, &table->series)
        sampled |= series->kind == MEASURED_FUNCTION;
    const char *const names[] = {sampled ? "(all samples)" : "(all zones)", "(whole run)"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        figure_series *series = vec_add(&table->series);
        *series = (figure_series){MEASURED_RUN,
                                  .site = {.name = text_of(names[i]), .function = text_of(""), .file = text_of("")}};
        vec_each (const run_figures, run, &table->runs)
            *vec_add(&series->points) =
                (series_point){(uint32_t)(run - table->runs.items),
                               {[SUM_COUNT] = 1, [SUM_TOTAL] = i == 0 ? run->busy_ns : run->elapsed_ns}};
    }
    return table->series.count - 2;
}

void series_table_free(series_table *table)
{
    vec_each (figure_series, series, &table->series)
        vec_free(&series->points);
    vec_free(&table->series);
    vec_free(&table->runs);
    vec_free(&table->series_of_key);
    vec_free(&table->choice.names);
    vec_free(&table->choice.skipped);
    ztk_intern_free(&table->keys);
    arena_free(&table->texts);
}
