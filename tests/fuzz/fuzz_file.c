/* Any bytes as a trace file, through every query and rewrite. */
#include "fuzz.h"

#include "check/check.h"
#include "convert/export/formats.h"
#include "convert/merge/merge.h"
#include "query/diff/diff.h"
#include "query/explain/explain.h"
#include "query/replay/schedule.h"
#include "query/reports/info.h"
#include "query/reports/locks.h"
#include "query/reports/memory.h"
#include "query/reports/requests.h"
#include "query/reports/samples.h"
#include "query/reports/stacked_zones.h"
#include "query/reports/stats.h"
#include "query/scan/events.h"
#include "query/timeline/timeline.h"
#include "sql/sql.h"
#include "trace/rewrite.h"

#include <unistd.h>

static void read_message(void *t, const event *e, text notes)
{
    (void)notes;
    ztk_utf8_valid(message_text(t, e));
}

static void ask_of_stacks(trace *t, const code_scope *scope)
{
    sample_profile profile;
    sampled_list code = {0};
    path_tree tree;
    stacked_zone_list zones = {0};
    schedule_result schedule;
    samples_query(t, scope, &profile);
    sampled_code_of(&profile, SAMPLES_BY_THREAD, &code);
    fold_threads(&profile);
    sample_tree_of(&profile, false, &tree);
    stacked_zones_query(&profile.stacks, &(stats_request){.range = scope->range, .name = text_of("")}, &zones);
    schedule_query(t, scope, &schedule);
    schedule_result_free(&schedule);
    vec_free(&zones);
    vec_free(&tree.nodes);
    vec_free(&code);
    sample_profile_free(&profile);
}

static void explain_check_and_compare(trace *t, selection range)
{
    error e;
    rule_set rules = {.range = WHOLE_RUN};
    bytes words = {0};
    const record_list *sites = &t->catalog.sites;
    for (uint32_t i = 0; i < sites->records.count; i += 1 + sites->records.count / 16) {
        const site_record *site = &sites->records.items[(i + t->file.size) % sites->records.count].site;
        explanation x;
        if (explain_query(t, &(explain_request){site->name, timed_kind_of(site), range, i % 2, 2}, &x, &e))
            explain_verdict(&words, t, &x);
        explanation_free(&x);
        words.size = 0;
        bytes_add(&words, site->name);
        for (rule_kind kind = 0; kind < RULE_BUDGET; kind++)
            rule_add(&rules, kind, bytes_text(&words), false, &e);
        static const char *const budgets[] = {":p90<1ms", ":max<1ms", ":outermost<1ms", ":cpu<1ms", ":max<1"};
        bytes_add(&words, text_of(budgets[i % COUNT_OF(budgets)]));
        rule_add(&rules, RULE_BUDGET, bytes_text(&words), false, &e);
    }
    check_result result = {0};
    check_trace(t, "input", &rules, &result);
    check_result_free(&result);
    rule_set_free(&rules);
    ztk_bytes_free(&words);
    diff *d = diff_open((diff_figure)(t->file.size % DIFF_FIGURES));
    diff_choice_of(d)->accepted = ~(omission_set)0;
    diff_rules_of(d)->above_percent = 10;
    bool added = true;
    for (int run = 0; run < 4; run++)
        added &= diff_add_run(d, (diff_side)(run / 2), t, "input", &e);
    if (added)
        diff_compare(d);
    diff_close(d);
}

static void ask_everything(trace *t, selection range)
{
    static const stats_request requests[] = {
        {.of = OF_ZONES}, {.by = BY_THREAD, .exact = true},           {.by = BY_TEXT},
        {.of = OF_SPANS}, {.by = BY_VALUE, .value_key = {"size", 4}}, {.of = OF_PLOTS, .exact = true}};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        stats_request request = requests[i];
        request.range = range;
        stats_result result;
        stats_query(t, &request, &result);
        stats_result_free(&result);
    }
    locks_result locks;
    locks_query(t, &(stats_request){.of = OF_LOCKS, .range = range}, &locks);
    locks_result_free(&locks);
    memory_result memory;
    memory_query(t, &(stats_request){.of = OF_MEMORY, .range = range}, &memory);
    memory_result_free(&memory);
    requests_result linked;
    requests_query(t, &(stats_request){.of = OF_REQUESTS, .range = range}, &linked);
    requests_result_free(&linked);
    ask_of_stacks(t, &(code_scope){.range = range});
    ask_of_stacks(t, &(code_scope){.range = range, .zone = catalog_site(&t->catalog, 1)->name});
    span_list spans = {0};
    timeline_spans(t, &range, (t->end_ns - t->from_ns) / 4, &spans);
    vec_free(&spans);
    int fd = file_in_memory(text_of(""));
    const export_format *format = &export_formats[t->file.size / 2 % export_format_count];
    if (format->write && !format->writes_file)
        format->write(&(export_job){t, &range, &WHOLE_RUN, "input", .fd = fd});
    trace_writer *w = trace_writer_open(fd, USUAL_INDEX_SHAPE);
    trace_trim(t, range.from_ns, range.to_ns, w);
    merge_input twice[] = {{.trace = t, .name = "a"}, {.trace = t, .name = "b"}};
    if (place_inputs(twice, 2, &(error){{0}}))
        trace_merge(twice, 2, w);
    trace_writer_free(w);
    close(fd);
    range.kinds = MESSAGE_KINDS;
    each_event_in_order(t, &range, read_message, t);
}

static void ignore_columns(void *context, const char *const *names, size_t count)
{
    (void)context, (void)names, (void)count;
}

static bool take_some_rows(void *taken, const sql_value *values, size_t count)
{
    (void)values, (void)count;
    return ++*(size_t *)taken < 1000;
}

static void ask_in_sql(trace *t, size_t which)
{
    static const char *const queries[] = {
        "SELECT * FROM zones p CROSS JOIN zones c ON c.parent_id = p.id",
        "SELECT * FROM messages m JOIN zones z ON z.id = m.zone_id",
        "SELECT * FROM frames, plots WHERE time_ns < end_ns AND plots.name LIKE '%a%'",
        "SELECT * FROM spans, locks, allocations",
        "SELECT * FROM samples, schedule",
        "SELECT * FROM sites, threads, processes LEFT JOIN counters",
        "SELECT * FROM gpu_zones",
        "SELECT * FROM stats_zones, stats_frames, stats_plots, stats_spans, stats_gpu",
        "SELECT * FROM omissions, stats_counters, stats_tracepoints, stats_samples, stats_scheduling",
        "SELECT * FROM stats_locks, stats_memory, stats_requests",
        "SELECT * FROM stats_critical_path, stats_waits, waits",
    };
    error e;
    sql_query(t, text_of(queries[which % COUNT_OF(queries)]),
              &(sql_listener){ignore_columns, take_some_rows, NULL, &(size_t){0}, NULL}, &e);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bytes contents = with_sound_checksums(data, size);
    error e;
    trace *t = trace_open_descriptor(file_in_memory(bytes_text(&contents)), "input", &e);
    if (t) {
        selection range = EVERYTHING;
        if (size % 2)
            range = (selection){t->from_ns / 2 + t->end_ns / 2, t->end_ns, KINDS_ALL_EVENTS, NULL, false};
        ask_everything(t, range);
        explain_check_and_compare(t, range);
        ask_in_sql(t, size);
        trace_info info;
        info_query(t, &info);
        info_free(&info);
    }
    trace_close(t);
    ztk_bytes_free(&contents);
    return 0;
}
