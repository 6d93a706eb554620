#include "convert/export/entries.h"

#include "query/replay/async.h"
#include "query/replay/lock_names.h"
#include "query/reports/info.h"
#include "query/scan/tracepoints.h"

enum { TIMED_KINDS = ZTK_EVENT_ZONE | ZTK_EVENT_FRAME | ZTK_EVENT_GPU_ZONE };

typedef struct {
    trace *trace;
    uint32_t kinds;
    text name;
    ztk_event_visitor *visit;
    void *context;
    bool in_spans, ended;
    tracepoint_book book;

    /* Of the entry at hand. */
    bytes text;
    bytes spelt; /* each argument's key and value, with a NUL after each */
    VEC(ztk_event_argument) arguments;
} entry_walk;

static const char *string_of(text t)
{
    return t.data ? t.data : "";
}

/* A NUL inside would be taken for its end. */
static void end_string(bytes *spelt, size_t start)
{
    for (size_t i = start; i < spelt->size; i++)
        spelt->data[i] = (char)(spelt->data[i] ? spelt->data[i] : ' ');
    ztk_bytes_append(spelt, "", 1);
}

/* Returns where its value is to start. */
static size_t begin_argument(entry_walk *w, text key)
{
    size_t start = w->spelt.size;
    bytes_add(&w->spelt, key);
    end_string(&w->spelt, start);
    return w->spelt.size;
}

static void add_fields(entry_walk *w, const event *e)
{
    field_reader fields = fields_of_event(tracepoint_at(&w->book, &w->trace->catalog, e->site), e);
    for (field_value value; next_field(&fields, &value);) {
        size_t start = begin_argument(w, text_of(value.field->name));
        format_field(&w->spelt, &value);
        end_string(&w->spelt, start);
    }
}

static void add_notes(entry_walk *w, text notes)
{
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        bool is_link = note.kind == EVENT_LINK || note.kind == EVENT_LINK_TEXT;
        if (note.kind == EVENT_TEXT) {
            bytes_add(&w->text, text_of(w->text.size ? "\n" : ""));
            bytes_add(&w->text, note.payload);
        } else if (is_tracepoint(&note)) {
            add_fields(w, &note);
        } else if (is_link || is_value(&note)) {
            size_t start =
                begin_argument(w, is_link ? text_of("request") : catalog_site(&w->trace->catalog, note.site)->name);
            (is_link ? format_link : format_value)(&w->spelt, &note);
            end_string(&w->spelt, start);
        }
    }
}

static void point_at_spellings(entry_walk *w, ztk_event *out)
{
    w->arguments.count = 0;
    for (size_t at = 0; at < w->spelt.size;) {
        const char *key = w->spelt.data + at;
        const char *value = key + strlen(key) + 1;
        *vec_add(&w->arguments) = (ztk_event_argument){key, value};
        at = (size_t)(value - w->spelt.data) + strlen(value) + 1;
    }
    out->arguments = w->arguments.items;
    out->argument_count = w->arguments.count;
    out->text = w->text.size ? bytes_c_string(&w->text) : "";
    out->text_size = w->text.size;
}

static ztk_event_kind kind_of(const entry_walk *w, const event *e, const site_record *site)
{
    uint32_t becomes = describe_kind(e->kind)->public_kinds;
    if (w->in_spans)
        return ZTK_EVENT_SPAN;
    if (becomes != TIMED_KINDS)
        return (ztk_event_kind)becomes;
    return site->kind == SITE_FRAME ? ZTK_EVENT_FRAME : site->kind == SITE_GPU ? ZTK_EVENT_GPU_ZONE : ZTK_EVENT_ZONE;
}

static const char *name_of(const entry_walk *w, ztk_event_kind kind, const event *e, const site_record *site)
{
    if (kind == ZTK_EVENT_LOSS)
        return e->site < LOSS_CAUSES_IN_TRACES ? loss_cause_names[e->site]
               : e->site == LOSS_IMPORTED      ? "imported"
                                               : "unknown";
    if (kind == ZTK_EVENT_MESSAGE)
        return severity_name(site);
    return string_of(kind == ZTK_EVENT_LOCK ? lock_name(&w->trace->catalog, lock_site_of(w->trace, e)) : site->name);
}

