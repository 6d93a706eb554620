#include "cli/reading.h"

#include "cli/importing.h"
#include "cli/progress.h"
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
        say("warning: %s has %s damaged block%s; only what is sound is used", path, spell_count(damaged).chars,
            plural(damaged));
}

trace *open_input(const char *path, bool *imported)
{
    error e;
    import_progress progress;
    import_options options = showing_progress(&progress, path);
    import_report changes;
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
    bool json = option_value(given, "json") != NULL;
    bool csv = option_value(given, "csv") != NULL;
    *format = json ? REPORT_JSON : csv ? REPORT_CSV : REPORT_TEXT;
    if (json && csv)
        usage_error(given, "choose --json or --csv, not both");
    return !(json && csv);
}

int with_reading(const arguments *given, int (*use)(const arguments *given, reading *in, void *context), void *context)
{
    reading in = {.path = given->operands[0], .range = EVERYTHING};
    int64_t from_ns = INT64_MIN;
    int64_t to_ns = INT64_MAX;
    if (!option_duration(given, "from", &from_ns) || !option_duration(given, "to", &to_ns))
        return EXIT_USAGE;
    if (from_ns >= to_ns)
        return usage_error(given, "--from must be earlier than --to");
    if (!option_format(given, &in.format))
        return EXIT_USAGE;

    in.trace = open_input(in.path, NULL);
    if (!in.trace)
        return EXIT_INPUT;
    in.range.from_ns = file_time(in.trace, from_ns);
    in.range.to_ns = to_ns == INT64_MAX ? UINT64_MAX : file_time(in.trace, to_ns);
    if (in.range.from_ns > in.trace->end_ns)
        say("warning: --from lies after the end of the trace, at %s",
            spell_time(relative_time(in.trace, in.trace->end_ns)).chars);
    const char *thread = option_value(given, "thread");
    in.range.tracks = thread ? &in.threads : NULL;

    error e;
    int status = EXIT_USAGE;
    if (thread && !select_threads(in.trace, thread, &in.threads, &e))
        say("%s", e.message);
    else
        status = use(given, &in, context);
    warn_if_incomplete(in.trace, in.path);
    map_free(&in.threads);
    trace_close(in.trace);
    return status;
}
