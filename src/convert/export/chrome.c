/* Chrome's Trace Event Format. Times are microseconds with three decimals, which is exact. */
#include "base/escape.h"
#include "base/scratch_file.h"
#include "base/sorter.h"
#include "convert/export/items.h"
#include "convert/export/output.h"
#include "convert/import/chrome_event.h"
#include "query/reports/requests.h"
#include "query/scan/nesting.h"
#include "query/scan/range.h"

#include <inttypes.h>

enum { SORT_BYTES = 16 << 20 };

typedef struct {
    trace *trace;
    const selection *range;
    export_output out;
    uint64_t events, ids_given;
    sorter *phases;    /* of requests: by id and begin, the track, the depth and the id */
    sorter *gpu_flows; /* their ends: by id, whether it is the finish, and track, the time and the name */
    bytes scratch;
    shown_ids ids;
    argument_list arguments;
    map sites; /* what all zones of each have in common, as JSON */
    arena texts;
    uint32_t unfinished_track;    /* of the last unfinished zone */
    uint64_t unfinished_begin_ns; /* and its begin */
    VEC(uint32_t) awaiting_end;   /* the depths of the open zones that were written as a begin and an end */
} exporter;

static void put_number(exporter *x, const char *before, uint64_t number)
{
    put_chars(&x->out, before);
    put_decimal(&x->out, number);
}

static void put_microseconds(exporter *x, const char *before, int64_t ns)
{
    uint64_t magnitude = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    put_chars(&x->out, before);
    put_number(x, ns < 0 ? "-" : "", magnitude / 1000);
    put_number(x, magnitude % 1000 < 10 ? ".00" : magnitude % 1000 < 100 ? ".0" : ".", magnitude % 1000);
}

