/* The reports of what the system saw: samples, and scheduling. */
#include "query/reports/samples.h"

#include "platform/clock.h"
#include "query/replay/schedule.h"
#include "report/registry.h"

const report_option zone_option = {"zone", "NAME", "only inside zones of this name", false};
static const report_option self_option = {"self", NULL, "with --zone, only their self time", false};
static const report_option no_inlines_option = {"no-inlines", NULL,
                                                "count samples in inlined code for the function that holds it", false};

/* A mistyped name must not read as a zone in which nothing ran. */
static bool choose_scope(report_job *job, code_scope *scope)
{
    text zone = job_option(job, &zone_option);
    *scope = (code_scope){.range = job->query.range,
                          .zone = zone.data ? zone : text_of(""),
                          .self_only = job_option(job, &self_option).data != NULL};
    if (!zone.data)
        return !scope->self_only || fail(job->error, "--self goes with --zone");
    job->out->omitted.count[OMISSION_OTHER_NAMES] = 1;
    vec_each (const meta_record, record, &job->catalog->sites.records) {
        if (record->site.kind != SITE_MODULE && site_is_named(&record->site, zone))
            return true;
    }
    return fail(job->error, "no zone is named \"%s\"; `zonetick stats` lists those that ran", zone.data);
}

/* ---- Samples ---- */

static const table_column code_columns[] = {
    {"self_samples", "Self", CELL_COUNT, SUMMED | WITH_BAR},
    {"self_percent", "Self %", CELL_PERCENT, OPTIONAL},
    {"self_ns", "Self time", CELL_DURATION, SUMMED},
    {"total_samples", "Total", CELL_COUNT, WITH_BAR},
    {"total_percent", "Total %", CELL_PERCENT, OPTIONAL},
    {"total_ns", NULL, CELL_DURATION, 0},
    GROUP_COLUMN,
    {"module", "Module", CELL_TEXT, 0},
    SOURCE_COLUMNS,
    PLACE_COLUMN("Hottest line"),
    {"name", "Function", CELL_TEXT, FILTERED},
};

static const table_kind code_table = {"rows", NULL, code_columns, COUNT_OF(code_columns), false};
static const table_kind line_table = {"lines", "By source line", code_columns, COUNT_OF(code_columns), false};
static const table_kind stack_rows = {
    "rows", COLUMNS({"samples", "Samples", CELL_COUNT, SUMMED | WITH_BAR}, {"percent", "Share", CELL_PERCENT, OPTIONAL},
                    {"cpu_ns", "Time", CELL_DURATION, SUMMED}, STACK_COLUMN(FILTERED))};

/* The further table has only the lines that samples fell in. */
static void report_code(report_job *job, const table_kind *kind, sample_profile *p, sample_grouping by)
{
    sampled_list list = {0};
    sampled_code_of(p, by, &list);
    table *t = open_table(job, kind);
    if (by == SAMPLES_BY_LINE)
        column_named(t, "place")->title = "Line";
    if (by == SAMPLES_BY_LINE && (job->query.by == BY_THREAD || job->query.by == BY_PROCESS))
        column_named(t, job->query.by == BY_THREAD ? "thread" : "process")->key = NULL;
    vec_each (const sampled_code, code, &list) {
        spelling unused;
        if (kind == &line_table && code->self_samples == 0)
            break;
        cell module = TEXT_CELL(catalog_site(job->catalog, code->frame.module)->name);
        cell name = by == SAMPLES_BY_MODULE ? module
                    : by >= SAMPLES_BY_FILE ? place_name(job, code->frame.file)
                                            : TEXT_CELL(code->frame.function);
        table_add(t, (cell[]){COUNT_CELL(code->self_samples), share_cell(code->self_samples, p->samples),
                              DURATION_CELL(code->self_ns), COUNT_CELL(code->total_samples),
                              share_cell(code->total_samples, p->samples), DURATION_CELL(code->total_ns),
                              group_of_number(job, code->track, &unused), module, SOURCE_CELLS(&code->frame),
                              PLACE_OF(&code->frame), name});
    }
    table_close(t);
    vec_free(&list);
}

static void choose_code_columns(const report_job *job, table *t)
{
    stats_grouping by = job->query.by;
    keep_column_if(t, "line", by < BY_FILE);
    keep_column_if(t, "place", by < BY_FILE);
    keep_column_if(t, "file", by <= BY_FILE);
    keep_column_if(t, "module", by < BY_FILE || by == BY_MODULE);
    if (by == BY_MODULE)
        column_named(t, "module")->title = NULL;
}

