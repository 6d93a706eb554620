#include "cli/stats.h"

#include "base/units.h"
#include "query/scan/tracepoints.h"

#include <inttypes.h>
#include <stdio.h>

enum { FURTHER_ROWS_SHOWN = 10, FURTHER_ROWS_LISTED = 1000 };

#define NOT_A_GROUP \
    "is not one of: thread, parent, zone, text, value:KEY, address, stack, line, or a tracepoint's field"
#define BY(grouping) (1U << BY_##grouping)

typedef struct {
    const char *name;
    subject_report *report;
    unsigned groupings;
} subject;

static const subject subjects[] = {
    [OF_ZONES] = {"zones", report_timings, BY(THREAD) | BY(PARENT) | BY(TEXT) | BY(VALUE) | BY(STACK)},
    [OF_FRAMES] = {"frames", report_timings, 0},
    [OF_PLOTS] = {"plots", report_timings, BY(THREAD) | BY(PARENT)},
    [OF_SPANS] = {"spans", report_timings, BY(THREAD) | BY(PARENT) | BY(TEXT)},
    [OF_LOCKS] = {"locks", report_locks, BY(THREAD) | BY(PARENT) | BY(ADDRESS)},
    [OF_MEMORY] = {"memory", report_memory, BY(THREAD) | BY(PARENT) | BY(STACK)},
    [OF_REQUESTS] = {"requests", report_requests, BY(THREAD)},
    [OF_COUNTERS] = {"counters", report_counters, BY(THREAD)},
    [OF_TRACEPOINTS] = {"tracepoints", report_tracepoints, BY(THREAD) | BY(PARENT) | BY(VALUE)},
    [OF_GPU] = {"gpu", report_timings, BY(THREAD) | BY(PARENT)},
    [OF_SAMPLES] = {"samples", report_samples, BY(THREAD) | BY(STACK) | BY(LINE)},
    [OF_SCHEDULING] = {"scheduling", report_scheduling, BY(THREAD)},
};

static const column groupings[] = {
    [BY_THREAD] = {"thread", "Thread"}, [BY_PARENT] = {"parent", "Parent"},    [BY_TEXT] = {"text", "Text"},
    [BY_VALUE] = {"value", "Value"},    [BY_ADDRESS] = {"address", "Address"}, [BY_STACK] = {"stack", "Stack"},
    [BY_LINE] = {"line", "Line"},
};

void group_columns(stats_grouping by, column out[GROUP_COLUMNS])
{
    out[0] = (column){groupings[by].key, NULL};
    out[1] = (column){by == BY_THREAD ? "thread_id" : NULL, NULL};
    out[2] = (column){NULL, groupings[by].title};
}

void group_cells(bytes *space, text name, const track_record *thread, cell out[GROUP_COLUMNS])
{
    space->size = 0;
    bytes_add(space, name.data ? name : text_of("(none)"));
    if (thread)
        bytes_printf(space, " (%" PRIu64 ")", thread->system_id);
    out[0] = name.data ? TEXT_CELL(((text){bytes_text(space).data, name.size})) : NO_CELL;
    out[1] = thread ? ID_CELL(thread->system_id) : NO_CELL;
    out[2] = TEXT_CELL(bytes_text(space));
}

void numbered_group_cells(bytes *space, const catalog *c, stats_grouping by, uint64_t group, cell out[GROUP_COLUMNS])
{
    const track_record *thread = by == BY_THREAD ? catalog_track(c, (uint32_t)group) : NULL;
    bytes address = {0};
    bytes_printf(&address, "0x%" PRIx64, group);
    text name = {0};
    if (thread)
        name = thread->name;
    else if (group != 0)
        name = by == BY_ADDRESS ? bytes_text(&address) : catalog_site(c, (uint32_t)group)->name;
    group_cells(space, name, thread, out);
    ztk_bytes_free(&address);
}

cell zone_cell(const report *r, const catalog *c, uint32_t site)
{
    if (site != SITE_UNKNOWN)
        return TEXT_CELL(catalog_site(c, site)->name);
    return r->format == REPORT_TEXT ? WORD_CELL("") : NO_CELL;
}

uint32_t main_rows(const stats_options *options, uint32_t count)
{
    return (uint32_t)min_u64(count, options->limit);
}

uint32_t further_rows(const report *r, const stats_options *options, uint32_t count)
{
    if (options->limit != UINT64_MAX)
        return main_rows(options, count);
    return (uint32_t)min_u64(count, r->format == REPORT_TEXT ? FURTHER_ROWS_SHOWN : FURTHER_ROWS_LISTED);
}

void end_table_of(report *r, uint32_t count)
{
    uint64_t others = count - r->rows;
    char key[64];
    snprintf(key, sizeof key, "%s_not_shown", r->table_key);
    report_table_end(r);
    report_field(r, key, NULL, COUNT_CELL(others));
    if (others > 0 && !r->hidden)
        report_note(r, "%s more row%s not shown; --limit sets how many are.", spell_count(others).chars,
                    plural(others));
}

static subject_report *report_for(const stats_request *request)
{
    return request->of == OF_ZONES && request->by == BY_STACK ? report_stacked_zones : subjects[request->of].report;
}

static int print(const arguments *given, reading *in, void *context)
{
    stats_options *options = context;
    if (options->by_field && !trace_has_field(in->trace, options->request.value_key))
        return usage_error(given, "--by \"%s\" " NOT_A_GROUP, option_value(given, "by"));
    if (!check_scope(in->trace, options))
        return EXIT_USAGE;
    options->request.range = in->range;
    report r;
    caveats found = {0};
    report_begin(&r, in->format);
    int status = report_for(&options->request)(&r, in->trace, options, &found);
    report_caveats(&r, in, found);
    report_end(&r);
    return status;
}

