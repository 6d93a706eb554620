/* The reports of zones, GPU zones, frames, spans and plots, which one query answers. */
#include "query/replay/async.h"
#include "query/reports/stacked_zones.h"
#include "query/scan/inlined.h"
#include "report/absences.h"
#include "report/registry.h"

#include <math.h>

/* Every row of durations has all these cells. A report leaves out the columns that it has no use for. */
/* NOLINTNEXTLINE(cert-int09-c): some take several columns */
enum {
    NAME,
    SELF = NAME + 8,
    SPREAD,
    RUNNING = SPREAD + SPREAD_CELLS,
    SUSPENDED,
    STALLED,
    SHARE,
    OUTERMOST,
    CPU,
    QUALIFIED = CPU + 4,
    CULLED,
    INLINED = CULLED + 2,
    PLACE,
    DURATION_CELLS
};

/* The recorder's delays are not to decide which zone comes first, so the total and the mean are ranked without them. */
/* clang-format off */
#define DURATION_COLUMNS(name_title, self_title) \
    SITE_NAME_COLUMN(name_title), {"function", NULL, CELL_TEXT, OPTIONAL}, SOURCE_COLUMNS, GROUP_COLUMN, \
    {"count", "Count", CELL_COUNT, SUMMED}, {"total_ns", "Total", CELL_DURATION, RANKED_BY_NEXT | WITH_BAR}, \
    {"total_rank", NULL, CELL_DURATION, FOR_PEOPLE}, {"self_ns", self_title, CELL_DURATION, SUMMED | WITH_BAR}, \
    SPREAD_COLUMNS, [PLACE] = PLACE_COLUMN("Where")
#define NESTING_COLUMNS [SHARE] = {"self_percent", "Self%", CELL_PERCENT, FOR_PEOPLE | OPTIONAL}, \
    {"outermost_ns", "Outermost", CELL_DURATION, 0}, [QUALIFIED] = QUALIFIED_COLUMN
/* clang-format on */

static const table_kind zone_table = {
    "rows", COLUMNS(DURATION_COLUMNS("Zone", "Self"), [RUNNING] = {"running_ns", "Running", CELL_DURATION, 0},
                    {"suspended_ns", "Suspended", CELL_DURATION, 0}, {"stalled_ns", "Stalled", CELL_DURATION, 0},
                    NESTING_COLUMNS, [CPU] = {"cpu_ns", "CPU", CELL_DURATION, WITH_BAR},
                    {"preempted_ns", "Preempted", CELL_DURATION, 0}, {"blocked_ns", "Blocked", CELL_DURATION, 0},
                    {"unknown_ns", "Unknown", CELL_DURATION, 0}, [CULLED] = CULLED_COLUMNS,
                    {"inlined_into", "Also inlined into", CELL_TEXT, OPTIONAL})};
static const table_kind gpu_table = {"rows", COLUMNS(DURATION_COLUMNS("GPU zone", "Self"), NESTING_COLUMNS)};
static const table_kind frame_table = {"rows", COLUMNS(DURATION_COLUMNS("Frames", NULL))};
static const table_kind span_table = {"rows", COLUMNS(DURATION_COLUMNS("Span", NULL))};

static const table_kind plot_table = {
    "rows", COLUMNS({"name", "Plot", CELL_SITE, 0}, GROUP_COLUMN, {"count", "Count", CELL_COUNT, SUMMED},
                    {"mean", "Mean", CELL_REAL, OPTIONAL}, {"stddev", "Std dev", CELL_REAL, OPTIONAL},
                    {"min", "Min", CELL_REAL, OPTIONAL}, {"p50", "p50", CELL_REAL, OPTIONAL},
                    {"p90", "p90", CELL_REAL, OPTIONAL}, {"p99", "p99", CELL_REAL, OPTIONAL},
                    {"max", "Max", CELL_REAL, OPTIONAL}, {"not_finite", "Not finite", CELL_COUNT, SUMMED},
                    {"unit", NULL, CELL_TEXT, OPTIONAL}, {"stepped", NULL, CELL_FLAG, 0},
                    {"color", NULL, CELL_TEXT, OPTIONAL})};

