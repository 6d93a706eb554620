/* All tracks go into one stream, in order of time, so that a trace of many thousands of them needs no more files. */
#include "convert/export/ctf.h"

#include "ctf/writer.h"
#include "query/scan/tracepoints.h"

#define FIELD(label, kind) {.name = (label), .type = ZTK_FIELD_##kind}

/* Each event has the fields `track` and `name`, and then those of its kind. */
enum { OTHER = UINT8_MAX + 1, COMMON_FIELDS = 2, OWN_FIELD_LIMIT = COMMON_FIELDS + KIND_FIELD_LIMIT };

static const kind_description other = {"other", .fields = {FIELD("kind", U64), FIELD("payload", BYTES)}};

typedef struct {
    const trace *trace;
    ctf_stream stream;
    int code;
    uint32_t kind_ids[OTHER + 1];
    map point_ids;
    tracepoint_book book;
    bytes spelt;
} exporter;

static ztk_value text_value(text t)
{
    return (ztk_value){t.size, t.data ? t.data : "", 0};
}

static void append(exporter *x, const event *e, ctf_event out)
{
    const catalog *c = &x->trace->catalog;
    const track_record *track = catalog_track(c, e->track);
    uint64_t wall_ns = c->recording.start_wall_ns + e->time_ns;
    out.time_ns = wall_ns - min_u64(wall_ns, x->trace->start_ns);
    out.process_id = (uint32_t)catalog_process(c, track->process)->pid;
    out.thread_id = (uint32_t)track->system_id;
    x->code = x->code ? x->code : ztk_ctf_append(&x->stream, &out);
}

/* ---- Tracepoints, as the ctf back end writes them ---- */

static text spelt_copy(exporter *x, const field_value *value, arena *texts)
{
    x->spelt.size = 0;
    format_field(&x->spelt, value);
    return arena_copy(texts, bytes_text(&x->spelt));
}

static ztk_value value_of_field(exporter *x, field_value value, arena *texts)
{
    if (value.field->type != ZTK_FIELD_TEXT) {
        bool is_bytes = value.field->type == ZTK_FIELD_BYTES;
        return (ztk_value){is_bytes ? value.data.size : value.bits, value.data.data, ztk_i_width(value.field->type)};
    }
    if (!value.is_array)
        return text_value(value.is_null || value.was_cut ? spelt_copy(x, &value, texts) : value.data);
    bytes pointers = {0};
    for (field_value element; next_element(&value, &element);) {
        const char *string = spelt_copy(x, &element, texts).data;
        ztk_bytes_append(&pointers, (const void *)&string, sizeof string);
    }
    ztk_value all = {pointers.size / sizeof(char *), arena_copy(texts, bytes_text(&pointers)).data, sizeof(char *)};
    ztk_bytes_free(&pointers);
    return all;
}

/* False if its payload is not whole. */
static bool put_tracepoint(exporter *x, const event *e)
{
    const tracepoint *point = tracepoint_at(&x->book, &x->trace->catalog, e->site);
    ztk_value values[ZTK_I_FIELD_LIMIT];
    arena texts = {0};
    ctf_event out = {.id = (uint32_t)map_get(&x->point_ids, e->site), .fields = point->fields.items, .values = values};
    field_value value;
    for (field_reader reader = fields_of_event(point, e); next_field(&reader, &value);)
        values[out.count++] = value_of_field(x, value, &texts);
    bool whole = out.count == point->fields.count;
    if (whole && out.id == 0) {
        x->code =
            ztk_ctf_declare(x->stream.folder, point->provider.data, point->name.data, out.fields, out.count, &out.id);
        if (x->code == 0)
            map_set(&x->point_ids, e->site, out.id);
    }
    if (whole)
        append(x, e, out);
    arena_free(&texts);
    return whole;
}

/* ---- All other events ---- */

static void take_values(const exporter *x, const event *e, const kind_description *kind, ztk_value *values)
{
    const site_record *site = catalog_site(&x->trace->catalog, e->site);
    text rest = e->payload;
    if (kind == &other) {
        values[0].bits = e->kind;
        values[1] = text_value(rest);
    } else if (e->kind == EVENT_BEGIN) {
        values[0] = text_value(site->function);
        values[1] = text_value(site->file);
        values[2].bits = site->line;
    } else if (e->kind == EVENT_END) {
        values[0].bits = e->time_ns - e->begin_ns;
        values[1].bits = e->self_ns;
    } else if (e->kind == EVENT_MESSAGE || e->kind == EVENT_MESSAGE_LITERAL) {
        values[0] = text_value(message_text(x->trace, e));
        values[1] = text_value(text_of(severity_name(site)));
    } else {
        for (size_t i = 0; i < KIND_FIELD_LIMIT; i++) {
            size_t taken = (size_t)min_u64(i * sizeof(uint64_t), rest.size);
            bool is_text = kind->fields[i].type == ZTK_FIELD_TEXT;
            values[i] = is_text ? text_value((text){rest.data + taken, rest.size - taken})
                                : (ztk_value){.bits = event_word(e, i)};
        }
    }
}

static void put_event(void *context, const event *e, text notes)
{
    (void)notes;
    exporter *x = context;
    if (x->code != 0 || (is_tracepoint(e) && put_tracepoint(x, e)))
        return;
    const catalog *c = &x->trace->catalog;
    size_t row = describe_kind(e->kind)->name ? (size_t)e->kind : OTHER;
    const kind_description *kind = row == OTHER ? &other : describe_kind(e->kind);
    bool named = e->site != SITE_UNKNOWN && e->kind != EVENT_LOST;
    ztk_field fields[OWN_FIELD_LIMIT] = {FIELD("track", TEXT), FIELD("name", TEXT)};
    ztk_value values[OWN_FIELD_LIMIT] = {text_value(catalog_track(c, e->track)->name),
                                         text_value(named ? catalog_site(c, e->site)->name : text_of(""))};
    memcpy(fields + COMMON_FIELDS, kind->fields, sizeof kind->fields);
    take_values(x, e, kind, values + COMMON_FIELDS);
    uint32_t count = COMMON_FIELDS;
    while (count < OWN_FIELD_LIMIT && fields[count].name)
        count++;
    if (x->kind_ids[row] == 0)
        x->code = ztk_ctf_declare(x->stream.folder, "zonetick", kind->name, fields, count, &x->kind_ids[row]);
    append(x, e, (ctf_event){.id = x->kind_ids[row], .fields = fields, .values = values, .count = count});
    if (e->kind == EVENT_LOST)
        ztk_ctf_discard(&x->stream, event_word(e, 0));
}

int export_ctf(const export_job *job)
{
    exporter x = {.trace = job->trace, .stream.folder = {job->fd, "."}};
    selection wanted = *job->range;
    wanted.kinds = KINDS_ALL_EVENTS;
    x.code = ztk_ctf_begin(x.stream.folder);
    each_event_in_order(job->trace, &wanted, put_event, &x);
    int closed = ztk_ctf_close(&x.stream, true);
    map_free(&x.point_ids);
    tracepoint_book_free(&x.book);
    ztk_bytes_free(&x.spelt);
    return x.code ? x.code : closed;
}

bool ctf_writes_file(const char *name)
{
    return strcmp(name, CTF_METADATA_NAME) == 0 || strncmp(name, CTF_STREAM_PREFIX, strlen(CTF_STREAM_PREFIX)) == 0;
}
