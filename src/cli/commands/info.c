#include "query/reports/info.h"

#include "base/units.h"
#include "cli/info_gpu.h"
#include "cli/reading.h"
#include "platform/clock.h"
#include "query/scan/events.h"
#include "report/absences.h"
#include "table/table.h"
#include "trace/labels.h"
#include "trace/unrecorded.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

/* Of processes and of problems, as text. JSON has them all. */
enum { ROWS_SHOWN = 40 };

typedef struct {
    const char *key, *label;
    cell value;
} fact;

static cell measured_ns(uint64_t ps)
{
    return ps ? FINE_DURATION_CELL((double)ps / 1000) : NO_CELL;
}

static const char *clock_name(uint64_t clock)
{
    return clock == CLOCK_KIND_COUNTER ? "counter" : clock == CLOCK_KIND_MONOTONIC ? "monotonic" : "unknown";
}

static cell clock_cell(const catalog *c, bool for_people)
{
    if (c->processes.records.count == 0)
        return NO_CELL;
    /* A process that was only sampled read no clock. */
    uint64_t clock = CLOCK_KIND_FOREIGN;
    vec_each (const meta_record, record, &c->processes.records) {
        if (clock == CLOCK_KIND_FOREIGN)
            clock = record->process.clock;
        else if (record->process.clock != clock && record->process.clock != CLOCK_KIND_FOREIGN)
            return WORD_CELL("mixed");
    }
    if (!for_people || clock > CLOCK_KIND_COUNTER)
        return WORD_CELL(clock_name(clock));
    return WORD_CELL(clock == CLOCK_KIND_COUNTER ? "the processor's cycle counter"
                                                 : "monotonic: no trusted cycle counter was used, so zones cost more");
}

static cell started_cell(const catalog *c, spelling *space)
{
    time_t seconds = (time_t)(c->recording.start_wall_ns / NS_PER_S);
    struct tm parts;
    /* An imported file that does not say when it began is placed by its own times, soon after 1970. */
    enum { YEAR_2000 = 946684800 };
    bool imported = catalog_process(c, 1)->clock == CLOCK_KIND_FOREIGN;
    if (!c->has_recording || (imported && seconds < YEAR_2000) || !gmtime_r(&seconds, &parts))
        return NO_CELL;
    return TEXT_CELL(((text){space->chars, strftime(space->chars, sizeof space->chars, "%Y-%m-%dT%H:%M:%SZ", &parts)}));
}

