#include "convert/merge/merge.h"
#include "base/units.h"
#include "cli/reading.h"
#include "cli/writing.h"
#include "query/scan/stacks.h"

typedef VEC(merge_input) input_list;

static int apply_offset(const arguments *given, const char *offset, input_list *inputs)
{
    const char *sign = strrchr(offset, '=');
    int64_t offset_ns;
    if (!parse_duration(sign ? sign + 1 : offset, &offset_ns))
        return usage_error(given, "--offset \"%s\" is not DURATION or FILE=DURATION, such as b.ztk=-1.5ms%s", offset,
                           ztk_quantity_hint(sign ? sign : offset));
    bool applied = false;
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (sign ? text_equal(text_of(given->operands[i]), (text){offset, (size_t)(sign - offset)}) : i > 0) {
            inputs->items[i].offset_ns = offset_ns;
            applied = inputs->items[i].has_offset = true;
        }
    }
    return applied ? EXIT_DONE : usage_error(given, "--offset \"%s\" applies to none of the traces", offset);
}

static int open_inputs(const arguments *given, input_list *inputs)
{
    for (uint32_t i = 0; i < inputs->count; i++) {
        merge_input *input = &inputs->items[i];
        if (!(input->trace = open_input(input->name = given->operands[i], NULL)))
            return EXIT_INPUT;
    }
    error e;
    if (place_inputs(inputs->items, inputs->count, &e))
        return EXIT_DONE;
    say("%s", e.message);
    return EXIT_INPUT;
}

static int write_all(trace_writer *out, void *context)
{
    const input_list *inputs = context;
    vec_each (const merge_input, input, inputs)
        name_addresses(input->trace, (symbol_search){0}, false);
    return trace_merge(inputs->items, inputs->count, out);
}

static int run(const arguments *given)
{
    if (!option_value(given, "output"))
        return usage_error(given, "merge needs -o FILE");
    input_list inputs = {0};
    for (size_t i = 0; i < given->operand_count; i++)
        *vec_add(&inputs) = (merge_input){0};
    int status = EXIT_DONE;
    vec_each (const given_option, each, &given->options) {
        if (status == EXIT_DONE && strcmp(each->option->name, "offset") == 0)
            status = apply_offset(given, each->value, &inputs);
    }
    if (status == EXIT_DONE)
        status = open_inputs(given, &inputs);
    if (status == EXIT_DONE)
        status = write_trace(given, write_all, &inputs);
    for (uint32_t i = 0; i < inputs.count && inputs.items[i].trace; i++) {
        warn_if_incomplete(inputs.items[i].trace, given->operands[i]);
        trace_close(inputs.items[i].trace);
    }
    vec_free(&inputs);
    return status;
}

const command merge_command = {
    .name = "merge",
    .operands = "FILE... -o FILE [OPTIONS]",
    .summary = "join traces of several runs or hosts",
    .description = "Joins traces into one, placed by their wall clocks; its time 0 is the start of the earliest.\n"
                   "Parts of one recording count once where they overlap. A JSON file from the same clock as a\n"
                   "recording is lined up with it, and their threads of one id are joined.",
    .example = "zonetick merge client.ztk server.ztk --offset server.ztk=-1.5ms -o both.ztk",
    .options =
        (const option[]){
            OUTPUT_OPTION("the trace to write"),
            FORCE_OPTION,
            {"offset", 0, "[FILE=]DURATION", "move that trace later, or all but the first; may be repeated"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "traces to join",
    .run = run,
};
