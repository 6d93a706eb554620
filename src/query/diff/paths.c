/* The call paths of a comparison, which tell where a change is. */
#include "query/diff/work.h"

enum { PATHS_LISTED = 1000 };

static uint32_t path_for(diff *d, uint32_t parent, const measured_path *like)
{
    bytes key = {0};
    ztk_bytes_varint(&key, (uint64_t)parent * MEASURED_KINDS + like->kind);
    bytes_add(&key, like->name);
    ztk_bytes_append(&key, "", 1);
    uint32_t id = ztk_intern(&d->path_keys, bytes_text(&key));
    ztk_bytes_free(&key);
    if (id > d->paths.count)
        *vec_add(&d->paths) = (path_series){.parent = parent};
    return id;
}

/* Sites of one name share a path, so a run's are first added up. */
void add_paths(diff *d, diff_side side, const run_figures *run)
{
    uint32_t *ids = ztk_heap_zeroed((run->paths.count + 1) * sizeof *ids);
    struct {
        double count, self_ns;
        uint32_t outermost;
    } *sums = ztk_heap_zeroed((d->paths.count + run->paths.count + 1) * sizeof *sums);
    for (uint32_t i = 0; i < run->paths.count; i++) {
        const measured_path *path = &run->paths.items[i];
        uint32_t id = ids[i + 1] = path_for(d, ids[path->parent], path);
        sums[id].count += path->count;
        sums[id].self_ns += path->self_ns;
        sums[id].outermost = path->parent == 0 ? id : sums[ids[path->parent]].outermost;
    }
    bool sampled = run->paths.count > 0 && run->paths.items[0].kind == MEASURED_FUNCTION;
    for (uint32_t id = 1; id <= d->paths.count; id++) {
        double calls = sampled ? 1 : fmax(sums[sums[id].outermost].count, 1);
        if (sums[id].count > 0)
            add_figure(&d->paths.items[id - 1].side[side], sums[id].self_ns / calls, sums[id].count, calls);
    }
    free(sums);
    free(ids);
}

/* With no figures yet, and only its own zone's name. */
static diff_row row_of(const diff *d, uint32_t place)
{
    scanner in = scanner_of(ztk_intern_key(&d->path_keys, place + 1));
    diff_row row = {(measured_kind)(scan_varint(&in) % MEASURED_KINDS), DIFF_SELF, .item = place,
                    .limit_percent = HUGE_VAL};
    row.name = (text){in.at, scanner_left(&in) - 1};
    return row;
}

/* NOLINTNEXTLINE(misc-no-recursion): a path's depth is bounded */
static void format_path(bytes *out, const diff *d, uint32_t place)
{
    if (d->paths.items[place].parent != 0) {
        format_path(out, d, d->paths.items[place].parent - 1);
        bytes_add(out, text_of(" > "));
    }
    bytes_add(out, row_of(d, place).name);
}

/* What the rows say of the zones on a path. */
enum { ZONE_CHOSEN = 1, ZONE_SKIPPED = 2, ZONE_REGRESSED = 4, ZONE_ALLOWED = 8 /* by a wider limit of its own */ };

static unsigned marks_of(const diff *d, const map *regressed, text name)
{
    unsigned marks = (unsigned)map_get(regressed, ztk_hash(name));
    vec_each (const char *const, pattern, &d->table.choice.names)
        marks |= name_matches(name, *pattern) ? ZONE_CHOSEN : 0;
    vec_each (const char *const, pattern, &d->table.choice.skipped)
        marks |= name_matches(name, *pattern) ? ZONE_SKIPPED : 0;
    return marks | (d->table.choice.names.count == 0 ? ZONE_CHOSEN : 0);
}

/* Whether the path makes up most of what a closer look has found some zone on it to have changed by. */
static bool explains_a_finding(const diff *d, const map *impacts, const diff_row *path)
{
    for (uint32_t step = path->item + 1; step != 0 && impacts->count > 0; step = d->paths.items[step - 1].parent) {
        const diff_row *found = map_find(impacts, ztk_hash(row_of(d, step - 1).name));
        if (found && path->impact_ns / found->impact_ns > 0.5)
            return true;
    }
    return false;
}

