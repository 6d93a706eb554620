#include "cli/stack_listing.h"

#include "cli/reading.h"
#include "query/scan/events.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum { BRIEF_FRAMES = 3, BRIEF_NAME_BYTES = 40, NOTES_SHOWN = 8 };

void stack_columns(bool shown, column out[STACK_COLUMNS])
{
    static const column layout[STACK_COLUMNS] = {{"stack_id", "Stack"}, {"stack", NULL}, {NULL, "Innermost calls"}};
    for (size_t i = 0; i < STACK_COLUMNS; i++)
        out[i] = shown ? layout[i] : (column){0};
}

static void add_briefly(bytes *out, text name)
{
    size_t size = (size_t)min_u64(name.size, BRIEF_NAME_BYTES);
    while (size > 0 && size < name.size && (name.data[size] & 0xC0) == 0x80)
        size--;
    bytes_add(out, (text){name.data, size});
    bytes_add(out, text_of(size < name.size ? "..." : ""));
}

void stack_cells(stack_listing *l, uint32_t stack, cell out[STACK_COLUMNS])
{
    if (stack != 0 && map_get(&l->numbers, stack) == 0) {
        *vec_add(&l->listed) = stack;
        map_set(&l->numbers, stack, l->listed.count);
    }
    l->whole.size = l->brief.size = 0;
    stack_frames(l->table, stack, &l->frames);
    for (uint32_t i = 0; i < l->frames.count; i++) {
        bytes_add(&l->whole, text_of(i > 0 ? " <- " : ""));
        bytes_add(&l->whole, l->frames.items[i].function);
        if (i < BRIEF_FRAMES) {
            bytes_add(&l->brief, text_of(i > 0 ? " <- " : ""));
            add_briefly(&l->brief, l->frames.items[i].function);
        }
    }
    out[0] = stack ? ID_CELL(map_get(&l->numbers, stack)) : NO_CELL;
    out[1] = stack ? TEXT_CELL(bytes_text(&l->whole)) : NO_CELL;
    out[2] = TEXT_CELL(bytes_text(&l->brief));
}

cell frame_place_cell(bytes *space, const stack_frame *frame)
{
    return place_cell(space, &(site_record){.line = frame->line, .file = frame->file}, false);
}

static void report_frames(report *r, stack_listing *l)
{
    static const column layout[] = {{"stack_id", "Stack"}, {"depth", NULL},    {NULL, "Module"}, {NULL, "Where"},
                                    {NULL, "Function"},    {"function", NULL}, {"file", NULL},   {"line", NULL},
                                    {"inlined", NULL},     {"module", NULL},   {"offset", NULL}};
    bytes place = {0};
    report_table(r, "stack_frames", "Call stacks, innermost first", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < l->listed.count; i++) {
        stack_frames(l->table, l->listed.items[i], &l->frames);
        for (uint32_t depth = 0; depth < l->frames.count; depth++) {
            const stack_frame *frame = &l->frames.items[depth];
            const site_record *module = catalog_site(&l->table->trace->catalog, frame->module);
            l->whole.size = 0;
            bytes_add(&l->whole, frame->function);
            bytes_add(&l->whole, text_of(frame->inlined ? " (inlined)" : ""));
            report_row(r, (cell[]){depth == 0 || r->format != REPORT_TEXT ? ID_CELL(i + 1) : WORD_CELL(""),
                                   ID_CELL(depth), TEXT_CELL(module->name), frame_place_cell(&place, frame),
                                   TEXT_CELL(bytes_text(&l->whole)), TEXT_CELL(frame->function), frame_file_cell(frame),
                                   frame_line_cell(frame), FLAG_CELL(frame->inlined), TEXT_CELL(module->file),
                                   ID_CELL(frame->offset)});
        }
    }
    report_table_end(r);
    ztk_bytes_free(&place);
}