static const table_kind stacked_table = {
    "rows", COLUMNS(SITE_NAME_COLUMN("Zone"), {"function", NULL, CELL_TEXT, OPTIONAL}, SOURCE_COLUMNS,
                    {"count", "Count", CELL_COUNT, SUMMED}, {"total_ns", "Total", CELL_DURATION, WITH_BAR},
                    {"self_ns", "Self", CELL_DURATION, SUMMED}, {"mean_ns", "Mean", CELL_FINE_DURATION, 0},
                    {"min_ns", "Min", CELL_DURATION, 0}, {"max_ns", "Max", CELL_DURATION, 0}, STACK_COLUMN(0),
                    QUALIFIED_COLUMN)};

static const table_kind left_out_table = {"left_out", "Left out, for want of a sound duration", .whole = true,
                                          COLUMNS(SITE_NAME_COLUMN("Name"), SOURCE_COLUMNS,
                                                  {"unfinished", "Unfinished", CELL_COUNT, 0},
                                                  {"flagged", "Flagged", CELL_COUNT, 0}, PLACE_COLUMN("Where"))};

static const table_column tracy_columns[] = {{"name", "Name", CELL_TEXT, 0},
                                             {"src_file", "File", CELL_TEXT, 0},
                                             {"src_line", "Line", CELL_ID, 0},
                                             {"total_ns", "Total", CELL_DURATION, 0},
                                             {"total_perc", "Share", CELL_PERCENT, OPTIONAL},
                                             {"counts", "Count", CELL_COUNT, SUMMED},
                                             {"mean_ns", "Mean", CELL_DURATION, 0},
                                             {"min_ns", "Min", CELL_DURATION, 0},
                                             {"max_ns", "Max", CELL_DURATION, 0},
                                             {"std_ns", "Std dev", CELL_FINE_DURATION, 0}};

enum { TRACY_CELLS = COUNT_OF(tracy_columns) };
_Static_assert(TRACY_CELLS + DURATION_CELLS <= MOST_COLUMNS, "a table must have room for both");

static const report_option columns_option = {"columns", "SET", "tracy: with --csv, the columns of tracy-csvexport",
                                             false};

static const report_option cpu_option = {
    "cpu", NULL, "also how long zones ran, were preempted and were blocked, from a sampled trace", false};

void spread_cells(const stats_row *row, cell out[SPREAD_CELLS])
{
    double rank = row->stalled_ns ? (double)(row->total_ns - row->stalled_ns) / (double)row->count : row->mean;
    const cell cells[SPREAD_CELLS] = {FINE_DURATION_CELL(row->mean),        FINE_DURATION_CELL(rank),
                                      FINE_DURATION_CELL(row->deviation),   DURATION_CELL(row->min_ns),
                                      DURATION_CELL(row->percentile_ns[0]), DURATION_CELL(row->percentile_ns[1]),
                                      DURATION_CELL(row->percentile_ns[2]), DURATION_CELL(row->max_ns)};
    memcpy(out, cells, sizeof cells);
}

static cell name_of(const report_job *job, const site_record *site)
{
    return SITE_CELL(id_of_site(job->catalog, site), qualified_name(site));
}

/* People are spared a column that says nothing. */
static void show_only_if(table *t, const char *key, bool telling)
{
    table_column *c = column_named(t, key);
    if (c && !telling)
        c->title = NULL;
}

static void choose_zone_columns(const report_job *job, table *t)
{
    static const char *const of_cpu[] = {"cpu_ns", "preempted_ns", "blocked_ns", "unknown_ns"};
    static const char *const of_one_site[] = {"function", "line", "place", "qualified_name", "inlined_into"};
    stats_grouping by = job->query.by;
    keep_column_if(t, "running_ns",
                   !job->trace || job->trace->kinds & (KIND_BIT(EVENT_RESUME) | KIND_BIT(EVENT_SUSPENDED)));
    keep_column_if(t, "outermost_ns", by <= BY_THREAD || by == BY_PROCESS);
    keep_column_if(t, "file", by != BY_FOLDER);
    for (size_t i = 0; i < COUNT_OF(of_cpu); i++)
        keep_column_if(t, of_cpu[i], job_option(job, &cpu_option).data != NULL);
    for (size_t i = 0; i < COUNT_OF(of_one_site); i++)
        keep_column_if(t, of_one_site[i], by < BY_FILE);
    if (by >= BY_FILE && t->view.sort == job->kind->sort)
        t->view.sort = "self";
}

/* Tracy's columns go before the usual ones, which are then only there to sort by. */
static void use_tracy_columns(table *t)
{
    memmove(t->columns + TRACY_CELLS, t->columns, t->column_count * sizeof *t->columns);
    memcpy(t->columns, tracy_columns, sizeof tracy_columns);
    t->column_count += TRACY_CELLS;
    for (table_column *c = t->columns + TRACY_CELLS; c < t->columns + t->column_count; c++)
        *c = (table_column){c->key, NULL, c->kind, (c->flags & ~(unsigned)SUMMED) | FOR_PEOPLE};
    t->report->few_quotes = true;
}

