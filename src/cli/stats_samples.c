/* Samples and scheduling. */
#include "cli/stack_listing.h"
#include "cli/stats.h"
#include "query/replay/schedule.h"
#include "query/reports/samples.h"

#define NOT_SAMPLED "This trace was not sampled; `zonetick record --sample` does that."

static bool has_zone_named(const trace *t, text name)
{
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (record->site.kind != SITE_MODULE && text_equal(record->site.name, name))
            return true;
    }
    return false;
}

/* A mistyped name must not read as a zone in which nothing ran. */
bool check_scope(const trace *t, const stats_options *options)
{
    if (!options->zone || has_zone_named(t, text_of(options->zone)))
        return true;
    say("no zone is named \"%s\"; `zonetick stats` lists those that ran", options->zone);
    return false;
}

static code_scope scope_of(const stats_options *options)
{
    return (code_scope){options->request.range, text_of(options->zone), NULL, options->self_only};
}

static cell share_cell(uint64_t part, uint64_t whole)
{
    return whole ? PERCENT_CELL(100 * (double)part / (double)whole) : NO_CELL;
}

/* ---- Samples ---- */

static void keep_matching(sampled_list *list, text name)
{
    uint32_t kept = 0;
    vec_each (const sampled_code, code, list) {
        if (text_contains_any_case(code->frame.function, name))
            list->items[kept++] = *code;
    }
    list->count = kept;
}

/* With a heading it is a further table, which has only what samples fell in. */
static void report_code(report *r, const stats_options *options, sample_profile *p, sample_grouping by,
                        const char *heading)
{
    column layout[] = {{"self_samples", "Self"},
                       {"self_percent", "Self %"},
                       {"self_ns", "Self time"},
                       {"total_samples", "Total"},
                       {"total_percent", "Total %"},
                       {"total_ns", NULL},
                       {0},
                       {0},
                       {0},
                       {"module", "Module"},
                       {"file", NULL},
                       {"line", NULL},
                       {NULL, by == SAMPLES_BY_LINE ? "Line" : "Hottest line"},
                       {"name", "Function"}};
    stats_grouping group = by == SAMPLES_BY_THREAD ? BY_THREAD : BY_NOTHING;
    group_columns(group, &layout[6]);
    const catalog *c = &p->stacks.trace->catalog;
    sampled_list list = {0};
    sampled_code_of(p, by, &list);
    keep_matching(&list, options->request.name);
    while (heading && list.count > 0 && list.items[list.count - 1].self_samples == 0)
        list.count--;
    bytes place = {0};
    bytes thread = {0};
    report_table(r, heading ? "lines" : "rows", heading, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < (heading ? further_rows(r, options, list.count) : main_rows(options, list.count)); i++) {
        const sampled_code *code = &list.items[i];
        cell cells[] = {COUNT_CELL(code->self_samples),
                        share_cell(code->self_samples, p->samples),
                        DURATION_CELL(code->self_ns),
                        COUNT_CELL(code->total_samples),
                        share_cell(code->total_samples, p->samples),
                        DURATION_CELL(code->total_ns),
                        NO_CELL,
                        NO_CELL,
                        NO_CELL,
                        TEXT_CELL(catalog_site(c, code->frame.module)->name),
                        frame_file_cell(&code->frame),
                        frame_line_cell(&code->frame),
                        frame_place_cell(&place, &code->frame),
                        TEXT_CELL(code->frame.function)};
        numbered_group_cells(&thread, c, group, code->track, &cells[6]);
        report_row(r, cells);
    }
    end_table_of(r, list.count);
    ztk_bytes_free(&place);
    ztk_bytes_free(&thread);
    vec_free(&list);
}

static bool has_function(stack_listing *stacks, uint32_t stack, text name)
{
    stack_frames(stacks->table, stack, &stacks->frames);
    vec_each (const stack_frame, frame, &stacks->frames) {
        if (text_contains_any_case(frame->function, name))
            return true;
    }
    return false;
}

static void report_sampled_stacks(report *r, const stats_options *options, sample_profile *p)
{
    column layout[3 + STACK_COLUMNS] = {{"samples", "Samples"}, {"percent", "Share"}, {"cpu_ns", "Time"}};
    stack_columns(true, &layout[3]);
    stack_listing stacks = {.table = &p->stacks};
    fold_threads(p);
    uint32_t matching = 0;
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    vec_each (const sampled_stack, row, &p->rows) {
        if (!has_function(&stacks, row->stack, options->request.name) || matching++ >= options->limit)
            continue;
        cell cells[COUNT_OF(layout)] = {COUNT_CELL(row->samples), share_cell(row->samples, p->samples),
                                        DURATION_CELL(row->cpu_ns)};
        stack_cells(&stacks, row->stack, &cells[3]);
        report_row(r, cells);
    }
    end_table_of(r, matching);
    end_stack_listing(r, &stacks);
}

