/* libzonetick-trace: <zonetick/trace.h> over the queries that the commands use. */
#include "convert/export/entries.h"
#include "convert/import/import.h"
#include "platform/recovery.h"
#include "query/reports/info.h"
#include "query/reports/stats.h"

#include <math.h>

struct ztk_trace {
    trace *trace;
    bool walking, checked, out_of_memory;
    ztk_trace_info info;
};

/* What ztk_trace_stats gives is the start of this. */
typedef struct {
    ztk_stats shown;
    VEC(ztk_stats_row) rows;
    VEC(const ztk_stats_row *) pointers;
} whole_stats;

static _Thread_local error last_error;

const char *ztk_trace_error(void)
{
    return last_error.message;
}

/* One call of the library: what it was given, and what it is to return. */
typedef struct {
    ztk_trace *handle;
    const char *path;
    uint32_t kinds;
    const ztk_filter *filter;
    ztk_event_visitor *visit;
    void *context;
    map threads; /* that the filter selects */
    int walked;
    ztk_stats *stats;
} library_call;

static bool attempt(void (*run)(void *), library_call *call)
{
    bool done = heap_try(run, call);
    map_free(&call->threads);
    if (!done && call->handle)
        call->handle->out_of_memory = true;
    return done || fail(&last_error, "out of memory");
}

static void open_trace(void *context)
{
    library_call *call = context;
    import_report unused;
    call->handle = NEW(ztk_trace);
    call->handle->trace = open_any_trace(call->path, &(import_options){0}, &unused, &last_error);
}

ztk_trace *ztk_trace_open(const char *path)
{
    library_call call = {.path = path};
    if ((path || fail(&last_error, "no path was given")) && attempt(open_trace, &call) && call.handle &&
        call.handle->trace)
        return call.handle;
    free(call.handle);
    return NULL;
}

void ztk_trace_close(ztk_trace *handle)
{
    if (handle)
        trace_close(handle->trace);
    free(handle);
}

static bool can_read(const ztk_trace *handle)
{
    if (!handle) {
        fail(&last_error, "no trace was given");
        return false;
    }
    if (handle->out_of_memory)
        return fail(&last_error, "memory ran out while this trace was read; close it, and open it again");
    return !handle->walking || fail(&last_error, "the trace is being walked; open it once more to read it meanwhile");
}

static void check_all(void *context)
{
    ztk_trace *handle = ((library_call *)context)->handle;
    trace_info found;
    info_query(handle->trace, &found);
    handle->checked = true;
    handle->info = (ztk_trace_info){.complete = found.complete,
                                    .duration_ns = handle->trace->end_ns - handle->trace->from_ns,
                                    .processes = found.processes,
                                    .threads = found.threads,
                                    .zones = found.zones,
                                    .unfinished_zones = found.caveats.unfinished_zones,
                                    .spans = found.spans,
                                    .frames = found.frames,
                                    .messages = found.messages,
                                    .lost_events = found.caveats.lost_events};
    vec_each (const problem, each, &found.problems)
        handle->info.problems += each->count;
    info_free(&found);
}

const ztk_trace_info *ztk_trace_check(ztk_trace *handle)
{
    return can_read(handle) && (handle->checked || attempt(check_all, &(library_call){.handle = handle}))
               ? &handle->info
               : NULL;
}

/* The request's range may point to `threads`. */
static bool read_filter(const trace *t, const ztk_filter *given, stats_request *request, map *threads)
{
    ztk_filter filter = ZTK_FILTER_INIT;
    if (given && given->size < offsetof(ztk_filter, exact) + sizeof given->exact)
        return fail(&last_error, "the filter's size is not set; start from ZTK_FILTER_INIT");
    if (given)
        memcpy(&filter, given, (size_t)min_u64(given->size, sizeof filter));
    if (filter.from_ns >= filter.to_ns)
        return fail(&last_error, "the filter's from_ns must be earlier than its to_ns");
    request->range = EVERYTHING;
    request->range.from_ns = file_time(t, filter.from_ns);
    request->range.to_ns = filter.to_ns == INT64_MAX ? UINT64_MAX : file_time(t, filter.to_ns);
    request->range.tracks = filter.thread ? threads : NULL;
    request->name = text_of(filter.name ? filter.name : "");
    request->exact = filter.exact != 0;
    return !filter.thread || select_threads(t, filter.thread, threads, &last_error);
}