static void report_facts(report *r, const trace *t, const trace_info *info)
{
    const catalog *c = &t->catalog;
    spelling started;
    text processor = catalog_processor(c);
    bool sampled = (t->kinds & (KIND_BIT(EVENT_SAMPLE) | KIND_BIT(EVENT_SWITCH))) != 0;
    const fact facts[] = {
        {"complete", "Complete", FLAG_CELL(info->complete)},
        {"note", c->recording.note.size ? "Note" : NULL,
         c->recording.note.size ? TEXT_CELL(c->recording.note) : NO_CELL},
        {"started", "Started", started_cell(c, &started)},
        {"from_ns", t->from_ns != t->start_ns ? "From" : NULL, TIME_CELL(relative_time(t, t->from_ns))},
        {"duration_ns", "Duration", DURATION_CELL(t->end_ns - t->from_ns)},
        {"processes", "Processes", COUNT_CELL(info->processes)},
        {"threads", "Threads", COUNT_CELL(info->threads)},
        {"fibers", info->fibers ? "Fibers" : NULL, COUNT_CELL(info->fibers)},
        {"zones", "Zones", COUNT_CELL(info->zones)},
        {"unfinished_zones", "Unfinished zones", COUNT_CELL(info->caveats.unfinished_zones)},
        {"flagged_zones", info->caveats.flagged_zones ? "Flagged zones" : NULL,
         COUNT_CELL(info->caveats.flagged_zones)},
        {"gpu_zones", info->gpu_zones ? "GPU zones" : NULL, COUNT_CELL(info->gpu_zones)},
        {"spans", "Spans", COUNT_CELL(info->spans)},
        {"frames", "Frames", COUNT_CELL(info->frames)},
        {"messages", "Messages", COUNT_CELL(info->messages)},
        {"plot_points", "Plot points", COUNT_CELL(info->plot_points)},
        {"lock_acquisitions", "Locks taken", COUNT_CELL(info->lock_acquisitions)},
        {"allocations", "Allocations", COUNT_CELL(info->allocations)},
        {"samples", sampled ? "Samples" : NULL, sampled ? COUNT_CELL(info->samples) : NO_CELL},
        {"lost_events", "Lost events", COUNT_CELL(info->caveats.lost_events)},
        {"stalls", info->stalls ? "Stalls" : NULL, COUNT_CELL(info->stalls)},
        {"stall_ns", info->stalls ? "Time stalled" : NULL, DURATION_CELL(info->caveats.stall_ns)},
        {"clock", "Clock", clock_cell(c, r->format == REPORT_TEXT)},
        {"processor", processor.size ? "Processor" : NULL, text_if_any(processor)},
        {"sample_hz", NULL, c->recording.sample_hz ? COUNT_CELL(c->recording.sample_hz) : NO_CELL},
        {"timer_resolution_ns", "Timer resolution", measured_ns(info->resolution_ps)},
        {"zone_cost_ns", "Cost of a zone", measured_ns(info->zone_cost_ps)},
        {"file_bytes", "File size", SIZE_CELL(t->file.size)},
        {"indexed", "Indexed", FLAG_CELL((t->file.preamble.flags & PREAMBLE_INDEXED) != 0)},
        {"format_version", "Format version", t->file.preamble.version ? ID_CELL(t->file.preamble.version) : NO_CELL},
    };
    if (r->format != REPORT_CSV) {
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            report_field(r, facts[i].key, facts[i].label, facts[i].value);
        return;
    }
    static const column layout[] = {{"field", NULL}, {"value", NULL}};
    report_table(r, "facts", NULL, layout, COUNT_OF(layout));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        report_row(r, (cell[]){WORD_CELL(facts[i].key), facts[i].value});
    report_row(r, (cell[]){WORD_CELL("problems"), COUNT_CELL(info->problems.count)});
    report_table_end(r);
}

static uint32_t rows_to_show(const report *r, uint32_t count)
{
    return r->format == REPORT_TEXT && count > ROWS_SHOWN ? ROWS_SHOWN : count;
}

static void end_shortened_table(report *r, uint32_t count)
{
    report_table_end(r);
    if (rows_to_show(r, count) < count)
        report_note(r, "And %s more, which --json lists.", format_count(count - ROWS_SHOWN).chars);
}

static void report_process(report *r, const process_record *p)
{
    static const char *const endings[][2] = {
        [ENDING_UNKNOWN] = {"unknown", "not seen"},
        [ENDING_RUNNING] = {"running", "still running"},
        [ENDING_EXITED] = {"exited", "exit status "},
        [ENDING_SIGNALLED] = {"killed", "killed by "},
        [ENDING_EXEC] = {"exec", "called exec"},
        [ENDING_GONE] = {"unknown", "ended, with a status that is not known"},
    };
    const char *const *ending = endings[p->ending < COUNT_OF(endings) ? p->ending : ENDING_UNKNOWN];
    bool exited = p->ending == ENDING_EXITED;
    bool killed = p->ending == ENDING_SIGNALLED;
    spelling status = killed ? format_signal(p->status) : format_count(p->status);
    const char *unrecorded = p->unrecorded ? unrecorded_reason(p->unrecorded) : NULL;
    char told[200];
    if (unrecorded)
        snprintf(told, sizeof told, "not recorded: %s", unrecorded);
    else
        snprintf(told, sizeof told, "%s%s", ending[1], exited || killed ? status.chars : "");
    report_row(r, (cell[]){ID_CELL(p->pid), ID_CELL(p->parent_pid), TEXT_CELL(p->name), TEXT_CELL(p->host),
                           WORD_CELL(clock_name(p->clock)), WORD_CELL(ending[0]), exited ? ID_CELL(p->status) : NO_CELL,
                           killed ? WORD_CELL(status.chars) : NO_CELL, unrecorded ? WORD_CELL(unrecorded) : NO_CELL,
                           text_if_any(p->processor), text_if_any(p->build), WORD_CELL(told)});
}