static void describe_place(const catalog *c, const event *e, const site_record *site, ztk_event *out)
{
    const track_record *track = catalog_track(c, e->track);
    const process_record *process = catalog_process(c, track->process);
    out->function = string_of(site->function);
    out->file = string_of(site->file);
    out->line = (uint32_t)site->line;
    out->color = site->color & SITE_HAS_COLOR ? (int32_t)(site->color & 0xFFFFFF) : -1;
    out->host = string_of(process->host);
    out->process = string_of(process->name);
    out->process_id = process->pid;
    out->thread = string_of(track->name);
    out->thread_id = track->system_id;
    out->track = e->track;
    out->depth = e->depth;
    out->parent = e->depth > 0 ? string_of(catalog_site(c, e->parent)->name) : "";
}

static void describe_payload(entry_walk *w, const event *e, text notes, ztk_event *out)
{
    bytes_add(&w->text,
              out->kind == ZTK_EVENT_MESSAGE ? message_text(w->trace, e) : text_of(describe_kind(e->kind)->step));
    if (out->kind & (TIMED_KINDS | ZTK_EVENT_SPAN))
        out->state = e->kind == EVENT_END              ? ZTK_STATE_FINISHED
                     : e->kind == EVENT_END_UNFINISHED ? ZTK_STATE_UNFINISHED
                                                       : ZTK_STATE_FLAWED;
    if (kind_closes(e->kind)) {
        out->duration_ns = e->time_ns - e->begin_ns;
        out->self_ns = e->self_ns;
        add_notes(w, notes);
    }
    if (out->kind & (ZTK_EVENT_SPAN | ZTK_EVENT_MEMORY | ZTK_EVENT_LOCK))
        out->id = event_word(e, 0);
    if (out->kind & (ZTK_EVENT_MEMORY | ZTK_EVENT_COUNTER | ZTK_EVENT_LOSS))
        out->amount = event_word(e, out->kind == ZTK_EVENT_MEMORY);
    if (out->kind == ZTK_EVENT_PLOT)
        out->value = real_of_bits(event_word(e, 0));
    if (out->kind == ZTK_EVENT_TRACEPOINT)
        add_fields(w, e);
    out->time_ns = relative_time(w->trace, e->time_ns - out->duration_ns);
}

static void take_event(void *context, const event *e, text notes)
{
    entry_walk *w = context;
    const catalog *c = &w->trace->catalog;
    const site_record *site = catalog_site(c, e->kind == EVENT_LOST ? SITE_UNKNOWN : e->site);
    ztk_event out = {.kind = kind_of(w, e, site)};
    if (w->ended || !(out.kind & w->kinds))
        return;
    out.name = name_of(w, out.kind, e, site);
    if (w->name.size > 0 && !text_contains_any_case(text_of(out.name), w->name))
        return;
    w->text.size = w->spelt.size = 0;
    describe_place(c, e, site, &out);
    describe_payload(w, e, notes, &out);
    point_at_spellings(w, &out);
    w->ended = w->visit(w->context, &out) != 0;
}

static bool has_ended(void *context)
{
    return ((const entry_walk *)context)->ended;
}

bool each_entry(trace *t, const selection *range, uint32_t kinds, text name, ztk_event_visitor *visit, void *context)
{
    entry_walk w = {.trace = t, .kinds = kinds, .name = name, .visit = visit, .context = context};
    selection wanted = {range->from_ns, range->to_ns, 0, range->tracks, false};
    for (unsigned kind = 0; kind <= UINT8_MAX; kind++)
        wanted.kinds |= describe_kind((event_kind)kind)->public_kinds & kinds ? KIND_BIT(kind) : 0;
    if (kinds & ZTK_EVENT_LOCK)
        find_lock_names(t);
    trace_canceller earlier = t->canceller;
    t->canceller = (trace_canceller){has_ended, &w};
    if (wanted.kinds)
        each_event(t, &wanted, kinds & TIMED_KINDS, take_event, &w);
    w.in_spans = true;
    if (kinds & ZTK_EVENT_SPAN && !w.ended)
        each_span(t, &wanted, NULL, take_event, &w);

    t->canceller = earlier;
    tracepoint_book_free(&w.book);
    ztk_bytes_free(&w.text);
    ztk_bytes_free(&w.spelt);
    vec_free(&w.arguments);
    return w.ended;
}