/* Their sense is Tracy's too: a share of the range's time, a whole mean, and the deviation of a sample. */
static void tracy_cells(const report_job *job, const stats_row *row, cell out[TRACY_CELLS])
{
    uint64_t to_ns = min_u64(job->query.range.to_ns, job->trace->end_ns);
    uint64_t range_ns = to_ns - min_u64(to_ns, max_u64(job->query.range.from_ns, job->trace->from_ns));
    double count = (double)row->count;
    const cell cells[TRACY_CELLS] = {TEXT_CELL(row->site->name),
                                     TEXT_CELL(row->site->file),
                                     ID_CELL(row->site->line),
                                     DURATION_CELL(row->total_ns),
                                     share_cell(row->total_ns, range_ns),
                                     COUNT_CELL(row->count),
                                     DURATION_CELL(row->total_ns / row->count),
                                     DURATION_CELL(row->min_ns),
                                     DURATION_CELL(row->max_ns),
                                     FINE_DURATION_CELL(count > 1 ? row->deviation * sqrt(count / (count - 1)) : 0)};
    memcpy(out, cells, sizeof cells);
}

static void add_durations(report_job *job, table *t, const stats_result *result, bool as_tracy)
{
    stats_row all = {0};
    inlined_index inlined = index_inlined(job->catalog);
    uint32_t any_caller = SITE_UNKNOWN;
    vec_each (const stats_row, row, &result->rows) {
        any_caller |= inlined_into(&inlined, qualified_name(row->site), true);
        all.self_ns += row->self_ns;
        all.suspended_ns |= row->suspended_ns;
        all.stalled_ns |= row->stalled_ns;
        all.culled_ns |= row->culled_ns;
        all.outermost_ns |= row->total_ns - row->outermost_ns;
        cpu_split_add(&all.cpu, &row->cpu);
    }
    show_only_if(t, "running_ns", all.suspended_ns);
    show_only_if(t, "suspended_ns", all.suspended_ns);
    show_only_if(t, "stalled_ns", all.stalled_ns);
    show_only_if(t, "outermost_ns", all.outermost_ns);
    show_only_if(t, "unknown_ns", all.cpu.ns[THREAD_UNKNOWN]);
    show_only_if(t, "culled_from_ns", all.culled_ns);
    show_only_if(t, "inlined_into", any_caller);
    if (as_tracy)
        use_tracy_columns(t);
    vec_each (const stats_row, row, &result->rows) {
        uint32_t caller = inlined_into(&inlined, qualified_name(row->site), true);
        cell cells[TRACY_CELLS + DURATION_CELLS] = {
            [TRACY_CELLS] = name_of(job, row->site),
            text_if_any(row->site->function),
            SOURCE_CELLS(row->site),
            group_of_row(job, row),
            COUNT_CELL(row->count),
            DURATION_CELL(row->total_ns),
            DURATION_CELL(row->total_ns - row->stalled_ns),
            DURATION_CELL(row->self_ns),
            [TRACY_CELLS + RUNNING] = DURATION_CELL(row->total_ns - row->suspended_ns),
            DURATION_CELL(row->suspended_ns),
            DURATION_CELL(row->stalled_ns),
            share_cell(row->self_ns, all.self_ns),
            DURATION_CELL(row->outermost_ns),
            DURATION_CELL(row->cpu.ns[THREAD_RUNNING]),
            DURATION_CELL(row->cpu.ns[THREAD_PREEMPTED]),
            DURATION_CELL(row->cpu.ns[THREAD_BLOCKED]),
            DURATION_CELL(row->cpu.ns[THREAD_UNKNOWN]),
            TEXT_CELL(qualified_name(row->site)),
            FLAG_CELL(row->culled_ns != 0),
            row->culled_ns ? TIME_CELL(relative_time(job->trace, row->culled_ns)) : ABSENT_CELL(""),
            caller ? TEXT_CELL(qualified_name(catalog_site(job->catalog, caller))) : ABSENT_CELL(""),
            PLACE_OF(row->site)};
        if (job->query.by >= BY_FILE)
            cells[TRACY_CELLS] = place_name(job, row->site->file);
        spread_cells(row, &cells[TRACY_CELLS + SPREAD]);
        if (as_tracy)
            tracy_cells(job, row, cells);
        table_add(t, as_tracy ? cells : cells + TRACY_CELLS);
    }
    inlined_index_free(&inlined);
}

