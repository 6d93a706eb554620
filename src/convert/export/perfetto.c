/* Perfetto's protocol buffers: one sequence of track events, with names and sources interned. Its readers sort by time
 * and keep the order of ties, so packets need to be in order only within a track. */
#include "base/units.h"
#include "convert/export/items.h"
#include "convert/export/output.h"
#include "convert/export/protobuf.h"
#include "query/reports/requests.h"
#include "query/scan/nesting.h"
#include "query/scan/range.h"

/* The numbers of the fields, by message, from perfetto_trace.proto. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum {
    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PROCESS = 3,
    DESCRIPTOR_THREAD = 4,
    DESCRIPTOR_PARENT = 5,
    DESCRIPTOR_COUNTER = 8
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum {
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_SOURCE_ID = 34,
    EVENT_REAL_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
};
enum {
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_SIGNED = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_STRING = 6,
    ANNOTATION_JSON = 9,
    ANNOTATION_NAME = 10
};
enum { INTERNED_NAME = 2, INTERNED_SOURCE = 4 };
enum { ENTRY_ID = 1, ENTRY_NAME = 2, SOURCE_FILE = 2, SOURCE_FUNCTION = 3, SOURCE_LINE = 4 };

enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
typedef enum { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 } event_type;

/* A track of the trace has its id, plus 1, as its uuid. Processes come after those, and then the tracks made here. */
enum { FIRST_PROCESS_UUID = TRACK_LIMIT + 1, FIRST_MADE_UUID = FIRST_PROCESS_UUID + PROCESS_LIMIT, ROWS_TRIED = 64 };

typedef struct {
    uint64_t uuid, free_from_ns;
} row;

/* The tracks for one counter, or for one thread's stretches of one name, which take as many as overlap. */
typedef struct {
    VEC(row) rows;
    uint32_t next;
} row_group;

typedef struct {
    trace *trace;
    export_output out;
    shown_ids ids;
    map described, interned;
    intern_table group_keys;
    VEC(row_group) groups;
    uint64_t made_tracks, too_deep;
    argument_list arguments;
    bytes scratch;
    size_t packet, body;
} exporter;

static void open_packet(exporter *x, unsigned flags, unsigned field)
{
    export_output_pass_on(&x->out);
    x->packet = proto_open(&x->out.held, TRACE_PACKET);
    proto_number(&x->out.held, PACKET_SEQUENCE, 1);
    if (flags)
        proto_number(&x->out.held, PACKET_FLAGS, flags);
    x->body = proto_open(&x->out.held, field);
}

static void close_packet(exporter *x)
{
    proto_close(&x->out.held, x->body);
    proto_close(&x->out.held, x->packet);
}

/* ---- Tracks, each described before its first use ---- */

static bool is_new(map *seen, uint64_t key)
{
    bool unseen = map_get(seen, key) == 0;
    if (unseen)
        map_set(seen, key, 1);
    return unseen;
}

static uint64_t process_track(exporter *x, uint64_t process)
{
    bytes *out = &x->out.held;
    uint64_t uuid = FIRST_PROCESS_UUID + process % PROCESS_LIMIT;
    if (!is_new(&x->described, uuid))
        return uuid;
    open_packet(x, 0, PACKET_TRACK);
    proto_number(out, DESCRIPTOR_UUID, uuid);
    size_t opened = proto_open(out, DESCRIPTOR_PROCESS);
    proto_number(out, PROCESS_PID, map_get(&x->ids.pids, process));
    proto_string(out, PROCESS_NAME, catalog_process(&x->trace->catalog, process)->name);
    proto_close(out, opened);
    close_packet(x);
    return uuid;
}

static uint64_t own_track(exporter *x, uint32_t id)
{
    bytes *out = &x->out.held;
    uint64_t uuid = (uint64_t)id + 1;
    if (!is_new(&x->described, uuid))
        return uuid;
    const track_record *track = catalog_track(&x->trace->catalog, id);
    uint64_t parent = process_track(x, track->process);
    open_packet(x, 0, PACKET_TRACK);
    proto_number(out, DESCRIPTOR_UUID, uuid);
    proto_number(out, DESCRIPTOR_PARENT, parent);
    if (map_get(&x->ids.threads, id)) {
        size_t opened = proto_open(out, DESCRIPTOR_THREAD);
        proto_number(out, THREAD_PID, map_get(&x->ids.pids, track->process));
        proto_number(out, THREAD_TID, map_get(&x->ids.tids, id));
        proto_string(out, THREAD_NAME, track->name);
        proto_close(out, opened);
    } else {
        proto_string(out, DESCRIPTOR_NAME, track->name);
    }
    close_packet(x);
    return uuid;
}

