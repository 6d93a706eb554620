#include "cli/reading.h"

#include "cli/importing.h"
#include "cli/progress.h"
#include "convert/import/summary.h"
#include "trace/unrecorded.h"

void warn_if_incomplete(const trace *t, const char *path)
{
    size_t damaged = t->file.damage.count;
    if (!t->clean_end)
        say("warning: %s is incomplete: it was cut short, or is still being written", path);
    error lacking;
    if (lacks_processes(&t->catalog, path, &lacking))
        say("warning: %s", lacking.message);
    if (damaged > 0)
        say("warning: %s has %s damaged block%s; only the undamaged blocks are used", path, format_count(damaged).chars,
            plural(damaged));
}

trace *open_input(const char *path, bool *imported)
{
    error e;
    import_progress progress;
    import_options options = showing_progress(&progress, path);
    import_report changes;
    if (is_summary(path)) {
        say("%s is a summary, which has no events; only diff and history take one", path);
        return NULL;
    }
    trace *t = open_any_trace(path, &options, &changes, &e);
    progress_clear();
    if (t)
        say_changes(path, &changes);
    else
        say("%s", e.message);
    if (imported)
        *imported = changes.imported;
    return t;
}

bool option_format(const arguments *given, report_format *format)
{
    static const char *const names[] = {[REPORT_CSV] = "csv", [REPORT_JSON] = "json", [REPORT_MARKDOWN] = "markdown"};
    *format = REPORT_TEXT;
    for (report_format each = REPORT_CSV; each < COUNT_OF(names); each++) {
        if (option_value(given, names[each]) && *format != REPORT_TEXT) {
            usage_error(given, "choose --%s or --%s, not both", names[each], names[*format]);
            return false;
        }
        *format = option_value(given, names[each]) ? each : *format;
    }
    return true;
}

int with_reading(const arguments *given, int (*use)(const arguments *given, reading *in, void *context), void *context)
{
    reading in = {.path = given->operands[0], .range = EVERYTHING};
    in.asked = (asked_range){INT64_MIN, INT64_MAX, option_value(given, "thread")};
    if (!option_duration(given, "from", &in.asked.from_ns) || !option_duration(given, "to", &in.asked.to_ns))
        return EXIT_USAGE;
    if (in.asked.from_ns >= in.asked.to_ns)
        return usage_error(given, "--from must be earlier than --to");
    if (!option_format(given, &in.format))
        return EXIT_USAGE;

    in.trace = open_input(in.path, NULL);
    if (!in.trace)
        return EXIT_INPUT;
    error e;
    bool selected = select_range(in.trace, &in.asked, &in.threads, &in.range, &e);
    if (in.range.from_ns > in.trace->end_ns)
        say("warning: --from lies after the end of the trace, at %s",
            format_time(relative_time(in.trace, in.trace->end_ns)).chars);
    int status = EXIT_USAGE;
    if (!selected)
        say("%s", e.message);
    else
        status = use(given, &in, context);
    warn_if_incomplete(in.trace, in.path);
    map_free(&in.threads);
    trace_close(in.trace);
    return status;
}