static cell plot_figure(const stats_row *row, double value)
{
    return row->finite ? (cell){CELL_REAL, site_style(row->site) & PLOT_UNIT_MASK, .real = value} : NO_CELL;
}

static void add_plots(report_job *job, table *t, const stats_result *result)
{
    static const char *const units[PLOT_UNIT_MASK + 1] = {"number", "bytes", "percent", "nanoseconds"};
    bool any_not_finite = false;
    vec_each (const stats_row, row, &result->rows)
        any_not_finite |= row->finite != row->count;
    show_only_if(t, "not_finite", any_not_finite);
    vec_each (const stats_row, row, &result->rows) {
        spelling color;
        unsigned style = site_style(row->site);
        table_add(t, (cell[]){name_of(job, row->site), group_of_row(job, row), COUNT_CELL(row->count),
                              plot_figure(row, row->mean), plot_figure(row, row->deviation), plot_figure(row, row->min),
                              plot_figure(row, row->percentile[0]), plot_figure(row, row->percentile[1]),
                              plot_figure(row, row->percentile[2]), plot_figure(row, row->max),
                              COUNT_CELL(row->count - row->finite), text_if_any(text_of(units[style & PLOT_UNIT_MASK])),
                              FLAG_CELL((style & PLOT_STEPPED) != 0), color_cell(&color, row->site)});
    }
}

static void report_left_out(report_job *job, const stats_result *result)
{
    table *t = open_table(job, &left_out_table);
    vec_each (const left_out_row, row, &result->left_out) {
        table_add(t, (cell[]){name_of(job, row->site), SOURCE_CELLS(row->site), COUNT_CELL(row->unfinished),
                              COUNT_CELL(row->flagged), PLACE_OF(row->site)});
    }
    table_close(t);
}

/* The order of rows that tie. */
static int by_name(const void *left, const void *right)
{
    const stats_row *a = left;
    const stats_row *b = right;
    int order = text_compare(qualified_name(a->site), qualified_name(b->site));
    order = order ? order : text_compare(a->site->file, b->site->file);
    order = order ? order : COMPARE(a->site->line, b->site->line);
    order = order ? order : text_compare(a->group, b->group);
    return order || !a->thread ? order : COMPARE(a->thread->system_id, b->thread->system_id);
}

static bool has_gpu(const catalog *c)
{
    vec_each (const meta_record, record, &c->tracks.records) {
        if (record->track.kind == TRACK_GPU)
            return true;
    }
    return false;
}

static void report_stacked(report_job *job)
{
    stack_table stacks = {.trace = job->trace};
    stack_listing listing = {.table = &stacks};
    stacked_zone_list rows = {0};
    stacked_zones_query(&stacks, &job->query, &rows);
    table *t = open_table(job, &stacked_table);
    t->stacks = &listing;
    bool any_stack = false;
    vec_each (const stacked_zone, row, &rows) {
        const site_record *site = catalog_site(job->catalog, row->site);
        any_stack |= row->stack != 0;
        table_add(t,
                  (cell[]){site_cell(job->catalog, row->site), text_if_any(site->function), SOURCE_CELLS(site),
                           COUNT_CELL(row->count), DURATION_CELL(row->total_ns), DURATION_CELL(row->self_ns),
                           FINE_DURATION_CELL((double)row->total_ns / (double)row->count), DURATION_CELL(row->min_ns),
                           DURATION_CELL(row->max_ns), STACK_CELL(row->stack), TEXT_CELL(qualified_name(site))});
    }
    table_close(t);
    if (!any_stack)
        report_note(job->out, "No zone here recorded its call stack; ZTK_ZONE_STACK does.");
    end_stack_listing(job->out, &listing);
    vec_free(&rows);
    stack_table_free(&stacks);
}

