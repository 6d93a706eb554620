#include "cli/reading.h"

#include "cli/importing.h"
#include "trace/unrecorded.h"

#include <inttypes.h>
#include <stdio.h>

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

static bool has_lanes(const reading *in)
{
    vec_each (const meta_record, record, &in->trace->catalog.tracks.records) {
        if (record->track.kind == TRACK_LANE && selects_track(&in->range, record->id))
            return true;
    }
    return false;
}

void report_caveats(report *r, const reading *in, caveats found)
{
    report_field(r, "complete", NULL, FLAG_CELL(trace_complete(in->trace)));
    report_field(r, "lost_events", NULL, COUNT_CELL(found.lost_events));
    report_field(r, "unfinished_zones", NULL, COUNT_CELL(found.unfinished_zones));
    report_field(r, "flagged_zones", NULL, COUNT_CELL(found.flagged_zones));
    report_field(r, "stalls", NULL, COUNT_CELL(found.stalls));
    report_field(r, "stall_ns", NULL, DURATION_CELL(found.stall_ns));
    report_note(r, "%s lost event%s, %s unfinished zone%s.%s", spell_count(found.lost_events).chars,
                plural(found.lost_events), spell_count(found.unfinished_zones).chars, plural(found.unfinished_zones),
                trace_complete(in->trace) ? "" : " The trace is incomplete, so more may be missing.");
    if (found.flagged_zones > 0)
        report_note(r, "%s zone%s flagged for a mistake in the instrumentation; `zonetick info` says where.",
                    spell_count(found.flagged_zones).chars, plural(found.flagged_zones));
    if (has_lanes(in)) {
        report_field(r, "self_times_overlap", NULL, FLAG_CELL(true));
        report_note(r, "Some zones cross others of their thread, and lie on lanes, so self times overlap.");
    }
    if (found.stall_ns > 0)
        report_note(r,
                    "Threads waited %s for the recorder in %s stall%s, which is in no zone's self time, and left out "
                    "when zones are ranked by total or mean.",
                    spell_duration((double)found.stall_ns).chars, spell_count(found.stalls).chars,
                    plural(found.stalls));
}

cell color_cell(spelling *space, const site_record *site)
{
    snprintf(space->chars, sizeof space->chars, "#%06X", (unsigned)(site->color & 0xFFFFFF));
    return site->color & SITE_HAS_COLOR ? WORD_CELL(space->chars) : NO_CELL;
}

cell place_cell(bytes *space, const site_record *site, bool whole)
{
    if (!site || site->file.size == 0)
        return WORD_CELL("");
    const char *slash = whole ? NULL : memrchr(site->file.data, '/', site->file.size);
    size_t skipped = slash ? (size_t)(slash + 1 - site->file.data) : 0;
    space->size = 0;
    bytes_add(space, (text){site->file.data + skipped, site->file.size - skipped});
    bytes_printf(space, ":%" PRIu64, site->line);
    return TEXT_CELL(bytes_text(space));
}