static void walk(void *context)
{
    library_call *call = context;
    trace *t = call->handle->trace;
    stats_request request = {0};
    if (read_filter(t, call->filter, &request, &call->threads))
        call->walked = each_entry(t, &request.range, call->kinds, request.name, call->visit, call->context);
}

int ztk_trace_walk(ztk_trace *handle, uint32_t kinds, const ztk_filter *filter, ztk_event_visitor *visit, void *context)
{
    library_call call = {handle, NULL, kinds, filter, visit, context, .walked = -1};
    if (can_read(handle) && (visit || fail(&last_error, "no visitor was given"))) {
        handle->walking = true;
        attempt(walk, &call);
        handle->walking = false;
    }
    return call.walked;
}

static bool read_subject(ztk_event_kind of, stats_request *request)
{
    static const ztk_event_kind kinds[] = {[OF_ZONES] = ZTK_EVENT_ZONE,
                                           [OF_FRAMES] = ZTK_EVENT_FRAME,
                                           [OF_PLOTS] = ZTK_EVENT_PLOT,
                                           [OF_SPANS] = ZTK_EVENT_SPAN,
                                           [OF_GPU] = ZTK_EVENT_GPU_ZONE};
    for (request->of = 0; of != 0 && request->of < COUNT_OF(kinds); request->of++) {
        if (kinds[request->of] == of)
            return true;
    }
    return fail(&last_error, "there are statistics of zones, frames, spans, GPU zones or plots, one kind at a time");
}

static ztk_stats_row shown_row(const stats_row *row, bool of_plot)
{
    const site_record *site = row->site;
    ztk_stats_row out = {site->name.data,
                         site->function.data,
                         site->file.data,
                         (uint32_t)site->line,
                         row->count,
                         row->total_ns,
                         row->self_ns,
                         NAN,
                         NAN,
                         NAN,
                         NAN,
                         NAN,
                         NAN,
                         NAN};
    if (of_plot && row->finite == 0)
        return out;
    double *percentiles[PERCENTILE_COUNT] = {&out.p50, &out.p90, &out.p99};
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        *percentiles[i] = of_plot ? row->percentile[i] : (double)row->percentile_ns[i];
    out.mean = row->mean;
    out.deviation = row->deviation;
    out.min = of_plot ? row->min : (double)row->min_ns;
    out.max = of_plot ? row->max : (double)row->max_ns;
    return out;
}

static int by_total(const void *left, const void *right)
{
    const ztk_stats_row *a = left;
    const ztk_stats_row *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : strcmp(a->name, b->name);
}

static ztk_stats *answer(trace *t, const stats_request *request)
{
    stats_result result;
    stats_query(t, request, &result);
    whole_stats *stats = NEW(whole_stats);
    vec_each (const stats_row, row, &result.rows) {
        if (row->count > 0)
            *vec_add(&stats->rows) = shown_row(row, request->of == OF_PLOTS);
    }
    vec_sort(&stats->rows, by_total);
    vec_each (const ztk_stats_row, row, &stats->rows)
        *vec_add(&stats->pointers) = row;
    stats->shown = (ztk_stats){trace_complete(t), result.caveats.lost_events, result.caveats.unfinished_zones,
                               stats->pointers.count, stats->pointers.items};
    stats_result_free(&result);
    return &stats->shown;
}

static void find_stats(void *context)
{
    library_call *call = context;
    stats_request request = {0};
    if (read_subject((ztk_event_kind)call->kinds, &request) &&
        read_filter(call->handle->trace, call->filter, &request, &call->threads))
        call->stats = answer(call->handle->trace, &request);
}

ztk_stats *ztk_trace_stats(ztk_trace *handle, ztk_event_kind of, const ztk_filter *filter)
{
    library_call call = {handle, NULL, of, .filter = filter};
    return can_read(handle) && attempt(find_stats, &call) ? call.stats : NULL;
}

void ztk_stats_free(ztk_stats *shown)
{
    whole_stats *stats = (whole_stats *)shown;
    if (stats) {
        vec_free(&stats->rows);
        vec_free(&stats->pointers);
    }
    free(stats);
}
