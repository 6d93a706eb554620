#include "table/stack_listing.h"

#include "query/scan/nameless.h"

enum { NOTES_SHOWN = 8 };

uint64_t list_stack(stack_listing *l, uint32_t stack)
{
    if (stack != 0 && map_get(&l->numbers, stack) == 0) {
        *vec_add(&l->listed) = stack;
        map_set(&l->numbers, stack, l->listed.count);
    }
    stack_frames(l->table, stack, &l->frames);
    return map_get(&l->numbers, stack);
}

static void print_frames(report *r, stack_listing *l)
{
    static const column layout[] = {{"stack_id", "Stack"}, {"depth", NULL},    {NULL, "Module"}, {NULL, "Where"},
                                    {NULL, "Function"},    {"function", NULL}, {"file", NULL},   {"line", NULL},
                                    {"inlined", NULL},     {"module", NULL},   {"offset", NULL}};
    bytes name = {0};
    report_table(r, "stack_frames", "Call stacks, innermost first", layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < l->listed.count; i++) {
        stack_frames(l->table, l->listed.items[i], &l->frames);
        for (uint32_t depth = 0; depth < l->frames.count; depth++) {
            const stack_frame *frame = &l->frames.items[depth];
            const site_record *module = catalog_site(&l->table->trace->catalog, frame->module);
            name.size = 0;
            bytes_add(&name, frame->function);
            bytes_add(&name, text_of(frame->inlined ? " (inlined)" : ""));
            report_row(r, (cell[]){depth == 0 || r->format != REPORT_TEXT ? ID_CELL(i + 1) : WORD_CELL(""),
                                   ID_CELL(depth), TEXT_CELL(module->name), PLACE_OF(frame),
                                   TEXT_CELL(bytes_text(&name)), text_if_any(frame->function), SOURCE_CELLS(frame),
                                   FLAG_CELL(frame->inlined), TEXT_CELL(module->file), ID_CELL(frame->offset)});
        }
    }
    report_table_end(r);
    ztk_bytes_free(&name);
}

void end_stack_listing(report *r, stack_listing *l)
{
    if (l->listed.count > 0 && !r->renderer)
        print_frames(r, l);
    if (l->listed.count > 0)
        report_nameless(r, l->table);
    vec_free(&l->listed);
    map_free(&l->numbers);
    vec_free(&l->frames);
}

static void list_nameless(report *r, const stack_table *stacks, const remedies *advice)
{
    static const column layout[] = {
        {"module", NULL}, {"build_id", NULL}, {"reason", NULL}, {"addresses", NULL}, {"remedy", NULL}};
    static const char *const reasons[] = {[SYMBOL_NAMED] = "no_split_dwarf",
                                          [SYMBOL_NONE] = "no_symbol",
                                          [SYMBOL_MISSING] = "missing",
                                          [SYMBOL_MISMATCHED] = "mismatched"};
    report_table(r, "unnamed", "Unnamed", layout, COUNT_OF(layout));
    vec_each (const nameless_module, each, &stacks->nameless) {
        const site_record *module = catalog_site(&stacks->trace->catalog, each->module);
        report_row(r, (cell[]){TEXT_CELL(module->file), text_if_any(module->function), WORD_CELL(reasons[each->state]),
                               COUNT_CELL(each->addresses), text_if_any(advice->items[each - stacks->nameless.items])});
    }
    report_table_end(r);
}

void report_nameless(report *r, const stack_table *stacks)
{
    remedies advice = remedies_for(stacks);
    if (r->format == REPORT_JSON)
        list_nameless(r, stacks, &advice);
    for (uint32_t i = 0; i < stacks->nameless.count; i++) {
        const nameless_module *each = &stacks->nameless.items[i];
        const site_record *module = catalog_site(&stacks->trace->catalog, each->module);
        bool named = each->state == SYMBOL_NAMED;
        r->omitted.count[OMISSION_UNNAMED_ADDRESSES] += named ? 0 : each->addresses;
        if (i < NOTES_SHOWN)
            report_note(r, "%s address%s %s: %s %s.%s%s", format_count(each->addresses).chars,
                        each->addresses == 1 ? " shows" : "es show",
                        named ? "without inlined functions" : "as module and offset",
                        (module->file.size ? module->file : module->name).data, nameless_reason(module, each->state),
                        advice.items[i].size ? " " : "", advice.items[i].data);
    }
    remedies_free(&advice);
    if (stacks->nameless.count > NOTES_SHOWN)
        report_hint(r, "Other modules have unnamed addresses too; --json lists them.");
    if (stacks->looked_up)
        report_hint(r,
                    "Names were looked up in this machine's binaries; `zonetick symbolize` stores them in the trace.");
    r->omitted.count[OMISSION_SHORTENED_STACKS] |= stacks->shortened;
}
