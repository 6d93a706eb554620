#include "report/registry.h"

#include "base/paths.h"
#include "query/scan/absences.h"
#include "query/scan/tracepoints.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* The first is the default. */
#define REPORTS(X) \
    X(zones) \
    X(frames) \
    X(plots) \
    X(values) \
    X(spans) \
    X(gpu) \
    X(locks) \
    X(waits) \
    X(critical_path) \
    X(memory) \
    X(requests) \
    X(counters) \
    X(tracepoints) \
    X(samples) \
    X(scheduling)

#define DECLARE(name) extern const report_kind name##_report;
#define LIST(name) &name##_report,
REPORTS(DECLARE)
const report_kind *const report_kinds[] = {REPORTS(LIST)};
const size_t report_kind_count = COUNT_OF(report_kinds);

/* Unless a limit is given. */
enum { FURTHER_ROWS_AS_TEXT = 10, FURTHER_ROWS = 1000 };

#define WRONG_GROUP "%s cannot be grouped by %s"
#define NOT_A_GROUP \
    "--by \"%s\" is not one of: thread, parent, zone, text, value:KEY, address, stack, line, process, file, folder, " \
    "module, or a tracepoint's field"

static const table_column groupings[] = {
    [BY_THREAD] = {"thread", "Thread", CELL_TRACK, WITH_ID | OPTIONAL},
    [BY_PARENT] = {"parent", "Parent", CELL_TEXT, OPTIONAL | OF_ZONE},
    [BY_TEXT] = {"text", "Text", CELL_TEXT, OPTIONAL},
    [BY_VALUE] = {"value", "Value", CELL_TEXT, OPTIONAL},
    [BY_ADDRESS] = {"address", "Address", CELL_TEXT, OPTIONAL},
    [BY_STACK] = STACK_COLUMN(0),
    [BY_LINE] = {"line", "Line", CELL_ID, OPTIONAL},
    [BY_PROCESS] = {"process", "Process", CELL_TRACK, WITH_ID | OF_PROCESS | OPTIONAL},
    [BY_FILE] = {"file", "File", CELL_TEXT, 0},
    [BY_FOLDER] = {"folder", "Folder", CELL_TEXT, 0},
    [BY_MODULE] = {"module", "Module", CELL_TEXT, 0},
};

table *open_table(report_job *job, const table_kind *kind)
{
    table_view view = job->view;
    if (kind->heading) {
        bool as_text = report_is_for_people(job->out);
        view = (table_view){.filter = view.filter, .limited = true, .limit = view.limit};
        view.limit = job->view.limited ? view.limit : as_text ? FURTHER_ROWS_AS_TEXT : FURTHER_ROWS;
    }
    table *t = table_open(job->out, job->catalog, kind, view);
    for (table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        /* By a place in the code, a row's own name is that place. */
        if (c->flags & GROUP && job->query.by != BY_LINE && job->query.by < BY_FILE)
            *c = groupings[job->query.by];
        else if (job->query.by >= BY_FILE && !kind->heading && c->key && strcmp(c->key, "name") == 0)
            *c = (table_column){c->key, groupings[job->query.by].title, CELL_TEXT, c->flags & FILTERED};
    }
    if (kind == job->kind->tables[0] && job->kind->choose_columns)
        job->kind->choose_columns(job, t);
    /* The columns that SQL has must not change with the range. */
    table_mark_culled(t, job->trace ? culled_names(job->trace, job->query.range.to_ns) : (map){0},
                      !kind->heading && job->query.by == BY_NOTHING);
    return t;
}

static cell group_of_thread(const report_job *job, uint32_t track)
{
    cell thread = track_cell(job->catalog, track);
    if (job->query.by == BY_PROCESS)
        thread.text = catalog_process(job->catalog, catalog_track(job->catalog, track)->process)->name;
    return thread;
}

cell group_of_row(const report_job *job, const stats_row *row)
{
    if (row->thread)
        return group_of_thread(job, id_of_track(job->catalog, row->thread));
    return row->group.data ? TEXT_CELL(row->group) : ABSENT_CELL("(none)");
}

cell group_of_number(const report_job *job, uint64_t group, spelling *space)
{
    stats_grouping by = job->query.by;
    if (by == BY_STACK)
        return STACK_CELL((uint32_t)group);
    if (group == 0)
        return ABSENT_CELL("(none)");
    if (by == BY_THREAD || by == BY_PROCESS)
        return group_of_thread(job, (uint32_t)group);
    snprintf(space->chars, sizeof space->chars, "0x%" PRIx64, group);
    return TEXT_CELL(by == BY_ADDRESS ? text_of(space->chars)
                                      : qualified_name(catalog_site(job->catalog, (uint32_t)group)));
}

cell place_name(const report_job *job, text file)
{
    return TEXT_CELL(file.size == 0               ? text_of("(no source)")
                     : job->query.by == BY_FOLDER ? folder_of_path(file)
                                                  : file);
}

/* ---- Options ---- */

static const char *given(const report_job *job, const char *name)
{
    return job->lookup(job->options, name).data;
}

static bool takes(const report_kind *kind, const report_option *option)
{
    for (size_t i = 0; i < MOST_OWN_OPTIONS; i++) {
        if (kind->options[i] == option)
            return true;
    }
    return false;
}

/* Fails with the words, and then the names of the reports that take the option, or of all. */
static bool fail_with_reports(error *e, const char *words, const report_option *option)
{
    bytes names = {0};
    for (size_t i = 0; i < report_kind_count; i++) {
        if (!option || takes(report_kinds[i], option))
            bytes_printf(&names, "%s%s", !names.size ? "" : option ? " or --of " : ", ", report_kinds[i]->name);
    }
    fail(e, "%s%s", words, bytes_c_string(&names));
    ztk_bytes_free(&names);
    return false;
}