static void report_processes(report *r, const catalog *c)
{
    static const column layout[] = {{"pid", "Pid"},        {"parent_pid", "Parent"}, {"name", "Name"},
                                    {"host", "Host"},      {"clock", NULL},          {"ending", NULL},
                                    {"exit_status", NULL}, {"signal", NULL},         {"unrecorded", NULL},
                                    {"processor", NULL},   {"build_id", "Build id"}, {NULL, "End"}};
    report_table(r, "process_list", "Processes", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < rows_to_show(r, c->processes.records.count); i++)
        report_process(r, &c->processes.records.items[i].process);
    end_shortened_table(r, c->processes.records.count);
}

static void report_labels(report *r, text labels)
{
    if (r->format == REPORT_JSON) {
        json_labels(&r->json, labels);
        return;
    }
    static const column layout[] = {{"key", "Key"}, {"value", "Value"}};
    report_table(r, "labels", "Labels", layout, COUNT_OF(layout));
    scanner in = scanner_of(labels);
    for (trace_label label; next_label(&in, &label);)
        report_row(r, (cell[]){TEXT_CELL(label.key), TEXT_CELL(label.value)});
    report_table_end(r);
}

static void report_application(report *r, const catalog *c)
{
    static const column layout[] = {{"pid", "Pid"}, {"text", "Text"}};
    report_table(r, "app_info", "The application says", layout, COUNT_OF(layout));
    vec_each (const meta_record, record, &c->processes.records) {
        for (const char *line = record->process.info.data, *end = line + record->process.info.size; line < end;) {
            const char *feed = memchr(line, '\n', (size_t)(end - line));
            report_row(r, (cell[]){ID_CELL(record->process.pid),
                                   TEXT_CELL(((text){line, (size_t)((feed ? feed : end) - line)}))});
            line = feed ? feed + 1 : end;
        }
    }
    report_table_end(r);
}

static void report_threads(report *r, const catalog *c, const trace_info *info)
{
    uint32_t count = (uint32_t)info->threads;
    static const column layout[] = {{"pid", "Pid"}, {"id", "Id"}, {"name", "Name"}};
    report_table(r, "thread_list", "Threads", layout, COUNT_OF(layout));
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        if (counts_as_thread(info, record) && r->rows < rows_to_show(r, count))
            report_row(r, (cell[]){ID_CELL(catalog_process(c, track->process)->pid), ID_CELL(track->system_id),
                                   TEXT_CELL(track->name)});
    }
    end_shortened_table(r, count);
}

static const table_kind crash_table = {"crashes", "Crashes", .whole = true,
                                       COLUMNS({"time_ns", "Time", CELL_TIME, 0}, {"pid", "Pid", CELL_ID, 0},
                                               {"thread", "Thread", CELL_TRACK, 0}, {"thread_id", "Id", CELL_ID, 0},
                                               {"signal", "Signal", CELL_TEXT, 0},
                                               {"address", "Address", CELL_TEXT, OPTIONAL}, STACK_COLUMN(0))};

static void list_crash(void *context, const event *e, text unused)
{
    (void)unused;
    table *t = context;
    stack_table *stacks = t->stacks->table;
    const track_record *thread = catalog_track(t->catalog, e->track);
    stacked_payload crash = split_stacked(EVENT_CRASH, e->payload);
    spelling signal = format_signal(crash.first);
    spelling address;
    snprintf(address.chars, sizeof address.chars, "0x%" PRIx64, crash.second);
    table_add(t, (cell[]){TIME_CELL(relative_time(stacks->trace, e->time_ns)),
                          ID_CELL(catalog_process(t->catalog, thread->process)->pid), track_cell(t->catalog, e->track),
                          ID_CELL(thread->system_id), WORD_CELL(signal.chars),
                          crash.first == SIGABRT ? NO_CELL : WORD_CELL(address.chars),
                          STACK_CELL(stack_number(stacks, crash.stack))});
}