static bool run_timings(report_job *job, stats_subject of)
{
    const char *tracy = job_option(job, &columns_option).data;
    if (tracy && (strcmp(tracy, "tracy") != 0 || job->query.by != BY_NOTHING))
        return fail(job->error, "--columns takes only tracy, and goes without --by");
    job->query.of = of;
    job->query.with_cpu = job_option(job, &cpu_option).data != NULL;
    if (job->query.with_cpu && job->query.by > BY_THREAD && job->query.by < BY_PROCESS)
        return fail(job->error, "--cpu goes with --by thread, process, file or folder, or with none");
    if (job->query.with_cpu && !has_schedule(job->trace))
        return fail(job->error, "--cpu needs the threads' scheduling. " NOT_SAMPLED);
    if (job->query.by == BY_STACK) {
        report_stacked(job);
        return true;
    }
    report *r = job->out;
    stats_result result;
    job->query.may_shorten_labels = true;
    stats_query(job->trace, &job->query, &result);
    vec_sort(&result.rows, by_name);
    /* The index also counts the zones of damaged blocks, whose durations cannot be read. */
    bool exact = job->query.exact && job->trace->file.damage.count == 0;
    for (uint32_t i = 0; of == OF_SPANS && i < result.left_out.count; i++)
        r->omitted.count[OMISSION_UNFINISHED_SPANS] +=
            result.left_out.items[i].unfinished + result.left_out.items[i].flagged;
    table *t = open_table(job, job->kind->tables[0]);
    t->whole_text = whole_label;
    t->whole_text_context = &result.labels;
    if (of == OF_PLOTS)
        add_plots(job, t, &result);
    else
        add_durations(job, t, &result, tracy != NULL);
    if (table_close(t) == 0)
        report_note(r, of == OF_PLOTS ? "No plots have points here."
                                      : "There is nothing to show: it never ran, or never finished.");
    else if (!tracy && exact)
        report_note(r, "Percentiles are exact.");
    else if (!tracy)
        r->omitted.count[OMISSION_ESTIMATED_PERCENTILES] = 1;
    if (of == OF_ZONES && has_gpu(job->catalog))
        report_hint(r, "GPU zones are not among these; --of gpu shows them.");
    report_left_out(job, &result);
    if (of == OF_ZONES)
        report_absences(r, job->trace, job->query.range.to_ns,
                        (table_view){job->query.name, .limited = job->view.limited, .limit = job->view.limit});
    if (of != OF_PLOTS)
        report_counters_beside(job);
    report_field(r, "percentiles", NULL, WORD_CELL(exact ? "exact" : "within 2%"));
    job->caveats = result.caveats;
    job->has_caveats = true;
    stats_result_free(&result);
    return true;
}

/* clang-format off */
static bool run_zones(report_job *job) { return run_timings(job, OF_ZONES); }
static bool run_gpu(report_job *job) { return run_timings(job, OF_GPU); }
static bool run_frames(report_job *job) { return run_timings(job, OF_FRAMES); }
static bool run_spans(report_job *job) { return run_timings(job, OF_SPANS); }
static bool run_plots(report_job *job) { return run_timings(job, OF_PLOTS); }
/* clang-format on */

#define OF_DURATIONS(main, ...) \
    .options = {__VA_ARGS__}, .tables = {&(main), &left_out_table, &counters_beside_table}, .sort = "total"

const report_kind zones_report = {"zones",
                                  "Zones",
                                  KIND_BIT(EVENT_END),
                                  BY(THREAD) | BY(PARENT) | BY(TEXT) | BY(VALUE) | BY(STACK) | BY(PROCESS) | BY(FILE) |
                                      BY(FOLDER),
                                  .options = {&columns_option, &cpu_option},
                                  .tables = {&zone_table, &left_out_table, &absences_table, &counters_beside_table},
                                  .sort = "total",
                                  .choose_columns = choose_zone_columns,
                                  .by_stack = &stacked_table,
                                  .run = run_zones};
const report_kind gpu_report = {"gpu",
                                "GPU",
                                KIND_BIT(EVENT_GPU_ORIGIN) | KIND_BIT(EVENT_GPU_SUBMIT),
                                BY(THREAD) | BY(PARENT),
                                OF_DURATIONS(gpu_table, &columns_option),
                                .choose_columns = choose_zone_columns,
                                .run = run_gpu};
const report_kind frames_report = {
    "frames",         "Frames", KIND_BIT(EVENT_END), .has_no_threads = true, OF_DURATIONS(frame_table, &columns_option),
    .run = run_frames};
const report_kind spans_report = {
    "spans",         "Spans", SPAN_KINDS, BY(THREAD) | BY(PARENT) | BY(TEXT), OF_DURATIONS(span_table, &columns_option),
    .run = run_spans};
const report_kind plots_report = {"plots",
                                  "Plots",
                                  KIND_BIT(EVENT_PLOT),
                                  BY(THREAD) | BY(PARENT),
                                  .tables = {&plot_table, &left_out_table},
                                  .sort = "name",
                                  .run = run_plots};