static bool parse_grouping(const char *by, stats_options *options)
{
    stats_request *request = &options->request;
    static const char value_prefix[] = "value:";
    if (strncmp(by, value_prefix, sizeof value_prefix - 1) == 0) {
        request->by = BY_VALUE;
        request->value_key = text_of(by + sizeof value_prefix - 1);
        return request->value_key.size > 0;
    }
    for (stats_grouping each = BY_THREAD; each < COUNT_OF(groupings); each++) {
        if (each != BY_VALUE && strcmp(by, groupings[each].key) == 0)
            request->by = each;
    }
    /* The zone that a lock was taken in, or memory allocated in, is its parent too. */
    if (strcmp(by, "zone") == 0)
        request->by = BY_PARENT;
    bool can_be_field = request->of == OF_ZONES || request->of == OF_TRACEPOINTS;
    if (can_be_field && (request->by == BY_NOTHING || request->by == BY_LINE ||
                         (request->of == OF_TRACEPOINTS && (request->by == BY_TEXT || request->by >= BY_ADDRESS)))) {
        options->by_field = true;
        request->by = BY_VALUE;
        request->value_key = text_of(by);
    }
    return request->by != BY_NOTHING;
}

static int check_options(const arguments *given, const stats_options *options)
{
    stats_subject of = options->request.of;
    size_t sort = SIZE_MAX;
    if (!option_choice(given, "sort", timing_sort_names, timing_sort_count, &sort))
        return EXIT_USAGE;
    if (options->request.by != BY_NOTHING && !(subjects[of].groupings >> options->request.by & 1))
        return usage_error(given, "%s cannot be grouped by %s", subjects[of].name, groupings[options->request.by].key);
    if (of == OF_FRAMES && option_value(given, "thread"))
        return usage_error(given, "frames belong to no thread");
    if ((report_for(&options->request) != report_timings && (options->sort || options->reverse)) ||
        (of == OF_PLOTS && sort < 2))
        return usage_error(given, "%s cannot be sorted that way", subjects[of].name);
    if (options->request_id && of != OF_REQUESTS)
        return usage_error(given, "--request goes with --of requests");
    if (options->zone && of != OF_SAMPLES && of != OF_SCHEDULING)
        return usage_error(given, "--zone goes with --of samples or --of scheduling");
    if ((options->self_only && !options->zone) || (options->no_inlines && of != OF_SAMPLES))
        return usage_error(given, "--self goes with --zone, and --no-inlines with --of samples");
    size_t set;
    if (!option_choice(given, "columns", (const char *const[]){"tracy"}, 1, &set))
        return EXIT_USAGE;
    if (options->tracy_columns && (subjects[of].report != report_timings || of == OF_PLOTS || options->request.by))
        return usage_error(given, "--columns tracy is for what has durations, and goes without --by");
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    stats_options options = {
        .request = {.name = text_of(option_value(given, "name")), .exact = option_value(given, "exact") != NULL},
        .sort = option_value(given, "sort"),
        .reverse = option_value(given, "reverse") != NULL,
        .tracy_columns = option_value(given, "columns") != NULL,
        .zone = option_value(given, "zone"),
        .self_only = option_value(given, "self") != NULL,
        .no_inlines = option_value(given, "no-inlines") != NULL,
        .limit = UINT64_MAX,
        .request_id = option_value(given, "request")};
    const char *names[COUNT_OF(subjects)];
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        names[i] = subjects[i].name;
    size_t of = options.request_id ? OF_REQUESTS : OF_ZONES;
    if (!option_choice(given, "of", names, COUNT_OF(names), &of))
        return EXIT_USAGE;
    options.request.of = (stats_subject)of;

    const char *by = option_value(given, "by");
    const char *limit = option_value(given, "limit");
    if (by && !parse_grouping(by, &options))
        return usage_error(given, "--by \"%s\" " NOT_A_GROUP, by);
    if (limit && !parse_count(limit, &options.limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", limit);
    int status = check_options(given, &options);
    return status == EXIT_DONE ? with_reading(given, print, &options) : status;
}

const command stats_command = {
    .name = "stats",
    .operands = "FILE [OPTIONS]",
    .summary = "tell where the time went",
    .description = "Statistics of zones, GPU zones, frames, plots, spans, locks, memory, requests, counters,\n"
                   "tracepoints, samples or scheduling.\n\n"
                   "A zone's self time is what its children leave over. It counts in the range in which it ends;\n"
                   "unfinished and flagged zones are listed apart.",
    .example = "zonetick stats t.ztk --from 2s --to 3s --sort self --by thread",
    .options =
        (const option[]){
            {"of", 0, "KIND",
             "zones (the default), gpu, frames, plots, spans, locks, memory, requests, counters, tracepoints, samples "
             "or scheduling"},
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"name", 0, "TEXT", "only names that contain this, in any case"},
            {"by", 0, "GROUP",
             "a row for each thread, parent (or zone), text, value:KEY, stack, line, lock's address or field"},
            {"sort", 0, "COLUMN", "total, self, count, mean, stddev, min, p50, p90, p99, max or name"},
            {"reverse", 0, NULL, "smallest first, or names from z to a"},
            {"limit", 'n', "ROWS", "show only the first rows"},
            {"exact", 0, NULL, "exact percentiles, which reads every event; else within 2%"},
            {"request", 0, "ID", "print one request, phase by phase"},
            {"zone", 0, "NAME", "only the samples or the scheduling inside zones of this name"},
            {"self", 0, NULL, "and only in their self time"},
            {"no-inlines", 0, NULL, "count samples in inlined code for the function that holds it"},
            {"columns", 0, "SET", "tracy: with --csv, the columns of tracy-csvexport"},
            FORMAT_OPTIONS,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