static void report_crashes(report *r, trace *from)
{
    stack_table stacks = {.trace = from};
    stack_listing listing = {.table = &stacks};
    table *t = table_open(r, &from->catalog, &crash_table, (table_view){0});
    t->stacks = &listing;
    each_event_in_order(from, &(selection){0, UINT64_MAX, KIND_BIT(EVENT_CRASH), NULL, false}, list_crash, t);
    table_close(t);
    end_stack_listing(r, &listing);
    stack_table_free(&stacks);
}

static void report_losses(report *r, const trace_info *info)
{
    static const column layout[] = {{"cause", "Cause"}, {"count", "Count"}};
    report_table(r, "losses", "Lost events", layout, COUNT_OF(layout));
    for (size_t cause = 0; cause < LOSS_CAUSES_IN_TRACES; cause++) {
        if (info->lost_by_cause[cause] > 0)
            report_row(r, (cell[]){WORD_CELL(loss_cause_names[cause]), COUNT_CELL(info->lost_by_cause[cause])});
    }
    if (info->lost_in_import > 0)
        report_row(r, (cell[]){WORD_CELL("imported"), COUNT_CELL(info->lost_in_import)});
    report_table_end(r);
}

static void report_problems(report *r, const trace_info *info)
{
    static const column layout[] = {{"kind", "Kind"}, {"count", "Count"}, {"name", "Name"}, {"file", NULL},
                                    {"line", NULL},   {NULL, "Where"},    {"hint", "Hint"}};
    static const site_record nowhere;
    bytes place = {0};
    report_table(r, "problems", "Problems", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < rows_to_show(r, info->problems.count); i++) {
        const problem *p = &info->problems.items[i];
        const site_record *site = p->culprit;
        place.size = 0;
        if (site && site->file.size > 0)
            bytes_printf(&place, "%s:%" PRIu64, site->file.data, site->line);
        report_row(r,
                   (cell[]){TEXT_CELL(p->kind), COUNT_CELL(p->count),
                            site ? TEXT_CELL(qualified_name(site)) : ABSENT_CELL(""),
                            SOURCE_CELLS(site ? site : &nowhere), TEXT_CELL(bytes_text(&place)), WORD_CELL(p->hint)});
    }
    end_shortened_table(r, info->problems.count);
    if (info->problems.count == 0 && r->format == REPORT_TEXT)
        report_note(r, "No problems found.");
    ztk_bytes_free(&place);
}

static int print(const arguments *given, reading *in, void *unused)
{
    (void)given;
    (void)unused;
    trace_info info;
    info_query(in->trace, &info);
    report r;
    report_begin(&r, in->format);
    report_facts(&r, in->trace, &info);
    report_labels(&r, in->trace->catalog.recording.labels);
    report_application(&r, &in->trace->catalog);
    report_processes(&r, &in->trace->catalog);
    report_threads(&r, &in->trace->catalog, &info);
    if (in->trace->kinds & KIND_BIT(EVENT_CRASH))
        report_crashes(&r, in->trace);
    report_gpu(&r, &in->trace->catalog);
    report_absences(&r, in->trace, UINT64_MAX, (table_view){0});
    report_losses(&r, &info);
    report_problems(&r, &info);
    /* For people, the facts and the problems have said it all. */
    omissions omitted = omissions_of(in->trace, &EVERYTHING, &info.caveats);
    if (in->format == REPORT_JSON)
        json_omissions(&r.json, &omitted);
    report_end(&r);
    info_free(&info);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    return with_reading(given, print, NULL);
}

const command info_command = {
    .name = "info",
    .operands = "FILE [OPTIONS]",
    .summary = "check a trace, and say what it holds and what went wrong",
    .description =
        "Checks every block of a trace. Tells what it holds, how its processes ended, what was lost, how fine\n"
        "its clock was, and which mistakes the instrumentation made, with their source lines.",
    .example = "zonetick info t.ztk",
    .options = (const option[]){FORMAT_OPTIONS, {0}},
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