static void report_stacks(report_job *job, sample_profile *p)
{
    stack_listing stacks = {.table = &p->stacks};
    fold_threads(p);
    table *t = open_table(job, &stack_rows);
    t->stacks = &stacks;
    vec_each (const sampled_stack, row, &p->rows) {
        table_add(t, (cell[]){COUNT_CELL(row->samples), share_cell(row->samples, p->samples),
                              DURATION_CELL(row->cpu_ns), STACK_CELL(row->stack)});
    }
    table_close(t);
    end_stack_listing(job->out, &stacks);
}

/* It is worth a note from ten samples' time, and a twentieth of all. */
static void report_unsampled(report_job *job, const unsampled_threads *u, bool sampled)
{
    report *r = job->out;
    report_field(r, "running_ns", NULL, sampled ? DURATION_CELL(u->all_running_ns) : NO_CELL);
    report_field(r, "unsampled_threads", NULL, sampled ? COUNT_CELL(u->threads) : NO_CELL);
    report_field(r, "unsampled_threads_ns", NULL, sampled ? DURATION_CELL(u->running_ns) : NO_CELL);
    uint64_t hz = job->catalog->recording.sample_hz;
    if (hz > 0 && u->running_ns / 10 >= NS_PER_S / hz && u->running_ns >= u->all_running_ns / 20)
        report_note(r,
                    "%s of the %s of running is in %s thread%s with no sample, and so in no row. A thread has none in "
                    "the kernel, or if it runs for less than %s; a higher --sample=HZ sees briefer ones.",
                    format_duration((double)u->running_ns).chars, format_duration((double)u->all_running_ns).chars,
                    format_count(u->threads).chars, plural(u->threads), format_duration(1e9 / (double)hz).chars);
}

static bool run_samples(report_job *job)
{
    code_scope scope;
    if (!choose_scope(job, &scope))
        return false;
    report *r = job->out;
    stats_grouping by = job->query.by;
    sample_profile p;
    samples_query(job->trace, &scope, &p);
    unsampled_threads unsampled = find_unsampled_threads(&p, &scope);
    p.stacks.without_inlines = job_option(job, &no_inlines_option).data != NULL;
    if (by == BY_STACK) {
        report_stacks(job, &p);
    } else if (by == BY_LINE) {
        report_code(job, &code_table, &p, SAMPLES_BY_LINE);
    } else {
        static const sample_grouping groupings[] = {[BY_THREAD] = SAMPLES_BY_THREAD,
                                                    [BY_PROCESS] = SAMPLES_BY_PROCESS,
                                                    [BY_FILE] = SAMPLES_BY_FILE,
                                                    [BY_FOLDER] = SAMPLES_BY_FOLDER,
                                                    [BY_MODULE] = SAMPLES_BY_MODULE};
        report_code(job, &code_table, &p, groupings[by]);
        report_code(job, &line_table, &p, SAMPLES_BY_LINE);
    }
    if (by != BY_STACK)
        report_nameless(r, &p.stacks);
    bool sampled = has_samples(job->trace) || (has_schedule(job->trace) && job->catalog->recording.sample_hz > 0);
    report_field(r, "samples", NULL, sampled ? COUNT_CELL(p.samples) : NO_CELL);
    report_field(r, "cpu_ns", NULL, p.samples > 0 ? DURATION_CELL(p.cpu_ns) : NO_CELL);
    report_field(r, "lost_samples", NULL, sampled ? COUNT_CELL(p.lost) : NO_CELL);
    report_field(r, "cut_stacks", NULL, sampled ? COUNT_CELL(p.cut) : NO_CELL);
    r->omitted.count[OMISSION_LOST_EVENTS] = p.lost;
    r->omitted.count[OMISSION_CUT_STACKS] = p.cut;
    if (sampled && p.samples == 0)
        report_note(r, "No sample was taken in that time, so what ran is not known; %s lost.",
                    format_count(p.lost).chars);
    else if (sampled)
        report_note(r, "%s sample%s, for %s of running outside the kernel; %s lost.", format_count(p.samples).chars,
                    plural(p.samples), format_duration((double)p.cpu_ns).chars, format_count(p.lost).chars);
    else
        report_note(r, NOT_SAMPLED);
    report_unsampled(job, &unsampled, sampled);
    sample_profile_free(&p);
    return true;
}