static void keep_largest_paths(diff_result *result)
{
    vec_sort(&result->paths, by_impact);
    result->paths.count = (uint32_t)min_u64(result->paths.count, PATHS_LISTED);
}

static bool is_telling(const diff *d, const map *impacts, const diff_row *row, bool some_lack_paths)
{
    if (row->verdict == VERDICT_WITHIN_NOISE)
        return explains_a_finding(d, impacts, row);
    if (row->verdict == VERDICT_NOISE_UNKNOWN)
        return !d->result.noise_known && row->impact_ns != 0;
    return row->verdict <= VERDICT_FASTER ||
           (!some_lack_paths && row->side[SIDE_BASE].runs + row->side[SIDE_NEW].runs > 0);
}

static void name_paths(diff *d, const uint8_t *marks, double regression_ns)
{
    diff_result *result = &d->result;
    bytes name = {0};
    vec_each (diff_row, row, &result->paths) {
        name.size = 0;
        format_path(&name, d, row->item);
        row->name = row->bare_name = arena_copy(&d->table.texts, bytes_text(&name));
        row->finding = diff_verdict_name(row->verdict);
        /* One that explains only a little, or may be noise, would send the reader the wrong way. */
        bool is_surer =
            !result->cause || (result->cause->verdict == VERDICT_WITHIN_NOISE && row->verdict != VERDICT_WITHIN_NOISE);
        if (is_surer && (marks[row->item] & (ZONE_REGRESSED | ZONE_ALLOWED)) == ZONE_REGRESSED &&
            row->impact_ns > regression_ns / 5)
            result->cause = row;
    }
    ztk_bytes_free(&name);
}

void list_paths(diff *d)
{
    diff_result *result = &d->result;
    map impacts = {0};
    map regressed = {0};
    double regression_ns = 0;
    bool all_regressed = false;
    bool some_lack_paths = false;
    vec_each (const run_figures, run, &d->table.runs)
        some_lack_paths |= run->lacks_paths;
    vec_each (diff_row, row, &result->medians)
        map_put(&impacts, ztk_hash(row->name), row);
    vec_each (const diff_row, row, &result->rows) {
        const diff_row *closer = map_find(&impacts, ztk_hash(row->name));
        if (!row->regression && row->limit_percent > d->rules.above_percent &&
            !map_get(&regressed, ztk_hash(row->name)))
            map_set(&regressed, ztk_hash(row->name), ZONE_ALLOWED);
        if (!row->regression || !figure_is_time(row->kind, row->figure))
            continue;
        map_set(&regressed, ztk_hash(row->name), ZONE_REGRESSED);
        all_regressed |= row->kind != MEASURED_ZONE && row->kind != MEASURED_GPU;
        regression_ns = fmax(regression_ns, (closer ? closer : row)->impact_ns);
    }
    sample_pair *pairs = ztk_heap_zeroed((d->paths.count + 1) * sizeof *pairs);
    uint8_t *marks = ztk_heap_zeroed(d->paths.count + 1);
    for (uint32_t i = 0; i < d->paths.count; i++)
        pairs[i] = (sample_pair){d->paths.items[i].side[SIDE_BASE].logs, d->paths.items[i].side[SIDE_NEW].logs,
                                 LEAST_NOISE, 0};
    find_margins(pairs, d->paths.count, 1 - DIFF_CONFIDENCE_PERCENT / 100.0);
    for (uint32_t i = 0; i < d->paths.count; i++) {
        const path_series *path = &d->paths.items[i];
        diff_row row = row_of(d, i);
        marks[i] = (uint8_t)(marks_of(d, &regressed, row.name) | (path->parent    ? marks[path->parent - 1]
                                                                  : all_regressed ? ZONE_REGRESSED
                                                                                  : 0));
        judge_row(&row, path->side, pairs[i].margin);
        if ((marks[i] & (ZONE_CHOSEN | ZONE_SKIPPED)) != ZONE_CHOSEN || !is_telling(d, &impacts, &row, some_lack_paths))
            continue;
        result->paths_changed++;
        *vec_add(&result->paths) = row;
        if (result->paths.count == 4 * PATHS_LISTED)
            keep_largest_paths(result);
    }
    keep_largest_paths(result);
    name_paths(d, marks, regression_ns);
    map_free(&impacts);
    map_free(&regressed);
    free(marks);
    free(pairs);
}
