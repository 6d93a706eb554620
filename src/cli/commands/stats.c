#include "cli/reading.h"
#include "report/registry.h"

#include <assert.h>

enum { COMMON_OPTIONS = 12, OPTION_ROOM = 30 };

/* complete_stats_command adds the list of reports, and their own options. */
static option options[OPTION_ROOM + 1] = {
    {"of", 0, "KIND", NULL},
    RANGE_OPTIONS,
    THREAD_OPTION,
    {"name", 0, "TEXT", "only names that contain this, in any case"},
    {"by", 0, "GROUP",
     "a row for each thread, process, parent (or zone), text, value:KEY, stack, line, file, folder, module, lock's "
     "address or field"},
    {"sort", 0, "COLUMN",
     "total, self, count, mean, stddev, min, p50, p90, p99, max or name; or any column of the JSON"},
    {"reverse", 0, NULL, "smallest first, or names from z to a"},
    {"limit", 'n', "ROWS", "show only the first rows"},
    {"exact", 0, NULL, "exact percentiles, which reads every event; else within 2%"},
    FORMAT_OPTIONS,
};

static void add_option(const report_option *own)
{
    size_t place = COMMON_OPTIONS;
    while (place < OPTION_ROOM && options[place].name && options[place].name != own->name)
        place++;
    assert(place < OPTION_ROOM);
    options[place] = (option){own->name, 0, own->value, own->help};
}

void complete_stats_command(void)
{
    static bytes names;
    for (size_t i = 0; i < report_kind_count; i++) {
        const report_kind *kind = report_kinds[i];
        bytes_printf(&names, "%s%s%s",
                     i == 0                      ? ""
                     : i + 1 < report_kind_count ? ", "
                                                 : " or ",
                     kind->name, i == 0 ? " (the default)" : "");
        for (size_t own = 0; own < MOST_OWN_OPTIONS && kind->options[own]; own++)
            add_option(kind->options[own]);
    }
    options[0].help = bytes_c_string(&names);
}

static text look_up(const void *given, const char *name)
{
    const char *value = option_value(given, name);
    return value ? text_of(value) : (text){0};
}

static int print(const arguments *given, reading *in, void *context)
{
    report_job *job = context;
    job->query.range = in->range;
    report r;
    error e;
    report_begin(&r, in->format);
    if (!report_run(job, in->trace, &r, &e)) {
        report_discard(&r);
        return usage_error(given, "%s", e.message);
    }
    report_end(&r);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    report_job job;
    error e;
    if (!report_prepare(&job, look_up, given, &e))
        return usage_error(given, "%s", e.message);
    return with_reading(given, print, &job);
}

const command stats_command = {
    .name = "stats",
    .operands = "FILE [OPTIONS]",
    .summary = "tell where the time went",
    .description = "Statistics of zones, or of another kind of thing that --of names.\n\n"
                   "A zone's self time is its time less its children's. It counts in the range in which it ends;\n"
                   "unfinished and flagged zones are listed apart.",
    .example = "zonetick stats t.ztk --from 2s --to 3s --sort self --by thread",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
