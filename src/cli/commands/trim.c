#include "cli/reading.h"
#include "cli/writing.h"
#include "query/scan/stacks.h"
#include "trace/rewrite.h"

static int write_range(trace_writer *out, void *context)
{
    reading *in = context;
    name_addresses(in->trace, (symbol_search){0}, false);
    return trace_trim(in->trace, in->range.from_ns, in->range.to_ns, out);
}

static int trim(const arguments *given, reading *in, void *unused)
{
    (void)unused;
    return write_trace(given, write_range, in);
}

static int run(const arguments *given)
{
    return option_value(given, "output") ? with_reading(given, trim, NULL) : usage_error(given, "trim needs -o FILE");
}

const command trim_command = {
    .name = "trim",
    .operands = "FILE [--from TIME] [--to TIME] -o FILE",
    .summary = "cut a time range into a trace of its own",
    .description =
        "Writes a range of a trace as a whole trace, on the same time axis. Zones, spans and locks that are\n"
        "open at its start keep their true begins, and those open at its end are unfinished.\n\n"
        "With no range, it compresses and indexes a file that a program wrote itself or that was cut short.",
    .example = "zonetick trim t.ztk --from 12s --to 12.5s -o hitch.ztk",
    .options = (const option[]){RANGE_OPTIONS, OUTPUT_OPTION("the trace to write"), FORCE_OPTION, {0}},
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