int report_samples(report *r, trace *t, const stats_options *options, caveats *found)
{
    stats_grouping by = options->request.by;
    code_scope scope = scope_of(options);
    sample_profile p;
    samples_query(t, &scope, &p);
    p.stacks.without_inlines = options->no_inlines;
    if (by == BY_STACK) {
        report_sampled_stacks(r, options, &p);
    } else if (by == BY_LINE) {
        report_code(r, options, &p, SAMPLES_BY_LINE, NULL);
    } else {
        report_code(r, options, &p, by == BY_THREAD ? SAMPLES_BY_THREAD : SAMPLES_BY_FUNCTION, NULL);
        report_code(r, options, &p, SAMPLES_BY_LINE, "By source line");
    }
    if (by != BY_STACK)
        report_nameless(r, &p.stacks);
    bool sampled = has_samples(t) || has_schedule(t);
    report_field(r, "samples", NULL, sampled ? COUNT_CELL(p.samples) : NO_CELL);
    report_field(r, "cpu_ns", NULL, p.samples > 0 ? DURATION_CELL(p.cpu_ns) : NO_CELL);
    report_field(r, "lost_samples", NULL, sampled ? COUNT_CELL(p.lost) : NO_CELL);
    if (sampled && p.samples == 0)
        report_note(r, "No sample fell there, so what ran is not known; %s lost.", spell_count(p.lost).chars);
    else if (sampled)
        report_note(r, "%s sample%s, for %s of running outside the kernel; %s lost.", spell_count(p.samples).chars,
                    plural(p.samples), spell_duration((double)p.cpu_ns).chars, spell_count(p.lost).chars);
    else
        report_note(r, NOT_SAMPLED);
    sample_profile_free(&p);
    *found = caveats_of_range(t, &options->request.range);
    return EXIT_DONE;
}

/* ---- Scheduling ---- */

static void report_threads(report *r, const catalog *c, const stats_options *options, const schedule_result *result)
{
    static const column layout[] = {{"name", "Thread"},
                                    {"thread_id", "Id"},
                                    {"pid", "Pid"},
                                    {"wall_ns", "Wall"},
                                    {"running_ns", "Running"},
                                    {"preempted_ns", "Preempted"},
                                    {"blocked_ns", "Blocked"},
                                    {"unknown_ns", "Unknown"},
                                    {"preemptions", "Preemptions"},
                                    {"blocks", "Blocks"},
                                    {"migrations", "Migrations"},
                                    {"longest_preempted_ns", NULL},
                                    {"longest_blocked_ns", "Longest block"}};
    uint32_t matching = 0;
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    vec_each (const time_split, s, &result->threads) {
        const track_record *thread = catalog_track(c, s->track);
        if (!text_contains_any_case(thread->name, options->request.name) || matching++ >= options->limit)
            continue;
        report_row(r, (cell[]){TEXT_CELL(thread->name), ID_CELL(thread->system_id),
                               ID_CELL(catalog_process(c, thread->process)->pid),
                               DURATION_CELL(s->running_ns + s->preempted_ns + s->blocked_ns + s->unknown_ns),
                               DURATION_CELL(s->running_ns), DURATION_CELL(s->preempted_ns),
                               DURATION_CELL(s->blocked_ns), DURATION_CELL(s->unknown_ns), COUNT_CELL(s->preemptions),
                               COUNT_CELL(s->blocks), COUNT_CELL(s->migrations),
                               s->longest_preempted_ns ? DURATION_CELL(s->longest_preempted_ns) : NO_CELL,
                               s->longest_blocked_ns ? DURATION_CELL(s->longest_blocked_ns) : NO_CELL});
    }
    end_table_of(r, matching);
}

static void report_cores(report *r, const catalog *c, const stats_options *options, const schedule_result *result)
{
    static const column layout[] = {
        {"name", "Thread"}, {"thread_id", "Id"}, {"core", "Core"}, {"running_ns", "Running"}};
    uint32_t matching = 0;
    report_table(r, "cores", "By core", layout, COUNT_OF(layout));
    vec_each (const core_use, use, &result->cores) {
        const track_record *thread = catalog_track(c, use->track);
        if (text_contains_any_case(thread->name, options->request.name) &&
            matching++ < further_rows(r, options, result->cores.count))
            report_row(r, (cell[]){TEXT_CELL(thread->name), ID_CELL(thread->system_id), ID_CELL(use->core),
                                   DURATION_CELL(use->running_ns)});
    }
    end_table_of(r, matching);
}

int report_scheduling(report *r, trace *t, const stats_options *options, caveats *found)
{
    code_scope scope = scope_of(options);
    schedule_result result;
    schedule_query(t, &scope, &result);
    report_threads(r, &t->catalog, options, &result);
    report_cores(r, &t->catalog, options, &result);
    report_field(r, "lost_switches", NULL, has_schedule(t) ? COUNT_CELL(result.lost) : NO_CELL);
    if (!has_schedule(t))
        report_note(r, NOT_SAMPLED);
    else if (result.lost > 0)
        report_note(r, "%s record%s lost; the time is counted as unknown.", spell_count(result.lost).chars,
                    result.lost == 1 ? " of the kernel's was" : "s of the kernel's were");
    else if (result.threads.count == 0)
        report_note(r, "No thread has scheduling records there.");
    schedule_result_free(&result);
    *found = caveats_of_range(t, &options->request.range);
    return EXIT_DONE;
}
