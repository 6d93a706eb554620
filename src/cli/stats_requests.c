#include "cli/stats.h"

#include "base/units.h"
#include "query/reports/requests.h"

static void report_slowest(report *r, const trace *t, const stats_options *options, const requests_result *result)
{
    static const column layout[] = {
        {"id", "Request"},       {"first_phase", "First phase"}, {"begin_ns", "Begins"},
        {"phases", "Phases"},    {"latency_ns", "End to end"},   {"between_ns", "Between phases"},
        {"finished", "Finished"}};
    report_table(r, "slowest", "The slowest; --request ID prints one phase by phase", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < further_rows(r, options, result->requests.count); i++) {
        const request *each = &result->requests.items[i];
        report_row(r, (cell[]){TEXT_CELL(ztk_intern_key(&result->ids, each->id)),
                               TEXT_CELL(catalog_site(&t->catalog, each->phases->site)->name),
                               TIME_CELL(relative_time(t, each->phases->begin_ns)), COUNT_CELL(each->phase_count),
                               DURATION_CELL(each->latency_ns), DURATION_CELL(each->between_ns),
                               FLAG_CELL(request_is_finished(each))});
    }
    end_table_of(r, result->requests.count);
}

static void report_phases(report *r, const trace *t, const request *one)
{
    static const column layout[] = {{"name", "Phase"},       {"pid", "Pid"},           {"thread", "Thread"},
                                    {"begin_ns", "Begins"},  {"gap_ns", "Gap before"}, {"duration_ns", "Duration"},
                                    {"finished", "Finished"}};
    const catalog *c = &t->catalog;
    report_table(r, "rows", NULL, layout, COUNT_OF(layout));
    for (const phase *p = one ? one->phases : NULL; one && p < one->phases + one->phase_count; p++) {
        const track_record *thread = catalog_track(c, p->track);
        report_row(r, (cell[]){TEXT_CELL(catalog_site(c, p->site)->name),
                               ID_CELL(catalog_process(c, thread->process)->pid), TEXT_CELL(thread->name),
                               TIME_CELL(relative_time(t, p->begin_ns)), DURATION_CELL(p->gap_ns),
                               DURATION_CELL(p->end_ns - p->begin_ns), FLAG_CELL(p->finished)});
    }
    report_table_end(r);
    report_field(r, "latency_ns", NULL, one ? DURATION_CELL(one->latency_ns) : NO_CELL);
    report_field(r, "between_ns", NULL, one ? DURATION_CELL(one->between_ns) : NO_CELL);
    if (one)
        report_note(r, "%s end to end, of which %s between phases.", spell_duration((double)one->latency_ns).chars,
                    spell_duration((double)one->between_ns).chars);
}

static int report_one(report *r, const trace *t, const char *id, const requests_result *result)
{
    const request *one = NULL;
    uint32_t number = ztk_intern_find(&result->ids, text_of(id));
    vec_each (const request, each, &result->requests)
        one = each->id == number ? each : one;
    report_phases(r, t, one);
    if (!one)
        say("no request here has the id \"%s\"", id);
    return one ? EXIT_DONE : EXIT_USAGE;
}

int report_requests(report *r, trace *t, const stats_options *options, caveats *found)
{
    requests_result result;
    requests_query(t, &options->request, &result);
    int status = EXIT_DONE;
    if (options->request_id) {
        status = report_one(r, t, options->request_id, &result);
    } else {
        report_timing_rows(r, &(stats_options){.request = options->request, .limit = UINT64_MAX}, result.rows.items,
                           result.rows.count);
        report_slowest(r, t, options, &result);
        report_field(r, "unfinished_requests", NULL, COUNT_CELL(result.unfinished));
        if (result.unfinished > 0)
            report_note(r, "%s request%s with an unfinished phase left out of the statistics.",
                        spell_count(result.unfinished).chars, plural(result.unfinished));
    }
    requests_result_free(&result);
    *found = caveats_of_range(t, &options->request.range);
    return status;
}
