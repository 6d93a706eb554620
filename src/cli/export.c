#include "base/units.h"
#include "cli/reading.h"
#include "cli/writing.h"
#include "convert/formats.h"

enum { FORMAT_LIMIT = 16 };

typedef struct {
    const export_format *format;
    reading *in;
} export_job;

static int write_format(int fd, void *context)
{
    const export_job *job = context;
    return job->format->write(job->in->trace, &job->in->range, fd);
}

static int export_trace(const arguments *given, reading *in, void *context)
{
    export_job *job = context;
    job->in = in;
    int status = write_file(given, write_format, job);
    if (status == EXIT_DONE) {
        caveats found = caveats_of_range(in->trace, &in->range);
        say("wrote %s; %s lost event%s, %s unfinished zone%s", option_value(given, "output"),
            spell_count(found.lost_events).chars, plural(found.lost_events), spell_count(found.unfinished_zones).chars,
            plural(found.unfinished_zones));
    }
    return status;
}

static int run(const arguments *given)
{
    const char *names[FORMAT_LIMIT];
    for (size_t i = 0; i < export_format_count; i++)
        names[i] = export_formats[i].name;
    size_t chosen = SIZE_MAX;
    if (!option_choice(given, "format", names, export_format_count, &chosen))
        return EXIT_USAGE;
    if (chosen == SIZE_MAX || !option_value(given, "output"))
        return usage_error(given, "export needs --format FORMAT and -o FILE");
    return with_reading(given, export_trace, &(export_job){&export_formats[chosen], NULL});
}

const command export_command = {
    .name = "export",
    .operands = "FILE --format FORMAT -o FILE [OPTIONS]",
    .summary = "write a trace in another tool's format",
    .description = "Writes a trace, or all that touches a range of it, in another format.\n\n"
                   "  chrome   Chrome's trace JSON, for Perfetto, chrome://tracing and speedscope",
    .example = "zonetick export t.ztk --format chrome -o t.json",
    .options =
        (const option[]){
            {"format", 0, "FORMAT", "chrome"},
            OUTPUT_OPTION("the file to write, or - for standard output"),
            FORCE_OPTION,
            RANGE_OPTIONS,
            THREAD_OPTION,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