/* These leave the event's object open, for more fields. */
static void begin_event(exporter *x, char letter, uint64_t pid, uint64_t tid)
{
    export_output_pass_on(&x->out);
    put_chars(&x->out, x->events++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    ztk_bytes_append(&x->out.held, &letter, 1);
    put_number(x, "\",\"pid\":", pid);
    put_number(x, ",\"tid\":", tid);
}

static void begin_timed(exporter *x, char letter, uint32_t track, uint64_t time_ns)
{
    begin_event(x, letter, map_get(&x->ids.pids, catalog_track(&x->trace->catalog, track)->process),
                map_get(&x->ids.tids, track));
    put_microseconds(x, ",\"ts\":", relative_time(x->trace, time_ns));
}

static void begin_named(exporter *x, char letter, uint32_t track, uint64_t time_ns, const char *category, text name)
{
    begin_timed(x, letter, track, time_ns);
    bytes_printf(&x->out.held, ",\"cat\":\"%s\",\"name\":", category);
    escape_json(&x->out.held, name);
}

static void put_name(exporter *x, const char *what, uint64_t pid, uint64_t tid, text name)
{
    begin_event(x, 'M', pid, tid);
    bytes_printf(&x->out.held, ",\"name\":\"%s\",\"args\":{\"name\":", what);
    escape_json(&x->out.held, name);
    put_chars(&x->out, "}}");
}

static void put_names(exporter *x)
{
    const catalog *c = &x->trace->catalog;
    vec_each (const meta_record, record, &c->processes.records)
        put_name(x, "process_name", map_get(&x->ids.pids, record->id), 0, record->process.name);
    vec_each (const meta_record, record, &c->tracks.records) {
        if ((map_get(&x->ids.threads, record->id) || record->track.kind == TRACK_GPU) &&
            selects_track(x->range, record->id))
            put_name(x, "thread_name", map_get(&x->ids.pids, record->track.process), map_get(&x->ids.tids, record->id),
                     record->track.name);
    }
}

/* Closes the arguments, which have been opened, and the event. A key that we use ourselves gets a prefix. */
static void end_with_arguments(exporter *x, const argument_list *a)
{
    bytes *out = &x->out.held;
    bool has_source = out->data[out->size - 1] != '{';
    vec_each (const argument, each, &a->list) {
        put_chars(&x->out, out->data[out->size - 1] == '{' ? "" : ",");
        x->scratch.size = 0;
        if (text_equal(each->key, text_of("text")) || (has_source && is_source_key(each->key)))
            bytes_add(&x->scratch, text_of("value."));
        bytes_add(&x->scratch, each->key);
        escape_json(out, bytes_text(&x->scratch));
        put_chars(&x->out, ":");
        format_argument_json(out, a, each);
    }
    if (a->lines.size > 0) {
        put_chars(&x->out, out->data[out->size - 1] == '{' ? "\"text\":" : ",\"text\":");
        escape_json(out, bytes_text(&a->lines));
    }
    put_chars(&x->out, "}}");
}

/* ---- Zones ---- */

/* A zone that was imported has its category back. Any other has ours, and its source. */
static const char *site_as_json(exporter *x, uint32_t id)
{
    const char *known = map_find(&x->sites, id);
    if (known)
        return known;
    const site_record *site = catalog_site(&x->trace->catalog, id);
    bool has_source = site->file.size > 0 || site->line > 0 || site->color & SITE_HAS_COLOR;
    bytes json = {0};
    bytes_add(&json, text_of(",\"cat\":"));
    escape_json(&json, has_source || site->function.size == 0 ? text_of("zone") : site->function);
    bytes_add(&json, text_of(",\"name\":"));
    escape_json(&json, qualified_name(site));
    bytes_add(&json, text_of(",\"args\":{"));
    if (has_source) {
        bytes_add(&json, text_of("\"source\":{\"function\":"));
        escape_json(&json, site->function);
        bytes_add(&json, text_of(",\"file\":"));
        escape_json(&json, site->file);
        bytes_printf(&json, ",\"line\":%" PRIu64, site->line);
        if (site->color & SITE_HAS_COLOR)
            bytes_printf(&json, ",\"color\":\"0x%06X\"", (unsigned)(site->color & 0xFFFFFF));
        bytes_add(&json, text_of("}"));
    }
    known = arena_copy(&x->texts, bytes_text(&json)).data;
    map_put(&x->sites, id, (void *)known);
    ztk_bytes_free(&json);
    return known;
}

static void put_flow(exporter *x, char letter, uint32_t track, uint64_t time_ns, const char *category, text name,
                     uint64_t id)
{
    begin_named(x, letter, track, time_ns, category, name);
    put_number(x, ",\"scope\":\"zonetick\",\"bp\":\"e\",\"id\":", id);
    put_chars(&x->out, "}");
}

static void keep_gpu_flow(exporter *x, uint64_t id, bool finishes, uint32_t track, uint64_t time_ns, text name)
{
    x->scratch.size = 0;
    ztk_bytes_varint(&x->scratch, time_ns);
    bytes_add(&x->scratch, name);
    sorter_add(x->gpu_flows, (sort_key){id, finishes, track}, bytes_text(&x->scratch));
}

static void keep_phase(exporter *x, const nested_zone *zone, const event *link)
{
    bytes *kept = &x->scratch;
    kept->size = 0;
    ztk_bytes_varint(kept, zone->track);
    ztk_bytes_varint(kept, zone->depth);
    size_t id_at = kept->size;
    format_link(kept, link);
    sorter_add(x->phases, (sort_key){ztk_hash((text){kept->data + id_at, kept->size - id_at}), zone->begin_ns, 0},
               bytes_text(kept));
}

/* An unfinished zone is not drawn as if it had a duration: it only begins. At one time, Perfetto sorts ends, then
 * complete events, then begins; so a zone that starts with an unfinished parent has to be a begin too, unless it has no
 * length. */
static void put_zone(void *context, const nested_zone *zone)
{
    exporter *x = context;
    const catalog *c = &x->trace->catalog;
    if (zone->ending == EVENT_END_SUSPENSION || site_is_pause(catalog_site(c, zone->site), PAUSE_SUSPENSION))
        return;
    bool complete = zone->ending == EVENT_END;
    if (!complete) {
        x->unfinished_track = zone->track;
        x->unfinished_begin_ns = zone->begin_ns;
    } else if (zone->track == x->unfinished_track && zone->begin_ns == x->unfinished_begin_ns &&
               zone->end_ns > zone->begin_ns && zone->depth < PERFETTO_DEPTH_LIMIT) {
        *vec_add(&x->awaiting_end) = zone->depth;
        complete = false;
    }
    begin_timed(x, complete ? 'X' : 'B', zone->track, zone->begin_ns);
    if (complete)
        put_microseconds(x, ",\"dur\":", (int64_t)(zone->end_ns - zone->begin_ns));
    put_chars(&x->out, site_as_json(x, zone->site));
    arguments_of_notes(&x->arguments, c, zone->notes);
    end_with_arguments(x, &x->arguments);
    scanner in = scanner_of(zone->notes);
    for (event note; next_note(&in, &note);) {
        if (LINK_KINDS & KIND_BIT(note.kind))
            keep_phase(x, zone, &note);
        else if (note.kind == EVENT_GPU_ORIGIN)
            keep_gpu_flow(x, gpu_flow_id(c, zone->track, &note), true, zone->track, zone->begin_ns,
                          catalog_site(c, note.site)->name);
    }
}

static void put_zone_end(void *context, const nested_zone *zone)
{
    exporter *x = context;
    if (x->awaiting_end.count == 0 || x->awaiting_end.items[x->awaiting_end.count - 1] != zone->depth)
        return;
    x->awaiting_end.count--;
    begin_timed(x, 'E', zone->track, zone->end_ns);
    put_chars(&x->out, "}");
}

/* ---- All else ---- */

static void put_item(void *context, const item *i)
{
    static const char letters[] = {[ITEM_INSTANT] = 'i', [ITEM_COUNTER] = 'C', [ITEM_STRETCH] = 'b'};
    exporter *x = context;
    if (i->kind == ITEM_FLOW_OUT) {
        if (i->in_zone)
            keep_gpu_flow(x, i->id, false, i->track, i->time_ns, i->name);
        return;
    }
    begin_named(x, letters[i->kind], i->track, i->time_ns, i->category, i->name);
    if (i->kind == ITEM_STRETCH)
        put_number(x, ",\"id\":", ++x->ids_given);
    put_chars(&x->out, i->kind == ITEM_INSTANT ? ",\"s\":\"t\",\"args\":{" : ",\"args\":{");
    end_with_arguments(x, i->arguments);
    if (i->kind == ITEM_STRETCH && i->end_ns != 0) {
        begin_named(x, 'e', i->track, i->end_ns, i->category, i->name);
        put_number(x, ",\"id\":", x->ids_given);
        put_chars(&x->out, "}");
    }
}

/* Each is a flow, with a step at the begin of each phase. A step is held back until the next shows if it is the last.
 */
static void put_requests(exporter *x)
{
    bytes held = {0};
    sort_key held_key = {0};
    uint64_t steps = 0;
    for (bool more = true; more;) {
        sort_key key = {0};
        text next = {0};
        more = sorter_next(x->phases, &key, &next);
        bool goes_on = more && held.size > 0 && key.first == held_key.first;
        if (goes_on && key.second == held_key.second && text_equal(next, bytes_text(&held)))
            continue;
        if (goes_on || steps > 0) {
            scanner in = scanner_of(bytes_text(&held));
            uint32_t track = (uint32_t)scan_varint(&in);
            scan_varint(&in);
            x->ids_given += steps == 0;
            put_flow(x, "stf"[(steps > 0) + !goes_on], track, held_key.second, "request",
                     (text){in.at, scanner_left(&in)}, x->ids_given);
        }
        steps = goes_on ? steps + 1 : 0;
        held.size = 0;
        bytes_add(&held, next);
        held_key = key;
    }
    ztk_bytes_free(&held);
}

static void put_gpu_flow_end(exporter *x, sort_key key, text kept)
{
    scanner in = scanner_of(kept);
    uint64_t time_ns = scan_varint(&in);
    put_flow(x, key.second ? 'f' : 's', key.third, time_ns, "gpu", (text){in.at, scanner_left(&in)}, key.first);
}

/* Readers take a flow for an error unless it has both ends, and each lies in a slice. */
static void put_gpu_flows(exporter *x)
{
    bytes start = {0};
    sort_key start_key = {0};
    sort_key key;
    for (text next; sorter_next(x->gpu_flows, &key, &next); start_key = key) {
        if (key.second && start.size > 0 && key.first == start_key.first) {
            put_gpu_flow_end(x, start_key, bytes_text(&start));
            put_gpu_flow_end(x, key, next);
        }
        start.size = 0;
        if (!key.second)
            bytes_add(&start, next);
    }
    ztk_bytes_free(&start);
}

int export_chrome(const export_job *job)
{
    trace *t = job->trace;
    const selection *range = job->range;
    exporter x = {.trace = t, .range = range, .phases = sorter_new(SORT_BYTES), .gpu_flows = sorter_new(SORT_BYTES)};
    export_output_open(&x.out, job, false);
    find_shown_ids(t, &x.ids);
    put_chars(&x.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    put_names(&x);
    /* Instants first: chrome://tracing drops one that is earlier than a begin before it which has no end. */
    each_item(&(item_walk){t, range, put_item, .context = &x});
    each_zone_nested(t, range, &(nesting_listener){put_zone, put_zone_end, .context = &x, .with_notes = true});
    put_requests(&x);
    put_gpu_flows(&x);
    caveats missing = caveats_of_range(t, range);
    bytes_printf(&x.out.held,
                 "\n],\"otherData\":{\"zonetick_start_ns\":\"%" PRIu64 "\",\"complete\":%s,\"lost_events\":%" PRIu64
                 ",\"unfinished_zones\":%" PRIu64 "}}\n",
                 t->catalog.recording.start_wall_ns, trace_complete(t) ? "true" : "false", missing.lost_events,
                 missing.unfinished_zones);

    x.out.error = x.out.error ? x.out.error : in_scratch_file(sorter_error(x.phases));
    x.out.error = x.out.error ? x.out.error : in_scratch_file(sorter_error(x.gpu_flows));
    sorter_free(x.phases);
    sorter_free(x.gpu_flows);
    ztk_bytes_free(&x.scratch);
    shown_ids_free(&x.ids);
    argument_list_free(&x.arguments);
    vec_free(&x.awaiting_end);
    map_free(&x.sites);
    arena_free(&x.texts);
    return export_output_close(&x.out);
}