static bool choose_report(report_job *job, error *e)
{
    error words;
    const char *of = given(job, "of");
    job->kind = of ? NULL : report_kinds[0];
    for (const report_kind *const *kind = report_kinds; kind < report_kinds + report_kind_count; kind++) {
        bool chosen = of && strcasecmp(of, (*kind)->name) == 0;
        for (size_t i = 0; !of && i < MOST_OWN_OPTIONS && (*kind)->options[i]; i++)
            chosen |= (*kind)->options[i]->chooses_report && given(job, (*kind)->options[i]->name);
        job->kind = chosen ? *kind : job->kind;
    }
    if (job->kind)
        return true;
    fail(&words, "--of \"%s\" is not one of: ", of);
    fail_with_reports(e, words.message, NULL);
    return false;
}

static bool check_own_options(const report_job *job, error *e)
{
    error words;
    for (const report_kind *const *kind = report_kinds; kind < report_kinds + report_kind_count; kind++) {
        for (size_t i = 0; i < MOST_OWN_OPTIONS && (*kind)->options[i]; i++) {
            const report_option *option = (*kind)->options[i];
            if (!given(job, option->name) || takes(job->kind, option))
                continue;
            fail(&words, "--%s goes with --of ", option->name);
            return fail_with_reports(e, words.message, option);
        }
    }
    return true;
}

static stats_grouping grouping_named(const char *by)
{
    for (stats_grouping each = BY_THREAD; each < COUNT_OF(groupings); each++) {
        if (each != BY_VALUE && strcmp(by, groupings[each].key) == 0)
            return each;
    }
    /* The zone that a lock was taken in, or memory allocated in, is its parent too. */
    return strcmp(by, "zone") == 0 ? BY_PARENT : BY_NOTHING;
}

static bool choose_grouping(report_job *job, const char *by, error *e)
{
    static const char value_prefix[] = "value:";
    stats_request *query = &job->query;
    query->by = grouping_named(by);
    bool keyed = strncmp(by, value_prefix, sizeof value_prefix - 1) == 0;
    job->by_field = !keyed && job->kind->groupings & BY(VALUE) && !(job->kind->groupings >> query->by & 1);
    if (keyed || job->by_field) {
        query->value_key = text_of(keyed ? by + sizeof value_prefix - 1 : by);
        query->by = query->value_key.size > 0 ? BY_VALUE : BY_NOTHING;
    }
    if (query->by == BY_NOTHING)
        return fail(e, NOT_A_GROUP, by);
    return job->kind->groupings >> query->by & 1 || fail(e, WRONG_GROUP, job->kind->name, groupings[query->by].key);
}

static bool check_sort(report_job *job, const char *sort, error *e)
{
    const report_kind *kind = job->kind;
    table *t = open_table(job, job->query.by == BY_STACK && kind->by_stack ? kind->by_stack : kind->tables[0]);
    const table_column *found = column_named(t, sort);
    bool sound = found && found->kind != CELL_STACK && found->kind != CELL_BARS;
    bytes keys = {0};
    for (const table_column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (c->key && !(c->flags & FOR_PEOPLE) && c->kind != CELL_STACK)
            bytes_printf(&keys, "%s%s", keys.size ? ", " : "", c->key);
    }
    if (!sound)
        fail(e, "%s cannot be sorted that way: --sort \"%s\" is not one of: %s", kind->name, sort,
             bytes_c_string(&keys));
    ztk_bytes_free(&keys);
    table_discard(t);
    return sound;
}

bool report_prepare(report_job *job, option_lookup *lookup, const void *options, error *e)
{
    *job = (report_job){.query.range = EVERYTHING, .lookup = lookup, .options = options};
    const char *by = given(job, "by");
    const char *sort = given(job, "sort");
    const char *limit = given(job, "limit");
    if (!choose_report(job, e) || !check_own_options(job, e) || (by && !choose_grouping(job, by, e)) ||
        (sort && !check_sort(job, sort, e)))
        return false;
    job->query.name = text_of(given(job, "name"));
    job->query.exact = given(job, "exact") != NULL;
    job->view = (table_view){.filter = job->query.name,
                             .sort = sort ? sort : job->kind->sort,
                             .reverse = given(job, "reverse") != NULL,
                             .limited = limit != NULL};
    return !limit || parse_count(limit, &job->view.limit) || fail(e, "--limit \"%s\" is not a number of rows", limit);
}

bool report_run(report_job *job, trace *t, report *out, error *e)
{
    job->trace = t;
    job->catalog = &t->catalog;
    job->out = out;
    job->error = e;
    if (job->by_field && !trace_has_field(t, job->query.value_key))
        return grouping_named(job->query.value_key.data) != BY_NOTHING
                   ? fail(e, WRONG_GROUP, job->kind->name, job->query.value_key.data)
                   : fail(e, NOT_A_GROUP, job->query.value_key.data);
    if (job->kind->has_no_threads && job->query.range.tracks)
        return fail(e, "%s belong to no thread", job->kind->name);
    if (!job->kind->run(job))
        return false;
    const char *zone = given(job, "zone");
    uint64_t culled_ns = zone ? named_zone_culled_from(t, job->query.range.to_ns, text_of(zone)) : 0;
    if (culled_ns != 0) {
        report_field(out, "culled_from_ns", NULL, TIME_CELL((int64_t)culled_ns));
        report_note(out, "\"%s\" is culled from %s, so this lacks its later calls.", zone,
                    format_time((int64_t)culled_ns).chars);
    }
    out->omitted.count[OMISSION_OTHER_NAMES] |= job->query.name.size > 0 || job->view.only;
    report_omissions(out, t, &job->query.range, job->has_caveats ? &job->caveats : NULL);
    return true;
}