static row *add_row(exporter *x, row_group *group, uint64_t parent, text name, bool is_counter)
{
    bytes *out = &x->out.held;
    row *made = vec_add(&group->rows);
    *made = (row){FIRST_MADE_UUID + x->made_tracks++, 0};
    open_packet(x, 0, PACKET_TRACK);
    proto_number(out, DESCRIPTOR_UUID, made->uuid);
    proto_number(out, DESCRIPTOR_PARENT, parent);
    proto_string(out, DESCRIPTOR_NAME, name);
    if (is_counter)
        proto_close(out, proto_open(out, DESCRIPTOR_COUNTER));
    close_packet(x);
    return made;
}

static uint64_t track_for(exporter *x, const item *i)
{
    const track_record *track = catalog_track(&x->trace->catalog, i->track);
    bool is_counter = i->kind == ITEM_COUNTER;
    if (!is_counter && (i->kind != ITEM_STRETCH || track->kind == TRACK_FRAMES))
        return own_track(x, i->track);
    uint64_t parent = is_counter ? process_track(x, track->process) : own_track(x, i->track);
    x->scratch.size = 0;
    ztk_bytes_append(&x->scratch, &parent, sizeof parent);
    bytes_add(&x->scratch, text_of(is_counter ? "" : i->category));
    if (strcmp(i->category, SCHEDULING_CATEGORY) != 0) {
        bytes_add(&x->scratch, text_of(is_counter ? "" : ": "));
        bytes_add(&x->scratch, i->name);
    }
    uint32_t number = ztk_intern(&x->group_keys, bytes_text(&x->scratch));
    if (number > x->groups.count)
        *vec_add(&x->groups) = (row_group){0};

    row_group *group = &x->groups.items[number - 1];
    row *found = NULL;
    for (uint32_t tried = 0; !found && tried < min_u64(group->rows.count, ROWS_TRIED); tried++) {
        row *each = &group->rows.items[group->next++ % group->rows.count];
        found = each->free_from_ns <= i->time_ns ? each : NULL;
    }
    if (!found)
        found = add_row(x, group, parent, (text){x->scratch.data + sizeof parent, x->scratch.size - sizeof parent},
                        is_counter);
    found->free_from_ns = is_counter ? 0 : i->end_ns ? i->end_ns : UINT64_MAX;
    return found->uuid;
}

/* ---- Events ---- */

static void open_event(exporter *x, event_type type, uint64_t track, unsigned flags)
{
    open_packet(x, flags, PACKET_EVENT);
    proto_number(&x->out.held, EVENT_TYPE, type);
    proto_number(&x->out.held, EVENT_TRACK, track);
}

/* The format has no time before 0. */
static void close_event(exporter *x, uint64_t time_ns)
{
    proto_close(&x->out.held, x->body);
    proto_number(&x->out.held, PACKET_TIME, time_ns - min_u64(time_ns, x->trace->start_ns));
    proto_close(&x->out.held, x->packet);
}

static void put_annotations(exporter *x, const argument_list *a)
{
    bytes *out = &x->out.held;
    vec_each (const argument, each, &a->list) {
        size_t opened = proto_open(out, EVENT_ANNOTATION);
        proto_string(out, ANNOTATION_NAME, text_equal(each->key, text_of("text")) ? text_of("value.text") : each->key);
        if (each->type == ARGUMENT_SIGNED || each->type == ARGUMENT_UNSIGNED)
            proto_number(out, each->type == ARGUMENT_SIGNED ? ANNOTATION_SIGNED : ANNOTATION_UNSIGNED, each->bits);
        else if (each->type == ARGUMENT_REAL)
            proto_fixed(out, ANNOTATION_REAL, each->bits);
        else
            proto_string(out, each->type == ARGUMENT_TEXT ? ANNOTATION_STRING : ANNOTATION_JSON,
                         argument_text(a, each));
        proto_close(out, opened);
    }
    if (a->lines.size > 0) {
        size_t opened = proto_open(out, EVENT_ANNOTATION);
        proto_string(out, ANNOTATION_NAME, text_of("text"));
        proto_string(out, ANNOTATION_STRING, bytes_text(&a->lines));
        proto_close(out, opened);
    }
}

static void put_item(void *context, const item *i)
{
    exporter *x = context;
    bytes *out = &x->out.held;
    uint64_t track = track_for(x, i);
    open_event(x, i->kind == ITEM_COUNTER ? COUNTER : i->kind == ITEM_STRETCH ? SLICE_BEGIN : INSTANT, track, 0);
    if (i->kind == ITEM_COUNTER) {
        const argument *value = i->arguments->list.items;
        proto_fixed(out, EVENT_REAL_VALUE,
                    value->type == ARGUMENT_REAL ? value->bits : bits_of_real((double)value->bits));
    } else {
        proto_string(out, EVENT_CATEGORY, text_of(i->category));
        proto_string(out, EVENT_NAME, i->name);
        put_annotations(x, i->arguments);
    }
    if (i->kind == ITEM_FLOW_OUT)
        proto_fixed(out, EVENT_FLOW, i->id);
    close_event(x, i->time_ns);
    if (i->kind == ITEM_STRETCH && i->end_ns != 0) {
        open_event(x, SLICE_END, track, 0);
        close_event(x, i->end_ns);
    }
}