const report_kind samples_report = {"samples",
                                    "Samples",
                                    KIND_BIT(EVENT_SAMPLE),
                                    BY(THREAD) | BY(STACK) | BY(LINE) | BY(PROCESS) | BY(FILE) | BY(FOLDER) |
                                        BY(MODULE),
                                    .options = {&zone_option, &self_option, &no_inlines_option},
                                    .tables = {&code_table, &line_table},
                                    .by_stack = &stack_rows,
                                    .choose_columns = choose_code_columns,
                                    .run = run_samples};

/* ---- Scheduling ---- */

static const table_kind thread_table = {
    "rows",
    COLUMNS({"name", "Thread", CELL_TRACK, FILTERED}, {"thread_id", "Id", CELL_ID, 0}, {"pid", "Pid", CELL_ID, 0},
            {"wall_ns", "Wall", CELL_DURATION, SUMMED}, {"running_ns", "Running", CELL_DURATION, SUMMED},
            {"preempted_ns", "Preempted", CELL_DURATION, SUMMED}, {"blocked_ns", "Blocked", CELL_DURATION, SUMMED},
            {"unknown_ns", "Unknown", CELL_DURATION, SUMMED}, {"preemptions", "Preemptions", CELL_COUNT, SUMMED},
            {"blocks", "Blocks", CELL_COUNT, SUMMED}, {"migrations", "Migrations", CELL_COUNT, SUMMED},
            {"longest_preempted_ns", NULL, CELL_DURATION, OPTIONAL},
            {"longest_blocked_ns", "Longest block", CELL_DURATION, OPTIONAL})};

static const table_kind core_table = {"cores", "By core",
                                      COLUMNS({"name", "Thread", CELL_TRACK, FILTERED}, {"thread_id", "Id", CELL_ID, 0},
                                              {"core", "Core", CELL_ID, 0},
                                              {"running_ns", "Running", CELL_DURATION, SUMMED | WITH_BAR})};

static bool run_scheduling(report_job *job)
{
    code_scope scope;
    if (!choose_scope(job, &scope))
        return false;
    const catalog *c = job->catalog;
    report *r = job->out;
    schedule_result result;
    schedule_query(job->trace, &scope, &result);
    table *t = open_table(job, &thread_table);
    vec_each (const time_split, s, &result.threads) {
        const track_record *thread = catalog_track(c, s->track);
        table_add(t, (cell[]){track_cell(c, s->track), ID_CELL(thread->system_id),
                              ID_CELL(catalog_process(c, thread->process)->pid),
                              DURATION_CELL(s->running_ns + s->preempted_ns + s->blocked_ns + s->unknown_ns),
                              DURATION_CELL(s->running_ns), DURATION_CELL(s->preempted_ns),
                              DURATION_CELL(s->blocked_ns), DURATION_CELL(s->unknown_ns), COUNT_CELL(s->preemptions),
                              COUNT_CELL(s->blocks), COUNT_CELL(s->migrations),
                              s->longest_preempted_ns ? DURATION_CELL(s->longest_preempted_ns) : NO_CELL,
                              s->longest_blocked_ns ? DURATION_CELL(s->longest_blocked_ns) : NO_CELL});
    }
    table_close(t);

    t = open_table(job, &core_table);
    vec_each (const core_use, use, &result.cores) {
        table_add(t, (cell[]){track_cell(c, use->track), ID_CELL(catalog_track(c, use->track)->system_id),
                              ID_CELL(use->core), DURATION_CELL(use->running_ns)});
    }
    table_close(t);

    report_field(r, "lost_switches", NULL, has_schedule(job->trace) ? COUNT_CELL(result.lost) : NO_CELL);
    r->omitted.count[OMISSION_LOST_EVENTS] = result.lost;
    if (!has_schedule(job->trace))
        report_note(r, NOT_SAMPLED);
    else if (result.lost > 0)
        report_note(r, "%s record%s lost; the time is counted as unknown.", format_count(result.lost).chars,
                    result.lost == 1 ? " of the kernel's was" : "s of the kernel's were");
    else if (result.threads.count == 0)
        report_note(r, "No thread has scheduling records there.");
    schedule_result_free(&result);
    return true;
}

const report_kind scheduling_report = {"scheduling",
                                       "Scheduling",
                                       KIND_BIT(EVENT_SWITCH),
                                       BY(THREAD),
                                       .options = {&zone_option, &self_option},
                                       .tables = {&thread_table, &core_table},
                                       .run = run_scheduling};
