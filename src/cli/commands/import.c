#include "cli/importing.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "cli/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    int fd;
    const char *name;
    import_report changes;
    trace_totals totals;
} import_job;

static int write_imported(trace_writer *out, void *context)
{
    import_job *job = context;
    import_progress progress;
    import_options options = showing_progress(&progress, job->name);
    error e;
    if (import_chrome(job->fd, job->name, &options, out, &job->changes, &e)) {
        job->totals = trace_writer_totals(out);
        say_changes(job->name, &job->changes);
        return 0;
    }
    if (job->changes.write_error)
        return job->changes.write_error;
    say("%s", e.message);
    return FAILED_AND_SAID;
}

static void report_changes(const import_job *job, report_format format)
{
    static const column layout[] = {{"action", NULL}, {"kind", NULL}, {"count", NULL}, {"description", NULL}};
    const uint64_t *counts = job->changes.changes;
    uint64_t sums[IMPORT_ACTION_COUNT] = {0};
    for (import_change change = 0; change < IMPORT_CHANGE_COUNT; change++)
        sums[action_of(change)] += counts[change];
    report r;
    report_begin(&r, format);
    report_field(&r, "complete", NULL, FLAG_CELL(job->changes.complete));
    report_field(&r, "events", NULL, COUNT_CELL(job->changes.events));
    report_field(&r, "zones", NULL, COUNT_CELL(job->totals.zones));
    report_field(&r, "unfinished_zones", NULL, COUNT_CELL(job->totals.unfinished));
    report_field(&r, "lost_events", NULL, COUNT_CELL(job->totals.lost));
    for (import_action action = 0; action < IMPORT_ACTION_COUNT; action++)
        report_field(&r, import_action_names[action], NULL, COUNT_CELL(sums[action]));
    report_table(&r, "rows", NULL, layout, COUNT_OF(layout));
    for (import_change change = 0; change < IMPORT_CHANGE_COUNT; change++) {
        if (counts[change] > 0)
            report_row(&r, (cell[]){WORD_CELL(import_action_names[action_of(change)]),
                                    WORD_CELL(import_change_names[change].key), COUNT_CELL(counts[change]),
                                    WORD_CELL(import_change_names[change].what)});
    }
    report_table_end(&r);
    report_end(&r);
}

/* Says what the file is instead. */
static int refuse(const char *path)
{
    error e;
    trace *t = trace_open(path, &e);
    if (t)
        say("%s is a zonetick trace already", path);
    else
        say("%s", e.message);
    trace_close(t);
    return EXIT_INPUT;
}

static int run(const arguments *given)
{
    const char *path = given->operands[0];
    const char *output = option_value(given, "output");
    report_format format;
    if (!output)
        return usage_error(given, "import needs -o FILE");
    if (!option_format(given, &format))
        return EXIT_USAGE;
    if (format != REPORT_TEXT && strcmp(output, "-") == 0)
        return usage_error(given, "the trace and the report cannot both go to standard output");

    bool is_input = strcmp(path, "-") == 0;
    import_job job = {.fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
                      .name = is_input ? "standard input" : path};
    if (job.fd < 0) {
        say("cannot open %s: %s", job.name, strerror(errno));
        return EXIT_INPUT;
    }
    bool is_stream = is_input || lseek(job.fd, 0, SEEK_CUR) < 0;
    int status = is_stream || needs_import(path) ? write_trace(given, write_imported, &job) : refuse(path);
    close(job.fd);
    if (status == EXIT_DONE && format != REPORT_TEXT)
        report_changes(&job, format);
    return status;
}

const command import_command = {
    .name = "import",
    .operands = "FILE -o FILE [OPTIONS]",
    .summary = "make a trace of Chrome's trace JSON",
    .description =
        "Reads Chrome's trace JSON, plain or compressed, from a file or from - for standard input. Each repair and\n"
        "each skipped event is counted and reported.\n\n"
        "Every other command takes such a file directly, and imports it each time.",
    .example = "zonetick import build.json -o build.ztk",
    .options = (const option[]){OUTPUT_OPTION("the trace to write"), FORCE_OPTION, FORMAT_OPTIONS, {0}},
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a file in Chrome's trace JSON",
    .run = run,
};