/* ---- Zones ---- */

static void intern_site(exporter *x, uint64_t id, const site_record *site)
{
    bytes *out = &x->out.held;
    open_packet(x, NEEDS_STATE, PACKET_INTERNED);
    size_t opened = proto_open(out, INTERNED_NAME);
    proto_number(out, ENTRY_ID, id);
    proto_string(out, ENTRY_NAME, qualified_name(site));
    proto_close(out, opened);
    if (site->file.size > 0) {
        opened = proto_open(out, INTERNED_SOURCE);
        proto_number(out, ENTRY_ID, id);
        proto_string(out, SOURCE_FILE, site->file);
        proto_string(out, SOURCE_FUNCTION, site->function);
        proto_number(out, SOURCE_LINE, (uint32_t)site->line);
        proto_close(out, opened);
    }
    close_packet(x);
}

static void put_flows(exporter *x, const nested_zone *zone)
{
    scanner in = scanner_of(zone->notes);
    uint64_t last_id = 0;
    for (event note; next_note(&in, &note);) {
        if (note.kind == EVENT_GPU_ORIGIN)
            proto_fixed(&x->out.held, EVENT_FLOW_END, gpu_flow_id(&x->trace->catalog, zone->track, &note));
        if (!(LINK_KINDS & KIND_BIT(note.kind)))
            continue;
        x->scratch.size = 0;
        format_link(&x->scratch, &note);
        uint64_t id = ztk_hash(bytes_text(&x->scratch));
        if (id != last_id)
            proto_fixed(&x->out.held, EVENT_FLOW, last_id = id);
    }
}

static bool is_suspension(const exporter *x, const nested_zone *zone)
{
    return zone->ending == EVENT_END_SUSPENSION ||
           site_is_pause(catalog_site(&x->trace->catalog, zone->site), PAUSE_SUSPENSION);
}

static void open_zone_slice(void *context, const nested_zone *zone)
{
    exporter *x = context;
    const site_record *site = catalog_site(&x->trace->catalog, zone->site);
    uint64_t id = (uint64_t)zone->site + 1;
    if (is_suspension(x, zone))
        return;
    if (zone->depth >= PERFETTO_DEPTH_LIMIT) {
        x->too_deep++;
        return;
    }
    if (is_new(&x->interned, id))
        intern_site(x, id, site);
    open_event(x, SLICE_BEGIN, own_track(x, zone->track), NEEDS_STATE);
    proto_number(&x->out.held, EVENT_NAME_ID, id);
    if (site->file.size > 0)
        proto_number(&x->out.held, EVENT_SOURCE_ID, id);
    else if (site->function.size > 0)
        proto_string(&x->out.held, EVENT_CATEGORY, site->function);
    arguments_of_notes(&x->arguments, &x->trace->catalog, zone->notes);
    put_annotations(x, &x->arguments);
    put_flows(x, zone);
    close_event(x, zone->begin_ns);
}

/* An unfinished zone only begins, and Perfetto shows it as that. */
static void close_zone_slice(void *context, const nested_zone *zone)
{
    exporter *x = context;
    if (zone->ending != EVENT_END || is_suspension(x, zone) || zone->depth >= PERFETTO_DEPTH_LIMIT)
        return;
    open_event(x, SLICE_END, own_track(x, zone->track), 0);
    close_event(x, zone->end_ns);
}

int export_perfetto(const export_job *job)
{
    exporter x = {.trace = job->trace};
    export_output_open(&x.out, job, false);
    find_shown_ids(x.trace, &x.ids);
    open_packet(&x, STATE_CLEARED, PACKET_INTERNED);
    close_packet(&x);
    each_zone_nested(x.trace, job->range,
                     &(nesting_listener){open_zone_slice, close_zone_slice, .context = &x, .with_notes = true});
    each_item(&(item_walk){x.trace, job->range, put_item, .context = &x});
    if (x.too_deep > 0 && job->left_out)
        bytes_printf(job->left_out, "%s zone%s more than %d deep, which Perfetto cannot show",
                     format_count(x.too_deep).chars, plural(x.too_deep), PERFETTO_DEPTH_LIMIT);

    shown_ids_free(&x.ids);
    map_free(&x.described);
    map_free(&x.interned);
    ztk_intern_free(&x.group_keys);
    vec_each (row_group, group, &x.groups)
        vec_free(&group->rows);
    vec_free(&x.groups);
    argument_list_free(&x.arguments);
    ztk_bytes_free(&x.scratch);
    return export_output_close(&x.out);
}