void end_stack_listing(report *r, stack_listing *l)
{
    if (l->listed.count > 0) {
        report_frames(r, l);
        report_nameless(r, l->table);
    }
    vec_free(&l->listed);
    map_free(&l->numbers);
    vec_free(&l->frames);
    ztk_bytes_free(&l->whole);
    ztk_bytes_free(&l->brief);
}

static void list_nameless(report *r, const stack_table *table)
{
    static const column layout[] = {{"module", NULL}, {"build_id", NULL}, {"reason", NULL}, {"addresses", NULL}};
    static const char *const reasons[] = {
        [SYMBOL_NONE] = "no_symbol", [SYMBOL_MISSING] = "missing", [SYMBOL_MISMATCHED] = "mismatched"};
    report_table(r, "unnamed", "Unnamed", layout, COUNT_OF(layout));
    vec_each (const nameless_module, each, &table->nameless) {
        const site_record *module = catalog_site(&table->trace->catalog, each->module);
        report_row(r, (cell[]){TEXT_CELL(module->file), module->function.size ? TEXT_CELL(module->function) : NO_CELL,
                               WORD_CELL(reasons[each->state]), COUNT_CELL(each->addresses)});
    }
    report_table_end(r);
}

void report_nameless(report *r, const stack_table *table)
{
    if (r->format == REPORT_JSON)
        list_nameless(r, table);
    for (uint32_t i = 0; i < min_u64(table->nameless.count, NOTES_SHOWN); i++) {
        const nameless_module *each = &table->nameless.items[i];
        const site_record *module = catalog_site(&table->trace->catalog, each->module);
        report_note(r, "%s address%s as module and offset: %s %s.", spell_count(each->addresses).chars,
                    each->addresses == 1 ? " shows" : "es show", module->file.data, nameless_reason(each->state));
    }
    if (table->nameless.count > NOTES_SHOWN)
        report_note(r, "So do some in other modules, which --json lists.");
    if (table->looked_up)
        report_note(r,
                    "Names were looked up in this machine's binaries; `zonetick symbolize` stores them in the trace.");
    if (table->shortened)
        report_note(r, "There are too many different stacks, so some show only their innermost function.");
}

typedef struct {
    report *report;
    stack_listing stacks;
} crash_listing;

static void list_crash(void *context, const event *e, text unused)
{
    (void)unused;
    crash_listing *l = context;
    const trace *t = l->stacks.table->trace;
    const track_record *thread = catalog_track(&t->catalog, e->track);
    stacked_payload crash = split_stacked(EVENT_CRASH, e->payload);
    spelling signal = spell_signal(crash.first);
    spelling address;
    snprintf(address.chars, sizeof address.chars, "0x%" PRIx64, crash.second);
    cell cells[6 + STACK_COLUMNS] = {TIME_CELL(relative_time(t, e->time_ns)),
                                     ID_CELL(catalog_process(&t->catalog, thread->process)->pid),
                                     TEXT_CELL(thread->name),
                                     ID_CELL(thread->system_id),
                                     WORD_CELL(signal.chars),
                                     crash.first == SIGABRT ? NO_CELL : WORD_CELL(address.chars)};
    stack_cells(&l->stacks, stack_number(l->stacks.table, crash.stack), &cells[6]);
    report_row(l->report, cells);
}

void report_crashes(report *r, trace *t)
{
    if (!(t->kinds & KIND_BIT(EVENT_CRASH)))
        return;
    column layout[6 + STACK_COLUMNS] = {{"time_ns", "Time"}, {"pid", "Pid"},       {"thread", "Thread"},
                                        {"thread_id", "Id"}, {"signal", "Signal"}, {"address", "Address"}};
    stack_columns(true, &layout[6]);
    stack_table table = {.trace = t};
    crash_listing l = {r, {.table = &table}};
    report_table(r, "crashes", "Crashes", layout, COUNT_OF(layout));
    each_event_in_order(t, &(selection){0, UINT64_MAX, KIND_BIT(EVENT_CRASH), NULL, false}, list_crash, &l);
    report_table_end(r);
    end_stack_listing(r, &l.stacks);
    stack_table_free(&table);
}
