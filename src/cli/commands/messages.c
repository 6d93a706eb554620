#include "cli/reading.h"
#include "query/scan/events.h"
#include "table/table.h"

static const table_kind message_table = {
    "rows", .whole = true,
    COLUMNS({"time_ns", "Time", CELL_TIME, 0}, {"pid", NULL, CELL_ID, 0}, {"thread", "Thread", CELL_TRACK, 0},
            {"thread_id", NULL, CELL_ID, 0}, {"zone", "Zone", CELL_SITE, OPTIONAL},
            {"severity", "Severity", CELL_TEXT, 0}, {"color", NULL, CELL_TEXT, OPTIONAL},
            {"text", "Message", CELL_TEXT, FILTERED}, SOURCE_COLUMNS, STACK_COLUMN(0))};

static void list_message(void *context, const event *e, text unused)
{
    (void)unused;
    table *t = context;
    const trace *from = t->stacks->table->trace;
    const catalog *c = &from->catalog;
    uint32_t stack = stack_of_event(t->stacks->table, e);
    if (!(MESSAGE_KINDS & KIND_BIT(e->kind)))
        return;
    const track_record *thread = catalog_track(c, e->track);
    const site_record *site = catalog_site(c, e->site);
    spelling color;
    table_add(t, (cell[]){TIME_CELL(relative_time(from, e->time_ns)), ID_CELL(catalog_process(c, thread->process)->pid),
                          track_cell(c, e->track), ID_CELL(thread->system_id),
                          e->depth ? site_cell(c, e->parent) : ABSENT_CELL(""), WORD_CELL(severity_name(site)),
                          color_cell(&color, site), TEXT_CELL(message_text(from, e)), SOURCE_CELLS(site),
                          STACK_CELL(stack)});
}

static int print(const arguments *given, reading *in, void *unused)
{
    (void)unused;
    report r;
    report_begin(&r, in->format);
    stack_table stacks = {.trace = in->trace};
    stack_listing listing = {.table = &stacks};
    text filter = text_of(option_value(given, "text"));
    table *t = table_open(&r, &in->trace->catalog, &message_table, (table_view){.filter = filter});
    t->stacks = &listing;
    selection wanted = in->range;
    wanted.kinds = MESSAGE_KINDS;
    if (in->trace->kinds & KIND_BIT(EVENT_STACK))
        wanted.kinds |= STACK_CARRYING_KINDS;
    else
        column_named(t, "stack")->key = NULL;
    each_event_in_order(in->trace, &wanted, list_message, t);
    if (table_close(t) == 0)
        report_note(&r, "No messages here.");
    end_stack_listing(&r, &listing);
    stack_table_free(&stacks);
    r.omitted.count[OMISSION_OTHER_NAMES] = filter.size > 0;
    report_omissions(&r, in->trace, &in->range, NULL);
    report_end(&r);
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
