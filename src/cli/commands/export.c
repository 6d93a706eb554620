#include "base/units.h"
#include "cli/reading.h"
#include "cli/writing.h"
#include "convert/export/profile.h"
#include "serve/server.h"

enum { FORMAT_LIMIT = 16 };

typedef struct {
    const export_format *format;
    export_job job;
} exporting;

static int write_format(int fd, void *context)
{
    exporting *x = context;
    x->job.fd = fd;
    if (x->format->write)
        return x->format->write(&x->job);
    error e;
    int code = export_html(&x->job, &e);
    if (code < 0)
        say("%s", e.message);
    return code < 0 ? FAILED_AND_SAID : code;
}

static bool has_option(const export_format *format, const char *name)
{
    for (const char *const *own = format->options; own && *own; own++) {
        if (strcmp(*own, name) == 0)
            return true;
    }
    return false;
}

static void say_omissions(const char *path, omissions o)
{
    bytes line = {0};
    for (omission_kind kind = 0; kind < OMISSION_DAMAGED_BLOCKS; kind++) {
        if (kind > OMISSION_UNFINISHED_ZONES && o.count[kind] == 0)
            continue;
        bytes_add(&line, text_of(kind == 0 ? "" : kind == OMISSION_UNFINISHED_ZONES ? ", " : ". "));
        describe_omission(&line, &o, kind);
    }
    say("wrote %s; %s", path, bytes_c_string(&line));
    ztk_bytes_free(&line);
}

static int export_trace(const arguments *given, reading *in, void *context)
{
    exporting *x = context;
    x->job.trace = in->trace;
    x->job.range = &in->range;
    x->job.asked = &in->asked;
    x->job.trace_path = in->path;
    bytes left_out = {0};
    x->job.left_out = &left_out;
    int status = x->format->writes_file ? write_folder(given, x->format->writes_file, write_format, x)
                                        : write_file(given, write_format, x);
    if (status == EXIT_DONE) {
        const char *why_empty = has_option(x->format, "of") ? why_profile_is_empty(&x->job) : NULL;
        if (why_empty)
            say("warning: the export is empty: %s", why_empty);
        if (left_out.size > 0)
            say("warning: left out %s", bytes_c_string(&left_out));
        say_omissions(option_value(given, "output"), omissions_of(in->trace, &in->range, NULL));
    }
    x->job.left_out = NULL;
    ztk_bytes_free(&left_out);
    return status;
}

static int take_settings(const arguments *given, exporting *x)
{
    vec_each (const given_option, each, &given->options) {
        const char *name = each->option->name;
        if (has_option(x->format, name)) {
            *vec_add(&x->job.settings) = (export_setting){name, each->value};
            continue;
        }
        for (size_t i = 0; i < export_format_count; i++) {
            if (has_option(&export_formats[i], name))
                return usage_error(given, "--%s is not for --format %s, but for such as %s", name, x->format->name,
                                   export_formats[i].name);
        }
    }
    error e;
    return !x->format->check || x->format->check(&x->job.settings, &e) ? EXIT_DONE
                                                                       : usage_error(given, "%s", e.message);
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
    exporting x = {.format = &export_formats[chosen]};
    int status = take_settings(given, &x);
    if (status == EXIT_DONE)
        status = with_reading(given, export_trace, &x);
    vec_free(&x.job.settings);
    return status;
}

const command export_command = {
    .name = "export",
    .operands = "FILE --format FORMAT -o FILE [OPTIONS]",
    .summary = "write a trace in another tool's format",
    .description = "Writes a trace, or a range of it, in another format.\n\n"
                   "  chrome       Chrome's trace JSON, for Perfetto, chrome://tracing and many more\n"
                   "  perfetto     Perfetto's protocol buffers, which are smaller and load faster\n"
                   "  speedscope   speedscope's own JSON\n"
                   "  pprof        time or memory by stack, for go tool pprof\n"
                   "  folded       the same as lines of text, for flame graph tools\n"
                   "  ctf          a CTF 1.8 folder, for babeltrace2\n"
                   "  clickhouse   rows for the table of share/zonetick/clickhouse.sql, as TabSeparatedWithNames\n"
                   "  summary      the figures that diff and history need, as a little JSON\n"
                   "  html         the viewer and the trace in one page of up to 10 MB, which needs no server",
    .example = "zonetick export t.ztk --format chrome -o t.json",
    .options =
        (const option[]){
            {"format", 0, "FORMAT", "chrome, perfetto, speedscope, pprof, folded, ctf, clickhouse, summary or html"},
            OUTPUT_OPTION("the file to write, or - for standard output"),
            FORCE_OPTION,
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"of", 0, "KIND",
             "speedscope, pprof, folded: zones (the default, if there are any), gpu, samples, value:KEY; or the heap's "
             "peak, leaks, allocated, short-lived"},
            {"by", 0, "thread", "folded: start each stack with its thread's name"},
            {"run", 0, "NAME", "clickhouse: the run that the rows belong to (default: the trace's id)"},
            {"host", 0, "NAME", "clickhouse: their host, in place of the recorded one"},
            {"label", 0, "KEY=VALUE", "clickhouse, summary: a label of your own; may be repeated"},
            {"source", 0, NULL, "html: put in the source of zones and sampled functions"},
            {"source-root", 0, "FOLDER", "html: take source from this folder too, besides the working folder"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
