#include "cli/reading.h"
#include "cli/stack_listing.h"
#include "query/scan/events.h"

enum { MESSAGE_COLUMNS = 11 };

typedef struct {
    const trace *trace;
    text wanted;
    report report;
    stack_listing stacks;
} listing;

static void list_message(void *context, const event *e, text unused)
{
    (void)unused;
    listing *l = context;
    const catalog *c = &l->trace->catalog;
    uint32_t stack = stack_of_event(l->stacks.table, e);
    if (!(MESSAGE_KINDS & KIND_BIT(e->kind)))
        return;
    text message = message_text(l->trace, e);
    if (!text_contains_any_case(message, l->wanted))
        return;
    const track_record *thread = catalog_track(c, e->track);
    const site_record *site = catalog_site(c, e->site);
    spelling color;
    text zone = e->depth ? catalog_site(c, e->parent)->name : text_of("");
    cell cells[MESSAGE_COLUMNS + STACK_COLUMNS] = {TIME_CELL(relative_time(l->trace, e->time_ns)),
                                                   ID_CELL(catalog_process(c, thread->process)->pid),
                                                   TEXT_CELL(thread->name),
                                                   ID_CELL(thread->system_id),
                                                   e->depth ? TEXT_CELL(zone) : NO_CELL,
                                                   TEXT_CELL(zone),
                                                   WORD_CELL(severity_name(site)),
                                                   color_cell(&color, site),
                                                   TEXT_CELL(message),
                                                   TEXT_CELL(site->file),
                                                   ID_CELL(site->line)};
    stack_cells(&l->stacks, stack, &cells[MESSAGE_COLUMNS]);
    report_row(&l->report, cells);
}

static int print(const arguments *given, reading *in, void *unused)
{
    (void)unused;
    column layout[MESSAGE_COLUMNS + STACK_COLUMNS] = {{"time_ns", "Time"},      {"pid", NULL},   {"thread", "Thread"},
                                                      {"thread_id", NULL},      {"zone", NULL},  {NULL, "Zone"},
                                                      {"severity", "Severity"}, {"color", NULL}, {"text", "Message"},
                                                      {"file", NULL},           {"line", NULL}};
    bool has_stacks = (in->trace->kinds & KIND_BIT(EVENT_STACK)) != 0;
    stack_columns(has_stacks, &layout[MESSAGE_COLUMNS]);
    stack_table table = {.trace = in->trace};
    listing l = {.trace = in->trace, .stacks.table = &table, .wanted = text_of(option_value(given, "text"))};
    selection wanted = in->range;
    wanted.kinds = MESSAGE_KINDS | (has_stacks ? STACK_CARRYING_KINDS : 0);
    report_begin(&l.report, in->format);
    report_table(&l.report, "rows", NULL, layout, COUNT_OF(layout));
    each_event_in_order(in->trace, &wanted, list_message, &l);
    report_table_end(&l.report);
    if (l.report.rows == 0)
        report_note(&l.report, "No messages here.");
    end_stack_listing(&l.report, &l.stacks);
    stack_table_free(&table);
    report_caveats(&l.report, in, caveats_of_range(in->trace, &in->range));
    report_end(&l.report);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    return with_reading(given, print, NULL);
}

const command messages_command = {
    .name = "messages",
    .operands = "FILE [OPTIONS]",
    .summary = "list the program's messages",
    .description = "Lists the messages of all threads in order of time, each with the zone that it came in.",
    .example = "zonetick messages t.ztk --thread loader --text error",
    .options =
        (const option[]){
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"text", 0, "TEXT", "only messages that contain this, in any case"},
            FORMAT_OPTIONS,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
